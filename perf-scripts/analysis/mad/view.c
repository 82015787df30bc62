// SPDX-License-Identifier: GPL-2.0-only
/* MAD transactions in `export` and `top`. */
#include "analysis/analyzer.h"
#include "analysis/mad/mad.h"
#include "analysis/metrics.h"
#include "analysis/timeline.h"
#include "analysis/top_stats.h"

enum {
	MADS,
	RESENDS,
	DROPS,
	LATENCY
};

/* clang-format off */
static const struct metric metrics[] = {
	[MADS] = { "mads", METRIC_COUNT, { "class", "outcome" }, "MAD transactions in the capture." },
	[RESENDS] = { "mad_resends", METRIC_COUNT, { "class" }, "MADs that were sent again." },
	[DROPS] = { "mad_drops", METRIC_COUNT, { "reason" },
		    "Received MADs that were dropped, counting one answer for each request." },
	[LATENCY] = { "mad_latency_seconds", METRIC_HISTOGRAM, { "class" },
		      "Time from a request to its answer." },
};
/* clang-format on */

static void update_metrics(const struct view *view, const struct mad_txn *txn)
{
	struct metric_scope scope =
		metrics_get_scope(view->targets.metrics, txn->capture, txn->dev);
	const char *class = rt_get_mad_class_name(txn->mgmt_class) ?: "other";

	get_series(&scope, &metrics[MADS], class, mad_outcome_names[txn->outcome])->count++;
	get_series(&scope, &metrics[RESENDS], class)->count += txn->retries;
	if (txn->drop != MAD_NO_DROP)
		get_series(&scope, &metrics[DROPS], rt_get_name(&rt_mad_drop_names, txn->drop))
			->count++;
	if (mad_get_latency(txn) >= 0)
		histogram_add(&get_series(&scope, &metrics[LATENCY], class)->durations,
			      mad_get_latency(txn));
}

static void add_slice(const struct view *view, const struct mad_txn *txn)
{
	RT_TEXT(operation, 192);
	RT_TEXT(port, 64);
	RT_TEXT(peer, 320);
	RT_TEXT(detail, 96);
	struct track track;

	mad_put_operation(&operation, txn->mgmt_class, txn->method, txn->attr_id);
	mad_put_port(&port, txn);
	mad_put_peer(&peer, txn);
	mad_put_detail(&detail, txn);
	track_init(&track, view, txn->capture);
	track_add_arg(&track, "outcome", mad_outcome_names[txn->outcome]);
	track_add_arg(&track, "detail", rt_text_get_string(&detail));
	track_add_arg(&track, "port", rt_text_get_string(&port));
	track_add_arg(&track, "peer", rt_text_get_string(&peer));
	track_add_arg(&track, "comm", txn->comm);
	track_add_number(&track, "tid", rt_put_hex, txn->tid);
	track_add_number(&track, "retries", rt_put_u64, txn->retries);
	track_add_number(&track, "cm_local_id", rt_put_u64, txn->cm_local_id);
	track_add_async_slice(&track, rt_text_get_string(&operation), txn->time.first,
			      txn->open ? get_capture_end(txn->capture) : txn->time.last);
}

static void fill_row(struct top_row *row, const struct mad_txn *txn, const char *label, u64 time)
{
	struct rt_text subject = top_row_init(row, label, txn->dev, txn->comm, time);

	mad_put_operation(&subject, txn->mgmt_class, txn->method, txn->attr_id);
	rt_put_char(&subject, ' ');
	mad_put_peer(&subject, txn);
}

static void count_outcome(const struct view *view, const struct mad_txn *txn)
{
	struct top_row row;

	top_count_completed(view, mad_get_latency(txn));

	/* The failure of a CM message is listed under its connection. */
	if ((txn->outcome != MAD_TIMEOUT && txn->outcome != MAD_FAILED) ||
	    txn->mgmt_class == RT_CLASS_CM)
		return;
	fill_row(&row, txn, txn->time.dropped ? "answer-dropped" : mad_outcome_names[txn->outcome],
		 txn->time.last);
	top_add_failure(view, &row);
}

static void convert_txn(void *ctx, const struct mad_txn *txn)
{
	const struct view *view = ctx;

	if (view->targets.timeline)
		add_slice(view, txn);
	if (view->targets.metrics)
		update_metrics(view, txn);
	if (view->targets.top)
		count_outcome(view, txn);
}

static void sample_txn(void *view, const struct mad_txn *txn)
{
	bool stuck = txn->stalled >= MAD_STUCK_NS;
	const char *state = stuck ? "not completed" : rt_get_name(&rt_mad_state_names, txn->state);
	struct top_row row;

	top_count_open(view);
	if ((!stuck && txn->mgmt_class == RT_CLASS_CM) || !top_count_wait(view, txn->time.first))
		return;
	fill_row(&row, txn, state ?: "sent", txn->time.first);
	top_add_wait(view, &row);
}

static void sample_open(struct view *view)
{
	mad_tracker_visit_open(view->tracker, view->targets.top->now, sample_txn, view);
}

static void *create_tracker(struct view *view)
{
	const struct mad_hooks hooks = { .done = convert_txn,
					 .skip_late_responses = view->targets.top };

	return mad_tracker_create(&hooks, view);
}

static void finish_view(struct view *view)
{
	mad_tracker_free(view->tracker);
}

const struct view_ops mad_view = {
	.name = "mad",
	.title = "MADs",
	.metrics = metrics,
	.metric_count = ARRAY_SIZE(metrics),
	.sink = &mad_tracker_sink,
	.create_tracker = create_tracker,
	.sample_open = sample_open,
	.finish = finish_view,
};
