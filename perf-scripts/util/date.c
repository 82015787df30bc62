// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>

#include "util/date.h"

#define NSEC_PER_MINUTE (60 * NSEC_PER_SEC)
#define MINUTE_TEMPLATE "2027-01-10T09:09:"
#define ZONE_TEMPLATE "+01:00"

/* Up to 2242, so that a date fits an s64. */
#define DATE_SECONDS_MAX (INT64_C(1) << 33)

/* localtime_r() takes longer than the rest of a table's row, so it runs once for each minute. */
struct minute_text {
	u64 end_minute;
	char prefix[DATE_SIZE], zone[DATE_SIZE];
};

static void __attribute__((noinline)) format_minute(struct minute_text *text, u64 minute)
{
	struct tm fields;

	localtime_r(&(time_t){ minute * 60 }, &fields);
	strftime(text->prefix, sizeof(text->prefix), "%FT%R:", &fields);
	strftime(text->zone, sizeof(text->zone), "%z", &fields);
	memmove(text->zone + 4, text->zone + 3, 2);
	text->zone[3] = ':';
	text->end_minute = minute + 1;
}

/* Write @date up to its decimal point, and return the zone's offset. */
static const char *put_whole_seconds(struct rt_text *text, u64 date)
{
	static __thread struct minute_text cache[16];
	u64 minute = date / NSEC_PER_MINUTE, second = date % NSEC_PER_MINUTE / NSEC_PER_SEC;
	struct minute_text *entry = &cache[minute % ARRAY_SIZE(cache)];

	if (entry->end_minute != minute + 1)
		format_minute(entry, minute);
	rt_put_mem(text, entry->prefix, strlen(MINUTE_TEMPLATE));
	rt_put_mem(text, (char[]){ '0' + second / 10, '0' + second % 10, '.' }, 3);
	return entry->zone;
}

void put_date(struct rt_text *text, u64 date)
{
	const char *zone = put_whole_seconds(text, date);

	rt_put_padded(text, date % NSEC_PER_SEC / 1000, 6);
	rt_put_mem(text, zone, strlen(ZONE_TEMPLATE));
}

void put_short_date(struct rt_text *text, u64 date)
{
	put_whole_seconds(text, date);
	rt_put_padded(text, date % NSEC_PER_SEC / NSEC_PER_MSEC, 3);
}

char *format_date(char buf[DATE_SIZE], u64 date)
{
	struct rt_text text = rt_text_init(buf, DATE_SIZE);

	put_date(&text, date);
	rt_text_get_string(&text);
	return buf;
}

/* Advance *@cursor past the strptime() @format and update @fields, if all of it matches. */
static bool consume_fields(const char **cursor, const char *format, struct tm *fields)
{
	struct tm parsed = *fields;
	const char *end = strptime(*cursor, format, &parsed);

	if (end) {
		*cursor = end;
		*fields = parsed;
	}
	return end;
}

static u64 consume_fraction(const char **cursor)
{
	u64 ns = 0;

	if ((**cursor != '.' && **cursor != ',') || !isdigit((unsigned char)(*cursor)[1]))
		return 0;
	for (u64 scale = NSEC_PER_SEC / 10; isdigit((unsigned char)*++*cursor); scale /= 10)
		ns += (**cursor - '0') * scale;
	return ns;
}

static time_t convert_to_seconds(struct tm *fields, bool has_zone)
{
	long offset = fields->tm_gmtoff;

	fields->tm_isdst = -1;
	return has_zone ? timegm(fields) - offset : mktime(fields);
}

static u64 parse_calendar_date(const char *text, time_t now)
{
	bool has_day, has_zone = false;
	struct tm fields = {}, today;
	time_t seconds;
	u64 ns = 0;

	has_day = consume_fields(&text, "%F", &fields);
	if (!has_day || *text) {
		if (!consume_fields(&text, has_day && *text == 'T' ? "T%R" : " %R", &fields))
			return 0;
		if (consume_fields(&text, ":%S", &fields))
			ns = consume_fraction(&text);
		has_zone = consume_fields(&text, " %z", &fields) ||
			   consume_fields(&text, " UTC", &fields);
	}
	today = fields;
	if (!has_day) {
		if (has_zone)
			gmtime_r(&(time_t){ now + fields.tm_gmtoff }, &today);
		else
			localtime_r(&now, &today);
		fields.tm_year = today.tm_year;
		fields.tm_mon = today.tm_mon;
		fields.tm_mday = today.tm_mday;
	}
	today = fields;
	seconds = convert_to_seconds(&fields, has_zone);
	/* The conversion turns February 30 into a day of March. */
	if (*text || fields.tm_mday != today.tm_mday)
		return 0;
	if (!has_day && seconds > now) {
		today.tm_mday--;
		seconds = convert_to_seconds(&today, has_zone);
	}
	return seconds > 0 && seconds < DATE_SECONDS_MAX ? seconds * NSEC_PER_SEC + ns : 0;
}

u64 parse_date(const char *text, u64 now)
{
	u64 seconds, ns;
	char *end;

	if (*text != '@')
		return parse_calendar_date(text, now / NSEC_PER_SEC);
	seconds = strtoull(text + 1, &end, 10);
	text = end;
	ns = consume_fraction(&text);
	return !*text && seconds < DATE_SECONDS_MAX ? seconds * NSEC_PER_SEC + ns : 0;
}
