// SPDX-License-Identifier: GPL-2.0-only
/* --live: the recorder's output goes straight to the perf.data reader. */
#include <stdlib.h>

#include "input/interrupt.h"
#include "input/live/child.h"
#include "input/live/history_writer.h"
#include "input/perf/perf.h"

#define TICK_MS 100

/* An event gets its timestamp before it reaches its ring.  This bounds the delay. */
#define REORDER_WINDOW_NS (100 * NSEC_PER_MSEC)

struct live_output {
	struct stream *stream;
	struct history_writer *history; /* or NULL */
};

static void append_to_stream(void *ctx, const void *bytes, size_t size)
{
	const struct live_output *output = ctx;
	size_t capacity;

	memcpy(stream_reserve(output->stream, size, &capacity), bytes, size);
	stream_commit(output->stream, size);
	if (output->history)
		history_writer_append(output->history, bytes, size);
}

/* Each file names its tasks again, so the reader can drop the names of earlier files. */
static void update_history(struct history_writer *history, struct recorder *recorder,
			   struct reader *reader)
{
	u64 sequence = recorder->sequence;

	if (history)
		history_writer_update(history, recorder);
	if (sequence && recorder->sequence != sequence)
		tasks_free_unchanged(&reader->tasks);
}

void read_live(struct reader *reader, const struct sources *sources)
{
	struct recorder *recorder = recorder_open(&sources->selection);
	const struct sink *sink = reader->sink;
	struct child child = { .argv = sources->program };
	struct stream stream = { .fd = -1 };
	struct live_output output = { &stream, sources->history };
	struct perf *perf = perf_create(reader);

	reader->capture->path = "live";
	reader->capture->live = true;
	catch_interrupts();
	recorder_start(recorder, append_to_stream, &output);
	update_history(sources->history, recorder, reader);
	stream.at += sizeof(struct perf_pipe_header);
	if (!sink->quiet)
		log_notice("tracing %zu events%s", recorder->events.count,
			   sources->duration || child.argv ? "" : "; Ctrl-C to stop");
	if (!child_start(recorder, &child, true))
		exit(STATUS_ERROR);

	while (!child_has_ended(recorder, &child) &&
	       !recorder_should_stop(recorder, sources->duration)) {
		u64 watermark = read_monotonic_ns() - REORDER_WINDOW_NS;

		recorder_poll(recorder);
		if (!perf_scan(perf, &stream))
			break;
		perf_deliver(perf, watermark);
		update_history(sources->history, recorder, reader);
		reader_begin(reader);
		if (watermark < reader->capture->last_time)
			watermark = reader->capture->last_time;
		if (sink->tick && !sink->tick(reader->ctx, watermark))
			break;
		recorder_wait(recorder, sink->wake_fd ? *sink->wake_fd : child_get_wake_fd(&child),
			      sink->tick_ms ?: TICK_MS);
	}
	child_stop_recording(recorder, &child);
	if (sources->history)
		history_writer_close_file(sources->history);
	recorder_free(recorder);
	release_interrupts();
	if (!reader_is_stopped(reader))
		perf_scan(perf, &stream);
	perf_finish(perf);
	stream_close(&stream);
}
