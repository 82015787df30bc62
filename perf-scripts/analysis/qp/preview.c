// SPDX-License-Identifier: GPL-2.0-only
/* Copies of the records that are still open, so that a live stream need not wait for them. */
#include "analysis/qp/pairing.h"
#include "analysis/qp/tracker.h"

bool qp_tracker_needs_preview(struct qp_tracker *tracker)
{
	const struct qp_record *record;

	if (tracker->scanned_event_count == tracker->base.capture->events)
		return false;
	if (tracker->previewed_outage_count != tracker->outages.count)
		return true;
	tracker_base_for_each(&tracker->base, record) {
		const struct qp *qp = &record->qp;

		if ((qp_has_transport_error(qp) && !qp->previewed.failure) ||
		    (qp->time.connect && !qp->previewed.setup && qp_exceeds_interface_mtu(qp)))
			return true;
	}
	tracker->scanned_event_count = tracker->base.capture->events;
	return false;
}

/* Whether the event of a call that requested the error state may still follow at @now. */
static bool may_be_closing(const struct qp_record *record, u64 now)
{
	return record->qp.error == QP_ERROR_STATE && !record->has_confirmed_error &&
	       !record->qp.time.close && now < record->qp.time.error + CLOSE_DURATION_MAX_NS;
}

void qp_tracker_preview(struct qp_tracker *tracker, u64 now)
{
	struct qp_record *record;

	tracker->previewed_outage_count = tracker->outages.count;
	tracker_base_for_each(&tracker->base, record) {
		struct qp *qp = &record->qp, copy = *qp;

		if (may_be_closing(record, now))
			copy.error = QP_ERROR_NONE;
		tracker_finish_qp(tracker, &copy, record->retire_time ?: now);
		qp->previewed.outage = copy.outage;
		qp->previewed.rise = copy.rise;
		qp->previewed.failure = qp_has_transport_error(&copy);
		qp->previewed.setup = copy.time.connect;
	}
}

void qp_tracker_clear_findings(void *tracker)
{
	const struct hash *outages = &((struct qp_tracker *)tracker)->outages;

	for (struct hash_node *node = NULL; (node = hash_get_next(outages, node));)
		hash_entry(node, struct outage, node)->finding = NULL;
}
