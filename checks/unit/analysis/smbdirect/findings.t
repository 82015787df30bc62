#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The SMB Direct tracker and its findings, on event orders that a guest produces only by chance.
# shellcheck source=../../../lib/report.sh
. "$(dirname "$0")/../../../lib/report.sh"

sock_id=1
# print_socket_event TIME EVENT FIELD...
print_socket_event() {
	print_event "$1" "smbdirect_$2" "dev=rxe0 sock_id=$sock_id" "${@:3}"
}
# print_connect_result TIME PORT ERRNO
print_connect_result() {
	local result=err

	(($3)) || result="done"
	print_event "$1" "smb3_smbd_connect_$result" "conn_id=0x1 server=nas addr=192.0.2.1:$2 rc=$3 sock_id=$sock_id dev=rxe0"
}
print_mount() {
	print_socket_event "$1" connect dst=192.0.2.1:445
	print_socket_event "$1.1" status old_status=NEGOTIATE_RUNNING new_status=CONNECTED
	print_connect_result "$1.1" 445 0
}
# print_teardown TIME ERRNO [STATUS]
print_teardown() {
	print_socket_event "$1" teardown "status=${3:-CONNECTED} err=$2 func=some_function line=1"
	print_socket_event "$1" status old_status=DISCONNECTED new_status=DESTROYED
}
# print_failed_connect TIME PORT EVENT STATUS ERRNO
print_failed_connect() {
	print_socket_event "$1" connect "dst=192.0.2.1:$2"
	print_socket_event "$1" cm_event "status=RDMA_CONNECT_RUNNING event=$3 event_status=$4"
	print_teardown "$1" "$5" RDMA_CONNECT_RUNNING
	print_connect_result "$1" "$2" "$5"
}
# print_wc_error TIME STATUS
print_wc_error() {
	print_socket_event "$1" wc_err op=SEND "wc_status=$2" vendor_err=0x0
}
print_disconnect() {
	print_socket_event "$1" cm_event status=CONNECTED event=DISCONNECTED event_status=0
}
print_keepalive_timeout() {
	print_socket_event "$1" timeout status=CONNECTED keepalive=SENT timeout_ms=5000
}
print_idle() {
	print_socket_event "$1" keepalive action=IDLE
}
# assert_outcomes NAME EXPECTED FILE
assert_outcomes() {
	is "$1" "$(print_columns "outcome cause" smbd "$3" | xargs)" "$2"
}
# assert_findings NAME EXPECTED FILE
assert_findings() {
	is "$1" "$(list_mad_smb_findings "$3")" "$2"
}

assert_outcomes "later errors do not replace the first" "dropped keepalive" \
	<(print_mount 1; print_keepalive_timeout 2; print_teardown 2 -110; print_wc_error 2 RETRY_EXC_ERR; print_disconnect 2)
assert_outcomes "a later error replaces a flush" "dropped completion-error" \
	<(print_mount 1; print_wc_error 2 WR_FLUSH_ERR; print_teardown 2 -103; print_wc_error 2 RETRY_EXC_ERR)
assert_outcomes "a flush alone gives no cause" "unknown null" \
	<(print_mount 1; print_wc_error 2 WR_FLUSH_ERR; print_teardown 2 -103)
assert_outcomes "a fatal QP event is a cause" "dropped qp-event" \
	<(print_mount 1; print_socket_event 2 qp_event status=CONNECTED event=QP_FATAL; print_teardown 2 -103)
assert_outcomes "an unknown QP event is a cause" "dropped qp-event" \
	<(print_mount 1; print_socket_event 2 qp_event status=CONNECTED event=99)
assert_outcomes "COMM_EST is no cause" "closed local-close" \
	<(print_mount 1; print_socket_event 2 qp_event status=CONNECTED event=COMM_EST; print_teardown 3 -108)
assert_outcomes "a teardown with no error event is a local error" "dropped local-error" <(print_mount 1; print_teardown 2 -12)
assert_outcomes "a socket ID can be reused" "closed local-close open null" <(print_mount 1; print_teardown 2 -108; print_mount 3)

assert_findings "a teardown after lost events has an unknown cause" "unknown smb-lost-events 1 192.0.2.1:445" \
	<(print_mount 1; print_lost_events; print_teardown 2 -110)
assert_findings "an error and its teardown prove the cause despite lost events" "failed smb-keepalive 1 192.0.2.1:445" \
	<(print_mount 1; print_lost_events; print_keepalive_timeout 2; print_teardown 2 -110)
assert_findings "a disconnect after a flush and lost events is not the proven cause" "failed smb-lost-events 1 192.0.2.1:445" \
	<(print_mount 1; print_wc_error 2 WR_FLUSH_ERR; print_teardown 2 -103; print_lost_events; print_disconnect 2.5
		sock_id=2 print_mount 3)
assert_findings "a failed connect whose error was lost has an unknown cause" "failed smb-lost-events 1 192.0.2.1:445" \
	<(print_socket_event 1 connect dst=192.0.2.1:445; print_lost_events; print_connect_result 2 445 -111)
assert_findings "an error is reported if the capture ends before the teardown" "failed smb-keepalive 1 192.0.2.1:445" \
	<(print_mount 1; print_keepalive_timeout 2)
assert_findings "a drop is reported if the connect predates the capture" "failed smb-keepalive 1 rxe0" \
	<(print_keepalive_timeout 2; print_teardown 2 -110)

assert_findings "a disconnect with no reconnect is no finding" "" <(print_mount 1; print_disconnect 2; print_teardown 2 -104)
assert_findings "a disconnect and a reconnect are a drop" "failed smb-peer-closed 1 192.0.2.1:445" \
	<(print_mount 1; print_disconnect 2; print_teardown 2 -104; sock_id=2 print_mount 8)
assert_findings "a disconnect and a reconnect are a drop if the mount predates the capture" "failed smb-peer-closed 1 192.0.2.1" \
	<(task=cifsd; print_disconnect 2; print_teardown 2 -104; sock_id=2 print_mount 3)
assert_findings "a disconnect and an unrelated mount are no finding" "" \
	<(task=kworker; print_disconnect 2; print_teardown 2 -104; sock_id=2 print_mount 3)
assert_findings "on iWARP, ENODEV on port 445 is not the failure" "failed smb-refused 1 192.0.2.1:5445" \
	<(print_failed_connect 1 5445 REJECTED -111 -111; sock_id=2 print_failed_connect 2 445 ADDR_ERROR -19 -19)
assert_findings "ENODEV on port 445 is a failure if the attempt on 5445 is missing" "failed smb-lost-events 1 192.0.2.1:445" \
	<(print_failed_connect 2 445 ADDR_ERROR -19 -19)
assert_findings "a reject on port 5445 is no failure if port 445 connects" "" \
	<(print_failed_connect 1 5445 REJECTED -111 -111; sock_id=2 print_mount 2)
assert_findings "a stock kernel shows only reconnects" \
	$'failed smb-connect-failed 1 192.0.2.1:445\nwarning smb-reconnected 1 192.0.2.1:445' \
	<(print_event 1 smb3_smbd_connect_err conn_id=0x1 server=nas addr=192.0.2.1:445
		print_event 5 smb3_smbd_connect_done conn_id=0x1 server=nas addr=192.0.2.1:445)
like "a failure names the success that followed it" \
	"$(get_explanation smb-refused <(print_failed_connect 1 445 REJECTED 8 -111; sock_id=2 print_mount 3))" \
	"succeeded at 3.100000, 2.10s after"
is "a failure does not name an earlier success" \
	"$(get_explanation smb-refused <(sock_id=2 print_mount 1; print_failed_connect 3 445 REJECTED 8 -111) |
		grep -oE 'REJECTED|succeeded')" REJECTED

print_negotiating() {
	print_socket_event 1 connect dst=192.0.2.1:445
	print_socket_event 1 status old_status=NEGOTIATE_NEEDED new_status=NEGOTIATE_RUNNING
}
assert_findings "a connect that hangs until the end of the capture is a finding" "unknown smb-still-connecting 1 192.0.2.1:445" \
	<(print_negotiating; sock_id=2 print_idle 9)
assert_findings "a connect that has just started is no finding" "" <(print_negotiating; sock_id=2 print_idle 2)

# assert_cause CAUSE STATUS EVENT FIELD...: EVENT in STATUS, followed by a teardown, gives CAUSE.
assert_cause() {
	assert_findings "$3 in $2 gives $1" "failed $1 1 192.0.2.1:445" \
		<(if [[ $2 == CONNECTED ]]; then print_mount 1; else print_socket_event 1 connect dst=192.0.2.1:445; fi
			print_socket_event 2 "$3" "status=$2" "${@:4}"; print_teardown 2 -103 "$2")
}
assert_cause smb-unresolved RESOLVE_ADDR_RUNNING cm_event event=ADDR_ERROR event_status=-110
assert_cause smb-setup-timeout NEGOTIATE_RUNNING timeout keepalive=NONE timeout_ms=120000
assert_cause smb-negotiation NEGOTIATE_RUNNING invalid reason=MAX_FRAGMENTED_SIZE value=1000 limit=131072
assert_cause smb-bad-pdu CONNECTED invalid reason=MAX_FRAGMENTED_SIZE value=1000 limit=131072
assert_cause smb-qp-error CONNECTED qp_event event=QP_FATAL
assert_cause smb-device-removed CONNECTED cm_event event=DEVICE_REMOVAL event_status=0
assert_cause smb-dropped CONNECTED cm_event event=99 event_status=0
assert_findings "a local error gives smb-dropped" "failed smb-dropped 1 192.0.2.1:445" <(print_mount 1; print_teardown 2 -12)
assert_findings "a full backlog gives smb-not-accepted" "failed smb-not-accepted 1 192.0.2.1:445" \
	<(print_socket_event 1 accept listener_id=5 err=-16 src=192.0.2.1:445 dst=192.0.2.2:5000)

# print_listen ERRNO
print_listen() {
	print_socket_event 1 listen backlog=10 "err=$1" src=192.0.2.1:445
}
assert_findings "a port in use gives smb-listen-failed" "failed smb-listen-failed 1 192.0.2.1:445" <(print_listen -98)
assert_findings "a listener that fails later gives smb-listen-failed" "failed smb-listen-failed 1 192.0.2.1:445" \
	<(print_listen 0; print_teardown 2 -100 LISTENING)
assert_findings "a listener that is closed is no finding" "" <(print_listen 0; print_teardown 2 -108 LISTENING)

# print_wait TIME POOL
print_wait() {
	print_socket_event "$1" credit_wait "pool=$2 needed=1 available=0"
}
# print_wait_done TIME POOL MICROSECONDS
print_wait_done() {
	print_socket_event "$1" credit_wait_done "pool=$2 needed=1 available=1 wait_us=$3 err=0"
}
# Two tasks alternate, so that one is always waiting.
print_short_waits() {
	print_wait 2 MR
	for time in {20..59}; do
		print_wait "${time:0:1}.${time:1}5" MR
		print_wait_done "${time:0:1}.${time:1}9" MR 140000
	done
}
assert_findings "overlapping short waits are no stall" "" <(print_mount 1; print_short_waits)
is "the summary counts short waits" \
	"$(print_columns "pool count stalls p50_us" smbd --summary <(print_mount 1; print_short_waits) | tail -n 1)" "MR 41 0 140000"
assert_findings "a wait that never ends is a failure" "failed smb-credit-stall 1 192.0.2.1:445" \
	<(print_mount 1; print_wait 2 SEND; print_idle 9)
assert_findings "a wait whose end may be lost is no stall" "" <(print_mount 1; print_wait 2 SEND; print_lost_events; print_idle 9)
like "a stall names the exhausted pool, not BATCH" \
	"$(get_explanation smb-credit-stall <(print_mount 1; print_wait 2 SEND; print_wait 2 BATCH
		print_wait_done 5 SEND 3000000; print_wait_done 6 BATCH 4000000))" "its SEND credits.*waited 3.00s"
assert_exit_status "a wait for an unknown pool is a limitation" 3 "credit pool" \
	why --format json <(print_mount 1; print_wait 2 99; print_idle 9)

print_failed_connect 1 445 REJECTED 8 -111 >many
awk 'BEGIN { for (id = 2; id <= 200002; id++) print "a-1 [000] 2.0: smbdirect_keepalive: dev=a sock_id=" id " action=IDLE" }' >>many
assert_findings "the findings before the socket limit are reported" "failed smb-refused 1 192.0.2.1:445" many
like "the socket limit is named" "$(<"$scratch/errors")" "more than 200000 SMB Direct sockets"
done_testing
