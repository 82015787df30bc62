#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# RMPP: a transfer each way, packets that break the protocol, an abort, and a transfer that stalls.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

# send_raw_rmpp NAME HEADERS [OPTION...]: send RMPP headers (version, type, flags, status, segment) as they are.
send_raw_rmpp() {
	start_mad_agent "$1" madfault ask ibpair1 -c 0x10 -a "$1" -l 1 -k -p "24=$2" "${@:3}"
}

run_workload() {
	load_fabric
	assign_lids
	start_trace
	start_mad_agent server madfault serve ibpair0 -c 0x10 -s 2000
	madfault ask ibpair1 -c 0x10 -l 1 -s 1000 -t 60000 -r 30 >client.out

	# The attribute identifies the case.
	send_raw_rmpp 0xa1 0201030000000001
	send_raw_rmpp 0xa2 0101010000000002
	send_raw_rmpp 0xa3 0101030000000001,0101030000000001,0101010000000100 -n 3 -S
	send_raw_rmpp 0xa4 010201000000000100000001

	start_mad_agent aborter madfault serve ibpair0 -c 0x10 -m 2 -p 24=0104017f
	start_mad_agent aborted madfault ask ibpair1 -c 0x10 -m 2 -a 0xa5 -l 1 -s 1000 -r 30 -k
	wait_until is_traced 'ib_umad_drop: .* attr_id=0xa5 '
	# The kernel waits 40 seconds for the rest of a transfer.
	sleep 35
	wait_until is_traced 'ib_mad_rmpp_nack: .* attr_id=0xa3 '
	stop_trace
}

run_guest run_workload

tid=$(get_tid client)
ok "the server read 1000 bytes" grep -q "^received tid=$tid .* length=1000 " server.out
ok "the client read 2000" grep -q "^received .* length=2000 " client.out
list_segments() {
	find_events "$@" "tid=$tid" | get_field seg_num | sort -nu | xargs
}
is "the request goes out in 5 segments" "$(list_segments ib_mad_rmpp_send dev=ibpair1 seg_count=5)" "1 2 3 4 5"
is "the response arrives in 11 segments" "$(list_segments ib_mad_rmpp_recv dev=ibpair1 rmpp_type=DATA)" "$(seq 11 | xargs)"
assert_event_count "the first ACK opens the window" 1+ ib_mad_rmpp_recv dev=ibpair1 "tid=$tid" slid=1 \
	rmpp_type=ACK seg_num=1 paylen_newwin=65
assert_event_count "the sender uses the new window" 1+ ib_mad_rmpp_send dev=ibpair1 "tid=$tid" seg_num=2 window=65
assert_event_count "both transfers complete" 2 ib_mad_rmpp_state "tid=$tid" old_state=ACTIVE new_state=COMPLETE
assert_event_count "the whole response is delivered once" 1 ib_mad_recv dev=ibpair1 "tid=$tid" length=2000

assert_event_count "an unknown version is refused" 1 ib_mad_rmpp_nack dev=ibpair0 attr_id=0xa1 slid=2 rmpp_status=125
assert_event_count "a segment with no first segment is dropped" 1 ib_mad_drop attr_id=0xa2 reason=RMPP_NO_TRANSFER
assert_event_count "a duplicate segment is dropped" 1 ib_mad_drop attr_id=0xa3 reason=RMPP_DUPLICATE
assert_event_count "a segment beyond the window is dropped" 1 ib_mad_drop attr_id=0xa3 reason=RMPP_WINDOW
assert_event_count "a transfer that stalls is aborted" 1 ib_mad_rmpp_nack attr_id=0xa3 seg_num=1 rmpp_status=118
assert_event_count "a transfer that stalls enters TIMEOUT" 1 ib_mad_rmpp_state dev=ibpair0 attr_id=0xa3 slid=2 old_state=ACTIVE \
	new_state=TIMEOUT
assert_event_count "an ACK with no matching send is dropped" 1 ib_mad_drop attr_id=0xa4 reason=RMPP_STALE_ACK

assert_event_count "the peer's ABORT ends a send" 1 ib_mad_rmpp_abort dev=ibpair1 "tid=$(get_tid aborter)" rmpp_status=127
assert_event_count "an aborted send completes with REM_ABORT_ERR" 1 ib_mad_done attr_id=0xa5 wc_status=REM_ABORT_ERR
assert_event_count "umad drops the aborted send's completion" 1 ib_umad_drop attr_id=0xa5 reason=WC_ERROR

done_testing
