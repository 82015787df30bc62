/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A view converts one layer's records to layer-independent data: timeline slices and metric
 * samples for `export`, and rows for `top`.
 */
#ifndef ANALYSIS_VIEW_H
#define ANALYSIS_VIEW_H

#include "analysis/fanout.h"

struct metric;
struct view;

/**
 * struct view_ops - what a layer provides to `export` and `top`
 * @name: at most 4 characters, for the rows of `top`: "conn"
 * @title: at most 12 characters: "Connections"
 * @metrics: the metrics that the layer may sample
 * @metric_count: the length of @metrics
 * @sink: receives the events, with the tracker as its context
 * @create_tracker: return a tracker whose hooks write to each non-NULL target of @view
 * @sample_open: report each open record to @view->targets.top
 * @finish: after the last capture, convert the remaining records and free the tracker
 */
struct view_ops {
	const char *name;
	const char *title;
	const struct metric *metrics;
	size_t metric_count;
	const struct sink *sink;
	void *(*create_tracker)(struct view *view);
	void (*sample_open)(struct view *view);
	void (*finish)(struct view *view);
};

/* Where the views write.  Any member may be NULL. */
struct view_targets {
	struct timeline *timeline;
	struct metrics *metrics;
	struct top_stats *top;
};

struct view {
	const struct view_ops *ops;
	unsigned int index; /* in struct view_set */
	struct view_targets targets;
	void *tracker;
};

/* A view of each registered layer. */
struct view_set {
	struct view views[BRANCHES_MAX - 1];
	unsigned int count;
	struct fanout fanout; /* the context for fanout_sink */
};

/* Start the views.  @sink, with @ctx, is called after them for each callback. */
void view_set_start(struct view_set *set, const struct view_targets *targets,
		    const struct sink *sink, void *ctx);
void view_set_finish(struct view_set *set);

#endif
