// SPDX-License-Identifier: GPL-2.0-only
/* Open each entry of the source list, and run the reader for its format. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "input/history.h"
#include "input/interrupt.h"
#include "input/reader.h"

/* Commands keep pointers to a capture until they exit. */
struct capture_node {
	struct capture_node *next;
	struct capture capture;
};

static void read_stream(struct reader *reader, struct stream *stream)
{
	enum content_type type = detect_content_type(stream);

	if (stream->error)
		reader_stop(reader, "%s", strerror(stream->error));
	else if (type == CONTENT_EMPTY)
		reader_stop(reader, "the file is empty");
	else if (type == CONTENT_PERF_FILE || type == CONTENT_PERF_PIPE)
		read_perf(reader, stream);
	else if (type == CONTENT_PERF_SWAPPED)
		reader_stop_byte_order(reader);
	else if (type == CONTENT_TRACEDAT)
		read_tracedat(reader, stream);
	else if (type == CONTENT_PCAP)
		reader_stop(reader, "a packet capture, not a kernel trace");
	else
		read_text(reader, stream);
}

static void handle_sigbus(int number __attribute__((unused)))
{
	static const char message[] =
		"rdmatrace: a capture shrank, or its disk failed, while it was being read\n";

	(void)!write(STDERR_FILENO, message, sizeof(message) - 1);
	_exit(STATUS_ERROR);
}

void extent_open(const struct extent *extent, struct stream *stream)
{
	signal(SIGBUS, handle_sigbus);
	stream_open_range(stream, extent->path, extent->fd, extent->offset, extent->size);
}

void extent_reopen(const struct extent *extent, struct stream *stream)
{
	signal(SIGBUS, handle_sigbus);
	stream_reopen_range(stream, extent->path, extent->fd, extent->offset, extent->size);
}

void source_scan_to_end(struct source *source)
{
	struct file_header header;
	struct stream stream;

	if (!source->header.recording || source->header.is_scanned)
		return;
	extent_open(&source->extent, &stream);
	perf_peek(&stream, &header, true);
	stream_close(&stream);
	header.has_successor = source->header.has_successor;
	if (header.recording)
		source->header = header;
}

static void read_source(struct reader *reader, struct source *source, bool is_only_source)
{
	size_t pool_limit = is_only_source ? POOL_BLOCKS_MAX : POOL_BLOCKS_SHARED;
	struct stream stream;

	if (source->recording) {
		read_recording(reader, source->recording, pool_limit);
		return;
	}
	/* A step of the wall clock must not move the window while the capture is read. */
	if (source->header.recording && window_has_date(&reader->capture->window)) {
		source_scan_to_end(source);
		reader_pin_clock(reader, source->header.epoch_offset);
	}
	if (source->pipe) {
		source->pipe->idle = reader->sink->idle;
		if (is_only_source)
			catch_interrupts();
		read_stream(reader, source->pipe);
		if (is_only_source)
			release_interrupts();
		stream_close(source->pipe);
		stream_open_range(source->pipe, NULL, -1, 0, 0);
		return;
	}
	extent_open(&source->extent, &stream);
	stream.pool_limit = pool_limit;
	read_stream(reader, &stream);
	stream_close(&stream);
	/* The reader saw only the consequence: a capture that is empty or ends early. */
	if (source->error && !reader->at_limit)
		snprintf(reader->stop_reason, sizeof(reader->stop_reason), "%s", source->error);
}

u64 sources_get_size(const struct sources *sources, unsigned int index)
{
	return sources->entries[index].extent.size;
}

enum status read_capture(const struct sources *sources, unsigned int index, const struct sink *sink,
			 void *ctx)
{
	struct source *source = &sources->entries[index];
	struct capture_node *node = xcalloc(1, sizeof(*node));
	struct capture *capture = &node->capture;
	struct reader *reader = reader_create(capture, sink, ctx);

	node->next = source->captures;
	source->captures = node;
	capture->index = index;
	capture->path = source->name;
	capture->window = sources->window;
	capture->filter = sources->filter;
	snprintf(capture->hostname, sizeof(capture->hostname), "%s", source->hostname ?: "");
	reader->progress_time = sources->start_time;
	if (sources->live)
		read_live(reader, sources);
	else
		read_source(reader, source, sources->count == 1);
	return reader_finish(reader);
}

enum status read_captures(const struct sources *sources, const struct sink *sink, void *ctx)
{
	enum status status = STATUS_OK;

	for (unsigned int i = 0; i < sources->count; i++)
		status = get_worst_status(status, read_capture(sources, i, sink, ctx));
	return status;
}
