#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The listen backlog is full, so a REQ is dropped and succeeds only when it is sent again.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	local v

	setup_two_hosts
	start_trace
	for v in 4 6; do
		start_server "700$v" --backlog 1 --count 2 --on "LISTEN=$(make_file_wait_command "/run/go$v")"
		start_job run_client "700$v" --count 2 --parallel 2
		wait_until is_traced "cm_backlog_full.*:700$v "
		touch "/run/go$v"
	done
	wait_for_jobs
	stop_trace
}
run_guest run_workload

for v in 4 6; do
	full=$(grep -m1 "cm_backlog_full.*:700$v " trace.txt)
	dropped=$(get_field local_id <<<"$full")
	client=$(find_events ib_cm_connect "local_id=$dropped" | get_field remote_id)
	tid=$(find_events ib_cm_send "local_id=$client" msg=REQ | get_field tid)
	slow=$(filter_lines event=CONNECT_RESPONSE "src=$(get_field dst <<<"$full")" <client-700$v.log)

	is "IPv$v: both connections succeeded" "$(grep -c CONNECT_RESPONSE client-700$v.log)" 2
	ok "IPv$v: the client whose REQ overflowed the backlog waited over 4 s" test "$(get_field ms <<<"$slow")" -gt 4000
	assert_event_count "IPv$v: the delayed client is the dropped ID's peer" 1 ib_cm_connect "local_id=$client" \
		"local_qpn=$(get_field qpn <<<"$slow")"
	assert_event_count "IPv$v: the server's CM drops the REQ" 1 ib_cm_drop dev=rxe1 port=1 "local_id=$dropped" \
		"remote_id=$client" msg=REQ "tid=$tid" state=REQ_RCVD reason=CONSUMER_BUSY
	assert_event_count "IPv$v: the client retransmits the REQ" 1 ib_cm_resend "local_id=$client" msg=REQ "tid=$tid" retries=1
	assert_event_count "IPv$v: a new ID accepts the retransmitted REQ" 1 ib_cm_accept role=passive "remote_id=$client"
done
assert_event_count "nothing was rejected" 0 ib_cm_reject
done_testing
