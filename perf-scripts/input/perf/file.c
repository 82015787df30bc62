// SPDX-License-Identifier: GPL-2.0-only
/* The two containers of perf's records: a pipe, and a file with sections. */
#include <inttypes.h>
#include <sys/param.h>

#include "input/perf/perf.h"

static bool read_section(struct perf *perf, struct stream *stream, struct perf_section section,
			 struct bytes *bytes)
{
	*bytes = (struct bytes){ .at = (const u8 *)"" };
	if (section.offset > stream->size || section.size > stream->size - section.offset)
		return reader_stop(perf->reader,
				   "cut short at byte %" PRIu64 ", or its header is damaged",
				   stream->size);
	if (section.size > MAX_HEADER_BYTES)
		return reader_stop(perf->reader, "a header section is over the limit of %lu MiB",
				   MAX_HEADER_BYTES / MIB);
	if (!section.size)
		return true;
	stream_seek(stream, section.offset);
	if (!stream_fill(stream, section.size))
		return reader_stop(perf->reader, "%s", strerror(stream->error));
	*bytes = (struct bytes){ .at = stream->at, .left = section.size };
	return true;
}

/* Reads the section that the entry at @offset points to. */
static bool read_indirect_section(struct perf *perf, struct stream *stream, u64 offset,
				  struct bytes *bytes)
{
	struct perf_section section = { offset, sizeof(section) };

	if (!read_section(perf, stream, section, bytes))
		return false;
	section.offset = consume_u64(bytes);
	section.size = consume_u64(bytes);
	return read_section(perf, stream, section, bytes);
}

static bool read_attrs(struct perf *perf, struct stream *stream,
		       const struct perf_file_header *header)
{
	u64 attr_size = header->attr_size - sizeof(struct perf_section);
	struct bytes bytes;

	if (attr_size < PERF_ATTR_SIZE_VER0 || attr_size > UINT16_MAX)
		return reader_stop(perf->reader, "its header is damaged");
	for (u64 i = 0; i < header->attrs.size / header->attr_size; i++) {
		u64 offset = header->attrs.offset + i * header->attr_size;
		u8 attr[PERF_ATTR_SIZE_VER0];
		struct bytes copy = { .at = attr, .left = sizeof(attr) };

		if (!read_section(perf, stream, (struct perf_section){ offset, sizeof(attr) },
				  &bytes))
			return false;
		memcpy(attr, bytes.at, sizeof(attr));
		if (!read_indirect_section(perf, stream, offset + attr_size, &bytes) ||
		    !perf_add_attr(perf, copy, bytes))
			return false;
	}
	return true;
}

/* Only the formats are required, so a file cut after them still has all its events. */
static bool read_features(struct perf *perf, struct stream *stream,
			  const struct perf_file_header *header)
{
	static const unsigned int features[] = {
		PERF_FEATURE_DIR_FORMAT, PERF_FEATURE_TRACING_DATA, PERF_FEATURE_HOSTNAME,
		PERF_FEATURE_OSRELEASE,	 PERF_FEATURE_CLOCK_DATA,   PERF_FEATURE_NRCPUS,
		PERF_FEATURE_CMDLINE,
	};
	u64 table = header->data.offset + header->data.size;

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		u64 bit = UINT64_C(1) << features[i];
		u64 index = __builtin_popcountll(header->features[0] & (bit - 1));
		bool is_required = features[i] == PERF_FEATURE_TRACING_DATA;
		struct bytes bytes;

		if (!(header->features[0] & bit))
			continue;
		if (read_indirect_section(perf, stream, table + index * sizeof(struct perf_section),
					  &bytes)) {
			if (!perf_read_feature(perf, features[i], bytes))
				return false;
			continue;
		}
		perf->reader->stop_reason[0] = '\0';
		/* Without these, -C or --filter would go unnoticed. */
		if (features[i] == PERF_FEATURE_NRCPUS || features[i] == PERF_FEATURE_CMDLINE)
			perf->loss_reasons |= 1U << LOSS_TRUNCATED;
		if (is_required)
			return reader_stop(
				perf->reader,
				"cut short at byte %" PRIu64
				", or damaged: the event formats at the end of a perf.data are missing, so nothing can be decoded",
				stream->size);
	}
	return true;
}

/* Returns the offset of another capture after the last feature section, or 0. */
static u64 find_second_capture(struct stream *stream, const struct perf_file_header *header)
{
	struct perf_section last = header->data;
	char magic[sizeof(u64)] = "";
	u64 count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(header->features); i++)
		count += __builtin_popcountll(header->features[i]);
	if (count)
		stream_copy(stream, last.offset + last.size + (count - 1) * sizeof(last), &last,
			    sizeof(last));
	stream_copy(stream, last.offset + last.size, magic, sizeof(magic));
	if (load_u64((u8 *)magic) != PERF_MAGIC && memcmp(magic, TRACING_DATA_MAGIC, sizeof(magic)))
		return 0;
	return last.offset + last.size;
}

/* Limit @stream to the data section, and set @second_capture as find_second_capture() does. */
static bool read_file_header(struct perf *perf, struct stream *stream, u64 *second_capture)
{
	struct perf_file_header header;

	if (!stream_fill(stream, sizeof(header)))
		return reader_stop(perf->reader, "cut short at byte %" PRIu64 ", in its header",
				   stream->size);
	memcpy(&header, stream->at, sizeof(header));
	if (!header.data.size)
		return reader_stop(
			perf->reader,
			"perf is still writing it or was killed: the event formats at the end are missing, so nothing can be decoded");
	if (!read_features(perf, stream, &header) || !read_attrs(perf, stream, &header))
		return false;
	if (header.data.offset > stream->size ||
	    header.data.size > stream->size - header.data.offset)
		return reader_stop(perf->reader, "cut short at byte %" PRIu64, stream->size);
	*second_capture = find_second_capture(stream, &header);
	stream->size = header.data.offset + header.data.size;
	stream_seek(stream, header.data.offset);
	return true;
}

static bool read_header(struct perf *perf, struct stream *stream, u64 *second_capture)
{
	if (!stream_fill(stream, sizeof(struct perf_pipe_header)))
		return reader_stop(perf->reader, "cut short in its header");
	if (load_u64(stream->at + offsetof(struct perf_pipe_header, size)) !=
	    sizeof(struct perf_pipe_header))
		return read_file_header(perf, stream, second_capture);
	perf->is_pipe = true;
	stream->at += sizeof(struct perf_pipe_header);
	return true;
}

void perf_scan_to_end(struct perf *perf, struct stream *stream)
{
	size_t needed_size = PERF_HEADER_SIZE;

	while (needed_size && stream_fill(stream, needed_size)) {
		needed_size = perf_scan(perf, stream);
		reader_log_progress(perf->reader, stream_get_offset(stream), stream->size);
	}
	if (stream->error)
		reader_stop(perf->reader, "%s", strerror(stream->error));
	else if (stream_count_available(stream) || perf->aux_bytes_left)
		reader_stop(perf->reader,
			    "cut short at byte %" PRIu64 ", in the middle of a record",
			    stream->end_offset);
}

void read_perf(struct reader *reader, struct stream *stream)
{
	struct perf *perf = perf_create(reader);
	u64 second_capture = 0;

	if (read_header(perf, stream, &second_capture))
		perf_scan_to_end(perf, stream);
	if (second_capture && !reader_is_stopped(reader))
		perf_stop_at_second_capture(perf, second_capture);
	perf_finish(perf);
}
