// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "input/queue.h"
#include "input/tracedat/tracedat.h"

/* Records of each CPU that are read ahead, to detect which events were enabled. */
#define LOOKAHEAD 4096
#define PROGRESS_RECORDS 16384

static void detect_enabled_events(struct tracedat *dat, struct cursor *cursor)
{
	cursor_rewind(dat, cursor);
	for (int i = 0; i < LOOKAHEAD && cursor_advance(dat, cursor); i++) {
		const struct event_format *format =
			formats_find(&dat->reader->formats, load_u16(cursor->record));

		if (format)
			dat->reader->capture->enabled[format->kind] = true;
	}
	cursor_rewind(dat, cursor);
}

/* A page header records the gap before it.  Report that now, at the start of the gap. */
static bool advance_and_report_gaps(struct tracedat *dat, struct cursor *cursor)
{
	u64 from_time = cursor->time;
	bool has_record = cursor_advance(dat, cursor);

	dat->has_missed_page |= cursor->after_gap;
	if (cursor->after_gap)
		reader_report_loss(dat->reader,
				   from_time || !has_record ? LOSS_OVERFLOW : LOSS_OVERWRITTEN,
				   from_time, has_record ? cursor->time : LOSS_TO_THE_END,
				   cursor->missed_count);
	/* Which CPU's buffer stayed full is not known, but it was one of the first to end. */
	if (!has_record && from_time && dat->dropped_count) {
		reader_report_loss(dat->reader, LOSS_OVERFLOW, from_time, LOSS_TO_THE_END,
				   dat->dropped_count);
		dat->dropped_count = 0;
	}
	return has_record;
}

static void merge_cpus(struct tracedat *dat, struct queue *queue)
{
	for (u64 count = 1; queue->count; count++) {
		struct cursor *cursor = queue->runs[0].owner;
		u32 tid = load_u32(cursor->record + RECORD_TID_OFFSET);
		struct origin origin = {
			.time = cursor->time, .cpu = cursor->data.cpu, .tid = tid, .pid = tid
		};

		reader_deliver_record(dat->reader, &origin, cursor->data.instance, cursor->record,
				      cursor->size);
		if (advance_and_report_gaps(dat, cursor)) {
			queue->runs[0].time = cursor->time;
			queue_sift_down(queue);
		} else {
			queue_pop(queue);
		}
		if (count % PROGRESS_RECORDS == 0)
			reader_log_progress(dat->reader, cursor->next_offset - cursor->data.offset,
					    cursor->data.size);
	}
}

static void read_events(struct tracedat *dat)
{
	struct cursor *cursors = xcalloc(dat->cpu_count + 1, sizeof(*cursors));
	struct queue queue = {};

	for (size_t i = 0; i < dat->cpu_count; i++) {
		cursors[i].data = dat->cpus[i];
		dat->reader->overlapping |= dat->cpus[i].instance != dat->cpus[0].instance;
		detect_enabled_events(dat, &cursors[i]);
	}
	if (dat->instance_missing) {
		reader_stop(dat->reader,
			    "cut short at byte %" PRIu64 ", or damaged: an instance is missing",
			    dat->stream->size);
		reader_report_loss(dat->reader, LOSS_OVERFLOW, 0, LOSS_TO_THE_END, 0);
	}
	for (size_t i = 0; i < dat->cpu_count; i++)
		if (advance_and_report_gaps(dat, &cursors[i]))
			queue_push(&queue,
				   (struct run){ .time = cursors[i].time, .owner = &cursors[i] });
	if (dat->commit_overrun_count)
		reader_report_loss(dat->reader, LOSS_OVERFLOW, 0, LOSS_TO_THE_END,
				   dat->commit_overrun_count);
	merge_cpus(dat, &queue);
	/* The page that would have located the overrun was consumed by another reader. */
	if (dat->overrun_count && !dat->has_missed_page)
		reader_report_loss(dat->reader, LOSS_OVERWRITTEN, 0, LOSS_TO_THE_END,
				   dat->overrun_count);
	if (dat->has_trailing_capture)
		reader_stop(
			dat->reader,
			"a second capture follows this trace.dat; give each as a file of its own");

	for (size_t i = 0; i < dat->cpu_count; i++)
		free(cursors[i].buffer);
	free(cursors);
	free(queue.runs);
}

void read_tracedat(struct reader *reader, struct stream *stream)
{
	struct tracedat dat = { .reader = reader, .stream = stream };

	if (tracedat_read_header(&dat)) {
		if (reader->formats.count)
			read_events(&dat);
		else
			reader_stop_not_rdma(reader);
	}
	if (!reader->capture->events && reader->foreign_count)
		reader_stop_not_rdma(reader);
	free(dat.cpus);
	ZSTD_freeDCtx(dat.zstd);
}
