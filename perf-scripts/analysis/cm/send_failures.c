// SPDX-License-Identifier: GPL-2.0-only
/*
 * A REQ, REP or DREQ that fails in this host's own adapter is resent and times out, as if
 * the peer had not responded.  Only the MAD layer's completions tell the two apart.
 */
#include <errno.h>
#include <stdlib.h>

#include "analysis/cm/tracker.h"

#define FAILURES_MAX 65536

/* The failed sends of one message. */
struct send_failure {
	struct hash_node node;
	u64 first_time;
	s32 err;
	u16 count;
	u16 wc_status;
};

/* The low half of a TID is the requester's communication ID, which is all a stock kernel traces. */
static u64 get_failure_key(u32 low_tid, u16 msg)
{
	return (u64)msg << 32 | low_tid;
}

static struct send_failure *find_send_failure(const struct conn_tracker *tracker, u32 low_tid,
					      u16 msg)
{
	return hash_entry(hash_find(&tracker->send_failures, get_failure_key(low_tid, msg)),
			  struct send_failure, node);
}

void track_send_completion(struct conn_tracker *tracker, const struct rt_event *ev)
{
	const struct rt_mad *mad = &ev->mad;
	bool is_stock = ev->kind == RT_IB_MAD_SEND_DONE_HANDLER;
	u32 low_tid = is_stock ? mad->wrtid : mad->tid;
	struct send_failure *failure;

	/* The stock event has no attribute ID.  Only a message that awaits a response has a timeout. */
	if (mad->mgmt_class != CONN_MGMT_CLASS || (is_stock && !mad->timeout))
		return;
	failure = find_send_failure(tracker, low_tid, mad->attr_id);
	if (is_stock && mad->wc_status == RT_WC_SUCCESS) {
		if (failure) {
			hash_remove(&tracker->send_failures, &failure->node);
			free(failure);
		}
		return;
	}
	/* With no entry, an earlier send of this message worked. */
	if (is_stock && !failure && mad->retries_left != mad->retries)
		return;
	if (!failure) {
		if (tracker->send_failures.count == FAILURES_MAX)
			hash_clear(&tracker->send_failures, free);
		failure = xcalloc(1, sizeof(*failure));
		failure->first_time = tracker->now;
		hash_add(&tracker->send_failures, &failure->node,
			 get_failure_key(low_tid, mad->attr_id));
	}
	failure->count += failure->count < UINT16_MAX;
	failure->err = mad->err ?: -EIO;
	failure->wc_status = mad->wc_status;
}

/**
 * endpoint_apply_send_failures() - set CAUSE_SEND_ERROR if each send of a message failed
 * @tracker: holds the failed completions
 * @endpoint: finalized.  The message is conn.msg, or the one that is pending at the capture's end.
 */
void endpoint_apply_send_failures(const struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;
	u16 msg = conn->cause ? conn->msg : conn->open ? get_pending_message(conn->state) : 0;
	u32 requester_id = msg == RT_MSG_REP ? conn->remote_id : conn->local_id;
	u16 attr_id = is_recorded(tracker, RT_IB_MAD_SEND_DONE_HANDLER) &&
				      tracker->handlers[RT_IB_MAD_SEND_DONE_HANDLER]
			      ? 0
			      : msg;
	const struct send_failure *failure;

	/* A REP has the TID of its REQ, so a REQ that arrived must not take its failures. */
	if (!msg || conn->cause == CAUSE_SEND_ERROR ||
	    (msg == RT_MSG_REQ && !attr_id && (endpoint->local_peer || conn->peer.serial)))
		return;
	/* cm_form_tid() swaps the ID's bytes on a little-endian host. */
	failure = find_send_failure(tracker, __builtin_bswap32(requester_id), attr_id)
			  ?: find_send_failure(tracker, requester_id, attr_id);
	if (!failure)
		return;
	conn->failed_sends = failure->count;
	conn->wc_status = failure->wc_status;
	if (conn->failed_sends <= conn->msg_retries || conn_was_delayed(conn))
		return;

	set_time_once(&conn->time.fault, failure->first_time);
	conn->cause = CAUSE_SEND_ERROR;
	conn->msg = msg;
	conn->err = failure->err;
}
