// SPDX-License-Identifier: GPL-2.0-only
#include "input/bounds.h"
#include "input/content.h"
#include "input/formats.h"
#include "input/perf/format.h"

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define TAR_MAGIC_OFFSET 257

static const struct {
	const char *magic;
	size_t size;
	enum content_type type;
} signatures[] = {
	{ MAGIC(TRACING_DATA_MAGIC), CONTENT_TRACEDAT },
	{ MAGIC("\x1f\x8b"), CONTENT_GZIP },
	{ MAGIC("\xfd\x37zXZ"), CONTENT_COMPRESSED },
	{ MAGIC("\x28\xb5\x2f\xfd"), CONTENT_COMPRESSED },
	{ MAGIC("\x50\x2a\x4d\x18"), CONTENT_COMPRESSED }, /* pzstd's skippable frame */
	{ MAGIC("BZh"), CONTENT_COMPRESSED },
	{ MAGIC("PK\3\4"), CONTENT_ZIP },
	{ MAGIC("\xff\xfe"), CONTENT_UTF16 },
	{ MAGIC("\xfe\xff"), CONTENT_UTF16 },
	{ MAGIC("\xd4\xc3\xb2\xa1"), CONTENT_PCAP },
	{ MAGIC("\n\r\r\n"), CONTENT_PCAP },
};

static bool has_magic(const struct stream *stream, size_t offset, const void *magic, size_t size)
{
	return stream_count_available(stream) >= offset + size &&
	       !memcmp(stream->at + offset, magic, size);
}

enum content_type detect_content_type(struct stream *stream)
{
	const struct perf_pipe_header pipe_header = { PERF_MAGIC, sizeof(pipe_header) };
	const u64 swapped_magic = __builtin_bswap64(PERF_MAGIC);
	size_t length;

	stream_fill(stream, sizeof(pipe_header));
	if (!stream_count_available(stream))
		return CONTENT_EMPTY;
	if (has_magic(stream, 0, &pipe_header, sizeof(pipe_header)))
		return CONTENT_PERF_PIPE;
	if (has_magic(stream, 0, &pipe_header, sizeof(u64)))
		return CONTENT_PERF_FILE;
	if (has_magic(stream, 0, &swapped_magic, sizeof(u64)))
		return CONTENT_PERF_SWAPPED;
	for (size_t i = 0; i < ARRAY_SIZE(signatures); i++)
		if (has_magic(stream, 0, signatures[i].magic, signatures[i].size))
			return signatures[i].type;

	length = stream_peek_line(stream);
	if (memchr(stream->at, 0, length))
		return has_magic(stream, TAR_MAGIC_OFFSET, MAGIC("ustar")) ? CONTENT_TAR
									   : CONTENT_UNKNOWN;
	return length < MAX_LINE_BYTES || memchr(stream->at, '\r', length) ? CONTENT_TEXT
									   : CONTENT_UNKNOWN;
}
