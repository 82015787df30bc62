// SPDX-License-Identifier: GPL-2.0-only
/*
 * MAD transactions from a patched kernel. A send lasts from ib_mad_post to
 * ib_mad_done. A capture may leave out ib_mad_state, and for CM messages, which are
 * most of the traffic, the post and the response: ib_cm_send and ib_cm_recv replace them.
 */
#include <errno.h>
#include <sys/param.h>

#include "analysis/mad/tracker.h"

/* How long a request that timed out is kept, in case its response comes late. */
#define LATE_RESPONSE_NS (30 * NSEC_PER_SEC)

/* The buffer alone would do, but text captures may hide it, and after a loss it is reused. */
static u64 get_send_key(const struct rt_mad *mad)
{
	return hash_mix(hash_mix(0, mad->buf), mad->tid);
}

static struct mad_entry *find_send(const struct mad_tracker *tracker, const struct rt_mad *mad)
{
	return mad_find_entry(tracker, BY_SEND, get_send_key(mad));
}

static u64 get_message_key(u64 tid, u16 msg)
{
	return hash_mix(hash_mix(0, tid), msg);
}

static struct mad_entry *create_send(struct mad_tracker *tracker, const struct origin *origin,
				     const struct rt_event *event)
{
	struct mad_entry *entry = mad_create_entry(tracker, origin, event);

	entry->txn.has_patched_events = true;
	entry->txn.time.sent = origin->time;
	return entry;
}

/*
 * The oldest record that ib_cm_send began for the message in @event, or NULL.  The CM answers
 * a duplicate with the same message, so there may be several.  If the completion of one of
 * them may have been lost, @event may belong to any, and all are marked.
 */
static struct mad_entry *find_cm_send(struct mad_tracker *tracker, const struct origin *origin,
				      const struct rt_event *event)
{
	u64 key = get_message_key(event->mad.tid, event->mad.attr_id);
	struct mad_entry *oldest = NULL, *entry;

	for (entry = mad_find_entry(tracker, BY_SEND, key); entry;
	     entry = mad_find_older_entry(entry, BY_SEND))
		if (!strncmp(entry->txn.dev, event->dev, sizeof(entry->txn.dev) - 1))
			oldest = entry;
	if (!oldest || !(oldest->txn.gap ||
			 gaps_overlap(&tracker->base.gaps, oldest->txn.time.first, origin->time)))
		return oldest;
	for (entry = mad_find_entry(tracker, BY_SEND, key); entry;
	     entry = mad_find_older_entry(entry, BY_SEND))
		entry->txn.gap = true;
	return oldest;
}

/* For the first event that names a send's buffer: the record that ib_cm_send began, or a new one. */
static struct mad_entry *find_or_create_send(struct mad_tracker *tracker,
					     const struct origin *origin,
					     const struct rt_event *event)
{
	struct mad_entry *entry =
		event->mad.mgmt_class == RT_CLASS_CM ? find_cm_send(tracker, origin, event) : NULL;

	if (entry)
		mad_unindex_entry(tracker, entry, BY_SEND);
	else
		entry = create_send(tracker, origin, event);
	mad_index_entry(tracker, entry, BY_SEND, get_send_key(&event->mad));
	return entry;
}

/* The local request that the received MAD with @tid and @header responds to, or NULL. */
static struct mad_entry *find_request(const struct mad_tracker *tracker, const char *dev, u64 tid,
				      const struct mad_header *header)
{
	for (struct mad_entry *entry = mad_find_entry(tracker, BY_TID, tid); entry;
	     entry = mad_find_older_entry(entry, BY_TID)) {
		if (mad_is_response_to(header, &entry->txn) &&
		    !strncmp(entry->txn.dev, dev, sizeof(entry->txn.dev) - 1))
			return entry;
	}
	return NULL;
}

static void expect_response(struct mad_tracker *tracker, struct mad_entry *entry, u32 timeout_ms)
{
	entry->txn.timeout_ms = timeout_ms;
	entry->txn.expects_response = true;
	entry->timeout_extended = false;
	mad_index_entry(tracker, entry, BY_TID, entry->txn.tid);
}

static void copy_address(struct mad_txn *txn, const struct rt_mad *mad)
{
	txn->has_address = true;
	txn->attr_mod = mad->attr_mod;
	txn->lid = mad->dlid;
	memcpy(txn->gid, mad->dgid, sizeof(txn->gid));
	txn->has_route = txn->mgmt_class == RT_CLASS_SUBN_DR;
	if (txn->has_route)
		txn->route = mad->path;
}

static struct cached_cm_send *get_cm_send_slot(struct mad_tracker *tracker, u64 tid, u16 msg)
{
	return &tracker->cm_sends[get_message_key(tid, msg) % CACHE_SLOTS];
}

static void handle_post(struct mad_tracker *tracker, const struct origin *origin,
			const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = find_send(tracker, mad);
	struct mad_txn *txn;

	if (entry) {
		/* Its ib_mad_done is missing. */
		entry->txn.gap = true;
		mad_infer_patched_outcome(tracker, entry, entry->txn.time.last);
		mad_finish_entry(tracker, entry);
	}
	tracker->patched = true;
	entry = find_or_create_send(tracker, origin, event);
	txn = &entry->txn;
	txn->time.first = origin->time;
	txn->time.posted = origin->time;
	txn->time.sent = origin->time;
	txn->time.last = origin->time;
	txn->status = rt_get_mad_status(mad->mgmt_class, mad->status);
	copy_address(txn, mad);
	mad_set_sender(&entry->txn, origin);
	if (mad->timeout_ms && !(mad->method & RT_METHOD_RESP))
		expect_response(tracker, entry, mad->timeout_ms);
	else
		txn->timeout_ms = mad->timeout_ms;
	if (mad->mgmt_class == RT_CLASS_CM) {
		const struct cached_cm_send *cm = get_cm_send_slot(tracker, mad->tid, mad->attr_id);

		tracker->cm_posts_filtered = false;
		if (cm->tid == mad->tid && cm->msg == mad->attr_id)
			txn->cm_local_id = cm->local_id;
	}
	if (txn->cm_local_id)
		mad_index_entry(tracker, entry, BY_CONN, txn->cm_local_id);
}

static void change_state(struct mad_entry *entry, const struct rt_mad *mad, u64 now)
{
	struct mad_txn *txn = &entry->txn;

	if (mad->old_state == RT_MAD_QUEUED)
		txn->queued += now - txn->time.sent;
	if (mad->new_state == RT_MAD_QUEUED || mad->new_state == RT_MAD_SEND_START)
		txn->time.sent = now;
	if (mad->new_state == RT_MAD_EARLY_RESP || mad->new_state == RT_MAD_CANCELED)
		entry->in_device =
			mad->old_state == RT_MAD_SEND_START || mad->old_state == RT_MAD_EARLY_RESP;
	else
		entry->in_device = mad->new_state == RT_MAD_SEND_START;
	txn->state = mad->new_state;
}

static enum mad_outcome get_final_outcome(const struct mad_txn *txn, u16 wc_status)
{
	if (txn->time.answered)
		return mad_get_response_outcome(txn);
	if (wc_status == RT_WC_SUCCESS)
		return txn->time.posted || txn->method & RT_METHOD_RESP ? MAD_SENT : MAD_UNKNOWN;

	/* A request whose send failed still waits, until it times out or is cancelled. */
	if (txn->err || txn->wc_status)
		return MAD_FAILED;
	if (wc_status == RT_WC_WR_FLUSH_ERR)
		return MAD_CANCELLED;
	return wc_status == RT_WC_RESP_TIMEOUT_ERR ? MAD_TIMEOUT : MAD_FAILED;
}

/* After a send fails, the kernel reposts once each send that the error flushed from the QP. */
static void handle_wc_error(struct mad_tracker *tracker, struct mad_entry *entry, u16 wc_status,
			    u64 now)
{
	u64 error_time = tracker->last_wc_error_time;
	/* If its post is not in the capture, the flush shows that it preceded a recent error. */
	bool was_queued =
		entry->txn.time.sent <= error_time ||
		(!entry->txn.time.posted && error_time && now - error_time < MAD_STUCK_NS);

	if (wc_status != RT_WC_WR_FLUSH_ERR) {
		tracker->last_wc_error_time = now;
	} else if (!entry->reposted && was_queued) {
		entry->reposted = true;
		return;
	}
	entry->txn.wc_status = entry->txn.wc_status ?: wc_status;
}

static void handle_done(struct mad_tracker *tracker, struct mad_entry *entry,
			const struct rt_mad *mad)
{
	struct mad_txn *txn = &entry->txn;

	txn->retries = txn->time.posted ? txn->retries : MAX(txn->retries, mad->retries);
	txn->outcome = get_final_outcome(txn, mad->wc_status);
	/* A capture may be filtered, so only a successful completion proves that all are recorded. */
	if (txn->mgmt_class == RT_CLASS_CM && !txn->time.posted && mad->wc_status == RT_WC_SUCCESS)
		tracker->cm_posts_filtered |= !tracker->base.capture->enabled_known ||
					      !tracker->base.capture->enabled[RT_IB_MAD_POST];

	/* It succeeded, so a response came, but the event that had its status is missing. */
	if (txn->outcome == MAD_SENT && txn->expects_response)
		txn->outcome = MAD_UNKNOWN;
	if (txn->outcome == MAD_FAILED && !txn->wc_status && !txn->err)
		txn->wc_status = mad->wc_status;
	if (txn->outcome != MAD_TIMEOUT || txn->mgmt_class == RT_CLASS_CM ||
	    tracker->hooks.skip_late_responses) {
		mad_finish_entry(tracker, entry);
		return;
	}
	mad_unindex_entry(tracker, entry, BY_SEND);
	mad_set_expiry(tracker, entry, txn->time.last + LATE_RESPONSE_NS);
}

static void handle_send_event(struct mad_tracker *tracker, const struct origin *origin,
			      const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry =
		find_send(tracker, mad) ?: find_or_create_send(tracker, origin, event);
	struct mad_txn *txn = &entry->txn;

	txn->stalled = MAX(txn->stalled, mad_get_completion_delay(tracker, entry, origin->time));
	txn->time.last = origin->time;
	switch (event->kind) {
	case RT_IB_MAD_STATE:
		change_state(entry, mad, origin->time);
		break;
	case RT_IB_MAD_BACKLOG:
		txn->depth = MAX(txn->depth, mad->depth);
		break;
	case RT_IB_MAD_RETRY:
		txn->retries = mad->retries;
		txn->time.sent = origin->time;
		if (!(mad->method & RT_METHOD_RESP))
			expect_response(tracker, entry, mad->timeout_ms);
		break;
	case RT_IB_MAD_MODIFY:
		if (mad->timeout_ms && !entry->in_device) {
			txn->timeout_ms = mad->timeout_ms;
			txn->time.sent =
				txn->state == RT_MAD_QUEUED ? txn->time.sent : origin->time;
		}
		break;
	case RT_IB_MAD_RMPP_SEND:
		entry->segmented = true;
		txn->time.sent = origin->time;
		break;
	case RT_IB_MAD_RMPP_ABORT:
		txn->rmpp_status = mad->rmpp_status;
		break;
	case RT_IB_MAD_SEND_ERR:
		txn->err = mad->err;
		break;
	case RT_IB_MAD_WC_ERR:
		handle_wc_error(tracker, entry, mad->wc_status, origin->time);
		break;
	case RT_IB_MAD_TIMEOUT:
		entry->timed_out = true;
		copy_address(txn, mad);
		txn->retries = mad->retries;
		txn->err = mad->err == -ETIMEDOUT ? txn->err : mad->err;
		if (!(mad->method & RT_METHOD_RESP))
			expect_response(tracker, entry, mad->timeout_ms);
		break;
	case RT_IB_MAD_POST_ERR:
		txn->err = mad->err;
		txn->outcome = MAD_FAILED;
		mad_finish_entry(tracker, entry);
		break;
	case RT_IB_MAD_DONE:
		handle_done(tracker, entry, mad);
		break;
	}
}

static void record_response(struct mad_entry *entry, u64 now, u16 attr_id, u16 status)
{
	/* A response to our own port comes with its own buffer, not its request's. */
	if (!entry || entry->txn.method & RT_METHOD_RESP || entry->txn.time.answered)
		return;
	entry->txn.time.answered = now;
	entry->txn.time.last = now;
	entry->txn.response_attr_id = attr_id;
	entry->txn.status = status;
}

static void handle_recv(struct mad_tracker *tracker, const struct origin *origin,
			const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	u16 status = rt_get_mad_status(mad->mgmt_class, mad->status);
	struct mad_entry *entry = NULL;

	if (mad->mgmt_class == RT_CLASS_CM) {
		entry = find_request(tracker, event->dev, mad->tid, MAD_HEADER(mad));
	} else if (mad->buf && mad->method & RT_METHOD_RESP) {
		entry = find_send(tracker, mad);
		if (!entry && status) {
			/* The request predates the capture, and only this event has the error. */
			entry = find_or_create_send(tracker, origin, event);
			entry->txn.method &= ~RT_METHOD_RESP;
			entry->txn.lid = mad->mgmt_class == RT_CLASS_SUBN_DR ? 0 : mad->slid;
		}
	}
	record_response(entry, origin->time, mad->attr_id, status);
}

static void handle_cm_recv(struct mad_tracker *tracker, const struct origin *origin,
			   const struct rt_event *event)
{
	struct mad_header header = { event->cm.port, RT_CLASS_CM, 0, event->cm.msg };
	struct mad_entry *entry;

	if (event->cm.msg != RT_MSG_MRA) {
		record_response(find_request(tracker, event->dev, event->cm.tid, &header),
				origin->time, event->cm.msg, 0);
		return;
	}
	if (tracker->base.capture->enabled[RT_IB_MAD_MODIFY])
		return;
	for (entry = mad_find_entry(tracker, BY_CONN, event->cm.local_id); entry;
	     entry = mad_find_older_entry(entry, BY_CONN)) {
		if (entry->txn.expects_response) {
			entry->timeout_extended = true;
			entry->txn.timeout_ms = 0;
		}
	}
}

static void handle_drop(struct mad_tracker *tracker, const struct origin *origin,
			const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = find_request(tracker, event->dev, mad->tid, MAD_HEADER(mad));

	if (mad->reason == RT_MAD_DROP_CONSUMED ||
	    (mad->reason == RT_MAD_DROP_WC_ERROR && mad->wc_status == RT_WC_WR_FLUSH_ERR))
		return;
	if (entry) {
		if (!entry->txn.time.dropped ||
		    (!mad_is_error_drop(entry->txn.drop) && mad_is_error_drop(mad->reason))) {
			entry->txn.time.dropped = origin->time;
			entry->txn.drop = MIN(mad->reason, MAD_NO_DROP - 1);
		}
		if (entry->txn.outcome == MAD_UNKNOWN)
			entry->txn.time.last = origin->time;
		return;
	}
	entry = mad_create_entry(tracker, origin, event);
	entry->txn.has_patched_events = true;
	entry->txn.outcome = MAD_DROPPED;
	entry->txn.drop = MIN(mad->reason, MAD_NO_DROP - 1);
	entry->txn.lid = mad->mgmt_class == RT_CLASS_SUBN_DR ? 0 : mad->slid;
	entry->txn.wc_status = mad->wc_status;
	mad_finish_entry(tracker, entry);
}

static void handle_destroy_timeout(struct mad_tracker *tracker, const struct origin *origin,
				   const struct rt_event *event)
{
	struct mad_entry *entry = mad_find_entry(tracker, BY_CONN, event->cm.local_id);

	while (entry && mad_find_older_entry(entry, BY_CONN))
		entry = mad_find_older_entry(entry, BY_CONN);
	if (!entry || gaps_overlap(&tracker->base.gaps, entry->txn.time.first, origin->time)) {
		mad_forward_event(tracker, origin, event);
		return;
	}
	entry->txn.blocked_destroy = true;
	entry->txn.stalled = MAX(entry->txn.stalled, origin->time - entry->txn.time.sent);
}

static struct cached_peer *get_peer_slot(struct mad_tracker *tracker, u32 local_id)
{
	return &tracker->peers[hash_mix(0, local_id) % PEER_SLOTS];
}

static void handle_cm_connect(struct mad_tracker *tracker,
			      const struct origin *origin __attribute__((unused)),
			      const struct rt_event *event)
{
	struct cached_peer *peer = get_peer_slot(tracker, event->cm.local_id);

	*peer = (struct cached_peer){
		tracker->base.capture, event->cm.local_id, event->cm.remote_lid, {}
	};
	if (!peer->lid)
		memcpy(peer->gid, event->cm.remote_gid, sizeof(peer->gid));
}

/* Creates a record only if ib_mad_done is known to be recorded: it would otherwise look stuck. */
static void handle_cm_send(struct mad_tracker *tracker, const struct origin *origin,
			   const struct rt_event *event)
{
	const struct rt_cm *cm = &event->cm;
	const struct cached_peer *peer = get_peer_slot(tracker, cm->local_id);
	struct mad_entry *entry;

	*get_cm_send_slot(tracker, cm->tid, cm->msg) =
		(struct cached_cm_send){ cm->tid, cm->local_id, cm->msg };
	if (!tracker->cm_posts_filtered || !(cm->timeout_ms || rt_has(event, cm.timeout_ms)))
		return;
	entry = create_send(tracker, origin, event);
	mad_index_entry(tracker, entry, BY_SEND, get_message_key(cm->tid, cm->msg));
	mad_set_sender(&entry->txn, origin);
	entry->txn.time.posted = origin->time;
	entry->txn.cm_local_id = cm->local_id;
	if (cm->local_id)
		mad_index_entry(tracker, entry, BY_CONN, cm->local_id);
	if (cm->timeout_ms)
		expect_response(tracker, entry, cm->timeout_ms);
	if (peer->capture == tracker->base.capture && peer->local_id == cm->local_id) {
		entry->txn.lid = peer->lid;
		memcpy(entry->txn.gid, peer->gid, sizeof(peer->gid));
	}
}

const mad_event_handler mad_patched_handlers[RT_NR_KINDS] = {
	[RT_IB_CM_CONNECT] = handle_cm_connect,
	[RT_IB_CM_SEND] = handle_cm_send,
	[RT_IB_CM_RECV] = handle_cm_recv,
	[RT_IB_CM_DESTROY_TIMEOUT] = handle_destroy_timeout,
	[RT_IB_MAD_POST] = handle_post,
	[RT_IB_MAD_RECV] = handle_recv,
	[RT_IB_MAD_DROP] = handle_drop,
	[RT_IB_MAD_STATE] = handle_send_event,
	[RT_IB_MAD_BACKLOG] = handle_send_event,
	[RT_IB_MAD_RETRY] = handle_send_event,
	[RT_IB_MAD_MODIFY] = handle_send_event,
	[RT_IB_MAD_RMPP_SEND] = handle_send_event,
	[RT_IB_MAD_RMPP_ABORT] = handle_send_event,
	[RT_IB_MAD_SEND_ERR] = handle_send_event,
	[RT_IB_MAD_WC_ERR] = handle_send_event,
	[RT_IB_MAD_TIMEOUT] = handle_send_event,
	[RT_IB_MAD_POST_ERR] = handle_send_event,
	[RT_IB_MAD_DONE] = handle_send_event,
	[RT_IB_MAD_CREATE_AGENT] = mad_forward_event,
	[RT_IB_MAD_REGISTER_ERR] = mad_forward_event,
	[RT_IB_MAD_RMPP_NACK] = mad_forward_event,
	[RT_IB_UMAD_SEND] = mad_forward_event,
	[RT_IB_UMAD_SEND_ERR] = mad_forward_event,
	[RT_IB_UMAD_QUEUE] = mad_forward_event,
	[RT_IB_UMAD_DROP] = mad_forward_event,
};

void mad_infer_patched_outcome(struct mad_tracker *tracker, struct mad_entry *entry, u64 now)
{
	struct mad_txn *txn = &entry->txn;
	u64 delay = mad_get_completion_delay(tracker, entry, now);

	if (!txn->gap || !txn->blocked_destroy)
		txn->stalled = MAX(txn->stalled, delay);
	if ((delay >= MAD_STUCK_NS || txn->blocked_destroy) && !txn->gap && !entry->timed_out)
		txn->outcome = MAD_STUCK;
	else if (txn->time.answered)
		txn->outcome = mad_get_response_outcome(txn);
	else if (txn->err || txn->wc_status || txn->rmpp_status)
		txn->outcome = MAD_FAILED;
	else if (entry->timed_out)
		txn->outcome = MAD_TIMEOUT;
}
