// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ib_cm events that probes give on a stock kernel.  The stock events create the records and
 * set their outcomes; these add the messages received and resent, and the details of a reject.
 *
 * A probe on a call fires before the stock event of that call, so it waits in its struct task.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cm/tracker.h"

/* Requests that are never answered leave their entries behind. */
#define RECEIVED_REQUESTS_MAX 65536

/* A REQ or SIDR_REQ from its arrival until the connection is established or rejected. */
struct received_request {
	struct hash_node by_remote_id, by_tid;
	u64 time;
	char dev[32];
	struct rt_cm cm; /* its local_id is set once a stock event has shown it */
};

void clear_received_requests(struct conn_tracker *tracker)
{
	hash_clear(&tracker->requests_by_tid, NULL);
	hash_clear(&tracker->requests_by_remote_id, free);
}

static struct received_request *find_request(const struct conn_tracker *tracker, u32 remote_id)
{
	return hash_entry(hash_find(&tracker->requests_by_remote_id, remote_id),
			  struct received_request, by_remote_id);
}

void remove_received_request(struct conn_tracker *tracker, u32 remote_id)
{
	struct received_request *request = find_request(tracker, remote_id);

	if (!request)
		return;
	hash_remove(&tracker->requests_by_remote_id, &request->by_remote_id);
	if (request->cm.local_id)
		hash_remove(&tracker->requests_by_tid, &request->by_tid);
	free(request);
}

/* Two probes fire for a REQ, in either order. */
static void update_request(struct conn_tracker *tracker, const struct rt_event *ev)
{
	struct received_request *request = find_request(tracker, ev->cm.remote_id);
	struct rt_cm *cm;

	if (!request) {
		if (tracker->requests_by_remote_id.count == RECEIVED_REQUESTS_MAX)
			clear_received_requests(tracker);
		request = xcalloc(1, sizeof(*request));
		request->time = tracker->now;
		hash_add(&tracker->requests_by_remote_id, &request->by_remote_id, ev->cm.remote_id);
	}
	cm = &request->cm;
	cm->msg = ev->cm.msg;
	if (ev->kind == RT_IB_CM_RECV) {
		memcpy(request->dev, ev->dev, strnlen(ev->dev, sizeof(request->dev) - 1));
		cm->port = ev->cm.port;
		cm->tid = ev->cm.tid;
		return;
	}
	cm->service_id = ev->cm.service_id;
	cm->remote_qpn = ev->cm.remote_qpn;
	cm->remote_lid = ev->cm.remote_lid;
	memcpy(cm->local_gid, ev->cm.local_gid, sizeof(cm->local_gid));
	memcpy(cm->remote_gid, ev->cm.remote_gid, sizeof(cm->remote_gid));
}

/* Would the capture show each message that an endpoint receives or resends? */
bool has_message_probes(const struct conn_tracker *tracker)
{
	return tracker->capture->probed[RT_IB_CM_RECV] &&
	       (is_recorded(tracker, RT_IB_MAD_IB_SEND_MAD) ||
		is_recorded(tracker, RT_IB_CM_RESEND));
}

/* Add the request of @endpoint, whose remote ID a stock event has just shown, if it was received. */
void endpoint_apply_received_request(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;
	struct received_request *request = find_request(tracker, conn->remote_id);

	if (!request || conn->role == CONN_ACTIVE || conn->tid)
		return;
	conn->role = CONN_PASSIVE;
	conn->sidr = request->cm.msg == RT_MSG_SIDR_REQ;
	conn->received |= get_message_bit(request->cm.msg);
	conn->tid = request->cm.tid;
	conn->has_probe_events = has_message_probes(tracker);
	conn_set_request_path(conn, &request->cm);
	if (*request->dev)
		endpoint_set_device(endpoint, request->dev);
	set_time_once(&conn->time.request, request->time);
	if (conn->time.request < conn->time.first)
		conn->time.first = conn->time.request;
	endpoint->predates_capture = false;
	if (!request->cm.local_id && conn->local_id)
		hash_add(&tracker->requests_by_tid, &request->by_tid, request->cm.tid);
	request->cm.local_id = conn->local_id ?: request->cm.local_id;
}

/* A REP has the TID of its REQ.  In this host's own requests, the TID's low half is the ID. */
static u32 get_sender_id(const struct conn_tracker *tracker, const struct rt_cm *cm)
{
	const struct received_request *request;

	if (cm->msg != RT_MSG_REP)
		return endpoint_find_by_id(tracker, cm->tid) ? cm->tid : __builtin_bswap32(cm->tid);
	request = hash_entry(hash_find(&tracker->requests_by_tid, cm->tid), struct received_request,
			     by_tid);
	return request ? request->cm.local_id : 0;
}

/* @cm: only the message, its TID and its retries. */
void track_probed_resend(struct conn_tracker *tracker, const struct rt_cm *cm)
{
	u32 local_id = get_sender_id(tracker, cm);
	struct endpoint *endpoint = local_id ? endpoint_find_by_id(tracker, local_id) : NULL;

	/* The REQ was first sent before the capture.  These events would show the wait ending. */
	if (!endpoint && cm->msg == RT_MSG_REQ && is_recorded(tracker, RT_ICM_MAD_SEND_ERR) &&
	    is_recorded(tracker, RT_ICM_SEND_REJ)) {
		endpoint = endpoint_create(tracker);
		endpoint_set_id(tracker, endpoint, local_id);
		endpoint->predates_capture = true;
		endpoint->conn.has_probe_events = true;
		endpoint->conn.role = CONN_ACTIVE;
	}
	/* The stock event and the probe may both show one resend. */
	if (!endpoint ||
	    (endpoint->resent_msg == cm->msg && endpoint->conn.msg_retries == cm->retries))
		return;
	endpoint->is_last_attempt = !cm->retries_left;
	endpoint->conn.time.last = tracker->now;
	endpoint_apply_resend(endpoint, cm);
}

/* IDs from the wire may belong to an earlier connection. */
static struct endpoint *find_receiver(const struct conn_tracker *tracker, const struct rt_cm *cm)
{
	struct endpoint *endpoint =
		cm->local_id ? endpoint_find_by_id(tracker, cm->local_id) : NULL;
	u32 remote_id = endpoint ? endpoint->conn.remote_id : 0;

	return remote_id && cm->remote_id && remote_id != cm->remote_id ? NULL : endpoint;
}

/* SRP and IPoIB use the IB CM directly, so no rdma_cm event follows the messages that they receive. */
static void apply_message_without_cma(struct conn_tracker *tracker, struct endpoint *endpoint,
				      u16 msg)
{
	struct conn *conn = &endpoint->conn;

	if (msg == RT_MSG_REP || msg == RT_MSG_SIDR_REP) {
		set_time_once(&conn->time.reply, tracker->now);
		endpoint_set_state(tracker, endpoint, conn->sidr ? RT_CM_IDLE : RT_CM_REP_RCVD);
	} else if (msg == RT_MSG_RTU && conn->state == RT_CM_REP_SENT) {
		endpoint_set_state(tracker, endpoint, RT_CM_ESTABLISHED);
		endpoint_set_outcome(tracker, endpoint, CONN_ESTABLISHED);
	}
}

static void handle_recv(struct conn_tracker *tracker, const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	struct endpoint *endpoint = find_receiver(tracker, cm);

	if (cm->msg == RT_MSG_RTU || cm->msg == RT_MSG_REJ || cm->msg == RT_MSG_DREQ)
		remove_received_request(tracker, cm->remote_id);
	if (cm->msg == RT_MSG_DREQ || cm->msg == RT_MSG_DREP) {
		if (endpoint || !endpoint_find_by_id(tracker, cm->local_id))
			endpoint_receive_disconnect(tracker, cm->local_id, cm->msg, tracker->now);
		return;
	}
	if (!endpoint)
		return;
	endpoint->conn.received |= get_message_bit(cm->msg);
	endpoint->conn.tid = endpoint->conn.tid ?: cm->tid;
	if (endpoint->conn.has_cm_id || endpoint->conn.outcome)
		return;
	endpoint->is_last_attempt &= cm->msg == RT_MSG_MRA;
	apply_message_without_cma(tracker, endpoint, cm->msg);
}

static void set_private_data(struct conn *conn, const u8 *data, size_t length)
{
	conn->private_data_len = length < RT_PRIVATE_DATA_MAX ? length : RT_PRIVATE_DATA_MAX;
	memset(conn->private_data, 0, RT_PRIVATE_DATA_MAX);
	memcpy(conn->private_data, data, conn->private_data_len);
}

static void handle_received_reject(struct conn_tracker *tracker, const struct rt_cm *cm)
{
	struct endpoint *endpoint = find_receiver(tracker, cm);

	if (!endpoint || endpoint->conn.issuer)
		return;
	set_private_data(&endpoint->conn, cm->private_data, cm->private_data_len);
	if (endpoint->conn.has_cm_id || endpoint->conn.outcome)
		return;
	/* It may have an rdma_cm ID after all, whose REJECTED event will make a record. */
	if (endpoint->predates_capture) {
		endpoint_discard(tracker, endpoint);
		return;
	}
	endpoint->conn.time.last = tracker->now;
	endpoint_apply_reject(tracker, endpoint, CONN_BY_PEER, cm->reason);
	endpoint_set_state(tracker, endpoint, RT_CM_IDLE);
	endpoint_retire(tracker, endpoint);
}

/* A kernel consumer reads the data while it handles the REJECTED event. */
static void handle_reject_data(struct conn_tracker *tracker, const struct rt_cm *cm)
{
	struct endpoint *endpoint =
		task_get_endpoint(get_current_task(tracker), RT_CM_EVENT_HANDLER);

	if (!endpoint || endpoint->conn.cause != CAUSE_REFUSED || !cm->private_data_len)
		return;
	set_private_data(&endpoint->conn, cm->private_data, cm->private_data_len);
	endpoint->conn.cause = CAUSE_APP_REFUSED;
}

/* The call's stock event, or if it failed before that, its caller's, names the endpoint. */
static void handle_send_result(struct conn_tracker *tracker, const struct rt_cm *cm)
{
	struct task *task = get_current_task(tracker);
	struct endpoint *endpoint = task_get_endpoint(task, RT_CM_DISCONNECT);

	if (cm->msg == RT_MSG_REQ)
		endpoint = task_get_endpoint(task, RT_ICM_SEND_REQ)
				   ?: task_get_endpoint(task, RT_CM_SEND_REQ);
	else if (cm->msg == RT_MSG_REP)
		endpoint = task_get_endpoint(task, RT_ICM_SEND_REP)
				   ?: task_get_endpoint(task, RT_CM_SEND_REP);
	if (!endpoint)
		return;
	task_set_last_event(task, RT_NONE, NULL);
	if (!cm->err)
		return;
	/* If the peer disconnected first, icm_dreq_skipped precedes -EINVAL.  It may be missing. */
	if (cm->msg == RT_MSG_DREQ && cm->err == -EINVAL &&
	    (tracker->gaps.count || !is_recorded(tracker, RT_ICM_SEND_REQ)))
		return;
	endpoint_apply_send_error(tracker, endpoint, cm->msg, cm->err);
	if (!endpoint->conn.has_cm_id)
		endpoint_retire(tracker, endpoint);
}

static void save_call(struct conn_tracker *tracker, const struct rt_event *ev)
{
	struct probed_call *call = &get_current_task(tracker)->call;

	*call = (struct probed_call){ .kind = ev->kind };
	if (ev->layer != RT_LAYER_CM)
		return;
	call->service_id = ev->cm.service_id;
	call->local_id = ev->cm.local_id;
	call->err = ev->cm.err;
	call->issuer = CONN_BY_CONSUMER + ev->cm.issuer;
	call->status = ev->cm.status;
	call->private_data_len = ev->cm.private_data_len;
	memcpy(call->private_data, ev->cm.private_data, sizeof(call->private_data));
}

/**
 * endpoint_apply_reject_call() - add what a probe saw of the call that made icm_send_rej fire
 * @endpoint: that sends the REJ
 * @call: of the running task
 * @issuer: as far as the stock events show it
 *
 * Return: the issuer.
 */
enum conn_issuer endpoint_apply_reject_call(struct endpoint *endpoint,
					    const struct probed_call *call, enum conn_issuer issuer)
{
	struct conn *conn = &endpoint->conn;
	bool is_same_id = !call->local_id || call->local_id == conn->local_id;

	if (conn->issuer)
		return issuer;
	/* The data of a REJ that arrived too late to be handled. */
	set_private_data(conn, call->private_data, 0);
	if (call->kind == RT_IB_CM_REJECT && is_same_id) {
		set_private_data(conn, call->private_data, call->private_data_len);
		return issuer == CONN_BY_CONSUMER ? issuer : call->issuer;
	}
	if (call->kind != RT_IB_CM_DESTROY || !is_same_id || issuer == CONN_BY_CONSUMER)
		return issuer;
	conn->err = call->err;
	return CONN_BY_CORE;
}

/* Apply icm_send_sidr_rep, which has no status, from what @task did before. */
void endpoint_apply_sidr_call(struct conn_tracker *tracker, struct endpoint *endpoint,
			      const struct task *task)
{
	const struct probed_call *call = &task->call;
	const bool *probed = tracker->capture->probed;
	struct conn *conn = &endpoint->conn;

	remove_received_request(tracker, conn->remote_id);
	if (call->kind == RT_IB_CM_SIDR_REP) {
		conn->service_id = call->service_id;
		endpoint_apply_sidr_reply(tracker, endpoint, call->issuer, call->status);
	} else if (call->kind == RT_IB_CM_DESTROY) {
		conn->err = call->err;
		endpoint_apply_sidr_reply(tracker, endpoint, CONN_BY_CORE, RT_SIDR_REJECT);
	} else if (probed[RT_IB_CM_SIDR_REP] && probed[RT_IB_CM_DESTROY] && conn->tid &&
		   is_recorded(tracker, RT_CM_ID_DESTROY) &&
		   (endpoint->destroy_pending ||
		    (!conn->has_cm_id && task->kind != RT_CM_ID_DESTROY))) {
		/* The compiler inlines the call for a request that matches no listener. */
		endpoint->inferred = true;
		endpoint_apply_sidr_reply(tracker, endpoint, CONN_BY_CORE,
					  conn->has_cm_id ? RT_SIDR_REJECT : RT_SIDR_UNSUPPORTED);
	}
}

void track_probe(struct conn_tracker *tracker, const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;

	switch (ev->kind) {
	case RT_IB_CM_RECV:
	case RT_IB_CM_CONNECT:
		if (cm->msg == RT_MSG_REQ || cm->msg == RT_MSG_SIDR_REQ)
			update_request(tracker, ev);
		else
			handle_recv(tracker, ev);
		break;
	case RT_IB_CM_RESEND:
		track_probed_resend(tracker, cm);
		break;
	case RT_IB_CM_REJECT:
		if (cm->issuer != RT_ISSUER_PEER)
			save_call(tracker, ev);
		else if (cm->reason)
			handle_received_reject(tracker, cm);
		else
			handle_reject_data(tracker, cm);
		break;
	case RT_IB_CM_SEND_ERR:
		handle_send_result(tracker, cm);
		break;
	case RT_IB_CM_DESTROY:
		/* No stock event follows these two, so the call would be taken for a later one. */
		if (cm->err && cm->err != -ENOMEM)
			save_call(tracker, ev);
		break;
	case RT_IB_CM_SIDR_REP:
	case RT_CM_BACKLOG_FULL:
		save_call(tracker, ev);
		break;
	default:
		break;
	}
}
