// SPDX-License-Identifier: GPL-2.0-only
/* QPs in `export` and `top`. */
#include <stdlib.h>

#include "analysis/address.h"
#include "analysis/analyzer.h"
#include "analysis/metrics.h"
#include "analysis/qp/qp.h"
#include "analysis/timeline.h"
#include "analysis/top_stats.h"

static const struct metric qp_metric = {
	"qps", METRIC_COUNT, { "type", "outcome", "error" }, "QPs in the capture, by first error."
};

static void add_track(const struct view *view, const struct qp *qp)
{
	struct rt_addr src = convert_gid_to_address(qp->sgid),
		       dst = convert_gid_to_address(qp->dgid);
	u64 end = qp->time.close ?: get_capture_end(qp->capture);
	u64 ready = qp->predates_capture ? qp->time.first : qp->time.connect ?: qp->time.ready;
	struct track track;

	track_init(&track, view, qp->capture);
	track_set_name(&track, "QP", &src, &dst, qp->qpn);
	track_add_arg(&track, "outcome", qp_outcome_names[qp->outcome]);
	track_add_arg(&track, "error", qp_get_error_name(qp));
	track_add_arg(&track, "dev", qp->dev);
	track_add_arg(&track, "comm", qp->comm);
	track_add_number(&track, "dest_qpn", rt_put_u64, qp->dest_qpn);
	track_add_number(&track, "path_mtu", rt_put_u64, qp->path_mtu);
	if (!qp->predates_capture)
		track_add_slice(&track, "set-up", qp->time.first, ready ?: qp->time.error ?: end);
	track_add_slice(&track, "ready", ready, qp->time.error ?: end);
	track_add_slice(&track, "error", qp->time.error,
			end > qp->time.error ? end : qp->time.error);
}

/* What `top` has already counted of an open QP.  The key is the address of its record. */
struct counted_qp {
	struct hash_node node;
	bool setup, failure;
};

struct view_state {
	const struct view *view;
	struct hash counted;
};

static void add_failure(const struct view *view, const struct qp *qp)
{
	struct rt_addr dst = convert_gid_to_address(qp->dgid);
	struct top_row row;
	struct rt_text subject =
		top_row_init(&row, qp_get_error_name(qp), qp->dev, qp->comm, qp->time.error);

	rt_put_str(&subject, dst.family ? "to " : "");
	put_address(&subject, &dst);
	top_add_failure(view, &row);
}

/* Count the set-up and the failure of @qp, once each.  With @is_done, nothing more can happen. */
static void count_progress(struct view_state *state, const struct qp *qp, bool is_done)
{
	struct counted_qp *counted =
		hash_entry(hash_find(&state->counted, (uintptr_t)qp), struct counted_qp, node);
	bool has_failed = is_done ? qp->outcome == QP_FAILED : qp->error;

	if (!counted) {
		counted = xcalloc(1, sizeof(*counted));
		counted->setup = qp->predates_capture;
		hash_add(&state->counted, &counted->node, (uintptr_t)qp);
	}
	if (!counted->setup && (is_done || has_failed || qp->time.ready)) {
		counted->setup = true;
		top_count_completed(state->view, qp_get_setup_time(qp));
	}
	if (!counted->failure && has_failed) {
		counted->failure = true;
		add_failure(state->view, qp);
	}
	if (is_done) {
		hash_remove(&state->counted, &counted->node);
		free(counted);
	}
}

static void convert_qp(void *ctx, const struct qp *qp)
{
	struct view_state *state = ctx;
	const struct view *view = state->view;

	if (view->targets.timeline)
		add_track(view, qp);
	if (view->targets.metrics) {
		struct metric_scope scope =
			metrics_get_scope(view->targets.metrics, qp->capture, qp->dev);
		const char *error = qp->outcome == QP_UNKNOWN ? NULL : "none";

		get_series(&scope, &qp_metric, rt_get_name(&rt_qp_type_names, qp->type),
			   qp_outcome_names[qp->outcome], qp_get_error_name(qp) ?: error)
			->count++;
	}
	if (view->targets.top)
		count_progress(state, qp, true);
}

static void count_open_qp(void *ctx, const struct qp *qp)
{
	struct view_state *state = ctx;

	top_count_open(state->view);
	count_progress(state, qp, false);
}

static void sample_open(struct view *view)
{
	qp_tracker_visit_open(view->tracker, count_open_qp, qp_tracker_get_context(view->tracker));
}

static void *create_tracker(struct view *view)
{
	struct view_state *state = xcalloc(1, sizeof(*state));

	state->view = view;
	return qp_tracker_create(&(struct qp_hooks){ .done = convert_qp }, state);
}

static void finish_view(struct view *view)
{
	struct view_state *state = qp_tracker_get_context(view->tracker);

	qp_tracker_free(view->tracker);
	hash_clear(&state->counted, free);
	free(state);
}

const struct view_ops qp_view = {
	.name = "qp",
	.title = "QPs",
	.metrics = &qp_metric,
	.metric_count = 1,
	.sink = &qp_tracker_sink,
	.create_tracker = create_tracker,
	.sample_open = sample_open,
	.finish = finish_view,
};
