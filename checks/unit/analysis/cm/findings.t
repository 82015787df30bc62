#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The causes of connection failures that no scenario produces, on traces written for them.
# shellcheck source=../../../lib/report.sh
. "$(dirname "$0")/../../../lib/report.sh"

peer="service_id=0x1061b5c remote_lid=0 remote_gid=::ffff:192.0.2.2"
addresses="src=192.0.2.1:5000 dst=192.0.2.2:7004"

print_ib_cm() {
	print_event "$1" "ib_cm_$2" "dev=rxe0 ${ids:-local_id=7 remote_id=0}" "${@:3}"
}
print_state() {
	print_ib_cm "$1" state "old_state=$2 new_state=$3"
}
print_message() {
	print_ib_cm "$1" "$2" "port=1 msg=$3 tid=0x100000007" "${@:4}"
}
# print_connect ROLE STATE
print_connect() {
	print_ib_cm 1 connect "port=1 role=$1 msg=REQ local_qpn=1 remote_qpn=0 local_gid=::ffff:192.0.2.1 $peer"
	print_state 1 IDLE "$2"
}
# print_timeout MESSAGE STATE
print_timeout() {
	print_ib_cm 80 timeout "msg=$1 tid=0x100000007 state=$2 retries=15 timeout_ms=4608 $peer"
}
print_event_err() {
	print_event "$1" cm_event_err "dev=rxe0 cm_id=0 $addresses event=$2 status=$3"
}
# print_handler TIME EVENT NUMBER STATUS: as a stock kernel prints it.
print_handler() {
	print_event "$1" cm_event_handler "cm.id=0 $addresses tos=0 $2 ($3/$4)"
}

# assert_result NAME "SEVERITY CAUSE OUTCOME" <TRACE
assert_result() {
	cat >trace
	is "$1" "$(print_columns "severity cause" why trace) $(print_columns outcome conn trace)" "$2"
}

assert_result "a REP with no answer" "failed reply-timeout timeout" < <(print_connect passive REQ_RCVD
	print_state 2 REQ_RCVD REP_SENT; print_timeout REP REP_SENT)
assert_result "a REQ that was only acknowledged" "failed answer-timeout timeout" < <(print_connect active REQ_SENT
	print_state 6 REQ_SENT MRA_REQ_RCVD; print_timeout REQ MRA_REQ_RCVD)
assert_result "a REQ that was acknowledged, and then answered" "warning slow-answer established" < <(print_connect active REQ_SENT
	print_message 5 resend REQ retries=1; print_message 5 recv MRA; print_state 5 REQ_SENT MRA_REQ_RCVD
	print_state 6 MRA_REQ_RCVD REP_RCVD; print_state 6 REP_RCVD ESTABLISHED)
assert_result "a handler that returns an error" "failed handler-failed rejected" < <(print_connect passive REQ_RCVD
	print_event 1 cm_id_link "dev=rxe0 cm_id=0 local_id=7 $addresses"
	print_ib_cm 2 reject "issuer=core reason=REJ_CONSUMER_DEFINED $peer private_data_len=0 private_data="
	print_state 2 REQ_RCVD IDLE; print_ib_cm 2 destroy old_state=REQ_RCVD err=-22)
assert_result "a handler that returns ENOMEM" "warning backlog-or-memory dropped" < <(print_connect passive REQ_RCVD
	print_message 2 drop REQ state=REQ_RCVD reason=CONSUMER_BUSY)
assert_result "a handler that rejects and then returns ENOMEM, with cm_id_link missing" "failed application-refused rejected
unknown" < <(addresses="src=192.0.2.1:7004 dst=192.0.2.2:5000"
	print_handler 1 CONNECT_REQUEST 4 0
	print_ib_cm 2 reject "issuer=consumer reason=REJ_CONSUMER_DEFINED $peer private_data_len=0 private_data="
	print_state 2 REQ_RCVD IDLE; print_event 2 cm_event_done "cm.id=0 $addresses tos=0 CONNECT_REQUEST consumer returns -12"
	print_ib_cm 2 destroy old_state=IDLE err=-12)
assert_result "a REQ with no path back" "failed request-dropped dropped" < <(print_message 2 drop REQ state=IDLE reason=BAD_PATH)
assert_result "a route that does not resolve" "failed route-error failed" < <(print_event_err 1 ROUTE_ERROR -110)
is "a route error has its device and errno" "$(print_columns "dev error" conn trace)" "rxe0 -110"
assert_result "a route error that two events report counts once" "failed route-error failed" < <(print_handler 1 ROUTE_ERROR 3 -110
	print_event_err 1 ROUTE_ERROR -110)
assert_result "a QP that cannot be modified to RTS" "failed connect-error failed" < <(print_event 1 cm_id_link "dev=rxe0 cm_id=0 local_id=7 $addresses"
	print_connect active REQ_SENT; print_state 2 REQ_SENT REP_RCVD; print_event_err 2 CONNECT_ERROR -22)
assert_result "stock: a connect that takes a resend's time" "warning slow-connect established" < <(
	print_event 1 cm_send_req "cm.id=0 $addresses tos=0 qp_num=1"; print_handler 6 ESTABLISHED 9 0)

# The client resends its REQ just before the REJ comes, and the server accepts that copy.
print_rejected_client() {
	print_connect active REQ_SENT
	print_message 5 resend REQ retries=1
	print_ib_cm 7 reject "issuer=peer reason=REJ_CONSUMER_DEFINED $peer private_data_len=1 private_data=01"
	print_state 7 REQ_SENT IDLE
	print_ib_cm 9 destroy old_state=IDLE err=0
}
print_server_with_resent_request() {
	local peer=${peer/%.2/.1} ids="local_id=8 remote_id=7"
	local request="port=1 role=passive msg=REQ local_qpn=0 remote_qpn=1 local_gid=::ffff:192.0.2.2 $peer"

	print_state 2 IDLE REQ_RCVD
	print_ib_cm 2 connect "$request"
	print_ib_cm 6 reject "issuer=consumer reason=REJ_CONSUMER_DEFINED $peer private_data_len=1 private_data=01"
	print_state 6 REQ_RCVD IDLE
	print_ib_cm 6 destroy old_state=IDLE err=0
	ids="local_id=9 remote_id=7"
	print_state 8 IDLE REQ_RCVD
	print_ib_cm 8 connect "$request"
	print_state 10 REQ_RCVD REP_SENT
	print_timeout REP REP_SENT
}
print_rejected_client >client
print_server_with_resent_request >server
sort -s -n -k 4 client server >both
for files in both "client server" "server client"; do
	read -ra captures <<<"$files"
	is "$files: a reject that a resent REQ crossed counts once" "$(print_columns "cause count" why "${captures[@]}")" \
		$'application-refused 1\nreply-timeout 1'
	like "$files: the REP timeout's evidence names the earlier reject" "$(print_columns evidence why "${captures[@]}")" \
		"client had already been rejected"
done
done_testing
