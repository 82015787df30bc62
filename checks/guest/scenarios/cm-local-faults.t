#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Failures that start on the client: it abandons a request, or it migrates to an alternate path
# that does not exist and then cannot address its DREQ.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	local v

	setup_two_hosts
	start_trace
	for v in 4 6; do
		drop_cm_messages server REQ "700$v"
		run_client "700$v" --do abandon
		start_server "701$v"
		run_client "701$v" --do migrate
	done
	wait_until is_traced 'ib_cm_drop.*msg=REJ' 2
	stop_trace
}
run_guest run_workload

for v in 4 6; do
	id=$(get_local_ids active 700$v)
	assert_event_count "IPv$v: the client's CM withdraws the request" 1 ib_cm_reject "local_id=$id" issuer=core \
		reason=REJ_TIMEOUT
	assert_event_count "IPv$v: the server has the reason, though it never saw the REQ" 1 ib_cm_reject dev=rxe1 \
		local_id=0 "remote_id=$id" issuer=peer reason=REJ_TIMEOUT
	assert_event_count "IPv$v: the server drops the REJ for an unknown ID" 1 ib_cm_drop dev=rxe1 "remote_id=$id" msg=REJ reason=NO_ID

	id=$(get_local_ids active 701$v)
	assert_event_count "IPv$v: the path migration changes lap_state" 1 ib_cm_lap_state dev=rxe0 "local_id=$id" \
		"remote_id=$(get_local_ids passive 701$v)" old_state=LAP_UNINIT new_state=LAP_IDLE
	is "IPv$v: rdma_disconnect() hid the failure" "$(get_field event <client-701$v.log)" CONNECT_RESPONSE
	is "IPv$v: the server gets no disconnect event" "$(get_field event <server-701$v.log | tail -n 1)" ESTABLISHED
	assert_event_count "IPv$v: ib_cm_send_err reports the DREQ that was not sent" 1 ib_cm_send_err dev=rxe0 "local_id=$id" msg=DREQ stage=alloc err=-22
done
done_testing
