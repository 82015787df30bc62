/* SPDX-License-Identifier: GPL-2.0-only */
/* One endpoint of a connection, and the tracker that builds such records from events. */
#ifndef ANALYSIS_CM_CONN_H
#define ANALYSIS_CM_CONN_H

#include "analysis/address.h"
#include "analysis/filter.h"
#include "decode/cm.h"
#include "input/capture.h"
#include "util/hash.h"

/* Reading a capture stops when more endpoints than this are open at once. */
#define CONN_MAX_OPEN 500000

/* A step that takes this long is reported.  It is rdma_cm's resend interval in mainline Linux. */
#define CONN_OVERDUE_NS (4 * NSEC_PER_SEC)

#define CONN_NO_STATE 0xff
#define CONN_MGMT_CLASS 7

/* A bit for each enum rt_cm_msg. */
#define CONN_MSG(name) (1U << (RT_MSG_##name - RT_MSG_REQ))

enum conn_role : u8 {
	CONN_ROLE_UNKNOWN,
	CONN_ACTIVE,
	CONN_PASSIVE,
};

/* Of the attempt to connect.  What happens later does not change it. */
enum conn_outcome : u8 {
	CONN_UNKNOWN,
	CONN_ESTABLISHED,
	CONN_REJECTED,
	CONN_TIMEOUT,
	CONN_ABANDONED, /* one endpoint closed it first */
	CONN_DROPPED,	/* this endpoint discarded the request, and the peer will resend it */
	CONN_FAILED,	/* a local error */
	CONN_OUTCOMES
};

/* The first failure that this endpoint's events prove. */
enum conn_cause : u8 {
	CAUSE_NONE,
#define CAUSE(id, ...) CAUSE_##id,
#include "analysis/cm/causes.def"
	CONN_CAUSES
};

/* Who sent the REJ, or the SIDR_REP with an error status. */
enum conn_issuer : u8 {
	CONN_BY_UNKNOWN,
	CONN_BY_CONSUMER,
	CONN_BY_CORE,
	CONN_BY_PEER,
};

/* Which endpoint began the disconnect. */
enum conn_initiator : u8 {
	CONN_INITIATOR_UNKNOWN,
	CONN_INITIATOR_LOCAL,
	CONN_INITIATOR_PEER,
};

/* Of a DREQ that this endpoint sent. */
enum conn_dreq_status : u8 {
	CONN_DREQ_NONE,	      /* none was sent, it was answered, or it is the record's cause */
	CONN_DREQ_IN_TRANSIT, /* sent as the capture ended */
	CONN_DREQ_PENDING,    /* no DREP, but it was not observed for long enough */
	CONN_DREQ_UNTRACED,   /* the capture lacks the event that shows a DREP */
	CONN_DREQ_UNANSWERED,
};

/* Nanoseconds on the host's clock; 0 for what did not happen or was not captured. */
struct conn_times {
	u64 last;    /* event */
	u64 state;   /* entered the current state */
	u64 request; /* REQ first sent or received */
	u64 reply;   /* REP or REJ sent or received */
	u64 outcome;
	u64 disconnect; /* DREQ first sent or received */
	u64 closed;	/* the disconnect completed or timed out */
	u64 fault;	/* the event that set @cause */
	u64 first;	/* event */
	u64 addr;	/* resolved */
	u64 route;	/* resolved */
	u64 reconnect;	/* the connection that replaced this one was established */
};

/* The other endpoint's state, as the captures show it. */
struct conn_peer {
	const struct capture *capture; /* where that endpoint is, or should have been; or NULL */
	u64 serial;		       /* its record; 0 if it was not found */
	u64 last;		       /* until when it was traced, on its own clock */
	u64 request, reply, outcome_time, disconnect, closed; /* as in struct conn_times */
	u16 sent, received;				      /* as in struct conn */
	enum conn_outcome outcome;
	enum conn_cause cause;
	enum conn_issuer issuer;
	enum conn_cause dropped; /* if it dropped this REQ at least once */
	bool has_patched_events, has_messages, open, gap;
	enum filter_result filter_result; /* of conn_compare_fields() */
	bool ambiguous;			  /* several records fit, so none was chosen */
	bool watched;  /* its capture would show this endpoint's unanswered message */
	bool answered; /* it sent a response while this endpoint still waited */
};

/* What most events touch comes first, to keep a storm's records in the cache. */
struct conn {
	u8 state; /* enum rt_cm_state, or CONN_NO_STATE */
	enum conn_role role;
	enum conn_outcome outcome;
	enum conn_cause cause;
	enum conn_issuer issuer;
	bool sidr;		 /* a datagram service look-up, not a connection */
	bool has_patched_events; /* built from ib_cm events, so it has every message */
	bool has_cm_id;
	u32 cm_id;		 /* rdma_cma's; valid if @has_cm_id */
	u32 local_id, remote_id; /* 0 if unknown, like @service_id and the QPNs */
	u16 sent, received;	 /* CONN_MSG() bits */
	struct conn_times time;
	u64 tid; /* of the REQ */
	u64 dreq_tid;
	u64 serial;	 /* unique in this run, and the same if the same files are read again */
	u32 pid;	 /* the consumer; 0 if only kernel workers were seen */
	u16 retries;	 /* messages resent; known if conn_has_messages() */
	u16 msg_retries; /* of those, how many were the last such message */
	u32 local_qpn, remote_qpn;

	const struct capture *capture;
	u64 service_id;
	struct rt_addr src, dst; /* this endpoint and its peer; family or port may be 0 */
	u8 local_gid[16], remote_gid[16];
	u32 remote_lid;
	u8 port;		 /* of the device */
	bool open;		 /* its ID still existed when the capture ended */
	bool gap;		 /* events were lost in its lifetime */
	bool is_kernel_consumer; /* only workers had used it when it was established */
	bool has_probe_events;	 /* built from stock events and probes, which show every message */
	enum conn_initiator initiator;
	enum conn_dreq_status dreq_status;
	char dev[32]; /* "" if unknown; like @comm, not safe to print unescaped */
	char comm[16];
	struct conn_peer peer;

	/* More about @cause. */
	s32 err;	   /* a negative errno, or 0 */
	u16 msg;	   /* the enum rt_cm_msg that it is about, or 0 */
	u16 reject_reason; /* the IBA number, or 0 */
	u16 detail;    /* a SIDR status, drop reason, completion status, state or rdma_cm event */
	u16 wc_status; /* of the last send of @msg that failed, or 0 */
	u16 failed_sends;    /* how many sends of @msg failed on this host */
	u8 private_data_len; /* 0 if none, or unknown */
	u8 private_data[RT_PRIVATE_DATA_MAX];
	u32 old_local_id; /* CAUSE_STALE: the connection that holds @remote_qpn */
	struct rt_addr
		related_addr; /* its peer; or, if @dst is unknown, that of the reconnection */
	u64 old_since;	      /* when @old_local_id was established */
};

struct conn_hooks {
	/*
	 * Once for each endpoint, when its ID is destroyed or the capture ends.  With
	 * @pair, from conn_tracker_finish().
	 */
	void (*done)(void *ctx, const struct conn *conn);

	/* Optional: at once, when @conn gets its outcome. */
	void (*outcome)(void *ctx, const struct conn *conn);

	bool pair; /* look for each endpoint's peer in the other captures; for several only */
	unsigned int shard_count; /* trackers that conn_tracker_join() will get, or 0 for one */

	/* Optional: if this returns false, @conn goes to done() at once, and unpaired, even with @pair. */
	bool (*needs_peer)(const struct conn *conn);
};

struct conn_tracker;

struct conn_tracker *conn_tracker_create(const struct conn_hooks *hooks, void *ctx);

/* Takes a struct conn_tracker as its context.  Give it to read_captures(), or call it from a sink. */
extern const struct sink conn_tracker_sink;

/*
 * For a live capture, after a tick: pass each endpoint whose cause is known, but whose ID still
 * exists, to done() now.  It is passed again only if its cause changes.
 */
void conn_tracker_preview(struct conn_tracker *tracker);

/* Pair endpoints across @trackers, which read consecutive ranges of the captures. */
void conn_tracker_join(struct conn_tracker *const trackers[], size_t count);

/* After the last capture. */
void conn_tracker_finish(struct conn_tracker *tracker);

/*
 * With @pair, once conn_tracker_finish() calls done(): a time on @capture, plus @offset, is within
 * @error of the time on the host returned.  That is the first capture that messages
 * connect @capture to, and may be @capture itself.
 */
const struct capture *conn_tracker_get_clock(const struct conn_tracker *tracker,
					     const struct capture *capture, s64 *offset,
					     u64 *error);

void conn_tracker_visit_captures(const struct conn_tracker *tracker,
				 void (*visit)(void *ctx, const struct capture *capture),
				 void *ctx);

/* The host's name, or its file's if that is missing or not unique.  Not safe to print. */
const char *conn_tracker_get_hostname(const struct conn_tracker *tracker,
				      const struct capture *capture);

/* How many IDs resolved a route and showed no attempt to connect.  They are not records. */
u64 conn_tracker_count_unconnected(const struct conn_tracker *tracker);

/* From the last failure of @conn's client and service to their next established connection, or -1. */
s64 conn_tracker_get_recovery_time(const struct conn_tracker *tracker, const struct conn *conn);

/* Of connections: two endpoints are one.  The first of several joined trackers has them all. */
struct conn_counts {
	u64 total;
	u64 established;
	u64 ended; /* of @established */
};

struct conn_counts conn_tracker_get_counts(const struct conn_tracker *tracker);

void conn_tracker_free(struct conn_tracker *tracker);

/* Visit the endpoints that are open now, oldest first. */
void conn_tracker_visit_open(const struct conn_tracker *tracker,
			     void (*visit)(void *ctx, const struct conn *conn), void *ctx);

/* NULL for CONN_ROLE_UNKNOWN, CAUSE_NONE and CONN_BY_UNKNOWN. */
const char *conn_get_role_name(enum conn_role role);
const char *conn_get_outcome_name(enum conn_outcome outcome);
const char *conn_get_cause_name(enum conn_cause cause);
const char *conn_get_issuer_name(enum conn_issuer issuer);

/* For a struct filter. */
extern const char *const conn_outcome_names[CONN_OUTCOMES + 1];
bool conn_matches_filter(const struct filter *filter, const struct conn *conn);

/* Compare @conn, but for its time and its outcome, with the filter of `why`. */
enum filter_result conn_compare_fields(const struct conn *conn);

bool conn_is_smbd(const struct conn *conn);

/* The cifs client tries one port for each kind of device, so one of the two always fails. */
bool conn_is_smbd_probe(const struct conn *conn);

/* The record has each message that the endpoint received or resent. */
static inline bool conn_has_messages(const struct conn *conn)
{
	return conn->has_patched_events || conn->has_probe_events;
}

/* It succeeded, but late. */
static inline bool conn_was_delayed(const struct conn *conn)
{
	return conn->cause == CAUSE_RESENT || conn->cause == CAUSE_SLOW_ANSWER ||
	       conn->cause == CAUSE_SLOW;
}

/* When the disconnect began, or 0.  iWARP shows only its end. */
static inline u64 conn_get_close_time(const struct conn *conn)
{
	return conn->time.disconnect ?: conn->time.closed;
}

/* It was established, and did not end with an orderly shutdown. */
static inline bool conn_is_loss_cause(enum conn_cause cause)
{
	return cause == CAUSE_RECONNECTED || cause == CAUSE_POSSIBLE_RECONNECT ||
	       cause == CAUSE_CONNECTION_LOST;
}

/* When this endpoint first sent @conn->msg, which had no response; 0 if unknown. */
u64 conn_get_unanswered_time(const struct conn *conn);

/* How long that wait lasted, or -1. */
s64 conn_get_wait(const struct conn *conn);

/* False for no address and for the wildcard, 0.0.0.0 or ::. */
bool conn_has_ip(const struct rt_addr *addr);

/* Fold the IP address of @addr, without its port, into the key @seed. */
static inline u64 hash_address_ip(u64 seed, const struct rt_addr *addr)
{
	u64 words[2];

	memcpy(words, addr->ip, sizeof(words));
	return hash_mix(hash_mix(seed, words[0]), words[1]);
}

/* If the role is unknown, the lower port is taken as the service's.  A listener has no peer port. */
static inline bool conn_is_server(const struct conn *conn)
{
	if (conn->role)
		return conn->role == CONN_PASSIVE;
	return conn->src.port && (conn->src.port < conn->dst.port || !conn_has_ip(&conn->dst));
}

static inline const struct rt_addr *conn_get_server(const struct conn *conn)
{
	return conn_is_server(conn) ? &conn->src : &conn->dst;
}

static inline const struct rt_addr *conn_get_client(const struct conn *conn)
{
	return conn_is_server(conn) ? &conn->dst : &conn->src;
}

#endif
