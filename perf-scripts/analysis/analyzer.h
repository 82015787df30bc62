/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface between a trace layer and the commands that cover every layer. */
#ifndef ANALYSIS_ANALYZER_H
#define ANALYSIS_ANALYZER_H

#include "analysis/coverage.h"
#include "analysis/registry.h"
#include "analysis/view.h"

/* How many threads `why` reads captures in.  Each costs about 16 MB. */
#define SHARDS_MAX 2

/**
 * struct analyzer - one trace layer
 * @start: return a context that writes to @findings.  Called once in each shard's thread.
 * @sink: receives that shard's captures, with that context
 * @join: optional; called with every shard's context, in order, once all captures are read
 * @finish: add the remaining findings and free the context.  Shards run this concurrently.
 * @correlate: optional; may revise the merged findings of all layers
 * @poll: optional, for a live stream; add the findings that open records prove by @now, once each
 * @end_batch: optional, for a live stream; complete the findings so far, and drop every pointer
 *	to them, since they are about to be delivered and freed
 * @coverage: optional; the events that an all-clear for this layer requires
 * @view: optional; the layer's part in `export` and `top`
 */
struct analyzer {
	void *(*start)(struct findings *findings);
	const struct sink *sink;
	void (*join)(void *const contexts[], size_t count);
	void (*finish)(void *ctx);
	void (*correlate)(struct findings *findings);
	void (*poll)(void *ctx, u64 now);
	void (*end_batch)(void *ctx);
	const struct coverage_subject *coverage;
	const struct view_ops *view;
};

#define DECLARE_ANALYZER(name)                                  \
	extern const struct analyzer name##_analyzer;           \
	extern const struct coverage_subject name##_coverage[]; \
	extern const struct cause name##_causes[];              \
	extern const size_t name##_cause_count;                 \
	extern const struct view_ops name##_view;
FOR_EACH_LAYER(DECLARE_ANALYZER)

extern const struct analyzer *const analyzers[];
extern const size_t analyzer_count;

/* Let each layer revise @findings, and sort them. */
void correlate_findings(struct findings *findings);

#endif
