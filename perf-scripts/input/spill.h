/* SPDX-License-Identifier: GPL-2.0-only */
/* The one temporary file that holds all data copied from pipes or unpacked from archives. */
#ifndef INPUT_SPILL_H
#define INPUT_SPILL_H

#include "input/source.h"

struct spill {
	int fd;		 /* -1 until the first spill_begin_extent() */
	u64 size;	 /* the end of the last extent */
	u64 quota;	 /* bytes that may still be written for the current input file */
	char error[256]; /* why the last operation failed; "" if none did */
};

/* Return a new extent of @size bytes at the end of the file, and clear @spill->error. */
struct extent spill_begin_extent(struct spill *spill, u64 size);

/* Write @size bytes at @offset of the file.  Returns false and sets @spill->error on failure. */
bool spill_write(struct spill *spill, u64 offset, const void *data, size_t size);

/* spill_write() that grows @extent, which must be the last one, within the limits. */
bool spill_append(struct spill *spill, struct extent *extent, const void *data, size_t size);

/* Free the disk blocks of @extent if it is in the temporary file. */
void spill_discard(const struct spill *spill, const struct extent *extent);

/* Set @spill->error unless it is set, and return false. */
bool spill_set_error(struct spill *spill, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

#endif
