/* SPDX-License-Identifier: GPL-2.0-only */
/* One QP, and the tracker that builds such records from events. */
#ifndef ANALYSIS_QP_QP_H
#define ANALYSIS_QP_QP_H

#include <sys/queue.h>

#include "input/capture.h"
#include "util/hash.h"

#define QP_DEV_MAX 32
#define QP_TYPE_UNKNOWN UINT16_MAX
#define QP_STATUS_UNKNOWN UINT16_MAX

/* Earlier than any event, but not 0, which stands for no time. */
#define TIME_BEFORE_CAPTURE 1

enum qp_outcome : u8 {
	QP_UNKNOWN,
	QP_OPEN,
	QP_CLOSED,
	QP_FAILED,
	QP_OUTCOMES
};

/* What showed a QP's first error.  The later kinds are more exact, and the last two equally so. */
enum qp_error : u8 {
	QP_ERROR_NONE,
	QP_ERROR_MODIFY,     /* the code is a positive errno */
	QP_ERROR_STATE,	     /* a scan found it in ERR or SQE, which no call had requested */
	QP_ERROR_COUNTER,    /* the code is an enum rt_wc_status, or QP_STATUS_UNKNOWN */
	QP_ERROR_COMPLETION, /* the code is an enum rt_wc_status */
	QP_ERROR_EVENT,	     /* the code is an enum rt_ib_event */
};

enum outage_type : u8 {
	OUTAGE_PORT,
	OUTAGE_DEVICE,
	OUTAGE_GID,
	OUTAGE_CQ,
};

/* An interval in which a resource that QPs depend on was unusable.  Lasts as long as its tracker. */
struct outage {
	struct hash_node node;
	const struct capture *capture;
	u64 from, to; /* @to is 0 if it did not end in the capture */
	u64 earliest; /* @from; or if a poll found it, the time of the poll before */
	enum outage_type type;
	bool is_polled; /* no kernel event reported it */
	u32 id;		/* the port, or the CQ */
	u16 gid_index, new_gid_index;
	u16 gid_type;
	u8 gid[16];
	char dev[QP_DEV_MAX];
	struct finding *finding; /* for the analyzer's use */
};

/* A rise of a port's fatal counters between two polls.  Lasts as long as its tracker. */
struct counter_rise {
	SLIST_ENTRY(counter_rise) link;
	u64 from, to;
	u64 candidate_count; /* for the failures whose QP is unidentified */
	char *counters;	     /* "NAME +N, ...", with the other error counters that rose lately */
	enum rt_scan_result scan_result;
	bool is_complete; /* no candidate that the RDMA core knows is missing */
	bool may_be_devx; /* the driver also counts QPs that bypass the core */
};

/* One use of a QP: a reset starts another record.  0 is unknown.  Strings are not escaped. */
struct qp {
	const struct capture *capture;
	struct outage *outage;	   /* the one that best explains a failure, if it had any */
	struct counter_rise *rise; /* that counted its failure, or for which it is a candidate */
	struct {
		u64 first;
		u64 connect; /* RTR */
		u64 ready;   /* RTS */
		u64 healthy; /* QP_ERROR_STATE and QP_ERROR_COUNTER: it failed after this */
		u64 error;   /* for those two, it failed before this */
		u64 close;   /* its owner destroyed it, or moved it to ERR or RESET */
		u64 last;    /* after this, its QPN may be another QP's */
	} time;
	u32 qpn, dest_qpn;
	u32 pid; /* 0 for a kernel QP */
	u32 send_cq_id, recv_cq_id;
	u32 slid, dlid;
	u32 other_failure_count; /* an unidentified QP may stand for several */
	u32 netdev_mtu;
	u32 vendor_err;
	u16 path_mtu;
	u16 type;     /* enum rt_qp_type, or QP_TYPE_UNKNOWN */
	u16 gid_type; /* enum rt_gid_type */
	u16 gid_index;
	u16 error_code;
	u16 candidate_status; /* the error code that it has if it is the one that failed */
	u8 state;	      /* enum rt_qp_state, before its owner closed it */
	u8 port, lmc;
	u8 timeout, retry_cnt, rnr_retry;
	enum qp_error error;
	enum qp_outcome outcome;
	bool has_retry_limits; /* @timeout, @retry_cnt and @rnr_retry are known */
	bool has_cq_ids;
	bool predates_capture;
	bool is_candidate; /* for the unidentified failure of @rise */
	bool gap;	   /* events were lost in its lifetime */
	struct {
		const struct outage *outage;
		const struct counter_rise *rise;
		bool failure, setup;
	} previewed; /* what qp_tracker_preview() has passed to `done` already */
	u8 sgid[16], dgid[16];
	char dev[QP_DEV_MAX];
	char comm[16];
};

struct qp_ports;

struct qp_hooks {
	/* Once for each record, when the QP is destroyed or reset, or the capture ends. */
	void (*done)(void *ctx, const struct qp *qp);

	/* Optional: when an outage begins. */
	void (*outage)(void *ctx, struct outage *outage);

	/* Optional: for each event of the layer, before the tracker handles it. */
	void (*event)(void *ctx, const struct capture *capture, const struct origin *origin,
		      const struct rt_event *ev);

	/* Optional: a capture has ended, and all its records are done. */
	void (*ended)(void *ctx, const struct qp_ports *ports);
};

struct qp_tracker;

struct qp_tracker *qp_tracker_create(const struct qp_hooks *hooks, void *ctx);
void *qp_tracker_get_context(const struct qp_tracker *tracker);
void qp_tracker_free(struct qp_tracker *tracker);
void qp_tracker_visit_open(const struct qp_tracker *tracker,
			   void (*visit)(void *ctx, const struct qp *qp), void *ctx);

/* For a live capture: whether an open record has a failure or an outage that was not previewed. */
bool qp_tracker_needs_preview(struct qp_tracker *tracker);

/* Pass a copy of each open record to `done`, as if the capture ended at @now. */
void qp_tracker_preview(struct qp_tracker *tracker, u64 now);

/* Reset the @finding of each outage of @tracker. */
void qp_tracker_clear_findings(void *tracker);

/* Takes a struct qp_tracker as its context. */
extern const struct sink qp_tracker_sink;

/* A failure that is found this long after an outage ended is not attributed to it. */
#define OUTAGE_AFTERMATH_NS (30 * NSEC_PER_SEC)

/* The last time at which @outage explains a failure.  A QP never regains a deleted GID entry. */
static inline u64 outage_get_deadline(const struct outage *outage)
{
	return outage->to && outage->type == OUTAGE_PORT ? outage->to + OUTAGE_AFTERMATH_NS
							 : UINT64_MAX;
}

/* The earliest time of the change that the recorder's event @fields reported at @time; never 0. */
static inline u64 get_window_start(const struct rt_recorder *fields, u64 time)
{
	return fields->window_ns < time ? time - fields->window_ns : TIME_BEFORE_CAPTURE;
}

/* Whether @qp failed once it was set up.  A failed modification is reported as a call. */
static inline bool qp_has_transport_error(const struct qp *qp)
{
	return qp->error > QP_ERROR_MODIFY;
}

/* Whether only a window is known for the time of the error: @qp->time.healthy to @qp->time.error. */
static inline bool qp_is_error_polled(const struct qp *qp)
{
	return qp->error == QP_ERROR_STATE || qp->error == QP_ERROR_COUNTER;
}

/* Whether @qp stands for failures that a port's counters show, and that no QP is known to have had. */
static inline bool qp_is_counted_only(const struct qp *qp)
{
	return qp->error == QP_ERROR_COUNTER && qp->qpn == RT_QP_NO_ID;
}

static inline bool is_gid_set(const u8 gid[16])
{
	static const u8 zero_gid[16];

	return memcmp(gid, zero_gid, sizeof(zero_gid)) != 0;
}

/* The QPs of the MAD layer, which every port has. */
static inline bool qp_is_management(const struct qp *qp)
{
	return qp->qpn <= 1;
}

/* From creation to RTS, or -1. */
static inline s64 qp_get_setup_time(const struct qp *qp)
{
	return qp->predates_capture ? -1 : get_interval(qp->time.first, qp->time.ready);
}

extern const char *const qp_outcome_names[QP_OUTCOMES + 1];

/* @gid as an address with no port, which has no family if @gid is not set. */
struct rt_addr convert_gid_to_address(const u8 gid[16]);

/* A string constant for the first error of @qp: "RETRY_EXC_ERR".  NULL if it had none. */
const char *qp_get_error_name(const struct qp *qp);

#endif
