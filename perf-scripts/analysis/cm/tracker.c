// SPDX-License-Identifier: GPL-2.0-only
/* The connection tracker's sink: dispatches each event to the reader of its trace system. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cm/endpoint_join.h"
#include "analysis/cm/tracker.h"
#include "analysis/hosts.h"

/* With this many open endpoints, the records no longer fit the CPU cache. */
#define PREFETCH_MIN_ENDPOINTS 1024

static inline void dispatch_event(struct conn_tracker *tracker, const struct origin *origin,
				  const struct rt_event *ev)
{
	tracker->origin = origin;
	tracker->now = origin->time ?: 1;
	tracker->seen[ev->kind] = true;
	if (tracker->gap_end) {
		tracker->epoch += tracker->is_sampled || tracker->now >= tracker->gap_end;
		if (tracker->now >= tracker->gap_end)
			tracker->gap_end = 0;
	}
	tracker->handlers[ev->kind](tracker, ev);
}

static void drain_queue(struct conn_tracker *tracker, unsigned int keep)
{
	for (; tracker->queued - tracker->tracked > keep; tracker->tracked++) {
		const struct queued_event *next = &tracker->queue[tracker->tracked % QUEUE_SIZE];

		dispatch_event(tracker, &next->origin, &next->ev);
	}
}

/*
 * A storm's records do not fit the cache, and waiting for each would take most of the
 * time.  So events queue briefly while first the bucket and then the record is fetched.
 */
static void enqueue_event(struct conn_tracker *tracker, const struct origin *origin,
			  const struct rt_event *ev)
{
	struct queued_event *pending = &tracker->queue[tracker->queued++ % QUEUE_SIZE];
	bool cma = ev->layer == RT_LAYER_CMA;

	pending->origin = *origin;
	memcpy(&pending->ev, ev,
	       offsetof(struct rt_event, cm) + MAX(sizeof(ev->cm), sizeof(ev->cma)));
	pending->table = cma ? &tracker->by_addr : &tracker->by_id;
	pending->key = cma ? get_address_key(&ev->cma) : ev->cm.local_id ?: ev->cm.remote_id;
	if (pending->table->count)
		__builtin_prefetch(hash_get_bucket(pending->table, pending->key));

	pending = &tracker->queue[(tracker->queued - QUEUE_SIZE / 2) % QUEUE_SIZE];
	if (pending->table && pending->table->count) {
		uintptr_t node = (uintptr_t)*hash_get_bucket(pending->table, pending->key);

		__builtin_prefetch((void *)node);
		__builtin_prefetch((void *)(node + 64));
		__builtin_prefetch((void *)(node + 128));
	}
	drain_queue(tracker, QUEUE_SIZE - 1);
}

/* A stock kernel has no CM event for a DREP that arrives after its ID was destroyed. */
static void track_received_mad(struct conn_tracker *tracker, const struct rt_event *ev)
{
	/* The TID holds the ID, with its bytes swapped on a little-endian host. */
	u32 swapped_id = __builtin_bswap32(ev->mad.tid);
	u64 now = tracker->now;

	if (ev->mad.attr_id != RT_MSG_DREP || ev->mad.mgmt_class != CONN_MGMT_CLASS ||
	    endpoint_receive_disconnect(tracker, swapped_id, RT_MSG_DREP, now))
		return;
	drain_queue(tracker, 0);
	if (!endpoint_receive_disconnect(tracker, swapped_id, RT_MSG_DREP, now))
		endpoint_receive_disconnect(tracker, ev->mad.tid, RT_MSG_DREP, now);
}

/* The stock event has no communication ID, and so serves only together with the probes. */
static void track_sent_mad(struct conn_tracker *tracker, const struct rt_event *ev)
{
	const struct rt_mad *mad = &ev->mad;
	u64 now = tracker->now;

	if (mad->retries_left >= mad->retries || mad->mgmt_class != CONN_MGMT_CLASS)
		return;
	drain_queue(tracker, 0);
	tracker->now = now;
	track_probed_resend(tracker, &(struct rt_cm){ .tid = mad->tid,
						      .msg = mad->attr_id,
						      .retries = mad->retries - mad->retries_left,
						      .retries_left = mad->retries_left });
}

/* Return the function that tracks events of @kind in @capture, or NULL if they are not needed. */
static event_handler_fn select_handler(const struct capture *capture, enum rt_kind kind)
{
	/* ib_cm_recv replaces this, whichever MAD events the kernel has. */
	if (kind == RT_IB_MAD_RECV_DONE_HANDLER)
		return capture->enabled[RT_IB_CM_STATE] || capture->probed[RT_IB_CM_RECV]
			       ? NULL
			       : track_received_mad;
	if (kind == RT_IB_MAD_IB_SEND_MAD || kind == RT_IB_MAD_SEND_DONE_RESEND)
		return capture->probed[RT_IB_CM_RECV] ? track_sent_mad : NULL;
	if (capture->probed[kind] &&
	    (rt_get_layer(kind) == RT_LAYER_CM || kind == RT_CM_BACKLOG_FULL))
		return track_probe;
	if (rt_schemas[kind]->is_probe)
		return NULL;
	if (rt_is_superseded(kind, capture->enabled))
		return NULL;
	if (kind == RT_IB_MAD_SEND_ERR || kind == RT_IB_MAD_WC_ERR ||
	    kind == RT_IB_MAD_SEND_DONE_HANDLER)
		return track_send_completion;
	if (kind == RT_RDMATRACE_CM_ID)
		return snapshot_add_id;
	switch (rt_get_system(kind)) {
	case RT_SYSTEM_IB_CM:
		return track_ib_cm;
	case RT_SYSTEM_IB_CMA:
		return track_ib_cma;
	case RT_SYSTEM_RDMA_CMA:
		return track_cma;
	default:
		return NULL;
	}
}

static void handle_begin(void *ctx, const struct capture *capture)
{
	struct conn_tracker *tracker = ctx;

	tracker->capture = capture;
	tracker->patched = capture->enabled[RT_IB_CM_STATE];
	tracker->now = 0;
	tracker->is_sampled = false;
	tracker->is_ending = false;
	tracker->serial = (u64)capture->index << 40;
	tracker->epoch++;
	tracker->gaps.count = 0;
	tracker->gap_end = 0;
	tracker->send_error_time = 0;
	memset(tracker->seen, 0, sizeof(tracker->seen));
	for (int kind = 0; kind < RT_NR_KINDS; kind++)
		tracker->handlers[kind] = select_handler(capture, kind);
	hosts_begin(tracker->hosts, capture);
}

static bool accepts_event(void *ctx, const struct capture *capture, enum rt_kind kind)
{
	struct conn_tracker *tracker = ctx;

	/* ib_cm and rdma_cm may be loaded after the capture has begun. */
	tracker->patched |= capture->enabled[RT_IB_CM_STATE];
	tracker->handlers[kind] = select_handler(capture, kind);
	return tracker->handlers[kind];
}

/* Out of line, so that handle_event() saves no register.  Other layers' events bypass the queue. */
static __attribute__((noinline)) void handle_storm_event(struct conn_tracker *tracker,
							 const struct origin *origin,
							 const struct rt_event *ev)
{
	if (ev->layer != RT_LAYER_CM && ev->layer != RT_LAYER_CMA) {
		tracker->now = origin->time;
		tracker->seen[ev->kind] = true;
		tracker->handlers[ev->kind](tracker, ev);
	} else if (tracker->count >= PREFETCH_MIN_ENDPOINTS &&
		   tracker->count < CONN_MAX_OPEN - QUEUE_SIZE) {
		/* Not near the limit, which must stop the reader at the event that exceeds it. */
		enqueue_event(tracker, origin, ev);
	} else {
		drain_queue(tracker, 0);
		dispatch_event(tracker, origin, ev);
	}
}

static void handle_event(void *ctx, const struct origin *origin, const struct rt_event *ev)
{
	struct conn_tracker *tracker = ctx;

	if (!tracker->handlers[ev->kind])
		tracker->seen[ev->kind] = true;
	else if (tracker->count >= PREFETCH_MIN_ENDPOINTS || tracker->queued != tracker->tracked)
		handle_storm_event(tracker, origin, ev);
	else
		dispatch_event(tracker, origin, ev);
}

static void handle_loss(void *ctx, const struct loss *loss)
{
	struct conn_tracker *tracker = ctx;

	drain_queue(tracker, 0);
	gaps_add(&tracker->gaps, loss);
	tracker->is_sampled |= loss->reason == LOSS_SAMPLED;
	tracker->gap_end = MAX(tracker->gap_end, loss->to);
	tracker->epoch++;
}

static bool handle_tick(void *ctx, uint64_t now)
{
	struct conn_tracker *tracker = ctx;

	drain_queue(tracker, 0);
	if (now > tracker->now)
		tracker->now = now;
	endpoint_retire_expired(tracker);
	endpoint_release_expired(tracker);
	endpoint_release_inferred(tracker, 0);
	return true;
}

static void handle_end(void *ctx, const struct capture *capture)
{
	struct conn_tracker *tracker = ctx;
	bool sees_requests;

	tracker->is_ending = true;
	drain_queue(tracker, 0);
	if (capture->recorded_until > tracker->now)
		tracker->now = capture->recorded_until;
	endpoint_retire_all(tracker);
	clear_queued_requests(tracker);
	clear_received_requests(tracker);
	hash_clear(&tracker->snapshot, free);
	hash_clear(&tracker->send_failures, free);

	sees_requests = tracker->patched ? is_recorded(tracker, RT_IB_CM_CONNECT)
					 : is_recorded(tracker, RT_CM_EVENT_HANDLER) &&
						   is_recorded(tracker, RT_ICM_NO_LISTENER_ERR);
	hosts_end(tracker->hosts, capture, tracker->patched, sees_requests, &tracker->gaps);
}

const struct sink conn_tracker_sink = {
	.begin = handle_begin,
	.accepts_event = accepts_event,
	.event = handle_event,
	.loss = handle_loss,
	.end = handle_end,
	.tick = handle_tick,
};

struct conn_tracker *conn_tracker_create(const struct conn_hooks *hooks, void *ctx)
{
	struct conn_tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->hooks = *hooks;
	tracker->ctx = ctx;
	TAILQ_INIT(&tracker->open);
	TAILQ_INIT(&tracker->destroy_pending);
	TAILQ_INIT(&tracker->held);
	TAILQ_INIT(&tracker->inferred);
	tracker->tasks = xcalloc(TASK_SLOTS, sizeof(*tracker->tasks));
	tracker->hosts = hosts_create();
	if (hooks->pair)
		tracker->join = endpoint_join_create(hooks->shard_count ?: 1);
	return tracker;
}

void conn_tracker_join(struct conn_tracker *const trackers[], size_t count)
{
	struct endpoint_join *joins[count];

	for (size_t i = 0; i < count; i++) {
		joins[i] = trackers[i]->join;
		trackers[i]->is_joined = true;
		if (!i)
			continue;
		trackers[i]->hosts = hosts_merge(trackers[0]->hosts, trackers[i]->hosts);
		counts_merge(trackers[0], trackers[i]);
	}
	if (trackers[0]->join)
		endpoint_join_match(joins, count, trackers[0]->hosts);
}

void conn_tracker_finish(struct conn_tracker *tracker)
{
	if (!tracker->is_joined)
		conn_tracker_join(&tracker, 1);
	if (tracker->join)
		endpoint_join_emit(tracker->join, tracker->hosts, tracker->hooks.done,
				   tracker->ctx);
}

void conn_tracker_free(struct conn_tracker *tracker)
{
	endpoint_free_slabs(tracker);
	hash_clear(&tracker->by_id, NULL);
	hash_clear(&tracker->by_addr, NULL);
	hash_clear(&tracker->held_by_id, NULL);
	hash_clear(&tracker->held_by_hosts, NULL);
	hash_clear(&tracker->recoveries, free);
	hash_clear(&tracker->client_counts, free);
	hash_clear(&tracker->snapshot, free);
	clear_queued_requests(tracker);
	clear_received_requests(tracker);
	hash_clear(&tracker->send_failures, free);
	if (tracker->join)
		endpoint_join_free(tracker->join);
	hosts_free(tracker->hosts);
	free(tracker->tasks);
	free(tracker);
}

void conn_tracker_visit_open(const struct conn_tracker *tracker,
			     void (*visit)(void *ctx, const struct conn *conn), void *ctx)
{
	const struct endpoint *endpoint;

	TAILQ_FOREACH(endpoint, &tracker->open, link)
		if (!endpoint_is_auxiliary(tracker, endpoint))
			visit(ctx, &endpoint->conn);
}

const struct capture *conn_tracker_get_clock(const struct conn_tracker *tracker,
					     const struct capture *capture, s64 *offset, u64 *error)
{
	const struct host *host = hosts_get(tracker->hosts, capture);

	*offset = host->offset;
	*error = host->error;
	return host->reference;
}

void conn_tracker_visit_captures(const struct conn_tracker *tracker,
				 void (*visit)(void *ctx, const struct capture *capture), void *ctx)
{
	hosts_for_each(tracker->hosts, visit, ctx);
}

const char *conn_tracker_get_hostname(const struct conn_tracker *tracker,
				      const struct capture *capture)
{
	return hosts_get(tracker->hosts, capture)->name;
}

u64 conn_tracker_count_unconnected(const struct conn_tracker *tracker)
{
	return tracker->unconnected;
}
