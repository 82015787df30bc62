// SPDX-License-Identifier: GPL-2.0-only
/* QP0, QP1 and the link between the nodes, with fault injection. */
#include "ibpair.h"

DEFINE_SPINLOCK(ibpair_lock);

static void complete_wr(struct ib_cq *ibcq, const struct ib_wc *wc)
{
	struct ibpair_cq *cq = to_cq(ibcq);

	WARN_ON_ONCE(!kfifo_put(&cq->done, *wc));
	if (cq->armed) {
		cq->armed = false;
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	}
}

static void complete_send(struct ibpair_qp *qp, struct ib_cqe *cqe, enum ib_wc_status status)
{
	struct ib_wc wc = {
		.wr_cqe = cqe, .status = status, .opcode = IB_WC_SEND, .qp = &qp->base
	};

	complete_wr(qp->base.send_cq, &wc);
}

/* Complete the withheld sends. After an error the rest are flushed, as on a real QP. */
void ibpair_complete_withheld(struct ibpair_node *node, enum ib_wc_status status)
{
	struct ib_cqe *cqe;

	guard(spinlock_irqsave)(&ibpair_lock);
	for (int i = 0; i < ARRAY_SIZE(node->qp); i++) {
		enum ib_wc_status next = status;

		while (node->qp[i] && kfifo_get(&node->qp[i]->withheld, &cqe)) {
			complete_send(node->qp[i], cqe, next);
			if (next != IB_WC_SUCCESS)
				next = IB_WC_WR_FLUSH_ERR;
		}
	}
}

static void deliver_pending(struct ibpair_qp *qp)
{
	struct ibpair_buffer buffer;

	for (; qp->pending_count && kfifo_get(&qp->buffers, &buffer); qp->pending_count--) {
		memcpy(buffer.data + sizeof(struct ib_grh), &qp->pending.mad, IB_MGMT_MAD_SIZE);
		qp->pending.wc.wr_cqe = buffer.cqe;
		to_ibpair(qp->base.device)->received++;
		complete_wr(qp->base.recv_cq, &qp->pending.wc);
	}
}

static bool matches_fault_filter(const struct ibpair_faults *faults, const struct ib_mad_hdr *hdr)
{
	return (!faults->match_class || faults->match_class == hdr->mgmt_class) &&
	       (!faults->match_attr || faults->match_attr == be16_to_cpu(hdr->attr_id));
}

/* Return whether to inject a fault, and decrement *@count if so. */
static bool consume_fault(u32 *count, bool match)
{
	if (!match || !*count)
		return false;
	--*count;
	return true;
}

static struct ibpair_node *find_destination(struct ibpair_node *from, u32 dlid)
{
	if (dlid == IBPAIR_PERMISSIVE_LID || dlid == be16_to_cpu(from->peer->port.lid))
		return from->peer;
	return dlid == be16_to_cpu(from->port.lid) ? from : NULL;
}

static void transmit_mad(struct ibpair_qp *from, const struct ib_ud_wr *wr, bool match)
{
	struct ibpair_node *node = to_ibpair(from->base.device);
	const struct rdma_ah_attr *ah = &to_ah(wr->ah)->attr;
	struct ibpair_node *target = find_destination(node, ah->ib.dlid);
	struct ibpair_faults *faults = &node->faults;
	const u32 qpn = from->base.qp_num;
	struct ibpair_qp *to = target ? target->qp[qpn] : NULL;
	void *data;

	node->sent++;
	if (consume_fault(&faults->lose, match) || !to || to->pending_count)
		return;

	data = &to->pending.mad;
	for (int i = 0; i < wr->wr.num_sge; i++) {
		memcpy(data, ib_virt_dma_to_ptr(wr->wr.sg_list[i].addr), wr->wr.sg_list[i].length);
		data += wr->wr.sg_list[i].length;
	}
	to->pending.wc = (struct ib_wc){
		.status =
			consume_fault(&faults->corrupt, match) ? IB_WC_LOC_LEN_ERR : IB_WC_SUCCESS,
		.opcode = IB_WC_RECV,
		.byte_len = sizeof(struct ib_grh) + IB_MGMT_MAD_SIZE,
		.qp = &to->base,
		.src_qp = qpn && faults->src_qpn ? faults->src_qpn : qpn,
		.slid = ah->ib.dlid == IBPAIR_PERMISSIVE_LID ? IBPAIR_PERMISSIVE_LID
							     : be16_to_cpu(node->port.lid),
		.sl = ah->sl,
		.port_num = 1,
	};
	if (consume_fault(&faults->truncate, match))
		to->pending.wc.byte_len = 0;
	to->pending_count = 1;
	if (match) {
		to->pending_count += faults->repeat;
		faults->repeat = 0;
	}
	deliver_pending(to);
}

/* The MAD layer posts one work request at a time. */
static int post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr, const struct ib_send_wr **bad)
{
	struct ibpair_faults *faults = &to_ibpair(ibqp->device)->faults;
	struct ibpair_qp *qp = to_qp(ibqp);
	bool match = matches_fault_filter(faults, ib_virt_dma_to_ptr(wr->sg_list[0].addr));

	guard(spinlock_irqsave)(&ibpair_lock);
	*bad = wr;
	if (consume_fault(&faults->refuse, match))
		return -ENOMEM;

	if (consume_fault(&faults->withhold, match) || !kfifo_is_empty(&qp->withheld)) {
		WARN_ON_ONCE(!kfifo_put(&qp->withheld, wr->wr_cqe));
		return 0;
	}
	complete_send(qp, wr->wr_cqe, IB_WC_SUCCESS);
	transmit_mad(qp, ud_wr(wr), match);
	return 0;
}

static int post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad)
{
	struct ibpair_buffer buffer = { wr->wr_cqe, ib_virt_dma_to_ptr(wr->sg_list[0].addr) };
	struct ibpair_qp *qp = to_qp(ibqp);

	guard(spinlock_irqsave)(&ibpair_lock);
	*bad = wr;
	if (!kfifo_put(&qp->buffers, buffer))
		return -ENOMEM;
	deliver_pending(qp);
	return 0;
}

static int create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *attr, struct ib_udata *udata)
{
	struct ibpair_qp *qp = to_qp(ibqp);

	if (attr->qp_type != IB_QPT_SMI && attr->qp_type != IB_QPT_GSI)
		return -EOPNOTSUPP;
	if (kfifo_alloc(&qp->buffers, attr->cap.max_recv_wr, GFP_KERNEL) ||
	    kfifo_alloc(&qp->withheld, attr->cap.max_send_wr, GFP_KERNEL)) {
		kfifo_free(&qp->buffers);
		return -ENOMEM;
	}
	ibqp->qp_num = attr->qp_type == IB_QPT_GSI;

	guard(spinlock_irqsave)(&ibpair_lock);
	to_ibpair(ibqp->device)->qp[ibqp->qp_num] = qp;
	return 0;
}

static int modify_qp(struct ib_qp *qp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata)
{
	return 0;
}

static int destroy_qp(struct ib_qp *qp, struct ib_udata *udata)
{
	scoped_guard(spinlock_irqsave, &ibpair_lock) to_ibpair(qp->device)->qp[qp->qp_num] = NULL;
	kfifo_free(&to_qp(qp)->buffers);
	kfifo_free(&to_qp(qp)->withheld);
	return 0;
}

static int create_cq(struct ib_cq *cq, const struct ib_cq_init_attr *attr,
		     struct uverbs_attr_bundle *attrs)
{
	cq->cqe = attr->cqe;
	return kfifo_alloc(&to_cq(cq)->done, attr->cqe, GFP_KERNEL);
}

static int destroy_cq(struct ib_cq *cq, struct ib_udata *udata)
{
	kfifo_free(&to_cq(cq)->done);
	return 0;
}

static int poll_cq(struct ib_cq *cq, int count, struct ib_wc *wc)
{
	return kfifo_out_spinlocked(&to_cq(cq)->done, wc, count, &ibpair_lock);
}

static int req_notify_cq(struct ib_cq *cq, enum ib_cq_notify_flags flags)
{
	guard(spinlock_irqsave)(&ibpair_lock);
	to_cq(cq)->armed = true;
	return flags & IB_CQ_REPORT_MISSED_EVENTS && !kfifo_is_empty(&to_cq(cq)->done);
}

const struct ib_device_ops ibpair_link_ops = {
	.create_cq = create_cq,
	.create_qp = create_qp,
	.destroy_cq = destroy_cq,
	.destroy_qp = destroy_qp,
	.modify_qp = modify_qp,
	.poll_cq = poll_cq,
	.post_recv = post_recv,
	.post_send = post_send,
	.req_notify_cq = req_notify_cq,
	INIT_RDMA_OBJ_SIZE(ib_cq, ibpair_cq, base),
	INIT_RDMA_OBJ_SIZE(ib_qp, ibpair_qp, base),
};
