// SPDX-License-Identifier: GPL-2.0-only
/* The QP layer's part in `flow`: which of its events belong to an endpoint. */
#include "analysis/flow.h"

static bool is_in_lifetime(const struct qp *qp, u64 time)
{
	return qp->capture && time <= qp->time.last &&
	       (qp->predates_capture || time >= qp->time.first);
}

/* A polled change of a port or a GID is shown only if the kernel has no event for it. */
static bool is_own_polled_event(const struct flow_qp *record, u64 time, const struct rt_event *ev)
{
	const struct rt_recorder *fields = &ev->recorder;
	const struct qp *qp = &record->qp;

	if (!qp->capture || strncmp(qp->dev, ev->dev, sizeof(qp->dev) - 1) != 0 ||
	    fields->port != qp->port)
		return false;
	switch (ev->kind) {
	case RT_RDMATRACE_COUNTER:
		return time > record->poll_from && time <= record->poll_to;
	case RT_RDMATRACE_QP:
		return is_in_lifetime(qp, time) && fields->qp_num == qp->qpn;
	case RT_RDMATRACE_PORT:
		return is_in_lifetime(qp, time) && fields->window_ns &&
		       !qp->capture->enabled[RT_IB_PORT_EVENT];
	case RT_RDMATRACE_GID:
		return is_in_lifetime(qp, time) && fields->window_ns &&
		       !qp->capture->enabled[RT_IB_GID_DEL] && fields->gid_type == qp->gid_type &&
		       !memcmp(fields->gid, qp->sgid, sizeof(qp->sgid));
	default:
		return false;
	}
}

static bool is_own_qp_event(const struct qp *qp, u64 time, const struct rt_event *ev)
{
	const struct rt_qp *fields = &ev->qp;

	if (!is_in_lifetime(qp, time))
		return false;
	/* The kernel may not know the device yet. */
	if (ev->kind == RT_IB_ADDR_RESOLVE_ERR || ev->kind == RT_IB_ADDR_NEIGH_WAIT)
		return (!qp->time.connect || time <= qp->time.connect) && !qp->predates_capture &&
		       !memcmp(fields->dgid, qp->dgid, sizeof(qp->dgid));
	if (strncmp(qp->dev, ev->dev, sizeof(qp->dev) - 1) != 0)
		return false;
	switch (ev->kind) {
	case RT_IB_QP_CREATE:
	case RT_IB_QP_DESTROY:
	case RT_IB_QP_MODIFY:
	case RT_IB_QP_MODIFY_ERR:
	case RT_IB_QP_EVENT:
	case RT_IB_CQ_WC_ERR:
		return fields->qpn == qp->qpn;
	case RT_IB_CQ_EVENT:
		return qp->has_cq_ids &&
		       (fields->cq_id == qp->send_cq_id || fields->cq_id == qp->recv_cq_id);
	case RT_IB_PORT_EVENT:
		return fields->event == RT_IB_EVENT_DEVICE_FATAL || fields->port == qp->port;
	case RT_IB_GID_ADD:
	case RT_IB_GID_DEL:
		return fields->gid_type == qp->gid_type &&
		       !memcmp(fields->sgid, qp->sgid, sizeof(qp->sgid));
	default:
		return false;
	}
}

/* Whether @ev is a failed call of the connection's @endpoint. */
static bool is_own_call(const struct flow_endpoint *endpoint, const struct origin *origin,
			const struct rt_event *ev)
{
	const struct rt_qp_cma *cma = &ev->qp.cma;

	if (!endpoint->serial || !flow_endpoint_spans_time(endpoint, origin->time, 0) ||
	    strncmp(endpoint->dev, ev->dev, sizeof(endpoint->dev) - 1) != 0)
		return false;
	switch (ev->kind) {
	case RT_IB_QP_CREATE_ERR:
	case RT_IB_CQ_CREATE_ERR:
	case RT_IB_UMEM_PIN_ERR:
	case RT_IB_MR_REG_ERR:
		return endpoint->cause && endpoint->pid && origin->pid == endpoint->pid;
	case RT_CM_RESOLVE_ADDR_ERR:
	case RT_CM_RESOLVE_ROUTE_ERR:
		return endpoint->has_cm_id && cma->cm_id == endpoint->cm_id;
	case RT_CM_REQ_UNMATCHED:
		return cma->local_id == endpoint->local_id;
	default:
		return false;
	}
}

bool flow_matches_qp_event(const struct flow *flow, const struct flow_endpoint *endpoint,
			   const struct origin *origin, const struct rt_event *ev)
{
	const struct flow_qp *record = &flow->sides[endpoint->side].qp;

	if (ev->layer == RT_LAYER_RECORDER)
		return is_own_polled_event(record, origin->time, ev);
	return is_own_qp_event(&record->qp, origin->time, ev) || is_own_call(endpoint, origin, ev);
}
