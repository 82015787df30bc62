// SPDX-License-Identifier: GPL-2.0-only
/* The outcome and cause that each protocol step gives a record, for every trace system. */
#include <errno.h>

#include "analysis/cm/tracker.h"

void endpoint_set_outcome(struct conn_tracker *tracker, struct endpoint *endpoint,
			  enum conn_outcome outcome)
{
	if (endpoint->conn.outcome)
		return;
	endpoint->conn.outcome = outcome;
	endpoint->conn.time.outcome = tracker->now;
	endpoint->conn.is_kernel_consumer = outcome == CONN_ESTABLISHED && !endpoint->conn.pid;
	if (outcome == CONN_ESTABLISHED && tracker->recoveries.count)
		recoveries_add_success(tracker, &endpoint->conn);
	if (outcome == CONN_ESTABLISHED && tracker->held_by_hosts.count && !endpoint->conn.sidr)
		disconnects_add_successor(tracker, endpoint);
	if (tracker->hooks.outcome &&
	    (endpoint->conn.has_patched_events || !endpoint->ib || !tracker->patched))
		tracker->hooks.outcome(tracker->ctx, &endpoint->conn);
}

bool endpoint_set_cause(struct conn_tracker *tracker, struct endpoint *endpoint,
			enum conn_cause cause)
{
	if (endpoint->conn.cause)
		return false;
	endpoint->conn.cause = cause;
	endpoint->conn.time.fault = tracker->now;
	recoveries_add_failure(tracker, &endpoint->conn);
	return true;
}

void endpoint_set_state(struct conn_tracker *tracker, struct endpoint *endpoint,
			enum rt_cm_state state)
{
	endpoint->conn.state = state;
	endpoint->conn.time.state = tracker->now;
}

/* The first DREQ, sent or received, counts. */
void endpoint_set_disconnect(struct conn_tracker *tracker, struct endpoint *endpoint,
			     enum conn_initiator initiator)
{
	struct conn *conn = &endpoint->conn;

	set_time_once(&conn->time.disconnect, tracker->now);
	if (!conn->initiator)
		conn->initiator = initiator;
}

void endpoint_infer_role(struct endpoint *endpoint, enum rt_cm_state state)
{
	switch (state) {
	case RT_CM_SIDR_REQ_SENT:
		endpoint->conn.sidr = true;
		/* fall through */
	case RT_CM_REQ_SENT:
	case RT_CM_MRA_REQ_RCVD:
	case RT_CM_REP_RCVD:
	case RT_CM_MRA_REP_SENT:
		endpoint->conn.role = CONN_ACTIVE;
		break;
	case RT_CM_SIDR_REQ_RCVD:
		endpoint->conn.sidr = true;
		/* fall through */
	case RT_CM_REQ_RCVD:
	case RT_CM_MRA_REQ_SENT:
	case RT_CM_REP_SENT:
	case RT_CM_MRA_REP_RCVD:
		endpoint->conn.role = CONN_PASSIVE;
		break;
	default:
		break;
	}
}

/* The enum rt_cm_msg whose response an ID in @state awaits, or 0. */
u16 get_pending_message(unsigned int state)
{
	switch (state) {
	case RT_CM_REQ_SENT:
	case RT_CM_MRA_REQ_RCVD:
		return RT_MSG_REQ;
	case RT_CM_REP_SENT:
	case RT_CM_MRA_REP_RCVD:
		return RT_MSG_REP;
	case RT_CM_DREQ_SENT:
		return RT_MSG_DREQ;
	case RT_CM_SIDR_REQ_SENT:
		return RT_MSG_SIDR_REQ;
	default:
		return 0;
	}
}

static enum conn_cause get_consumer_reject_cause(const struct conn *conn)
{
	if (conn->issuer == CONN_BY_CONSUMER || conn->private_data_len)
		return CAUSE_APP_REFUSED;
	if (conn->issuer != CONN_BY_CORE)
		return CAUSE_REFUSED;
	return conn->err ? CAUSE_HANDLER_REFUSED : CAUSE_UNANSWERED;
}

static enum conn_cause get_reject_cause(const struct conn *conn)
{
	/* cm_destroy_id() withdraws a REQ with reason 4, and a REP with reason 28. */
	if (conn->issuer == CONN_BY_CORE && get_pending_message(conn->state) &&
	    conn->reject_reason != RT_REJ_STALE_CONN)
		return CAUSE_ABANDONED;

	switch (conn->reject_reason) {
	case RT_REJ_TIMEOUT:
		if (conn->role != (conn->issuer == CONN_BY_PEER ? CONN_ACTIVE : CONN_PASSIVE))
			return CAUSE_ABANDONED;
		return CAUSE_REJECTED;
	case RT_REJ_INVALID_SERVICE_ID:
		return conn->issuer == CONN_BY_CONSUMER ? CAUSE_APP_REFUSED : CAUSE_NO_LISTENER;
	case RT_REJ_STALE_CONN:
		return conn->issuer == CONN_BY_CONSUMER ? CAUSE_APP_REFUSED : CAUSE_STALE;
	case RT_REJ_CONSUMER_DEFINED:
		return get_consumer_reject_cause(conn);
	default:
		return conn->issuer == CONN_BY_CONSUMER ? CAUSE_APP_REFUSED : CAUSE_REJECTED;
	}
}

/* Call while @endpoint is in the state that the REJ found it in. */
void endpoint_apply_reject(struct conn_tracker *tracker, struct endpoint *endpoint,
			   enum conn_issuer issuer, u16 reason)
{
	struct conn *conn = &endpoint->conn;
	enum conn_cause cause;

	conn->issuer = issuer;
	conn->reject_reason = reason;
	if (issuer != CONN_BY_PEER)
		conn->sent |= CONN_MSG(REJ);
	cause = get_reject_cause(conn);
	if (endpoint_set_cause(tracker, endpoint, cause)) {
		conn->detail = conn->state;
		if (cause == CAUSE_ABANDONED && issuer != CONN_BY_PEER)
			conn->msg = get_pending_message(conn->state);
	}
	if (cause != CAUSE_ABANDONED && !conn->outcome)
		set_time_once(&conn->time.reply, tracker->now);
	endpoint_set_outcome(tracker, endpoint,
			     cause == CAUSE_ABANDONED ? CONN_ABANDONED : CONN_REJECTED);
}

void endpoint_apply_sidr_reply(struct conn_tracker *tracker, struct endpoint *endpoint,
			       enum conn_issuer issuer, u16 status)
{
	struct conn *conn = &endpoint->conn;

	conn->sidr = true;
	conn->role = issuer == CONN_BY_PEER ? CONN_ACTIVE : CONN_PASSIVE;
	set_time_once(&conn->time.reply, tracker->now);
	if (status == RT_SIDR_SUCCESS) {
		endpoint_set_outcome(tracker, endpoint, CONN_ESTABLISHED);
		return;
	}
	conn->issuer = issuer;
	conn->detail = status;
	if (status == RT_SIDR_REJECT)
		endpoint_set_cause(tracker, endpoint, get_consumer_reject_cause(conn));
	else
		endpoint_set_cause(tracker, endpoint,
				   status == RT_SIDR_UNSUPPORTED ? CAUSE_NO_LISTENER
								 : CAUSE_REJECTED);
	endpoint_set_outcome(tracker, endpoint, CONN_REJECTED);
}

/* @state may be CONN_NO_STATE, if only rdma_cma's UNREACHABLE event is known. */
void endpoint_apply_timeout(struct conn_tracker *tracker, struct endpoint *endpoint,
			    enum rt_cm_state state)
{
	struct conn *conn = &endpoint->conn;
	enum conn_cause cause = CAUSE_REQ_TIMEOUT;

	endpoint_infer_role(endpoint, state);
	if (state == RT_CM_DREQ_SENT)
		cause = CAUSE_DREQ_TIMEOUT;
	else if (state == RT_CM_MRA_REQ_RCVD || state == RT_CM_MRA_REP_RCVD)
		cause = CAUSE_ACCEPT_TIMEOUT;
	else if (conn->role == CONN_PASSIVE)
		cause = CAUSE_REP_TIMEOUT;
	if (endpoint_set_cause(tracker, endpoint, cause)) {
		conn->msg = get_pending_message(state);
		conn->err = -ETIMEDOUT;
	}
	if (cause == CAUSE_DREQ_TIMEOUT) {
		set_time_once(&conn->time.closed, tracker->now);
		if (!conn->outcome)
			conn->outcome = CONN_ESTABLISHED;
	}
	endpoint_set_outcome(tracker, endpoint, CONN_TIMEOUT);
}

void endpoint_apply_resend(struct endpoint *endpoint, const struct rt_cm *cm)
{
	struct conn *conn = &endpoint->conn;

	if (conn->retries < UINT16_MAX)
		conn->retries++;
	endpoint->resent_msg = cm->msg;
	conn->msg_retries = cm->retries;
	conn->sent |= get_message_bit(cm->msg);
}

/* A handler failed a request.  If that was rdma_cm's, and it made no ID, no listener matched. */
void endpoint_detect_wrong_address(const struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;

	if (conn->cause == CAUSE_HANDLER_REFUSED && conn->role == CONN_PASSIVE &&
	    !conn->has_cm_id && !endpoint->predates_capture &&
	    rt_get_service_port(conn->service_id) >= 0 &&
	    is_recorded(tracker, conn->has_patched_events ? RT_CM_ID_LINK : RT_CM_EVENT_HANDLER)) {
		conn->cause = CAUSE_WRONG_ADDRESS;
		endpoint->inferred = true;
	}
}

void endpoint_apply_send_error(struct conn_tracker *tracker, struct endpoint *endpoint, u16 msg,
			       s32 err)
{
	if (endpoint_set_cause(tracker, endpoint, CAUSE_SEND_ERROR)) {
		endpoint->conn.msg = msg;
		endpoint->conn.err = err;
	}
	if (msg == RT_MSG_REQ || msg == RT_MSG_REP || msg == RT_MSG_RTU || msg == RT_MSG_SIDR_REQ)
		endpoint_set_outcome(tracker, endpoint, CONN_FAILED);
}

/* icm_mad_send_err: its state is in @endpoint's, and its completion status in @endpoint's detail. */
void endpoint_apply_failed_completion(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;

	endpoint_infer_role(endpoint, conn->state);
	if (conn->detail == RT_WC_RESP_TIMEOUT_ERR)
		endpoint_apply_timeout(tracker, endpoint, conn->state);
	else
		endpoint_apply_send_error(tracker, endpoint, get_pending_message(conn->state),
					  -EIO);
}

static bool is_overdue(u64 since, u64 now)
{
	return get_interval(since, now) >= (s64)CONN_OVERDUE_NS;
}

static void finalize_open(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;
	bool waiting;

	/* Only ib_cm_destroy would show whether the core acted for a handler. */
	if (conn->cause == CAUSE_UNANSWERED)
		conn->cause = CAUSE_REFUSED;
	/* Without these events a stock capture does not show the wait ending. */
	if (!conn_has_messages(conn) &&
	    !(conn->has_cm_id && is_recorded(tracker, RT_CM_EVENT_HANDLER)))
		return;
	if (conn->outcome)
		waiting = conn->state == RT_CM_DREQ_SENT &&
			  is_overdue(conn->time.disconnect, tracker->now);
	else
		waiting = is_overdue(conn->time.request, tracker->now) &&
			  (conn->has_patched_events ||
			   (endpoint->ib && !(conn->sidr && conn->time.reply)));
	waiting |= conn->retries && (conn->state == CONN_NO_STATE ||
				     get_pending_message(conn->state) == endpoint->resent_msg);
	if (waiting && endpoint_set_cause(tracker, endpoint, CAUSE_WAITING)) {
		conn->msg = conn->state == CONN_NO_STATE ? endpoint->resent_msg
							 : get_pending_message(conn->state);
		endpoint->inferred = true;
	}
}

/* rdma_cma alone: the ID was destroyed with no outcome, so cm_destroy_id() sent a REJ. */
static void finalize_destroyed(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	if (is_recorded(tracker, RT_ICM_SEND_REJ) || !is_recorded(tracker, RT_CM_EVENT_HANDLER))
		return;
	if (conn->role == CONN_PASSIVE && tracker->capture->enabled_known &&
	    !(is_recorded(tracker, RT_CM_SEND_REJ) && is_recorded(tracker, RT_CM_SEND_REP) &&
	      is_recorded(tracker, RT_CM_EVENT_DONE)))
		return;
	endpoint_apply_reject(tracker, endpoint, CONN_BY_CORE,
			      conn->state == RT_CM_REQ_SENT ? RT_REJ_TIMEOUT
							    : RT_REJ_CONSUMER_DEFINED);
}

/* Set the outcome and cause that depend on @endpoint having no further events. */
void endpoint_finalize(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;
	u64 now = tracker->now;

	if (endpoint->has_unconfirmed_reject && !conn->outcome) {
		tracker->now = conn->time.last;
		endpoint->inferred = true;
		endpoint_apply_reject(tracker, endpoint, conn->issuer, conn->reject_reason);
		tracker->now = now;
	}
	if (conn->open) {
		finalize_open(tracker, endpoint);
	} else if (!conn->outcome) {
		tracker->now = conn->time.last;
		endpoint->inferred |= endpoint->ib && conn->time.request &&
				      (conn->has_patched_events || !conn->sidr);
		if (endpoint->is_send_error)
			endpoint_apply_failed_completion(tracker, endpoint);
		else if (endpoint->inferred && endpoint->destroy_pending &&
			 !conn_is_loss_cause(conn->cause))
			finalize_destroyed(tracker, endpoint);
		tracker->now = now;
	}
	if (conn->cause == CAUSE_EARLY_DISCONNECT && conn->received & CONN_MSG(RTU)) {
		conn->cause = CAUSE_RTU_IGNORED;
		conn->detail = CONN_NO_STATE;
	}
	if (conn->cause && conn->msg != endpoint->resent_msg && conn->err != -ETIMEDOUT)
		conn->msg_retries = 0;
	if (conn->cause)
		return;
	if (conn->retries) {
		bool acknowledged =
			conn->received & CONN_MSG(MRA) && endpoint->resent_msg != RT_MSG_DREQ;

		conn->cause = acknowledged ? CAUSE_SLOW_ANSWER : CAUSE_RESENT;
		conn->msg = endpoint->resent_msg;
		conn->time.fault = conn_get_unanswered_time(conn) ?: conn->time.first;
	} else if (!conn_has_messages(conn) && conn->role == CONN_ACTIVE &&
		   is_overdue(conn->time.request, conn->time.outcome)) {
		conn->cause = CAUSE_SLOW;
		conn->msg = RT_MSG_REQ;
		conn->time.fault = conn->time.request;
	}
}
