// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "input/perf/perf.h"

/* Check the events that have been described since the last call. */
static bool check_new_layouts(struct perf *perf)
{
	struct capture *capture = perf->reader->capture;

	perf->checked = true;
	while (perf->checked_count < perf->layouts.count) {
		const struct perf_layout *layout = perf->layouts.all[perf->checked_count++];
		const struct event_format *format =
			formats_find(&perf->reader->formats, layout->config);

		if (layout->tracepoint && !perf->has_formats)
			return reader_stop(perf->reader,
					   "has no event formats, so its events cannot be decoded");
		if (!layout->tracepoint || !format)
			continue;
		if (!layout->time_offset || !layout->raw)
			return reader_stop(perf->reader,
					   "%s was recorded without its time or its fields",
					   rt_get_event_name(format->kind));
		/* The recorder declares all of its events again when it adds some. */
		perf->reader->overlapping |=
			capture->enabled[format->kind] && !capture->from_recorder;
		capture->enabled[format->kind] = true;
		capture->enabled_known = true;
		perf_check_layout(perf, layout);
	}
	if (!perf->reader->overlapping)
		perf_layouts_simplify(&perf->layouts);
	if (!capture->enabled_known)
		return reader_stop_not_rdma(perf->reader);
	reader_update_subscriptions(perf->reader);
	perf_report_header_losses(perf);
	return true;
}

static inline void deliver_sample(struct perf *perf, const struct perf_layout *layout,
				  const u8 *sample, size_t size, u64 time)
{
	const u8 *raw = sample + layout->fixed_size, *end = sample + size;
	struct origin origin = { .time = time, .tid = -1, .pid = -1 };
	u32 raw_size;

	if (!layout->raw)
		return;
	if (layout->sample_type & (PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN))
		raw = perf_skip_variable_fields(layout, raw, end);
	raw_size = (size_t)(end - raw) >= sizeof(raw_size) ? load_u32(raw) : 0;
	if (raw_size < RECORD_COMMON_SIZE || raw_size > end - raw - sizeof(raw_size)) {
		reader_report_loss(perf->reader, LOSS_UNDECODABLE, time, time, 1);
		return;
	}
	raw += sizeof(raw_size);
	if (layout->cpu_offset)
		origin.cpu = load_u32(sample + layout->cpu_offset);
	if (layout->tid_offset) {
		origin.pid = load_u32(sample + layout->tid_offset);
		origin.tid = load_u32(sample + layout->tid_offset + sizeof(u32));
	}
	/* An exiting task's sample has -1 as its IDs, but common_pid is valid. */
	if (origin.tid == -1U)
		origin.tid = load_u32(raw + RECORD_TID_OFFSET);
	if (origin.pid == -1U)
		origin.pid = origin.tid;
	reader_deliver_record(perf->reader, &origin, layout->index, raw, raw_size);
}

static void deliver_sideband(struct perf *perf, const u8 *record, u64 time)
{
	struct bytes body = perf_get_record_body(record);
	struct tasks *tasks = &perf->reader->tasks;
	u32 tid, parent;
	u64 count;

	switch (perf_get_record_type(record)) {
	case PERF_RECORD_COMM:
		reader_extend_time_range(perf->reader, time);
		consume_u32(&body); /* pid */
		tid = consume_u32(&body);
		tasks_set_name(tasks, tid, (const char *)body.at, body.left);
		break;
	case PERF_RECORD_FORK:
		consume_u64(&body); /* the two pids */
		tid = consume_u32(&body);
		parent = consume_u32(&body);
		tasks_set_name(tasks, tid,
			       parent == KTHREADD_TID ? UNNAMED_KTHREAD
						      : tasks_lookup(tasks, parent),
			       COMM_SIZE);
		break;
	case PERF_RECORD_LOST:
		consume_u64(&body); /* the event's ID */
		count = consume_u64(&body);
		reader_report_loss(
			perf->reader, LOSS_OVERFLOW, time,
			perf_parse_trailer(&perf->layouts, record).time ?: perf->max_time, count);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		perf_report_throttle(perf, record, time);
		break;
	}
}

/* Deliver from the earliest run, until another run is earlier or @limit is reached. */
static void deliver_run(struct perf *perf, u64 limit)
{
	struct run *run = perf->queue.runs;
	const u8 *cursor = run->at, *end = run->end;
	u64 run_limit = MIN(limit, queue_get_second_time(&perf->queue)), time = run->time;

	while ((size_t)(end - cursor) >= PERF_HEADER_SIZE) {
		size_t size = perf_get_record_size(cursor);
		const struct perf_layout *layout = NULL;

		/* The scan checked this, but a mapped file can change meanwhile. */
		if (size < PERF_HEADER_SIZE || size > (size_t)(end - cursor))
			break;
		__builtin_prefetch(cursor + KIB);
		if (perf_get_record_type(cursor) == PERF_RECORD_SAMPLE)
			layout = perf_find_sample_layout(&perf->layouts, cursor, size);
		if (cursor != run->at) {
			time = layout ? load_u64(cursor + layout->time_offset)
				      : perf_parse_trailer(&perf->layouts, cursor).time;
			if (time >= run_limit) {
				run->at = cursor;
				run->time = time;
				queue_sift_down(&perf->queue);
				return;
			}
		}
		if (layout)
			deliver_sample(perf, layout, cursor, size, time);
		else
			deliver_sideband(perf, cursor, time);
		cursor += size;
	}
	block_put(run->owner);
	queue_pop(&perf->queue);
}

void perf_deliver(struct perf *perf, u64 time)
{
	if (!perf->checked || (perf->usable && perf->checked_count < perf->layouts.count))
		perf->usable = check_new_layouts(perf);
	while (perf->usable && perf->queue.count && perf->queue.runs[0].time <= time)
		deliver_run(perf, time);
}

void perf_finish(struct perf *perf)
{
	if (stream_count_available(&perf->decompressed))
		reader_stop(perf->reader, "the compressed data is cut short");
	perf_deliver(perf, 0);
	if (perf->usable)
		perf_report_final_losses(perf);
	perf_deliver(perf, UINT64_MAX);

	for (size_t i = 0; i < perf->queue.count; i++)
		block_put(perf->queue.runs[i].owner);
	free(perf->queue.runs);
	perf_layouts_free(&perf->layouts);
	stream_close(&perf->decompressed);
	ZSTD_freeDStream(perf->zstd);
	free(perf);
}
