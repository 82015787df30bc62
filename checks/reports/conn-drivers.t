#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# why and conn on the events of hardware drivers and older kernels, written from their source.
# shellcheck source=../lib/cm-trace.sh
. "$(dirname "$0")/../lib/cm-trace.sh"

# print_iwarp_failure SECONDS EVENT STATUS
print_iwarp_failure() {
	print_resolution 1
	print_consumer_event "$@"
	print_id_event "$1" cm_id_destroy
}

print_iwarp_failure 61 REJECTED -104 >trace
like "a late ECONNRESET may be an unreachable peer" "$(print_report trace)" \
	'FAILED iwarp-reset.*may be unreachable.*failed 60.0s after'
print_iwarp_failure 1.001 REJECTED -104 >trace
like "an immediate ECONNRESET came from the peer" "$(print_report trace)" 'iwarp-refused.*ECONNRESET'
print_iwarp_failure 2 CONNECT_ERROR -113 >trace
is "EHOSTUNREACH is an unreachable peer" "$(list_findings trace)" "peer-unreachable 1 $server:4420"
print_iwarp_failure 2 CONNECT_ERROR -22 >trace
is "EINVAL stays a connect error" "$(list_findings trace)" "connect-error 1 $server:4420"

{
	for cm_id in 3 4; do
		src=$client:5000$cm_id print_resolution 1
	done
	cm_id=4 src=$client:61004 dst=$server:39000 print_consumer_event 2 REJECTED -111
	cm_id=3 src=$client:61003 dst=$server:39000 print_consumer_event 2 ESTABLISHED
	cm_id=3 src=$client:61003 dst=$server:39000 print_id_event 3 cm_id_destroy
} >trace
cm_id=3
is "iwpmd's ports are mapped back to the application's" \
	"$(query_connections '"\(.role) \(.src) \(.dst) \(.outcome) \(.open)"' trace)" \
	"active $client:50003 $server:4420 established false
active $client:50004 $server:4420 rejected true"

for step in print_request "print_consumer_event 2 ESTABLISHED"; do
	for id in {1..50}; do
		# shellcheck disable=SC2086 # a command and its arguments
		cm_id=$id src='(einval)' dst='(einval)' ${step/print_request/print_request 1}
	done
done >trace
is "50 AF_IB connections, which print no address, are 50 rows" \
	"$(query_connections '"\(.role) \(.outcome)"' trace | uniq -c | xargs)" "50 active established"

while read -r event status expected; do
	{
		print_connect 1
		print_consumer_event 2 "$event" "$status"
	} >trace
	is "event $event with status $status is $expected" "$(list_findings trace)" "$expected 1 $server:4420"
done <<END
ADDR_CHANGE 0 address-changed
MULTICAST_ERROR -102 multicast-error
MULTICAST_JOIN -5 unexpected-event
33 0 unexpected-event
END
{
	print_id_event 2 cm_event_done ADDR_CHANGE consumer returns 0
	src=$server:4420 dst=0.0.0.0:0 cm_id=1 print_id_event 2 cm_event_done ADDR_CHANGE consumer returns 0
} >trace
is "cm_event_done shows ADDR_CHANGE, for a listener too" \
	"$(query_connections .cause trace | xargs)" "address-changed address-changed"

src=0.0.0.0:50001 print_id_event 2 cm_id_destroy >trace
like "an ID that is closed unresolved is an address error" "$(print_report trace)" \
	"address-error: 1 connection, $server:4420 .*closed unresolved.*status 1"
{
	src=0.0.0.0:50001 print_consumer_event 1 ADDR_ERROR -110
	cat trace
} >both
is "ADDR_ERROR and the ID's destruction are one failure" "$(list_findings both)" "address-error 1 $server:4420"

{
	print_request 1
	print_consumer_event 2 REJECTED 35
} >trace
like "a reject reason with no description has its name" "$(print_report trace)" \
	'status 35: VENDOR_OPTION_NOT_SUPPORTED'

# Older kernels trace icm_send_rej after they reset the state.
{
	print_icm_event 1 icm_send_req IDLE
	print_icm_event 2 icm_send_rej IDLE reason=REJ_TIMEOUT
} >trace
is "a withdrawn REQ that is traced in state IDLE is abandoned" "$(list_findings trace)" \
	"abandoned 1 an unknown address"
(
	src=$server:4420 dst=$client:50001
	print_consumer_event 1 CONNECT_REQUEST
	print_id_event 2 cm_send_rej
	print_icm_event 2 icm_send_rej IDLE reason=REJ_CONSUMER_DEFINED
) >trace
is "a reject that is traced in state IDLE is the application's" "$(list_findings trace)" \
	"application-refused 1 $server:4420"
print_icm_event 2 icm_send_unknown_rej_err IDLE >>trace
is "a reject that the kernel did not send is no finding" "$(list_findings trace)" ""

# print_flushed_request STATUS...: a completion with each status, and then the client gives up.
print_flushed_request() {
	local sends=0 status

	print_request 1
	for status; do
		print_send_completion $((1 + 4 * sends)) "$status" $((15 - sends))
		sends=$((sends + 1))
	done
	print_id_event 20 cm_id_destroy
	print_icm_event 20 icm_send_rej REQ_SENT reason=REJ_TIMEOUT
}

print_flushed_request WR_FLUSH_ERR WR_FLUSH_ERR >trace
like "a REQ whose every send was flushed never left the host" "$(print_report trace)" \
	'send-error.*REQ never left its host.*WR_FLUSH_ERR'
for statuses in "SUCCESS WR_FLUSH_ERR" "WR_FLUSH_ERR SUCCESS"; do
	# shellcheck disable=SC2086 # a list of statuses
	print_flushed_request $statuses >trace
	is "a REQ that completed with $statuses did leave" "$(list_cm_findings trace)" "abandoned 1 $server:4420"
done
{
	print_request 1
	print_send_completion 1 WR_FLUSH_ERR 15
} >trace
is "a flushed REQ is reported before it is overdue" "$(list_cm_findings trace)" "send-error 1 $server:4420"

{
	print_request 1
	print_consumer_event 1 REJECTED 8
	awk 'BEGIN { for (id = 1000; id <= 501100; id++)
		printf "tool-1 [000] ..... 2.000000: icm_send_req: local_id=%d remote_id=0 state=IDLE lap_state=LAP_UNINIT\n", id }'
} >trace
like "at the limit on open connections, the findings so far are printed" \
	"$(TEST_TOOL=$top/build/rdmatrace print_report trace)" \
	'more than 500000 connections are open.*FAILED no-listener.*status 3'
done_testing
