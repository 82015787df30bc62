#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Path queries queue behind a stalled SA: they wait in the backlog, retry, and time out.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

run_workload() {
	load_fabric ibclient
	start_opensm
	start_trace

	# A burst that the SA answers once it runs again.
	kill -STOP "$opensm"
	access_ibclient timeout_ms=6000000
	access_ibclient resolve=152 &
	wait_until is_traced 'ib_mad_backlog: .* depth=24 '
	kill -CONT "$opensm"
	wait $!

	# Queries that the SA never receives.
	set_faults 1 match_class=3 match_attr=0x35 lose=100000
	access_ibclient timeout_ms=500
	access_ibclient resolve=4
	stop_trace
	echo "resolved=$(access_ibclient resolved) timed_out=$(access_ibclient timed_out)" >paths.out
}

run_guest run_workload

query=(dev=ibpair1 mgmt_class=0x3 attr_id=0x35)
is "the client saw 152 paths and 4 timeouts" "$(<paths.out)" "resolved=152 timed_out=4"
assert_event_count "each query is posted to the SM's LID" 156 ib_mad_post "${query[@]}" dlid=1 retries=10
assert_event_count "each path is a response" 152 ib_mad_recv "${query[@]}" method=0x81 status=0x0 slid=1
assert_event_count "each timeout is traced" 4 ib_mad_timeout "${query[@]}" dlid=1 retries=10 timeout_ms=50
assert_event_count "each timed-out query has 10 retries" 40 ib_mad_retry "${query[@]}" timeout_ms=50
is "all but 128 of the first burst queue up" \
	"$(find_events ib_mad_backlog "${query[@]}" outstanding=128 limit=128 | get_field depth | head -n 24 | xargs)" \
	"$(seq 24 | xargs)"
is "the depth agrees with the transitions" "$(awk '
	/ ib_mad_state: .* old_state=QUEUED / { queued-- }
	/ ib_mad_backlog: / && !index($0, " depth=" ++queued " ")' trace.txt)" ""
like "a queued query passes through the backlog" "$(list_send_transitions "$(find_events ib_mad_backlog | head -n 1 | grep -o ' tid=[^ ]*')" dev=ibpair1)" \
	'^post backlog QUEUED SEND_START .*recv.* done$'

done_testing
