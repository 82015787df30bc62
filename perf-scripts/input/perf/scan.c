// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <sys/param.h>

#include "input/perf/perf.h"

#define DECOMPRESS_CHUNK_SIZE (64 * KIB)

struct perf *perf_create(struct reader *reader)
{
	struct perf *perf = xcalloc(1, sizeof(*perf));

	perf->reader = reader;
	perf->decompressed.fd = -1;
	return perf;
}

static bool stop_at_damaged_record(struct perf *perf, const struct stream *stream)
{
	return reader_stop(perf->reader, "damaged record at byte %" PRIu64 "%s",
			   stream_get_offset(stream),
			   stream == &perf->decompressed ? " of the decompressed data" : "");
}

bool perf_stop_at_second_capture(struct perf *perf, u64 offset)
{
	perf->has_second_capture = true;
	return reader_stop(perf->reader,
			   "a second capture begins at byte %" PRIu64
			   "; give each as a file of its own",
			   offset);
}

void perf_copy_string(char *to, size_t size, struct bytes from)
{
	u32 length = consume_u32(&from);
	const u8 *text = consume_bytes(&from, length);

	memset(to, 0, size);
	if (text)
		memcpy(to, text, MIN(length, size - 1));
}

s64 perf_parse_clock(struct bytes data, u64 *time)
{
	u64 time_of_day;

	consume_u64(&data); /* version, and which clock */
	time_of_day = consume_u64(&data);
	*time = consume_u64(&data);
	return (s64)(time_of_day - *time);
}

bool perf_read_feature(struct perf *perf, u64 feature, struct bytes data)
{
	struct capture *capture = perf->reader->capture;
	char recorder[sizeof(RECORDER_VERSION_PREFIX)];

	switch (feature) {
	case PERF_FEATURE_TRACING_DATA:
		perf->has_formats = true;
		return formats_read(perf->reader, data);
	case PERF_FEATURE_HOSTNAME:
		perf_copy_string(capture->hostname, sizeof(capture->hostname), data);
		break;
	case PERF_FEATURE_OSRELEASE:
		perf_copy_string(capture->kernel, sizeof(capture->kernel), data);
		break;
	case PERF_FEATURE_VERSION:
		perf_copy_string(recorder, sizeof(recorder), data);
		capture->from_recorder = !strcmp(recorder, RECORDER_VERSION_PREFIX);
		break;
	case PERF_FEATURE_NRCPUS:
		consume_u32(&data); /* including the offline ones */
		perf->online_cpu_count = consume_u32(&data);
		break;
	case PERF_FEATURE_CMDLINE:
		perf_check_cmdline(perf, data);
		break;
	case PERF_FEATURE_CLOCK_DATA:
		reader_update_clock(perf->reader, perf_parse_clock(data, &perf->heartbeat_time));
		if (capture->from_recorder)
			reader_extend_time_range(perf->reader, perf->heartbeat_time);
		break;
	case PERF_FEATURE_DIR_FORMAT:
		return reader_stop(
			perf->reader,
			"part of a `perf record --threads` directory; use `perf script -i DIRECTORY | rdmatrace COMMAND -`");
	}
	return true;
}

bool perf_add_attr(struct perf *perf, struct bytes attr, struct bytes ids)
{
	if (!perf_layouts_add(&perf->layouts, attr, ids))
		return reader_stop(perf->reader,
				   "over the limit of %d perf events or %lu event IDs",
				   MAX_PERF_EVENTS, MAX_PERF_IDS);
	perf->overwrite |= perf->layouts.all[perf->layouts.count - 1]->overwrite;
	return true;
}

static bool read_attr_record(struct perf *perf, const struct stream *stream, struct bytes body)
{
	struct bytes attr = body;

	consume_u32(&attr); /* type */
	attr = (struct bytes){ .at = body.at, .left = consume_u32(&attr) };
	if (attr.left < PERF_ATTR_SIZE_VER0 || !consume_bytes(&body, attr.left))
		return stop_at_damaged_record(perf, stream);
	return perf_add_attr(perf, attr, body);
}

/* All compressed records form one zstd stream, and a record may straddle two. */
static bool decompress_record(struct perf *perf, const struct stream *stream, u32 type,
			      struct bytes body)
{
	u64 size = type == PERF_RECORD_COMPRESSED2 ? consume_u64(&body) : body.left;
	ZSTD_inBuffer in = { consume_bytes(&body, size), size, 0 };
	ZSTD_outBuffer out = {};

	if (body.overrun || stream == &perf->decompressed)
		return stop_at_damaged_record(perf, stream);
	if (!perf->zstd)
		perf->zstd = ZSTD_createDStream();
	if (!perf->zstd)
		die("out of memory");
	perf->compressed_bytes += size;
	do {
		size_t result;

		out.dst = stream_reserve(&perf->decompressed, DECOMPRESS_CHUNK_SIZE, &out.size);
		out.pos = 0;
		result = ZSTD_decompressStream(perf->zstd, &out, &in);
		if (ZSTD_isError(result))
			return reader_stop(perf->reader,
					   "cannot decompress the record at byte %" PRIu64 ": %s",
					   stream_get_offset(stream), ZSTD_getErrorName(result));
		stream_commit(&perf->decompressed, out.pos);
		if (perf->decompressed.end_offset >
		    FREE_EXPANSION_BYTES + MAX_EXPANSION * perf->compressed_bytes)
			return reader_stop(perf->reader,
					   "decompresses to over the limit of %d times its size",
					   MAX_EXPANSION);
		if (!perf_scan(perf, &perf->decompressed))
			return false;
	} while (in.pos < in.size || out.pos == out.size);
	return true;
}

static void queue_run(struct perf *perf, const struct stream *stream, u64 time, const u8 *end)
{
	stream->block->users++;
	perf->last_run_id = end - stream->at >= 2 * (ptrdiff_t)sizeof(u64)
				    ? load_u64(stream->at + PERF_HEADER_SIZE)
				    : 0;
	queue_push(
		&perf->queue,
		(struct run){ .time = time, .at = stream->at, .end = end, .owner = stream->block });
}

/* A LOST record comes at the end of its gap.  Queue it at the start, ahead of any analysis. */
static void queue_loss(struct perf *perf, const struct stream *stream)
{
	struct perf_trailer trailer = perf_parse_trailer(&perf->layouts, stream->at);
	u64 from = trailer.cpu < MAX_CPUS ? perf->cpu_times[trailer.cpu] : 0;

	queue_run(perf, stream, from, stream->at + perf_get_record_size(stream->at));
}

/* An overwrite ring holds its sideband records too, so they show how far back it reaches. */
static void update_sideband_time(struct perf *perf, const u8 *record)
{
	struct perf_trailer trailer = perf_parse_trailer(&perf->layouts, record);

	if (trailer.time && trailer.cpu < MAX_CPUS)
		perf->cpu_times[trailer.cpu] = trailer.time;
}

/* Handle a record that is not part of a run.  @payload bytes follow it. */
static bool handle_control_record(struct perf *perf, struct stream *stream, size_t payload)
{
	struct bytes body = perf_get_record_body(stream->at);
	u32 type = perf_get_record_type(stream->at);
	u64 feature;

	if (perf->overwrite && type != PERF_RECORD_SAMPLE && type < PERF_RECORD_HEADER_ATTR)
		update_sideband_time(perf, stream->at);
	switch (type) {
	case PERF_RECORD_LOST:
		consume_u64(&body); /* the event's ID */
		perf->ring_lost_count += consume_u64(&body);
		queue_loss(perf, stream);
		break;
	case PERF_RECORD_LOST_SAMPLES:
		if (load_u16(stream->at + offsetof(struct perf_event_header, misc)) &
		    PERF_MISC_FILTERED_SAMPLES)
			perf->loss_reasons |= 1U << LOSS_FILTERED;
		else
			perf->total_lost_count += consume_u64(&body);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		queue_run(perf, stream, consume_u64(&body),
			  stream->at + perf_get_record_size(stream->at));
		break;
	case PERF_RECORD_THREAD_MAP:
		perf_check_thread_map(perf, body);
		break;
	case PERF_RECORD_FINISHED_ROUND:
		/*
		 * Every ring was drained once more, so nothing older than the last round is left.
		 * Overwrite rings are read only at the end.
		 */
		perf->complete_until = perf->overwrite ? 0 : perf->last_round_max_time;
		if (perf->max_time && !perf->overwrite)
			perf_deliver(perf, perf->complete_until);
		perf->last_round_max_time = perf->max_time;
		break;
	case PERF_RECORD_HEADER_ATTR:
		return read_attr_record(perf, stream, body);
	case PERF_RECORD_HEADER_TRACING_DATA:
		return perf_read_feature(
			perf, PERF_FEATURE_TRACING_DATA,
			(struct bytes){ .at = body.at + body.left, .left = payload });
	case PERF_RECORD_HEADER_FEATURE:
		feature = consume_u64(&body);
		return feature == PERF_FEATURE_TRACING_DATA ||
		       perf_read_feature(perf, feature, body);
	case PERF_RECORD_AUXTRACE:
		perf->aux_bytes_left = consume_u64(&body);
		break;
	case PERF_RECORD_COMPRESSED:
	case PERF_RECORD_COMPRESSED2:
		return decompress_record(perf, stream, type, body);
	case PERF_RECORD_SAMPLE: /* scan_run() consumes those with a timestamp */
		return perf_find_sample_layout(&perf->layouts, stream->at,
					       perf_get_record_size(stream->at)) ||
		       stop_at_damaged_record(perf, stream);
	default:
		/* Record types start at 1, and the highest is still under 100. */
		if (!type || type > UINT8_MAX)
			return stop_at_damaged_record(perf, stream);
	}
	return !reader_is_stopped(perf->reader);
}

/* Queues the longest run of timed records at @stream->at.  False if there is none. */
static bool scan_run(struct perf *perf, struct stream *stream)
{
	const u8 *cursor = stream->at, *end = stream->end;
	/* A copy, which the stores below cannot alias. */
	const struct perf_layouts layouts = perf->layouts;
	u64 first = 0, last = 0;

	while ((size_t)(end - cursor) >= PERF_HEADER_SIZE) {
		size_t size = perf_get_record_size(cursor);
		u32 type = perf_get_record_type(cursor);
		u64 time;

		if (size < PERF_HEADER_SIZE || size > (size_t)(end - cursor))
			break;
		__builtin_prefetch(cursor + 2 * KIB);
		if (type == PERF_RECORD_SAMPLE) {
			const struct perf_layout *layout =
				perf_find_sample_layout(&layouts, cursor, size);

			if (!layout || !layout->time_offset)
				break;
			time = load_u64(cursor + layout->time_offset);
			if (layout->cpu_offset)
				perf->cpu_times[load_u32(cursor + layout->cpu_offset) % MAX_CPUS] =
					time;
		} else if (type == PERF_RECORD_COMM || type == PERF_RECORD_FORK) {
			time = perf_parse_trailer(&perf->layouts, cursor).time;
			if (perf->overwrite)
				update_sideband_time(perf, cursor);
		} else {
			break;
		}
		if (time < last)
			break;
		if (cursor == stream->at)
			first = time;
		last = time;
		cursor += size;
	}
	if (cursor == stream->at)
		return false;
	queue_run(perf, stream, first, cursor);
	perf->max_time = MAX(perf->max_time, last);
	stream->at = cursor;
	return true;
}

size_t perf_get_payload_size(const u8 *record)
{
	struct bytes body = perf_get_record_body(record);
	u32 total_size = consume_u32(&body);

	if (perf_get_record_type(record) != PERF_RECORD_HEADER_TRACING_DATA)
		return 0;
	return consume_u32(&body) ?: total_size;
}

size_t perf_scan(struct perf *perf, struct stream *stream)
{
	for (;;) {
		size_t size, payload,
			skipped = MIN(perf->aux_bytes_left, stream_count_available(stream));

		if (skipped) {
			stream->at += skipped;
			perf->aux_bytes_left -= skipped;
		}
		if (perf->queue.count > MAX_QUEUED_RUNS || block_heap_bytes > MAX_QUEUED_BYTES)
			return reader_stop(
				perf->reader,
				"over the limit of %lu MiB or %lu runs of events waiting to be sorted",
				MAX_QUEUED_BYTES / MIB, MAX_QUEUED_RUNS);
		if (stream_count_available(stream) < PERF_HEADER_SIZE)
			return perf->aux_bytes_left ? 1 : PERF_HEADER_SIZE;
		if (scan_run(perf, stream))
			continue;

		size = perf_get_record_size(stream->at);
		if (load_u64(stream->at) == PERF_MAGIC)
			return perf_stop_at_second_capture(perf, stream_get_offset(stream));
		if (size < PERF_HEADER_SIZE)
			return stop_at_damaged_record(perf, stream);
		if (size > stream_count_available(stream))
			return size;
		payload = perf_get_payload_size(stream->at);
		if (payload > MAX_HEADER_BYTES)
			return reader_stop(perf->reader,
					   "the event formats are over the limit of %lu MiB",
					   MAX_HEADER_BYTES / MIB);
		if (size + payload > stream_count_available(stream))
			return size + payload;
		if (!handle_control_record(perf, stream, payload))
			return 0;
		stream->at += size + payload;
	}
}
