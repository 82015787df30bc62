// SPDX-License-Identifier: GPL-2.0-only
/* Join the records that one task made during a call into the event that the series has for it. */
#include <endian.h>
#include <errno.h>
#include <sys/socket.h>

#include "input/probe/qp_translate.h"

#define MTU_CODE_MAX 5 /* IB_MTU_4096 */
#define PATH_MASK (RT_QP_MASK_AV | RT_QP_MASK_PATH_MTU | RT_QP_MASK_DEST_QPN)
#define RETRY_MASK \
	(RT_QP_MASK_TIMEOUT | RT_QP_MASK_RETRY_CNT | RT_QP_MASK_RNR_RETRY | RT_QP_MASK_RD_ATOMIC)

static void emit_event(struct probe_context *context, struct rt_event *ev, enum rt_kind kind)
{
	if (!ev->dev_len)
		ev->dev_len = stpcpy(ev->dev, "unknown") - ev->dev;
	if (!ev->qp.netdev[0])
		strcpy(ev->qp.netdev, "none");
	probe_emit(context, ev, kind);
}

/* Merge the task's record of @kind into @ev, and discard it.  Return false if there is none. */
static bool consume_record(struct probe_context *context, struct rt_event *ev, enum rt_kind kind)
{
	const struct rt_event *saved = probe_get_saved(context, kind);

	if (!saved)
		return false;
	rt_merge_event(ev, saved);
	probe_discard_saved(context, kind);
	return true;
}

static void set_task_as_owner(const struct probe_context *context, struct rt_qp_object *object)
{
	const struct origin *origin = probe_get_origin(context);

	object->owner_pid = origin->pid;
	strncpy(object->owner, capture_get_comm(probe_get_capture(context), origin->tid),
		sizeof(object->owner) - 1);
}

void qp_translate_creation(struct probe_context *context, struct rt_event *ev)
{
	if (ev->kind == RT_PROBE_QP_CREATE_USER)
		set_task_as_owner(context, &ev->qp.object);
	emit_event(context, ev, RT_IB_QP_CREATE);
}

void qp_translate_destruction(struct probe_context *context, struct rt_event *ev)
{
	if (ev->qp.object.udata)
		set_task_as_owner(context, &ev->qp.object);
	emit_event(context, ev, RT_IB_QP_DESTROY);
}

/* @ev is the return of a function that creates a QP or a CQ. */
void qp_translate_failure(struct probe_context *context, struct rt_event *ev)
{
	static const u16 requests[RT_NR_KINDS] = {
		[RT_PROBE_QP_CREATE_USER_ERR] = RT_PROBE_QP_REQUEST_USER,
		[RT_PROBE_QP_CREATE_KERNEL_ERR] = RT_PROBE_QP_REQUEST_KERNEL,
		[RT_PROBE_CQ_CREATE_USER_ERR] = RT_PROBE_CQ_REQUEST_USER,
		[RT_PROBE_CQ_ALLOC_ERR] = RT_PROBE_CQ_REQUEST_KERNEL,
	};
	enum rt_kind request = requests[ev->kind], target = probe_find(ev->kind)->targets[0];

	if (!ev->qp.err)
		return;
	rt_change_kind(ev, target);
	consume_record(context, ev, request);
	emit_event(context, ev, target);
}

void qp_begin_user_modification(struct probe_context *context,
				struct rt_event *ev __attribute__((unused)))
{
	/* It is from the creation of an address handle. */
	probe_discard_saved(context, RT_PROBE_ADDR_RESOLVE);
}

/* Add to @ev, an ib_qp_modify, the attributes that the other probes on its call recorded. */
static void merge_attributes(struct probe_context *context, struct rt_event *ev)
{
	const struct rt_event *creation = probe_get_saved(context, RT_PROBE_QP_CREATE_USER);
	struct rt_qp *call = &ev->qp;
	u32 mask = call->attr.mask, port = call->port;
	const struct rt_event *user = probe_get_saved(context, RT_PROBE_QP_ATTRIBUTES);
	bool is_user = user;
	/* These probes see either user QPs or kernel QPs, and uverbs may refuse a command. */
	const struct rt_event *path = probe_get_saved(context, RT_PROBE_QP_PATH);
	const struct rt_event *retry = probe_get_saved(context, RT_PROBE_QP_RETRY);

	if (is_user)
		rt_merge_event(ev, user);
	/* After a failure, qp_translate_command_error() discards it. */
	if (!call->err || !probe_get_capture(context)->enabled[RT_PROBE_QP_COMMAND_ERR])
		probe_discard_saved(context, RT_PROBE_QP_ATTRIBUTES);
	if (path && (mask & PATH_MASK) == PATH_MASK)
		rt_merge_event(ev, path);
	if (retry && (mask & RETRY_MASK) == RETRY_MASK)
		rt_merge_event(ev, retry);
	probe_discard_saved(context, RT_PROBE_QP_PATH);
	probe_discard_saved(context, RT_PROBE_QP_RETRY);
	if (consume_record(context, ev, is_user ? RT_PROBE_ADDR_RESOLVE : RT_PROBE_QP_SOURCE))
		call->attr.dlid = 0; /* on RoCE, the kernel's member overlaps the MAC address */
	if (is_user && creation)
		call->attr.task_netns = creation->qp.netns;
	call->port = call->port ?: port;
	call->attr.mask = mask;
}

/* @ev is a probe_qp_modify with its result.  @step is RT_QP_STEP_NONE if no probe saw one fail. */
static void emit_modification(struct probe_context *context, struct rt_event *ev,
			      enum rt_qp_step step)
{
	struct rt_qp *call = &ev->qp;
	struct rt_qp_attr *attr = &call->attr;

	rt_change_kind(ev, RT_IB_QP_MODIFY);
	call->gid_type = RT_GID_TYPE_NONE;
	merge_attributes(context, ev);
	if (!(attr->mask & RT_QP_MASK_STATE))
		attr->state = RT_QP_STATE_NONE;
	if (attr->mask & RT_QP_MASK_PATH_MTU)
		attr->path_mtu = attr->path_mtu > 0 && attr->path_mtu <= MTU_CODE_MAX
					 ? 128 << attr->path_mtu
					 : -1;
	if (!attr->has_grh && !rt_has(ev, qp.sgid))
		memset(call->dgid, 0, sizeof(call->dgid));
	if (!call->err) {
		attr->mask &= ~((rt_has(ev, qp.dgid) ? 0 : PATH_MASK) |
				(rt_has(ev, qp.attr.retry_cnt) ? 0 : RETRY_MASK));
		emit_event(context, ev, RT_IB_QP_MODIFY);
		return;
	}
	/* Only the lookup of the source GID returns ENODATA before the destination is resolved. */
	if (call->err == -ENODATA && attr->has_grh && !rt_has(ev, qp.sgid))
		step = RT_QP_STEP_SGID;
	else if (!(attr->mask & (RT_QP_MASK_AV | RT_QP_MASK_ALT_PATH)))
		step = RT_QP_STEP_DRIVER;
	call->step = step;
	emit_event(context, ev, RT_IB_QP_MODIFY_ERR);
}

void qp_translate_modification(struct probe_context *context, struct rt_event *ev)
{
	emit_modification(context, ev, RT_QP_STEP_NONE);
}

/* If uverbs refused the command before it reached the core, only the errno is known. */
void qp_translate_command_error(struct probe_context *context, struct rt_event *ev)
{
	if (!ev->qp.err || consume_record(context, ev, RT_PROBE_QP_ATTRIBUTES))
		return;
	ev->qp.qpn = RT_QP_NO_ID;
	ev->qp.gid_type = RT_GID_TYPE_NONE;
	ev->qp.attr.state = RT_QP_STATE_NONE;
	emit_event(context, ev, RT_IB_QP_MODIFY_ERR);
}

static bool is_routing_error(s32 err)
{
	return err == -ENETUNREACH || err == -EHOSTUNREACH;
}

/* Emit the ib_addr_resolve_err for @ev, which has the addresses, if its errno implies a step. */
static void emit_resolution_step(struct probe_context *context, struct rt_event ev)
{
	struct rt_qp *call = &ev.qp;

	call->resolution = (struct rt_qp_resolution){};
	if (call->err == -ETIMEDOUT) {
		/* The kernel waits for nothing else on RoCE.  The next hop's address is unknown. */
		emit_event(context, &ev, RT_IB_ADDR_NEIGH_WAIT);
		call->step = RT_ADDR_STEP_TIMEOUT;
	} else if (is_routing_error(call->err)) {
		call->step = RT_ADDR_STEP_ROUTE;
	} else if (call->err == -EINVAL && is_ipv4_gid(call->sgid) != is_ipv4_gid(call->dgid)) {
		call->step = RT_ADDR_STEP_FAMILY;
	} else {
		return;
	}
	emit_event(context, &ev, RT_IB_ADDR_RESOLVE_ERR);
}

/* A modification in progress returns the same errno, so it is emitted here, with its step. */
void qp_translate_resolution_error(struct probe_context *context, struct rt_event *ev)
{
	const struct rt_event *addresses = probe_get_saved(context, RT_PROBE_ADDR_RESOLVE);
	struct rt_event call = *ev;

	if (!ev->qp.err || !addresses)
		return;
	rt_merge_event(ev, addresses);
	emit_resolution_step(context, *ev);
	rt_change_kind(&call, RT_IB_QP_MODIFY);
	if (consume_record(context, &call, RT_PROBE_QP_MODIFY))
		emit_modification(context, &call, RT_QP_STEP_DMAC);
}

/* The entry is not an argument, so the analysis takes it from its own copy of the table. */
void qp_translate_gid_deletion(struct probe_context *context, struct rt_event *ev)
{
	ev->qp.gid_type = RT_GID_TYPE_NONE;
	emit_event(context, ev, RT_IB_GID_DEL);
}

void qp_translate_status(struct probe_context *context, struct rt_event *ev)
{
	ev->qp.qpn = ev->qp.cq_id = RT_QP_NO_ID;
	emit_event(context, ev, RT_IB_CQ_WC_ERR);
}

void qp_begin_pinning(struct probe_context *context, struct rt_event *ev __attribute__((unused)))
{
	probe_discard_saved(context, RT_PROBE_UMEM_RELEASE);
}

/* The kernel checks the limit first, and calls __ib_umem_release() if any later step fails. */
void qp_translate_pinning_error(struct probe_context *context, struct rt_event *ev)
{
	const struct rt_event *request = probe_get_saved(context, RT_PROBE_MR_REQUEST);
	bool is_before_pinning = probe_get_capture(context)->enabled[RT_PROBE_UMEM_RELEASE] &&
				 !probe_get_saved(context, RT_PROBE_UMEM_RELEASE);
	s32 err = ev->qp.err;

	if (err == -EFAULT)
		ev->qp.step = RT_UMEM_STEP_PIN;
	else if (is_before_pinning && (err == -ENOMEM || err == -EPERM))
		ev->qp.step = RT_UMEM_STEP_LIMIT;
	else
		return;
	rt_change_kind(ev, RT_IB_UMEM_PIN_ERR);
	if (!consume_record(context, ev, RT_PROBE_UMEM_GET))
		return;
	if (request) {
		rt_merge_event(ev, request);
		ev->qp.pinning.pinned *= ev->qp.pinning.page_size;
	}
	emit_event(context, ev, RT_IB_UMEM_PIN_ERR);
}

void qp_translate_registration(struct probe_context *context, struct rt_event *ev)
{
	consume_record(context, ev, RT_PROBE_MR_REQUEST);
	ev->qp.registration = (struct rt_qp_registration){};
	if (ev->qp.err)
		emit_event(context, ev, RT_IB_MR_REG_ERR);
}

/**
 * consume_address() - take the address that the task passed to an rdma_cm call
 * @context: the task's saved records
 * @kind: the probe that records a whole sockaddr
 * @ipv4_kind: the probe that records the family, and an IPv4 address; or RT_NONE
 * @address: the result
 *
 * Return: false if no record has it.
 */
static bool consume_address(struct probe_context *context, enum rt_kind kind,
			    enum rt_kind ipv4_kind, struct rt_addr *address)
{
	const struct rt_event *saved = probe_get_saved(context, ipv4_kind);
	u16 family = saved ? saved->qp.cma.family : AF_UNSPEC;

	if (family == AF_INET) {
		*address = (struct rt_addr){ .ip = { [10] = 0xff, 0xff },
					     .port = saved->qp.port,
					     .family = RT_AF_INET };
		memcpy(address->ip + 12, &(u32){ htobe32(saved->qp.cma.ipv4) }, sizeof(u32));
	} else {
		saved = probe_get_saved(context, kind);
		if (saved && saved->qp.cma.family == family)
			*address = saved->qp.cma.dst;
		else
			saved = NULL;
	}
	probe_discard_saved(context, kind);
	probe_discard_saved(context, ipv4_kind);
	return saved;
}

void qp_translate_cm_return(struct probe_context *context, struct rt_event *ev)
{
	struct rt_qp_cma *call = &ev->qp.cma;
	bool is_known;

	switch (ev->kind) {
	case RT_PROBE_CMA_BIND_ERR:
		/* In older kernels, rdma_resolve_addr() calls it and returns its errno. */
		is_known = consume_address(context, RT_PROBE_CMA_BIND, RT_PROBE_CMA_BIND_IPV4,
					   &call->src) &&
			   !probe_get_saved(context, RT_PROBE_CMA_RESOLVE_IPV4);
		break;
	case RT_PROBE_CMA_LISTEN_ERR:
		is_known = consume_address(context, RT_PROBE_CMA_LISTEN, RT_NONE, &call->src);
		break;
	case RT_PROBE_CMA_ROUTE_ERR:
		is_known = consume_address(context, RT_PROBE_CMA_ROUTE, RT_NONE, &call->dst);
		break;
	default:
		is_known = consume_address(context, RT_PROBE_CMA_RESOLVE, RT_PROBE_CMA_RESOLVE_IPV4,
					   &call->dst);
	}
	if (!is_known || !ev->qp.err)
		return;
	if (ev->kind == RT_PROBE_CMA_RESOLVE_DONE && is_routing_error(ev->qp.err)) {
		memcpy(ev->qp.dgid, call->dst.ip, sizeof(ev->qp.dgid));
		emit_resolution_step(context, *ev);
	}
	emit_event(context, ev, probe_find(ev->kind)->targets[0]);
}
