#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Which disconnects are failures: from each host's capture, on both kernels, with events lost.
# shellcheck source=../lib/cm-trace.sh
. "$(dirname "$0")/../lib/cm-trace.sh"

service=$server:4420

# Each print_* below writes one step of connection $cm_id, as a $kernel kernel traces it on the
# $side host. The communication IDs are 100 + $cm_id on the client and 200 + $cm_id on the server.
select_connection() {
	cm_id=$1
	src=$client:5000$1 dst=$service ids=($((100 + $1)) $((200 + $1)))
	[[ $side == client ]] || src=$service dst=$client:5000$1 ids=("${ids[1]}" "${ids[0]}")
}

print_ids_event() {
	print_cm_event "$1" "$2" "${device:+dev=$device }local_id=${ids[0]} remote_id=${ids[1]}" "${@:3}"
}

print_icm() {
	device='' print_ids_event "$1" "$2" "state=$3" lap_state=LAP_UNINIT
}

print_state() {
	device=mlx5_0 print_ids_event "$1" ib_cm_state "old_state=$2" "new_state=$3"
}

# print_message SECONDS send|recv MESSAGE
print_message() {
	local timeout=timeout_ms=0

	[[ $2 == send ]] || timeout=
	device=mlx5_0 print_ids_event "$1" "ib_cm_$2" port=1 "msg=$3" tid=0x1 $timeout
}

print_setup() {
	if [[ $kernel == patched ]]; then
		local role=active state=REQ_SENT

		[[ $side == client ]] || role=passive state=REP_SENT
		device=mlx5_0 print_ids_event "$1" ib_cm_connect port=1 "role=$role" msg=REQ service_id=tcp:4420 \
			local_qpn=17 remote_qpn=18 local_gid=:: remote_gid=:: remote_lid=0
		print_cm_event "$1" cm_id_link "dev=mlx5_0 cm.id=$cm_id local_id=${ids[0]} src=$src dst=$dst"
		print_state "$1" IDLE "$state"
		print_message "$1" send "${state%_*}"
		task='' print_message "$1" recv MRA
		print_state "$1" "$state" ESTABLISHED
	elif [[ $side == client ]]; then
		print_connect "$1"
	else
		task='' print_id_event "$1" cm_id_attach device=mlx5_0
		print_consumer_event "$1" CONNECT_REQUEST
		print_id_event "$1" cm_send_rep qp_num=18
		print_icm "$1" icm_send_rep REQ_RCVD
		print_consumer_event "$1" ESTABLISHED
	fi
}

print_destroy() {
	print_id_event "$1" cm_id_destroy
	[[ $kernel == stock ]] || device=mlx5_0 print_ids_event "$1" ib_cm_destroy "old_state=$2" err=0
}

# This host disconnects, and destroys the ID without waiting.
print_local_close() {
	print_id_event "$1" cm_disconnect
	if [[ $kernel == patched ]]; then
		print_message "$1" send DREQ
		print_state "$1" ESTABLISHED DREQ_SENT
	else
		print_icm "$1" icm_send_dreq ESTABLISHED
	fi
	print_destroy "$1" DREQ_SENT
}

print_peer_close() {
	if [[ $kernel == patched ]]; then
		task='' print_message "$1" recv DREQ
		task='' print_state "$1" ESTABLISHED DREQ_RCVD
		print_id_event "$1" cm_disconnect
		print_message "$1" send DREP
	else
		print_consumer_event "$1" DISCONNECTED
		print_id_event "$1" cm_disconnect
		print_icm "$1" icm_send_drep DREQ_RCVD
	fi
	print_destroy "$1" TIMEWAIT
}

# print_arrival SECONDS DREP|DREQ|MRA: for an ID that may be gone.
print_arrival() {
	local -A attributes=([MRA]=0x11 [DREQ]=0x15 [DREP]=0x16)

	if [[ $kernel == patched ]]; then
		task='' print_message "$1" recv "$2"
		return
	fi
	task='' print_cm_event "$1" ib_mad_recv_done_handler dev_index=0 port_num=1 qp_num=1 mgmt_class=ComMgt \
		method=Send "attr_id=$2(${attributes[$2]})" attr_mod=0x0 status=OK "tid=$(printf '0x1%02x000000' "${ids[0]}")" \
		base_version=1 class_version=2 length=296 slid=0 src_qp=1
	[[ $2 != DREQ ]] || task='' print_cm_event "$1" icm_issue_drep "local_id=${ids[1]} remote_id=${ids[0]}"
}

# print_trace STEP...: a step is FUNCTION:SECONDS[:ARGUMENT], a connection's number, or task=NAME-PID.
print_trace() (
	select_connection 9
	print_arrival 0.5 MRA
	[[ $kernel == stock ]] || print_state 0.5 IDLE LISTEN
	select_connection 1
	for step; do
		case $step in
		[0-9]) select_connection "$step" ;;
		task=*) task=${step#*=} ;;
		lost) print_lost_events ;;
		*)
			IFS=: read -ra words <<<"$step"
			"print_${words[0]}" "${words[@]:1}"
			;;
		esac
	done
)

# assert_cause NAME CAUSE STEP...: on both kernels. CAUSE is "none" for an all-clear.
# $streamed is the cause and count in a live stream, if they differ.
assert_cause() {
	local kernel expected="$2 1 $service"

	[[ $2 != none ]] || expected=
	for kernel in patched stock; do
		print_trace "${@:3}" >"$kernel-$side"
		is "$kernel $side: $1" "$(list_cm_findings "$kernel-$side")" "$expected"
		is "$kernel $side, as a live stream: $1" "$(stream "$kernel-$side" | cut -d' ' -f2,3)" \
			"${streamed:-${expected% *}}"
	done
}

for side in client server; do
	assert_cause "an unanswered DREQ is a lost connection" connection-lost local_close:5 arrival:7:MRA
	assert_cause "a DREP that follows the destruction is an answer" none local_close:5 arrival:8:DREP
	assert_cause "DREQs that cross need no DREP" none local_close:5 arrival:5.01:DREQ arrival:9:MRA
	assert_cause "a later DREQ from the peer is no answer" connection-lost local_close:5 arrival:7:DREQ
	assert_cause "a DREP may be among lost events" lost-events local_close:5 lost arrival:7:MRA
	streamed='connection-lost 1' assert_cause "an unanswered DREQ and a new connection" reconnected \
		local_close:5 2 setup:200
	assert_cause "a worker closes, and the client is back" reconnected local_close:5 arrival:5:DREP 2 setup:15
	assert_cause "a connection minutes after an orderly close is unrelated" none peer_close:5 2 setup:200
	assert_cause "a kernel consumer's short connections are a loop" none \
		setup:1 peer_close:2 2 setup:3 local_close:4 arrival:4:DREP 3 setup:5
done

side=server
assert_cause "the client closes and is back, for an unknown reason" possible-reconnect peer_close:5 2 setup:15

side=client
assert_cause "the server closes, and the client is back" reconnected peer_close:5 2 setup:15
kernel=patched print_trace peer_close:5 2 setup:15 3 setup:16.5 >trace
like "a live stream has that finding within 1.5 s of the reconnection" "$(stream trace)" '^failed reconnected 1 [0-9]+$'
assert_cause "a DREP that follows the next connection is an answer" none \
	task=app-70 setup:1 local_close:2 2 setup:3 1 arrival:9:DREP
assert_cause "a user's disconnect and connect" none task=nvme-70 local_close:5 arrival:5:DREP task= 2 setup:15
assert_cause "a program whose server closes each short connection" none \
	task=app-70 peer_close:1 2 setup:2 peer_close:3 3 setup:4
assert_cause "a second run of a program" none task=app-70 setup:1 peer_close:30 task=app-71 2 setup:31
assert_cause "a program whose server restarts" reconnected task=app-70 setup:1 peer_close:30 2 setup:33
like "the finding has who closed, the lifetime and the time to reconnect" "$(print_report patched-client)" \
	'The server closed.*app\[70\].*closed 29.0s after it was established; connected again 3.00s after'

for kernel in patched stock; do
	side=client print_trace local_close:5 2 setup:15 >client.txt
	side=server print_trace local_close:8 arrival:8:DREP 2 setup:15 >server.txt
	is "$kernel: two hosts' captures of one loss give the client's finding" \
		"$(query_findings reconnected '"\(.count) \(.file)"' server.txt client.txt)" "1 client.txt"
	side=client print_trace task=nvme-70 local_close:5 arrival:5:DREP task= 2 setup:15 >client.txt
	side=server print_trace peer_close:5 2 setup:15 >server.txt
	is "$kernel: the client's capture shows that a user disconnected" "$(list_cm_findings server.txt client.txt)" ""

	{
		print_cm_event 0.1 rdmatrace_cm_id "dev=mlx5_0 cm.id=1 src=$client:50001 dst=$service qp_num=33" \
			state=CONNECT pid=0 owner=nvme_rdma
		print_trace local_close:5 arrival:7:MRA
	} >trace
	is "$kernel: an old connection has the snapshot's device, QP and owner" \
		"$(query_connections '"\(.dev) \(.src) \(.dst) \(.local_id) \(.local_qpn) \(.comm)"' trace)" \
		"mlx5_0 $client:50001 $service 101 33 nvme_rdma"
done

kernel=patched
print_trace local_close:5 2 setup:7 | grep -vE ' cm_(disconnect|id_destroy):' >trace
is "an old connection without addresses is matched by its device" "$(list_findings trace)" \
	"reconnected 1 an unknown address on mlx5_0"
{
	print_resolution 1
	print_consumer_event 1 ESTABLISHED
	print_consumer_event 2 DISCONNECTED -104
} >trace
like "an iWARP close with an error is a lost connection" "$(print_report trace)" \
	'FAILED connection-lost.*aborted \(ECONNRESET\)'

kernel=stock side=client
print_trace setup:1 task=nvme-70 local_close:1.02 arrival:1.02:DREP >login
like "a storage client that leaves at once points to the kernel log" "$(print_report login)" \
	"^Unknown.*$service \(NVMe-oF\) was closed (19.9|20.0)ms after.*dmesg.*status 3"
print_cm_event 2 rdmatrace_command_exit command=nvme exit_status=0 signal=0 interrupted=0 >>login
like "that is a discovery if the recorded command succeeded" "$(print_report login)" '^Nothing failed.*status 0'
print_trace setup:1 task=nvme-70 local_close:1.02 arrival:1.02:DREP task= 2 setup:2 >trace
like "a discovery and then a connection that lasts are counted, and no failure" "$(print_report trace)" \
	'^Nothing failed. Examined 2 connections \(2 established, 1 of those ended\).*status 0'
side=server print_trace setup:1 peer_close:1.02 2 setup:2 >server.txt
like "two hosts' endpoints count once" "$(print_report trace server.txt)" \
	'Examined 2 connections \(2 established, 1 of those ended\)'

print_trace task=app-70 setup:1 local_close:5 arrival:5.5:MRA >trace
like "a DREQ that is pending when the capture ends is no all-clear" "$(print_report trace)" \
	'^Unknown.*1 disconnect request had no response yet.*status 3'
like "nor is one whose DREP is not traced" "$(print_report <(grep -v ib_mad trace))" \
	'^Unknown.*1 disconnect request may have had no response.*status 3'

print_trace request:1 consumer_event:1:REJECTED 2 setup:4 | sed 's,REJECTED (8/0),REJECTED (8/8),' >trace
like "a failure that a success follows says so" "$(print_report trace)" \
	'no-listener.*then connected successfully, 3.00s after'
is "the patches are not advertised where they add nothing" "$(print_report trace | grep -c patches)" 0
print_trace setup:1 2 request:4 consumer_event:4:REJECTED | sed 's,REJECTED (8/0),REJECTED (8/8),' >trace
is "an earlier success is not a recovery" "$(print_report trace | grep -o 'no-listener\|successfully')" no-listener
done_testing
