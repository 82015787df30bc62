// SPDX-License-Identifier: GPL-2.0-only
/* The connection tracker's part in `why`: which endpoint reports a failure, and in which group. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/analyzer.h"
#include "analysis/cm/listeners.h"
#include "analysis/cm/messages.h"
#include "analysis/cm/notes.h"

/* A finding and its first record, to which later events may add evidence. */
struct example {
	struct example *next;
	struct finding *finding;
	struct conn conn;
};

struct cm_analysis {
	struct findings *findings;
	struct conn_tracker *tracker;
	const struct capture *capture;
	struct hash listeners;
	struct example *examples;
	struct conn_notes notes;
};

static bool peer_sent_reject(const struct conn_peer *peer)
{
	return peer->cause && peer->issuer != CONN_BY_PEER &&
	       (peer->outcome == CONN_REJECTED || peer->sent & CONN_MSG(REJ));
}

/* The client's record is preferred: only it shows whether a user or an error closed the connection. */
static bool is_loss_reported_by_peer(const struct conn *conn)
{
	const struct conn_peer *peer = &conn->peer;

	if (!conn_is_loss_cause(peer->cause))
		return conn->role == CONN_PASSIVE && !conn->msg && !conn->err && !peer->gap;
	if (peer->cause != conn->cause)
		return peer->cause == CAUSE_RECONNECTED || conn->cause == CAUSE_POSSIBLE_RECONNECT;
	if (conn->cause == CAUSE_RECONNECTED && conn->role)
		return conn->role == CONN_PASSIVE;
	return peer->serial < conn->serial;
}

/* With both endpoints in the captures, the one with the more specific cause reports for both. */
static bool is_reported_by_peer(const struct conn *conn)
{
	const struct conn_peer *peer = &conn->peer;

	if (!peer->serial)
		return false;
	if (conn_is_loss_cause(conn->cause))
		return is_loss_reported_by_peer(conn);
	if (conn->cause == CAUSE_APP_REFUSED &&
	    conn->has_patched_events != peer->has_patched_events &&
	    peer->cause == CAUSE_APP_REFUSED)
		return peer->has_patched_events;
	if (conn->issuer == CONN_BY_PEER)
		return peer_sent_reject(peer);
	if (conn->cause == CAUSE_WAITING && conn->role == CONN_PASSIVE && !conn->msg)
		return peer->cause == CAUSE_WAITING;
	return conn->cause == CAUSE_LOST_EVENTS && peer->cause &&
	       peer->cause != CAUSE_LOST_EVENTS && peer->issuer != CONN_BY_PEER;
}

/* A healthy endpoint has no finding, and a peer adds nothing to the record of a REJ's sender. */
static bool needs_peer(const struct conn *conn)
{
	bool sent_reject =
		conn->outcome == CONN_REJECTED && conn->issuer && conn->issuer != CONN_BY_PEER;

	return conn->cause && (conn->capture->filter || !(sent_reject && conn->has_patched_events &&
							  conn->has_cm_id && !conn->msg));
}

static void update_longest_wait(struct finding *finding, s64 wait)
{
	if (wait > (s64)finding->longest)
		finding->longest = wait;
}

static void add_example(struct cm_analysis *analysis, struct finding *finding,
			const struct conn *conn)
{
	struct example *example = xcalloc(1, sizeof(*example));

	*example = (struct example){ analysis->examples, finding, *conn };
	analysis->examples = example;
	conn_describe(finding, analysis->tracker, conn);
}

/* Return the ports whose outage would explain the cause of @conn.  Has no key if none would. */
static struct resource_use get_port_use(const struct conn *conn)
{
	const struct conn_times *time = &conn->time;
	const struct capture *capture = conn->capture;
	struct resource_use use;

	switch (conn->cause) {
	case CAUSE_RECONNECTED:
	case CAUSE_POSSIBLE_RECONNECT:
	case CAUSE_CONNECTION_LOST:
		use = get_loss_use(capture, time->request,
				   conn_get_close_time(conn) ?: time->fault);
		break;
	case CAUSE_ADDR_ERROR:
	case CAUSE_ROUTE_ERROR:
		use = get_attempt_use(capture, time->first, time->fault);
		break;
	case CAUSE_REQ_TIMEOUT:
	case CAUSE_REP_TIMEOUT:
	case CAUSE_DREQ_TIMEOUT:
	case CAUSE_UNREACHABLE:
	case CAUSE_SEND_ERROR:
	case CAUSE_ABANDONED:
	case CAUSE_WAITING:
		use = get_attempt_use(capture,
				      conn_get_unanswered_time(conn) ?: time->request ?: time->first,
				      MAX(time->fault, time->last));
		break;
	case CAUSE_RESENT:
	case CAUSE_SLOW:
		use = get_interval_use(capture, time->request, time->outcome);
		break;
	default:
		return (struct resource_use){};
	}
	set_port_keys(&use, capture, conn->dev, conn->port, &conn->src, &conn->dst);
	return use;
}

/* Return the keys by which a reconnect matches the attempts that failed before it succeeded. */
static struct resource_use get_service_use(const struct conn *conn)
{
	const struct rt_addr *server = conn_get_server(conn), *client = conn_get_client(conn);
	u64 key = hash_mix(get_interface_key(conn->capture, server->ip), server->port);
	u64 time = conn->time.request ?: conn->time.first;
	struct resource_use use;

	switch (conn->cause) {
	case CAUSE_RECONNECTED:
		use = get_interval_use(conn->capture, conn_get_close_time(conn) ?: conn->time.fault,
				       conn->time.reconnect);
		break;
	case CAUSE_NO_LISTENER:
	case CAUSE_IWARP_REFUSED:
	case CAUSE_UNREACHABLE:
	case CAUSE_REQ_TIMEOUT:
	case CAUSE_ABANDONED:
	case CAUSE_ADDR_ERROR:
	case CAUSE_ROUTE_ERROR:
		use = get_interval_use(conn->capture, time, time);
		break;
	default:
		return (struct resource_use){};
	}
	if (conn_has_ip(client))
		use.keys[0] = hash_address_ip(key, client);
	/* An ID whose resolution failed has no source address. */
	if (!conn_is_server(conn) && (!conn_has_ip(client) || conn->cause == CAUSE_RECONNECTED))
		use.keys[1] = hash_mix(key, conn->capture->index);
	return use;
}

/* Store the keys by which the QP layer's findings match @conn. */
static void add_occurrence(struct finding *finding, const struct conn *conn)
{
	const struct capture *capture = conn->capture;
	struct occurrence occurrence = { .from = conn->time.fault, .to = conn->time.fault };
	enum incident_rank rank = RANK_FINAL;

	if (finding->occurrence_count == FINDING_OCCURRENCES)
		return;
	occurrence.ports = get_port_use(conn);
	occurrence.service = get_service_use(conn);
	if (conn->local_qpn)
		occurrence.keys[0] = get_qp_key(capture, conn->dev, conn->local_qpn);
	switch (conn->cause) {
	case CAUSE_ADDR_ERROR:
	case CAUSE_ROUTE_ERROR:
		occurrence.keys[1] = get_ip_key(capture, conn->dst.ip);
		break;
	case CAUSE_WRONG_ADDRESS:
		occurrence.keys[1] = get_request_key(capture, conn->dev, conn->local_id);
		occurrence.from = conn->time.request;
		break;
	case CAUSE_APP_REFUSED:
	case CAUSE_UNANSWERED:
	case CAUSE_HANDLER_REFUSED:
		rank = RANK_CONSEQUENCE;
		occurrence.keys[1] = get_caller_key(capture, conn->dev, conn->pid);
		occurrence.from = conn->time.request;
		break;
	case CAUSE_RECONNECTED:
	case CAUSE_CONNECTION_LOST:
	case CAUSE_DREQ_TIMEOUT:
		rank = RANK_CONSEQUENCE;
		occurrence.from = conn_get_close_time(conn) ?: conn->time.fault;
		__attribute__((fallthrough));
	default:
		/* CM messages are sent on QP 1. */
		if (conn->failed_sends || conn->cause == CAUSE_SEND_ERROR)
			occurrence.keys[1] = get_qp_key(capture, conn->dev, 1);
	}
	finding_add_occurrence(finding, rank, &occurrence);
}

static void add_finding(struct cm_analysis *analysis, const struct conn *conn)
{
	const struct rt_addr *client = conn_get_client(conn);
	struct finding *finding;
	RT_TEXT(subject, 128);
	RT_TEXT(peer, 64);

	conn_put_subject(&subject, conn);
	/* The server's finding covers a client that only had to resend. */
	if (conn_was_delayed(conn) && conn->peer.dropped && conn->msg == RT_MSG_REQ) {
		finding = findings_get_group(analysis->findings, conn_get_cause(conn->peer.dropped),
					     rt_text_get_string(&subject), 0);
		update_longest_wait(finding, conn_get_wait(conn));
		return;
	}
	finding = findings_add(analysis->findings, conn_get_cause(conn->cause),
			       rt_text_get_string(&subject), conn_get_variant(conn), conn->capture,
			       conn->time.fault);
	if (!finding->summary)
		add_example(analysis, finding, conn);
	add_occurrence(finding, conn);
	findings_add_location(analysis->findings, finding, conn->dev, conn->port);
	update_longest_wait(finding, conn_get_wait(conn));
	if (conn->role && conn_has_ip(client)) {
		rt_put_gid(&peer, client->ip);
		finding->peers_label = "clients";
		finding_add_peer(finding, rt_text_get_string(&peer));
	}
	conn_notes_add_failure(&analysis->notes, conn);
}

/* The finding of @conn also stands for its peer, and lasts as long as its wait. */
static enum filter_result compare_finding(const struct conn *conn)
{
	u64 fault = conn->time.fault, start = conn_get_unanswered_time(conn) ?: fault;
	u64 end = start + MAX(conn_get_wait(conn), 0);
	u32 outcomes = 1U << conn->outcome | (conn->peer.outcome ? 1U << conn->peer.outcome : 0);
	const struct filter *filter = conn->capture->filter;

	if (!filter)
		return ROW_MATCH;
	if (filter->outcome_mask && !(filter->outcome_mask & outcomes))
		return ROW_MISMATCH;
	if (conn->open && conn->cause == CAUSE_WAITING)
		end = conn->capture->recorded_until;
	if (!capture_overlaps_window(conn->capture, MIN(start, fault), MAX(end, fault)))
		return ROW_MISMATCH;
	return MIN(conn_compare_fields(conn),
		   conn->peer.serial ? conn->peer.filter_result : ROW_MISMATCH);
}

static void handle_record(void *ctx, const struct conn *conn)
{
	struct cm_analysis *analysis = ctx;
	struct finding *activity = findings_get_activity(analysis->findings);

	if (capture_overlaps_window(conn->capture, conn->time.first,
				    conn->open ? UINT64_MAX : conn->time.last) &&
	    conn_compare_fields(conn) != ROW_MISMATCH)
		conn_notes_add_record(&analysis->notes, conn);
	if (activity && !(conn->role == CONN_PASSIVE && conn->peer.serial))
		conn_describe_activity(activity, conn);
	if (conn->cause && !is_reported_by_peer(conn) && !conn_is_smbd_probe(conn) &&
	    findings_accept_result(analysis->findings, compare_finding(conn)))
		add_finding(analysis, conn);
}

static void handle_begin(void *ctx, const struct capture *capture)
{
	struct cm_analysis *analysis = ctx;

	analysis->capture = capture;
	conn_tracker_sink.begin(analysis->tracker, capture);
}

/* Out of line, so that handle_event() is only a test and a jump. */
static __attribute__((noinline)) void handle_context_event(struct cm_analysis *analysis, u64 time,
							   const struct rt_event *ev)
{
	if (ev->kind == RT_IB_CM_LISTEN)
		listeners_add(&analysis->listeners, analysis->capture, time, ev);
	else
		conn_notes_set_exit(&analysis->notes, &ev->recorder);
}

static void handle_event(void *ctx, const struct origin *origin, const struct rt_event *ev)
{
	struct cm_analysis *analysis = ctx;

	if (ev->kind == RT_IB_CM_LISTEN || ev->kind == RT_RDMATRACE_COMMAND_EXIT)
		handle_context_event(analysis, origin->time, ev);
	else
		conn_tracker_sink.event(analysis->tracker, origin, ev);
}

static bool accepts_event(void *ctx, const struct capture *capture, enum rt_kind kind)
{
	return kind == RT_RDMATRACE_COMMAND_EXIT ||
	       conn_tracker_sink.accepts_event(((struct cm_analysis *)ctx)->tracker, capture, kind);
}

static void handle_loss(void *ctx, const struct loss *loss)
{
	conn_tracker_sink.loss(((struct cm_analysis *)ctx)->tracker, loss);
}

static bool handle_tick(void *ctx, u64 now)
{
	return conn_tracker_sink.tick(((struct cm_analysis *)ctx)->tracker, now);
}

static void handle_end(void *ctx, const struct capture *capture)
{
	conn_tracker_sink.end(((struct cm_analysis *)ctx)->tracker, capture);
}

static void *create_analysis(struct findings *findings)
{
	struct conn_hooks hooks = {
		.done = handle_record,
		.pair = findings_get_capture_count(findings) > 1,
		.shard_count = findings->shard_count,
		.needs_peer = needs_peer,
	};
	struct cm_analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->findings = findings;
	analysis->tracker = conn_tracker_create(&hooks, analysis);
	return analysis;
}

static void join_analyses(void *const contexts[], size_t count)
{
	struct conn_tracker *trackers[SHARDS_MAX];

	for (size_t i = 0; i < count; i++)
		trackers[i] = ((struct cm_analysis *)contexts[i])->tracker;
	conn_tracker_join(trackers, count);
}

static void add_later_evidence(const struct cm_analysis *analysis, struct finding *finding,
			       const struct conn *conn)
{
	s64 recovery_time = conn_tracker_get_recovery_time(analysis->tracker, conn);
	char duration[DURATION_SIZE];

	if (conn->cause == CAUSE_NO_LISTENER && conn->issuer == CONN_BY_CORE && *conn->dev &&
	    conn_has_messages(conn))
		listeners_add_evidence(&analysis->listeners, finding, conn);
	if (recovery_time >= 0 && finding->cause->severity == SEVERITY_FAILED &&
	    conn->cause != CAUSE_RECONNECTED)
		finding_add_evidence(
			finding,
			"that client then connected successfully, %s after its last failure",
			format_duration(duration, recovery_time));
}

static void complete_examples(void *ctx)
{
	struct cm_analysis *analysis = ctx;

	for (struct example *next, *example = analysis->examples; example; example = next) {
		next = example->next;
		add_later_evidence(analysis, example->finding, &example->conn);
		free(example);
	}
	analysis->examples = NULL;
}

static void poll_tracker(void *ctx, u64 now __attribute__((unused)))
{
	conn_tracker_preview(((struct cm_analysis *)ctx)->tracker);
}

static void finish_analysis(void *ctx)
{
	struct cm_analysis *analysis = ctx;

	conn_tracker_finish(analysis->tracker);
	complete_examples(analysis);
	conn_notes_finish(&analysis->notes, analysis->tracker, analysis->findings);
	conn_tracker_free(analysis->tracker);
	hash_clear(&analysis->listeners, free);
	free(analysis);
}

static const struct sink sink = {
	.begin = handle_begin,
	.accepts_event = accepts_event,
	.event = handle_event,
	.loss = handle_loss,
	.end = handle_end,
	.tick = handle_tick,
};

const struct analyzer cm_analyzer = {
	.start = create_analysis,
	.sink = &sink,
	.join = join_analyses,
	.finish = finish_analysis,
	.poll = poll_tracker,
	.end_batch = complete_examples,
	.coverage = cm_coverage,
	.view = &cm_view,
};
