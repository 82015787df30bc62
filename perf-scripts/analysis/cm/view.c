// SPDX-License-Identifier: GPL-2.0-only
/* Connections in `export` and `top`. */
#include "analysis/address.h"
#include "analysis/analyzer.h"
#include "analysis/cm/tracker.h"
#include "analysis/metrics.h"
#include "analysis/timeline.h"
#include "analysis/top_stats.h"

enum {
	CONNECTIONS,
	FAULTS,
	RESENDS,
	SETUP_TIME
};

/* clang-format off */
static const struct metric metrics[] = {
	[CONNECTIONS] = { "connections", METRIC_COUNT, { "role", "outcome" },
			  "Connection ends in the capture, by the outcome of the attempt." },
	[FAULTS] = { "connection_faults", METRIC_COUNT, { "role", "cause" },
		     "Connection ends on which something went wrong, by first cause." },
	[RESENDS] = { "connection_resends", METRIC_COUNT, { "role" },
		      "CM messages that were sent again." },
	[SETUP_TIME] = { "connection_setup_seconds", METRIC_HISTOGRAM, { "role" },
			 "Time from the request to an established connection." },
};
/* clang-format on */

static s64 get_setup_time(const struct conn *conn)
{
	return conn->outcome == CONN_ESTABLISHED
		       ? get_interval(conn->time.request, conn->time.outcome)
		       : -1;
}

static void update_metrics(const struct view *view, const struct conn *conn)
{
	struct metric_scope scope =
		metrics_get_scope(view->targets.metrics, conn->capture, conn->dev);
	const char *role = conn_get_role_name(conn->role);

	get_series(&scope, &metrics[CONNECTIONS], role, conn_get_outcome_name(conn->outcome))
		->count++;
	if (conn->cause)
		get_series(&scope, &metrics[FAULTS], role, conn_get_cause_name(conn->cause))
			->count++;
	if (conn->has_patched_events)
		get_series(&scope, &metrics[RESENDS], role)->count += conn->retries;
	if (get_setup_time(conn) >= 0)
		histogram_add(&get_series(&scope, &metrics[SETUP_TIME], role)->durations,
			      get_setup_time(conn));
}

static void add_track(const struct view *view, const struct conn *conn)
{
	const struct conn_times *time = &conn->time;
	const char *outcome = conn_get_outcome_name(conn->outcome);
	u64 end = conn->open ? get_capture_end(conn->capture) : time->last;
	bool established = conn->outcome == CONN_ESTABLISHED && !conn->sidr;
	struct track track;

	track_init(&track, view, conn->capture);
	track_set_name(&track, conn_get_role_name(conn->role), &conn->src, &conn->dst,
		       conn->local_id);
	track_add_arg(&track, "outcome", outcome);
	track_add_arg(&track, "cause", conn_get_cause_name(conn->cause));
	track_add_arg(&track, "dev", conn->dev);
	track_add_arg(&track, "comm", conn->comm);
	track_add_number(&track, "remote_id", rt_put_u64, conn->remote_id);
	track_add_number(&track, "reject_reason", rt_put_u64, conn->reject_reason);
	track_add_number(&track, "retries", rt_put_u64, conn->retries);

	track_add_slice(&track, "route", time->addr, time->route);
	track_add_slice(&track, established ? "setup" : outcome, time->request ?: time->first,
			time->outcome ?: time->disconnect ?: end);
	if (established)
		track_add_slice(&track, "established", time->outcome,
				time->disconnect ?: time->closed ?: end);
	track_add_slice(&track, "disconnect", time->disconnect, time->closed ?: end);
}

static void add_failure_row(const struct view *view, const struct conn *conn, u64 time)
{
	const char *cause =
		conn_get_cause_name(conn->cause) ?: conn_get_outcome_name(conn->outcome);
	struct top_row row;
	struct rt_text subject = top_row_init(&row, cause, conn->dev, conn->comm, time);

	rt_put_str(&subject, conn->role == CONN_PASSIVE ? "serving " : "to ");
	put_address(&subject, conn_get_server(conn));
	top_add_failure(view, &row);
}

/* With both endpoints on this host, the one that got its outcome first stands for both. */
static bool is_counted_by_local_peer(const struct conn *conn)
{
	const struct endpoint *endpoint =
		(const void *)((const char *)conn - offsetof(struct endpoint, conn));
	enum conn_outcome outcome =
		endpoint->local_peer ? endpoint->local_peer->conn.outcome : conn->peer.outcome;

	return outcome != CONN_UNKNOWN && outcome != CONN_DROPPED &&
	       (outcome == CONN_ESTABLISHED) == (conn->outcome == CONN_ESTABLISHED);
}

static void count_outcome(void *view, const struct conn *conn)
{
	if (conn_is_smbd_probe(conn) || is_counted_by_local_peer(conn))
		return;
	top_count_completed(view, get_setup_time(conn));
	if (conn->outcome != CONN_ESTABLISHED && conn->outcome != CONN_UNKNOWN)
		add_failure_row(view, conn, conn->time.outcome);
}

static void convert_conn(void *ctx, const struct conn *conn)
{
	const struct view *view = ctx;

	if (view->targets.timeline)
		add_track(view, conn);
	if (view->targets.metrics && !conn_is_smbd_probe(conn))
		update_metrics(view, conn);
	if (view->targets.top && conn->cause == CAUSE_DREQ_TIMEOUT)
		add_failure_row(view, conn, conn->time.last);
}

static void sample_conn(void *view, const struct conn *conn)
{
	bool closing = conn->time.disconnect && !conn->time.closed;
	bool waiting = closing || (conn->time.request && !conn->time.outcome);
	const char *state = rt_get_name(&rt_cm_state_names, conn->state);
	u64 since = closing ? conn->time.disconnect : conn->time.request;
	struct rt_text subject;
	struct top_row row;

	if (waiting || (conn->outcome == CONN_ESTABLISHED && !conn->time.closed))
		top_count_open(view);
	if (conn->has_patched_events)
		since = conn->time.state;
	if (!waiting || !top_count_wait(view, since))
		return;
	if (!state)
		state = closing ? "closing" : "connecting";
	subject = top_row_init(&row, state, conn->dev, conn->comm, since);
	put_address_pair(&subject, conn_get_client(conn), conn_get_server(conn));
	top_add_wait(view, &row);
}

static void sample_open(struct view *view)
{
	struct top_stats *stats = view->targets.top;

	if (!stats->capture->enabled[RT_IB_CM_STATE])
		stats->notice =
			"This kernel has no ib_cm events, so states and causes are partial.";
	conn_tracker_visit_open(view->tracker, sample_conn, view);
}

static void *create_tracker(struct view *view)
{
	const struct conn_hooks hooks = {
		.done = convert_conn,
		.outcome = view->targets.top ? count_outcome : NULL,
		.pair = view->targets.timeline && view->targets.timeline->aligns_clocks,
	};

	return conn_tracker_create(&hooks, view);
}

static void set_clock(void *ctx, const struct capture *capture)
{
	const struct view *view = ctx;
	const struct capture *reference;
	s64 offset;
	u64 error;

	reference = conn_tracker_get_clock(view->tracker, capture, &offset, &error);
	view->targets.timeline->set_clock(view->targets.timeline, capture, reference, offset);
}

static void finish_view(struct view *view)
{
	conn_tracker_finish(view->tracker);
	if (view->targets.timeline)
		conn_tracker_visit_captures(view->tracker, set_clock, view);
	conn_tracker_free(view->tracker);
}

const struct view_ops cm_view = {
	.name = "conn",
	.title = "Connections",
	.metrics = metrics,
	.metric_count = ARRAY_SIZE(metrics),
	.sink = &conn_tracker_sink,
	.create_tracker = create_tracker,
	.sample_open = sample_open,
	.finish = finish_view,
};
