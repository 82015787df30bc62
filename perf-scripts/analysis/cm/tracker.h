/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Internals of the connection tracker.  Each file calls only those after it: tracker.c,
 * the *_events.c readers of the trace systems, retire.c, classify.c, then the rest.
 *
 * An outcome is taken from an event that states it wherever there is one.  One that rests on
 * a missing event is marked @inferred, and is withdrawn if events were lost.
 */
#ifndef ANALYSIS_CM_TRACKER_H
#define ANALYSIS_CM_TRACKER_H

#include <sys/queue.h>

#include "analysis/cm/conn.h"
#include "analysis/gaps.h"
#include "analysis/hosts.h"
#include "decode/decode.h"
#include "util/hash.h"

#define TASK_SLOTS 8192
#define QUEUE_SIZE 16

/* After an orderly disconnect, a later connection than this is unrelated. */
#define RECONNECT_TIMEOUT_NS (60 * NSEC_PER_SEC)

struct endpoint {
	alignas(64) struct hash_node by_id;
	struct hash_node by_addr;
	bool has_id : 1, has_addr : 1; /* in the two tables */
	bool ib : 1;		       /* not iWARP */
	bool iwarp : 1; /* a request that is known to be iWARP; @ib and this may both be false */
	bool predates_capture : 1; /* began before the capture */
	bool destroy_pending : 1;  /* destroyed, but an ib_cma event may follow */
	bool is_send_error : 1;	   /* an icm_mad_send_err that no ID has claimed */
	bool inferred : 1;
	bool has_kernel_owner : 1; /* by the snapshot; conn.comm is then the module */
	bool was_used_by_task : 1; /* with @has_kernel_owner: by a task that is no worker */
	bool is_stale : 1;	   /* a new request for the peer's QP made the core disconnect it */
	bool awaits_drep : 1;
	bool is_last_attempt : 1; /* by a probe: its message will not be resent again */
	bool is_held : 1;	  /* see disconnects.c */
	bool awaits_successor : 1;
	bool has_cm_id_key : 1; /* @by_id is hashed by get_cm_id_key(); see find_remapped() */
	bool has_unconfirmed_reject
		: 1;	/* conn.issuer and conn.reject_reason, if nothing refutes it */
	u16 resent_msg; /* enum rt_cm_msg of the last retransmitted message */
	enum conn_cause previewed_cause; /* see conn_tracker_preview() */
	struct conn conn;
	union {
		TAILQ_ENTRY(endpoint) link;
		SLIST_ENTRY(endpoint) free_link;
	};
	struct endpoint *local_peer; /* the other endpoint, if it is on this host and not retired */
	const struct endpoint *successor; /* with conn.time.reconnect; may have been reused */
	u64 observed_until; /* a loss of events until this time withdraws a disconnect's cause */
};

TAILQ_HEAD(endpoint_list, endpoint);

/* What a probe saw of the call into ib_cm or rdma_ucm that a task is making. */
struct probed_call {
	u64 service_id;
	u32 local_id; /* 0 without BTF */
	s32 err;
	u16 kind; /* RT_NONE if there is none */
	u16 status;
	u16 private_data_len;
	enum conn_issuer issuer;
	u8 private_data[RT_PRIVATE_DATA_MAX];
};

/* A task's last event.  On a stock kernel, nothing else joins the layers. */
struct task {
	u64 epoch;
	u64 serial;
	struct endpoint *endpoint;
	u32 tid;
	u32 local_id, remote_id;
	u16 kind;
	bool ib, sidr; /* of the request that it is handling */
	char dev[32];

	/* The ID of cm_disconnect or cm_id_destroy, if @kind is one of them and @endpoint is NULL. */
	bool has_cm_id;
	u32 cm_id;
	struct rt_addr src, dst;

	struct probed_call call; /* since that event */
};

/* A REQ that has arrived and is queued for a worker, which will give it an ID. */
struct queued_request {
	struct hash_node node;
	u64 time, tid;
};

struct queued_event {
	const struct hash *table;
	u64 key;
	struct origin origin;
	struct rt_event ev;
};

typedef void (*event_handler_fn)(struct conn_tracker *tracker, const struct rt_event *ev);

struct conn_tracker {
	struct hash by_id, by_addr;
	const struct capture *capture;
	const struct origin *origin;
	u64 now;
	bool patched;	 /* this capture has ib_cm events */
	bool is_ending;	 /* the reader has stopped */
	bool is_sampled; /* consecutive events of a task are unrelated */
	bool seen[RT_NR_KINDS];
	event_handler_fn handlers[RT_NR_KINDS]; /* NULL for an event that is ignored */
	struct endpoint_list open, destroy_pending, held, inferred;
	SLIST_HEAD(, endpoint) free_list;
	struct slab *slabs;
	size_t count, held_count, inferred_count;
	u64 serial, unconnected;
	u64 cm_id_key_serial; /* the newest endpoint that find_remapped() has indexed */
	u64 epoch;	      /* changes when tasks' last events can no longer be trusted */
	u64 preview_time;     /* of the last scan by conn_tracker_preview() */
	u64 gap_end;	      /* when it must change again, since a loss may be announced early */
	struct task *tasks;
	struct hash queued_requests, send_failures, recoveries, snapshot;
	struct hash held_by_id, held_by_hosts;
	struct hash requests_by_remote_id, requests_by_tid; /* see probe_events.c */
	u64 send_error_time;				    /* of the last icm_mad_send_err */
	struct conn_counts counts; /* those that are not in @client_counts */
	struct hash client_counts;
	struct gaps gaps;
	struct hosts *hosts;
	struct endpoint_join *join;
	bool is_joined;
	struct conn_hooks hooks;
	void *ctx;
	unsigned int queued, tracked;
	struct queued_event queue[QUEUE_SIZE];
};

void track_ib_cm(struct conn_tracker *tracker, const struct rt_event *ev);
void track_ib_cma(struct conn_tracker *tracker, const struct rt_event *ev);
void track_cma(struct conn_tracker *tracker, const struct rt_event *ev);
void track_send_completion(struct conn_tracker *tracker, const struct rt_event *ev);
void endpoint_apply_send_failures(const struct conn_tracker *tracker, struct endpoint *endpoint);
void clear_queued_requests(struct conn_tracker *tracker);

void conn_set_request_path(struct conn *conn, const struct rt_cm *cm);

void track_probe(struct conn_tracker *tracker, const struct rt_event *ev);
void track_probed_resend(struct conn_tracker *tracker, const struct rt_cm *cm);
bool has_message_probes(const struct conn_tracker *tracker);
void endpoint_apply_received_request(struct conn_tracker *tracker, struct endpoint *endpoint);
enum conn_issuer endpoint_apply_reject_call(struct endpoint *endpoint,
					    const struct probed_call *call,
					    enum conn_issuer issuer);
void endpoint_apply_sidr_call(struct conn_tracker *tracker, struct endpoint *endpoint,
			      const struct task *task);
void remove_received_request(struct conn_tracker *tracker, u32 remote_id);
void clear_received_requests(struct conn_tracker *tracker);

void endpoint_adopt_caller(struct conn_tracker *tracker, struct endpoint *endpoint);

void snapshot_add_id(struct conn_tracker *tracker, const struct rt_event *ev);
void snapshot_apply(const struct conn_tracker *tracker, struct endpoint *endpoint);

void counts_add_record(struct conn_tracker *tracker, const struct conn *conn);
void counts_merge(struct conn_tracker *tracker, struct conn_tracker *source);

void recoveries_add_failure(struct conn_tracker *tracker, const struct conn *conn);
void recoveries_add_success(struct conn_tracker *tracker, const struct conn *conn);

bool disconnects_needs_hold(const struct endpoint *endpoint);
void disconnects_hold(struct conn_tracker *tracker, struct endpoint *endpoint);
void disconnects_unhold(struct conn_tracker *tracker, struct endpoint *endpoint);
void disconnects_add_successor(struct conn_tracker *tracker, const struct endpoint *successor);
void disconnects_apply_message(struct conn_tracker *tracker, struct endpoint *endpoint, u16 msg,
			       u64 time);
bool disconnects_is_decided(const struct conn_tracker *tracker, const struct endpoint *endpoint);
void disconnects_classify(struct conn_tracker *tracker, struct endpoint *endpoint);

/* Apply a DREQ or DREP, @msg, that arrived for @local_id.  Return false if no endpoint has that ID. */
bool endpoint_receive_disconnect(struct conn_tracker *tracker, u32 local_id, u16 msg, u64 time);
void endpoint_apply_gaps(const struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_release_decided(struct conn_tracker *tracker);
void endpoint_release_expired(struct conn_tracker *tracker);
void endpoint_retire_all(struct conn_tracker *tracker);
void endpoint_find_old_peer(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_set_disconnect(struct conn_tracker *tracker, struct endpoint *endpoint,
			     enum conn_initiator initiator);

struct endpoint *endpoint_create(struct conn_tracker *tracker);
void endpoint_set_id(struct conn_tracker *tracker, struct endpoint *endpoint, u32 local_id);
void endpoint_unhash_id(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_unhash_address(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_set_device(struct endpoint *endpoint, const char *dev);
void endpoint_set_owner(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_set_local_peer(struct endpoint *passive, struct endpoint *active);
void endpoint_find_local_peer(struct conn_tracker *tracker, struct endpoint *passive);
void endpoint_set_stale(struct conn_tracker *tracker, struct endpoint *endpoint, u32 old_local_id);
void endpoint_defer_retire(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_retire(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_discard(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_unlink(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_free(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_free_slabs(struct conn_tracker *tracker);
bool endpoint_is_auxiliary(const struct conn_tracker *tracker, const struct endpoint *endpoint);
void endpoint_retire_expired(struct conn_tracker *tracker);
void endpoint_release_inferred(struct conn_tracker *tracker, size_t keep);

/* Each keeps the first value.  endpoint_set_cause() returns false if a cause was already set. */
void endpoint_set_outcome(struct conn_tracker *tracker, struct endpoint *endpoint,
			  enum conn_outcome outcome);
bool endpoint_set_cause(struct conn_tracker *tracker, struct endpoint *endpoint,
			enum conn_cause cause);

u16 get_pending_message(unsigned int state);
void endpoint_set_state(struct conn_tracker *tracker, struct endpoint *endpoint,
			enum rt_cm_state state);
void endpoint_infer_role(struct endpoint *endpoint, enum rt_cm_state state);
void endpoint_apply_reject(struct conn_tracker *tracker, struct endpoint *endpoint,
			   enum conn_issuer issuer, u16 reason);
void endpoint_apply_sidr_reply(struct conn_tracker *tracker, struct endpoint *endpoint,
			       enum conn_issuer issuer, u16 status);
void endpoint_apply_timeout(struct conn_tracker *tracker, struct endpoint *endpoint,
			    enum rt_cm_state state);
void endpoint_apply_resend(struct endpoint *endpoint, const struct rt_cm *cm);
void endpoint_detect_wrong_address(const struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_apply_send_error(struct conn_tracker *tracker, struct endpoint *endpoint, u16 msg,
			       s32 err);
void endpoint_apply_failed_completion(struct conn_tracker *tracker, struct endpoint *endpoint);
void endpoint_finalize(struct conn_tracker *tracker, struct endpoint *endpoint);

static inline struct endpoint *endpoint_find_by_id(const struct conn_tracker *tracker, u32 local_id)
{
	return hash_entry(hash_find(&tracker->by_id, local_id), struct endpoint, by_id);
}

/* An rdma_cm event that is a failure although its status is 0. */
static inline bool is_unsolicited_event(u16 event)
{
	return event == RT_EV_ADDR_CHANGE || event > RT_EV_INTERNAL;
}

/* The key in @by_addr.  AF_IB addresses have no port, so cm.id must tell those IDs apart. */
static inline u64 get_address_key(const struct rt_cma *cma)
{
	return hash_address_pair(&cma->src, &cma->dst) + (cma->dst.port ? 0 : cma->cm_id);
}

static inline struct endpoint *endpoint_find_held(const struct conn_tracker *tracker, u32 local_id)
{
	return hash_entry(hash_find(&tracker->held_by_id, local_id), struct endpoint, by_id);
}

static inline u16 get_message_bit(u16 msg)
{
	return msg >= RT_MSG_REQ && msg <= RT_MSG_APR ? 1U << (msg - RT_MSG_REQ) : 0;
}

static inline void set_time_once(u64 *time, u64 now)
{
	if (!*time)
		*time = now;
}

static inline bool is_recorded(const struct conn_tracker *tracker, enum rt_kind kind)
{
	return tracker->seen[kind] || tracker->capture->enabled[kind];
}

/* The running task's slot, emptied if it holds another task's event or an untrusted one. */
static inline struct task *get_current_task(const struct conn_tracker *tracker)
{
	struct task *task = &tracker->tasks[tracker->origin->tid % TASK_SLOTS];

	if (task->tid != tracker->origin->tid || task->epoch != tracker->epoch) {
		task->tid = tracker->origin->tid;
		task->epoch = tracker->epoch;
		task->kind = RT_NONE;
		task->call.kind = RT_NONE;
		task->has_cm_id = false;
		task->endpoint = NULL;
	}
	return task;
}

static inline void task_set_last_event(struct task *task, enum rt_kind kind,
				       struct endpoint *endpoint)
{
	task->kind = kind;
	task->call.kind = RT_NONE;
	task->has_cm_id = false;
	task->endpoint = endpoint;
	task->serial = endpoint ? endpoint->conn.serial : 0;
}

/* The endpoint of the task's last event, if that was a @kind and it still exists. */
static inline struct endpoint *task_get_endpoint(const struct task *task, enum rt_kind kind)
{
	if (task->kind != kind || !task->endpoint || task->endpoint->conn.serial != task->serial)
		return NULL;
	return task->endpoint;
}

#endif
