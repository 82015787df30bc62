/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Numbered FIFO partitions in bounded memory, which spill to a temporary file.  Threads may use
 * different partitions concurrently.  Any failure of the file is fatal.
 */
#ifndef UTIL_SPOOL_H
#define UTIL_SPOOL_H

#include "decode/types.h"

struct spool;

#define SPOOL_BLOCK_SIZE 8192UL

/* @huge_page_count pages of memory must hold a block for each of @partition_count. */
struct spool *spool_create(size_t partition_count, size_t huge_page_count);
void spool_free(struct spool *spool);

/* Reserve an item of @size bytes, which is constant for a partition.  Valid until the next. */
void *spool_append(struct spool *spool, size_t index, size_t size);

/* Return the number of unread bytes in partition @index. */
size_t spool_get_size(const struct spool *spool, size_t index);

/* Move the oldest items, at most SPOOL_BLOCK_SIZE bytes, to @items.  Return their size. */
size_t spool_read(struct spool *spool, size_t index, void *items);

#endif
