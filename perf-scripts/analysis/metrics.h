/* SPDX-License-Identifier: GPL-2.0-only */
/* Metric series, which views update and output/prometheus.c formats. */
#ifndef ANALYSIS_METRICS_H
#define ANALYSIS_METRICS_H

#include <sys/queue.h>

#include "input/capture.h"
#include "util/hash.h"
#include "util/histogram.h"

#define METRIC_LABELS_MAX 3

struct metric {
	const char *name; /* a histogram's ends in "_seconds" */
	enum {
		METRIC_COUNT,
		METRIC_HISTOGRAM
	} type;
	const char *labels[METRIC_LABELS_MAX]; /* after host and device, which all have */
	const char *help;
};

/* The labels that all the samples of one record share. */
struct metric_scope {
	struct metrics *metrics;
	const struct capture *capture;
	const char *device; /* NULL if unknown; not safe to print unescaped */
};

struct series {
	struct hash_node node;
	STAILQ_ENTRY(series) link;
	struct metric_scope scope;
	const char *values[METRIC_LABELS_MAX]; /* NULL if unknown */
	u64 count;			       /* METRIC_COUNT */
	struct histogram durations;	       /* METRIC_HISTOGRAM */
};

struct metrics *metrics_create(void);
void metrics_free(struct metrics *metrics);

/* @device is "" if unknown.  Past 32 devices in @capture, the others share the label "other". */
struct metric_scope metrics_get_scope(struct metrics *metrics, const struct capture *capture,
				      const char *device);

/*
 * Find or create the series of @metric.  The label values follow, in the order of
 * @metric->labels.  They must be string constants or NULL, which bounds the number of series.
 */
#define get_series(scope, metric, ...) \
	metrics_get_series(scope, metric, ((struct label_values){ { __VA_ARGS__ } }).values)

struct label_values {
	const char *values[METRIC_LABELS_MAX];
};

struct series *metrics_get_series(const struct metric_scope *scope, const struct metric *metric,
				  const char *const values[METRIC_LABELS_MAX]);

/* The oldest series of @metric, or NULL.  The others follow through @link. */
const struct series *metrics_get_first_series(const struct metrics *metrics,
					      const struct metric *metric);

#endif
