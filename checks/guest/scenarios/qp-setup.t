#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Verbs that fail during set-up: QP modification, memory registration, and QP and CQ creation.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"

# run_with_memlock BYTES COMMAND...
run_with_memlock() {
	run_program client prlimit "--memlock=$1" setpriv --bounding-set -ipc_lock "${@:2}"
}

# ibv_rc_pingpong prints no errno, so qpfault repeats its faults, and adds others.
run_modify_errors() {
	run_program families qpfault modify rxe0 --dest-gid 2001:db8::2
	run_program empty qpfault modify rxe0 --gid-index 9 --dest-gid ::ffff:192.0.2.2
	run_program grh qpfault modify rxe0 --gid-index -1
	run_program port qpfault modify rxe0 --av-port 0 --dest-gid ::ffff:192.0.2.2
	run_program route qpfault modify rxe0 --gid-index 2 --dest-gid 2001:db8:1::9
	run_program driver qpfault modify rxe0 --rd-atomic 255 --dest-gid ::ffff:192.0.2.2
}

run_rejected_connect() {
	start_cm_server server 7001 qpfault accept 192.0.2.2 7001 --send-wr 2000000
	run_program client rping -c -a 192.0.2.2 -p 7001 -C 1
	wait_for_program server
}

run_workload() {
	start_qp_trace
	ip route add 203.0.113.0/24 via 192.0.2.88
	# The server of ibv_rc_pingpong modifies its QP first.
	run_case gid-families run_pair ibv_rc_pingpong '-g 0' '-g 1'
	run_case gid-empty run_pair ibv_rc_pingpong '-g 9' '-g 1'
	run_case no-grh run_pair ibv_rc_pingpong '' ''
	run_case modify-errors run_modify_errors
	run_case gid-namespace run_program server qpfault modify rxe0 --dest-gid ::ffff:192.0.2.66
	run_case neighbor run_program client qpfault modify rxe0 --dest-gid ::ffff:192.0.2.77
	run_case gateway run_program client qpfault modify rxe0 --dest-gid ::ffff:203.0.113.9
	run_case memlock run_with_memlock 65536 ibv_rc_pingpong -d rxe0 -g 1 -s 1048576
	run_case memlock-total run_with_memlock 65536 qpfault register rxe0 40960 30000
	run_case prot-none run_program client qpfault register rxe0 8192 --prot-none
	run_case mr-access run_program client qpfault register rxe0 8192 --access 2
	run_case create-cq run_program client qpfault modify rxe0 --cq-size 2000000
	run_case create-qp run_rejected_connect
	stop_trace
}
run_guest run_workload

# assert_pingpong_failure FIELD=VALUE...
assert_pingpong_failure() {
	assert_logged "the server failed" server 'Failed to modify QP to RTR'
	assert_traced "the event names the QP and the step" 1 ib_qp_modify_err dev=rxe1 \
		"qpn=$(list_qpns server)" qp_type=RC state=RTR "dest_qpn=$(list_qpns client)" "$@"
	assert_traced "the failure is not also traced as a success" 0 ib_qp_modify state=RTR
}

# assert_modify_errno ROLE ERRNO FIELD=VALUE...
assert_modify_errno() {
	assert_logged "$1 got errno $2" "$1" "call=ibv_modify_qp errno=$2"$'\n'
	assert_traced "$1 has an event with that errno" 1 ib_qp_modify_err dev=rxe0 \
		"qpn=$(list_qpns "$1")" "err=-$2" "${@:3}"
}

select_case gid-families
assert_pingpong_failure step=DMAC err=-22 gid_index=0 gid_type=ROCE_V2 sgid=fe80::ff:fe00:2 dgid=::ffff:192.0.2.1
assert_traced "resolution failed on the families" 1 ib_addr_resolve_err dev=rxe1 step=FAMILY err=-22 \
	src=fe80::ff:fe00:2 dst=::ffff:192.0.2.1 netdev=veth1 "netns=$(get_namespace server)"
select_case gid-empty
assert_pingpong_failure step=SGID err=-61 gid_index=9 gid_type=NONE sgid=:: netdev=none
select_case no-grh
assert_pingpong_failure step=GRH err=-22 dgid=::

select_case modify-errors
assert_modify_errno families 22 step=DMAC
assert_modify_errno empty 61 step=SGID
assert_modify_errno grh 22 step=GRH
assert_modify_errno port 22 step=PORT state=RTR port=0
assert_modify_errno route 101 step=DMAC
assert_modify_errno driver 22 step=DRIVER state=RTS rd_atomic=255
assert_traced "the route lookup is named" 1 ib_addr_resolve_err step=ROUTE err=-101 dst=2001:db8:1::9 netdev=veth0

select_case gid-namespace
assert_modify_errno server 110 step=DMAC netdev=veth0 "netns=$(get_namespace client)" \
	"task_netns=$(get_namespace server)"

for neighbor in neighbor:192.0.2.77:192.0.2.77 gateway:203.0.113.9:192.0.2.88; do
	IFS=: read -r name destination next_hop <<<"$neighbor"
	select_case "$name"
	assert_modify_errno client 110 step=DMAC sgid=::ffff:192.0.2.1 "dgid=::ffff:$destination" netdev=veth0
	assert_traced "resolution timed out" 1 ib_addr_resolve_err dev=rxe0 step=TIMEOUT err=-110 \
		"dst=::ffff:$destination" netdev=veth0
	assert_traced "the next hop is named" 2+ ib_addr_neigh_wait dev=rxe0 "dst=::ffff:$destination" \
		"neigh=::ffff:$next_hop" netdev=veth0 "netns=$(get_namespace client)"
done

select_case memlock
assert_logged "registration failed" client "Couldn't register MR"
assert_traced "the event has the request and the limit" 1 ib_umem_pin_err dev=rxe0 step=LIMIT err=-12 \
	requested=1048576 pinned=0 limit=65536
select_case memlock-total
assert_logged "the second MR got ENOMEM" client 'call=ibv_reg_mr errno=12'
assert_traced "the first MR counts as pinned" 1 ib_umem_pin_err step=LIMIT err=-12 requested=32768 pinned=40960 limit=65536
assert_traced "the registration has the exact length" 1 ib_mr_reg_err dev=rxe0 length=30000 access=0x1 err=-12
select_case prot-none
assert_logged "registration got EFAULT" client 'call=ibv_reg_mr errno=14'
assert_traced "the pages could not be pinned" 1 ib_umem_pin_err step=PIN err=-14 requested=8192 pinned=0
select_case mr-access
assert_logged "remote write without local write got EINVAL" client 'call=ibv_reg_mr errno=22'
assert_traced "the event has the flags" 1 ib_mr_reg_err length=8192 access=0x2 err=-22
assert_traced "pinning did not fail" 0 ib_umem_pin_err

select_case create-cq
assert_logged "creation got EINVAL" client 'call=ibv_create_cq errno=22'
assert_traced "the event has the size and the limit" 1 ib_cq_create_err dev=rxe0 cqe=2000000 err=-22 \
	"max_cqe=$(get_logged client max_cqe)"
select_case create-qp
assert_logged "creation got EINVAL" server 'call=rdma_create_qp errno=22'
assert_logged "the client got only a reject" client 'RDMA_CM_EVENT_REJECTED, error 28'
assert_traced "the event has the depth and the limit" 1 ib_qp_create_err dev=rxe1 qp_type=RC err=-22 \
	send_wr=2000000 recv_wr=16 "max_qp_wr=$(get_logged server max_qp_wr)"
done_testing
