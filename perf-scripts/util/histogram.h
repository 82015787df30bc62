/* SPDX-License-Identifier: GPL-2.0-only */
/* The distribution of a duration, in memory that does not grow with the number of samples. */
#ifndef UTIL_HISTOGRAM_H
#define UTIL_HISTOGRAM_H

#include "decode/types.h"

static inline unsigned int get_bit_length(u64 value)
{
	return value ? 64 - __builtin_clzll(value) : 0;
}

/* Zeroed is empty. Values are nanoseconds. */
struct histogram {
	u64 count;
	u64 sum;
	u64 min;
	u64 max;
	u64 *octaves[64]; /* allocated as they are used, 512 bytes each */
};

void histogram_add(struct histogram *histogram, u64 ns);

/* Adds every sample of @source, which may be NULL. */
void histogram_merge(struct histogram *histogram, const struct histogram *source);
void histogram_free(struct histogram *histogram);

/* The nearest-rank percentile, to within 1%; 0 and 1000 are exact. -1 if @histogram is empty. */
s64 histogram_get_permille(const struct histogram *histogram, unsigned int permille);

/* How many samples are under 2^@log2 microseconds. */
u64 histogram_count_below(const struct histogram *histogram, unsigned int log2);

#endif
