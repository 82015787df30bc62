#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# smpquery on a RoCE port, which has no QP0.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

run_workload() {
	setup_two_hosts
	start_trace
	smpquery -C rxe0 -P 1 -D nodeinfo 0 >smpquery.out 2>&1 || true
	stop_trace
}

run_guest run_workload

ok "smpquery cannot register" grep -q 'client_register for mgmt 1 failed' smpquery.out
assert_event_count "the failed registration is traced as NO_QP" 1 ib_mad_register_err dev=rxe0 port=1 qp_type=SMI \
	mgmt_class=0x1 class_version=1 reason=NO_QP err=-93

done_testing
