// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read a text trace in two passes.  The first finds which events were enabled, how far they are
 * out of order, and the gaps, which a tracer prints only at their end.  The second delivers.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "input/queue.h"
#include "input/reader.h"
#include "input/text/unwrap.h"

/* A longer step back in time starts another trace.  perf trace does not sort its CPUs' buffers. */
#define MAX_DISORDER NSEC_PER_SEC
#define MAX_PERF_TRACE_DISORDER (60 * NSEC_PER_SEC)
#define PROGRESS_INTERVAL_LINES 16384
#define MAX_QUOTED_LINES 3
#define MAX_LOGGED_LINES 3
#define NOT_A_TRACE "not a perf.data, a trace.dat, or the text of a trace"

struct pass {
	bool finds_gaps, delivers;
	bool has_header;
	u64 latest_time; /* of any event, RDMA or not */
	u64 cpu_times[MAX_CPUS];
	u64 event_count;
	u64 entry_count, announced_count; /* ring buffer entries: as read, and as the header says */
	u64 skipped_count, unprinted_count;
	u64 first_malformed_number;
	u64 preamble_count, last_preamble_number; /* lines above the trace that may be events */
};

/* An event that waits in the reorder queue. */
struct queued_event {
	struct origin origin;
	u32 instance;
	char comm[COMM_SIZE];
	struct rt_event event;
};

struct text_reader {
	struct reader *reader;
	struct pass pass;
	bool has_mkeys; /* so no line is safe to log */

	s64 earliest_time; /* negative if perf trace printed an event before its time 0 */
	u64 time_offset;
	u64 max_disorder; /* the longest step back in time */
	struct queue queue;

	struct loss *gaps;
	size_t gap_count;
	size_t closed_count; /* the other gaps end at the next event */
	size_t reported_count;

	struct unwrapper unwrapper;
};

static void add_gap(struct text_reader *text, struct loss gap)
{
	if (!text->pass.finds_gaps)
		return;
	if (powerof2(text->gap_count))
		text->gaps = xreallocarray(text->gaps, 2 * text->gap_count + 1, sizeof(gap));
	text->gaps[text->gap_count++] = gap;
}

static void close_gaps(struct text_reader *text)
{
	for (; text->closed_count < text->gap_count; text->closed_count++)
		if (!text->gaps[text->closed_count].to)
			text->gaps[text->closed_count].to = text->pass.latest_time;
}

static void report_gaps_before(struct text_reader *text, u64 time)
{
	while (text->reported_count < text->closed_count &&
	       text->gaps[text->reported_count].from < time) {
		const struct loss *gap = &text->gaps[text->reported_count++];

		reader_report_loss(text->reader, gap->reason, gap->from, gap->to, gap->count);
	}
}

static void log_skipped_line(struct text_reader *text, u64 number, const char *line)
{
	text->has_mkeys |= strstr(line, "mkey") || strstr(line, "dr_slid");
	if (text->pass.delivers && ++text->pass.skipped_count <= MAX_LOGGED_LINES)
		log_notice("%s:%" PRIu64 ": cannot parse: %.200s", text->reader->capture->path,
			   number,
			   text->has_mkeys ? "(not shown: this trace holds M_Keys)"
					   : skip_quoting(line));
}

/* Skip a line that may be an RDMA event, but has no usable time. */
static void skip_possible_event(struct text_reader *text, u64 number, const char *line)
{
	log_skipped_line(text, number, line);
	add_gap(text, (struct loss){ text->pass.latest_time, 0, 1, LOSS_SKIPPED_LINES });
}

/* Above the trace, a line with no task and time is likely to be prose that quotes an event. */
static void skip_unless_preamble(struct text_reader *text, const struct logical_line *line)
{
	if (text->pass.event_count || line->parsed.has_origin) {
		skip_possible_event(text, line->raw.number,
				    line->raw.has_nul ? "(binary data)" : line->raw.text);
	} else {
		text->pass.preamble_count++;
		text->pass.last_preamble_number = line->raw.number;
	}
}

/* Such lines are no prose if they are many, or adjoin the first event, at line @number. */
static void check_preamble(struct text_reader *text, u64 number)
{
	const struct pass *pass = &text->pass;

	if (pass->preamble_count > MAX_QUOTED_LINES || pass->last_preamble_number + 1 == number)
		add_gap(text, (struct loss){ 0, 0, pass->preamble_count, LOSS_SKIPPED_LINES });
}

static inline void deliver_event(struct text_reader *text, struct origin *origin, u32 instance,
				 struct substring comm, const struct rt_event *event)
{
	report_gaps_before(text, origin->time);
	tasks_set_name(&text->reader->tasks, origin->tid, comm.start, comm.end - comm.start);
	reader_deliver_event(text->reader, origin, instance, event);
}

/* Deliver the queued events that no line after one with @latest_time can precede. */
static void flush_queue(struct text_reader *text, u64 latest_time)
{
	while (text->queue.count && text->queue.runs[0].time + text->max_disorder <= latest_time) {
		struct queued_event *queued = text->queue.runs[0].owner;

		deliver_event(text, &queued->origin, queued->instance,
			      (struct substring){ queued->comm, strchr(queued->comm, '\0') },
			      &queued->event);
		queue_pop(&text->queue);
		free(queued);
	}
}

static void queue_event(struct text_reader *text, const struct line *line, u32 instance,
			const struct rt_event *event)
{
	struct queued_event *queued = xcalloc(1, sizeof(*queued));

	*queued = (struct queued_event){ line->origin, instance, .event = *event };
	memcpy(queued->comm, line->comm.start,
	       MIN(line->comm.end - line->comm.start, COMM_SIZE - 1));
	queue_push(&text->queue, (struct run){ .time = line->origin.time, .owner = queued });
	flush_queue(text, text->pass.latest_time);
	if (text->queue.count > MAX_QUEUED_BYTES / sizeof(*queued))
		reader_stop(text->reader,
			    "over the limit of %lu MiB of events that are out of order",
			    MAX_QUEUED_BYTES / MIB);
}

/* Whether the tool that made the text printed none of the events of this kind in a usable form. */
static bool is_unprinted_event(const struct logical_line *line)
{
	return is_perf_trace_default(&line->parsed) ||
	       (rt_get_layer(line->parsed.kind) == RT_LAYER_MAD &&
		strstr(line->raw.text, "[FAILED TO PARSE]"));
}

static void decode_event(struct text_reader *text, struct logical_line *logical)
{
	struct line *line = &logical->parsed;
	struct reader *reader = text->reader;
	struct capture *capture = reader->capture;
	struct rt_event event;
	u32 instance;

	if (line->is_single_task)
		capture->loss_reasons |= 1U << LOSS_TASK_SUBSET;
	if (line->is_sampled)
		capture->loss_reasons |= 1U << LOSS_SAMPLED;
	if (line->is_perf_trace && is_perf_trace_default(line))
		capture->loss_reasons |= 1U << LOSS_PERF_TRACE_DEFAULT;
	if (!parse_line_fields(line, &event)) {
		/* A kind that is missing throughout leaves no gap in the other kinds. */
		if (is_unprinted_event(logical)) {
			text->has_mkeys |= !!strstr(logical->raw.text, "mkey");
			text->pass.unprinted_count++;
			if (!line->is_perf_trace || !is_perf_trace_default(line))
				capture->loss_reasons |= 1U << LOSS_FAILED_TO_PARSE;
			return;
		}
		capture->enabled[line->kind] = true;
		log_skipped_line(text, logical->raw.number, logical->raw.text);
		if (text->pass.delivers)
			reader_report_loss(reader, LOSS_SKIPPED_LINES, line->origin.time,
					   line->origin.time, 1);
		return;
	}
	capture->enabled[line->kind] = true;
	if (!text->pass.delivers)
		return;
	instance = fnv1a(line->instance.start, line->instance.end - line->instance.start);
	reader->overlapping |= line->instance.end > line->instance.start;
	if (text->max_disorder)
		queue_event(text, line, instance, &event);
	else
		deliver_event(text, &line->origin, instance, line->comm, &event);
}

/* Account for the time of @line.  Returns false if it must belong to another trace. */
static inline bool update_time(struct text_reader *text, struct line *line)
{
	u64 *cpu_time = &text->pass.cpu_times[line->origin.cpu % MAX_CPUS];
	u64 time = line->origin.time, max_disorder = MAX_DISORDER;
	struct pass *pass = &text->pass;

	if (line->is_perf_trace) {
		if (!time && pass->latest_time > text->time_offset + 1)
			return false;
		max_disorder = MAX_PERF_TRACE_DISORDER;
		if ((s64)time < -(s64)max_disorder)
			return false;
		text->earliest_time = MIN(text->earliest_time, (s64)time);
		time += text->time_offset;
	}
	/* The analyzers use 0 for "no time". */
	if ((s64)time <= 0)
		time = 1;
	if (time < pass->latest_time) {
		if (pass->latest_time - time > max_disorder || (line->has_cpu && time < *cpu_time))
			return false;
		if (!pass->delivers)
			text->max_disorder = MAX(text->max_disorder, pass->latest_time - time);
	} else {
		pass->latest_time = time;
	}
	*cpu_time = time;
	line->origin.time = time;
	return true;
}

static inline bool handle_event(struct text_reader *text, struct logical_line *logical)
{
	struct line *line = &logical->parsed;
	struct reader *reader = text->reader;

	if (!update_time(text, line))
		return reader_stop(reader,
				   "time goes back at line %" PRIu64
				   "; if a second trace begins there, give it as a file of its own",
				   logical->raw.number);
	if (!text->pass.event_count++ && text->pass.preamble_count)
		check_preamble(text, logical->raw.number);
	close_gaps(text);
	if (text->pass.delivers) {
		reader_extend_time_range(reader, line->origin.time);
		reader->foreign_count += !line->kind;
	}
	if (line->kind && (text->pass.delivers || !reader->capture->enabled[line->kind]))
		decode_event(text, logical);
	if (logical->fragment_number)
		skip_possible_event(text, logical->fragment_number, "(part of an event)");
	return true;
}

/* Whether the last line, which has no newline, may have lost its end rather than only that. */
static bool may_be_truncated(const struct text_reader *text, const struct logical_line *logical)
{
	const struct raw_line *raw = &logical->raw;
	const struct line *line = &logical->parsed;
	const struct pass *pass = &text->pass;
	const char *last_digits = raw->text + raw->length;
	struct rt_event event;

	if (pass->announced_count > pass->event_count + (line->type == LINE_EVENT))
		return true;
	if (!line->has_origin)
		return line->type == LINE_MALFORMED ||
		       (pass->event_count && is_truncated_origin(raw));
	if (line->type != LINE_EVENT || !line->kind)
		return line->type == LINE_MALFORMED;
	if (!parse_line_fields(line, &event))
		return true;
	if (pass->announced_count == pass->event_count + 1)
		return false;
	/* Only a final number can parse without its end, and "0" is the start of no other. */
	while (last_digits[-1] >= '0' && last_digits[-1] <= '9')
		last_digits--;
	return *last_digits && strcmp(last_digits, "0") != 0;
}

static inline bool handle_line(struct text_reader *text, struct logical_line *logical)
{
	const struct raw_line *raw = &logical->raw;
	struct line *line = &logical->parsed;
	struct pass *pass = &text->pass;

	if (raw->unterminated && may_be_truncated(text, logical))
		return reader_stop(text->reader,
				   "cut short in line %" PRIu64
				   "; if that line is complete, end it with a newline",
				   raw->number);
	pass->entry_count += line->has_origin;
	if (line->type == LINE_EVENT)
		return handle_event(text, logical);
	pass->announced_count += line->entry_count;
	switch (line->type) {
	case LINE_HEADER:
		pass->has_header = true;
		break;
	case LINE_OTHER:
		if (raw->has_nul || is_field_fragment(raw->text))
			skip_unless_preamble(text, logical);
		else if (pass->event_count)
			log_skipped_line(text, raw->number, raw->text);
		break;
	case LINE_MALFORMED:
		pass->first_malformed_number = pass->first_malformed_number ?: raw->number;
		skip_unless_preamble(text, logical);
		break;
	case LINE_ENCODED:
		return reader_stop(
			text->reader,
			"line %" PRIu64
			" is in tracefs's %s format, which has no event fields; write 0 to options/raw, hex and bin, and read the trace again",
			raw->number, raw->has_nul ? "bin" : "raw or hex");
	case LINE_CPU_LOSS:
		line->loss.from = pass->cpu_times[line->origin.cpu % MAX_CPUS];
		/* ftrace drops the oldest events of a CPU; perf, which gives a time, the newest. */
		if (!line->loss.from && !line->has_origin)
			line->loss.reason = LOSS_OVERWRITTEN;
		add_gap(text, line->loss);
		break;
	case LINE_LOSS:
		add_gap(text, line->loss);
		break;
	case LINE_EVENT:
	case LINE_IGNORED:
		break;
	}
	return true;
}

static void run_pass(struct text_reader *text, struct stream *stream, bool finds_gaps,
		     bool delivers)
{
	const struct line_reader *lines = &text->unwrapper.lines;
	struct reader *reader = text->reader;
	struct logical_line *line;

	if (stream->seekable)
		stream_seek(stream, 0);
	unwrapper_init(&text->unwrapper, stream);
	memset(&text->pass, 0, sizeof(text->pass));
	text->pass.finds_gaps = finds_gaps;
	text->pass.delivers = delivers;
	/* The second pass stops where the first did. */
	*reader->stop_reason = '\0';
	while (!reader_is_stopped(reader) && (line = unwrapper_read(&text->unwrapper)) &&
	       handle_line(text, line))
		if (line->raw.number % PROGRESS_INTERVAL_LINES == 0)
			reader_log_progress(
				reader, stream_get_offset(stream) + (delivers ? stream->size : 0),
				2 * stream->size);
	close_gaps(text);
	if (stream->error)
		reader_stop(reader, "%s", strerror(stream->error));
	if (lines->too_long)
		reader_stop(reader, "%sline %" PRIu64 " is over the limit of %lu KiB",
			    text->pass.event_count ? "" : NOT_A_TRACE ": ", lines->line_count,
			    MAX_LINE_BYTES / KIB);
}

static int compare_gaps(const void *a, const void *b)
{
	const struct loss *x = a, *y = b;

	return (x->from > y->from) - (x->from < y->from);
}

static void run_first_pass(struct text_reader *text, struct stream *stream)
{
	run_pass(text, stream, true, false);
	if (text->earliest_time < 0) {
		text->time_offset = roundup(1 - text->earliest_time, NSEC_PER_SEC);
		text->gap_count = 0;
		text->closed_count = 0;
		run_pass(text, stream, true, false);
	}
	for (size_t i = 0; i < text->gap_count; i++)
		if (text->gaps[i].reason == LOSS_SKIPPED_LINES)
			text->gaps[i].from -= MIN(text->gaps[i].from, text->max_disorder);
	if (text->gap_count)
		qsort(text->gaps, text->gap_count, sizeof(*text->gaps), compare_gaps);
}

static void explain_no_events(const struct text_reader *text)
{
	const struct pass *pass = &text->pass;
	struct reader *reader = text->reader;

	if (pass->first_malformed_number && !pass->event_count)
		reader_stop(
			reader,
			"line %" PRIu64
			" names an RDMA event, but not after a task and a time in seconds, as tracefs, trace-cmd and perf print them",
			pass->first_malformed_number);
	else if (pass->event_count > reader->foreign_count || pass->first_malformed_number)
		reader_stop(reader, "none of its RDMA events can be parsed");
	else if (reader->foreign_count)
		reader_stop_not_rdma(reader);
	else if (!pass->has_header)
		reader_stop(reader, NOT_A_TRACE);
}

void read_text(struct reader *reader, struct stream *stream)
{
	size_t length = stream_peek_line(stream);
	struct text_reader *text;

	if (length && memchr(stream->at, 0, length) && !memmem(stream->at, length, "type: ", 6)) {
		reader_stop(reader, NOT_A_TRACE);
		return;
	}
	text = xcalloc(1, sizeof(*text));
	text->reader = reader;
	if (stream->seekable)
		run_first_pass(text, stream);
	run_pass(text, stream, !stream->seekable, true);
	flush_queue(text, UINT64_MAX);
	/* A parallel shell's output is often filtered on each host, and keeps the header. */
	if (text->pass.entry_count < text->pass.announced_count && !*reader->capture->hostname &&
	    reader->capture->events)
		reader_stop(reader,
			    "the header counts %" PRIu64 " events, but only %" PRIu64 " follow",
			    text->pass.announced_count, text->pass.entry_count);
	if (!reader->capture->events)
		explain_no_events(text);
	if (reader->capture->events || !reader_is_stopped(reader))
		report_gaps_before(text, UINT64_MAX);
	if (text->pass.skipped_count + text->pass.unprinted_count && !reader->sink->quiet)
		log_notice("%s: skipped lines: %" PRIu64, reader->capture->path,
			   text->pass.skipped_count + text->pass.unprinted_count);
	free(text->queue.runs);
	free(text->gaps);
	free(text);
}
