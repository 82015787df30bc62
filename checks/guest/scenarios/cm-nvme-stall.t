#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Failures that no reject or timeout shows, as `rdmatrace record` captures them on both kernels:
# packet loss under connections that are older than the capture, a wrong NQN, no route, a port down.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"
# shellcheck source=../lib/nvme.sh
. "$top/checks/guest/lib/nvme.sh"
# shellcheck source=../../lib/connections.sh
. "$top/checks/lib/connections.sh"

# Both devices are in this namespace, for NVMe-oF. A client that binds its address uses the veth pair.
setup_two_devices() {
	local n

	modprobe -a rdma_rxe rdma_ucm
	ip link add veth0 address 02:00:00:00:00:01 type veth peer name veth1 address 02:00:00:00:00:02
	for n in 0 1; do
		print_host_setup "$n" $((n + 1)) $((2 - n)) | ip -batch -
		echo 1 >"/proc/sys/net/ipv4/conf/veth$n/accept_local"
		rdma link add "rxe$n" type rxe netdev "veth$n"
	done
}

set_packet_loss() {
	tc qdisc replace dev veth0 root netem loss "$1"
	tc qdisc replace dev veth1 root netem loss "$1"
}

save_record() {
	stop_record
	mv rdmatrace.data "$1"
}

run_workload() {
	setup_two_devices
	start_nvme_target 192.0.2.2

	nvme_launcher=(rdmatrace record -o /tmp/wrong-nqn.data --)
	nqn=wrong connect_nvme 192.0.2.2 --host-traddr=192.0.2.1 2>wrong-nqn.log || true
	nvme_launcher=()
	wait_until has_connected_ids 0

	connect_nvme 192.0.2.2 --host-traddr=192.0.2.1 --keep-alive-tmo=15 --reconnect-delay=10
	rdma resource show cm_id | grep 'state CONNECT' >ids.log
	start_record
	set_packet_loss 100%
	WAIT_LIMIT=300 wait_until eval 'dmesg | grep "Reconnecting in"'
	set_packet_loss 0%
	wait_until eval 'dmesg | grep "Successfully reconnected"'
	wait_until has_connected_ids 4
	save_record stall.data

	start_record
	nvme disconnect -n test
	wait_until has_connected_ids 0
	connect_nvme 192.0.2.2 --host-traddr=192.0.2.1 --keep-alive-tmo=120
	save_record clean.data
	nvme disconnect -n test
	wait_until has_connected_ids 0

	start_record
	cmfault client 203.0.113.5 7004 2>no-route.log || true
	save_record no-route.data

	ip neighbour replace 192.0.2.9 lladdr 02:00:00:00:00:09 dev veth0 nud permanent
	start_record
	cmfault client 192.0.2.9 7014 --do abandon --on 'ROUTE_RESOLVED=ip link set veth0 down' \
		--on 'CONNECT=until rdma resource show qp link rxe0 | grep -q "GSI state ERR"; do sleep 0.2; done' \
		>port-down.log
	save_record port-down.data
	cp /tmp/wrong-nqn.data .
}

check_captures() {
	local old='select(.cause == "reconnected" and .role == "active")'

	is "$1: the stall is one finding for both queues" "$(list_failures stall.data)" \
		"reconnected 2 192.0.2.2:4420"
	like "$1: it says who disconnected, and that the peer did not answer" \
		"$(query_findings reconnected .sentence stall.data)" '^The client closed .* did not answer'
	ok "$1: the client was back no sooner than its reconnect delay" \
		test "$(query_findings reconnected .longest_us stall.data)" -ge 10000000
	assert_same_lines "$1: the old connections have the addresses, QPs and owners that netlink showed" \
		"$(query_connections "$old"' | "\(.dev) \(.local_qpn) \(.comm) \(.src) \(.dst)"' stall.data)" \
		"$(sed -nE 's/^link (rxe0).* lqpn ([0-9]+) .* comm \[(.*)\] src-addr (\S+) dst-addr (\S+).*/\1 \2 \3 \4 \5/p' \
			ids.log | sort)"
	is "$1: nvme disconnect and a new nvme connect are no failure" "$(list_failures clean.data)" ""

	is "$1: a wrong NQN is unexplained" "$(list_failures wrong-nqn.data)" "unexplained 1 nvme"
	is "$1: its one connection was established, and closed by nvme" \
		"$(query_connections 'select(.role == "active") | "\(.outcome) \(.comm)"' wrong-nqn.data)" \
		"established nvme"

	ok "$1: rdma_resolve_addr() saw ENETUNREACH" grep -q 'rdma_resolve_addr: Network is unreachable' no-route.log
	is "$1: no route is an address error" "$(list_failures no-route.data)" "address-error 1 203.0.113.5:7004"
	is "$1: a REQ on a port that is down never left" "$(list_failures port-down.data | grep -v '^mad-')" \
		"send-error 1 192.0.2.9:7014"
}

run_guest run_workload
check_captures patched
run_guest run_workload "$(get_stock_kernel)" "$scenario-stock"
check_captures stock
done_testing
