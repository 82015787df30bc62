#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Probes with the stock events, for the consumers and races that the guest lacks.
# shellcheck source=../../../lib/cm-trace.sh
. "$(dirname "$0")/../../../lib/cm-trace.sh"

# print_received SECONDS MESSAGE [FIELD...]: for the ID of print_icm_event.
print_received() {
	print_cm_event "$1" probe_cm_recv local_id=103 remote_id=203 "msg=$2" "tid=$(get_tid)"
	[[ $2 != REJ ]] || print_cm_event "$1" probe_cm_recv_rej local_id=103 remote_id=203 "${@:3}"
}

# print_sent_request SECONDS RETRIES-LEFT
print_sent_request() {
	print_cm_event "$1" ib_mad_ib_send_mad dev_index=0 port_num=1 qp_num=1 mgmt_class=ComMgt method=Send \
		attr_id=0x10 attr_mod=0x0 status=OK "tid=$(get_tid)" base_version=1 class_version=2 length=256 dlid=0 \
		rqpn=1 rqkey=0x0 "wrtid=$(get_tid)" "retries_left=$2" max_retries=15 timeout=1152
}

# Text does not list its enabled events, so they must occur: here for another connection.
print_other_connection() {
	cm_id=9 print_request 1
	print_cm_event 1 probe_cm_recv local_id=109 remote_id=209 msg=REP tid=0x1
	cm_id=9 print_sent_request 1 15
	cm_id=9 print_id_event 1 cm_send_rtu
	cm_id=9 print_icm_event 1 icm_send_rtu REP_RCVD
}

list_rows() {
	{ print_other_connection; cat; } >trace
	print_columns "local_id outcome cause retries private_data" conn trace | grep -v '^109 ' | sort
}

data=(reason=CONSUMER_DEFINED private_data_len=4 private_data=0badc0de)

is "a consumer without rdma_cm gets its reject from the probe" "$({
	print_icm_event 2 icm_send_req IDLE
	print_received 3 REJ "${data[@]}"
} | list_rows)" "103 rejected application-refused 0 0badc0de"

is "its passive endpoint is established by the RTU" "$({
	print_cm_event 2 probe_cm_recv local_id=0 remote_id=203 msg=REQ tid=0x5
	print_icm_event 2 icm_send_rep REQ_RCVD
	print_received 3 RTU
	print_cm_event 30 probe_cm_listen service_id=tcp:1
} | list_rows)" "103 established null 0 null"

is "its timeout is one record" "$({
	print_icm_event 2 icm_send_req IDLE
	print_sent_request 60 0
	print_cm_event 65 icm_mad_send_err state=REQ_SENT status=RESP_TIMEOUT_ERR
} | list_rows)" "null timeout request-timeout null null"

is "a REJ from an earlier connection's peer adds no data" "$({
	print_request 2
	print_cm_event 3 probe_cm_recv_rej local_id=103 remote_id=555 "${data[@]}"
	print_consumer_event 3 REJECTED 28
} | list_rows)" "103 rejected refused 0 null"

is "a REJ that is never handled does not make the kernel's REJ an application's" "$({
	print_request 2
	print_received 3 REJ "${data[@]}"
	print_id_event 3 cm_id_destroy
	print_icm_event 3 icm_send_rej REP_RCVD reason=CONSUMER_DEFINED
} | list_rows)" "103 rejected destroyed-unanswered 0 null"

# print_disconnect [EVENT]: rdma_disconnect() fails, perhaps after that event.
print_disconnect() {
	print_connect 2
	print_id_event 3 cm_disconnect
	[[ -z ${1:-} ]] || print_icm_event 3 "$1" DREQ_RCVD
	print_cm_event 3 probe_cm_dreq_return err=-22
}

is "a DREQ that cannot be sent is an error" "$(print_disconnect | list_rows | cut -d' ' -f3)" send-error
is "a DREQ that the state makes needless is none" "$(print_disconnect icm_dreq_skipped | list_rows | cut -d' ' -f3)" null

is "a failed call is not blamed on the task's previous REQ" "$({
	print_icm_event 2 icm_send_req IDLE
	print_cm_event 2 probe_cm_req_return err=0
	print_cm_event 2 probe_cm_req_return err=-19
} | list_rows)" "103 unknown null 0 null"

print_handler_error() {
	print_cm_event 2 probe_cm_recv local_id=0 remote_id=203 msg=REQ tid=0x5
	print_cm_event 2 probe_cm_recv_req remote_id=203 msg=REQ "service_id=$1"
	print_cm_event 2 probe_cm_destroy err=-22
	[[ -z ${2:-} ]] || "$2"
	print_icm_event 3 icm_send_rej REQ_RCVD reason=CONSUMER_DEFINED
}

is "rdma_cm's handler fails a request for which it made no ID" \
	"$(print_handler_error tcp:4420 | list_rows | cut -d' ' -f3)" no-listener-on-address
is "another consumer's handler fails a request" \
	"$(print_handler_error 0x1234 | list_rows | cut -d' ' -f3)" handler-failed
is "a probe before a loss does not explain a REJ after it" \
	"$(print_handler_error tcp:4420 print_lost_events | list_rows | cut -d' ' -f3)" refused

{
	print_connect 1
	print_cm_event 2 probe_cm_recv '(cm_recv_handler+0x0/0x150 [ib_cm]) dev="rxe0" msg_be=0x1200'
} >raw
assert_exit_status "the kernel's own text of a probe is not misread" 3 'cannot be parsed' why raw
done_testing
