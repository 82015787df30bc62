/* SPDX-License-Identifier: GPL-2.0-only */
/* The findings of a live stream as a log, in which repeats are folded. */
#ifndef OUTPUT_FINDING_LOG_H
#define OUTPUT_FINDING_LOG_H

#include "analysis/findings.h"
#include "output/table.h"

/* For each cause, this many subjects get lines of their own within LOG_INTERVAL_MAX_NS. */
#define LOG_SUBJECTS_MAX 10

/* A repeated finding is logged again after this interval, which doubles while it keeps repeating. */
#define LOG_INTERVAL_MIN_NS (10 * NSEC_PER_SEC)
#define LOG_INTERVAL_MAX_NS (320 * NSEC_PER_SEC)

struct finding_log {
	struct table *table; /* from findings_open_table(); NULL for one line of text each */
	bool uses_stderr;    /* for text */
	bool omits_notes;
	u64 line_count;
	struct hash entries; /* private */
};

/* Log the new findings and notes of @batch, which may be NULL, and the repeats that are due at @now. */
void finding_log_update(struct finding_log *log, struct findings *batch, u64 now);

/* Log the repeats that remain, and free them. */
void finding_log_flush(struct finding_log *log);

/* Free them without logging them. */
void finding_log_free(struct finding_log *log);

#endif
