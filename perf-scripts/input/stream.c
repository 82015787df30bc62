// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "input/bounds.h"
#include "input/interrupt.h"
#include "input/stream.h"
#include "util/alloc.h"

#define MAPPED_BLOCK MIB
#define HEAP_BLOCK (256 * KIB)

/* After Ctrl-C, the writer of a pipe has this long to flush and close it. */
#define WRITER_GRACE_MS 2000

__thread size_t block_heap_bytes;

static u8 *take_pool_block(struct stream *stream)
{
	struct block_pool *pool = &stream->pool;

	if (!pool->memory) {
		size_t count = MIN(stream->pool_limit, stream->size / POOL_BLOCK_SIZE + 2);
		size_t size = count * POOL_BLOCK_SIZE;

		pool->memory = size < 2 * HUGE_PAGE ? xreallocarray(NULL, size, 1)
						    : xalloc_huge(roundup(size, HUGE_PAGE));
		while (count--)
			pool->free[pool->free_count++] = pool->memory + count * POOL_BLOCK_SIZE;
	}
	return pool->free_count ? pool->free[--pool->free_count] : NULL;
}

void block_put(struct block *block)
{
	if (!block || --block->users)
		return;
	switch (block->source) {
	case BLOCK_HEAP:
		block_heap_bytes -= block->size;
		free(block->data);
		break;
	case BLOCK_POOL:
		block->pool->free[block->pool->free_count++] = block->data;
		break;
	case BLOCK_MAPPED:
		munmap(block->data, block->size);
		break;
	}
	free(block);
}

static void replace_block(struct stream *stream, u8 *data, size_t size, enum block_source source)
{
	struct block *old_block = stream->block;

	if (old_block && old_block->source == BLOCK_MAPPED && old_block->users > 1)
		madvise(old_block->data, old_block->size, MADV_DONTNEED);
	block_put(old_block);

	stream->block = xcalloc(1, sizeof(*stream->block));
	*stream->block = (struct block){
		.data = data, .size = size, .users = 1, .source = source, .pool = &stream->pool
	};
	if (source == BLOCK_HEAP)
		block_heap_bytes += size;
}

u8 *stream_reserve(struct stream *stream, size_t min_size, size_t *capacity)
{
	size_t unread_size = stream_count_available(stream);

	if (!stream->block ||
	    (size_t)(stream->block->data + stream->block->size - stream->end) < min_size) {
		size_t size = MAX(HEAP_BLOCK, unread_size + MAX(unread_size, min_size));
		u8 *data = xreallocarray(NULL, size, 1);

		if (unread_size)
			memcpy(data, stream->at, unread_size);
		replace_block(stream, data, size, BLOCK_HEAP);
		stream->at = data;
		stream->end = data + unread_size;
	}
	*capacity = stream->block->data + stream->block->size - stream->end;
	return (u8 *)stream->end;
}

void stream_commit(struct stream *stream, size_t size)
{
	stream->end += size;
	stream->end_offset += size;
}

static bool read_block(struct stream *stream, u8 *data, u64 offset)
{
	ssize_t read_size = pread(stream->fd, data, MIN(stream->size - offset, POOL_BLOCK_SIZE),
				  stream->base_offset + offset);

	if (read_size < 0) {
		stream->pool.free[stream->pool.free_count++] = data;
		return false;
	}
	replace_block(stream, data, read_size, BLOCK_POOL);
	stream->block_offset = offset;
	return true;
}

static bool map_block(struct stream *stream, u64 offset, size_t min_size)
{
	size_t page_offset = (stream->base_offset + offset) % getpagesize();
	size_t size = page_offset + MIN(stream->size - offset, MAX(min_size, MAPPED_BLOCK));
	u8 *data = mmap(NULL, size, PROT_READ, MAP_PRIVATE, stream->fd,
			stream->base_offset + offset - page_offset);

	if (data == MAP_FAILED)
		return false;
	replace_block(stream, data, size, BLOCK_MAPPED);
	stream->block_offset = offset - page_offset;
	return true;
}

static void move_window(struct stream *stream, size_t min_size)
{
	u64 offset = stream_get_offset(stream);
	u8 *data;

	if (stream->end_offset >= stream->size || stream->error)
		return;
	data = min_size <= POOL_BLOCK_SIZE ? take_pool_block(stream) : NULL;
	if (!(data ? read_block(stream, data, offset) : map_block(stream, offset, min_size))) {
		stream->error = errno;
		return;
	}
	stream->at = stream->block->data + (offset - stream->block_offset);
	stream->end = stream->block->data + stream->block->size;
	stream->end_offset = stream->block_offset + stream->block->size;
	if (stream->end_offset < MIN(stream->size, offset + min_size))
		stream->error = ENODATA; /* the file has shrunk */
}

/* SIGINT also reaches a `perf record -o -` that writes the pipe, and it has events to flush. */
static bool wait_for_writer(struct stream *stream)
{
	struct pollfd input = { .fd = stream->fd, .events = POLLIN };

	while (!is_interrupted())
		if (poll_interruptibly(&input, 1, -1) > 0)
			return true;
	if (!stream->interrupt_deadline)
		stream->interrupt_deadline = read_monotonic_ns() + WRITER_GRACE_MS * NSEC_PER_MSEC;
	return read_monotonic_ns() < stream->interrupt_deadline &&
	       poll(&input, 1, WRITER_GRACE_MS) > 0;
}

static void read_more(struct stream *stream, size_t min_size)
{
	size_t capacity;
	u8 *output = stream_reserve(stream, min_size, &capacity);
	ssize_t read_size;

	if (stream->idle)
		stream->idle();
	read_size = wait_for_writer(stream) ? read(stream->fd, output, capacity) : 0;
	if (read_size > 0)
		stream_commit(stream, read_size);
	else if (read_size == 0 || errno == EINTR)
		stream->ended = true;
	else if (errno != EAGAIN)
		stream->error = errno;
}

bool stream_fill(struct stream *stream, size_t min_size)
{
	if (stream->seekable && stream_count_available(stream) < min_size)
		move_window(stream, min_size);
	while (!stream->seekable && stream_count_available(stream) < min_size && !stream->ended &&
	       !stream->error)
		read_more(stream, min_size - stream_count_available(stream));
	return stream_count_available(stream) >= min_size;
}

size_t stream_peek_line(struct stream *stream)
{
	size_t length = 0;

	while (length < MAX_LINE_BYTES && stream_fill(stream, length + 1) &&
	       stream->at[length] != '\n')
		length++;
	return length;
}

void stream_seek(struct stream *stream, u64 offset)
{
	const struct block *block = stream->block;

	stream->at = stream->end;
	stream->end_offset = offset;
	if (block && block->source != BLOCK_HEAP && offset < stream->size &&
	    offset - stream->block_offset < block->size) {
		stream->end_offset = MIN(stream->size, stream->block_offset + block->size);
		stream->at = block->data + (offset - stream->block_offset);
		stream->end = stream->at + (stream->end_offset - offset);
	}
}

size_t stream_copy(struct stream *stream, u64 offset, void *output, size_t size)
{
	const struct block *block = stream->block;
	u64 block_index = offset - stream->block_offset;
	ssize_t read_size;

	if (offset >= stream->size)
		return 0;
	size = MIN(size, stream->size - offset);
	if (block && block->source != BLOCK_HEAP && block_index < block->size &&
	    size <= block->size - block_index) {
		memcpy(output, block->data + block_index, size);
		return size;
	}
	read_size = pread(stream->fd, output, size, stream->base_offset + offset);
	return MAX(read_size, 0);
}

void stream_open_range(struct stream *stream, const char *path, int fd, u64 offset, u64 size)
{
	*stream = (struct stream){
		.size = size, .base_offset = offset, .pool_limit = 2, .fd = -1, .seekable = true
	};
	if (!size)
		return;
	stream->fd = path ? open(path, O_RDONLY | O_CLOEXEC) : fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (stream->fd < 0)
		stream->error = errno;
}

void stream_reopen_range(struct stream *stream, const char *path, int fd, u64 offset, u64 size)
{
	size_t pool_limit = stream->pool_limit;
	struct block_pool pool;

	block_put(stream->block);
	pool = stream->pool;
	if (stream->fd >= 0)
		close(stream->fd);
	stream_open_range(stream, path, fd, offset, size);
	stream->pool = pool;
	stream->pool_limit = pool_limit;
}

void stream_open_pipe(struct stream *stream, int fd)
{
	*stream = (struct stream){ .fd = fd };
}

void stream_close(struct stream *stream)
{
	block_put(stream->block);
	free(stream->pool.memory);
	if (stream->fd >= 0)
		close(stream->fd);
}
