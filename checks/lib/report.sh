# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# For tests of the tool, which run in $scratch: helpers to query reports and to write synthetic traces.

# shellcheck source=tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"

guest=$top/build/guest
# The limit on the size of a file that a test writes, in KiB.
ulimit -f 262144
cd "$scratch" || exit

# print_columns KEYS COMMAND ARGUMENT...: print the values of KEYS for each row. Standard error goes to
# $scratch/errors.
print_columns() {
	run_rdmatrace "${@:2}" --format json 2>"$scratch/errors" |
		jq -r "[.${1// /, .}] | map(tostring) | join(\" \")"
}

# list_mad_smb_findings FILE...: why's findings for MADs and SMB Direct.
list_mad_smb_findings() {
	print_columns "severity cause count subject" why "$@" | grep -E '^[a-z]+ (mad|sa|umad|rmpp|smb|cm-destroy)-'
}

# get_explanation CAUSE FILE: print the sentence and the evidence of each finding with CAUSE.
get_explanation() {
	print_columns "cause sentence evidence" why "$2" | sed -n "s/^$1 //p"
}

# print_event SECONDS EVENT FIELD...: a line of a trace, from the task $task.
print_event() {
	printf '%16s-%-7s [000] ..... %12.6f: %s: %s\n' "${task:-tool}" 100 "$1" "$2" "${*:3}"
}

print_lost_events() {
	echo "CPU:0 [LOST 3 EVENTS]"
}

# enter_scenario SCENARIO: change to its output directory.
enter_scenario() {
	cd "$guest/$1" || die "no capture from $1; run checks/guest/scenarios first"
}

# The failures in $capture or perf.data, sorted. Warnings are omitted, since a loaded guest causes them.
list_mad_smb_failures() {
	list_mad_smb_findings "${capture:-perf.data}" | sed '/^warning /d; s/^failed //' | LC_ALL=C sort
}

# The MAD events in trace.txt that a stock kernel has too.
print_stock_mad_events() {
	grep -E ' (ib_mad_(ib_send_mad|(send|recv)_done_handler|send_done_resend|handle_out_ib_smi)|ib_umad_(write|read_.*)): ' trace.txt
}

# assert_same_rows_in_each_format KEYS COMMAND
assert_same_rows_in_each_format() {
	local file

	for file in trace.*; do
		is "$file gives the rows that perf.data does" \
			"$(print_columns "$1" "$2" "$file" | sort)" \
			"$(print_columns "$1" "$2" perf.data | sort)"
	done
}
