#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Sends that the device rejects, fails or cannot queue; receives that are dropped; refused agents.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

# send_request ATTRIBUTE OPTION...: the attribute identifies the case.
send_request() {
	madfault ask ibpair1 -a "$@" >"$1.out"
}

start_requester() {
	start_mad_agent "$1" madfault ask ibpair1 -k -a "$@"
	wait_until grep -q ^sent "$1.out"
}

inject_send_faults() {
	set_faults 1 match_class=9 refuse=1
	send_request 0xa1 -l 1

	start_requester 0xa2 -l 9 -t 200 -r 10000
	set_faults 1 refuse=1
	wait_until grep -q ^timeout 0xa2.out

	start_requester 0xa3 -l 9 -t 600000 -n 2 -S
	stop_job $!
	send_request 0xa4 -l 1 -g fe80::1 -i 5

	set_faults 1 withhold=1
	start_requester 0xa5 -l 9 -n 130
	set_faults 1 release=0
	wait_until is_traced 'ib_mad_done: .* attr_id=0xa5 ' 130

	set_faults 1 withhold=1
	start_requester 0xa6 -l 9 -n 2
	set_faults 1 release=2
	wait_until is_traced 'ib_mad_done: .* attr_id=0xa6 ' 2
}

inject_cm_send_faults() {
	set_faults 1 match_class=7 refuse=1
	access_ibclient connect=1 || true
	access_ibclient connect=0
	set_faults 1 match_attr=0x14 withhold=1
	access_ibclient connect=1
	wait_until is_traced icm_send_dup_rep
	access_ibclient client_id >client_id.out
	set_faults 1 release=2 match_class=9 match_attr=0
	access_ibclient connect=0
}

inject_receive_faults() {
	send_request 0xb1 -l 1 -t 60000
	send_request 0xb2 -l 1 -p 0=05
	send_request 0xb3 -l 1 -c 1 -m 7
	send_request 0x15 -l 1 -c 1 -m 2
	set_faults 1 truncate=1
	send_request 0xb4 -l 1
	set_faults 1 corrupt=1
	send_request 0xb5 -l 1

	start_mad_agent server madfault serve ibpair0 -p 1=0a
	start_requester 0xb6 -l 1 -t 600000
	wait_until is_traced CLASS_MISMATCH
}

run_workload() {
	load_fabric ibclient
	echo 'm_key 0x1122334455667788' >/run/opensm.conf
	start_opensm --config /run/opensm.conf
	access_ibclient resolve=1
	start_trace
	inject_send_faults
	inject_cm_send_faults
	stop_job "$opensm"
	inject_receive_faults
	madfault serve ibpair0 >in-use.out || true
	madfault serve ibpair0 -c 0x60 >invalid.out || true
	stop_trace
}

run_guest run_workload

ok "a refused post fails the write" grep -q 'refused errno=12' 0xa1.out
is "a failed post passes through the expected states" "$(list_send_transitions attr_id=0xa1)" "post SEND_START send_err DONE post_err"
assert_event_count "ib_mad_send_err has the driver's errno" 1 ib_mad_send_err dev=ibpair1 attr_id=0xa1 err=-12
assert_event_count "ib_mad_post_err has the errno returned to the client" 1 ib_mad_post_err dev=ibpair1 attr_id=0xa1 err=-12
assert_event_count "ib_umad_send_err has the errno returned to the process" 1 ib_umad_send_err dev=ibpair1 agent_id=0 attr_id=0xa1 reason=POST err=-12
assert_event_count "a failed retry gives a timeout with the driver's errno" 1 ib_mad_timeout "tid=$(get_tid 0xa2)" err=-12

ok "a TID in use is refused" grep -q 'refused errno=22' 0xa3.out
assert_event_count "a TID in use is traced as DUPLICATE_TID" 1 ib_umad_send_err attr_id=0xa3 reason=DUPLICATE_TID err=-22
assert_event_count "closing the file cancels the outstanding send" 1 ib_mad_done attr_id=0xa3 wc_status=WR_FLUSH_ERR
assert_event_count "an invalid GID index is traced as BAD_ADDRESS" 1 ib_umad_send_err attr_id=0xa4 reason=BAD_ADDRESS \
	"err=-$(get_field errno <0xa4.out)"

is "two sends of 130 find the queue full" "$(find_events ib_mad_sq_full limit=128 | get_field depth | xargs)" "129 130"
assert_event_count "the two queued sends are posted later" 2 ib_mad_send_done_resend attr_id 0xa5
is "an error flushes the next send" "$(find_events ib_mad_wc_err attr_id=0xa6 | get_field wc_status | xargs)" \
	"LOC_QP_OP_ERR WR_FLUSH_ERR"
is "the flushed send is reposted and succeeds" "$(find_events ib_mad_done attr_id=0xa6 | get_field wc_status | xargs)" \
	"LOC_QP_OP_ERR SUCCESS"

assert_event_count "the CM traces a refused post" 1 ib_cm_send_err dev=ibpair1 msg=REQ stage=post err=-12
assert_event_count "the CM traces a failed completion" 1 ib_cm_send_err "local_id=$(<client_id.out)" msg=RTU \
	stage=completion wc_status=LOC_QP_OP_ERR
assert_event_count "the server, with no RTU, repeats its REP" 1+ icm_send_dup_rep "local_id=$(<client_id.out)"

ok "a Get that nobody serves is answered as unsupported" grep -q 'status=0xc ' 0xb1.out
assert_event_count "a Get with no agent is dropped as NO_AGENT" 1 ib_mad_drop dev=ibpair0 hi_tid=0x0 "tid=$(get_tid 0xb1)" qpn=1 slid=2 reason=NO_AGENT
assert_event_count "an unknown base version is dropped as INVALID" 1 ib_mad_drop attr_id=0xb2 reason=INVALID
assert_event_count "a MAD that the driver consumes arrives" 1 ib_mad_recv_done_handler attr_id 0x00b3
assert_event_count "a MAD that the driver consumes is no drop" 0 ib_mad_drop attr_id=0xb3
assert_event_count "a Set with the wrong M_Key is dropped as DRIVER_ERROR" 1 ib_mad_drop attr_id=0x15 method=0x2 reason=DRIVER_ERROR
assert_event_count "an empty packet is dropped as SHORT, with no header fields" 1 ib_mad_drop tid=0x0 slid=2 reason=SHORT
assert_event_count "a failed receive is dropped as WC_ERROR, with no header fields" 1 ib_mad_drop tid=0x0 slid=0 wc_status=LOC_LEN_ERR reason=WC_ERROR
assert_event_count "a response in another class is dropped as CLASS_MISMATCH" 1 ib_mad_drop dev=ibpair1 mgmt_class=0xa "tid=$(get_tid server)" \
	reason=CLASS_MISMATCH

is "two different registration failures give the same errno" "$(cat in-use.out invalid.out | get_field errno | sort -u | wc -l)" 1
assert_event_count "a registration for a method in use is traced as METHOD_IN_USE" 1 ib_mad_register_err dev=ibpair0 qp_type=GSI mgmt_class=0x9 \
	reason=METHOD_IN_USE err=-22
assert_event_count "a registration for an invalid class is traced as INVALID" 1 ib_mad_register_err mgmt_class=0x60 reason=INVALID err=-22

done_testing
