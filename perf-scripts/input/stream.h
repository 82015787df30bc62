/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Bytes from a file, a pipe or a producer, in blocks that the time-ordering queue
 * can keep without copying.
 */
#ifndef INPUT_STREAM_H
#define INPUT_STREAM_H

#include "input/bytes.h"

/*
 * Reading into a recently used buffer takes half the time of mapping.  But only mapped blocks
 * can return to the page cache, so they are used once the whole pool is in the queue.
 */
#define POOL_BLOCK_SIZE (256 * KIB)
#define POOL_BLOCKS_MAX 96
#define POOL_BLOCKS_SHARED 40 /* if other readers may run concurrently */

struct block_pool {
	u8 *memory;
	size_t free_count;
	u8 *free[POOL_BLOCKS_MAX];
};

enum block_source {
	BLOCK_HEAP, /* from a pipe or a producer; the others are parts of a file */
	BLOCK_POOL,
	BLOCK_MAPPED,
};

struct block {
	u8 *data;
	size_t size;
	unsigned int users;
	enum block_source source;
	struct block_pool *pool; /* for BLOCK_POOL */
};

struct stream {
	const u8 *at, *end; /* not yet consumed; the reader advances @at */
	struct block *block;
	u64 block_offset;   /* where the block is in a seekable file */
	u64 end_offset;	    /* where @end is in the file */
	u64 size;	    /* of a seekable file; a reader may lower it to end a section */
	void (*idle)(void); /* if set, called before each wait for a pipe */
	u64 base_offset;    /* of the stream's first byte in @fd */
	u64 interrupt_deadline;
	struct block_pool pool;
	size_t pool_limit; /* in blocks; may be raised before the first read */
	int fd;
	int error; /* an errno */
	bool seekable;
	bool ended;
};

static inline size_t stream_count_available(const struct stream *stream)
{
	return stream->end - stream->at;
}

static inline u64 stream_get_offset(const struct stream *stream)
{
	return stream->end_offset - stream_count_available(stream);
}

/* Open a seekable stream on @size bytes at @offset of @path or, if that is NULL, of @fd. */
void stream_open_range(struct stream *stream, const char *path, int fd, u64 offset, u64 size);

/* Likewise for an open @stream.  The blocks that others hold stay valid. */
void stream_reopen_range(struct stream *stream, const char *path, int fd, u64 offset, u64 size);

/* Take over @fd.  A stream that a producer fills starts as { .fd = -1 } instead. */
void stream_open_pipe(struct stream *stream, int fd);

/* All other references to the stream's blocks must have been put. */
void stream_close(struct stream *stream);

/* Makes @min_size bytes ready.  If it cannot, as many as there are. */
bool stream_fill(struct stream *stream, size_t min_size);

/* Buffer the next line, up to MAX_LINE_BYTES, and return its length without the LF. */
size_t stream_peek_line(struct stream *stream);

void stream_seek(struct stream *stream, u64 offset);

/* Copies from a seekable stream without moving it.  Returns how many bytes there were. */
size_t stream_copy(struct stream *stream, u64 offset, void *output, size_t size);

/* For a producer: reserve at least @min_size bytes at @stream->end, then commit the bytes written. */
u8 *stream_reserve(struct stream *stream, size_t min_size, size_t *capacity);
void stream_commit(struct stream *stream, size_t size);

void block_put(struct block *block);

/* Bytes in the heap blocks that this thread holds. */
extern __thread size_t block_heap_bytes;

#endif
