#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Programs that succeed raise no error event, and their QPs are traced with the attributes they set.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"
# shellcheck source=../lib/nvme.sh
. "$top/checks/guest/lib/nvme.sh"

run_rping() {
	start_cm_server server 7001 rping -s -a 192.0.2.2 -p 7001 -C 3
	run_program client rping -c -a 192.0.2.2 -p 7001 -C 3
	wait_for_program server
}

run_nvme() {
	connect_nvme 192.0.2.1
	rdma resource show qp >"case-$case_name.qps.log"
	run_program client nvme disconnect -n test
	wait_until eval '! rdma resource show qp | grep "type RC"'
}

# Before the recording, one process connects its QPs, and another moves its QP to the error state.
run_with_existing_qps() {
	local options=(modify rxe0 --dest-gid ::ffff:192.0.2.2 --before-destroy)

	case_name=existing
	start_program connected qpfault "${options[@]}" "$(print_pause connected)" --idle-qps 20
	start_program flushed qpfault "${options[@]}" "$(print_pause flushed)" --flush
	wait_until test -e /run/connected.paused -a -e /run/flushed.paused
	rdma -j resource show qp >case-existing.qps.log
	grep -s . /sys/class/infiniband/rxe0/ports/1/{gids,gid_attrs/{types,ndevs}}/[0-9] >case-existing.gids.log || true
	run_case existing resume_flushed_program
	touch /run/connected.resumed
	wait_for_program connected
}

resume_flushed_program() {
	touch /run/flushed.resumed
	wait_for_program flushed
}

run_workload() {
	start_qp_trace
	start_nvme_target 192.0.2.1
	run_case healthy-pingpong run_pair ibv_rc_pingpong '-e -g 1 -n 20' '-e -g 1 -n 20'
	run_case healthy-perftest run_pair ib_write_bw '-x 1 -F -s 1024 -n 20' '-x 1 -F -s 1024 -n 20'
	run_case healthy-flush run_pair qpfault --flush '--flush --count 3'
	run_case healthy-rping run_rping
	run_case healthy-nvme run_nvme
	run_with_existing_qps
	stop_trace
}
run_guest run_workload

is "no error event fired" "$(grep -E ' (ib_(qp|cq|addr|umem|mr)\w*_err|cm_\w+_err|cm_req_unmatched): ' trace.txt)" ""
is "every program succeeded" "$(cat case-*.{client,server}.log | get_field exit | sort | uniq -c | xargs)" "9 0"

for name in pingpong perftest flush; do
	select_case healthy-$name
	for end in client:rxe0 server:rxe1; do
		role=${end%:*}
		states="INIT RTR RTS"
		# The server of ib_write_bw sends nothing.
		[[ $name-$role != perftest-server ]] || states="INIT RTR"
		qp=("dev=${end#*:}" "qpn=$(list_qpns "$role")" qp_type=RC)
		for event in ib_qp_create ib_qp_destroy; do
			assert_traced "$event names the $role's process" 1 $event "${qp[@]}" \
				"owner_pid=$(get_logged "$role" process)"
		done
		is "$case_name: the $role's QP went through each state" \
			"$(find_events ib_qp_modify "${qp[@]}" | get_field state | head -n 3 | xargs)" "$states"
	done
	assert_counted ""
done

# qpfault passes one struct to every call, so each event must record only what its mask selects.
qp=(dev=rxe0 "qpn=$(list_qpns client)" port=1 step=NONE err=0)
assert_traced "INIT has its attributes only" 1 ib_qp_modify "${qp[@]}" state=INIT access=0x2 \
	dest_qpn=0 path_mtu=0 timeout=0 sl=0 dgid=:: 'mask=STATE|ACCESS_FLAGS|PKEY_INDEX|PORT'
assert_traced "RTR has its attributes only" 1 ib_qp_modify "${qp[@]}" state=RTR access=0x0 \
	"dest_qpn=$(list_qpns server)" path_mtu=1024 min_rnr_timer=12 dest_rd_atomic=2 rd_atomic=0 retry_cnt=0 \
	sl=3 traffic_class=96 gid_index=1 gid_type=ROCE_V2 sgid=::ffff:192.0.2.1 dgid=::ffff:192.0.2.2 \
	netdev=veth0 netdev_mtu=1500 "netns=$(get_namespace client)" "task_netns=$(get_namespace client)"
assert_traced "RTS has its attributes only" 1 ib_qp_modify "${qp[@]}" state=RTS timeout=14 retry_cnt=6 \
	rnr_retry=7 rd_atomic=1 dest_qpn=0 min_rnr_timer=0 dgid=::
assert_logged "the receives were flushed" client 'completion status=5'
assert_traced "the owner requested the error state" 1 ib_qp_modify "${qp[@]}" state=ERR

select_case healthy-rping
assert_traced "the QP has the peer that the CM exchanged" 1 ib_qp_modify dev=rxe0 state=RTR \
	"dest_qpn=$(find_events ib_qp_create dev=rxe1 owner=rping | get_field qpn)"

select_case healthy-nvme
for event in ib_qp_create ib_qp_destroy; do
	assert_same_lines "healthy-nvme: $event has the kernel QPs that 'rdma resource' shows" \
		"$(find_events $event owner_pid=0 | get_field qpn | sort)" \
		"$(read_log qps | sed -n 's/.* lqpn \([0-9]*\) .*type RC.*/\1/p' | sort)"
done

select_case existing
assert_same_lines "existing: record has the QPs that 'rdma resource' shows, with their states and owners" \
	"$(find_recorded rdmatrace_qp | grep -v state=NONE | sort)" \
	"$(read_log qps | jq -r '.[] | select(.type == "RC") | "dev=\(.ifname) port=\(.port) qpn=\(.lqpn) qp_type=RC" +
		" state=\(.state) dest_qpn=\(.rqpn) pid=\(.pid) owner=\(.comm)"' | sort)"
assert_recorded "the flushed QP is among them" 1 rdmatrace_qp "qpn=$(list_qpns flushed)" state=ERR \
	"pid=$(get_logged flushed process)"
assert_recorded "the first scan counts the QPs" 1 rdmatrace_qp_scan dev=rxe0 qp_count=22 result=COMPLETE
assert_recorded "the port has its state, link layer and MTU" 1 rdmatrace_port dev=rxe0 port=1 state=ACTIVE \
	link_layer=ROCE netdev=veth0 netdev_mtu=1500 counted_errors=RETRIES window_ns=0
assert_recorded "the MTU of another namespace's netdev is unknown" 1 rdmatrace_gid dev=rxe1 gid=192.0.2.2 \
	netdev=veth1 netdev_mtu=0 netns=0
is "existing: record has the GID indexes that sysfs shows" \
	"$(find_recorded rdmatrace_gid dev=rxe0 gid_type=ROCE_V2 netdev=veth0 netdev_mtu=1500 "netns=$(get_namespace client)" |
		get_field gid_index)" "$(read_log gids | sed -n 's|.*/types/\([0-9]\):RoCE v2$|\1|p')"
assert_recorded "the IPv4 GID has its index" 1 rdmatrace_gid dev=rxe0 gid=192.0.2.1 \
	"gid_index=$(read_log gids | sed -n 's|.*/\([0-9]\):.*:c000:0201$|\1|p')"
done_testing
