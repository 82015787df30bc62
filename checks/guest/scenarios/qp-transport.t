#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Connected QPs that fail: the completion status that each program got, against the kernel's events.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"
# shellcheck source=../lib/nvme.sh
. "$top/checks/guest/lib/nvme.sh"

# The server of ibv_rc_pingpong can wait forever for a message from a client that has failed.
run_mtu_mismatch() {
	start_pair ibv_rc_pingpong '-e -g 1 -m 512' '-e -g 1 -m 1024'
	wait_for_program client
	kill_program server
}

# Soft-RoCE retries forever if retry_cnt is 7, which ibv_rc_pingpong and perftest always set. So the
# cases of status 12 use qpfault.
run_killed_server() {
	start_tcp_server qpfault server rxe1
	start_program client qpfault client rxe0 192.0.2.2 --count 2 --after-first "$(print_pause sent)"
	wait_until test -e /run/sent.paused
	kill_program server
	wait_until is_polled_after 'qp_destroy'
	touch /run/sent.resumed
	wait_for_program client
}

# run_packet_loss [CLIENT-ARGUMENT...]: the client has two more QPs, which stay healthy.
run_packet_loss() {
	start_pair qpfault '' '--count 2 --idle-qps 2' --after-first 'tc qdisc add dev veth0 root netem loss 100%' "$@"
	if (($#)); then
		wait_until is_recorded 'rdmatrace_counter,.*retry_exceeded_err'
		wait_until is_recorded 'rdmatrace_qp,.*state=ERR'
		touch /run/failed.resumed
	fi
	wait_for_program client
	tc qdisc del dev veth0 root
	wait_for_program server
}

# The NVMe-oF target runs only in the first namespace, so its peer runs in the server's.
run_oversized_command() {
	run_program server qpfault nvme-send 192.0.2.1 4420
	wait_until eval 'dmesg | grep "RECV for CQE"'
	dmesg >"case-$case_name.dmesg.log"
}

run_workload() {
	start_qp_trace
	run_case mtu-mismatch run_mtu_mismatch
	run_case wrong-qpn run_between_polls run_pair qpfault '' '--dest-qpn 999'
	run_case wrong-gid run_pair qpfault '' '--dest-gid ::ffff:192.0.2.3'
	run_case peer-killed run_killed_server
	run_case packet-loss run_packet_loss --before-destroy "$(print_pause failed)"
	run_case quick-exit run_between_polls run_packet_loss
	run_case rnr run_pair qpfault --no-receives '--rnr-retry 2'
	run_case access run_pair qpfault '' --write
	run_case cq-overrun run_pair qpfault '--cq-size 1' '--count 8'
	start_nvme_target 192.0.2.1
	run_case kernel-qp run_oversized_command
	stop_trace
}
run_guest run_workload

select_case mtu-mismatch
assert_logged "the client got status 9" client 'Failed status .* \(9\)'
assert_traced "the client's path" 1 ib_qp_modify dev=rxe0 "qpn=$(list_qpns client)" state=RTR path_mtu=1024 \
	"dest_qpn=$(list_qpns server)" sgid=::ffff:192.0.2.1 dgid=::ffff:192.0.2.2
assert_traced "the server's path" 1 ib_qp_modify dev=rxe1 "qpn=$(list_qpns server)" state=RTR path_mtu=512 \
	"dest_qpn=$(list_qpns client)" sgid=::ffff:192.0.2.2 dgid=::ffff:192.0.2.1

for destination in wrong-qpn:dest_qpn=999 wrong-gid:dgid=::ffff:192.0.2.3; do
	select_case "${destination%%:*}"
	assert_logged "the client got status 12" client 'completion status=12'
	assert_traced "the client has the wrong destination" 1 ib_qp_modify dev=rxe0 state=RTR "${destination#*:}"
	assert_traced "the server has the right destination" 1 ib_qp_modify dev=rxe1 state=RTR \
		"dest_qpn=$(list_qpns client)" sgid=::ffff:192.0.2.2 dgid=::ffff:192.0.2.1
	assert_counted retry_exceeded_err
done

select_case peer-killed
assert_logged "the second message got status 12" client $'status=0\ncompletion status=12'
assert_counted retry_exceeded_err
is "peer-killed: the server's QP was destroyed first" "$(find_events ib_qp_destroy | get_field dev | xargs)" "rxe1 rxe0"
assert_traced "the killed process is named" 1 ib_qp_destroy dev=rxe1 owner=qpfault \
	"owner_pid=$(get_logged server process)"

select_case packet-loss
assert_logged "the second message got status 12" client $'status=0\ncompletion status=12'
assert_counted retry_exceeded_err
is "packet-loss: the scan found only the QP that failed in the error state" \
	"$(find_recorded rdmatrace_qp state=ERR)" \
	"dev=rxe0 port=1 qpn=$(list_qpns client) qp_type=RC state=ERR dest_qpn=$(list_qpns server) pid=$(get_logged client process) owner=qpfault"

select_case quick-exit
assert_logged "the second message got status 12" client $'status=0\ncompletion status=12'
assert_counted retry_exceeded_err
assert_recorded "no scan found the failed QP" 0 rdmatrace_qp state=ERR

select_case rnr
assert_logged "the client got status 13" client 'completion status=13'
assert_traced "the client's RNR retry count" 1 ib_qp_modify dev=rxe0 state=RTS rnr_retry=2
assert_counted retry_rnr_exceeded_err

select_case access
assert_logged "the client got status 10" client 'completion status=10'
assert_logged "the server got IBV_EVENT_QP_ACCESS_ERR" server 'async event=3'
assert_traced "the responder is named" 1 ib_qp_event dev=rxe1 "qpn=$(list_qpns server)" event=QP_ACCESS_ERR

select_case cq-overrun
assert_logged "the server got IBV_EVENT_CQ_ERR" server 'async event=0'
assert_traced "the event has the CQ of the server's QP" "$(read_log server | grep -c 'async event=0')" ib_cq_event \
	dev=rxe1 event=CQ_ERR "cq_id=$(find_events ib_qp_create dev=rxe1 | get_field recv_cq_id)"

select_case kernel-qp
target_qp=$(find_events ib_qp_create dev=rxe0 owner_pid=0)
assert_logged "the NVMe-oF target got status 2" dmesg 'RECV for CQE .* failed with status .* \(2\)'
assert_traced "the completion has the target's QP and CQ" 1 ib_cq_wc_err dev=rxe0 status=LOC_QP_OP_ERR \
	"qpn=$(get_field qpn <<<"$target_qp")" "cq_id=$(get_field recv_cq_id <<<"$target_qp")"
assert_traced "flushed completions are not traced" 1 ib_cq_wc_err
assert_traced "the kernel QP has its path" 1 ib_qp_modify dev=rxe0 state=RTR "dest_qpn=$(list_qpns server)" \
	sgid=::ffff:192.0.2.1 dgid=::ffff:192.0.2.2 task_netns=0
done_testing
