/* SPDX-License-Identifier: GPL-2.0-only */
/* The state of the QP tracker, private to the files that handle its events. */
#ifndef ANALYSIS_QP_TRACKER_H
#define ANALYSIS_QP_TRACKER_H

#include "analysis/qp/outages.h"
#include "analysis/qp/ports.h"
#include "analysis/tracker_base.h"

/* The longest time from a driver's change of a QP's state to the event of the call that made it. */
#define CLOSE_DURATION_MAX_NS NSEC_PER_SEC

struct qp_record {
	struct tracker_node list_node;
	struct hash_node node;
	struct qp qp;
	STAILQ_ENTRY(qp_record) retired_link;
	u64 retire_time;	  /* when the QP was destroyed or reused, or 0 */
	u64 error_state_time;	  /* when a scan first found it in ERR or SQE, or 0 */
	bool is_listed;		  /* the last scan of its port found it */
	bool is_counted;	  /* a rise of a counter has been attributed to it */
	bool has_confirmed_error; /* it was in the error state when a fatal counter rose */
	bool has_private_cq;	  /* it is unidentified, and its CQ is not from the shared pool */
};

struct qp_tracker {
	struct tracker_base base;
	struct qp_hooks hooks;
	void *ctx;
	struct hash records; /* by device and QPN, with the retired ones */
	struct hash outages;
	struct hash gid_table;
	struct qp_ports ports;

	/* Records that wait for the next poll of the counters, oldest first. */
	STAILQ_HEAD(, qp_record) retired;
	size_t retired_count;
	u64 released_time; /* the latest retire_time of those that no longer wait */

	SLIST_HEAD(, counter_rise) rises;
	size_t rise_count;

	/* For preview.c: the counts of events and outages that need no further preview. */
	u64 scanned_event_count, previewed_outage_count;
};

/* tracker.c: the latest record of QP @qpn on the device of @ev, which may be retired; or NULL. */
struct qp_record *tracker_find_qp(const struct qp_tracker *tracker, const struct rt_event *ev,
				  u32 qpn);

/* Like tracker_find_qp(), but create a record unless one is open. */
struct qp_record *tracker_get_qp(struct qp_tracker *tracker, const struct rt_event *ev, u32 qpn,
				 u64 time);
void tracker_retire_record(struct qp_tracker *tracker, struct qp_record *record, u64 time);

/* Finish the records that were retired until @time. */
void tracker_release_records(struct qp_tracker *tracker, u64 time);

/* Call the `done` hook for @qp, whose record ends at @now. */
void tracker_finish_qp(struct qp_tracker *tracker, struct qp *qp, u64 now);

/* Handle @ev, a port, GID or CQ event.  For @window_start, see outages_handle_event(). */
void tracker_update_outages(struct qp_tracker *tracker, const struct rt_event *ev, u64 time,
			    u64 window_start);

/* Keep the first error of @qp, but prefer one that has a more exact reason. */
void qp_set_error(struct qp *qp, enum qp_error error, u16 code, u64 time);

/* Whether the capture shows when an owner moves a QP to ERR or destroys it. */
static inline bool tracker_sees_closes(const struct qp_tracker *tracker)
{
	const bool *enabled = tracker->base.capture->enabled;

	return enabled[RT_IB_QP_MODIFY] && enabled[RT_IB_QP_DESTROY];
}

/* recorder_events.c */
void tracker_handle_recorder_event(struct qp_tracker *tracker, const struct origin *origin,
				   const struct rt_event *ev);

/* attribution.c: find the QPs of the pending failures of @port, after a scan that ended at @time. */
void attribute_failures(struct qp_tracker *tracker, struct qp_port *port,
			enum rt_scan_result result, u64 time);

#endif
