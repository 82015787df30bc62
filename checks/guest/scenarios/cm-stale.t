#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A client is killed, its DREQ is dropped, and it reconnects with the same QP number: status 10.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	local v

	setup_two_hosts
	start_trace
	for v in 4 6; do
		start_server "700$v"
		cmfault client "$(get_address server "$v")" "700$v" --qpn "7$v" --do hold >"first-$v.log" &
		wait_until grep -q ESTABLISHED "server-700$v.log"
		drop_cm_messages server DREQ
		kill -9 $!
		wait $! || true
		wait_until is_traced 'ib_cm_destroy.*old_state=ESTABLISHED' $((v / 2 - 1))
		run_client "700$v" --qpn "7$v"
		wait_for_jobs
		clear_drop_filters server
	done
	stop_trace
}
run_guest run_workload

for v in 4 6; do
	read -r old_client new_client < <(get_local_ids active 700$v | xargs)
	read -r old_server new_server < <(get_local_ids passive 700$v | xargs)

	is "IPv$v: the client got status 10" "$(get_logged_field client 700$v REJECTED status)" 10
	assert_event_count "IPv$v: the server names the connection that holds the QP" 1 ib_cm_stale dev=rxe1 \
		"local_id=$new_server" "remote_id=$new_client" \
		"remote_qpn=$(get_logged_field server 700$v CONNECT_REQUEST remote_qpn)" \
		"old_local_id=$old_server" "old_remote_id=$old_client"
	assert_event_count "IPv$v: the server's CM rejects the new connection as stale" 1 ib_cm_reject "local_id=$new_server" issuer=core reason=REJ_STALE_CONN
	assert_event_count "IPv$v: the client receives the stale reject" 1 ib_cm_reject "local_id=$new_client" issuer=peer \
		reason=REJ_STALE_CONN
	assert_event_count "IPv$v: the server ends the old connection" 1 ib_cm_send "local_id=$old_server" msg=DREQ
	assert_event_count "IPv$v: the client drops the DREQ for its old ID" 1 ib_cm_drop dev=rxe0 "local_id=$old_client" \
		msg=DREQ reason=NO_ID
done
done_testing
