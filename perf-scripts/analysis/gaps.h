/* SPDX-License-Identifier: GPL-2.0-only */
/* The intervals in which a capture lost events.  Past GAPS_MAX they merge, so they only grow. */
#ifndef ANALYSIS_GAPS_H
#define ANALYSIS_GAPS_H

#include "decode/types.h"
#include "input/capture.h"

#define GAPS_MAX 32

/* All zeros is a capture with no loss. */
struct gaps {
	struct {
		u64 from, to;
	} spans[GAPS_MAX];
	unsigned int count;
};

void gaps_add(struct gaps *gaps, const struct loss *loss);

/* Whether an event between @from and @to, inclusive, may be missing. */
bool gaps_overlap(const struct gaps *gaps, u64 from, u64 to);

#endif
