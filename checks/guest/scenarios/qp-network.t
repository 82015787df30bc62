#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Faults of addresses and links: rdma_cm calls that fail, a GID that moves, and a port that goes down.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"

run_second_listener() {
	start_cm_server server 7001 rping -s -a 192.0.2.2 -p 7001
	run_program server2 rping -s -a 192.0.2.2 -p 7001
	kill_program server
}

# run_unmatched_request ROLE ADDRESS PORT: connect to 192.0.2.2, while ROLE listens on ADDRESS.
run_unmatched_request() {
	start_cm_server "$1" "$3" rping -s -a "$2" -p "$3"
	run_program client rping -c -a 192.0.2.2 -p "$3" -C 1
	kill_program "$1"
}

move_client_gid() {
	run_pair qpfault '' '--count 2' --after-first "bash $PWD/readd-address.sh"
	run_program restarted qpfault modify rxe0 --dest-gid ::ffff:192.0.2.2
	grep -s . /sys/class/infiniband/rxe0/ports/1/gids/[0-9] >"case-$case_name.gids.log" || true
}

write_readd_script() {
	declare -f wait_until is_traced
	declare -p tracefs
	cat <<-'SCRIPT'
		ip address del 192.0.2.1/24 dev veth0
		wait_until is_traced 'ib_gid_del: .*192.0.2.1 '
		ip address add 192.0.2.1/24 dev veth0
		wait_until is_traced 'ib_gid_add: .*192.0.2.1 '
	SCRIPT
}

wait_for_stalled_client() {
	wait_for_program client
}

flap_server_link() {
	start_write_load
	run_on_server ip link set veth1 down
	wait_for_stalled_client
	wait_until is_traced 'event=PORT_ERR' 2
	wait_until is_recorded 'rdmatrace_port,.*dev=rxe0 .*state=DOWN'
	wait_until is_recorded 'rdmatrace_port,.*dev=rxe1 .*state=DOWN'
	run_on_server ip link set veth1 up
	wait_until is_traced 'event=PORT_ACTIVE' 2
	kill_program server
}

run_workload() {
	start_qp_trace
	write_readd_script >readd-address.sh
	run_case no-route run_program client rping -c -a 198.51.100.1 -p 7000 -C 1
	run_case foreign-address run_program client rping -s -a 192.0.2.99 -p 7000
	run_case address-in-use run_second_listener
	run_case listen-in-use run_program client qpfault listen-twice 192.0.2.1 7002
	run_case route-early run_program client qpfault route-early 192.0.2.1 7006
	run_case other-address run_unmatched_request server 192.0.2.3 7003
	run_case other-namespace run_unmatched_request listener 0.0.0.0 7004
	run_case port-down flap_server_link
	run_case gid-moved move_client_gid
	# No InfiniBand MTU fits.
	ip link set veth0 mtu 300
	wait_until is_traced 'ib_gid_del: dev=rxe0 .*2001:db8::1 '
	run_case route-mtu run_program client rping -c -a 192.0.2.2 -p 7005 -C 1
	stop_trace
}
run_guest run_workload

select_case no-route
assert_logged "rping got ENETUNREACH" client 'rdma_resolve_addr: Network is unreachable'
assert_traced "the call is named" 1 cm_resolve_addr_err dev=none dst=198.51.100.1:7000 err=-101 \
	"netns=$(get_namespace client)"
assert_traced "the step is named" 1 ib_addr_resolve_err dev=none dst=::ffff:198.51.100.1 step=ROUTE err=-101

select_case foreign-address
assert_logged "rping got EADDRNOTAVAIL" client 'rdma_bind_addr: Cannot assign requested address'
assert_traced "the call is named" 1 cm_bind_err dev=none src=192.0.2.99:7000 ps=0x106 err=-99

select_case address-in-use
assert_logged "rping got EADDRINUSE" server2 'rdma_bind_addr: Address already in use'
assert_traced "the call is named" 1 cm_bind_err src=192.0.2.2:7001 err=-98 "netns=$(get_namespace server)"

select_case listen-in-use
assert_logged "qpfault got EADDRINUSE" client 'call=rdma_listen errno=98'
assert_traced "the call is named" 1 cm_listen_err dev=rxe0 src=192.0.2.1:7002 err=-98

select_case route-early
assert_logged "qpfault got EINVAL" client 'call=rdma_resolve_route errno=22'
assert_traced "the call is named" 1 cm_resolve_route_err dev=rxe0 src=192.0.2.1:7006 err=-22

select_case route-mtu
assert_logged "rping got EINVAL" client 'rdma_resolve_route: Invalid argument'
assert_traced "the call is named" 1 cm_resolve_route_err dev=rxe0 dst=192.0.2.2:7005 err=-22

for request in other-address:7003:NO_ADDRESS other-namespace:7004:NO_PORT; do
	IFS=: read -r name port reason <<<"$request"
	select_case "$name"
	assert_logged "the client got only a reject" client 'RDMA_CM_EVENT_REJECTED, error 28'
	assert_traced "the reason joins the CM's reject" 1 cm_req_unmatched dev=rxe1 "reason=$reason" \
		"src=192.0.2.2:$port" netdev=veth1 "netns=$(get_namespace server)" \
		"local_id=$(find_events ib_cm_reject dev=rxe1 | get_field local_id)"
done

select_case port-down
# Soft-RoCE flushes the QP if the netdev refuses a packet, and otherwise runs out of retries.
assert_logged "the client's completion failed" client 'Failed status (5|12):'
for device in rxe0 rxe1; do
	is "port-down: the port of $device went down and came back" \
		"$(find_events ib_port_event dev=$device port=1 | get_field event | uniq | xargs)" "PORT_ERR PORT_ACTIVE"
	is "port-down: the polls of $device show that too" \
		"$(find_recorded rdmatrace_port dev=$device | get_field state | uniq | xargs)" "ACTIVE DOWN ACTIVE"
done
assert_recorded "the netdev counted the loss of its carrier" 1 rdmatrace_counter dev=rxe0 counter=carrier_down_count increase=1

select_case gid-moved
new_index=$(read_log gids | sed -n 's|.*/\([0-9]\):.*:c000:0201$|\1|p')
assert_traced "the QP holds index 1" 1 ib_qp_modify dev=rxe0 "qpn=$(list_qpns client)" gid_index=1
assert_traced "index 1 was deleted" 1 ib_gid_del dev=rxe0 port=1 gid_index=1 gid_type=ROCE_V2 \
	gid=::ffff:192.0.2.1 netdev=veth0 "netns=$(get_namespace client)"
assert_traced "the GID came back at the index that sysfs shows" 1 ib_gid_add dev=rxe0 "gid_index=$new_index" \
	gid=::ffff:192.0.2.1
is "gid-moved: the polls show the move too" \
	"$(find_recorded rdmatrace_gid gid=192.0.2.1 | cut -d' ' -f3,9 | xargs)" \
	"gid_index=1 deleted=0 gid_index=1 deleted=1 gid_index=$new_index deleted=0"
assert_logged "the old index gives ENODATA" restarted 'call=ibv_modify_qp errno=61'
assert_traced "the old index is named" 1 ib_qp_modify_err step=SGID gid_index=1 err=-61
done_testing
