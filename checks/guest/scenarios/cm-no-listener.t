#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The host answers, but nobody listens on the port: status 8.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	setup_two_hosts
	start_trace
	run_client 7004
	run_client 7006
	stop_trace
}
run_guest run_workload

for v in 4 6; do
	client=$(get_local_ids active 700$v)
	server=$(get_local_ids passive 700$v)
	reject_fields=(reason=REJ_INVALID_SERVICE_ID "service_id=$(get_service_id 700$v)" private_data_len=0)

	is "IPv$v: the client got status 8" "$(get_logged_field client 700$v REJECTED status)" 8
	assert_event_count "IPv$v: the server's ib_cm_connect has the client's addresses and its own device" 1 ib_cm_connect dev=rxe1 port=1 \
		"local_id=$server" "remote_id=$client" "remote_qpn=$(get_logged_field client 700$v REJECTED qpn)" \
		"local_gid=$(get_gid server $v)" "remote_gid=$(get_gid client $v)"
	assert_event_count "IPv$v: the server's CM rejects the REQ" 1 ib_cm_reject dev=rxe1 "local_id=$server" issuer=core \
		"${reject_fields[@]}" "remote_gid=$(get_gid client $v)"
	assert_event_count "IPv$v: the client's ib_cm_reject has the server's GID" 1 ib_cm_reject dev=rxe0 "local_id=$client" issuer=peer \
		"${reject_fields[@]}" "remote_gid=$(get_gid server $v)"
	is "IPv$v: the client goes from REQ_SENT to IDLE" "$(list_states "$client")" "REQ_SENT IDLE"
	is "IPv$v: the server goes from REQ_RCVD to IDLE" "$(list_states "$server")" "REQ_RCVD IDLE"
done
done_testing
