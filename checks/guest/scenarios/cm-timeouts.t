#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A REQ and a DREQ that are never answered. Each takes over a minute, so they run concurrently.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

have_clients_timed_out() {
	[[ $(grep -l status=-110 client-*.log | wc -l) == 4 ]]
}

run_workload() {
	local v

	setup_two_hosts
	start_trace
	drop_cm_messages server DREQ
	for v in 4 6; do
		drop_cm_messages server REQ "700$v"
		start_job run_client "700$v"
		start_server "701$v"
		start_job run_client "701$v"
	done
	WAIT_LIMIT=300 wait_until have_clients_timed_out
	stop_trace
}
run_guest run_workload

# assert_timed_out NAME PORT MESSAGE STATE EVENT
assert_timed_out() {
	local id tid waited timeout_ms

	id=$(get_local_ids active "$2")
	tid=$(find_events ib_cm_send "local_id=$id" "msg=$3" | get_field tid)
	is "$1: the program got $5 with ETIMEDOUT" "$(get_logged_field client "$2" "$5" status)" -110
	is "$1: it is retransmitted 15 times" "$(find_events ib_cm_resend "local_id=$id" "msg=$3" "tid=$tid" |
		get_field retries | xargs)" "$(seq -s ' ' 15)"
	assert_event_count "$1: the server receives no copy" 0 ib_cm_recv "remote_id=$id" "msg=$3"
	assert_event_count "$1: the timeout names the connection" 1 ib_cm_timeout dev=rxe0 "local_id=$id" "msg=$3" \
		"tid=$tid" "state=$4" retries=15 "service_id=$(get_service_id "$2")" \
		"remote_gid=$(get_gid server "${2: -1}")"

	waited=$(filter_lines "local_id=$id" "msg=$3" <trace.txt | get_elapsed_ms)
	timeout_ms=$(find_events ib_cm_timeout "local_id=$id" | get_field timeout_ms)
	assert_event_count "$1: ib_cm_send and ib_cm_timeout have the same timeout_ms" 1 ib_cm_send "local_id=$id" "msg=$3" "timeout_ms=$timeout_ms"
	ok "$1: it took 16 timeouts, within the time that the program waited" \
		test $((16 * timeout_ms)) -le "$waited" -a "$waited" -le "$(get_logged_field client "$2" "$5" ms)"
}

for v in 4 6; do
	assert_timed_out "IPv$v REQ" 700$v REQ REQ_SENT UNREACHABLE
	assert_timed_out "IPv$v DREQ" 701$v DREQ DREQ_SENT DISCONNECTED
done
done_testing
