/* SPDX-License-Identifier: GPL-2.0-only */
/* The time window of --since and --until, and the parts of it that a capture does not cover. */
#ifndef INPUT_WINDOW_H
#define INPUT_WINDOW_H

#include "util/date.h"

struct capture;

enum bound_type {
	BOUND_NONE,
	BOUND_TRACE_TIME,
	BOUND_DATE,
};

struct time_bound {
	enum bound_type type;
	u64 value;
};

/* All zeros is unbounded. */
struct time_window {
	struct time_bound since, until;
	u64 now;	     /* the date at which the command started */
	bool needs_coverage; /* any capture that does not span it is partial, not only a history */
};

/* A window on the clock of one capture.  A time before its boot is negative. */
struct time_range {
	s64 since, until; /* INT64_MIN and INT64_MAX if not set */
};

static inline bool window_is_bounded(const struct time_window *window)
{
	return window->since.type || window->until.type;
}

static inline bool window_has_date(const struct time_window *window)
{
	return window->since.type == BOUND_DATE || window->until.type == BOUND_DATE;
}

/* Parse trace seconds, a duration before the date @now such as "1h30m", or a date. */
bool parse_time_bound(const char *text, u64 now, struct time_bound *bound);

/* "2027-01-10T09:09:31.275790+01:00", or "347.667788" */
void put_time_bound(struct rt_text *text, const struct time_bound *bound);

/* Convert @window to the clock that has @epoch_offset: see struct capture. */
struct time_range window_resolve(const struct time_window *window, s64 epoch_offset);

/**
 * capture_add_gap() - mark a capture as partial, if an interval without events is in its window
 * @capture: one that has begun
 * @from: the start of the interval, on the clock of @capture
 * @to: its end
 * @reason: a clause for the report, such as "the monitor was restarted"
 */
void capture_add_gap(struct capture *capture, s64 from, s64 to, const char *reason);

/* Add a gap if the window begins before @start_time, at which the recording began. */
void capture_check_start(struct capture *capture, u64 start_time);

/*
 * Add a gap if the window ends after @end_time.  With no --until it ends now if --since is a date,
 * or if the recording @is_unfinished; otherwise it ends with the recording.
 */
void capture_check_end(struct capture *capture, u64 end_time, bool is_unfinished);

#endif
