// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include <event-parse.h>

#include "input/interrupt.h"
#include "input/probe/translate.h"
#include "input/reader.h"

#define PROGRESS_DELAY_MS 1000
#define PROGRESS_INTERVAL_MS 200

#define CLOCK_STEP_MIN_NS (500 * NSEC_PER_MSEC)

#define LAST_EVENT_SLOTS 16384

/* The last event of a task, or of the interrupts on it. */
struct last_event {
	u32 hash;
	u32 buffer;
};

struct reader *reader_create(struct capture *capture, const struct sink *sink, void *ctx)
{
	struct reader *reader = xcalloc(1, sizeof(*reader));

	reader->capture = capture;
	reader->sink = sink;
	reader->ctx = ctx;
	reader->range_length = UINT64_MAX;
	capture->reader = reader;
	return reader;
}

const char *capture_get_comm(const struct capture *capture, u32 tid)
{
	return capture->reader ? tasks_lookup(&capture->reader->tasks, tid) : "";
}

void capture_set_time_range(const struct capture *capture, u64 from, u64 until)
{
	capture->reader->range_start = from;
	capture->reader->range_length = until - from;
}

void capture_stop_at_limit(const struct capture *capture, unsigned int limit, const char *objects)
{
	capture->reader->at_limit = true;
	reader_stop(capture->reader, "more than %u %s are open at once, which is the limit", limit,
		    objects);
}

void reader_update_clock(struct reader *reader, s64 epoch_offset)
{
	struct capture *capture = reader->capture;
	u64 step = (u64)epoch_offset - capture->epoch_offset;

	capture->has_clock_step |= capture->epoch_offset && MIN(step, -step) >= CLOCK_STEP_MIN_NS;
	if (!reader->is_clock_pinned)
		capture->epoch_offset = epoch_offset;
}

void reader_pin_clock(struct reader *reader, s64 epoch_offset)
{
	reader->capture->epoch_offset = epoch_offset;
	reader->is_clock_pinned = true;
}

void reader_begin(struct reader *reader)
{
	if (reader->begun)
		return;
	if (window_has_date(&reader->capture->window) && !reader->capture->epoch_offset)
		die("%s has no wall clock, so give --since and --until in trace seconds",
		    reader->capture->path);
	reader->begun = true;
	probe_enable_targets(reader->capture);
	if (reader->sink->begin)
		reader->sink->begin(reader->ctx, reader->capture);
	reader_update_subscriptions(reader);
}

static bool is_translated(const struct reader *reader, enum rt_kind kind)
{
	return rt_schemas[kind]->is_probe && !reader->sink->accepts_probe_records;
}

void reader_update_subscriptions(struct reader *reader)
{
	probe_enable_targets(reader->capture);
	if (!reader->begun || !reader->sink->accepts_event || !reader->capture->enabled_known ||
	    reader->overlapping)
		return;
	/* The lean filters have already dropped each success that no report needs. */
	reader->skips_successes = reader->sink->skips_successes &&
				  !(reader->capture->from_recorder &&
				    rt_allows_lean_filters(reader->capture->enabled));
	for (int kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		reader->skipped_kinds[kind] =
			!reader->sink->accepts_event(reader->ctx, reader->capture, kind) &&
			kind != RT_RDMATRACE_GAP && !is_translated(reader, kind);
}

static void __attribute__((noinline)) report_gap(struct reader *reader, u64 time,
						 const struct rt_recorder *gap)
{
	enum loss_reason reason = gap->reason == RT_GAP_MODULE	       ? LOSS_LATE_MODULE
				  : gap->reason == RT_GAP_CPU	       ? LOSS_LATE_CPU
				  : gap->reason == RT_GAP_PROBE_MISSED ? LOSS_PROBE_MISSED
								       : LOSS_LATE_DEVICE;

	reader_report_loss(reader, reason, time, time + gap->duration_ns, gap->lost);
}

/* A tracepoint writes to each buffer in turn, so its copies are consecutive events of their task. */
static bool __attribute__((noinline)) is_duplicate(struct reader *reader,
						   const struct origin *origin, u32 buffer,
						   const struct rt_event *event)
{
	RT_TEXT(text, RT_EVENT_TEXT_MAX);
	struct last_event *last;
	u32 hash;

	rt_render(&text, event);
	hash = fnv1a(text.start, rt_text_get_length(&text)) + event->kind;
	if (!reader->last_events)
		reader->last_events = xcalloc(LAST_EVENT_SLOTS, sizeof(*reader->last_events));
	/* Every CPU has a task 0. */
	last = &reader->last_events[(2 * (origin->tid ?: ~origin->cpu) + origin->interrupt) %
				    LAST_EVENT_SLOTS];
	if (last->hash == hash && last->buffer != buffer)
		return true;
	*last = (struct last_event){ hash, buffer };
	return false;
}

static inline void count_event(struct reader *reader, struct origin *origin)
{
	struct capture *capture = reader->capture;

	if (origin->time < capture->last_time) {
		origin->time = capture->last_time;
		reader->clamped_count++;
	}
	capture->last_time = origin->time;
	if (!capture->events++) {
		capture->first_time = origin->time;
		reader_begin(reader);
	}
}

inline void reader_deliver_event(struct reader *reader, struct origin *origin, u32 buffer,
				 const struct rt_event *event)
{
	if (reader->at_limit ||
	    (reader->overlapping && is_duplicate(reader, origin, buffer, event)))
		return;
	reader->capture->enabled[event->kind] = true;
	if (event->kind == RT_RDMATRACE_GAP)
		report_gap(reader, origin->time, &event->recorder);
	count_event(reader, origin);
	if (is_translated(reader, event->kind))
		probe_translate(reader, origin, event);
	else
		reader->sink->event(reader->ctx, origin, event);
}

static bool is_skipped_success(const struct reader *reader, const struct event_format *format,
			       const u8 *data, size_t size)
{
	return format->result_offset && reader->skips_successes &&
	       format->result_offset + sizeof(u32) <= size &&
	       !load_u32(data + format->result_offset);
}

void reader_deliver_record(struct reader *reader, struct origin *origin, u32 buffer, const u8 *data,
			   size_t size)
{
	const struct event_format *format = formats_find(&reader->formats, load_u16(data));
	struct rt_event event;

	if (reader->at_limit)
		return;
	if (!format) {
		reader->foreign_count++;
		reader_extend_time_range(reader, origin->time);
	} else if (reader->skipped_kinds[format->kind] ||
		   is_skipped_success(reader, format, data, size) ||
		   (origin->time - reader->range_start > reader->range_length &&
		    rt_get_layer(format->kind) != RT_LAYER_RECORDER)) {
		count_event(reader, origin);
	} else if (format->decoder && rt_decode(format->decoder, data, size, &event)) {
		origin->interrupt =
			data[RECORD_FLAGS_OFFSET] & (TRACE_FLAG_HARDIRQ | TRACE_FLAG_SOFTIRQ);
		reader_deliver_event(reader, origin, buffer, &event);
	} else {
		reader->undecoded[format->kind]++;
		reader_report_loss(reader, LOSS_UNDECODABLE, origin->time, origin->time, 1);
	}
}

void reader_report_loss(struct reader *reader, enum loss_reason reason, u64 from, u64 to, u64 count)
{
	struct loss loss = { from < to ? from : to, to, count, reason };
	struct capture *capture = reader->capture;

	reader_begin(reader);
	probe_handle_loss(reader);
	if (capture_overlaps_window(capture, loss.from, loss.to)) {
		capture->gaps++;
		capture->loss_reasons |= 1U << reason;
		if (ckd_add(&capture->lost, capture->lost, count))
			capture->lost = UINT64_MAX;
	}
	if (reader->sink->loss)
		reader->sink->loss(reader->ctx, &loss);
}

bool reader_stop(struct reader *reader, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (!reader_is_stopped(reader))
		vsnprintf(reader->stop_reason, sizeof(reader->stop_reason), fmt, args);
	va_end(args);
	return false;
}

bool reader_stop_byte_order(struct reader *reader)
{
	return reader_stop(
		reader,
		"recorded on a machine of the other byte order; turn it into text with `perf script` or `trace-cmd report`, and give that");
}

bool reader_stop_not_rdma(struct reader *reader)
{
	if (reader->foreign_count)
		return reader_stop(reader, "none of its %" PRIu64 " events is an RDMA event",
				   reader->foreign_count);
	return reader_stop(
		reader,
		"no RDMA events were turned on in this capture; make one with `rdmatrace record`");
}

void reader_log_progress(struct reader *reader, u64 done, u64 total)
{
	u64 now = read_monotonic_ns();

	if (now < reader->progress_time + PROGRESS_DELAY_MS * NSEC_PER_MSEC)
		return;
	reader->progress_time = now - (PROGRESS_DELAY_MS - PROGRESS_INTERVAL_MS) * NSEC_PER_MSEC;
	if (reader->sink->quiet || !isatty(STDERR_FILENO))
		return;
	if (total)
		log_progress("file %u: %.0f%%, %" PRIu64 " events", reader->capture->index + 1,
			     100.0 * done / total, reader->capture->events);
	else
		log_progress("file %u: %" PRIu64 " events", reader->capture->index + 1,
			     reader->capture->events);
}

static void log_missing_events(const struct reader *reader)
{
	const struct capture *capture = reader->capture;

	for (int kind = 0; kind < RT_NR_KINDS; kind++)
		if (reader->undecoded[kind])
			log_notice(
				"%s: cannot decode %s:%s (%" PRIu64
				" in all): damaged, or from a kernel that this version does not know",
				capture->path, rt_get_system_name(kind), rt_get_event_name(kind),
				reader->undecoded[kind]);
	if (capture->lost)
		log_notice("%s: lost events: %" PRIu64 " or more; gaps: %" PRIu64, capture->path,
			   capture->lost, capture->gaps);
	else if (capture->loss_reasons & 1U << LOSS_OVERFLOW)
		log_notice("%s: lost events: an unknown number; gaps: %" PRIu64, capture->path,
			   capture->gaps);
	for (int reason = LOSS_OVERFLOW + 1; reason < LOSS_REASON_COUNT; reason++)
		if (capture->loss_reasons & 1U << reason && reason != LOSS_NOT_COVERED)
			log_notice("%s is partial: %s", capture->path,
				   loss_get_description(reason));
	for (size_t i = 0; i < capture->gap_message_count; i++)
		log_notice("%s", capture->gap_messages[i]);
	if (reader->clamped_count)
		log_notice("%s: %" PRIu64
			   " out-of-order timestamps were clamped to the previous timestamp",
			   capture->path, reader->clamped_count);
}

enum status reader_finish(struct reader *reader)
{
	struct capture *capture = reader->capture;
	enum status status = STATUS_OK;
	char timestamp[TIMESTAMP_SIZE];

	log_clear_progress();
	reader_extend_time_range(reader, capture->first_time);
	reader_extend_time_range(reader, capture->last_time);
	if (capture->window.needs_coverage && !capture->recording && !capture->live &&
	    (reader->begun || !reader_is_stopped(reader))) {
		reader_begin(reader);
		capture_check_start(capture, capture->recorded_from);
		capture_check_end(capture, capture->recorded_until, false);
	}
	if (!reader->sink->quiet)
		log_missing_events(reader);
	if (reader_is_stopped(reader)) {
		enum loss_reason reason = reader->at_limit ? LOSS_LIMIT : LOSS_TRUNCATED;

		if (reader->begun && !(capture->loss_reasons & 1U << reason))
			reader_report_loss(reader, reason, capture->last_time, LOSS_TO_THE_END, 0);
		status = capture->events ? STATUS_INCOMPLETE : STATUS_ERROR;
	} else {
		reader_begin(reader);
	}
	if (reader->begun && reader->sink->end)
		reader->sink->end(reader->ctx, capture);

	if (status == STATUS_ERROR)
		log_notice("%s: %s", capture->path, reader->stop_reason);
	else if (status == STATUS_INCOMPLETE)
		log_notice("%s: %s; the report covers the %" PRIu64 " events up to %s",
			   capture->path, reader->stop_reason, capture->events,
			   format_timestamp(timestamp, capture->last_time));

	capture->reader = NULL;
	tasks_free(&reader->tasks);
	formats_free(&reader->formats);
	probe_free_context(reader);
	free(reader->last_events);
	free(reader);
	return get_worst_status(status, capture->loss_reasons ? STATUS_INCOMPLETE : STATUS_OK);
}
