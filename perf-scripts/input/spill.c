// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/bounds.h"
#include "input/spill.h"

static const char *get_temporary_directory(void)
{
	const char *directory = getenv("TMPDIR");

	return directory && *directory ? directory : P_tmpdir;
}

bool spill_set_error(struct spill *spill, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	if (!*spill->error)
		vsnprintf(spill->error, sizeof(spill->error), fmt, args);
	va_end(args);
	return false;
}

struct extent spill_begin_extent(struct spill *spill, u64 size)
{
	if (spill->fd < 0) {
		char *path = xasprintf("%s/rdmatrace.XXXXXX", get_temporary_directory());

		spill->fd = mkostemp(path, O_CLOEXEC);
		if (spill->fd < 0 || unlink(path))
			die("cannot create a temporary file in %s: %m; set TMPDIR",
			    get_temporary_directory());
		free(path);
	}
	*spill->error = '\0';
	spill->size += size;
	return (struct extent){ .fd = spill->fd, .offset = spill->size - size, .size = size };
}

bool spill_write(struct spill *spill, u64 offset, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t count =
			pwrite(spill->fd, (const u8 *)data + done, size - done, offset + done);

		if (count < 0)
			return spill_set_error(
				spill, "cannot write a temporary file in %s: %m; set TMPDIR",
				get_temporary_directory());
		done += count;
	}
	return true;
}

bool spill_append(struct spill *spill, struct extent *extent, const void *data, size_t size)
{
	if (size > spill->quota)
		return spill_set_error(spill, "decompresses to over the limit of %d times its size",
				       MAX_EXPANSION);
	if (extent->size + size > MAX_COPIED_BYTES)
		return spill_set_error(
			spill,
			"over the limit of %lu MiB for a pipe or unpacked data; give it as a plain file",
			MAX_COPIED_BYTES / MIB);
	if (!spill_write(spill, spill->size, data, size))
		return false;
	spill->quota -= size;
	spill->size += size;
	extent->size += size;
	return true;
}

void spill_discard(const struct spill *spill, const struct extent *extent)
{
	if (extent->fd >= 0 && extent->fd == spill->fd)
		fallocate(spill->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, extent->offset,
			  extent->size);
}
