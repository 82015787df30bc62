#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The QP layer's findings on synthetic traces: several captures, losses, probes and limits.
# shellcheck source=../../../lib/qp-trace.sh
. "$(dirname "$0")/../../../lib/qp-trace.sh"

# print_bind_error ADDRESS ERRNO
print_bind_error() {
	print_event 2 cm_bind_err "dev=none cm.id=0 src=$1 dst=0.0.0.0:0 ps=0x106 netns=1 err=$2"
}
print_listen() {
	print_event 1 ib_cm_listen "dev=rxe1 local_id=1 service_id=0x1061b58"
}
# print_create_error INLINE-BYTES
print_create_error() {
	print_event 1 ib_qp_create_err "dev=rxe1 qp_type=RC send_wr=1 recv_wr=1 send_sge=1 recv_sge=1 inline_data=$1" \
		"rdma_ctxs=0 max_qp_wr=9 max_send_sge=9 max_recv_sge=9 max_qp=9 err=-22"
}

{ print_connect 1 1 11 2 22; print_close 5 1 11 ERR; } >failed
like "one end alone names the host to record" "$(get_explanation qp-error failed)" 'record on the host that has 192.0.2.2'
assert_findings "path MTUs are compared across two captures" "failed qp-mtu-mismatch 1" \
	failed <(mtu=512 print_connect 70 2 22 1 11)
assert_findings "a path MTU is compared with the peer's interface" "failed qp-mtu-mismatch 1" \
	<(netdev_mtu=1000 print_connect 70 2 22 1 11) failed
assert_findings "RoCE versions are compared across two captures" "failed qp-peer-mismatch 1" \
	failed <(gid_type=ROCE_V1 print_connect 70 2 22 1 11)
assert_findings "a QP with another number that points at the failed one is a mismatch" "failed qp-peer-mismatch 1" \
	failed <(print_connect 70 2 23 1 11)
assert_findings "a loss withdraws that mismatch" "failed qp-error 1" \
	failed <(print_connect 70 2 23 1 11; print_lost_events; print_close 71 2 23 RTS)
assert_findings "captures with no common clock do not show that the peer went first" "failed qp-error 1" \
	failed <(print_connect 1 2 22 1 11; print_close 2 2 22 RTS)
assert_findings "two records with the peer's GID and QPN are not compared" "failed qp-error 1" \
	failed <(mtu=512 print_connect 1 2 22 1 11; print_close 2 2 22 RTS; mtu=512 print_connect 3 2 22 1 11)

assert_findings "a peer that was closed first is the cause" "failed qp-peer-gone 1" \
	<(print_pair; print_close 2 2 22 RTS; print_close 3 1 11 ERR)
assert_findings "a peer that was closed too late for the retries to run out is not the cause" "failed qp-error 1" \
	<(print_pair; print_close 2.9 2 22 RTS; print_close 3 1 11 ERR)
assert_findings "an earlier QP with the peer's number is not the peer" "failed qp-error 1" \
	<(print_connect 1 2 22 1 11; print_close 2 2 22 RTS; print_connect 3 1 11 2 22; print_close 5 1 11 ERR)
{
	print_pair
	print_connect 1 1 12 3 33
	print_connect 1 3 33 1 12
	print_close 2 2 22 RTS
	print_close 3 1 12 RTS
	print_close 3.1 1 11 ERR
	print_close 4 3 33 ERR
} >collapse
assert_findings "a collapse is one finding" "failed qp-peer-gone 2" collapse
like "a collapse names the first process" "$(get_explanation qp-peer-gone collapse)" 'first to go was QP 22 \(rxe2, rank\[2\]\)'

assert_findings "an error state that the owner requested is no failure" "" \
	<(print_pair; print_attributes 2 modify 1 11 ERR; print_listed 3 1 11 ERR; print_close 5 1 11 RTS)
assert_findings "an error state after a loss is unknown" "unknown qp-lost-events 1" \
	<(print_pair; print_lost_events; print_listed 3 1 11 ERR; print_close 5 1 11 RTS)
assert_findings "an error completion after a loss is a failure" "failed qp-retry-exceeded 1" \
	<(print_pair; print_lost_events; print_completion 3 RETRY_EXC_ERR)
for status in RNR_RETRY_EXC_ERR:qp-rnr-retry-exceeded REM_ACCESS_ERR:qp-access-error LOC_PROT_ERR:qp-error; do
	assert_findings "${status%:*} is ${status#*:}" "failed ${status#*:} 1" <(print_pair; print_completion 3 "${status%:*}")
done
for status in RETRY_EXC_ERR:"failed qp-retry-exceeded 1" WR_FLUSH_ERR: SUCCESS:; do
	assert_findings "ib_verbs_completion with ${status%:*} gives '${status#*:}'" "${status#*:}" \
		<(print_event 1 ib_verbs_completion "dev=rxe1 cq_id=1 wr_cqe=0x1 status=${status%:*} opcode=SEND byte_len=0 vendor_err=0x0")
done
assert_findings "an error that both completion events show is counted once" "failed qp-retry-exceeded 1" \
	<(print_event 1 ib_verbs_completion "dev=rxe1 cq_id=1 wr_cqe=0x1 status=RETRY_EXC_ERR opcode=SEND byte_len=0 vendor_err=0x0"
		print_completion 1 RETRY_EXC_ERR)
{
	print_connect 1 1 11 2 22
	print_event 2 ib_cq_wc_err "dev=rxe1 qpn=4294967295 cq_id=1 status=RETRY_EXC_ERR vendor_err=0x81"
} >private-cq
assert_findings "an error on a private CQ is a failure while its QP exists" "failed qp-retry-exceeded 1" private-cq
print_object 3 destroy 1 11 >>private-cq
is "an error on a private CQ is joined to its QP by cq_id" "$(print_columns "qpn outcome" qp private-cq)" "11 failed"
assert_findings "QP_FATAL is a failure" "failed qp-error 1" <(print_pair; print_event 2 ib_qp_event "dev=rxe1 qpn=11 event=QP_FATAL")
assert_findings "COMM_EST is no failure" "" <(print_pair; print_event 2 ib_qp_event "dev=rxe1 qpn=11 event=COMM_EST")

assert_findings "a port with no QP gives no finding" "" <(print_port_event 2 PORT_ERR)
assert_findings "a fatal device error needs no QP" "failed device-fatal 1" <(print_port_event 2 DEVICE_FATAL)
{ print_pair; print_port_event 2 PORT_ERR; print_port_event 3 PORT_ACTIVE; } >flap
assert_findings "a flap that QPs survive is a warning" "warning port-down 1" <(cat flap; print_close 4 1 11 RTS)
assert_findings "a flap explains a failure at the other end" "failed port-down 1" <(cat flap; print_close 4 2 22 ERR)
assert_findings "a flap does not explain a failure long after it" "failed qp-error 1;warning port-down 1" \
	<(cat flap; print_close 400 1 11 ERR)

assert_findings "a wildcard bind for a second address family is a probe" "" <(print_listen; print_bind_error 0.0.0.0:7000 -98)
assert_findings "a wildcard bind to another port is a failure" "failed bind-failed 1" \
	<(print_listen; print_bind_error 0.0.0.0:7001 -98)
assert_findings "a search for the inline size is a probe" "" <(print_create_error 512; print_pair)
assert_findings "a search that never succeeds is a failure" "failed qp-create-failed 1" <(print_create_error 512)
assert_findings "a later QP does not excuse another error" "failed qp-create-failed 1" <(print_create_error 0; print_pair)
assert_findings "failures past the limit of pending calls are all counted" "failed qp-create-failed 100" \
	<(for _ in {1..100}; do print_create_error 512; done)

# Each shard keeps 131,072 failed QPs for pairing.
seq -f "$(print_completion 1 RETRY_EXC_ERR | sed s/qpn=11/qpn=%.0f/)" 2 131081 >many
assert_findings "failures past the limit of stored QPs are all counted" "failed qp-retry-exceeded 131080" many
done_testing
