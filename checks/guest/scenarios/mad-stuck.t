#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A CM send never completes, so the task that destroys its id hangs. Another MAD is never answered.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

run_workload() {
	load_fabric ibclient rdma_cm
	start_opensm
	access_ibclient resolve=1
	start_trace

	set_faults 1 match_class=9 lose=1
	madfault ask ibpair1 -l 1 -t 200 >unanswered.out

	set_faults 1 match_class=7 withhold=1
	access_ibclient connect=1
	access_ibclient client_id >client_id.out
	access_ibclient connect=0 &
	wait_until is_traced ib_cm_destroy_timeout
	stop_trace
	# The CM counts a send when it completes, so there is nothing to compare.
	: >counters.end

	set_faults 1 release=0
	wait $!
}

run_guest run_workload

id=$(<client_id.out)
tid=$(find_events ib_cm_send "local_id=$id" msg=REQ | get_field tid)
assert_event_count "ib_cm_destroy_timeout names the blocked ID" 1+ ib_cm_destroy_timeout dev=ibpair1 "local_id=$id"
is "the REQ was posted, canceled, and never completed" \
	"$(list_send_transitions "tid=$tid" attr_id=0x10)" "post SEND_START modify CANCELED"
assert_event_count "the cancel finds the REQ in state SEND_START" 1 ib_mad_modify "tid=$tid" state=SEND_START timeout_ms=0
assert_event_count "the device completed no CM MAD" 0 ib_mad_send_done_handler class 0x7
is "a MAD that is never answered ends in a timeout" \
	"$(list_send_transitions "tid=$(get_tid unanswered)")" "post SEND_START WAIT_RESP timeout DONE done"

done_testing
