// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/log.h"
#include "util/spool.h"

struct partition {
	u8 *tail;	  /* the block that is being filled, or NULL */
	size_t tail_size; /* bytes used in @tail */
	size_t full_size; /* bytes used in each of @blocks */
	u32 *blocks;
	u32 read_index, block_count;
};

/* Block numbers below @resident_count are in @memory, and the rest in @file. */
struct spool {
	u8 *memory;
	u32 resident_count;
	size_t partition_count;

	pthread_mutex_t lock; /* protects the next four members */
	FILE *file;
	u32 spilled_count;
	u32 *free_blocks, free_count;

	struct partition partitions[];
};

static void check_io(bool succeeded)
{
	if (!succeeded)
		die("the temporary file for pairing hosts: %m");
}

struct spool *spool_create(size_t partition_count, size_t huge_page_count)
{
	struct spool *spool =
		xcalloc(1, sizeof(*spool) + partition_count * sizeof(struct partition));

	pthread_mutex_init(&spool->lock, NULL);
	spool->memory = xalloc_huge(huge_page_count * HUGE_PAGE);
	spool->resident_count = huge_page_count * HUGE_PAGE / SPOOL_BLOCK_SIZE;
	spool->free_blocks = xcalloc(spool->resident_count, sizeof(*spool->free_blocks));
	for (u32 block = spool->resident_count; block--;)
		spool->free_blocks[spool->free_count++] = block;
	spool->partition_count = partition_count;
	return spool;
}

void spool_free(struct spool *spool)
{
	for (size_t i = 0; i < spool->partition_count; i++)
		free(spool->partitions[i].blocks);
	if (spool->file)
		fclose(spool->file);
	free(spool->free_blocks);
	free(spool->memory);
	free(spool);
}

static u32 get_block_number(const struct spool *spool, const u8 *block)
{
	return (block - spool->memory) / SPOOL_BLOCK_SIZE;
}

static off_t get_file_offset(const struct spool *spool, u32 block)
{
	return (off_t)((block - spool->resident_count) * SPOOL_BLOCK_SIZE);
}

static void start_block(struct spool *spool, struct partition *partition)
{
	u8 *full = partition->tail;
	u32 block = full ? get_block_number(spool, full) : 0;

	pthread_mutex_lock(&spool->lock);
	/* Keep a free block for each partition that has none yet. */
	if (full && spool->free_count <= spool->partition_count) {
		block = spool->resident_count + spool->spilled_count++;
		if (!spool->file)
			spool->file = tmpfile();
		check_io(spool->file);
	} else {
		partition->tail =
			spool->memory + spool->free_blocks[--spool->free_count] * SPOOL_BLOCK_SIZE;
	}
	pthread_mutex_unlock(&spool->lock);
	if (!full)
		return;

	errno = ENOSPC; /* a short write does not set it */
	if (block >= spool->resident_count)
		check_io(pwrite(fileno(spool->file), full, SPOOL_BLOCK_SIZE,
				get_file_offset(spool, block)) == SPOOL_BLOCK_SIZE);
	if (!(partition->block_count & (partition->block_count + 1)))
		partition->blocks = xreallocarray(partition->blocks,
						  2UL * partition->block_count + 1, sizeof(u32));
	partition->blocks[partition->block_count++] = block;
	partition->full_size = partition->tail_size;
	partition->tail_size = 0;
}

void *spool_append(struct spool *spool, size_t index, size_t size)
{
	struct partition *partition = &spool->partitions[index];
	size_t end;

	if (!partition->tail || partition->tail_size + size > SPOOL_BLOCK_SIZE)
		start_block(spool, partition);
	end = partition->tail_size += size;
	/* Prefetch the next item, since appends to other partitions come first. */
	for (size_t offset = end; offset < end + size && offset < SPOOL_BLOCK_SIZE; offset += 64)
		__builtin_prefetch(partition->tail + offset + 63, 1);
	return partition->tail + end - size;
}

size_t spool_get_size(const struct spool *spool, size_t index)
{
	const struct partition *partition = &spool->partitions[index];

	return (partition->block_count - partition->read_index) * partition->full_size +
	       partition->tail_size;
}

static size_t read_block(struct spool *spool, u32 block, void *items, size_t size)
{
	if (block >= spool->resident_count) {
		check_io(pread(fileno(spool->file), items, size, get_file_offset(spool, block)) ==
			 (ssize_t)size);
		return size;
	}
	memcpy(items, spool->memory + block * SPOOL_BLOCK_SIZE, size);
	pthread_mutex_lock(&spool->lock);
	spool->free_blocks[spool->free_count++] = block;
	pthread_mutex_unlock(&spool->lock);
	return size;
}

size_t spool_read(struct spool *spool, size_t index, void *items)
{
	struct partition *partition = &spool->partitions[index];
	size_t size = partition->tail_size;

	if (partition->read_index < partition->block_count)
		return read_block(spool, partition->blocks[partition->read_index++], items,
				  partition->full_size);
	if (partition->tail)
		read_block(spool, get_block_number(spool, partition->tail), items, size);
	partition->tail = NULL;
	partition->tail_size = 0;
	return size;
}
