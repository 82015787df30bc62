// SPDX-License-Identifier: GPL-2.0-only
/* The ib_cm events, each of which names its connection. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/cm/tracker.h"

/* Far more REQs than any receive queue holds; only lost events leave this many behind. */
#define QUEUED_REQUESTS_MAX 262144

void clear_queued_requests(struct conn_tracker *tracker)
{
	hash_clear(&tracker->queued_requests, free);
}

/* Of several copies of a REQ in the queue, the first counts. */
static void add_queued_request(struct conn_tracker *tracker, const struct rt_cm *cm)
{
	struct queued_request *request;

	if (hash_find(&tracker->queued_requests, cm->remote_id))
		return;
	if (tracker->queued_requests.count == QUEUED_REQUESTS_MAX)
		clear_queued_requests(tracker);
	request = xcalloc(1, sizeof(*request));
	request->time = tracker->now;
	request->tid = cm->tid;
	hash_add(&tracker->queued_requests, &request->node, cm->remote_id);
}

static struct queued_request consume_queued_request(struct conn_tracker *tracker, u32 remote_id)
{
	struct queued_request *entry = hash_entry(hash_find(&tracker->queued_requests, remote_id),
						  struct queued_request, node);
	struct queued_request request = { .time = tracker->now };

	if (entry) {
		request = *entry;
		hash_remove(&tracker->queued_requests, &entry->node);
		free(entry);
	}
	return request;
}

static struct endpoint *create_endpoint(struct conn_tracker *tracker, const struct rt_event *ev)
{
	struct endpoint *endpoint = endpoint_create(tracker);

	if (ev->cm.local_id)
		endpoint_set_id(tracker, endpoint, ev->cm.local_id);
	endpoint->conn.has_patched_events = true;
	endpoint_set_device(endpoint, ev->dev);
	return endpoint;
}

static struct endpoint *create_preexisting_endpoint(struct conn_tracker *tracker,
						    const struct rt_event *ev)
{
	struct endpoint *endpoint = create_endpoint(tracker, ev);

	endpoint->predates_capture = true;
	endpoint->conn.remote_id = ev->cm.remote_id;
	endpoint_find_old_peer(tracker, endpoint);
	return endpoint;
}

/* Return the record for a new ID.  If @endpoint @was_used, its ib_cm_destroy event was lost. */
static struct endpoint *start_endpoint(struct conn_tracker *tracker, struct endpoint *endpoint,
				       const struct rt_event *ev, bool was_used)
{
	if (endpoint && (was_used || endpoint->conn.outcome || endpoint->predates_capture)) {
		endpoint->conn.gap = true;
		endpoint_retire(tracker, endpoint);
		endpoint = NULL;
	}
	return endpoint ?: create_endpoint(tracker, ev);
}

static void set_addr_from_gid(struct rt_addr *addr, const u8 *gid, int port)
{
	static const u8 mapped[12] = { [10] = 0xff, 0xff }, none[16];

	if (addr->family || !memcmp(gid, none, sizeof(none)))
		return;
	memcpy(addr->ip, gid, sizeof(addr->ip));
	addr->family = memcmp(gid, mapped, sizeof(mapped)) ? RT_AF_INET6 : RT_AF_INET;
	addr->port = port > 0 ? port : 0;
}

/* Until cm_id_link gives the IP addresses, the GIDs are used instead. */
static void set_remote_path(struct conn *conn, const struct rt_cm *cm)
{
	if (conn->service_id)
		return;
	conn->service_id = cm->service_id;
	conn->remote_lid = cm->remote_lid;
	memcpy(conn->remote_gid, cm->remote_gid, sizeof(conn->remote_gid));
	set_addr_from_gid(&conn->dst, cm->remote_gid,
			  conn->role == CONN_ACTIVE ? rt_get_service_port(cm->service_id) : 0);
}

/* @cm: an ib_cm_connect event.  @conn has its role. */
void conn_set_request_path(struct conn *conn, const struct rt_cm *cm)
{
	conn->port = cm->port;
	conn->remote_qpn = cm->remote_qpn;
	memcpy(conn->local_gid, cm->local_gid, sizeof(conn->local_gid));
	set_remote_path(conn, cm);
	set_addr_from_gid(&conn->src, cm->local_gid,
			  conn->role == CONN_ACTIVE ? 0 : rt_get_service_port(cm->service_id));
}

static struct endpoint *handle_connect(struct conn_tracker *tracker, struct endpoint *endpoint,
				       const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	struct conn *conn;

	endpoint = start_endpoint(tracker, endpoint, ev, endpoint && endpoint->conn.service_id);
	conn = &endpoint->conn;
	conn->role = cm->role == RT_ROLE_ACTIVE ? CONN_ACTIVE : CONN_PASSIVE;
	conn->sidr = cm->msg == RT_MSG_SIDR_REQ;
	conn->remote_id = cm->remote_id;
	conn->local_qpn = cm->local_qpn;
	conn_set_request_path(conn, cm);
	if (conn->role == CONN_ACTIVE) {
		set_time_once(&conn->time.request, tracker->now);
		endpoint_set_owner(tracker, endpoint);
	} else {
		struct queued_request request = consume_queued_request(tracker, cm->remote_id);

		conn->tid = request.tid;
		conn->time.request = request.time;
		conn->time.first = conn->time.request;
		conn->received |= conn->sidr ? CONN_MSG(SIDR_REQ) : CONN_MSG(REQ);
		endpoint_find_local_peer(tracker, endpoint);
	}
	return endpoint;
}

/* Set @endpoint to @state, with the role and outcome that this implies, after missing transitions. */
static void sync_state(struct conn_tracker *tracker, struct endpoint *endpoint,
		       enum rt_cm_state state)
{
	struct conn *conn = &endpoint->conn;

	if (conn->state == state)
		return;
	conn->gap |= conn->state != CONN_NO_STATE;
	endpoint_set_state(tracker, endpoint, state);
	endpoint_infer_role(endpoint, state);
	if (state == RT_CM_ESTABLISHED || state == RT_CM_DREQ_SENT) {
		if (conn->outcome != CONN_ESTABLISHED)
			conn->time.outcome = 0;
		conn->outcome = CONN_ESTABLISHED;
	}
}

static struct endpoint *handle_state(struct conn_tracker *tracker, struct endpoint *endpoint,
				     const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	bool has_deferred_reject;
	struct conn *conn;

	if (cm->old_state == RT_CM_LISTEN || cm->new_state == RT_CM_LISTEN ||
	    cm->old_state == cm->new_state)
		return NULL;
	if (cm->old_state == RT_CM_IDLE) {
		endpoint = start_endpoint(tracker, endpoint, ev,
					  endpoint && endpoint->conn.state != CONN_NO_STATE);
		endpoint_infer_role(endpoint, cm->new_state);
	} else {
		endpoint = endpoint ?: create_preexisting_endpoint(tracker, ev);
		has_deferred_reject = endpoint->conn.issuer && !endpoint->conn.cause &&
				      cm->old_state != RT_CM_TIMEWAIT;
		sync_state(tracker, endpoint, cm->old_state);
		if (has_deferred_reject)
			endpoint_apply_reject(tracker, endpoint, endpoint->conn.issuer,
					      endpoint->conn.reject_reason);
	}
	conn = &endpoint->conn;
	endpoint_set_state(tracker, endpoint, cm->new_state);

	switch (cm->new_state) {
	case RT_CM_REP_RCVD:
		set_time_once(&conn->time.reply, tracker->now);
		break;
	case RT_CM_ESTABLISHED:
		endpoint_set_outcome(tracker, endpoint, CONN_ESTABLISHED);
		break;
	case RT_CM_DREQ_RCVD:
		endpoint_set_disconnect(tracker, endpoint,
					cm->old_state == RT_CM_DREQ_SENT ? CONN_INITIATOR_LOCAL
									 : CONN_INITIATOR_PEER);
		endpoint->awaits_drep = false;
		if (cm->old_state == RT_CM_REP_SENT || cm->old_state == RT_CM_MRA_REP_RCVD) {
			endpoint_set_cause(tracker, endpoint, CAUSE_EARLY_DISCONNECT);
			endpoint_set_outcome(tracker, endpoint, CONN_ABANDONED);
		}
		break;
	case RT_CM_TIMEWAIT:
		if (conn->time.disconnect)
			set_time_once(&conn->time.closed, tracker->now);
		break;
	default:
		break;
	}
	return endpoint;
}

static void handle_send(struct conn_tracker *tracker, struct endpoint *endpoint,
			const struct rt_cm *cm)
{
	struct conn *conn = &endpoint->conn;

	conn->sent |= get_message_bit(cm->msg);
	if (cm->msg == RT_MSG_DREQ) {
		conn->dreq_tid = cm->tid;
		endpoint_set_disconnect(tracker, endpoint, CONN_INITIATOR_LOCAL);
		endpoint->awaits_drep = !(conn->received & CONN_MSG(DREQ));
	} else if (cm->msg != RT_MSG_DREP && !conn->tid) {
		conn->tid = cm->tid;
	}
	if (cm->msg == RT_MSG_REP)
		set_time_once(&conn->time.reply, tracker->now);
	if (endpoint->predates_capture && (cm->msg == RT_MSG_DREQ || cm->msg == RT_MSG_DREP))
		endpoint_adopt_caller(tracker, endpoint);
	if (cm->msg == RT_MSG_REP || cm->msg == RT_MSG_DREQ ||
	    (cm->msg == RT_MSG_DREP && endpoint->predates_capture))
		endpoint_set_owner(tracker, endpoint);
}

static void handle_recv(struct conn_tracker *tracker, struct endpoint *endpoint,
			const struct rt_cm *cm)
{
	struct conn *conn = &endpoint->conn;

	conn->received |= get_message_bit(cm->msg);
	if (cm->msg == RT_MSG_DREQ || cm->msg == RT_MSG_DREP)
		endpoint->awaits_drep = false;
	if (cm->msg == RT_MSG_DREQ && !conn->dreq_tid)
		conn->dreq_tid = cm->tid;
	if (cm->msg == RT_MSG_REP && !conn->outcome)
		set_time_once(&conn->time.reply, tracker->now);
}

static void handle_reject(struct conn_tracker *tracker, struct endpoint *endpoint,
			  const struct rt_cm *cm)
{
	enum conn_issuer issuer = CONN_BY_CONSUMER + cm->issuer;
	struct conn *conn = &endpoint->conn;
	bool needs_state;

	if (conn->issuer || cm->issuer > RT_ISSUER_PEER)
		return;
	set_remote_path(conn, cm);
	if (issuer == CONN_BY_CONSUMER)
		endpoint_set_owner(tracker, endpoint);
	conn->private_data_len = cm->private_data_len < RT_PRIVATE_DATA_MAX ? cm->private_data_len
									    : RT_PRIVATE_DATA_MAX;
	memcpy(conn->private_data, cm->private_data, RT_PRIVATE_DATA_MAX);
	/* The core's reason 28 depends on the state, and conn->state may be stale after a loss. */
	needs_state = issuer == CONN_BY_CORE && cm->reason == RT_REJ_CONSUMER_DEFINED &&
		      !conn->cause && is_recorded(tracker, RT_IB_CM_STATE);
	if (!needs_state && (conn->state != CONN_NO_STATE || !endpoint->predates_capture)) {
		endpoint_apply_reject(tracker, endpoint, issuer, cm->reason);
		return;
	}
	/* The transition that follows will say what was being rejected. */
	conn->issuer = issuer;
	conn->reject_reason = cm->reason;
}

static void handle_request_drop(struct conn_tracker *tracker, struct endpoint *endpoint,
				const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	u64 arrived = consume_queued_request(tracker, cm->remote_id).time;

	if (cm->reason == RT_DROP_DUPLICATE)
		return;
	endpoint = endpoint ?: create_endpoint(tracker, ev);
	endpoint->conn.role = CONN_PASSIVE;
	endpoint->conn.remote_id = cm->remote_id;
	endpoint->conn.tid = cm->tid;
	endpoint->conn.received |= get_message_bit(cm->msg);
	set_time_once(&endpoint->conn.time.request, arrived);
	endpoint_find_local_peer(tracker, endpoint);
	if (endpoint_set_cause(tracker, endpoint,
			       cm->reason == RT_DROP_CONSUMER_BUSY ? CAUSE_BUSY
								   : CAUSE_REQ_DROPPED))
		endpoint->conn.detail = cm->reason;
	endpoint->inferred = false;
	endpoint_set_outcome(tracker, endpoint, CONN_DROPPED);
	if (!endpoint->has_id)
		endpoint_retire(tracker, endpoint);
}

static void handle_destroy(struct conn_tracker *tracker, struct endpoint *endpoint,
			   const struct rt_cm *cm)
{
	struct conn *conn = &endpoint->conn;

	conn->time.last = tracker->now;
	if (endpoint->predates_capture)
		endpoint_adopt_caller(tracker, endpoint);
	if (cm->old_state != RT_CM_DREQ_SENT && cm->old_state != RT_CM_ESTABLISHED)
		endpoint->awaits_drep = false;
	if (conn->cause == CAUSE_UNANSWERED && cm->err) {
		conn->cause = CAUSE_HANDLER_REFUSED;
		conn->err = cm->err;
		endpoint_detect_wrong_address(tracker, endpoint);
	}
	if (cm->old_state == RT_CM_SIDR_REQ_SENT) {
		if (endpoint_set_cause(tracker, endpoint, CAUSE_ABANDONED))
			conn->msg = RT_MSG_SIDR_REQ;
		endpoint_set_outcome(tracker, endpoint, CONN_ABANDONED);
	}
	endpoint_retire(tracker, endpoint);
}

static struct endpoint *handle_outcome(struct conn_tracker *tracker, struct endpoint *endpoint,
				       const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	struct conn *conn;

	endpoint = endpoint ?: create_preexisting_endpoint(tracker, ev);
	conn = &endpoint->conn;
	switch (ev->kind) {
	case RT_IB_CM_RESEND:
		endpoint_apply_resend(endpoint, cm);
		if (conn->state == CONN_NO_STATE && cm->msg == RT_MSG_DREQ)
			sync_state(tracker, endpoint, RT_CM_DREQ_SENT);
		else if (conn->state == CONN_NO_STATE)
			conn->role = cm->msg == RT_MSG_REP ? CONN_PASSIVE : CONN_ACTIVE;
		break;
	case RT_IB_CM_REJECT:
		handle_reject(tracker, endpoint, cm);
		break;
	case RT_IB_CM_SIDR_REP:
		if (cm->issuer == RT_ISSUER_CONSUMER)
			endpoint_set_owner(tracker, endpoint);
		if (cm->issuer <= RT_ISSUER_PEER)
			endpoint_apply_sidr_reply(tracker, endpoint, CONN_BY_CONSUMER + cm->issuer,
						  cm->status);
		break;
	default:
		sync_state(tracker, endpoint, cm->state);
		set_remote_path(conn, cm);
		*(cm->msg == RT_MSG_DREQ ? &conn->dreq_tid : &conn->tid) = cm->tid;
		if (cm->retries > conn->retries)
			conn->retries = cm->retries;
		conn->msg_retries = cm->retries;
		conn->sent |= get_message_bit(cm->msg);
		endpoint_apply_timeout(tracker, endpoint, cm->state);
		break;
	}
	return endpoint;
}

/* Apply an event about a message.  Its IDs come from the wire, and may not match @endpoint's. */
static void handle_message(struct conn_tracker *tracker, struct endpoint *endpoint,
			   const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	struct conn *conn = &endpoint->conn;

	if (conn->remote_id && cm->remote_id && conn->remote_id != cm->remote_id)
		return;
	conn->time.last = tracker->now;
	switch (ev->kind) {
	case RT_IB_CM_SEND:
		handle_send(tracker, endpoint, cm);
		break;
	case RT_IB_CM_RECV:
		handle_recv(tracker, endpoint, cm);
		break;
	case RT_IB_CM_SEND_ERR:
		endpoint_apply_send_error(tracker, endpoint, cm->msg, cm->err);
		break;
	default:
		if (cm->msg == RT_MSG_RTU && conn->cause == CAUSE_EARLY_DISCONNECT) {
			conn->cause = CAUSE_RTU_IGNORED;
			conn->detail = cm->reason == RT_DROP_NO_ID ? CONN_NO_STATE : cm->state;
		}
		break;
	}
}

void track_ib_cm(struct conn_tracker *tracker, const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;
	struct endpoint *endpoint =
		cm->local_id ? endpoint_find_by_id(tracker, cm->local_id) : NULL;
	bool is_request = cm->msg == RT_MSG_REQ || cm->msg == RT_MSG_SIDR_REQ;

	switch (ev->kind) {
	case RT_IB_CM_STATE:
		tracker->patched = true;
		endpoint = handle_state(tracker, endpoint, ev);
		break;
	case RT_IB_CM_CONNECT:
		tracker->patched = true;
		endpoint = handle_connect(tracker, endpoint, ev);
		break;
	case RT_IB_CM_RECV:
	case RT_IB_CM_DROP:
	case RT_IB_CM_SEND:
	case RT_IB_CM_SEND_ERR:
		if (is_request && ev->kind == RT_IB_CM_RECV)
			add_queued_request(tracker, cm);
		else if (is_request && ev->kind == RT_IB_CM_DROP)
			handle_request_drop(tracker, endpoint, ev);
		else if (!endpoint && ev->kind == RT_IB_CM_RECV &&
			 (cm->msg == RT_MSG_DREQ || cm->msg == RT_MSG_DREP))
			endpoint_receive_disconnect(tracker, cm->local_id, cm->msg, tracker->now);
		else if (endpoint || (is_request && ev->kind == RT_IB_CM_SEND_ERR) ||
			 (cm->msg == RT_MSG_DREQ && ev->kind != RT_IB_CM_DROP))
			handle_message(tracker,
				       endpoint ?: create_preexisting_endpoint(tracker, ev), ev);
		return;
	case RT_IB_CM_ACCEPT:
		if (!endpoint)
			return;
		endpoint->conn.local_qpn = cm->local_qpn;
		endpoint->conn.remote_qpn = cm->remote_qpn;
		break;
	case RT_IB_CM_STALE:
		endpoint = endpoint ?: create_preexisting_endpoint(tracker, ev);
		endpoint_set_stale(tracker, endpoint, cm->old_local_id);
		endpoint->conn.remote_qpn = cm->remote_qpn;
		break;
	case RT_IB_CM_RESEND:
	case RT_IB_CM_REJECT:
	case RT_IB_CM_SIDR_REP:
	case RT_IB_CM_TIMEOUT:
		endpoint = handle_outcome(tracker, endpoint, ev);
		break;
	case RT_IB_CM_DESTROY:
		if (endpoint)
			handle_destroy(tracker, endpoint, cm);
		return;
	default:
		return;
	}
	if (!endpoint)
		return;
	endpoint->conn.has_patched_events = true;
	endpoint->conn.time.last = tracker->now;
	if (cm->remote_id)
		endpoint->conn.remote_id = cm->remote_id;
}
