# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# An NVMe-oF discovery against a target with a shared receive queue: another ULP, and the third verb.

# shellcheck source=../lib/nvme.sh
. "$top/checks/guest/lib/nvme.sh"

run_verbs_srq() {
	modprobe nvmet-rdma use_srq=1 srq_size=256
	start_trace ib_verbs
	start_nvme_target 192.0.2.1
	echo transport=rdma,traddr=192.0.2.1,trsvcid=4420,nqn=nqn.2014-08.org.nvmexpress.discovery >/dev/nvme-fabrics
	rdma resource show srq >srqs
	rdma resource show qp >qps
	echo 1 >/sys/class/nvme/nvme0/delete_controller
	stop_smb_trace
	# The port stays up. Taking it down can close a cycle of lock classes that nvmet and smbdirect
	# have apart from any tracing: nvmet_config_sem, handler_mutex, a CQ's work.
}

check_verbs_srq() {
	is "the SRQs are those that rdma lists" "$(find_events ib_verbs_post_srq_recv | get_field srq_id | sort -nu)" \
		"$(grep -oP 'srqn \K\d+' srqs | sort -nu)"
	# The host's QP is the peer of the one that uses an SRQ.
	qpn=$(grep "rqpn $(grep -oP 'lqpn \K\d+' srqs) " qps | grep -oP 'lqpn \K\d+')
	# An NVMe command has 64 bytes, and its response 16.
	commands=$(find_events ib_verbs_post_send "qpn=$qpn" opcode=SEND length=64 | wc -l)
	ok "the host's QP sends commands" test "$commands" -gt 0
	find_events ib_verbs_completion status=SUCCESS opcode=RECV byte_len=64 | get_field wr_cqe >received
	is "each command completes on the target under the key of an SRQ post" \
		"$(grep -cxFf <(find_events ib_verbs_post_srq_recv | get_field wr_cqe) received)" "$commands"
	assert_event_count "each SRQ is filled, and refilled" $(($(wc -l <srqs) * 256 + 1))+ ib_verbs_post_srq_recv num_sge=2
	assert_event_count "the host receives responses" 1+ ib_verbs_completion status=SUCCESS opcode=RECV byte_len=16
	assert_event_count "the host's other receives are flushed, with no stale fields" 1+ ib_verbs_completion \
		status=WR_FLUSH_ERR opcode=none byte_len=0
	assert_event_count "a registration moves no data" 1+ ib_verbs_post_send "qpn=$qpn" opcode=REG_MR num_sge=0 length=0
	is "no event has a field for a key or a buffer" \
		"$(grep -o ' ib_verbs_.*' trace.txt | grep -oP '\w+(?==)' | sort -u | xargs)" \
		"byte_len cq_id dev length num_sge opcode qpn send_flags srq_id status vendor_err wr_cqe"
}
