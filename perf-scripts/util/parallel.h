/* SPDX-License-Identifier: GPL-2.0-only */
/* Fork-join parallelism. */
#ifndef UTIL_PARALLEL_H
#define UTIL_PARALLEL_H

#include <stddef.h>

/* Call @function with each index below @count, each in its own thread, and wait for all. */
void run_in_parallel(size_t count, void (*function)(void *ctx, size_t index), void *ctx);

#endif
