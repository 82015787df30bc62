#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each fault in the stock CM and rdma_cma events shows on the stock kernel and not on the patched one.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"
# shellcheck source=../lib/nvme.sh
. "$top/checks/guest/lib/nvme.sh"

run_workload() {
	setup_two_hosts
	start_trace ib_cm ib_cma rdma_cma
	start_server 7004 --count 2
	run_client 7004 --count 2
	wait_for_jobs

	# The server rejects a request that the client has retransmitted and then withdrawn.
	start_server 7014 --do reject --on "CONNECT_REQUEST=$(make_trace_wait_command 'cm_event_handler.* REJECTED')"
	run_client 7014 --do abandon --on "CONNECT=$(make_trace_wait_command icm_send_dup_req)"
	wait_for_jobs

	start_nvme_target "$(get_address client 4)"
	connect_nvme_with_qp_failure "$(get_address client 4)"
	stop_trace
	cp /sys/kernel/tracing/events/rdma_cma/cm_event_handler/format format.txt
	ls /sys/kernel/tracing/events/ib_cma >events.txt
}

# Print one line for each faulty event.
summarize_events() {
	echo "DREP: $(find_events icm_send_drep | get_field state | sort -u)"
	echo "REJs from IDLE: $(find_events icm_send_rej state=IDLE | wc -l)"
	echo "no listener: $(find_events icm_no_listener_err | wc -l | sed 's/^[1-9].*/some/')"
	echo "ids attached: $(find_events cm_id_attach device=rxe0 | get_field cm.id | sort -u | head -n 3 | xargs)"
	echo "failed QP: $(find_events cm_qp_create | grep 'rc=-' | get_field qp_type)"
	echo "ADDRINFO names: $(grep -o '"ADDRINFO_' format.txt | wc -l)"
	echo "icm_send_mra: $(grep -c icm_send_mra events.txt)"
}

run_guest run_workload "$(get_stock_kernel)" cm-fixes-stock
is "the stock kernel has the faults" "$(summarize_events)" "DREP: TIMEWAIT
REJs from IDLE: 1
no listener: some
ids attached: 0
failed QP: SMI
ADDRINFO names: 0
icm_send_mra: 1"

run_guest run_workload
is "the patched kernel has none of the faults" "$(summarize_events)" "DREP: DREQ_RCVD
REJs from IDLE: 0
no listener: 0
ids attached: 0 1 2
failed QP: RC
ADDRINFO names: 2
icm_send_mra: 0"
is "the server's late rdma_reject() failed, so no REJ was sent" "$(get_logged_field server 7014 CALL_FAILED error)" EINVAL
assert_event_count "icm_send_dup_req logs the state that selected the reply" 1+ icm_send_dup_req state=MRA_REQ_SENT
done_testing
