// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "input/capture.h"

/* A running monitor writes a heartbeat every second, so a history this recent reaches the present. */
#define HEARTBEAT_TIMEOUT_NS (5 * (s64)NSEC_PER_SEC)

#define SECONDS_MAX 9e9L

/* Return the seconds of a duration such as "90s", "10min" or "1h30m", or -1. */
static long double parse_duration(const char *text)
{
	static const struct {
		const char *suffix;
		unsigned int seconds;
	} units[] = { { "s", 1 }, { "min", 60 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };
	long double seconds = 0;

	do {
		char *end;
		long double count = strtold(text, &end);
		size_t i = 0;

		while (i < ARRAY_SIZE(units) &&
		       strncmp(end, units[i].suffix, strlen(units[i].suffix)) != 0)
			i++;
		if (!isdigit((unsigned char)*text) || i == ARRAY_SIZE(units))
			return -1;
		seconds += count * units[i].seconds;
		text = end + strlen(units[i].suffix);
	} while (*text);
	return seconds;
}

bool parse_time_bound(const char *text, u64 now, struct time_bound *bound)
{
	char *end;
	long double seconds = strtold(text, &end);

	if (end > text && !*end) {
		if (!(seconds >= 0 && seconds < SECONDS_MAX))
			return false;
		*bound = (struct time_bound){ BOUND_TRACE_TIME, roundl(seconds * NSEC_PER_SEC) };
		return true;
	}
	seconds = parse_duration(text + (*text == '-'));
	*bound = (struct time_bound){ .type = BOUND_DATE };
	if (seconds < 0)
		bound->value = parse_date(text, now);
	else if (seconds * NSEC_PER_SEC < now)
		bound->value = now - (u64)(seconds * NSEC_PER_SEC);
	return bound->value;
}

void put_time_bound(struct rt_text *text, const struct time_bound *bound)
{
	if (bound->type == BOUND_DATE)
		put_date(text, bound->value);
	else
		put_timestamp(text, bound->value);
}

static s64 resolve_bound(const struct time_bound *bound, s64 epoch_offset, s64 default_time)
{
	if (!bound->type)
		return default_time;
	return (s64)(bound->value - (bound->type == BOUND_DATE ? epoch_offset : 0));
}

struct time_range window_resolve(const struct time_window *window, s64 epoch_offset)
{
	return (struct time_range){ resolve_bound(&window->since, epoch_offset, INT64_MIN),
				    resolve_bound(&window->until, epoch_offset, INT64_MAX) };
}

static void put_time(struct rt_text *text, const struct capture *capture, s64 time)
{
	if (capture->epoch_offset)
		put_date(text, capture_get_date(capture, time));
	else
		put_timestamp(text, time);
}

static void add_gap_message(struct capture *capture, s64 from, s64 to, const char *reason)
{
	size_t index = MIN(capture->gap_message_count, GAP_MESSAGES_MAX - 1);
	RT_TEXT(text, 4 * DATE_SIZE);

	put_time(&text, capture, from);
	rt_put_str(&text, " to ");
	put_time(&text, capture, to);
	/* The last message is replaced, since the latest gap matters most. */
	free(capture->gap_messages[index]);
	capture->gap_messages[index] =
		xasprintf("%s is not covered from %s: %s%s",
			  capture_has_hostname(capture) ? capture->hostname : capture->path,
			  rt_text_get_string(&text), reason,
			  index < capture->gap_message_count ? " (earlier gaps are omitted)" : "");
	capture->gap_message_count = index + 1;
	capture->loss_reasons |= 1U << LOSS_NOT_COVERED;
}

void capture_add_gap(struct capture *capture, s64 from, s64 to, const char *reason)
{
	struct time_range range = window_resolve(&capture->window, capture->epoch_offset);

	if (from <= range.until && to >= range.since)
		add_gap_message(capture, MAX(from, range.since), MIN(to, range.until), reason);
}

void capture_check_start(struct capture *capture, u64 start_time)
{
	s64 since = window_resolve(&capture->window, capture->epoch_offset).since;

	if (capture->window.since.type && since < (s64)start_time)
		capture_add_gap(capture, since, start_time, "nothing earlier was recorded or kept");
}

void capture_check_end(struct capture *capture, u64 end_time, bool is_unfinished)
{
	const struct time_window *window = &capture->window;
	struct time_range range = window_resolve(window, capture->epoch_offset);
	s64 now = (s64)(window->now - capture->epoch_offset);
	s64 required_time = range.until;

	if (!window->until.type) {
		range.until = MAX(now, range.since);
		required_time = window->since.type == BOUND_DATE || is_unfinished
					? now - HEARTBEAT_TIMEOUT_NS
					: range.since;
	}
	if ((s64)end_time < MAX(required_time, range.since))
		add_gap_message(
			capture, MAX((s64)end_time, range.since), range.until,
			is_unfinished
				? "the last file has no end marker, as after a crash or in a copy"
				: "nothing later was recorded or kept");
}
