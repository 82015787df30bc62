/* SPDX-License-Identifier: GPL-2.0-only */
/* The interface through which each format's reader delivers a capture to the sink. */
#ifndef INPUT_READER_H
#define INPUT_READER_H

#include "input/capture.h"
#include "input/formats.h"
#include "input/stream.h"
#include "input/tasks.h"

struct last_event;
struct probe_context;

struct reader {
	struct capture *capture;
	const struct sink *sink;
	void *ctx;
	struct formats formats;
	struct tasks tasks;
	struct probe_context *probe_context;
	bool begun;
	bool at_limit; /* set by capture_stop_at_limit() */
	bool skipped_kinds[RT_NR_KINDS];
	u64 range_start, range_length; /* set by capture_set_time_range() */
	bool skips_successes;
	bool is_clock_pinned;

	/* An event may be recorded twice: by two instances, or two -e options. */
	bool overlapping;
	struct last_event *last_events;

	u64 foreign_count; /* events that are no RDMA events */
	u64 clamped_count; /* events whose time was raised to keep the order */
	u64 progress_time; /* of the program's start, or derived from the last progress line */
	u64 undecoded[RT_NR_KINDS];
	char stop_reason[512]; /* why reading stopped early */
};

/* Each reads one whole capture. */
void read_perf(struct reader *reader, struct stream *stream);
void read_tracedat(struct reader *reader, struct stream *stream);
void read_text(struct reader *reader, struct stream *stream);
void read_live(struct reader *reader, const struct sources *sources);

struct reader *reader_create(struct capture *capture, const struct sink *sink, void *ctx);

/* End the capture, log its losses and errors, free @reader, and return the exit status. */
enum status reader_finish(struct reader *reader);

/* Call sink.begin(), once the capture's metadata is set.  The first event or loss does so too. */
void reader_begin(struct reader *reader);

/* Ask the sink again which events it accepts.  Call when more events have been enabled. */
void reader_update_subscriptions(struct reader *reader);

/* @buffer identifies the instances or perf events that could hold the same event. */
void reader_deliver_event(struct reader *reader, struct origin *origin, u32 buffer,
			  const struct rt_event *event);

/* Likewise for a raw record, of at least RECORD_COMMON_SIZE bytes. */
void reader_deliver_record(struct reader *reader, struct origin *origin, u32 buffer, const u8 *data,
			   size_t size);

/* Set the capture's epoch_offset, unless it is pinned.  Pin it if its last value is known ahead. */
void reader_update_clock(struct reader *reader, s64 epoch_offset);
void reader_pin_clock(struct reader *reader, s64 epoch_offset);

/* Tracing was on at @time. */
static inline void reader_extend_time_range(struct reader *reader, u64 time)
{
	if (time && (time < reader->capture->recorded_from || !reader->capture->recorded_from))
		reader->capture->recorded_from = time;
	if (time > reader->capture->recorded_until)
		reader->capture->recorded_until = time;
}

/* See struct loss for the parameters. */
void reader_report_loss(struct reader *reader, enum loss_reason reason, u64 from, u64 to,
			u64 count);

/* Nothing more can be read.  Keeps the first reason given, and returns false. */
bool reader_stop(struct reader *reader, const char *fmt, ...) __attribute__((format(printf, 2, 3)));
bool reader_stop_byte_order(struct reader *reader);
bool reader_stop_not_rdma(struct reader *reader);

static inline bool reader_is_stopped(const struct reader *reader)
{
	return reader->stop_reason[0];
}

/* Call every megabyte or so.  @total is 0 if unknown. */
void reader_log_progress(struct reader *reader, u64 done, u64 total);

#define RECORD_COMMON_SIZE 8
#define RECORD_FLAGS_OFFSET 2
#define RECORD_TID_OFFSET 4

#endif
