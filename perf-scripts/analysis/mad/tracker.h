/* SPDX-License-Identifier: GPL-2.0-only */
/* What the handlers of patched and of stock MAD events share. */
#ifndef ANALYSIS_MAD_TRACKER_H
#define ANALYSIS_MAD_TRACKER_H

#include "analysis/mad/mad.h"
#include "analysis/tracker_base.h"
#include "util/hash.h"

/* Sizes of the direct-mapped caches that carry context from an earlier event to a send. */
#define CACHE_SLOTS 256
#define PEER_SLOTS 16384

/* After a loss, a send with no event for this long has probably lost its ib_mad_done. */
#define LOST_COMPLETION_NS (120 * NSEC_PER_SEC)

enum mad_index {
	BY_SEND, /* patched: buffer and TID; or for a CM message, TID and type until then.  Stock: TID. */
	BY_TID,	 /* those that a response, or on stock any event, may join */
	BY_CONN, /* patched: the CM's local ID */
	MAD_INDEX_COUNT
};

struct mad_entry {
	struct tracker_node node;
	struct mad_txn txn;
	struct hash_node nodes[MAD_INDEX_COUNT];
	bool indexed[MAD_INDEX_COUNT];

	u64 expires;	       /* time at which it is finished; 0: an event will finish it */
	u64 interval;	       /* stock: the last measured time between two sends */
	u32 jiffies;	       /* stock: the timeout */
	bool in_device;	       /* handed to the device, with no completion yet */
	bool timeout_extended; /* patched: an MRA changed its timeout, and no event says to what */
	bool segmented;	       /* patched: sent with RMPP, whose timers are its own */
	bool timed_out;	       /* patched: ib_mad_timeout was seen */
	bool reposted;	       /* patched: after it was flushed by the error of another send */
	bool last_attempt;     /* stock */
	bool from_umad;	       /* stock */
};

struct cached_cm_send {
	u64 tid;
	u32 local_id;
	u16 msg;
};

struct cached_peer {
	const struct capture *capture;
	u32 local_id;
	u32 lid;
	u8 gid[16];
};

struct cached_task {
	u64 send_key; /* in BY_TID, of its last send */
	u32 tid;
	bool wrote, routed;
	u32 low_tid;
	u32 timeout_ms;
	bool has_gid;
	u8 gid[16];
	struct rt_route route;
};

struct device_name {
	struct hash_node node;
	char name[RT_DEV_MAX];
};

struct mad_tracker {

	struct tracker_base base;
	struct mad_hooks hooks;
	void *ctx;
	TAILQ_HEAD(, tracker_node) free_entries;
	struct hash indexes[MAD_INDEX_COUNT];
	struct hash device_names; /* by device index, from the recorder's events */
	u64 last_wc_error_time; /* patched: of a send completion with an error other than a flush */
	u64 unread_timeouts; /* stock: umad requests that were finished before ib_umad_read_send */
	bool patched;
	bool cm_posts_filtered; /* CM messages are known to have an ib_mad_done, and seem to have no post */
	struct cached_cm_send cm_sends[CACHE_SLOTS];
	struct cached_task tasks[CACHE_SLOTS];
	struct cached_peer peers[PEER_SLOTS];
};

static inline struct mad_entry *mad_get_entry(struct hash_node *node, enum mad_index index)
{
	return hash_entry(node ? node - index : NULL, struct mad_entry, nodes);
}

/* The newest entry that has @key, and the next older with the same key; or NULL. */
static inline struct mad_entry *mad_find_entry(const struct mad_tracker *tracker,
					       enum mad_index index, u64 key)
{
	return mad_get_entry(hash_find(&tracker->indexes[index], key), index);
}

static inline struct mad_entry *mad_find_older_entry(const struct mad_entry *entry,
						     enum mad_index index)
{
	return mad_get_entry(hash_find_older(&entry->nodes[index]), index);
}

struct mad_entry *mad_create_entry(struct mad_tracker *tracker, const struct origin *origin,
				   const struct rt_event *event);
void mad_set_sender(struct mad_txn *txn, const struct origin *origin);
void mad_index_entry(struct mad_tracker *tracker, struct mad_entry *entry, enum mad_index index,
		     u64 key);
void mad_unindex_entry(struct mad_tracker *tracker, struct mad_entry *entry, enum mad_index index);
void mad_finish_entry(struct mad_tracker *tracker, struct mad_entry *entry);

/* A lower bound on how long the send completion of @entry is overdue at @now; 0 if unproven. */
u64 mad_get_completion_delay(const struct mad_tracker *tracker, const struct mad_entry *entry,
			     u64 now);

struct mad_header {
	u32 port;
	u8 mgmt_class;
	u8 method;
	u16 attr_id;
};

#define MAD_HEADER(mad) \
	(&(struct mad_header){ mad->port, mad->mgmt_class, mad->method, mad->attr_id })

/* Whether a received MAD that has the TID of @txn is its response. */
bool mad_is_response_to(const struct mad_header *mad, const struct mad_txn *txn);

static inline enum mad_outcome mad_get_response_outcome(const struct mad_txn *txn)
{
	return txn->status ? MAD_ERROR : MAD_ANSWERED;
}

static inline void mad_set_expiry(struct mad_tracker *tracker, struct mad_entry *entry, u64 time)
{
	entry->expires = time;
	tracker->base.may_expire = true;
}

/* Indexed by enum rt_kind; NULL for an event that is ignored. */
typedef void (*mad_event_handler)(struct mad_tracker *tracker, const struct origin *origin,
				  const struct rt_event *event);
extern const mad_event_handler mad_patched_handlers[RT_NR_KINDS], mad_stock_handlers[RT_NR_KINDS];

/* Stores the device name that the recorder's @event gives for an index. */
void mad_handle_device(struct mad_tracker *tracker, const struct origin *origin,
		       const struct rt_event *event);

/* Passes @event to the agent_event hook. */
void mad_forward_event(struct mad_tracker *tracker, const struct origin *origin,
		       const struct rt_event *event);

/* Set the outcome that the events up to @now prove, for an @entry that no event finished. */
void mad_infer_patched_outcome(struct mad_tracker *tracker, struct mad_entry *entry, u64 now);
void mad_infer_stock_outcome(struct mad_tracker *tracker, struct mad_entry *entry, u64 now);

#endif
