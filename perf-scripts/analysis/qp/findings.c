// SPDX-License-Identifier: GPL-2.0-only
/* The QP analyzer: groups failed QPs under the failure or the outage that came first. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/analyzer.h"
#include "analysis/qp/calls.h"
#include "analysis/qp/correlate.h"
#include "analysis/qp/messages.h"
#include "analysis/qp/ports.h"

struct qp_analysis {
	struct findings *findings;
	struct call_analysis calls;
	struct qp_store store;
	u64 qp_count;
	bool is_preview_due;
};

static bool is_counted_by_event(const struct outage *outage)
{
	return outage->type == OUTAGE_DEVICE || outage->type == OUTAGE_CQ;
}

/* In a live stream: whether an earlier batch had the finding that stands for all of @outage. */
static bool is_delivered(const struct outage *outage)
{
	return outage && is_counted_by_event(outage) && !outage->finding;
}

static struct finding *count_outage(struct findings *findings, enum qp_cause cause,
				    const struct outage *outage)
{
	u64 variant =
		hash_bytes(hash_mix(0, outage->capture->index), outage->gid, sizeof(outage->gid));
	struct finding *finding =
		findings_add(findings, &qp_causes[cause], qp_format_resource(findings, outage).text,
			     variant, outage->capture, outage->from);

	findings_add_location(findings, finding, outage->dev,
			      outage->type == OUTAGE_CQ ? 0 : outage->id);
	if (!finding->summary)
		qp_describe_outage(finding, outage);
	return finding;
}

static void add_owner(const struct findings *findings, struct finding *finding, const struct qp *qp)
{
	finding->peers_label = "owners";
	if (qp->comm[0])
		finding_add_peer(finding, qp_format_owner(findings, qp).text);
}

/* Let @finding absorb what other layers report of the connection of @qp during @outage. */
static void add_outage_occurrence(struct finding *finding, const struct qp *qp,
				  const struct outage *outage)
{
	finding_add_occurrence(
		finding, RANK_QP_CAUSE,
		&(struct occurrence){ .keys = { get_qp_key(qp->capture, qp->dev, qp->qpn) },
				      .from = outage->from,
				      .to = outage_get_deadline(outage) });
}

/* Compare @qp with the filter, over its @outage (which may be NULL) and the time of its error. */
static enum filter_result compare_qp(const struct qp *qp, const struct outage *outage)
{
	struct rt_addr src = convert_gid_to_address(qp->sgid),
		       dst = convert_gid_to_address(qp->dgid);
	struct filter_row row = { qp->dev,	     &src,	     &dst,	     qp->pid,
				  FILTER_NO_OUTCOME, qp->time.error, qp->time.error, qp->capture };

	if (qp_is_error_polled(qp) && qp->time.healthy)
		row.first = qp->time.healthy;
	if (!qp->error && !outage) { /* a wrong MTU holds while it is connected */
		row.first = qp->time.connect;
		row.last = qp->time.close ?: UINT64_MAX;
	} else if (outage && outage->capture == qp->capture) {
		row.first = outage->from;
		row.last = MAX(row.last, outage->to ?: outage->from);
		if (!outage->to && !is_counted_by_event(outage))
			row.last = UINT64_MAX;
	}
	return filter_compare_row(qp->capture->filter, &row);
}

static struct finding *count_failure(struct findings *findings, const struct qp_failure *origin)
{
	const struct qp *qp = qp_get_example(origin), *peer = origin->peer;
	u64 variant = hash_mix(hash_mix(0, qp->error), qp->error_code);
	struct label subject = format_label("%s", qp->dev);

	if (origin->outage)
		return is_counted_by_event(origin->outage)
			       ? origin->outage->finding
			       : count_outage(findings, origin->cause, origin->outage);
	if (qp->error == QP_ERROR_EVENT && is_gid_set(qp->sgid))
		subject = format_gid(qp->sgid);
	else if (is_gid_set(qp->dgid))
		subject = format_gid(qp->dgid);
	else if (qp->dlid)
		subject = format_label("LID %u", qp->dlid);
	if (origin->cause == QP_CAUSE_PEER_GONE)
		variant = (u64)peer->capture->index << 32 | peer->pid;
	else if (peer && (origin->cause <= QP_CAUSE_MTU_MISMATCH || !qp->error))
		variant = hash_mix(
			hash_mix(qp->path_mtu, (u64)peer->path_mtu << 32 | peer->netdev_mtu),
			(u64)origin->match << 16 | peer->gid_type << 8 | qp->gid_type);
	return findings_add(findings, &qp_causes[origin->cause], subject.text, variant, qp->capture,
			    qp->time.error ?: qp->time.connect);
}

/* The longest time from ib_cq_wc_err to the event of the completion's handler. */
#define COMPLETION_HANDLER_DELAY_NS NSEC_PER_SEC

static void add_occurrence(struct finding *finding, const struct qp_failure *failure,
			   enum qp_cause cause)
{
	const struct qp *qp = failure->qp, *peer = failure->peer;
	struct occurrence occurrence = { .keys = { get_qp_key(qp->capture, qp->dev, qp->qpn) },
					 .to = UINT64_MAX };

	/* With no QPN, only the time tells apart the errors of one device. */
	if (qp->qpn == RT_QP_NO_ID && qp->error == QP_ERROR_COMPLETION) {
		occurrence.from = qp->time.error;
		occurrence.to = qp->time.error + COMPLETION_HANDLER_DELAY_NS;
	}
	if (failure->match == PEER_MUTUAL)
		occurrence.keys[1] = get_qp_key(peer->capture, peer->dev, peer->qpn);
	finding_add_occurrence(finding,
			       cause <= QP_CAUSE_MTU_MISMATCH || cause == QP_CAUSE_MTU_SURVIVED
				       ? RANK_QP_CAUSE
				       : RANK_QP_DETAIL,
			       &occurrence);
}

static void add_failure(struct findings *findings, const struct qp_failure *failure)
{
	const struct qp_failure *origin = failure->origin;
	const struct qp *qp = failure->qp;
	struct finding *finding;

	if (is_delivered(origin->outage))
		return;
	finding = count_failure(findings, origin);
	if (origin->outage ? !finding->occurrence_count : !finding->summary)
		qp_describe_failure(findings, finding, failure);
	if (origin->outage)
		origin->outage->finding = finding;
	if (origin->outage && !is_counted_by_event(origin->outage)) {
		/* The other end of the cable went down too. */
		if (qp->outage && !qp->outage->finding &&
		    qp->outage->type == origin->outage->type) {
			qp->outage->finding = finding;
			finding_add_evidence(finding, "%s followed at %s",
					     qp_format_resource(findings, qp->outage).text,
					     format_time(qp->outage->from).text);
		}
	}
	add_owner(findings, finding, qp);
	if (qp->outage && qp->outage->finding == finding)
		qp_add_outage_keys(finding, qp);
	finding->count += qp->other_failure_count;
	for (u64 i = 0; findings->is_stream && !origin->outage && i <= qp->other_failure_count; i++)
		findings_add_location(findings, finding, qp->dev, qp->port);
	if (!failure->next_candidate)
		add_occurrence(finding, failure, origin->cause);
	for (failure = failure->next_candidate; failure; failure = failure->next_candidate)
		add_occurrence(finding, failure, origin->cause);
}

static void report_failure(struct findings *findings, const struct qp_failure *failure)
{
	if (findings_accept_result(findings, compare_qp(failure->qp, failure->origin->outage)))
		add_failure(findings, failure);
}

/* @qp had an outage, which may have caused no failure. */
static void report_exposure(struct findings *findings, const struct qp *qp)
{
	struct finding *finding;

	if (!qp->outage || qp_is_counted_only(qp) || is_delivered(qp->outage))
		return;
	finding = qp->outage->finding;
	/* The filter may have rejected the failure of @qp, or its device's. */
	if (!finding && qp->capture->filter &&
	    (qp_has_transport_error(qp) || is_counted_by_event(qp->outage) ||
	     !findings_accept_result(findings, compare_qp(qp, qp->outage))))
		return;
	if (!finding) {
		finding = count_outage(findings,
				       qp->outage->type == OUTAGE_PORT
					       ? QP_CAUSE_PORT_DOWN_SURVIVED
					       : QP_CAUSE_GID_CHANGED_SURVIVED,
				       qp->outage);
		add_owner(findings, finding, qp);
	} else if (qp_has_transport_error(qp)) {
		return;
	}
	qp_add_outage_keys(finding, qp);
	add_outage_occurrence(finding, qp, qp->outage);
}

/* The large packets of @qp are dropped, but it need not fail: its owner may time out first. */
static void report_oversized_mtu(struct findings *findings, const struct qp *qp)
{
	struct finding *finding =
		findings_add(findings, &qp_causes[QP_CAUSE_MTU_SURVIVED], format_gid(qp->sgid).text,
			     hash_mix(qp->path_mtu, qp->netdev_mtu), qp->capture, qp->time.connect);

	if (!finding->summary)
		qp_describe_oversized_mtu(findings, finding, qp);
	findings_add_location(findings, finding, qp->dev, qp->port);
	add_owner(findings, finding, qp);
	finding_add_occurrence(
		finding, RANK_QP_CAUSE,
		&(struct occurrence){ .keys = { get_qp_key(qp->capture, qp->dev, qp->qpn) },
				      .to = UINT64_MAX });
}

static void handle_qp(void *ctx, const struct qp *qp)
{
	struct qp_analysis *analysis = ctx;
	struct finding *activity = findings_get_activity(analysis->findings);
	struct qp_failure failure;

	analysis->qp_count += !qp_is_management(qp) && !qp_is_counted_only(qp);
	if (activity && qp->pid && (!qp->predates_capture || qp->time.close))
		finding_add_evidence(activity, "at %s, QP %u of %s: %s, in state %s",
				     format_time(qp->time.first).text, qp->qpn,
				     qp_format_owner(analysis->findings, qp).text,
				     qp_outcome_names[qp->outcome],
				     format_name(&rt_qp_state_names, qp->state).text);
	if (qp->state == RT_QP_STATE_ERR && !qp->error && !qp->is_candidate)
		findings_add_count(
			analysis->findings, NOTE_GENERAL, 1, "QP",
			"had the error state, which a normal disconnect also leads to; no event shows why.");
	if (!qp->error && qp->time.connect && !qp->previewed.setup &&
	    qp_exceeds_interface_mtu(qp) &&
	    findings_accept_result(analysis->findings, compare_qp(qp, NULL)))
		report_oversized_mtu(analysis->findings, qp);
	if (qp_store_add(&analysis->store, qp))
		return;
	if (!qp_has_transport_error(qp)) {
		report_exposure(analysis->findings, qp);
		return;
	}
	failure = (struct qp_failure){ .qp = qp, .match = PEER_UNCERTAIN, .origin = &failure };
	qp_classify_failure(&failure);
	report_failure(analysis->findings, &failure);
}

static void handle_outage(void *ctx, struct outage *outage)
{
	struct findings *findings = ((struct qp_analysis *)ctx)->findings;
	const struct filter_row row = { outage->dev,	     &(struct rt_addr){},
					&(struct rt_addr){}, 0,
					FILTER_NO_OUTCOME,   outage->from,
					outage->from,	     outage->capture };

	if (is_counted_by_event(outage) && findings_accept_row(findings, &row))
		outage->finding = count_outage(findings,
					       outage->type == OUTAGE_CQ ? QP_CAUSE_CQ_ERROR
									 : QP_CAUSE_DEVICE_FATAL,
					       outage);
	else if (outage->type == OUTAGE_PORT && outage->earliest != TIME_BEFORE_CAPTURE &&
		 filter_compare_row(outage->capture->filter, &row) != ROW_MISMATCH)
		findings_add_note(findings, "%s went down during the capture.",
				  qp_format_resource(findings, outage).text);
}

static void handle_event(void *ctx, const struct capture *capture, const struct origin *origin,
			 const struct rt_event *ev)
{
	calls_handle_event(&((struct qp_analysis *)ctx)->calls, capture, origin, ev);
}

static void end_capture(void *ctx, const struct qp_ports *ports)
{
	struct qp_analysis *analysis = ctx;

	calls_end_capture(&analysis->calls);
	qp_note_ports(analysis->findings, ports);
}

static void *start_analysis(struct findings *findings)
{
	static const struct qp_hooks hooks = {
		.done = handle_qp,
		.outage = handle_outage,
		.event = handle_event,
		.ended = end_capture,
	};
	struct qp_analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->findings = findings;
	analysis->calls.findings = findings;
	analysis->store.capacity = findings->is_stream ? QP_STREAM_STORE_MAX : QP_STORE_MAX;
	return qp_tracker_create(&hooks, analysis);
}

static void report_suspects(struct findings *findings, const struct qp_store *const stores[],
			    size_t count)
{
	size_t failure_count;
	struct qp_failure *failures = qp_pair_failures(stores, count, &failure_count);

	/* Origins first, since a finding describes its first failure. */
	for (size_t i = 0; i < failure_count; i++)
		if (failures[i].origin == &failures[i])
			report_failure(findings, &failures[i]);
	for (size_t i = 0; i < failure_count; i++)
		if (failures[i].origin != &failures[i])
			report_failure(findings, &failures[i]);
	free(failures);
	for (size_t shard = 0; shard < count; shard++)
		for (size_t i = 0; i < stores[shard]->suspect_count; i++)
			report_exposure(findings, &stores[shard]->suspects[i]);
}

/* Runs in one thread, and adds to the findings of the first shard. */
static void join_analyses(void *const trackers[], size_t count)
{
	struct findings *findings =
		((struct qp_analysis *)qp_tracker_get_context(trackers[0]))->findings;
	const struct qp_store *stores[SHARDS_MAX];
	struct qp_failure *failures;
	size_t failure_count;

	for (size_t shard = 0; shard < count; shard++)
		stores[shard] =
			&((struct qp_analysis *)qp_tracker_get_context(trackers[shard]))->store;
	report_suspects(findings, stores, count);
	failures = qp_pair_mtu_mismatches(stores, count, &failure_count);
	for (size_t i = 0; i < failure_count; i++) {
		failures[i].origin = &failures[i];
		report_failure(findings, &failures[i]);
	}
	free(failures);
}

/* Report the suspects so far.  The open records have a temporary store, and may be their peers. */
static void report_batch(struct qp_analysis *analysis, struct qp_tracker *tracker, u64 now)
{
	struct qp_store finished = analysis->store;

	analysis->store = (struct qp_store){ .capacity = finished.capacity };
	qp_tracker_preview(tracker, now);
	report_suspects(analysis->findings,
			(const struct qp_store *[]){ &finished, &analysis->store }, 2);
	qp_store_free(&analysis->store);
	analysis->store = finished;
	qp_store_retire_suspects(&analysis->store);
}

/* A failure waits for one poll, so that the events of its peer and its port have arrived. */
static void poll_analysis(void *tracker, u64 now)
{
	struct qp_analysis *analysis = qp_tracker_get_context(tracker);

	calls_report_expired(&analysis->calls, now);
	if (analysis->is_preview_due)
		report_batch(analysis, tracker, now);
	analysis->is_preview_due =
		analysis->store.suspect_count || qp_tracker_needs_preview(tracker);
}

static void finish_analysis(void *tracker)
{
	struct qp_analysis *analysis = qp_tracker_get_context(tracker);

	findings_add_examined(analysis->findings, analysis->qp_count, "QP");
	qp_store_free(&analysis->store);
	qp_tracker_free(tracker);
	free(analysis);
}

const struct analyzer qp_analyzer = {
	.start = start_analysis,
	.sink = &qp_tracker_sink,
	.join = join_analyses,
	.finish = finish_analysis,
	.correlate = qp_correlate_findings,
	.poll = poll_analysis,
	.end_batch = qp_tracker_clear_findings,
	.coverage = qp_coverage,
	.view = &qp_view,
};
