/* SPDX-License-Identifier: GPL-2.0-only */
/* An SMB Direct socket, and the tracker that builds such records from events. */
#ifndef ANALYSIS_SMBDIRECT_SOCKET_H
#define ANALYSIS_SMBDIRECT_SOCKET_H

#include "decode/decode.h"
#include "input/capture.h"
#include "util/histogram.h"

/* Reading stops when more sockets than this are open at once. */
#define SMBD_MAX_OPEN 200000

/* Short waits for credits are how flow control works. One this long is a stall. */
#define SMBD_STALL_NS NSEC_PER_SEC

/* cifs tries this port first, and then 445. */
#define SMBD_IWARP_PORT 5445

#define SMBD_POOLS (RT_POOL_MR + 1)
#define SMBD_NO_STATUS 0xff

enum smbd_role : u8 {
	SMBD_ROLE_UNKNOWN,
	SMBD_CLIENT,
	SMBD_SERVER,
	SMBD_LISTENER,
};

enum smbd_outcome : u8 {
	SMBD_UNKNOWN,
	SMBD_OPEN,    /* connected or listening when the capture ended */
	SMBD_CLOSED,  /* in the ordinary way */
	SMBD_SKIPPED, /* cifs tried the port of a kind of device that does not lead there */
	SMBD_FAILED,  /* it never connected */
	SMBD_DROPPED, /* it was connected, and broke */
	SMBD_OUTCOMES
};

/* The first cause of the teardown. */
enum smbd_cause : u8 {
	SMBD_NO_CAUSE, /* no teardown, or the trace does not say */
	SMBD_LOCAL_CLOSE,
	SMBD_PEER_CLOSE,
	SMBD_NO_DEVICE,
	SMBD_ADDRESS, /* the address or route did not resolve */
	SMBD_REJECTED,
	SMBD_CM_ERROR,
	SMBD_SETUP_TIMEOUT,
	SMBD_NEGOTIATION,
	SMBD_KEEPALIVE,
	SMBD_KEEPALIVE_UNSENT,
	SMBD_COMPLETION,
	SMBD_QP_EVENT,
	SMBD_BAD_PDU,
	SMBD_DEVICE_REMOVED,
	SMBD_NOT_ACCEPTED,
	SMBD_LOCAL_ERROR,
	SMBD_CAUSES
};

/* The first ends with NULL. The others have NULL for what is unknown. */
extern const char *const smbd_outcome_names[SMBD_OUTCOMES + 1];
extern const char *const smbd_cause_names[SMBD_CAUSES];
extern const char *const smbd_role_names[];

/* Nanoseconds on the host's clock; 0 for what did not happen or was not captured. */
struct smbd_times {
	u64 first;     /* event */
	u64 start;     /* connect or accept */
	u64 rdma;      /* the RDMA connection is up */
	u64 connected; /* negotiation is done */
	u64 error;     /* of @first_error_event */
	u64 teardown;
	u64 status; /* entered the current status */
	u64 last;   /* event */
	u64 end;    /* of the capture if the socket was still open, else @last */
};

/* Send credits that the peer has granted. Only the first grant is in the default events. */
struct smbd_grants {
	u64 total;
	u64 last_time;
	u32 last;
};

struct smbd_wait {
	u64 start;
	u64 length;
	s32 needed, available;
	s32 err;
	bool unfinished;
	struct smbd_grants grants; /* at @start */
};

struct smbd_pool {
	u64 waits;
	u64 waited; /* ns, summed over tasks */
	u64 stalls;
	u32 waiters;		  /* now */
	struct smbd_wait current; /* with @waiters: since the pool last served one */
	struct smbd_wait longest;
	struct histogram *lengths; /* NULL unless asked for, and there was a wait */
};

struct smbd_socket {
	const struct capture *capture;
	struct smbd_times time;
	u64 conn_id; /* of cifs; 0 if unknown, like the other IDs and sizes */
	u64 bytes_sent, bytes_received, bytes_rdma; /* known if @has_data */
	u32 sock_id;
	u32 qpn;
	u32 pid;
	s32 err;  /* the first error, or 0 */
	u32 line; /* with @func: where it was raised */
	struct rt_addr src, dst;

	/* What this end uses after negotiation. */
	u32 initial_send_credits, recv_credit_max;
	u32 max_send_size, max_recv_size, max_read_write_size;
	u32 keepalive_ms;

	struct smbd_grants grants;
	struct smbd_pool pools[SMBD_POOLS];

	/* The event that gave @cause, with kind RT_NONE if there is none. */
	struct {
		u16 kind;
		u16 code;  /* its event, reason, op or keepalive */
		s64 value; /* its event_status, value, wc_status or timeout_ms */
		u64 limit; /* its limit or vendor_err */
	} first_error_event;

	/* The other port that cifs tried in the same mount or reconnect; port 0 if none. */
	struct {
		u16 port;
		s32 err;
	} other;

	enum smbd_role role;
	enum smbd_outcome outcome;
	enum smbd_cause cause;
	u8 status;		 /* enum rt_smbd_status, or SMBD_NO_STATUS */
	u8 failed_in;		 /* likewise: the status at the teardown */
	bool has_patched_events; /* false: only a stock kernel's cifs reconnect event */
	bool was_connected;
	bool reconnected; /* cifs tried to replace it */
	bool has_data;
	bool has_unknown_pool; /* it waited for a pool that enum rt_smbd_pool lacks */
	bool cause_uncertain;  /* lost events could change @cause */
	bool gap;	       /* events were lost in its lifetime */
	char dev[32]; /* "" if unknown; like the other strings, not safe to print unescaped */
	char comm[16];
	char server[64];
	char func[64];
};

struct smbd_hooks {
	/* Once for each socket: when nothing can change it, or the capture ends. */
	void (*done)(void *ctx, const struct smbd_socket *socket);

	/* Optional: a capture has ended, and all its sockets are done. */
	void (*ended)(void *ctx);

	bool wait_lengths; /* keep a histogram in each pool */
};

struct smbd_tracker;

struct smbd_tracker *smbd_tracker_create(const struct smbd_hooks *hooks, void *ctx);
void *smbd_tracker_get_context(const struct smbd_tracker *tracker);

/* For a live capture: pass each socket with a final failure or a new stall to done() at @now. */
void smbd_tracker_preview(void *tracker, u64 now);

/* Returns the hooks' context. */
void *smbd_tracker_free(struct smbd_tracker *tracker);

/* Takes a struct smbd_tracker as its context. */
extern const struct sink smbd_tracker_sink;

/* Visits the sockets that have not been destroyed, oldest first. */
void smbd_tracker_visit_open(const struct smbd_tracker *tracker,
			     void (*visit)(void *ctx, const struct smbd_socket *socket), void *ctx);

/* Whether a socket that shows no wait for credits had none. */
static inline bool smbd_has_wait_events(const struct capture *capture)
{
	return capture->enabled[RT_SMBDIRECT_CREDIT_WAIT_DONE];
}

/* The pool with the longest wait, or -1. BATCH counts only if no other pool has stalled. */
int smbd_find_worst_pool(const struct smbd_socket *socket);

/* The first error as a phrase: "keepalive not answered in 5000 ms". May be nothing. */
void smbd_put_detail(struct rt_text *text, const struct smbd_socket *socket);

#endif
