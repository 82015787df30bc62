/* SPDX-License-Identifier: GPL-2.0-only */
/* Run every analyzer over a live capture, and deliver its findings in batches while it runs. */
#ifndef ANALYSIS_FINDING_STREAM_H
#define ANALYSIS_FINDING_STREAM_H

#include "analysis/fanout.h"
#include "analysis/findings.h"

/**
 * struct finding_stream - the analyzers of one live capture
 * @deliver: set by the caller.  Called at each poll with the trace time and, if a batch is
 *	complete, its sorted findings and its notes; else with NULL.  It may remove groups from
 *	the batch to keep them.
 * @ctx: set by the caller; the first argument of @deliver
 * @delivers_at_end: set by the caller; also deliver the findings that the capture's end proves
 * @findings: the current batch
 * @branches: the analyzers, in the order of the registry
 * @poll_time: of the last poll
 * @batch_time: of the first poll at which @findings was not empty, or 0
 */
struct finding_stream {
	void (*deliver)(void *ctx, struct findings *batch, u64 now);
	void *ctx;
	bool delivers_at_end;
	struct findings *findings;
	const struct branch *branches;
	u64 poll_time, batch_time;
};

/* Add the analyzers to @fanout, which must read one capture.  Its end frees them. */
void finding_stream_attach(struct finding_stream *stream, struct fanout *fanout);

#endif
