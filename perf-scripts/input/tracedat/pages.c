// SPDX-License-Identifier: GPL-2.0-only
/* The pages of the kernel's ring buffer, as include/linux/ring_buffer.h describes them. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include <zlib.h>

#include "input/tracedat/tracedat.h"

#define READ_SIZE (64 * KIB)

#define PAGE_MISSED_EVENTS (1U << 31)
#define PAGE_MISSED_STORED (1U << 30)
#define PAGE_LENGTH_MASK ((1U << 27) - 1)

#define TYPE_BITS 5
#define DELTA_BITS 27
#define ABSOLUTE_TIME_MASK ((UINT64_C(1) << 59) - 1)

enum {
	TYPE_LONG_DATA = 0,
	TYPE_PADDING = 29,
	TYPE_TIME_EXTEND,
	TYPE_TIME_STAMP
};

bool tracedat_reserve_buffer(struct tracedat *dat, u8 **buffer, size_t *capacity, size_t size)
{
	dat->loaded_bytes += size;
	if (dat->loaded_bytes > FREE_EXPANSION_BYTES + MAX_EXPANSION * dat->stream->size)
		return reader_stop(dat->reader,
				   "decompresses to over the limit of %d times its size",
				   MAX_EXPANSION);
	if (size <= *capacity && *buffer)
		return true;
	if (size > MAX_HEADER_BYTES || dat->buffered_bytes + size - *capacity > MAX_QUEUED_BYTES)
		return reader_stop(
			dat->reader,
			"over the limit of %lu MiB for a compressed block, or %lu MiB for all CPUs' blocks",
			MAX_HEADER_BYTES / MIB, MAX_QUEUED_BYTES / MIB);
	*buffer = xreallocarray(*buffer, size, 1);
	dat->buffered_bytes += size - *capacity;
	*capacity = size;
	return true;
}

static bool decompress_block(struct tracedat *dat, u8 *output, size_t size, const u8 *input,
			     size_t compressed_size)
{
	uLongf output_size = size;

	if (dat->compression == ZLIB)
		return uncompress(output, &output_size, input, compressed_size) == Z_OK &&
		       output_size == size;
	if (!dat->zstd)
		dat->zstd = ZSTD_createDCtx();
	return dat->zstd &&
	       ZSTD_decompressDCtx(dat->zstd, output, size, input, compressed_size) == size;
}

bool tracedat_inflate(struct tracedat *dat, u64 *offset, u8 **buffer, size_t *capacity,
		      size_t *size)
{
	u32 sizes[2]; /* compressed, and uncompressed */
	u8 *compressed;
	bool ok;

	if (stream_copy(dat->stream, *offset, sizes, sizeof(sizes)) != sizeof(sizes) ||
	    sizes[0] > MIN(dat->stream->size, MAX_HEADER_BYTES) ||
	    !tracedat_reserve_buffer(dat, buffer, capacity, sizes[1]))
		return false;
	dat->loaded_bytes += sizes[0];
	compressed = xreallocarray(NULL, sizes[0], 1);
	ok = stream_copy(dat->stream, *offset + sizeof(sizes), compressed, sizes[0]) == sizes[0] &&
	     decompress_block(dat, *buffer, sizes[1], compressed, sizes[0]);
	free(compressed);
	*offset += sizeof(sizes) + sizes[0];
	*size = sizes[1];
	return ok;
}

static bool stop_at_damage(struct tracedat *dat, struct cursor *cursor)
{
	cursor->after_gap = true;
	cursor->missed_count = 0;
	if (cursor->next_offset >= dat->stream->size)
		return reader_stop(dat->reader,
				   "cut short at byte %" PRIu64 ", or damaged just before",
				   dat->stream->size);
	return reader_stop(dat->reader, "CPU %u's events are damaged near byte %" PRIu64,
			   cursor->data.cpu, cursor->next_offset);
}

static bool load_pages(struct tracedat *dat, struct cursor *cursor)
{
	size_t size = MIN(cursor->left, roundup(READ_SIZE, cursor->data.page_size));

	if (cursor->data.compressed) {
		cursor->left--;
		if (!tracedat_inflate(dat, &cursor->next_offset, &cursor->buffer, &cursor->capacity,
				      &size))
			return false;
	} else {
		if (!tracedat_reserve_buffer(dat, &cursor->buffer, &cursor->capacity, size))
			return false;
		size = stream_copy(dat->stream, cursor->next_offset, cursor->buffer, size);
		cursor->next_offset += size;
		cursor->left -= size;
	}
	cursor->pages = (struct bytes){ .at = cursor->buffer, .left = size };
	return size;
}

static u64 consume_long(const struct tracedat *dat, struct bytes *input)
{
	return dat->long_size == sizeof(u32) ? consume_u32(input) : consume_u64(input);
}

static bool load_next_page(struct tracedat *dat, struct cursor *cursor)
{
	struct bytes page;
	u32 commit;

	if (!cursor->pages.left && !cursor->left)
		return false;
	if (!cursor->pages.left && !load_pages(dat, cursor))
		return stop_at_damage(dat, cursor);
	page = (struct bytes){ .at = cursor->pages.at,
			       .left = MIN(cursor->pages.left, cursor->data.page_size) };
	consume_bytes(&cursor->pages, page.left);

	cursor->clock = consume_u64(&page);
	commit = consume_long(dat, &page);
	cursor->events = (struct bytes){ .at = page.at, .left = commit & PAGE_LENGTH_MASK };
	if (!consume_bytes(&page, cursor->events.left))
		return stop_at_damage(dat, cursor);
	cursor->after_gap |= !!(commit & PAGE_MISSED_EVENTS);
	if ((commit & PAGE_MISSED_EVENTS) && (commit & PAGE_MISSED_STORED))
		cursor->missed_count += consume_long(dat, &page);
	return true;
}

static u64 convert_to_ns(const struct tracedat *dat, u64 clock)
{
	if (dat->tsc_multiplier)
		clock = ((clock >> 32) * dat->tsc_multiplier << (32 - dat->tsc_shift)) +
			((clock & UINT32_MAX) * dat->tsc_multiplier >> dat->tsc_shift);
	return clock + dat->time_offset;
}

/* Consume one entry of the page.  Returns true if it is an event record. */
static bool consume_entry(struct cursor *cursor)
{
	const bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
	u32 header = consume_u32(&cursor->events);
	u32 type = big_endian ? header >> DELTA_BITS : header & ((1U << TYPE_BITS) - 1);
	u64 delta = big_endian ? header & ((1U << DELTA_BITS) - 1) : header >> TYPE_BITS;

	cursor->size = type * sizeof(u32);
	switch (type) {
	case TYPE_PADDING:
		cursor->clock += delta;
		consume_bytes(&cursor->events, delta ? consume_u32(&cursor->events) - sizeof(u32)
						     : cursor->events.left);
		return false;
	case TYPE_TIME_EXTEND:
		cursor->clock += delta + ((u64)consume_u32(&cursor->events) << DELTA_BITS);
		return false;
	case TYPE_TIME_STAMP:
		cursor->clock &= ~ABSOLUTE_TIME_MASK;
		cursor->clock |= delta + ((u64)consume_u32(&cursor->events) << DELTA_BITS);
		return false;
	case TYPE_LONG_DATA:
		cursor->size =
			roundup((u64)consume_u32(&cursor->events), sizeof(u32)) - sizeof(u32);
		break;
	}
	cursor->clock += delta;
	cursor->record = consume_bytes(&cursor->events, cursor->size);
	cursor->events.overrun |= cursor->size < RECORD_COMMON_SIZE;
	return !cursor->events.overrun;
}

bool cursor_advance(struct tracedat *dat, struct cursor *cursor)
{
	cursor->after_gap = false;
	cursor->missed_count = 0;
	do {
		if (cursor->events.overrun)
			return stop_at_damage(dat, cursor);
		while (!cursor->events.left)
			if (!load_next_page(dat, cursor))
				return false;
	} while (!consume_entry(cursor));
	cursor->time = convert_to_ns(dat, cursor->clock);
	return true;
}

void cursor_rewind(struct tracedat *dat, struct cursor *cursor)
{
	u32 chunks = 1; /* so that a count that is cut off is noticed */

	cursor->pages = (struct bytes){};
	cursor->events = (struct bytes){};
	cursor->time = 0;
	cursor->next_offset = cursor->data.offset;
	cursor->left = cursor->data.size;
	if (cursor->data.compressed) {
		stream_copy(dat->stream, cursor->next_offset, &chunks, sizeof(chunks));
		cursor->next_offset += sizeof(chunks);
		cursor->left = chunks;
	}
}
