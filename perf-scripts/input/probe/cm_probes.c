// SPDX-License-Identifier: GPL-2.0-only
/*
 * The probes of the IB CM and the MAD layer.  They record what the stock events lack.
 *
 * Without BTF they rely on the IBA's wire format, on the arguments of these functions, and on the
 * leading members of ib_mad_recv_wc, ib_mad_send_wc, ib_mad_send_buf, ib_cm_id,
 * ib_cm_sidr_rep_param and rdma_cm_event.  docs/probes.md lists the kernels that were checked.
 */
#include "input/probe/probe.h"

static void translate_request(struct probe_context *context, struct rt_event *ev)
{
	ev->cm.msg = RT_MSG_REQ;
	ev->cm.role = RT_ROLE_PASSIVE;
	probe_emit(context, ev, RT_IB_CM_CONNECT);
}

static void translate_received_reject(struct probe_context *context, struct rt_event *ev)
{
	ev->cm.issuer = RT_ISSUER_PEER;
	probe_emit(context, ev, RT_IB_CM_REJECT);
}

/* The kernel rejects through ib_send_cm_rej() too, but only a REQ's path. */
static void translate_sent_reject(struct probe_context *context, struct rt_event *ev)
{
	bool is_path_error =
		ev->cm.reason == RT_REJ_INVALID_GID || ev->cm.reason == RT_REJ_INVALID_ALT_GID;

	ev->cm.issuer = is_path_error ? RT_ISSUER_CORE : RT_ISSUER_CONSUMER;
	probe_emit(context, ev, RT_IB_CM_REJECT);
}

static void translate_sidr_reply(struct probe_context *context, struct rt_event *ev)
{
	ev->cm.issuer = ev->cm.status == RT_SIDR_UNSUPPORTED ? RT_ISSUER_CORE : RT_ISSUER_CONSUMER;
	probe_emit(context, ev, RT_IB_CM_SIDR_REP);
}

static void translate_send_result(struct probe_context *context, struct rt_event *ev)
{
	ev->cm.msg = ev->kind == RT_PROBE_CM_REQ_RETURN	  ? RT_MSG_REQ
		     : ev->kind == RT_PROBE_CM_REP_RETURN ? RT_MSG_REP
							  : RT_MSG_DREQ;
	rt_mark_present(ev, cm.msg);
	probe_emit(context, ev, RT_IB_CM_SEND_ERR);
}

static void translate_mad_send(struct probe_context *context, struct rt_event *ev)
{
	struct rt_event send = { .kind = RT_IB_CM_SEND, .layer = RT_LAYER_CM };

	if (ev->mad.mgmt_class != RT_CLASS_CM)
		return;
	send.cm.msg = ev->mad.attr_id;
	send.cm.tid = ev->mad.tid;
	send.cm.retries = ev->mad.retries;
	send.cm.retries_left = ev->mad.retries_left;
	probe_emit(context, &send, send.cm.retries ? RT_IB_CM_RESEND : RT_IB_CM_SEND);
}

/* Without addresses the events of one ID cannot be joined, so each failure stands alone. */
static void translate_consumer_event(struct probe_context *context, struct rt_event *ev)
{
	if (probe_get_capture(context)->enabled[RT_CM_EVENT_HANDLER])
		return;
	if (rt_has(ev, cma.dst) && rt_has(ev, cma.cm_id))
		probe_emit(context, ev, RT_CM_EVENT_HANDLER);
	else if (ev->cma.status)
		probe_emit(context, ev, RT_CM_EVENT_ERR);
}

/* clang-format off */

/* Offsets are from the start of the MAD.  A CM message's own fields start at 24. */
#define WIRE_NUMBER(name, path, abi, offset, size) \
	{ name, path "+" #offset, "+" #offset "(" abi ")", size, .is_big_endian = size > 1 }

#define RECEIVED(name, offset, size) \
	WIRE_NUMBER(name, "$3->recv_buf.mad", "+32($arg3)", offset, size)
#define HEADER(path, abi) \
	WIRE_NUMBER("mgmt_class", path, abi, 1, 1), WIRE_NUMBER("method", path, abi, 3, 1), \
	WIRE_NUMBER("tid", path, abi, 8, 8), WIRE_NUMBER("attr_id", path, abi, 16, 2)

#define REQUIRED(name, path_) { name, .path = path_ }
#define OPTIONAL(name, path) { name, path, .is_optional = true }
#define CM_ID \
	OPTIONAL("dev", "$1->device->name"), OPTIONAL("local_id", "$1->local_id"), \
	OPTIONAL("remote_id", "$1->remote_id"), \
	{ "service_id", "$1->service_id", "+24($arg1)", 8, .is_big_endian = true }

/* The recorder zeroes the bytes after private_data_len.  No consumer in the kernel has under 4. */
#define SEND_REJECT(data_size) \
	.kind = RT_PROBE_CM_SEND_REJ, \
	.module = "ib_cm", \
	.function = "ib_send_cm_rej", \
	.fields = PROBE_FIELDS(CM_ID, \
		{ "reason", "reason", "$arg2", .size = 2 }, \
		{ "private_data_len", "private_data_len", "$arg6", .size = 1 }, \
		{ "private_data", "private_data+0", "+0($arg5)", .size = data_size })

#define SEND_RESULT(kind_, function_) \
	.kind = kind_, \
	.module = "ib_cm", \
	.function = function_, \
	.is_return = true, \
	.scope = PROBE_SCOPE_RECORDER, \
	.fields = PROBE_FIELDS({ "err", "$retval", "$retval", .size = 4 }), \
	.targets = { RT_IB_CM_SEND_ERR }, \
	.translate = translate_send_result, \
	.purpose = "CM messages that could not be sent"

const struct probe cm_probes[] = {
	{
		.kind = RT_PROBE_CM_RECV_REQ,
		.module = "ib_cm",
		.function = "cm_recv_handler",
		.fields = PROBE_FIELDS(
			RECEIVED("msg", 16, 2),
			RECEIVED("remote_id", 24, 4),
			RECEIVED("service_id", 32, 8),
			RECEIVED("remote_qpn", 56, 3),
			RECEIVED("remote_lid", 76, 2),
			RECEIVED("remote_gid", 80, 0),
			RECEIVED("local_gid", 96, 0)),
		.filter = "msg_be == " PROBE_BE16(00, 10),
		.targets = { RT_IB_CM_CONNECT },
		.translate = translate_request,
		.purpose = "the addresses of a request that matched no listener",
	},
	{
		.kind = RT_PROBE_CM_RECV_REJ,
		.module = "ib_cm",
		.function = "cm_recv_handler",
		.fields = PROBE_FIELDS(
			RECEIVED("msg", 16, 2),
			RECEIVED("remote_id", 24, 4),
			RECEIVED("local_id", 28, 4),
			RECEIVED("reason", 34, 2),
			{ "private_data_len", .abi = "\\32", .size = 1 },
			RECEIVED("private_data", 108, 0)),
		.filter = "msg_be == " PROBE_BE16(00, 12),
		.targets = { RT_IB_CM_REJECT },
		.translate = translate_received_reject,
		.purpose = "reject data",
	},
	{
		/* Of the probes on one function, the last that is defined fires first. */
		.kind = RT_PROBE_CM_RECV,
		.module = "ib_cm",
		.function = "cm_recv_handler",
		.fields = PROBE_FIELDS(
			OPTIONAL("dev", "$1->device->name"),
			OPTIONAL("port", "$1->port_num"),
			RECEIVED("tid", 8, 8),
			RECEIVED("msg", 16, 2),
			RECEIVED("remote_id", 24, 4),
			RECEIVED("local_id", 28, 4)),
		.targets = { RT_IB_CM_RECV },
		.purpose = "received and resent CM messages",
	},
	{
		SEND_REJECT(0),
		.scope = PROBE_SCOPE_RECORDER,
		.targets = { RT_IB_CM_REJECT },
		.translate = translate_sent_reject,
		.purpose = "reject data",
	},
	{
		SEND_REJECT(4),
		.scope = PROBE_SCOPE_PERSISTENT,
		.targets = { RT_IB_CM_REJECT },
	},
	{
		.kind = RT_PROBE_CM_SEND_SIDR_REP,
		.module = "ib_cm",
		.function = "ib_send_cm_sidr_rep",
		.fields = PROBE_FIELDS(CM_ID, { "status", "param->status", "+8($arg2)", .size = 4 }),
		.targets = { RT_IB_CM_SIDR_REP },
		.translate = translate_sidr_reply,
		.purpose = "the status of a SIDR reply",
	},
	{ SEND_RESULT(RT_PROBE_CM_REQ_RETURN, "ib_send_cm_req") },
	{ SEND_RESULT(RT_PROBE_CM_REP_RETURN, "ib_send_cm_rep") },
	{ SEND_RESULT(RT_PROBE_CM_DREQ_RETURN, "ib_send_cm_dreq"), .filter = "err != 0" },
	{
		.kind = RT_PROBE_CM_LISTEN,
		.module = "ib_cm",
		.function = "ib_cm_insert_listen",
		.fields = PROBE_FIELDS(
			OPTIONAL("dev", "device->name"),
			{ "service_id", "service_id", "$arg3", 8, .is_big_endian = true }),
		.targets = { RT_IB_CM_LISTEN },
		.purpose = "listeners",
	},
	{
		.kind = RT_PROBE_CM_DESTROY,
		.module = "ib_cm",
		.function = "cm_destroy_id",
		.scope = PROBE_SCOPE_ALL,
		.fields = PROBE_FIELDS(
			OPTIONAL("local_id", "cm_id->local_id"),
			{ "err", "err", "$arg2", .size = 4 }),
		.filter = "err != 0",
		.targets = { RT_IB_CM_DESTROY },
		.purpose = "why the kernel rejected a request",
	},
	{
		.kind = RT_PROBE_CM_BACKLOG_FULL,
		.module = "rdma_ucm",
		.function = "ucma_event_handler",
		.fields = PROBE_FIELDS(
			REQUIRED("event", "event->event"),
			REQUIRED("backlog", "cm_id->context(ucma_context)->backlog.counter")),
		.filter = "event == 4 && backlog == 0", /* CONNECT_REQUEST */
		.targets = { RT_CM_BACKLOG_FULL },
		.purpose = "a full listen backlog",
	},
	{
		.kind = RT_PROBE_MAD_SEND_ERR,
		.module = "ib_core",
		.function = "ib_send_mad",
		.is_return = true,
		.fields = PROBE_FIELDS({ "err", "$retval", "$retval", .size = 4 }),
		.filter = "err != 0",
		.targets = { RT_IB_MAD_SEND_ERR },
		.purpose = "MADs that the device refused",
	},
	{
		/* The SA client's.  It and the CM are the kernel's senders of requests. */
		.kind = RT_PROBE_SA_TIMEOUT,
		.module = "ib_core",
		.function = "send_handler",
		.fields = PROBE_FIELDS(
			{ "wc_status", "mad_send_wc->status", "+8($arg2)", .size = 4 },
			HEADER("mad_send_wc->send_buf->mad", "+8(+0($arg2))")),
		.filter = "wc_status == 20", /* RESP_TIMEOUT_ERR */
		.targets = { RT_IB_MAD_TIMEOUT },
		.purpose = "the time at which an SA query timed out",
	},

	/* The recorder has the rest from the stock events and the filtered probes. */
	{
		.kind = RT_PROBE_MAD_SEND,
		.module = "ib_core",
		.function = "ib_send_mad",
		.scope = PROBE_SCOPE_PERSISTENT,
		.fields = PROBE_FIELDS(
			REQUIRED("dev", "$1->send_buf.mad_agent->device->name"),
			REQUIRED("retries", "$1->send_buf.retries"),
			REQUIRED("retries_left", "$1->retries_left"),
			HEADER("$1->send_buf.mad", "")),
		.targets = { RT_IB_CM_SEND, RT_IB_CM_RESEND },
		.translate = translate_mad_send,
		.purpose = "resends",
	},
	{
		.kind = RT_PROBE_MAD_POST,
		.module = "ib_core",
		.function = "ib_post_send_mad",
		.scope = PROBE_SCOPE_PERSISTENT,
		.fallback_for = RT_PROBE_MAD_SEND,
		.fields = PROBE_FIELDS(HEADER("$1->mad", "+8($arg1)")),
		.targets = { RT_IB_CM_SEND },
		.translate = translate_mad_send,
		.purpose = "sent messages",
	},
	{
		.kind = RT_PROBE_CM_EVENT,
		.module = "rdma_cm",
		.function = "cma_cm_event_handler",
		.scope = PROBE_SCOPE_PERSISTENT,
		.fields = PROBE_FIELDS(
			OPTIONAL("cm_id", "id_priv->res.id"),
			OPTIONAL("src", "id_priv->id.route.addr.src_addr"),
			OPTIONAL("dst", "id_priv->id.route.addr.dst_addr"),
			{ "event", "event->event", "+0($arg2)", .size = 4 },
			{ "status", "event->status", "+4($arg2)", .size = 4 }),
		.targets = { RT_CM_EVENT_ERR },
		.translate = translate_consumer_event,
		.purpose = "the outcome of a connection",
	},
	{
		.kind = RT_PROBE_CM_REJECT_DATA,
		.module = "rdma_cm",
		.function = "rdma_consumer_reject_data",
		.scope = PROBE_SCOPE_PERSISTENT,
		.fields = PROBE_FIELDS(
			{ "dst_port", "id->route.addr.dst_addr+2", .size = 2, .is_big_endian = true,
			  .is_optional = true },
			{ "private_data_len", "ev->param.conn.private_data_len", "+16($arg2)", .size = 1 },
			{ "private_data", "ev->param.conn.private_data+0", "+0(+8($arg2))",
			  .size = 8 }),
		.targets = { RT_IB_CM_REJECT },
		.translate = translate_received_reject,
		.purpose = "reject data",
	},
	{},
};
/* clang-format on */
