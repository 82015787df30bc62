#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The DREQ overtakes the RTU, so the server sees DISCONNECTED and never ESTABLISHED.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	local v netem='tc qdisc replace dev veth0 root netem delay'

	setup_two_hosts
	start_trace
	for v in 4 6; do
		start_server "700$v" --on "DISCONNECTED=$(make_file_wait_command "/run/go$v")"
		start_job run_client_unsynchronized "700$v" --on "CONNECT_RESPONSE=$(make_file_wait_command "/run/slow$v")" --on "ESTABLISHED=$netem 0s"
		wait_until grep -q CONNECT_RESPONSE "client-700$v.log"
		# A repeated REP would bring a second RTU, in time.
		drop_cm_messages client REP
		$netem 15s
		touch "/run/slow$v"
		wait_until is_traced 'ib_cm_drop.*msg=RTU' $((v / 2 - 1))
		touch "/run/go$v"
		wait_for_jobs
		clear_drop_filters client
	done
	stop_trace
}
run_guest run_workload

for v in 4 6; do
	server=$(get_local_ids passive 700$v)

	is "IPv$v: the server gets DISCONNECTED and no ESTABLISHED" "$(get_field event <server-700$v.log | xargs)" \
		"LISTEN CONNECT_REQUEST DISCONNECTED"
	assert_event_count "IPv$v: the RTU is dropped in state DREQ_RCVD" 1 ib_cm_drop dev=rxe1 "local_id=$server" \
		"remote_id=$(get_local_ids active 700$v)" msg=RTU state=DREQ_RCVD reason=BAD_STATE
	like "IPv$v: the server never enters ESTABLISHED" "$(list_states "$server")" \
		'REP_SENT (MRA_REP_RCVD )?DREQ_RCVD TIMEWAIT IDLE$'
done
done_testing
