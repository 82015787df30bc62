/* SPDX-License-Identifier: GPL-2.0-only */
/* Select rows by device, address, port, process and outcome, and by their capture's time window. */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include "input/capture.h"

/* For a row that has none of the filter's outcomes, and for one whose outcome is not compared. */
#define FILTER_NO_OUTCOME 31
#define FILTER_ANY_OUTCOME 32

/* All zeros matches every row. */
struct filter {
	const char *const *outcomes; /* set by the command: its outcomes' names, then NULL */
	const char *device;
	struct rt_addr address;
	unsigned int prefix; /* length in bits of the network @address */
	u16 port;
	u32 pid;
	u32 outcome_mask;
	bool active;	       /* at least one criterion is set */
	char description[256]; /* the options, each after a space */
};

/* The filtered fields of a row.  A field that is 0 or "" is unknown. */
struct filter_row {
	const char *device;
	const struct rt_addr *src, *dst; /* @src is NULL if the row can have no IP port */
	u32 pid;
	unsigned int outcome; /* index in filter->outcomes */
	u64 first, last;      /* matches if this interval overlaps the window of @capture */
	const struct capture *capture;
};

/* Ordered so that MAX() is a logical and, and MIN() a logical or. */
enum filter_result : u8 {
	ROW_MATCH,
	ROW_UNKNOWN, /* only fields that are unknown fail to match */
	ROW_MISMATCH,
};

/* Compare every field of @row but its time. */
enum filter_result filter_compare_fields(const struct filter *filter, const struct filter_row *row);

static inline enum filter_result filter_compare_row(const struct filter *filter,
						    const struct filter_row *row)
{
	if (!capture_overlaps_window(row->capture, row->first, row->last))
		return ROW_MISMATCH;
	return filter && filter->active ? filter_compare_fields(filter, row) : ROW_MATCH;
}

static inline bool filter_matches_row(const struct filter *filter, const struct filter_row *row)
{
	return filter_compare_row(filter, row) == ROW_MATCH;
}

#endif
