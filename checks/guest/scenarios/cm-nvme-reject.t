#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The application rejects, with its own code: status 28 from an NVMe-oF target out of resources.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"
# shellcheck source=../lib/nvme.sh
. "$top/checks/guest/lib/nvme.sh"

run_workload() {
	local v

	setup_two_hosts
	start_trace
	start_nvme_target "$(get_address client 4)" "$(get_address client 6)"
	for v in 4 6; do
		dmesg -C
		connect_nvme_with_qp_failure "$(get_address client "$v")"
		dmesg >"dmesg-$v.log"

		connect_nvme "$(get_address client "$v")"
		rdma resource show cm_id | grep 'state CONNECT' >"ids-$v.log"
		nvme disconnect -n test
		wait_until eval '! rdma resource show cm_id | grep CONNECT'

		# 40 bytes, of which the trace may keep 32.
		start_server "700$v" --do reject --data "$(printf '%02x' {1..40})"
		run_client "700$v"
		wait_for_jobs
	done
	stop_trace
}
run_guest run_workload

for v in 4 6; do
	reject_fields=(reason=REJ_CONSUMER_DEFINED "service_id=$(get_service_id 4420)" "remote_gid=$(get_gid client $v)"
		private_data_len=4 private_data=00000600)

	ok "IPv$v: the NVMe host saw status 28 and code 6" \
		grep -E 'Connect rejected: status 28 .* nvme status 6 ' dmesg-$v.log
	assert_event_count "IPv$v: the target's reject has issuer consumer" 1 ib_cm_reject issuer=consumer "${reject_fields[@]}"
	assert_event_count "IPv$v: the host's reject has the NVMe status" 1 ib_cm_reject issuer=peer "${reject_fields[@]}"

	is "IPv$v: the next attempt made two queues" "$(wc -l <ids-$v.log)" 4
	while read -r cm_id qpn; do
		id=$(find_events cm_id_link dev=rxe0 "cm_id=$cm_id" | get_field local_id)
		assert_event_count "IPv$v: cm id $cm_id leads to the QP that 'rdma resource' shows" 1 ib_cm_accept \
			"local_id=$id" "local_qpn=$qpn"
	done < <(sed -E 's/.*cm-idn ([0-9]+).* lqpn ([0-9]+).*/\1 \2/' ids-$v.log)

	data=$(get_logged_field client 700$v REJECTED data)
	assert_event_count "IPv$v: both endpoints trace only the first 32 bytes of private data" 2 ib_cm_reject \
		"service_id=$(get_service_id 700$v)" private_data_len=32 "private_data=${data:0:64}"
done
assert_event_count "the target's handler returned its error" 2 ib_cm_destroy old_state=IDLE err=-12
assert_event_count "a rejected request does not count as dropped" 0 ib_cm_drop reason=CONSUMER_BUSY
done_testing
