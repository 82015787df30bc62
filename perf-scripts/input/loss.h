/* SPDX-License-Identifier: GPL-2.0-only */
/* The ways in which a capture can lack events. */
#ifndef INPUT_LOSS_H
#define INPUT_LOSS_H

#include "decode/types.h"

/* loss_get_description() has a sentence for each. */
enum loss_reason : u8 {
	LOSS_OVERFLOW,
	LOSS_UNDECODABLE,
	LOSS_SKIPPED_LINES,
	LOSS_FAILED_TO_PARSE,
	LOSS_PERF_TRACE_DEFAULT,
	LOSS_TRUNCATED,
	LOSS_TASK_SUBSET,
	LOSS_CPU_SUBSET,
	LOSS_SAMPLED,
	LOSS_THROTTLED,
	LOSS_FILTERED,
	LOSS_OVERWRITTEN,
	LOSS_LATE_CPU,
	LOSS_LATE_MODULE,
	LOSS_LATE_DEVICE,
	LOSS_PROBE_MISSED,
	LOSS_LIMIT,
	LOSS_NOT_COVERED, /* see capture.gap_messages */
	LOSS_REASON_COUNT
};

#define LOSS_TO_THE_END INT64_MAX

/* Events between @from and @to may be missing.  Reported as early as the file format allows. */
struct loss {
	u64 from;  /* 0: since before the capture's first event */
	u64 to;	   /* or LOSS_TO_THE_END */
	u64 count; /* 0 if the capture does not say */
	enum loss_reason reason;
};

/* Return a clause that names @reason and its remedy, to follow "The capture is partial: ". */
const char *loss_get_description(enum loss_reason reason);

#endif
