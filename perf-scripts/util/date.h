/* SPDX-License-Identifier: GPL-2.0-only */
/* Dates: nanoseconds since 1970, written as ISO 8601 in the local time zone.  0 is unknown. */
#ifndef UTIL_DATE_H
#define UTIL_DATE_H

#include "util/time.h"

#define DATE_SIZE 40

/* "2027-01-10T09:09:31.275790+01:00".  format_date() returns @buf. */
void put_date(struct rt_text *text, u64 date);
char *format_date(char buf[DATE_SIZE], u64 date);

/* "2027-01-10T09:09:31.275", for a column of text. */
void put_short_date(struct rt_text *text, u64 date);

/**
 * parse_date() - parse "YYYY-MM-DD[ HH:MM[:SS[.FRACTION]][ZONE]]", or "@SECONDS"
 * @text: may have a "T" for the space.  The zone is local unless it is "Z", "UTC" or an offset.
 * @now: the current date.  A time of day alone is its latest occurrence up to @now.
 *
 * Return: the date, or 0 if @text is none.
 */
u64 parse_date(const char *text, u64 now);

#endif
