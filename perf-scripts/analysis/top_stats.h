/* SPDX-License-Identifier: GPL-2.0-only */
/* The counters and rows of `top`, which views update and output/top_screen.c draws. */
#ifndef ANALYSIS_TOP_STATS_H
#define ANALYSIS_TOP_STATS_H

#include "analysis/view.h"
#include "util/histogram.h"

/* Each list keeps this many rows: the longest waits, and the latest groups of failures. */
#define TOP_ROWS_MAX 100

struct top_counter {
	u64 total;
	u64 previous_total; /* at the last top_stats_sample() */
	double per_second;
};

struct top_layer {
	const struct view_ops *ops;
	struct top_counter completed, failed;
	u64 open_count;
	struct histogram latency;
	s64 p50, p99; /* at the last top_stats_sample(); -1 if unknown */
};

/* @subject is ASCII that a view formats.  The other strings are not safe to print unescaped. */
struct top_row {
	u64 key;
	u64 count; /* failures only */
	u64 time;  /* when the wait began, or of the last failure */
	const char *layer_name;
	char label[32]; /* the state, or the cause */
	char dev[32];
	char comm[16];
	char subject[160];
};

struct top_list {
	struct top_row rows[TOP_ROWS_MAX];
	size_t count;
};

struct top_stats {
	const struct capture *capture;
	u64 now;	    /* of the last top_stats_sample() */
	const char *notice; /* a view may set this: what the kernel does not trace */
	struct top_counter events;
	struct top_layer layers[BRANCHES_MAX];
	unsigned int layer_count;
	struct top_list waits;	  /* oldest first */
	u64 wait_count;		  /* includes those that do not fit @waits */
	struct top_list failures; /* latest first */
};

/* Compute the rates since the last call, and list what the views of @set have open at @now. */
void top_stats_sample(struct top_stats *stats, struct view_set *set, u64 now);
void top_stats_free(struct top_stats *stats);

/* Fill @row, and return the text in which to write its subject. */
struct rt_text top_row_init(struct top_row *row, const char *label, const char *dev,
			    const char *comm, u64 time);

/* Count a record that has its outcome.  @latency is in nanoseconds, or negative if unknown. */
void top_count_completed(const struct view *view, s64 latency);
void top_add_failure(const struct view *view, struct top_row *row);

/* For sample_open(). */
void top_count_open(const struct view *view);

/* Count a wait that began at @since.  If this returns true, pass its row to top_add_wait(). */
bool top_count_wait(const struct view *view, u64 since);
void top_add_wait(const struct view *view, struct top_row *row);

#endif
