/* SPDX-License-Identifier: GPL-2.0-only */
/* Clocks, and the text forms of timestamps and durations.  All values are nanoseconds. */
#ifndef UTIL_TIME_H
#define UTIL_TIME_H

#include <time.h>

#include "decode/text.h"

#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

u64 read_clock_ns(clockid_t clock);

static inline u64 read_monotonic_ns(void)
{
	return read_clock_ns(CLOCK_MONOTONIC);
}

/* Return @to - @from, or -1 unless both are known (not 0) and in order. */
static inline s64 get_interval(u64 from, u64 to)
{
	return from && to >= from ? (s64)(to - from) : -1;
}

/* Seconds with six decimals: "347.667788".  format_timestamp() returns @buf. */
#define TIMESTAMP_SIZE 24
void put_timestamp(struct rt_text *text, u64 ns);
char *format_timestamp(char buf[TIMESTAMP_SIZE], u64 ns);

/* Three significant digits, truncated: "850us", "1.25ms", "75.3s".  format_duration() returns @buf. */
#define DURATION_SIZE 24
void put_duration(struct rt_text *text, u64 ns);
char *format_duration(char buf[DURATION_SIZE], u64 ns);

#endif
