/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * trace.dat, versions 6 and 7: see trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
 * libtracecmd crashes on a damaged file, and takes one that is cut short for empty.
 *
 * header.c finds each CPU's pages in each instance, pages.c walks
 * them, and tracedat.c merges the CPUs.
 */
#ifndef INPUT_TRACEDAT_TRACEDAT_H
#define INPUT_TRACEDAT_TRACEDAT_H

#include <zstd.h>

#include "input/reader.h"

/* The location of the pages of one CPU of one instance. */
struct cpu_data {
	u64 offset, size;
	u32 cpu, instance;
	u32 page_size;
	bool compressed;
};

struct tracedat {
	struct reader *reader;
	struct stream *stream;
	struct cpu_data *cpus;
	size_t cpu_count;
	u32 instance_count;
	bool instance_missing;
	bool has_trailing_capture;

	unsigned int long_size; /* the kernel's */
	enum {
		UNCOMPRESSED,
		ZSTD,
		ZLIB
	} compression;
	ZSTD_DCtx *zstd;
	u64 loaded_bytes;      /* so far, after decompression */
	size_t buffered_bytes; /* in the cursors' buffers */

	u32 tsc_multiplier, tsc_shift; /* 0: times are nanoseconds already */
	s64 time_offset;
	u64 dropped_count;	  /* new events that a full, non-overwriting buffer discarded */
	u64 overrun_count;	  /* the oldest events, which a full buffer overwrote */
	u64 commit_overrun_count; /* events of nested writers that wrapped the buffer */
	bool has_missed_page;
};

struct cursor {
	struct cpu_data data;
	u64 next_offset; /* of what is not loaded yet */
	u64 left;	 /* bytes, or compressed chunks */
	u8 *buffer;
	size_t capacity;
	struct bytes pages, events; /* the rest of the buffer, and of the page */
	u64 clock;

	/* The current record. */
	const u8 *record;
	size_t size;
	u64 time;
	bool after_gap;
	u64 missed_count; /* in that gap, or 0 */
};

bool tracedat_read_header(struct tracedat *dat);

/* Grows @*buffer to @size, within the limits. */
bool tracedat_reserve_buffer(struct tracedat *dat, u8 **buffer, size_t *capacity, size_t size);

/* Replaces @*buffer with the chunk at @*offset, and moves past it.  False if it is damaged. */
bool tracedat_inflate(struct tracedat *dat, u64 *offset, u8 **buffer, size_t *capacity,
		      size_t *size);

void cursor_rewind(struct tracedat *dat, struct cursor *cursor);

/* Advance to the next record.  False at the end, with @cursor->after_gap set if that is early. */
bool cursor_advance(struct tracedat *dat, struct cursor *cursor);

#endif
