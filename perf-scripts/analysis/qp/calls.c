// SPDX-License-Identifier: GPL-2.0-only
/* Joins each failed call to its inner step, and tells failures from routine probes. */
#include <errno.h>
#include <stdlib.h>

#include "analysis/cm/conn.h"
#include "analysis/qp/calls.h"
#include "analysis/qp/gid_table.h"

#define LISTENERS_MAX 65536

static struct call remove_pending(struct call_analysis *analysis, size_t index)
{
	struct call call = analysis->pending[index];

	memmove(&analysis->pending[index], &analysis->pending[index + 1],
		(--analysis->pending_count - index) * sizeof(call));
	return call;
}

static bool is_inner_step(const struct rt_event *ev)
{
	return ev->kind == RT_IB_UMEM_PIN_ERR || ev->kind == RT_IB_ADDR_RESOLVE_ERR;
}

static u64 hash_listener(u32 pid, int port)
{
	return (u64)pid << 32 | (u32)port;
}

static bool is_bind_error(const struct rt_event *ev)
{
	return ev->kind == RT_CM_BIND_ERR || ev->kind == RT_CM_LISTEN_ERR;
}

/* A server may bind to the wildcard of each address family, and need only one to succeed. */
static bool is_wildcard_bind(const struct rt_event *ev)
{
	return is_bind_error(ev) && ev->qp.cma.src.port && !conn_has_ip(&ev->qp.cma.src);
}

/* Libraries find the RDMA interfaces, the QP types and the inline size by trial. */
static bool may_be_discovery(const struct rt_event *ev)
{
	const struct rt_qp *call = &ev->qp;

	if (ev->kind == RT_CM_BIND_ERR)
		return !call->cma.src.port && call->err == -ENODEV;
	if (ev->kind == RT_IB_QP_CREATE_ERR && !rt_has(ev, qp.caps.inline_data))
		return call->err == -EOPNOTSUPP || call->err == -EINVAL;
	return ev->kind == RT_IB_QP_CREATE_ERR &&
	       (call->err == -EOPNOTSUPP || (call->err == -EINVAL && call->caps.inline_data &&
					     call->caps.send_wr <= call->caps.max_qp_wr &&
					     call->caps.recv_wr <= call->caps.max_qp_wr));
}

/* Calls that test for a feature, and whose failure the caller expects. */
static bool is_feature_test(const struct rt_event *ev)
{
	const struct rt_qp *call = &ev->qp;

	switch (ev->kind) {
	case RT_IB_MR_REG_ERR: /* for dma-buf, with no file */
		return rt_has(ev, qp.registration.length) && !call->registration.length &&
		       (call->err == -EBADF || call->err == -EOPNOTSUPP);
	case RT_CM_BIND_ERR: /* by librdmacm, for AF_IB */
		return call->cma.src.family == RT_AF_IB && !is_gid_set(call->cma.src.ip);
	case RT_CM_RESOLVE_ADDR_ERR:
		return conn_is_smbd_probe(&(struct conn){
			.cause = CAUSE_ADDR_ERROR,
			.dst = call->cma.dst,
			.err = call->err == -ENODEV ? -ENODEV : 0,
		});
	default:
		return false;
	}
}

static void count_probe(struct call_analysis *analysis)
{
	findings_add_count(
		analysis->findings, NOTE_GENERAL, 1, "call",
		"failed while a program tried alternatives, and it then found one that worked.");
}

static void report_pending(struct call_analysis *analysis, size_t index)
{
	struct call call = remove_pending(analysis, index);

	if (is_wildcard_bind(&call.event) &&
	    hash_find(&analysis->listeners,
		      hash_listener(call.origin.pid, call.event.qp.cma.src.port)))
		count_probe(analysis);
	else
		report_call(analysis, &call, is_inner_step(&call.event) ? &call : NULL);
}

/* Process @pid created a QP or a listener, so its search succeeded. */
static void withdraw_discovery(struct call_analysis *analysis, u32 pid)
{
	for (size_t i = analysis->pending_count; i--;) {
		if (analysis->pending[i].origin.pid == pid &&
		    may_be_discovery(&analysis->pending[i].event)) {
			remove_pending(analysis, i);
			count_probe(analysis);
		}
	}
}

static bool is_step_of_call(const struct call *step, const struct call *call)
{
	const struct rt_qp *fields = &call->event.qp;

	if (call->origin.time - step->origin.time > RETURN_DELAY_MAX_NS)
		return false;
	switch (call->event.kind) {
	case RT_IB_QP_MODIFY_ERR: /* a timeout fires in a worker */
		return step->event.kind == RT_IB_ADDR_RESOLVE_ERR &&
		       fields->step == RT_QP_STEP_DMAC && step->event.qp.err == fields->err &&
		       !memcmp(step->event.qp.dgid, fields->dgid, sizeof(fields->dgid));
	case RT_CM_RESOLVE_ADDR_ERR:
		return step->event.kind == RT_IB_ADDR_RESOLVE_ERR &&
		       step->origin.tid == call->origin.tid;
	case RT_IB_MR_REG_ERR:
	case RT_IB_QP_CREATE_ERR:
	case RT_IB_CQ_CREATE_ERR:
		return step->event.kind == RT_IB_UMEM_PIN_ERR &&
		       step->origin.tid == call->origin.tid;
	default:
		return false;
	}
}

/* A wildcard listener that fails on a device reports that device, and then itself. */
static bool is_repeated_listen_error(struct call_analysis *analysis, const struct call *call)
{
	const struct call *last = &analysis->last_listen_error;
	bool is_repeated = last->event.kind && last->origin.tid == call->origin.tid &&
			   last->event.qp.cma.src.port == call->event.qp.cma.src.port &&
			   strcmp(last->event.dev, "none") != 0 && !strcmp(call->event.dev, "none");

	analysis->last_listen_error = *call;
	return is_repeated;
}

static void handle_failure(struct call_analysis *analysis, const struct origin *origin,
			   const struct rt_event *ev)
{
	struct call call = { .origin = *origin, .event = *ev }, step = {};

	strncpy(call.comm, capture_get_comm(analysis->capture, origin->tid), sizeof(call.comm) - 1);
	for (size_t i = analysis->pending_count; i-- && !step.event.kind;)
		if (is_step_of_call(&analysis->pending[i], &call))
			step = remove_pending(analysis, i);
	/* Without BTF, only a modification has the interface, from the saved GID table. */
	if (ev->kind == RT_IB_QP_MODIFY_ERR && !strcmp(step.event.qp.netdev, "none"))
		memcpy(step.event.qp.netdev, ev->qp.netdev, sizeof(ev->qp.netdev));
	if (is_feature_test(ev) ||
	    (ev->kind == RT_CM_LISTEN_ERR && is_repeated_listen_error(analysis, &call)))
		return;
	if (step.event.kind ||
	    !(is_inner_step(ev) || is_wildcard_bind(ev) || may_be_discovery(ev))) {
		report_call(analysis, &call, step.event.kind ? &step : NULL);
		return;
	}
	if (analysis->pending_count == PENDING_CALLS_MAX)
		report_pending(analysis, 0);
	analysis->pending[analysis->pending_count++] = call;
}

static void add_listener(struct call_analysis *analysis, u32 pid, u64 service_id)
{
	u64 key = hash_listener(pid, rt_get_service_port(service_id));

	if (analysis->listeners.count < LISTENERS_MAX && !hash_find(&analysis->listeners, key))
		hash_add(&analysis->listeners, xcalloc(1, sizeof(struct hash_node)), key);
}

void calls_handle_event(struct call_analysis *analysis, const struct capture *capture,
			const struct origin *origin, const struct rt_event *ev)
{
	struct neighbor_wait *wait;

	analysis->capture = capture;
	/* Some kernels have no function on which to probe a QP's creation. */
	if (ev->kind == RT_IB_QP_MODIFY && origin->from_probe &&
	    !capture->enabled[RT_PROBE_QP_CREATE_USER])
		withdraw_discovery(analysis, origin->pid);
	switch (ev->kind) {
	case RT_IB_CM_LISTEN:
		add_listener(analysis, origin->pid, ev->cm.service_id);
		withdraw_discovery(analysis, origin->pid);
		break;
	case RT_IB_QP_CREATE:
		withdraw_discovery(analysis, origin->pid);
		break;
	case RT_IB_QP_MODIFY:
	case RT_IB_GID_ADD:
	case RT_IB_GID_DEL:
		if (is_gid_set(ev->qp.sgid))
			gid_table_update(&analysis->gid_table, origin->time, ev);
		break;
	case RT_IB_ADDR_NEIGH_WAIT:
		wait = &analysis->waits[analysis->wait_count++ % NEIGHBOR_WAITS_MAX];
		memcpy(wait->dst, ev->qp.dgid, sizeof(wait->dst));
		memcpy(wait->neighbor, ev->qp.resolution.neigh, sizeof(wait->neighbor));
		break;
	case RT_IB_QP_CREATE_ERR:
	case RT_IB_QP_MODIFY_ERR:
	case RT_IB_CQ_CREATE_ERR:
	case RT_IB_ADDR_RESOLVE_ERR:
	case RT_IB_UMEM_PIN_ERR:
	case RT_IB_MR_REG_ERR:
	case RT_CM_BIND_ERR:
	case RT_CM_LISTEN_ERR:
	case RT_CM_RESOLVE_ADDR_ERR:
	case RT_CM_RESOLVE_ROUTE_ERR:
	case RT_CM_REQ_UNMATCHED:
		handle_failure(analysis, origin, ev);
		break;
	default:
		break;
	}
}

void calls_report_expired(struct call_analysis *analysis, u64 now)
{
	for (size_t i = 0; i < analysis->pending_count;) {
		const struct call *call = &analysis->pending[i];

		if (now >= call->origin.time + (is_inner_step(&call->event) ? FINDING_SETTLE_NS
									    : FINDING_HUNG_NS))
			report_pending(analysis, i);
		else
			i++;
	}
}

void calls_end_capture(struct call_analysis *analysis)
{
	while (analysis->pending_count)
		report_pending(analysis, 0);
	hash_clear(&analysis->gid_table, free);
	hash_clear(&analysis->listeners, free);
	analysis->wait_count = 0;
	analysis->last_listen_error.event.kind = RT_NONE;
}
