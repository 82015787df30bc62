/* SPDX-License-Identifier: GPL-2.0-only */
/* File type detection from the first bytes. */
#ifndef INPUT_CONTENT_H
#define INPUT_CONTENT_H

#include "input/stream.h"

enum content_type {
	CONTENT_EMPTY,
	CONTENT_TEXT,
	CONTENT_PERF_FILE,
	CONTENT_PERF_PIPE,
	CONTENT_PERF_SWAPPED,
	CONTENT_TRACEDAT,
	CONTENT_GZIP,
	CONTENT_COMPRESSED, /* xz, zstd or bzip2 */
	CONTENT_TAR,
	CONTENT_ZIP,
	CONTENT_UTF16,
	CONTENT_PCAP,
	CONTENT_UNKNOWN,
};

/* Whether unpack_stream() must process content of @type before a reader can. */
static inline bool is_packed(enum content_type type)
{
	return type == CONTENT_GZIP || type == CONTENT_COMPRESSED || type == CONTENT_TAR ||
	       type == CONTENT_ZIP || type == CONTENT_UTF16;
}

/* Return the type of @stream.  Consumes nothing, and waits for at most the first line of a pipe. */
enum content_type detect_content_type(struct stream *stream);

#endif
