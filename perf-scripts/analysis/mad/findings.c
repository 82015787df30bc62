// SPDX-License-Identifier: GPL-2.0-only
/* The MAD analyzer: groups classified transactions and agent events into findings. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/analyzer.h"
#include "analysis/mad/causes.h"
#include "analysis/mad/tracker.h"
#include "util/histogram.h"

#define OWNER_SLOTS 256

struct agent_owner {
	u32 hi_tid;
	char name[48];
};

struct mad_analysis {
	struct findings *findings;
	struct mad_tracker *tracker;
	u64 txn_count;

	/* Reset at the end of each capture. */
	struct capture_state {
		struct histogram sa_latency;
		u64 sa_query_count, sa_resend_count;
		u32 sa_max_backlog;
		struct finding **new_findings; /* those that began in this capture */
		size_t new_finding_count;
		bool has_cm_messages, cm_traced;
		struct agent_owner owners[OWNER_SLOTS]; /* direct-mapped by hi_tid */
	} state;
};

static void put_event_reason(struct rt_text *text, const struct rt_event *event)
{
	if (event->kind == RT_IB_MAD_REGISTER_ERR)
		rt_put_name(text, &rt_mad_reg_names, event->mad.reason);
	else if (event->kind == RT_IB_MAD_RMPP_NACK)
		rt_put_name(text, &rt_rmpp_status_names, event->mad.rmpp_status);
	else if (event->kind == RT_IB_UMAD_SEND_ERR)
		rt_put_name(text, &rt_umad_send_names, event->mad.reason);
	else if (event->kind == RT_IB_UMAD_DROP)
		rt_put_name(text, &rt_umad_drop_names, event->mad.reason);
}

static void set_labels(struct mad_incident *incident)
{
	const struct mad_txn *txn = incident->txn;
	struct rt_text text = rt_text_init(incident->operation, sizeof(incident->operation));

	mad_put_operation(&text, txn->mgmt_class, txn->method, txn->attr_id);
	rt_text_get_string(&text);

	text = rt_text_init(incident->port, sizeof(incident->port));
	if (incident->cause == MAD_CAUSE_DESTROY_BLOCKED)
		rt_put_str(&text, txn->dev);
	else
		mad_put_port(&text, txn);
	rt_text_get_string(&text);

	text = rt_text_init(incident->peer, sizeof(incident->peer));
	mad_put_peer(&text, txn);
	incident->has_peer = rt_text_get_length(&text);
	if (!incident->has_peer)
		rt_put_str(&text, "the peer");
	rt_text_get_string(&text);

	text = rt_text_init(incident->detail, sizeof(incident->detail));
	if (incident->event)
		put_event_reason(&text, incident->event);
	else
		mad_put_detail(&text, txn);
	rt_text_get_string(&text);
}

/* How an incident is grouped, apart from its cause. */
struct grouping {
	bool by_peer; /* and operation; otherwise by local port */
	u64 variant;  /* what else the summary depends on */
	u64 wait_ns;  /* the delay that the incident caused */
};

static struct grouping get_grouping(const struct mad_incident *incident)
{
	const struct mad_txn *txn = incident->txn;
	u64 detail_hash = hash_bytes(0, incident->detail, strlen(incident->detail));
	u64 duration = txn->time.last - txn->time.first;

	switch (incident->cause) {
	case MAD_CAUSE_NEVER_COMPLETED:
	case MAD_CAUSE_COMPLETED_LATE:
		return (struct grouping){ false, txn->outcome == MAD_STUCK, txn->stalled };
	case MAD_CAUSE_TIMEOUT:
	case MAD_CAUSE_SA_TIMEOUT:
	case MAD_CAUSE_UNANSWERED:
	case MAD_CAUSE_RESPONSE_LATE:
		return (struct grouping){ true, 0, duration };
	case MAD_CAUSE_RESENT:
	case MAD_CAUSE_SA_SLOW:
		return (struct grouping){ true, !txn->retries,
					  txn->time.answered - txn->time.first };
	case MAD_CAUSE_RESPONSE_DROPPED:
		return (struct grouping){ true, txn->drop << 8 | txn->outcome, duration };
	case MAD_CAUSE_BUSY:
	case MAD_CAUSE_ERROR_STATUS:
	case MAD_CAUSE_RMPP_ABORTED:
		return (struct grouping){ true, detail_hash, 0 };
	case MAD_CAUSE_UMAD_OVERFLOW:
	case MAD_CAUSE_UMAD_BACKLOG:
		return (struct grouping){ false, incident->event->mad.hi_tid, 0 };
	case MAD_CAUSE_FAILED_LOST_EVENTS:
		return (struct grouping){ false, txn->outcome << 1 | (txn->attr_id == RT_MSG_REJ),
					  0 };
	case MAD_CAUSE_LOST_EVENTS:
		return (struct grouping){};
	default:
		return (struct grouping){ false, detail_hash, 0 };
	}
}

/* Store the keys by which the QP layer's findings match the failure of @txn. */
static void add_incident_keys(struct finding *finding, const struct mad_txn *txn,
			      enum mad_cause cause)
{
	struct occurrence occurrence = {
		.to = UINT64_MAX,
		.ports = get_attempt_use(txn->capture, txn->time.first, txn->time.last),
	};

	occurrence.ports.keys[0] = get_port_key(txn->capture, txn->dev, txn->port);
	/* The QP layer has the error completion, on QP 0 or QP 1. */
	for (u32 qpn = 0; cause == MAD_CAUSE_SEND_FAILED && qpn <= 1; qpn++)
		occurrence.keys[qpn] = get_qp_key(txn->capture, txn->dev, qpn);
	finding_add_occurrence(finding, RANK_FINAL, &occurrence);
	if (!txn->wc_status)
		return;
	/* Their CQ is private, so the QP layer may not know the QPN. */
	finding_add_occurrence(
		finding, RANK_FINAL,
		&(struct occurrence){ .keys = { get_qp_key(txn->capture, txn->dev, RT_QP_NO_ID) },
				      .from = txn->time.first,
				      .to = txn->time.last,
				      .ports = occurrence.ports });
}

/* Counts @incident in its finding, which it returns; NULL if another covers it, or it is filtered. */
static struct finding *add_incident(struct mad_analysis *analysis, struct mad_incident *incident)
{
	const struct mad_txn *txn = incident->txn;
	struct findings *findings = analysis->findings;
	struct capture_state *state = &analysis->state;
	enum mad_cause proven_cause = mad_get_proven_cause(txn, incident->cause);
	struct grouping grouping;
	struct finding *finding;
	u64 key;

	if (!findings_accept_result(findings,
				    mad_compare_txn(txn->capture->filter, txn, FILTER_NO_OUTCOME)))
		return NULL;
	set_labels(incident);
	grouping = get_grouping(incident);
	key = hash_mix(hash_mix(0, grouping.variant),
		       proven_cause == incident->cause ? 0 : incident->cause + 1);
	if (grouping.by_peer)
		key = hash_mix(key, (u32)txn->mgmt_class << 24 | txn->method << 16 | txn->attr_id);

	/* A LID or GID is valid across hosts.  A route or a port is local to its capture. */
	grouping.by_peer &= incident->has_peer;
	if (!grouping.by_peer || txn->has_route)
		key = hash_bytes(hash_mix(key, txn->capture->index), incident->port,
				 strlen(incident->port));

	/* The overflow of a queue supersedes its backlog. */
	if (incident->cause == MAD_CAUSE_UMAD_OVERFLOW)
		findings_get_group(findings, &mad_causes[MAD_CAUSE_UMAD_BACKLOG], incident->port,
				   key)
			->count = 0;
	if (incident->cause == MAD_CAUSE_UMAD_BACKLOG &&
	    findings_get_group(findings, &mad_causes[MAD_CAUSE_UMAD_OVERFLOW], incident->port, key)
		    ->count)
		return NULL;

	finding = findings_add(findings, &mad_causes[proven_cause],
			       grouping.by_peer ? incident->peer : incident->port, key,
			       txn->capture, txn->time.first);
	finding->longest = MAX(finding->longest, grouping.wait_ns);
	findings_add_location(findings, finding, txn->dev, txn->port);
	finding->peers_label = incident->event ? "programs" : "senders";
	if (txn->comm[0])
		finding_add_peer(finding, txn->comm);
	if (proven_cause == MAD_CAUSE_SEND_FAILED || proven_cause == MAD_CAUSE_TIMEOUT ||
	    proven_cause == MAD_CAUSE_SA_TIMEOUT ||
	    (proven_cause == MAD_CAUSE_DROPPED && txn->wc_status))
		add_incident_keys(finding, txn, proven_cause);
	if (finding->summary)
		return finding;
	mad_format_finding(finding, incident);
	if (powerof2(state->new_finding_count))
		state->new_findings =
			xreallocarray(state->new_findings, 2 * state->new_finding_count + 1,
				      sizeof(struct finding *));
	state->new_findings[state->new_finding_count++] = finding;
	return finding;
}

static void report_txn(struct mad_analysis *analysis, const struct mad_txn *txn,
		       enum mad_cause cause)
{
	struct mad_incident incident = { .cause = cause, .txn = txn };
	struct finding *finding = add_incident(analysis, &incident);

	if (finding && txn->blocked_destroy && cause == MAD_CAUSE_NEVER_COMPLETED)
		finding_add_evidence(
			finding,
			"a task hung in cm_destroy_id on local ID %u, waiting for its %s; dmesg has cm_destroy_id_wait_timeout",
			txn->cm_local_id, incident.operation);
}

static void add_no_agent_note(struct findings *findings, const struct mad_txn *txn)
{
	RT_TEXT(note, 160);

	mad_put_port(&note, txn);
	rt_put_str(&note, " received requests of class ");
	mad_put_code(&note, rt_get_mad_class_name(txn->mgmt_class), txn->mgmt_class);
	findings_add_note(findings, "%s, for which no agent is registered.",
			  rt_text_get_string(&note));
}

static bool is_cm_traced(struct capture_state *state, const struct capture *capture)
{
	for (int kind = RT_NONE + 1; kind < RT_NR_KINDS && !state->cm_traced; kind++)
		state->cm_traced = capture->enabled[kind] && (rt_get_layer(kind) == RT_LAYER_CM ||
							      rt_get_layer(kind) == RT_LAYER_CMA);
	return state->cm_traced;
}

static void add_activity(struct finding *activity, const struct mad_txn *txn)
{
	char time[TIMESTAMP_SIZE];
	RT_TEXT(text, 256);

	mad_put_operation(&text, txn->mgmt_class, txn->method, txn->attr_id);
	rt_put_str(&text, " on ");
	mad_put_port(&text, txn);
	finding_add_evidence(activity, "at %s, %s: %s", format_timestamp(time, txn->time.first),
			     rt_text_get_string(&text), mad_outcome_names[txn->outcome]);
}

static enum mad_cause get_txn_cause(struct capture_state *state, const struct mad_txn *txn)
{
	enum mad_cause cause = mad_classify_txn(txn, state->cm_traced);

	if (cause == MAD_CAUSE_FAILED_LOST_EVENTS && is_cm_traced(state, txn->capture))
		return mad_classify_txn(txn, true);
	return cause;
}

/* Returns the cause plus 1, or 0 for none. */
static u8 preview_txn(void *ctx, const struct mad_txn *txn)
{
	struct mad_analysis *analysis = ctx;
	enum mad_cause cause = get_txn_cause(&analysis->state, txn);

	if (cause == MAD_CAUSE_NONE)
		return 0;
	report_txn(analysis, txn, cause);
	return cause + 1;
}

static void handle_txn(void *ctx, const struct mad_txn *txn)
{
	struct mad_analysis *analysis = ctx;
	struct capture_state *state = &analysis->state;
	enum mad_cause cause = get_txn_cause(state, txn);

	state->has_cm_messages |= txn->mgmt_class == RT_CLASS_CM;
	if (txn->evicted)
		findings_add_limitation(
			analysis->findings,
			"Too many outstanding MADs had the same TID, so the results of some are unknown.");
	analysis->txn_count++;
	if (findings_get_activity(analysis->findings) && txn->mgmt_class != RT_CLASS_CM)
		add_activity(analysis->findings->activity, txn);
	if (txn->mgmt_class == RT_CLASS_SA && txn->expects_response) {
		state->sa_query_count++;
		state->sa_resend_count += txn->retries;
		state->sa_max_backlog = MAX(state->sa_max_backlog, txn->depth);
		if (mad_get_latency(txn) >= 0)
			histogram_add(&state->sa_latency, mad_get_latency(txn));
	}
	if (cause != MAD_CAUSE_NONE && cause + 1 != txn->previewed_cause)
		report_txn(analysis, txn, cause);
	else if (txn->outcome == MAD_DROPPED && txn->drop == RT_MAD_DROP_NO_AGENT &&
		 !(txn->method & RT_METHOD_RESP))
		add_no_agent_note(analysis->findings, txn);
}

static struct agent_owner *get_owner_slot(struct mad_analysis *analysis, u32 hi_tid)
{
	return &analysis->state.owners[hi_tid % OWNER_SLOTS];
}

static void report_event(struct mad_analysis *analysis, const struct origin *origin,
			 const struct rt_event *event, enum mad_cause cause)
{
	const struct agent_owner *owner = get_owner_slot(analysis, event->mad.hi_tid);
	struct mad_txn txn = {};
	struct mad_incident incident = { .cause = cause, .txn = &txn, .event = event };

	mad_init_txn(analysis->tracker, &txn, origin->time, event);
	txn.gap = gaps_overlap(&analysis->tracker->base.gaps, 0, origin->time);
	if (event->kind == RT_IB_MAD_REGISTER_ERR || event->kind == RT_IB_UMAD_SEND_ERR)
		mad_set_sender(&txn, origin);
	if (owner->hi_tid == event->mad.hi_tid && owner->name[0])
		incident.agent_owner = owner->name;
	add_incident(analysis, &incident);
}

static void handle_agent_event(void *ctx, const struct origin *origin, const struct rt_event *event)
{
	struct mad_analysis *analysis = ctx;
	struct agent_owner *owner = get_owner_slot(analysis, event->mad.hi_tid);
	enum mad_cause cause = mad_classify_event(event, analysis->tracker->patched);

	if (cause != MAD_CAUSE_NONE) {
		report_event(analysis, origin, event, cause);
	} else if (event->kind == RT_IB_MAD_CREATE_AGENT ||
		   (event->kind == RT_IB_UMAD_SEND && owner->hi_tid != event->mad.hi_tid)) {
		owner->hi_tid = event->mad.hi_tid;
		snprintf(owner->name, sizeof(owner->name), "%s[%u]",
			 capture_get_comm(analysis->tracker->base.capture, origin->tid),
			 origin->pid);
	}
}

static void add_sa_statistics(struct finding *finding, const struct capture_state *state)
{
	const struct histogram *latency = &state->sa_latency;
	char median[DURATION_SIZE], maximum[DURATION_SIZE];

	finding_add_evidence(finding,
			     "SA queries from this host: %" PRIu64 ", of which %" PRIu64
			     " answered; resends: %" PRIu64,
			     state->sa_query_count, latency->count, state->sa_resend_count);
	if (latency->count)
		finding_add_evidence(finding, "answers took %s at the median and %s at most",
				     format_duration(median, histogram_get_permille(latency, 500)),
				     format_duration(maximum, latency->max));
	if (state->sa_max_backlog)
		finding_add_evidence(finding, "up to %u queries waited in the kernel's backlog",
				     state->sa_max_backlog);
}

static void complete_new_findings(struct mad_analysis *analysis)
{
	struct capture_state *state = &analysis->state;
	const struct tracker_base *base = &analysis->tracker->base;

	for (size_t i = 0; i < state->new_finding_count; i++) {
		struct finding *finding = state->new_findings[i];
		enum mad_cause cause = finding->cause - mad_causes;

		if (cause == MAD_CAUSE_SA_TIMEOUT || cause == MAD_CAUSE_SA_SLOW)
			add_sa_statistics(finding, state);
		/* The drops that would make it an overflow may be missing. */
		if (cause == MAD_CAUSE_UMAD_BACKLOG &&
		    gaps_overlap(&base->gaps, finding->first, LOSS_TO_THE_END))
			finding->cause = &mad_causes[MAD_CAUSE_LOST_EVENTS];
	}
	state->new_finding_count = 0;
}

static void poll_tracker(void *tracker, u64 now)
{
	mad_tracker_preview(tracker, now, preview_txn);
}

static void end_batch(void *tracker)
{
	complete_new_findings(((struct mad_tracker *)tracker)->ctx);
}

static void end_capture(void *ctx)
{
	struct mad_analysis *analysis = ctx;
	struct capture_state *state = &analysis->state;
	const struct tracker_base *base = &analysis->tracker->base;

	complete_new_findings(analysis);
	if (state->has_cm_messages && !is_cm_traced(state, base->capture))
		findings_add_limitation(
			analysis->findings,
			"%s has CM messages but no CM events, so failed connections may be missing. Record with `rdmatrace record`.",
			base->capture->path);
	free(state->new_findings);
	histogram_free(&state->sa_latency);
	memset(state, 0, sizeof(*state));
}

static void *start_analysis(struct findings *findings)
{
	static const struct mad_hooks hooks = { .done = handle_txn,
						.agent_event = handle_agent_event,
						.ended = end_capture };
	struct mad_analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->findings = findings;
	analysis->tracker = mad_tracker_create(&hooks, analysis);
	return analysis->tracker;
}

static void finish_analysis(void *tracker)
{
	struct mad_analysis *analysis = mad_tracker_free(tracker);

	findings_add_examined(analysis->findings, analysis->txn_count, "MAD");
	free(analysis);
}

const struct analyzer mad_analyzer = {
	.start = start_analysis,
	.sink = &mad_tracker_sink,
	.finish = finish_analysis,
	.poll = poll_tracker,
	.end_batch = end_batch,
	.coverage = mad_coverage,
	.view = &mad_view,
};
