// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/alloc.h"
#include "util/log.h"

static void *check_allocation(void *memory)
{
	if (!memory)
		die("out of memory");
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return check_allocation(calloc(count, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return check_allocation(reallocarray(old, count ?: 1, size));
}

void *xalloc_huge(size_t size)
{
	void *memory = check_allocation(aligned_alloc(HUGE_PAGE, size));

	madvise(memory, size, MADV_HUGEPAGE);
	return memory;
}

char *xstrndup(const char *text, size_t max)
{
	return check_allocation(strndup(text, max));
}

char *xasprintf(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	va_end(args);
	return check_allocation(text);
}
