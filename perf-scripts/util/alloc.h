/* SPDX-License-Identifier: GPL-2.0-only */
/* Allocation that exits on failure and never returns NULL. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stddef.h>

void *xcalloc(size_t count, size_t size);
void *xreallocarray(void *old, size_t count, size_t size);
char *xstrndup(const char *text, size_t max);
char *xasprintf(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

#define HUGE_PAGE (2UL << 20)

/* Allocate @size bytes, a multiple of HUGE_PAGE, in transparent huge pages.  Not zeroed. */
void *xalloc_huge(size_t size);

#endif
