#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The man page, bash completion and the reference of columns.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"
# shellcheck source=../../../perf-scripts/rdmatrace.bash
. "$top/perf-scripts/rdmatrace.bash"

# list_completions WORD...: for the last word.
list_completions() {
	COMP_WORDS=(rdmatrace "$@")
	COMP_CWORD=$#
	_rdmatrace "$top/build/rdmatrace"
	echo "${COMPREPLY[*]}"
}

is "commands complete" "$(list_completions '')" "record why monitor conn qp mad smbd flow events top export probe"
is "options complete" "$(list_completions mad --l)" "--lid --live"
is "only the command's own options complete" "$(list_completions smbd --l)" "--live"
is "option values complete" "$(list_completions conn --format j)" json
is "option values complete after =" "$(list_completions export --to = pr)" prometheus
is "the last outcome of a list completes" "$(list_completions mad --outcome timeout,st)" timeout,stuck
is "file names are left to bash" "$(list_completions why '')" ""

assert_fails "top requires a terminal" "needs a terminal" run_rdmatrace top

ok "the man page is well formed" mandoc -T lint -W warning "$top/build/rdmatrace.1"
mandoc -T ascii "$top/build/rdmatrace.1" | sed 's/.\x08//g' >page
for command in $(list_completions ''); do
	is "the man page has each option of $command" \
		"$(for option in $(list_completions "$command" --); do
			sed -n "/^RDMATRACE ${command^^}\$/,/^[A-Z]/p" page | grep -qw -e "$option" || echo "$option"
		done | xargs)" "--help --usage"
done

# list_undocumented: the words of standard input that the command references do not have as code.
list_undocumented() {
	# shellcheck disable=SC2016 # Markdown's backquotes
	sort -u | grep -vxFf <(grep -oP '(?<=`)[a-z0-9_-]+(?=`)' -h "$top"/docs/{commands,why}.md) | xargs
}

print_event 1 smbdirect_connect dev=none sock_id=1 dst=192.0.2.1:445 >trace
for report in why conn qp mad smbd "conn --summary" "qp --summary" "mad --summary" "smbd --summary"; do
	# shellcheck disable=SC2086 # a command and its option
	keys=$(run_rdmatrace $report --format csv trace 2>/dev/null | head -n 1 | tr , '\n')
	is "each key of $report is documented" "$(list_undocumented <<<"${keys:-no-keys}")" ""
done
zcat "$top/checks/reports/record-0.1.0.data.gz" >capture
for report in events "flow first"; do
	# shellcheck disable=SC2086 # a command and its argument
	is "each key of $report is documented" \
		"$(run_rdmatrace $report --format csv capture | sed -n '1s/,/\n/gp' | list_undocumented)" ""
done
done_testing
