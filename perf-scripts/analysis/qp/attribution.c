// SPDX-License-Identifier: GPL-2.0-only
/*
 * A port's counters say how many QPs failed between two polls, but not which.  Each is one of the
 * candidates: the QPs that were connected in that window, less those that the scan found healthy.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/qp/tracker.h"

/* Past this many, a rise has no evidence and no list of candidates. */
#define RISES_MAX 65536

struct attribution {
	struct qp_tracker *tracker;
	struct qp_port *port;
	bool is_scan_complete;
	u64 count; /* of the failures that have no QP yet */
	u16 status;
	struct counter_rise rise;
};

enum evidence {
	EVIDENCE_NO_CANDIDATE,
	EVIDENCE_NONE,	/* it may have failed */
	EVIDENCE_STATE, /* it entered the error state by itself */
	EVIDENCE_EVENT, /* a kernel event reported this failure */
	EVIDENCE_KINDS
};

static bool is_retry_status(u16 status)
{
	return status == RT_WC_RETRY_EXC_ERR || status == RT_WC_RNR_RETRY_EXC_ERR;
}

/* Whether the type and the state of @qp allow a failure with the status of @attribution. */
static bool can_have_status(const struct attribution *attribution, const struct qp *qp)
{
	bool needs_reliable_sender = is_retry_status(attribution->status);

	if (qp->type == RT_QP_TYPE_SMI || qp->type == RT_QP_TYPE_GSI ||
	    (needs_reliable_sender && (qp->type == RT_QP_TYPE_UC || qp->type == RT_QP_TYPE_UD)))
		return false;
	return !tracker_sees_closes(attribution->tracker) ||
	       qp->state >= (needs_reliable_sender && attribution->port->link_layer != RT_LINK_IWARP
				     ? RT_QP_STATE_RTS
				     : RT_QP_STATE_RTR);
}

static enum evidence get_evidence(const struct attribution *attribution,
				  const struct qp_record *record)
{
	const struct qp *qp = &record->qp;
	u64 end_time = qp_has_transport_error(qp) ? qp->time.error
						  : record->error_state_time ?: qp->time.close;

	if ((end_time && end_time < attribution->rise.from) || record->is_counted ||
	    (qp->port && qp->port != attribution->port->number) ||
	    strcmp(qp->dev, attribution->port->dev) != 0)
		return EVIDENCE_NO_CANDIDATE;
	if (qp->error == QP_ERROR_COMPLETION)
		return attribution->status == QP_STATUS_UNKNOWN ||
				       attribution->status == qp->error_code
			       ? EVIDENCE_EVENT
			       : EVIDENCE_NO_CANDIDATE;
	if (qp->error == QP_ERROR_EVENT)
		return !is_retry_status(attribution->status) ||
				       qp->error_code == RT_IB_EVENT_QP_FATAL
			       ? EVIDENCE_EVENT
			       : EVIDENCE_NO_CANDIDATE;
	if (!can_have_status(attribution, qp) ||
	    (attribution->is_scan_complete && record->is_listed && !end_time))
		return EVIDENCE_NO_CANDIDATE;
	return qp->error == QP_ERROR_STATE &&
			       !gaps_overlap(&attribution->tracker->base.gaps,
					     qp->predates_capture ? 0 : qp->time.first,
					     attribution->rise.to)
		       ? EVIDENCE_STATE
		       : EVIDENCE_NONE;
}

/* Return a copy of @attribution->rise that lasts as long as the tracker, or NULL past the limit. */
static struct counter_rise *store_rise(struct attribution *attribution)
{
	struct qp_tracker *tracker = attribution->tracker;
	struct counter_rise *rise;
	RT_TEXT(counters, 400);

	if (tracker->rise_count == RISES_MAX)
		return NULL;
	port_put_counters(&counters, attribution->port, true);
	port_reset_recent_counters(attribution->port);
	rise = xcalloc(1, sizeof(*rise));
	*rise = attribution->rise;
	rise->counters = xstrndup(counters.start, rt_text_get_length(&counters));
	SLIST_INSERT_HEAD(&tracker->rises, rise, link);
	tracker->rise_count++;
	return rise;
}

static void set_healthy_time(struct qp *qp, const struct attribution *attribution)
{
	qp->time.healthy = MAX(attribution->rise.from, qp->time.connect);
}

static void set_failed(struct attribution *attribution, struct qp_record *record)
{
	struct qp *qp = &record->qp;

	qp_set_error(qp, QP_ERROR_COUNTER, attribution->status,
		     record->error_state_time ?: qp->time.close ?: attribution->rise.to);
	set_healthy_time(qp, attribution);
	record->is_counted = true;
	attribution->count--;
}

/* Add @qp to the candidates for the failure @unidentified, which keeps what they have in common. */
static void add_candidate(struct attribution *attribution, struct qp *unidentified, struct qp *qp)
{
	struct counter_rise *rise = unidentified->rise;

	if (!rise)
		return;
	if (!rise->candidate_count++ && rise->is_complete && !rise->may_be_devx) {
		unidentified->pid = qp->pid;
		memcpy(unidentified->comm, qp->comm, sizeof(qp->comm));
	} else if (unidentified->pid != qp->pid || strcmp(unidentified->comm, qp->comm) != 0) {
		unidentified->pid = 0;
		unidentified->comm[0] = '\0';
	}
	if (qp->is_candidate || qp_has_transport_error(qp))
		return;
	qp->is_candidate = true;
	qp->rise = rise;
	qp->candidate_status = attribution->status;
	set_healthy_time(qp, attribution);
}

/* Whether every QP that existed on the port in the window has a record. */
static bool is_list_complete(const struct attribution *attribution)
{
	const struct qp_tracker *tracker = attribution->tracker;
	const struct counter_rise *rise = &attribution->rise;

	return attribution->is_scan_complete && tracker_sees_closes(tracker) &&
	       tracker->base.capture->first_time <= rise->from &&
	       tracker->released_time < rise->from &&
	       !gaps_overlap(&tracker->base.gaps, rise->from, rise->to);
}

static void assign_failures(struct attribution *attribution)
{
	struct qp_tracker *tracker = attribution->tracker;
	struct qp_port *port = attribution->port;
	struct qp unidentified = {
		.capture = tracker->base.capture,
		.rise = store_rise(attribution),
		.time = { .first = attribution->rise.from, .healthy = attribution->rise.from },
		.qpn = RT_QP_NO_ID,
		.type = QP_TYPE_UNKNOWN,
		.gid_type = RT_GID_TYPE_NONE,
		.state = RT_QP_STATE_NONE,
		.port = port->number,
		.predates_capture = true,
	};
	u64 counts[EVIDENCE_KINDS] = {}, remainder;
	bool names_states, names_others;
	struct qp_record *record;

	tracker_base_for_each(&tracker->base, record)
		counts[get_evidence(attribution, record)]++;
	attribution->count -= MIN(attribution->count, counts[EVIDENCE_EVENT]);
	names_states = counts[EVIDENCE_STATE] <= attribution->count;
	remainder = names_states ? attribution->count - counts[EVIDENCE_STATE] : 0;
	names_others = attribution->rise.is_complete && !attribution->rise.may_be_devx &&
		       counts[EVIDENCE_NONE] == remainder;
	if (!names_states) {
		port->carried =
			(struct counted_failures){ attribution->rise.from, attribution->count, 0,
						   attribution->status };
		port->carried_time = attribution->rise.to;
	}
	tracker_base_for_each(&tracker->base, record) {
		enum evidence evidence = get_evidence(attribution, record);

		if (evidence == EVIDENCE_NO_CANDIDATE || (evidence == EVIDENCE_NONE && !remainder))
			continue;
		if (evidence == EVIDENCE_NONE && !names_others) {
			add_candidate(attribution, &unidentified, &record->qp);
			continue;
		}
		record->qp.rise = unidentified.rise;
		record->has_confirmed_error = true;
		if (evidence == EVIDENCE_EVENT)
			record->is_counted = true;
		else if (names_states)
			set_failed(attribution, record);
	}
	if (!names_states || !attribution->count)
		return;
	memcpy(unidentified.dev, port->dev, sizeof(port->dev));
	unidentified.other_failure_count = MIN(attribution->count - 1, UINT32_MAX);
	qp_set_error(&unidentified, QP_ERROR_COUNTER, attribution->status, attribution->rise.to);
	tracker_finish_qp(tracker, &unidentified, attribution->rise.to);
}

void attribute_failures(struct qp_tracker *tracker, struct qp_port *port,
			enum rt_scan_result result, u64 time)
{
	struct counted_failures failures = port->pending;
	struct attribution attribution = {
		.tracker = tracker,
		.port = port,
		.is_scan_complete = result == RT_SCAN_COMPLETE,
	};

	port->pending = (struct counted_failures){};
	if (failures.completion_count > (s64)failures.count) {
		failures.count = failures.completion_count;
		failures.status = QP_STATUS_UNKNOWN;
	}
	if (!failures.count)
		return;
	if (failures.from <= port->carried_time)
		add_counted_failures(&failures, &port->carried);
	port->carried_time = 0;
	attribution.count = failures.count;
	attribution.status = failures.status;
	attribution.rise.from = failures.from;
	attribution.rise.to = time;
	attribution.rise.scan_result = result;
	attribution.rise.is_complete = is_list_complete(&attribution);
	attribution.rise.may_be_devx = port->counted_errors == RT_COUNTED_ALL;
	assign_failures(&attribution);
}
