/* SPDX-License-Identifier: GPL-2.0-only */
/* Deliver one pass over the captures to several sinks. */
#ifndef ANALYSIS_FANOUT_H
#define ANALYSIS_FANOUT_H

#include "input/capture.h"

#define BRANCHES_MAX 16

/* All zeros has no branch. */
struct fanout {
	struct branch {
		const struct sink *sink;
		void *ctx;
	} branches[BRANCHES_MAX + 1]; /* called in order, up to the first with no sink */
	u16 subscribers[RT_NR_KINDS]; /* private: a bit for each branch */
};

void fanout_add(struct fanout *fanout, const struct sink *sink, void *ctx);

/* Takes a struct fanout as its context.  Sets @skips_successes, as every tracker allows. */
extern const struct sink fanout_sink;

#endif
