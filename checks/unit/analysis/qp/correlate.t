#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# An incident that both the QP layer and the CM layer describe is one finding.
# shellcheck source=../../../lib/cm-trace.sh
. "$(dirname "$0")/../../../lib/cm-trace.sh"

# print_reconnect QPN [STATUS]: the connection of QP 17 is replaced, and QP QPN, which has an error
# completion with STATUS, is destroyed. If $port_goes_down is set, PORT_ERR comes first.
print_reconnect() {
	print_cm_event 1 cm_id_attach "cm.id=3 src=$client:50001 dst=$server:4420 device=rxe0"
	print_connect 1
	[[ -z ${port_goes_down:-} ]] || print_cm_event 20 ib_port_event "dev=rxe0 port=1 event=PORT_ERR"
	print_cm_event 21 ib_qp_modify "dev=rxe0 qpn=$1 qp_type=RC state=NONE step=NONE err=0 port=1 access=0x0 pkey_index=0" \
		"dest_qpn=0 path_mtu=0 timeout=0 retry_cnt=0 rnr_retry=0 min_rnr_timer=0 rd_atomic=0 dest_rd_atomic=0" \
		"dlid=0 sl=0 traffic_class=0 hop_limit=0 gid_index=0 gid_type=NONE sgid=:: dgid=:: netdev=none" \
		"netdev_mtu=0 netns=0 task_netns=0 mask=PORT"
	[[ -z ${2:-} ]] || print_cm_event 22 ib_cq_wc_err "dev=rxe0 qpn=$1 cq_id=1 status=$2 vendor_err=0x0"
	print_id_event 23 cm_disconnect
	print_icm_event 23 icm_send_dreq ESTABLISHED
	print_cm_event 24 ib_qp_destroy "dev=rxe0 qpn=$1 qp_type=RC send_cq_id=1 recv_cq_id=1 owner_pid=0 owner=nvme_rdma"
	print_id_event 30 cm_id_destroy
	cm_id=4 src=$client:50002 print_connect 40
}

# assert_causes NAME EXPECTED FILE
assert_causes() {
	is "$1" "$(print_columns "severity cause" why "$3" | sort | paste -sd ';')" "$2"
}

assert_causes "the reconnect alone is a finding" "failed reconnected" <(print_reconnect 17)
print_reconnect 17 RETRY_EXC_ERR >retries
assert_causes "the error of its QP adds no finding" "failed reconnected" retries
like "the error of its QP is evidence" "$(get_explanation reconnected retries)" 'completion status 12'
assert_causes "the error of another QP is another finding" "failed qp-retry-exceeded;failed reconnected" \
	<(print_reconnect 18 RETRY_EXC_ERR)
port_goes_down=1 print_reconnect 17 >flap
assert_causes "a port that went down is the cause of the reconnect" "failed port-down" flap
like "the reconnect is evidence" "$(get_explanation port-down flap)" 'as a result, reconnected for 1 connection'

# print_rejected_attempt SECONDS SERVER: a reconnect from second 23 to 40, and a REJ from that port at SECONDS.
print_rejected_attempt() {
	{
		print_reconnect 17
		cm_id=5 src=$client:50005 dst=$2 print_request "$1"
		cm_id=5 src=$client:50005 dst=$2 print_consumer_event "$1" REJECTED 8
		cm_id=5 src=$client:50005 dst=$2 print_id_event "$1" cm_id_destroy
	} | sort -s -k4,4n
}

print_rejected_attempt 35 $server:4420 >restart
assert_causes "an attempt that fails before the client is back is part of the reconnect" "failed reconnected" restart
like "that attempt is evidence" "$(get_explanation reconnected restart)" 'meanwhile, no-listener for 1 connection'
assert_causes "an attempt that fails later is another finding" "failed no-listener;failed reconnected" \
	<(print_rejected_attempt 45 $server:4420)
assert_causes "an attempt on another port is another finding" "failed no-listener;failed reconnected" \
	<(print_rejected_attempt 35 $server:4421)

# print_connected_qp SECONDS DEVICE QPN SOURCE DESTINATION: with path MTU 4096, on an interface with $netdev_mtu.
print_connected_qp() {
	print_cm_event "$1" ib_qp_create "dev=$2 qpn=$3 qp_type=RC send_cq_id=1 recv_cq_id=1 owner_pid=0 owner=nvme_rdma"
	print_cm_event "$1" ib_qp_modify "dev=$2 qpn=$3 qp_type=RC state=RTR port=1 dest_qpn=$3 path_mtu=4096 gid_index=1" \
		"gid_type=ROCE_V2 sgid=::ffff:$4 dgid=::ffff:$5 netdev=eth0 netdev_mtu=${netdev_mtu:-9000}" \
		"mask=STATE|AV|PATH_MTU|DEST_QPN"
}

# print_port_event SECONDS DEVICE ERR|ACTIVE
print_port_event() {
	print_cm_event "$1" ib_port_event "dev=$2 port=1 event=PORT_$3"
}

# print_attempt SECONDS DEVICE: the REQ of a new connection to $server.
print_attempt() {
	cm_id=5 src=$client:50005 print_request "$1"
	print_cm_event "$1" cm_id_attach "cm.id=5 src=$client:50005 dst=$server:4420 device=$2"
}

# print_timeout_after_outage DEVICE DOWN UP: a port of DEVICE is down from second DOWN to second UP. A request is
# sent at second 20, and times out at second 90.
print_timeout_after_outage() {
	{
		if [[ $1 == rxe0 ]]; then
			print_connected_qp 1 rxe0 30 $client $server
		else
			print_connected_qp 1 "$1" 30 "${address:-$server}" 198.51.100.9
		fi
		print_port_event "$2" "$1" ERR
		print_port_event "$3" "$1" ACTIVE
		print_attempt 20 rxe0
		cm_id=5 src=$client:50005 print_id_event 90 cm_event_handler "UNREACHABLE (7/-110)"
		cm_id=5 src=$client:50005 print_id_event 90 cm_id_destroy
	} | sort -s -k4,4n
}

assert_causes "an attempt that timed out while its port was down is part of the outage" "failed port-down" \
	<(print_timeout_after_outage rxe0 10 95)
assert_causes "an attempt that timed out while the server's port was down is part of the outage" "failed port-down" \
	<(print_timeout_after_outage rxe1 10 95)
assert_causes "the outage of an unrelated port explains no timeout" "failed request-timeout;warning port-down" \
	<(address=198.51.100.7 print_timeout_after_outage rxe1 10 95)
assert_causes "an outage that ended long before the timeout does not explain it" \
	"failed request-timeout;warning port-down" <(print_timeout_after_outage rxe0 10 25)
assert_causes "an outage that began after the request does not explain the timeout" \
	"failed request-timeout;warning port-down" <(print_timeout_after_outage rxe0 80 95)

# print_two_outages SECONDS: the port of a QP goes down at second 10, and that of its peer at SECONDS.
print_two_outages() {
	{
		print_connected_qp 1 rxe0 30 $client $server
		print_connected_qp 1 rxe1 30 $server $client
		print_port_event 10 rxe0 ERR
		print_port_event 12 rxe0 ACTIVE
		print_port_event "$1" rxe1 ERR
		print_port_event $(($1 + 2)) rxe1 ACTIVE
	} | sort -s -k4,4n
}

assert_causes "both ends of a cable that go down are one finding" "warning port-down" <(print_two_outages 10)
like "that finding names both ports" "$(print_columns "count subject evidence" why <(print_two_outages 10))" \
	'^2 rxe0 port 1 .*rxe1 port 1 also went down'
assert_causes "two ports that go down at different times are two findings" "warning port-down;warning port-down" \
	<(print_two_outages 50)

assert_causes "a path MTU above the interface's is a warning, even if no QP fails" "warning qp-mtu-mismatch" \
	<(netdev_mtu=1500 print_connected_qp 1 rxe0 17 $client $server)
assert_causes "it is the cause of a reconnect" "failed qp-mtu-mismatch" \
	<(netdev_mtu=1500 print_connected_qp 1 rxe0 17 $client $server && print_reconnect 17)
assert_causes "it is not repeated if the peer QP failed of it" "failed qp-mtu-mismatch" <(
	netdev_mtu=1500 print_connected_qp 1 rxe0 17 $client $server
	print_connected_qp 1 rxe1 17 $server $client
	print_cm_event 2 ib_cq_wc_err "dev=rxe1 qpn=17 cq_id=1 status=RETRY_EXC_ERR vendor_err=0x0"
)
done_testing
