// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ib_cma events of a stock kernel.  They have communication IDs and no address,
 * and rdma_cma's have the reverse; a send fires one of each, in turn, in one task.
 */
#include <errno.h>

#include "analysis/cm/tracker.h"

/* The rdma_cma record that called into ib_cm for this event, or else the ID's own. */
static struct endpoint *join_endpoint(struct conn_tracker *tracker, struct endpoint *caller,
				      const struct rt_cm *cm)
{
	struct endpoint *endpoint = endpoint_find_by_id(tracker, cm->local_id);

	if (caller && !caller->has_id) {
		/* A record with no rdma_cma half has no destroy event, so its ID may be reused. */
		if (endpoint && endpoint->conn.time.request)
			endpoint_retire(tracker, endpoint);
		else if (endpoint)
			endpoint_discard(tracker, endpoint);
		endpoint = caller;
		endpoint_set_id(tracker, endpoint, cm->local_id);
	} else if (!endpoint) {
		endpoint = endpoint_create(tracker);
		endpoint->predates_capture = true;
		endpoint_set_id(tracker, endpoint, cm->local_id);
	}
	endpoint->conn.time.last = tracker->now;
	if (cm->remote_id)
		endpoint->conn.remote_id = cm->remote_id;
	endpoint_infer_role(endpoint, cm->state);
	if (tracker->requests_by_remote_id.count)
		endpoint_apply_received_request(tracker, endpoint);
	if (endpoint->conn.role == CONN_PASSIVE)
		endpoint_find_local_peer(tracker, endpoint);
	if (endpoint->predates_capture && !endpoint->local_peer)
		endpoint_find_old_peer(tracker, endpoint);
	return endpoint;
}

/* After its last message, only cm_id_destroy is left to wait for. */
static void retire_if_destroyed(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	if (endpoint->destroy_pending || !endpoint->conn.has_cm_id)
		endpoint_retire(tracker, endpoint);
}

/**
 * handle_reject() - apply icm_send_rej
 * @tracker: the tracker
 * @task: the running task, whose last rdma_cma event names the issuer
 * @cm: the event
 *
 * Its state is IDLE or TIMEWAIT in two cases.  Before commit bd9de1badac7 ("RDMA/cm: Trace
 * icm_send_rej event before the cm state is reset"), for each REJ.  Since then, for a call that
 * came too late, and icm_send_unknown_rej_err follows.  The core never calls too late.
 *
 * Return: the endpoint if its REJ is unconfirmed, else NULL.
 */
static struct endpoint *handle_reject(struct conn_tracker *tracker, const struct task *task,
				      const struct rt_cm *cm)
{
	struct endpoint *reject_caller = task_get_endpoint(task, RT_CM_SEND_REJ);
	struct endpoint *destroyed = task_get_endpoint(task, RT_CM_ID_DESTROY);
	enum conn_issuer issuer = CONN_BY_UNKNOWN;
	unsigned int state = cm->state;
	bool was_reset = false;
	struct conn *conn;
	struct endpoint *endpoint;

	if (state < RT_CM_REQ_SENT || state > RT_CM_MRA_REP_RCVD) {
		const struct endpoint *existing =
			reject_caller ?: endpoint_find_by_id(tracker, cm->local_id);

		if ((state != RT_CM_IDLE && state != RT_CM_TIMEWAIT) ||
		    (existing && existing->conn.outcome))
			return NULL;
		was_reset = true;
	}
	if (destroyed && destroyed->conn.outcome)
		destroyed = NULL;
	endpoint = join_endpoint(tracker, reject_caller ?: destroyed, cm);
	conn = &endpoint->conn;
	if (reject_caller && endpoint == reject_caller)
		issuer = CONN_BY_CONSUMER;
	else if ((destroyed && endpoint == destroyed) || cm->reason != RT_REJ_CONSUMER_DEFINED)
		issuer = CONN_BY_CORE;
	issuer = endpoint_apply_reject_call(endpoint, &task->call, issuer);
	remove_received_request(tracker, cm->remote_id);
	if (!was_reset)
		conn->state = state;
	else if (state == RT_CM_TIMEWAIT)
		conn->state = RT_CM_REP_SENT;
	else if (cm->reason == RT_REJ_TIMEOUT && conn->role != CONN_PASSIVE)
		conn->state = RT_CM_REQ_SENT;
	endpoint_infer_role(endpoint, conn->state);
	if (was_reset && issuer != CONN_BY_CORE) {
		conn->issuer = issuer;
		conn->reject_reason = cm->reason;
		endpoint->has_unconfirmed_reject = true;
		return endpoint;
	}
	endpoint->inferred = false;
	endpoint_apply_reject(tracker, endpoint, issuer, cm->reason);
	endpoint_detect_wrong_address(tracker, endpoint);
	endpoint_set_state(tracker, endpoint, RT_CM_IDLE);
	retire_if_destroyed(tracker, endpoint);
	return NULL;
}

static void cancel_unconfirmed_reject(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	if (!endpoint)
		return;
	endpoint->has_unconfirmed_reject = false;
	endpoint->conn.issuer = CONN_BY_UNKNOWN;
	endpoint->conn.reject_reason = 0;
	if (endpoint->predates_capture && !endpoint->conn.has_cm_id)
		endpoint_discard(tracker, endpoint);
}

/* cm_match_req() rejected a REQ before it reached rdma_cma. */
static void add_unmatched_request(struct conn_tracker *tracker, u32 local_id, u32 remote_id,
				  u32 old_local_id)
{
	struct endpoint *endpoint = endpoint_create(tracker);
	struct conn *conn = &endpoint->conn;

	endpoint->ib = true;
	conn->role = CONN_PASSIVE;
	conn->state = RT_CM_REQ_RCVD;
	conn->local_id = local_id;
	conn->remote_id = remote_id;
	endpoint_apply_received_request(tracker, endpoint);
	remove_received_request(tracker, remote_id);
	if (old_local_id)
		endpoint_set_stale(tracker, endpoint, old_local_id);
	endpoint_find_local_peer(tracker, endpoint);
	endpoint_apply_reject(tracker, endpoint, CONN_BY_CORE,
			      old_local_id ? RT_REJ_STALE_CONN : RT_REJ_INVALID_SERVICE_ID);
	endpoint_retire(tracker, endpoint);
}

static void handle_disconnect(struct conn_tracker *tracker, const struct task *task,
			      const struct rt_event *ev)
{
	struct endpoint *caller = task_get_endpoint(task, RT_CM_DISCONNECT);
	struct endpoint *endpoint;

	if (!caller)
		caller = task_get_endpoint(task, RT_CM_ID_DESTROY);
	if (task->kind == RT_ICM_ISSUE_REJ)
		add_unmatched_request(tracker, 0, task->remote_id, ev->cm.local_id);
	if (!caller && ev->kind != RT_ICM_SEND_DREQ &&
	    !endpoint_find_by_id(tracker, ev->cm.local_id))
		return;
	endpoint = join_endpoint(tracker, caller, &ev->cm);
	if (endpoint->predates_capture && ev->kind == RT_ICM_SEND_DREQ) {
		endpoint_adopt_caller(tracker, endpoint);
		endpoint_set_owner(tracker, endpoint);
	}
	if (ev->kind == RT_ICM_DREQ_SKIPPED)
		return;
	if (ev->kind == RT_ICM_SEND_DREQ) {
		if (!endpoint->conn.outcome)
			endpoint->conn.outcome = CONN_ESTABLISHED;
		endpoint_set_disconnect(tracker, endpoint, CONN_INITIATOR_LOCAL);
		endpoint->awaits_drep = !(endpoint->conn.received & CONN_MSG(DREP));
		endpoint->conn.sent |= CONN_MSG(DREQ);
		endpoint_set_state(tracker, endpoint, RT_CM_DREQ_SENT);
	} else {
		endpoint->conn.sent |= CONN_MSG(DREP);
		if (!endpoint->conn.initiator)
			endpoint->conn.initiator = CONN_INITIATOR_PEER;
		if (endpoint->conn.time.disconnect)
			set_time_once(&endpoint->conn.time.closed, tracker->now);
		endpoint_set_state(tracker, endpoint, RT_CM_TIMEWAIT);
	}
	retire_if_destroyed(tracker, endpoint);
}

/* Without the MAD events, a DREP is known to have arrived only if this host also sent it. */
static void handle_sent_drep(struct conn_tracker *tracker, const struct rt_cm *cm)
{
	if (!is_recorded(tracker, RT_IB_MAD_RECV_DONE_HANDLER))
		endpoint_receive_disconnect(tracker, cm->remote_id, RT_MSG_DREP, tracker->now);
}

/* icm_mad_send_err has no ID.  If an rdma_cm event follows in the task, it claims this record. */
static struct endpoint *handle_send_error(struct conn_tracker *tracker, const struct rt_cm *cm)
{
	struct endpoint *endpoint = endpoint_create(tracker);

	endpoint->ib = true;
	endpoint->predates_capture = true;
	endpoint->conn.state = cm->state;
	endpoint->conn.detail = cm->wc_status;
	endpoint->is_send_error = true;
	tracker->send_error_time = tracker->now;
	endpoint_defer_retire(tracker, endpoint);
	return endpoint;
}

/* Returns the endpoint that sends a REQ, REP or RTU, or NULL. */
static struct endpoint *handle_setup(struct conn_tracker *tracker, const struct task *task,
				     const struct rt_event *ev)
{
	struct endpoint *endpoint, *destroyed;

	switch (ev->kind) {
	case RT_ICM_SEND_REQ:
	case RT_ICM_SEND_SIDR_REQ:
		endpoint = task_get_endpoint(task, RT_CM_SEND_REQ)
				   ?: task_get_endpoint(task, RT_CM_SEND_SIDR_REQ);
		endpoint = join_endpoint(tracker, endpoint, &ev->cm);
		endpoint->predates_capture = false;
		endpoint->conn.has_probe_events = has_message_probes(tracker);
		endpoint->conn.role = CONN_ACTIVE;
		endpoint->conn.sidr = ev->kind == RT_ICM_SEND_SIDR_REQ;
		set_time_once(&endpoint->conn.time.request, tracker->now);
		endpoint_set_state(tracker, endpoint,
				   endpoint->conn.sidr ? RT_CM_SIDR_REQ_SENT : RT_CM_REQ_SENT);
		break;
	case RT_ICM_SEND_REP:
		endpoint = join_endpoint(tracker, task_get_endpoint(task, RT_CM_SEND_REP), &ev->cm);
		set_time_once(&endpoint->conn.time.reply, tracker->now);
		endpoint->conn.sent |= CONN_MSG(REP);
		endpoint_set_state(tracker, endpoint, RT_CM_REP_SENT);
		break;
	case RT_ICM_SEND_RTU:
		endpoint = join_endpoint(tracker, task_get_endpoint(task, RT_CM_SEND_RTU), &ev->cm);
		endpoint->conn.sent |= CONN_MSG(RTU);
		endpoint_set_state(tracker, endpoint, RT_CM_ESTABLISHED);
		endpoint_set_outcome(tracker, endpoint, CONN_ESTABLISHED);
		break;
	case RT_ICM_SEND_SIDR_REP:
		destroyed = task_get_endpoint(task, RT_CM_ID_DESTROY);
		if (destroyed && !destroyed->conn.sidr)
			destroyed = NULL;
		endpoint = join_endpoint(tracker,
					 task_get_endpoint(task, RT_CM_SEND_SIDR_REP) ?: destroyed,
					 &ev->cm);
		endpoint->conn.sent |= CONN_MSG(SIDR_REP);
		endpoint_apply_sidr_call(tracker, endpoint, task);
		retire_if_destroyed(tracker, endpoint);
		return NULL;
	default:
		endpoint = task_get_endpoint(task, RT_CM_SEND_MRA);
		if (endpoint)
			join_endpoint(tracker, endpoint, &ev->cm);
		return NULL;
	}
	endpoint_set_owner(tracker, endpoint);
	return endpoint;
}

void track_ib_cma(struct conn_tracker *tracker, const struct rt_event *ev)
{
	struct task *task = get_current_task(tracker);
	const struct rt_cm *cm = &ev->cm;
	enum rt_kind kind = ev->kind;
	struct endpoint *endpoint = NULL;

	if (tracker->patched)
		return;
	switch (ev->kind) {
	case RT_ICM_SEND_REQ:
	case RT_ICM_SEND_SIDR_REQ:
	case RT_ICM_SEND_REP:
	case RT_ICM_SEND_RTU:
	case RT_ICM_SEND_SIDR_REP:
	case RT_ICM_SEND_MRA:
		endpoint = handle_setup(tracker, task, ev);
		break;
	case RT_ICM_SEND_REJ:
		endpoint = handle_reject(tracker, task, cm);
		break;
	case RT_ICM_SEND_UNKNOWN_REJ_ERR:
		cancel_unconfirmed_reject(tracker, task_get_endpoint(task, RT_ICM_SEND_REJ));
		break;
	case RT_ICM_SEND_DREQ:
	case RT_ICM_SEND_DREP:
	case RT_ICM_DREQ_SKIPPED:
		handle_disconnect(tracker, task, ev);
		if (kind == RT_ICM_SEND_DREP)
			handle_sent_drep(tracker, cm);
		break;
	case RT_ICM_ISSUE_DREP:
		endpoint_receive_disconnect(tracker, cm->local_id, RT_MSG_DREQ, tracker->now);
		handle_sent_drep(tracker, cm);
		break;
	case RT_ICM_ISSUE_REJ:
	case RT_ICM_NO_LISTENER_ERR:
		/*
		 * A duplicate REQ fires only icm_no_listener_err, and a stale one has a DREQ
		 * between the two.  The fix for that swaps their order.
		 */
		if ((task->kind == RT_ICM_ISSUE_REJ || task->kind == RT_ICM_NO_LISTENER_ERR) &&
		    task->kind != kind && task->remote_id == cm->remote_id) {
			add_unmatched_request(
				tracker, kind == RT_ICM_ISSUE_REJ ? task->local_id : cm->local_id,
				cm->remote_id, 0);
			kind = RT_NONE;
		}
		task->local_id = cm->local_id;
		task->remote_id = cm->remote_id;
		break;
	case RT_ICM_STALECONN_ERR:
		endpoint = join_endpoint(tracker, NULL, cm);
		endpoint->conn.role = CONN_ACTIVE;
		endpoint_apply_reject(tracker, endpoint, CONN_BY_CORE, RT_REJ_STALE_CONN);
		break;
	case RT_ICM_MAD_SEND_ERR:
		endpoint = handle_send_error(tracker, cm);
		break;
	default:
		break;
	}
	task_set_last_event(task, kind, endpoint);
}
