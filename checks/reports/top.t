#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The totals of top, on captures that have both endpoints of each connection.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

for scenario in cm-good cm-no-listener cm-fixes cm-fixes-stock; do
	capture=$guest/$scenario/perf.data
	print_columns "role outcome" conn "$capture" >outcomes
	like "$scenario: the capture has the server's endpoints too" "$(<outcomes)" passive
	is "$scenario: top counts each connection and each failure once" \
		"$(top_totals "$capture" | grep '^conn ')" \
		"conn done=$(grep -c ^active outcomes) failed=$(grep ^active outcomes | grep -vc established)"
done
like "a local reject has the server's cause" "$(top_totals "$guest/cm-fixes/perf.data")" \
	'1 conn application-refused serving '

totals=$(top_totals "$guest/qp-transport/case-kernel-qp.data")
is "a failed QP is listed at once, and only once" "$(grep 'qp failure' <<<"$totals")" "after ib_cq_wc_err: qp failure"
like "its row has the completion status and the peer" "$totals" '1 qp LOC_QP_OP_ERR to 192.0.2.2'
is "top counts each QP once" "$(top_totals "$guest/qp-healthy/case-healthy-pingpong.data" | grep '^qp ')" "qp done=2 failed=0"
done_testing
