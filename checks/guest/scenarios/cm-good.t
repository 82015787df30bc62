#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Connections that work, from rping, ucmatose and cmfault. The trace must agree with the packets.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	local v tcpdump

	setup_two_hosts
	# Short slots let its buffer hold a whole burst.
	tcpdump -Z root -s 512 -U --immediate-mode -i veth0 -w /tmp/wire.pcap udp port 4791 2>/tmp/tcpdump.log &
	tcpdump=$!
	wait_until grep -q listening /tmp/tcpdump.log
	start_trace
	for v in 4 6; do
		start_server "700$v"
		run_client "700$v"

		start_job run_on_server rping -s -a "$(get_address server "$v")" -p "701$v" -C 2
		wait_until is_traced "ib_cm_listen.*$(get_service_id "701$v")"
		rping -c -a "$(get_address server "$v")" -p "701$v" -C 2 -v >"rping-$v.log"

		start_job run_on_server ucmatose -f ip -b "$(get_address server "$v")" -p "702$v" -c 3 -C 2
		wait_until is_traced "ib_cm_listen.*$(get_service_id "702$v")"
		ucmatose -f ip -s "$(get_address server "$v")" -p "702$v" -c 3 -C 2 >"ucmatose-$v.log"
		wait_for_jobs
	done
	stop_trace
	kill -INT "$tcpdump"
	wait "$tcpdump"
	cp /tmp/wire.pcap .
}
run_guest run_workload

for v in 4 6; do
	client=$(get_local_ids active 700$v)
	server=$(get_local_ids passive 700$v)
	client_qpn=$(get_logged_field server 700$v CONNECT_REQUEST remote_qpn)
	server_qpn=$(get_logged_field client 700$v CONNECT_RESPONSE remote_qpn)

	assert_event_count "IPv$v: ib_cm_listen has the device and service ID" 1 ib_cm_listen dev=rxe1 "service_id=$(get_service_id 700$v)"
	assert_event_count "IPv$v: the client's ib_cm_connect has its QPN and both GIDs" 1 ib_cm_connect dev=rxe0 port=1 msg=REQ \
		"local_id=$client" "local_qpn=$client_qpn" \
		"local_gid=$(get_gid client $v)" "remote_gid=$(get_gid server $v)"
	assert_event_count "IPv$v: the server's ib_cm_connect has the client's ID, QPN and GID" 1 ib_cm_connect dev=rxe1 port=1 msg=REQ \
		"local_id=$server" "remote_id=$client" "remote_qpn=$client_qpn" \
		"local_gid=$(get_gid server $v)" "remote_gid=$(get_gid client $v)"
	assert_event_count "IPv$v: the client has both QPNs" 1 ib_cm_accept role=active "local_id=$client" \
		"remote_id=$server" "local_qpn=$client_qpn" "remote_qpn=$server_qpn"
	assert_event_count "IPv$v: the server has both QPNs" 1 ib_cm_accept role=passive "local_id=$server" \
		"remote_id=$client" "local_qpn=$server_qpn" "remote_qpn=$client_qpn"
	is "IPv$v: the client passes through the expected states" "$(list_states "$client")" \
		"REQ_SENT REP_RCVD MRA_REP_SENT ESTABLISHED DREQ_SENT TIMEWAIT IDLE"
	is "IPv$v: the server passes through the expected states" "$(list_states "$server")" \
		"REQ_RCVD MRA_REQ_SENT REP_SENT ESTABLISHED DREQ_RCVD TIMEWAIT IDLE"
	assert_event_count "IPv$v: the client's rdma_cm id is linked" 1 cm_id_link dev=rxe0 "local_id=$client" \
		"src=$(get_logged_field client 700$v DISCONNECTED src)" "dst=$(get_logged_field client 700$v DISCONNECTED dst)"
	assert_event_count "IPv$v: the server's rdma_cm id is linked" 1 cm_id_link dev=rxe1 "local_id=$server" \
		"src=$(get_logged_field server 700$v DISCONNECTED src)" "dst=$(get_logged_field server 700$v DISCONNECTED dst)"

	is "IPv$v: rping moved data" "$(grep -c 'ping data' rping-$v.log)" 2
	like "IPv$v: rping connected" "$(list_states "$(get_local_ids active 701$v)")" ESTABLISHED
	ok "IPv$v: ucmatose finished" grep -q 'return status 0' ucmatose-$v.log
	is "IPv$v: ucmatose made three connections" "$(get_local_ids passive 702$v | wc -l)" 3
done
assert_event_count "every connection was established at both ends" 20 ib_cm_state new_state=ESTABLISHED
assert_event_count "nothing was rejected" 0 ib_cm_reject
is "every id that changed state was destroyed" \
	"$(find_events ib_cm_state | get_field local_id | sort -u)" "$(find_events ib_cm_destroy | get_field local_id | sort)"

# Each message as "TYPE TID SENDER-ID RECEIVER-ID".
list_captured_packets() {
	local -A name=([0x0010]=REQ [0x0011]=MRA [0x0013]=REP [0x0014]=RTU [0x0015]=DREQ [0x0016]=DREP)
	local attribute tid mad

	tshark -r wire.pcap -Y 'infiniband.mad.mgmtclass == 7' -T fields -e infiniband.mad.attributeid \
		-e infiniband.mad.transactionid -e infiniband.mad.data 2>tshark.log |
		while read -r attribute tid mad; do
			printf '%s 0x%x %u %u\n' "${name[$attribute]}" "$tid" "0x${mad:0:8}" "0x${mad:8:8}"
		done | sort
}

list_traced_messages() {
	grep -E " ib_cm_($1): " trace.txt |
		sed -E "s/.*local_id=([0-9]+) remote_id=([0-9]+) .*msg=(\w+) tid=(\w+).*/\3 \4 $2/" | sort
}

wire=$(list_captured_packets)
is "tshark saw ten handshakes" "$(grep ^RTU <<<"$wire" | uniq | wc -l)" 10
is "the messages sent are those on the wire" "$(list_traced_messages 'send|resend' '\1 \2')" "$wire"
is "the messages received are those on the wire" "$(list_traced_messages recv '\2 \1')" "$wire"

# The checks that every scenario relies on must detect a missing event.
like "a missing transition breaks the chain" \
	"$(grep -v new_state=REP_SENT trace.txt | awk -f "$top/checks/guest/lib/chain.awk")" "after MRA_REQ_SENT"
like "a missing message differs from the CM's counters" \
	"$(grep -v 'ib_cm_recv.*msg=RTU' trace.txt |
		awk -f "$top/checks/guest/lib/counters.awk" counters.start counters.end -)" "cm_rx_msgs/rtu: traced 0"
done_testing
