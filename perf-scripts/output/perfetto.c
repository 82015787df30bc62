// SPDX-License-Identifier: GPL-2.0-only
/* Each layer of each capture is a process, and each track is a thread. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "output/out.h"
#include "output/export.h"
#include "output/quote.h"

/* Above every process ID: the viewer takes a thread with its process's ID for the main thread. */
#define FIRST_TID 1000000

struct item {
	const struct capture *capture;
	const struct view *view;
	enum timeline_item_type type;
	u64 tid;
	u64 start, end; /* on the clock of @capture */
	char name[192];
	char args[768]; /* the members of a JSON object */
};

struct clock {
	const struct capture *reference;
	s64 offset;
};

struct perfetto {
	struct timeline timeline; /* first, so that the two pointers convert */
	const struct view_set *set;
	struct item item; /* the last one added */
	const struct capture *first_capture;
	FILE *spool; /* with several captures, holds the items until the clocks are aligned */
	u64 event_count;
	struct clock clocks[]; /* by capture index */
};

static u64 get_pid(const struct perfetto *perfetto, const struct capture *capture,
		   const struct view *view)
{
	return (u64)capture->index * perfetto->set->count + view->index + 1;
}

static void put_number(struct rt_text *text, const char *prefix, u64 value)
{
	rt_put_str(text, prefix);
	rt_put_u64(text, value);
}

static struct rt_text begin_event(struct perfetto *perfetto, char phase, const char *name, u64 pid,
				  u64 tid)
{
	struct rt_text text = rt_text_init(out_reserve(OUT_RESERVE_MAX), OUT_RESERVE_MAX);

	rt_put_str(&text,
		   perfetto->event_count++ ? ",\n{\"ph\":\"" : "{\"traceEvents\":[\n{\"ph\":\"");
	rt_put_char(&text, phase);
	rt_put_str(&text, "\",\"name\":");
	quote_json(&text, name, strlen(name));
	put_number(&text, ",\"pid\":", pid);
	put_number(&text, ",\"tid\":", tid);
	return text;
}

static void end_event(struct rt_text *text, const char *args)
{
	rt_put_str(text, ",\"args\":{");
	rt_put_str(text, args);
	rt_put_str(text, "}}");
	out_commit(text->pos);
}

static void put_arg(struct rt_text *args, const char *key, const char *value)
{
	RT_TEXT(member, QUOTED_SIZE);

	rt_put_str(&member, rt_text_get_length(args) ? ",\"" : "\"");
	rt_put_str(&member, key);
	rt_put_str(&member, "\":");
	quote_json(&member, value, strlen(value));

	/* This appends all or nothing, so the object stays well formed. */
	rt_put_mem(args, member.start, rt_text_get_length(&member));
}

static void write_name(struct perfetto *perfetto, const char *type, u64 pid, u64 tid,
		       const char *name)
{
	struct rt_text text = begin_event(perfetto, 'M', type, pid, tid);
	RT_TEXT(args, QUOTED_SIZE + 16);

	put_arg(&args, "name", name);
	end_event(&text, rt_text_get_string(&args));
}

static void write_async_event(struct perfetto *perfetto, const struct item *item, char phase,
			      u64 time_us)
{
	u64 pid = get_pid(perfetto, item->capture, item->view);
	struct rt_text text = begin_event(perfetto, phase, item->name, pid, pid);

	rt_put_str(&text, ",\"cat\":\"");
	rt_put_str(&text, item->view->ops->name);
	rt_put_str(&text, "\",\"id2\":{\"local\":\"");
	rt_put_hex(&text, item->tid);
	put_number(&text, "\"},\"ts\":", time_us);
	end_event(&text, phase == 'b' ? item->args : "");
}

/*
 * Times are whole microseconds.  Perfetto parses a fraction as a double, which loses nanoseconds
 * after 104 days of uptime and would make adjacent slices overlap.
 */
static void write_item(struct perfetto *perfetto, const struct item *item, s64 offset)
{
	u64 pid = get_pid(perfetto, item->capture, item->view);
	u64 start = MAX((s64)(item->start + offset), 0);
	u64 start_us = start / 1000, duration_us = (item->end - item->start) / 1000;
	struct rt_text text;

	if (item->type == TIMELINE_TRACK_NAME) {
		write_name(perfetto, "thread_name", pid, item->tid, item->name);
	} else if (item->type == TIMELINE_ASYNC_SLICE) {
		write_async_event(perfetto, item, 'b', start_us);
		write_async_event(perfetto, item, 'e', start_us + duration_us);
	} else {
		text = begin_event(perfetto, 'X', item->name, pid, item->tid);
		put_number(&text, ",\"ts\":", start_us);
		put_number(&text, ",\"dur\":", duration_us);
		end_event(&text, item->args);
	}
}

static void add_item(const struct track *track, enum timeline_item_type type, const char *name,
		     u64 start, u64 end)
{
	struct perfetto *perfetto = (struct perfetto *)track->view->targets.timeline;
	struct item *item = &perfetto->item;
	u64 tid = FIRST_TID + track->id;

	/* A track's slices share their arguments, so format those once. */
	if (item->tid != tid || item->type == TIMELINE_TRACK_NAME) {
		struct rt_text args = rt_text_init(item->args, sizeof(item->args));

		for (unsigned int i = 0; i < track->arg_count; i++)
			put_arg(&args, track->args[i].key, track->args[i].value);
		rt_text_get_string(&args);
	}
	item->capture = track->capture;
	item->view = track->view;
	item->type = type;
	item->tid = tid;
	item->start = start;
	item->end = end;
	*(char *)mempcpy(item->name, name, strnlen(name, sizeof(item->name) - 1)) = '\0';
	if (!perfetto->spool)
		write_item(perfetto, item, 0);
	else if (fwrite(item, sizeof(*item), 1, perfetto->spool) != 1)
		die("cannot write a temporary file: %m");
}

static void set_clock(struct timeline *timeline, const struct capture *capture,
		      const struct capture *reference, s64 offset)
{
	((struct perfetto *)timeline)->clocks[capture->index] = (struct clock){ reference, offset };
}

struct timeline *perfetto_open(const struct view_set *set, unsigned int capture_count)
{
	struct perfetto *perfetto =
		xcalloc(1, sizeof(*perfetto) + (capture_count + 1) * sizeof(struct clock));

	perfetto->timeline = (struct timeline){ add_item, set_clock, capture_count > 1, 0 };
	perfetto->set = set;
	perfetto->spool = capture_count > 1 ? tmpfile() : NULL;
	if (capture_count > 1 && !perfetto->spool)
		die("cannot write a temporary file: %m");
	return &perfetto->timeline;
}

/* A capture that exchanged no message with the first is aligned by wall clock, if both have one. */
static s64 get_clock_offset(const struct perfetto *perfetto, const struct capture *capture)
{
	const struct clock *clock = &perfetto->clocks[capture->index];
	s64 epoch_offset = (clock->reference ?: capture)->epoch_offset;
	s64 first_epoch_offset = perfetto->first_capture->epoch_offset;

	if (!epoch_offset || !first_epoch_offset)
		return clock->offset;
	return (s64)((u64)clock->offset + epoch_offset - first_epoch_offset);
}

static void replay_spool(struct perfetto *perfetto)
{
	struct item item;

	if (fflush(perfetto->spool) || fseek(perfetto->spool, 0, SEEK_SET))
		die("cannot write a temporary file: %m");
	while (fread(&item, sizeof(item), 1, perfetto->spool) == 1)
		write_item(perfetto, &item, get_clock_offset(perfetto, item.capture));
	if (ferror(perfetto->spool))
		die("cannot read a temporary file: %m");
	fclose(perfetto->spool);
}

/* End the file with the date of one time on the clock of @capture, which the timeline uses. */
static void write_footer(const struct capture *capture)
{
	char date[DATE_SIZE], time[TIMESTAMP_SIZE];

	out_put_str("\n]");
	if (capture->epoch_offset)
		out_printf(",\"metadata\":{\"date\":\"%s\",\"time\":%s}",
			   format_date(date, capture_get_date(capture, capture->recorded_from)),
			   format_timestamp(time, capture->recorded_from));
	out_put_str("}\n");
}

void perfetto_close(struct timeline *timeline, const struct named_capture *captures, size_t count)
{
	struct perfetto *perfetto = (struct perfetto *)timeline;

	perfetto->first_capture = captures->capture;
	if (perfetto->spool)
		replay_spool(perfetto);
	for (size_t i = 0; i < count; i++) {
		for (unsigned int layer = 0; layer < perfetto->set->count; layer++) {
			const struct view *view = &perfetto->set->views[layer];
			char name[256];

			snprintf(name, sizeof(name), "%s: %s%s", captures[i].name, view->ops->title,
				 captures[i].capture->gaps ? " (events were lost)" : "");
			write_name(perfetto, "process_name",
				   get_pid(perfetto, captures[i].capture, view), 0, name);
		}
	}
	if (count)
		write_footer(perfetto->first_capture);
	free(perfetto);
}
