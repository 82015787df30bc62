// SPDX-License-Identifier: GPL-2.0-only
/* Creation, indexing and expiry of MAD records, for both stock and patched events. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/mad/tracker.h"

#define METHOD_SEND 0x03

/* Only this many of the sends that share a key can be found by it, which bounds every search. */
#define SAME_KEY_MAX 128

const char *const mad_outcome_names[MAD_OUTCOMES + 1] = {
	[MAD_UNKNOWN] = "unknown", [MAD_ANSWERED] = "answered", [MAD_ERROR] = "error",
	[MAD_SENT] = "sent",	   [MAD_TIMEOUT] = "timeout",	[MAD_CANCELLED] = "cancelled",
	[MAD_FAILED] = "failed",   [MAD_STUCK] = "stuck",	[MAD_DROPPED] = "dropped",
};

static const char *get_device_name(const struct mad_tracker *tracker, u32 dev_index)
{
	struct device_name *device =
		hash_entry(hash_find(&tracker->device_names, dev_index), struct device_name, node);

	return device ? device->name : "";
}

void mad_handle_device(struct mad_tracker *tracker,
		       const struct origin *origin __attribute__((unused)),
		       const struct rt_event *event)
{
	struct device_name *device = xcalloc(1, sizeof(*device));

	memcpy(device->name, event->dev, sizeof(device->name));
	hash_add(&tracker->device_names, &device->node, event->recorder.dev_index);
}

void mad_init_txn(const struct mad_tracker *tracker, struct mad_txn *txn, u64 time,
		  const struct rt_event *event)
{
	txn->capture = tracker->base.capture;
	txn->time.first = time;
	txn->time.last = time;
	if (event->layer == RT_LAYER_CM) {
		txn->tid = event->cm.tid;
		txn->port = event->cm.port;
		txn->mgmt_class = RT_CLASS_CM;
		txn->method = METHOD_SEND;
		txn->attr_id = event->cm.msg;
	} else {
		txn->tid = event->mad.tid;
		txn->dev_index = event->mad.dev_index;
		txn->port = event->mad.port;
		txn->mgmt_class = event->mad.mgmt_class;
		txn->method = event->mad.method;
		txn->attr_id = event->mad.attr_id;
	}
	txn->state = MAD_NO_STATE;
	txn->drop = MAD_NO_DROP;
	txn->has_patched_events = tracker->patched;
	memccpy(txn->dev,
		event->dev[0] || event->layer != RT_LAYER_MAD
			? event->dev
			: get_device_name(tracker, txn->dev_index),
		'\0', sizeof(txn->dev) - 1);
}

struct mad_entry *mad_create_entry(struct mad_tracker *tracker, const struct origin *origin,
				   const struct rt_event *event)
{
	struct mad_entry *entry = (struct mad_entry *)TAILQ_FIRST(&tracker->free_entries);

	if (entry) {
		TAILQ_REMOVE(&tracker->free_entries, &entry->node, link);
		memset(entry, 0, sizeof(*entry));
	} else {
		entry = xcalloc(1, sizeof(*entry));
	}
	tracker_base_add_record(&tracker->base, &entry->node);
	mad_init_txn(tracker, &entry->txn, origin->time, event);
	return entry;
}

void mad_set_sender(struct mad_txn *txn, const struct origin *origin)
{
	if (origin->interrupt)
		return;
	txn->pid = origin->pid;
	memccpy(txn->comm, capture_get_comm(txn->capture, origin->tid), '\0',
		sizeof(txn->comm) - 1);
}

void mad_index_entry(struct mad_tracker *tracker, struct mad_entry *entry, enum mad_index index,
		     u64 key)
{
	struct mad_entry *oldest = mad_find_entry(tracker, index, key);

	if (entry->indexed[index])
		return;
	for (int i = 1; oldest && i < SAME_KEY_MAX; i++)
		oldest = mad_find_older_entry(oldest, index);
	if (oldest) {
		oldest->txn.evicted = true;
		oldest->txn.gap = true;
	}
	if (oldest && oldest->txn.has_patched_events)
		mad_unindex_entry(tracker, oldest, index);
	else if (oldest)
		mad_finish_entry(tracker, oldest);
	hash_add(&tracker->indexes[index], &entry->nodes[index], key);
	entry->indexed[index] = true;
}

void mad_unindex_entry(struct mad_tracker *tracker, struct mad_entry *entry, enum mad_index index)
{
	if (entry->indexed[index])
		hash_remove(&tracker->indexes[index], &entry->nodes[index]);
	entry->indexed[index] = false;
}

static void apply_gaps(const struct mad_tracker *tracker, struct mad_txn *txn)
{
	u64 start = txn->time.first;

	/* A request whose post is not in the capture began before its first event. */
	if (!txn->time.posted && (txn->outcome != MAD_DROPPED || txn->method & RT_METHOD_RESP))
		start -= MIN(start, LOST_COMPLETION_NS);
	txn->gap |= gaps_overlap(&tracker->base.gaps, start, txn->time.last);
}

void mad_finish_entry(struct mad_tracker *tracker, struct mad_entry *entry)
{
	apply_gaps(tracker, &entry->txn);
	tracker->hooks.done(tracker->ctx, &entry->txn);
	for (int i = 0; i < MAD_INDEX_COUNT; i++)
		mad_unindex_entry(tracker, entry, i);
	tracker_base_remove_record(&tracker->base, &entry->node);
	TAILQ_INSERT_HEAD(&tracker->free_entries, &entry->node, link);
}

bool mad_is_response_to(const struct mad_header *mad, const struct mad_txn *txn)
{
	if (!txn->expects_response || mad->port != txn->port)
		return false;
	if (txn->mgmt_class != RT_CLASS_CM)
		return mad->method & RT_METHOD_RESP;

	/* Every CM message is a Send. An MRA only extends the timeout, and a REQ is no response. */
	return mad->mgmt_class == RT_CLASS_CM && mad->attr_id != txn->attr_id &&
	       mad->attr_id != RT_MSG_MRA && mad->attr_id != RT_MSG_REQ;
}

u64 mad_get_completion_delay(const struct mad_tracker *tracker, const struct mad_entry *entry,
			     u64 now)
{
	const struct mad_txn *txn = &entry->txn;
	const bool *enabled = tracker->base.capture->enabled;
	u64 elapsed = now > txn->time.sent ? now - txn->time.sent : 0;
	u64 timer = txn->timeout_ms * NSEC_PER_MSEC / 7 *
		    8; /* the kernel's timer wheel is that coarse */

	if (!txn->has_patched_events)
		return entry->in_device && enabled[RT_IB_MAD_SEND_DONE_HANDLER] ? elapsed : 0;
	if (txn->state != MAD_NO_STATE)
		return entry->in_device ? elapsed : 0;

	/* With no state events, the evidence is that the timer, which starts then, has not fired. */
	if (!txn->time.posted || txn->depth || entry->timeout_extended || entry->segmented ||
	    !enabled[RT_IB_MAD_DONE] || (timer && !enabled[RT_IB_MAD_RETRY]))
		return 0;
	/* Only the CM changes a timeout, and only for an MRA. */
	if (timer && txn->mgmt_class == RT_CLASS_CM && !enabled[RT_IB_MAD_MODIFY] &&
	    !enabled[RT_IB_CM_RECV])
		return 0;
	return elapsed >= timer + MAD_STUCK_NS ? elapsed - timer : 0;
}

static void infer_outcome(struct mad_tracker *tracker, struct mad_entry *entry, u64 now)
{
	entry->txn.gap |= gaps_overlap(&tracker->base.gaps, entry->txn.time.first,
				       MIN(now, entry->expires ?: now));
	if (entry->txn.outcome == MAD_UNKNOWN) {
		if (entry->txn.has_patched_events)
			mad_infer_patched_outcome(tracker, entry, now);
		else
			mad_infer_stock_outcome(tracker, entry, now);
	}
}

static void finalize_entry(struct mad_tracker *tracker, struct mad_entry *entry, u64 now)
{
	infer_outcome(tracker, entry, now);
	mad_finish_entry(tracker, entry);
}

static bool expire_entry(void *ctx, void *record, u64 now)
{
	struct mad_tracker *tracker = ctx;
	struct mad_entry *entry = record;
	u64 last = entry->txn.time.last;

	if (entry->expires > now)
		return true;
	if (entry->expires ||
	    (now > last + LOST_COMPLETION_NS && gaps_overlap(&tracker->base.gaps, last, now)))
		finalize_entry(tracker, entry, now);
	return false;
}

static void flush_entry(void *ctx, void *record, u64 now)
{
	struct mad_entry *entry = record;

	entry->txn.open = entry->txn.outcome == MAD_UNKNOWN;
	finalize_entry(ctx, entry, now);
}

struct mad_tracker *mad_tracker_create(const struct mad_hooks *hooks, void *ctx)
{
	static const struct tracker_ops ops = { "MADs", MAD_MAX_OPEN, 500 * NSEC_PER_MSEC,
						expire_entry, flush_entry };
	struct mad_tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker_base_init(&tracker->base, &ops);
	tracker->hooks = *hooks;
	tracker->ctx = ctx;
	TAILQ_INIT(&tracker->free_entries);
	return tracker;
}

void *mad_tracker_free(struct mad_tracker *tracker)
{
	struct tracker_node *node, *next;
	void *ctx = tracker->ctx;

	TAILQ_CONCAT(&tracker->free_entries, &tracker->base.records, link);
	for (node = TAILQ_FIRST(&tracker->free_entries); node; node = next) {
		next = TAILQ_NEXT(node, link);
		free(node);
	}
	for (int i = 0; i < MAD_INDEX_COUNT; i++)
		hash_clear(&tracker->indexes[i], NULL);
	free(tracker);
	return ctx;
}

void mad_forward_event(struct mad_tracker *tracker, const struct origin *origin,
		       const struct rt_event *event)
{
	if (tracker->hooks.agent_event)
		tracker->hooks.agent_event(tracker->ctx, origin, event);
}

static void detect_patches(struct mad_tracker *tracker, const struct capture *capture)
{
	tracker->patched = capture->enabled[RT_IB_MAD_POST] || capture->enabled[RT_IB_MAD_DONE];
	tracker->cm_posts_filtered = capture->from_recorder && tracker->patched;
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	struct mad_tracker *tracker = ctx;

	tracker_base_begin_capture(ctx, capture);
	tracker->last_wc_error_time = 0;
	tracker->unread_timeouts = 0;
	detect_patches(tracker, capture);
	memset(tracker->cm_sends, 0, sizeof(tracker->cm_sends));
	memset(tracker->tasks, 0, sizeof(tracker->tasks));
}

/* A patched kernel has both sets of events, and the stock ones are then redundant. */
static mad_event_handler get_handler(const struct mad_tracker *tracker, enum rt_kind kind)
{
	if (tracker->base.capture->probed[kind])
		return mad_stock_handlers[kind];
	return mad_patched_handlers[kind] ?: tracker->patched ? NULL : mad_stock_handlers[kind];
}

static bool accepts_event(void *ctx, const struct capture *capture, enum rt_kind kind)
{
	struct mad_tracker *tracker = ctx;

	detect_patches(tracker, capture); /* ib_core may be loaded late */
	if (kind == RT_IB_CM_CONNECT || kind == RT_IB_CM_SEND || kind == RT_IB_CM_RECV)
		return tracker->patched;
	if (get_handler(tracker, kind) == mad_forward_event)
		return tracker->hooks.agent_event;
	return get_handler(tracker, kind);
}

static void handle_event(void *ctx, const struct origin *origin, const struct rt_event *event)
{
	struct mad_tracker *tracker = ctx;
	mad_event_handler handler = get_handler(tracker, event->kind);

	if (!handler)
		return;
	tracker_base_advance_time(&tracker->base, origin->time);
	handler(tracker, origin, event);
}

static void end_capture(void *ctx, const struct capture *capture)
{
	struct mad_tracker *tracker = ctx;

	tracker_base_end_capture(ctx, capture);
	hash_clear(&tracker->device_names, free);
	if (tracker->hooks.ended)
		tracker->hooks.ended(tracker->ctx);
}

const struct sink mad_tracker_sink = {
	.begin = begin_capture,
	.accepts_event = accepts_event,
	.event = handle_event,
	.loss = tracker_base_handle_loss,
	.tick = tracker_base_handle_tick,
	.end = end_capture,
};

void mad_tracker_preview(struct mad_tracker *tracker, u64 now,
			 u8 (*visit)(void *ctx, const struct mad_txn *txn))
{
	struct mad_entry *entry;

	tracker_base_for_each(&tracker->base, entry) {
		struct mad_entry copy;

		if (entry->txn.previewed_cause ||
		    (entry->txn.outcome == MAD_UNKNOWN && !entry->txn.blocked_destroy &&
		     mad_get_completion_delay(tracker, entry, now) < FINDING_HUNG_NS))
			continue;
		copy = *entry;
		infer_outcome(tracker, &copy, now);
		apply_gaps(tracker, &copy.txn);
		entry->txn.previewed_cause = visit(tracker->ctx, &copy.txn);
	}
}

void mad_tracker_visit_open(const struct mad_tracker *tracker, u64 now,
			    void (*visit)(void *ctx, const struct mad_txn *txn), void *ctx)
{
	const struct mad_entry *entry;

	tracker_base_for_each(&tracker->base, entry) {
		struct mad_txn txn = entry->txn;

		txn.stalled = mad_get_completion_delay(tracker, entry, now);
		if (txn.outcome == MAD_UNKNOWN)
			visit(ctx, &txn);
	}
}
