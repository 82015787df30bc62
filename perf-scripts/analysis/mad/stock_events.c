// SPDX-License-Identifier: GPL-2.0-only
/*
 * MAD transactions from a stock kernel, which traces what goes to and comes from
 * the device and umad's reads and writes, but no timeout, cancel or drop. Its
 * timeouts are in jiffies, at a rate that no capture records.
 */
#include "analysis/mad/tracker.h"

#define MAX_JIFFY_NS (10 * NSEC_PER_MSEC)

/* For a timer that fires late, and for a process to read its response. */
#define SLACK_NS NSEC_PER_SEC

/* umad's events have the TID as the process wrote it, before the agent set the high half. */
static u64 get_tid_key(const struct rt_mad *mad, u64 tid)
{
	return (u64)mad->dev_index << 40 | (u64)(u8)mad->port << 32 | (u32)tid;
}

/* The newest send that @matches, among those that share the low half of @tid. */
static struct mad_entry *find_send(const struct mad_tracker *tracker, const struct rt_mad *mad,
				   u64 tid,
				   bool (*matches)(const struct rt_mad *, const struct mad_entry *))
{
	for (struct mad_entry *entry = mad_find_entry(tracker, BY_TID, get_tid_key(mad, tid));
	     entry; entry = mad_find_older_entry(entry, BY_TID)) {
		if (entry->txn.mgmt_class == mad->mgmt_class && matches(mad, entry))
			return entry;
	}
	return NULL;
}

static u32 get_resend_count(const struct rt_mad *mad)
{
	return mad->retries - mad->retries_left;
}

/* A resend, or the next segment of an RMPP transfer. */
static bool is_continued_by(const struct rt_mad *mad, const struct mad_entry *entry)
{
	const struct mad_txn *txn = &entry->txn;

	return txn->tid == mad->tid && txn->method == mad->method && txn->attr_id == mad->attr_id &&
	       (txn->retries < get_resend_count(mad) || (mad->timeout && !txn->time.answered));
}

static bool is_completed_by(const struct rt_mad *mad, const struct mad_entry *entry)
{
	return entry->in_device && entry->txn.tid == mad->wrtid && entry->txn.method == mad->method;
}

static bool is_answered_by(const struct rt_mad *mad, const struct mad_entry *entry)
{
	return entry->txn.tid == mad->tid && mad_is_response_to(MAD_HEADER(mad), &entry->txn);
}

static bool is_request_for(const struct rt_mad *mad, const struct mad_entry *entry)
{
	return entry->txn.expects_response && entry->txn.attr_id == mad->attr_id;
}

static bool is_read_by(const struct rt_mad *mad, const struct mad_entry *entry)
{
	return entry->from_umad && is_request_for(mad, entry);
}

static struct cached_task *get_task_slot(struct mad_tracker *tracker, const struct origin *origin)
{
	struct cached_task *task = &tracker->tasks[origin->tid % CACHE_SLOTS];

	if (task->tid != origin->tid)
		*task = (struct cached_task){ .tid = origin->tid };
	return task;
}

/* An upper bound on the response timeout of the latest send of @entry. */
static u64 get_response_timeout_ns(const struct mad_entry *entry)
{
	if (entry->txn.timeout_ms)
		return entry->txn.timeout_ms * NSEC_PER_MSEC;
	return entry->interval ?: entry->jiffies * MAX_JIFFY_NS;
}

static struct mad_entry *create_send(struct mad_tracker *tracker, const struct origin *origin,
				     const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = mad_create_entry(tracker, origin, event);
	struct cached_task *task = get_task_slot(tracker, origin);
	struct mad_txn *txn = &entry->txn;

	mad_index_entry(tracker, entry, BY_TID, get_tid_key(mad, mad->tid));
	if (mad->mgmt_class == RT_CLASS_SA && mad->timeout)
		mad_index_entry(tracker, entry, BY_SEND, mad->tid);
	txn->has_address = true;
	txn->attr_mod = mad->attr_mod;
	txn->lid = mad->mgmt_class == RT_CLASS_SUBN_DR ? 0 : mad->dlid;
	txn->status = rt_get_mad_status(mad->mgmt_class, mad->status);
	txn->expects_response = mad->timeout && !(mad->method & RT_METHOD_RESP);
	entry->jiffies = mad->timeout;
	if (get_resend_count(mad) || event->kind != RT_IB_MAD_IB_SEND_MAD)
		return entry;

	/* A first send happens inside the write() that asked for it, after the route check. */
	txn->time.posted = origin->time;
	mad_set_sender(&entry->txn, origin);
	entry->from_umad = task->wrote && task->low_tid == (u32)mad->tid;
	if (entry->from_umad) {
		txn->timeout_ms = task->timeout_ms;
		if (task->has_gid)
			memcpy(txn->gid, task->gid, sizeof(txn->gid));
	}
	txn->has_route = task->routed && mad->mgmt_class == RT_CLASS_SUBN_DR;
	if (txn->has_route)
		txn->route = task->route;
	task->wrote = false;
	task->routed = false;
	return entry;
}

/* The response was received, but the request was resent or timed out. */
static void mark_response_dropped(struct mad_txn *txn)
{
	if (!txn->time.dropped)
		txn->time.dropped = txn->time.answered;
	txn->time.answered = 0;
	txn->status = 0;
}

static void handle_send(struct mad_tracker *tracker, const struct origin *origin,
			const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = find_send(tracker, mad, mad->tid, is_continued_by);

	if (!entry) {
		entry = create_send(tracker, origin, event);
	} else if (entry->txn.retries < get_resend_count(mad)) {
		entry->interval = origin->time - entry->txn.time.sent;
		mark_response_dropped(&entry->txn);
	}
	get_task_slot(tracker, origin)->send_key = get_tid_key(mad, mad->tid);
	entry->in_device = true;
	entry->last_attempt = !mad->retries_left;
	entry->txn.retries = get_resend_count(mad);
	entry->txn.time.sent = origin->time;
	entry->txn.time.last = origin->time;
	entry->expires = 0;
	if (!tracker->base.capture->enabled[RT_IB_MAD_SEND_DONE_HANDLER])
		mad_set_expiry(tracker, entry,
			       origin->time + get_response_timeout_ns(entry) + SLACK_NS);
}

/* Whether a process is still to read the response, which proves that it was not dropped. */
static bool expects_umad_read(const struct mad_tracker *tracker, const struct mad_entry *entry)
{
	return entry->from_umad && tracker->base.capture->enabled[RT_IB_UMAD_READ_RECV];
}

static void finish_with_outcome(struct mad_tracker *tracker, struct mad_entry *entry,
				enum mad_outcome outcome)
{
	entry->txn.outcome = outcome;
	mad_finish_entry(tracker, entry);
}

static void handle_send_done(struct mad_tracker *tracker, const struct origin *origin,
			     const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = find_send(tracker, mad, mad->wrtid, is_completed_by);
	struct mad_txn *txn;

	if (!entry && !mad->wc_status)
		return;
	if (!entry) {
		/* The send predates the capture or was lost, and only this event has the error. */
		entry = mad_create_entry(tracker, origin, event);
		entry->txn.tid = mad->wrtid;
		entry->txn.time.sent = origin->time;
	}
	txn = &entry->txn;
	entry->in_device = false;
	mad_set_expiry(tracker, entry, origin->time + get_response_timeout_ns(entry) + SLACK_NS);
	txn->time.last = origin->time;
	if (origin->time - txn->time.sent > txn->stalled)
		txn->stalled = origin->time - txn->time.sent;
	txn->wc_status = txn->wc_status ?: mad->wc_status;

	/* A request whose send failed still waits, and is resent. */
	if (!entry->jiffies)
		finish_with_outcome(tracker, entry, txn->wc_status ? MAD_FAILED : MAD_SENT);
}

/* The stock event of a send fires before the post that the probe saw fail. */
static void handle_probed_post_error(struct mad_tracker *tracker, const struct origin *origin,
				     const struct rt_event *event)
{
	struct cached_task *task = get_task_slot(tracker, origin);
	struct mad_entry *entry = mad_find_entry(tracker, BY_TID, task->send_key);

	while (entry && !entry->in_device)
		entry = mad_find_older_entry(entry, BY_TID);
	if (!entry || gaps_overlap(&tracker->base.gaps, entry->txn.time.sent, origin->time))
		return;
	entry->in_device = false;
	entry->txn.err = event->mad.err;
	entry->txn.time.last = origin->time;
	/* The sender learns of a failed resend as a timeout. */
	if (entry->txn.retries)
		mad_set_expiry(tracker, entry, origin->time + SLACK_NS);
	else
		finish_with_outcome(tracker, entry, MAD_FAILED);
}

static bool has_send_error(const struct mad_txn *txn)
{
	return txn->wc_status || txn->err;
}

static void handle_recv(struct mad_tracker *tracker, const struct origin *origin,
			const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = find_send(tracker, mad, mad->tid, is_answered_by);

	if (!entry || entry->txn.time.answered)
		return;
	entry->txn.time.answered = origin->time;
	entry->txn.response_attr_id = mad->attr_id;
	entry->txn.time.last = origin->time;
	entry->txn.status = rt_get_mad_status(mad->mgmt_class, mad->status);
	if (!expects_umad_read(tracker, entry))
		finish_with_outcome(tracker, entry, mad_get_response_outcome(&entry->txn));
}

static void handle_umad_timeout(struct mad_tracker *tracker, const struct origin *origin,
				const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = find_send(tracker, mad, mad->tid, is_read_by)
					  ?: find_send(tracker, mad, mad->tid, is_request_for);

	if (!entry && tracker->unread_timeouts) {
		tracker->unread_timeouts--;
		return;
	}
	if (!entry) {
		/* The request predates the capture, was lost, or went to the local port. */
		entry = mad_create_entry(tracker, origin, event);
		entry->txn.lid = mad->mgmt_class == RT_CLASS_SUBN_DR ? 0 : mad->dlid;
		entry->txn.retries = mad->retries;
		entry->txn.timeout_ms = mad->timeout_ms;
		if (mad->grh_present)
			memcpy(entry->txn.gid, mad->dgid, sizeof(entry->txn.gid));
		mad_set_sender(&entry->txn, origin);
	}
	mark_response_dropped(&entry->txn);
	entry->txn.time.last = origin->time;
	finish_with_outcome(tracker, entry, has_send_error(&entry->txn) ? MAD_FAILED : MAD_TIMEOUT);
}

/* The probe has no device index, but the high half of a TID is unique on the host. */
static void handle_probed_timeout(struct mad_tracker *tracker, const struct origin *origin,
				  const struct rt_event *event)
{
	struct mad_entry *entry = mad_find_entry(tracker, BY_SEND, event->mad.tid)
					  ?: mad_create_entry(tracker, origin, event);

	entry->txn.time.last = origin->time;
	finish_with_outcome(tracker, entry, has_send_error(&entry->txn) ? MAD_FAILED : MAD_TIMEOUT);
}

static void handle_umad_response(struct mad_tracker *tracker, const struct origin *origin,
				 const struct rt_event *event)
{
	const struct rt_mad *mad = &event->mad;
	struct mad_entry *entry = find_send(tracker, mad, mad->tid, is_read_by);
	struct mad_txn *txn;

	if (!entry || !is_answered_by(mad, entry))
		return;
	txn = &entry->txn;
	txn->time.answered = txn->time.answered ?: origin->time;
	txn->time.last = txn->time.answered;
	txn->status = rt_get_mad_status(mad->mgmt_class, mad->status);
	finish_with_outcome(tracker, entry, mad_get_response_outcome(txn));
}

static void handle_umad_write(struct mad_tracker *tracker, const struct origin *origin,
			      const struct rt_event *event)
{
	struct cached_task *task = get_task_slot(tracker, origin);

	task->wrote = true;
	task->routed = false;
	task->low_tid = event->mad.tid;
	task->timeout_ms = event->mad.timeout_ms;
	task->has_gid = event->mad.grh_present;
	memcpy(task->gid, event->mad.dgid, sizeof(task->gid));
}

static void handle_outgoing_smi(struct mad_tracker *tracker, const struct origin *origin,
				const struct rt_event *event)
{
	struct cached_task *task = get_task_slot(tracker, origin);

	task->routed = true;
	task->route = event->mad.path;
}

const mad_event_handler mad_stock_handlers[RT_NR_KINDS] = {
	[RT_RDMATRACE_DEVICE] = mad_handle_device,
	[RT_IB_UMAD_WRITE] = handle_umad_write,
	[RT_IB_UMAD_READ_RECV] = handle_umad_response,
	[RT_IB_UMAD_READ_SEND] = handle_umad_timeout,
	[RT_IB_MAD_HANDLE_OUT_IB_SMI] = handle_outgoing_smi,
	[RT_IB_MAD_HANDLE_OUT_OPA_SMI] = handle_outgoing_smi,
	[RT_IB_MAD_IB_SEND_MAD] = handle_send,
	[RT_IB_MAD_SEND_DONE_RESEND] = handle_send,
	[RT_IB_MAD_SEND_DONE_HANDLER] = handle_send_done,
	[RT_IB_MAD_RECV_DONE_HANDLER] = handle_recv,
	[RT_IB_MAD_SEND_ERR] = handle_probed_post_error,
	[RT_IB_MAD_TIMEOUT] = handle_probed_timeout,
};

void mad_infer_stock_outcome(struct mad_tracker *tracker, struct mad_entry *entry, u64 now)
{
	const bool *enabled = tracker->base.capture->enabled;
	struct mad_txn *txn = &entry->txn;
	u64 elapsed = now > txn->time.sent ? now - txn->time.sent : 0;

	if (mad_get_completion_delay(tracker, entry, now)) {
		txn->stalled = elapsed;
		if (elapsed >= MAD_STUCK_NS && !txn->gap)
			txn->outcome = MAD_STUCK;
	} else if (txn->time.answered) {
		txn->outcome = mad_get_response_outcome(txn);
	} else if (has_send_error(txn)) {
		txn->outcome = MAD_FAILED;
	} else if (txn->expects_response && entry->last_attempt &&
		   elapsed >= get_response_timeout_ns(entry) &&
		   enabled[RT_IB_MAD_RECV_DONE_HANDLER] && !txn->gap) {
		txn->outcome = MAD_TIMEOUT;
	}
	tracker->unread_timeouts +=
		entry->from_umad && (txn->outcome == MAD_TIMEOUT || txn->outcome == MAD_FAILED);
	txn->open &= txn->outcome == MAD_UNKNOWN || txn->outcome == MAD_STUCK;
}
