# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Two hosts on a switch whose ports can go down. `ip link set down` on a host's own interface is no
# substitute: Soft-RoCE then leaves the CM's QP in the error state for good.

run_on_switch() {
	nsenter --net=/run/switch.net "$@"
}

# enable_switch_port 0|1
enable_switch_port() {
	run_on_switch ip -batch - <<-SETUP
		link set port$1 mtu 9000 up
		route add 192.0.2.$(($1 + 1)) dev port$1
		neighbour replace 192.0.2.$(($1 + 1)) lladdr 02:00:00:00:00:0$(($1 + 1)) dev port$1 nud permanent
	SETUP
}

# setup_switched_hosts separate|shared: like setup_two_hosts, for IPv4. With "shared", both are in this
# namespace, as NVMe-oF requires, and a client must bind its address.
setup_switched_hosts() {
	local -a launcher=()
	local n

	modprobe -a rdma_rxe rdma_ucm
	touch /run/{server,switch}.net
	unshare --net=/run/switch.net sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
	if [[ $1 == shared ]]; then
		mount --bind /proc/self/ns/net /run/server.net
		echo 1 >/proc/sys/net/ipv4/conf/all/accept_local
	else
		unshare --net=/run/server.net true
	fi
	for n in 0 1; do
		# The port has the MAC address of the host that it forwards to.
		"${launcher[@]}" ip link add "veth$n" address "02:00:00:00:00:0$((n + 1))" type veth \
			peer name "port$n" address "02:00:00:00:00:0$((2 - n))" netns /run/switch.net
		enable_switch_port "$n"
		print_host_setup "$n" $((n + 1)) $((2 - n)) | "${launcher[@]}" ip -batch -
		"${launcher[@]}" rdma link add "rxe$n" type rxe netdev "veth$n"
		launcher=(run_on_server)
	done
}

# disconnect_cable: rxe0 loses its carrier. What it sends is discarded without an error, as by a NIC.
disconnect_cable() {
	tc qdisc add dev veth0 clsact
	tc filter add dev veth0 egress u32 match u32 0 0 action trap
	run_on_switch ip link set port0 down
	wait_until grep DOWN /sys/class/infiniband/rxe0/ports/1/state
}

reconnect_cable() {
	enable_switch_port 0
	wait_until grep up /sys/class/net/veth0/operstate
	tc qdisc del dev veth0 clsact
}
