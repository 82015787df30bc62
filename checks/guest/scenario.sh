# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The host's side of a scenario, which defines a workload function, calls run_guest on it, and then
# asserts on what the guest left in build/guest/NAME. lib/inside.sh is the guest's side.

# shellcheck source=../lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"
# shellcheck source=lib/job.sh
. "$top/checks/guest/lib/job.sh"

scenario=$(basename "$0" .t)

# run_guest FUNCTION [KERNEL [NAME [QEMU-ARGUMENT...]]]: run FUNCTION in a guest, by default on the
# patched kernel, and enter its output directory. REUSE=1 asserts on the last run's output instead.
# EXPORT_JOB=DIRECTORY only writes the job there, for matrix/run.
run_guest() {
	local kernel=${2:-}

	if [[ ${EXPORT_JOB:-} ]]; then
		write_job "$EXPORT_JOB" "$1"
		exit
	fi
	out=$top/build/guest/${3:-$scenario}
	if [[ -z ${REUSE:-} ]]; then
		[[ $kernel ]] || kernel=$("$top/checks/guest/kernel") || exit
		write_job "$out" "$1"
		ok "the workload ran, and the kernel did not warn" \
			"$top/checks/guest/boot" "$kernel" "$out" "${@:4}"
		[[ -f $out/job.status && $(<"$out/job.status") == 0 ]] || done_testing
	fi
	cd "$out" || exit
	[[ ! -f trace.txt ]] || check_trace
}

# fetch_perfs: set perfs[VERSION] to the executable of each supported perf.
# shellcheck disable=SC2034 # for the caller
fetch_perfs() {
	local version

	declare -gA perfs
	for version in 6.1 6.12 7.3; do
		perfs[$version]=$("$top/checks/lib/fetch-perf" $version) || exit
	done
}

get_stock_kernel() {
	"$top/checks/guest/kernel" -s /dev/null
}

# Assert the invariants of every scenario on trace.txt.
check_trace() {
	ok "ftrace lost no event" grep -qE 'entries-written: ([0-9]+)/\1 ' trace.txt
	grep -q ' ib_cm_' trace.txt || return 0
	is "each id's transitions chain" "$(awk -f "$top/checks/guest/lib/chain.awk" trace.txt)" ""
	is "the messages traced equal the CM's counters" \
		"$(awk -f "$top/checks/guest/lib/counters.awk" counters.start counters.end trace.txt)" ""
}

# filter_lines WORD...: the lines of standard input that hold every WORD, such as port=1, as a whole word.
filter_lines() {
	WORDS="$*" awk 'BEGIN { n = split(ENVIRON["WORDS"], word, " ") }
		{ for (i = 1; i <= n; i++) if (!index(" " $0 " ", " " word[i] " ")) next; print }'
}

# find_events EVENT [FIELD=VALUE...]: the matching lines of trace.txt.
find_events() {
	filter_lines "$1:" "${@:2}" <trace.txt
}

# assert_event_count TEST-NAME COUNT EVENT [FIELD=VALUE...]: exactly COUNT such events; N+ means at least N.
assert_event_count() {
	local count

	count=$(find_events "${@:3}" | wc -l)
	if [[ $2 == *+ && $count -ge ${2%+} || $count == "$2" ]]; then
		pass "$1"
	else
		fail "$1" "expected $2, found $count of: ${*:3}" "$(find_events "$3" | head -n 12)"
	fi
}
