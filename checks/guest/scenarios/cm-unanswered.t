#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The server destroys a request without answering, so its kernel rejects it: status 28 with no data.
# It first lets the request wait until the client repeats it the duplicate REQ is answered with an MRA.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	local v

	setup_two_hosts
	start_trace
	for v in 4 6; do
		start_server "700$v" --do destroy --on "CONNECT_REQUEST=$(make_file_wait_command /run/go)"
		start_job run_client "700$v"
	done
	wait_until is_traced new_state=MRA_REQ_RCVD 2
	touch /run/go
	wait_for_jobs
	stop_trace
}
run_guest run_workload

for v in 4 6; do
	client=$(get_local_ids active 700$v)
	server=$(get_local_ids passive 700$v)
	reject_fields=(reason=REJ_CONSUMER_DEFINED "service_id=$(get_service_id 700$v)" private_data_len=0)

	is "IPv$v: the client got status 28" "$(get_logged_field client 700$v REJECTED status)" 28
	like "IPv$v: the reject has no private data" "$(get_logged_field client 700$v REJECTED data)" '^0+$'
	assert_event_count "IPv$v: the reject's issuer is the server's CM, not the program" 1 ib_cm_reject "local_id=$server" \
		issuer=core "${reject_fields[@]}"
	assert_event_count "IPv$v: the server's ID is destroyed in state MRA_REQ_SENT" 1 ib_cm_destroy "local_id=$server" \
		old_state=MRA_REQ_SENT err=0
	assert_event_count "IPv$v: the client receives the reject" 1 ib_cm_reject "local_id=$client" issuer=peer "${reject_fields[@]}"
	assert_event_count "IPv$v: the repeated REQ is a duplicate" 1+ ib_cm_drop "local_id=$server" \
		"remote_id=$client" msg=REQ state=MRA_REQ_SENT reason=DUPLICATE
	assert_event_count "IPv$v: the duplicate REQ is answered with an MRA" 1+ ib_cm_send "local_id=$server" "remote_id=$client" msg=MRA
	is "IPv$v: the client passes through MRA_REQ_RCVD" "$(list_states "$client")" "REQ_SENT MRA_REQ_RCVD IDLE"
done
done_testing
