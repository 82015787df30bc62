#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Property: replayed as a live stream, each scenario's capture gives the failures that its end would.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

# sum_failures: "CAUSE COUNT" for the lines "SEVERITY CAUSE COUNT..." of standard input.
sum_failures() {
	awk '$1 == "failed" { sums[$2] += $3 } END { for (cause in sums) print cause, sums[cause] }' | sort
}

# A timeout is delivered at once, and again with its reason if a response follows. A send that
# has hung for 10 s is delivered as such, and again if it completes. Stalls are counted singly.
# The QP layer has its own check below.
omit_revised_causes() {
	awk 'NR == FNR { revised[$2]; next }
		$1 ~ /^(mad|sa)-timeout$/ && ("mad-response-late" in revised || "mad-response-dropped" in revised) { next }
		$1 == "mad-never-completed" && "mad-completed-late" in revised { next }
		$1 != "smb-credit-stall" && $1 !~ /^(qp-|port-down|gid-changed)/' <(echo; cat expected) -
}

failure_count=0
for capture in "$guest"/{cm,mad,smb,stock}-*/{perf,rdmatrace}.data; do
	[[ -f $capture ]] || continue
	UNCORRELATED=1 NO_TICKS=1 stream "$capture" >expected
	UNCORRELATED=1 stream "$capture" >delivered
	is "${capture#"$guest"/} streams the failures that its end proves" \
		"$? $(sum_failures <delivered | omit_revised_causes)" "0 $(sum_failures <expected | omit_revised_causes)"
	! grep -q ^failed expected || ((++failure_count))
done
# One incident may span several batches, so a stream may also have its consequences.
for capture in "$guest"/qp-{setup,transport,network,healthy}/case-*.data; do
	print_columns "severity cause count" why "$capture" | sum_failures | cut -d' ' -f1 >expected
	stream "$capture" 11000 | grep -v ' end$' | sum_failures | cut -d' ' -f1 >delivered
	common=$(comm -12 expected delivered)
	[[ -s expected ]] || common=$(<delivered)
	is "${capture#"$guest"/} streams its failures before the capture ends" "$common" "$(<expected)"
done

{
	print_event 1 ib_qp_event dev=mlx5_0 qpn=17 qp_type=RC event=QP_ACCESS_ERR
	print_event 9 ib_qp_event dev=mlx5_0 qpn=18 qp_type=RC event=COMM_EST
} >trace
like "a QP that stays open is delivered once, within 1.5 s" "$(stream trace)" \
	'^failed qp-access-error 1 ([0-9]{1,3}|1[0-4][0-9]{2})$'
ok "the scenarios left at least 20 captures with a failure" test "$failure_count" -ge 20
done_testing
