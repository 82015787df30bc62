/* SPDX-License-Identifier: GPL-2.0-only */
/* A MAD transaction, and the tracker that builds such records from events. */
#ifndef ANALYSIS_MAD_MAD_H
#define ANALYSIS_MAD_MAD_H

#include "analysis/filter.h"
#include "decode/decode.h"
#include "input/capture.h"

/* Reading stops when more transactions than this are open at once. */
#define MAD_MAX_OPEN 500000

/* A device completes a send in microseconds.  After this long, the outcome is MAD_STUCK. */
#define MAD_STUCK_NS (2 * NSEC_PER_SEC)

#define MAD_NO_STATE 0xff
#define MAD_NO_DROP 0xff

enum mad_outcome : u8 {
	MAD_UNKNOWN,
	MAD_ANSWERED,
	MAD_ERROR, /* answered, with a status other than success */
	MAD_SENT,  /* no response was expected */
	MAD_TIMEOUT,
	MAD_CANCELLED,
	MAD_FAILED,  /* it could not be sent */
	MAD_STUCK,   /* the device had not completed it when the capture ended */
	MAD_DROPPED, /* a received MAD that was dropped, and matches no traced request */
	MAD_OUTCOMES
};

/* Ends with NULL. */
extern const char *const mad_outcome_names[MAD_OUTCOMES + 1];

/* Nanoseconds on the host's clock; 0 for what did not happen or was not captured. */
struct mad_times {
	u64 first; /* event */
	u64 posted;
	u64 sent; /* last handed to the device, or to the backlog */
	u64 answered;
	u64 dropped; /* a response was first dropped */
	u64 last;    /* event, excluding a late response */
};

/* One send with its resends and its response, or one dropped MAD. */
struct mad_txn {
	const struct capture *capture;
	struct mad_times time;
	u64 tid;
	u64 queued;	 /* ns in the agent's backlog */
	u64 stalled;	 /* the longest wait for a send completion, in ns */
	u32 pid;	 /* 0 if unknown */
	u32 dev_index;	 /* stock events name no device */
	u32 attr_mod;	 /* valid if @has_address */
	u32 lid;	 /* of the peer; 0 on RoCE */
	u32 timeout_ms;	 /* 0 if none, or unknown */
	u32 retries;	 /* resends */
	u32 depth;	 /* of the backlog when it joined, or 0 */
	u32 cm_local_id; /* the connection that sent it, or 0 */
	s32 err;	 /* a negative errno, or 0 */
	u16 attr_id;
	u16 response_attr_id; /* valid if answered */
	u16 status;	      /* of the response, or of the MAD itself if it is one */
	u16 wc_status;	      /* enum rt_wc_status: the first error, if any */
	u8 port;
	u8 mgmt_class;
	u8 method;
	enum mad_outcome outcome;
	u8 state;		 /* enum rt_mad_state, or MAD_NO_STATE */
	u8 drop;		 /* enum rt_mad_drop, or MAD_NO_DROP */
	u8 previewed_cause;	 /* what mad_tracker_preview()'s callback returned, or 0 */
	u8 rmpp_status;		 /* of the STOP or ABORT that ended it, or 0 */
	bool has_patched_events; /* built from the patched kernel's events */
	bool has_address;	 /* so it has a LID, GID or route, if the fabric uses them */
	bool has_route;
	bool expects_response;
	bool blocked_destroy; /* cm_destroy_id() timed out waiting for it */
	bool evicted; /* too many open sends had its key, so its later events were not joined */
	bool open;    /* when the capture ended */
	bool gap;     /* events were lost in its lifetime */
	char dev[32]; /* "" if unknown; like @comm, not safe to print unescaped */
	char comm[16];
	u8 gid[16];
	struct rt_route route;
};

struct mad_hooks {
	/* Once for each transaction: when nothing can change it, or the capture ends. */
	void (*done)(void *ctx, const struct mad_txn *txn);

	/* Optional: an event of an agent, a umad file or a cm_id that is part of no transaction. */
	void (*agent_event)(void *ctx, const struct origin *origin, const struct rt_event *event);

	/* Optional: a capture has ended, and all its transactions are done. */
	void (*ended)(void *ctx);

	bool skip_late_responses; /* report a timeout at once, without waiting for a late response */
};

struct mad_tracker;

struct mad_tracker *mad_tracker_create(const struct mad_hooks *hooks, void *ctx);

/* For a live capture: visit each open transaction that has an outcome by @now, or has hung. */
void mad_tracker_preview(struct mad_tracker *tracker, u64 now,
			 u8 (*visit)(void *ctx, const struct mad_txn *txn));

/* Returns the hooks' context. */
void *mad_tracker_free(struct mad_tracker *tracker);

/* Takes a struct mad_tracker as its context. */
extern const struct sink mad_tracker_sink;

/* Visits the transactions that have no outcome yet, oldest first, with @stalled as at @now. */
void mad_tracker_visit_open(const struct mad_tracker *tracker, u64 now,
			    void (*visit)(void *ctx, const struct mad_txn *txn), void *ctx);

/* Fills the members of a zeroed @txn that the first @event of a transaction determines. */
void mad_init_txn(const struct mad_tracker *tracker, struct mad_txn *txn, u64 time,
		  const struct rt_event *event);

/* From the post to the response, resends and backlog included; -1 if unknown. */
static inline s64 mad_get_latency(const struct mad_txn *txn)
{
	return txn->time.posted && txn->outcome <= MAD_ERROR && txn->time.answered
		       ? (s64)(txn->time.answered - txn->time.posted)
		       : -1;
}

/* False for MAD_NO_DROP, and for the drops that occur on a healthy fabric. */
bool mad_is_error_drop(u8 reason);

static inline bool mad_has_gid(const struct mad_txn *txn)
{
	static const u8 none[sizeof(txn->gid)];

	return memcmp(txn->gid, none, sizeof(none)) != 0;
}

/* The drop reason, status or errno of @txn, or nothing. */
void mad_put_detail(struct rt_text *text, const struct mad_txn *txn);

/* "route 0,1,3", "LID 5" or a GID. Nothing if the trace does not say. */
void mad_put_peer(struct rt_text *text, const struct mad_txn *txn);

/* "mlx5_0:1", or "#0:1" where only the device's index is known. */
void mad_put_port(struct rt_text *text, const struct mad_txn *txn);

/* @name, or else @value in hexadecimal. */
void mad_put_code(struct rt_text *text, const char *name, unsigned int value);

/* "SubnAdm Get(PathRecord)" */
void mad_put_operation(struct rt_text *text, u8 mgmt_class, u8 method, u16 attr_id);

/* Compare @txn with @filter, in which its outcome has the index @outcome. */
enum filter_result mad_compare_txn(const struct filter *filter, const struct mad_txn *txn,
				   unsigned int outcome);

#endif
