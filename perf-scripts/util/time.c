// SPDX-License-Identifier: GPL-2.0-only
#include "util/time.h"

u64 read_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

void put_timestamp(struct rt_text *text, u64 ns)
{
	rt_put_u64(text, ns / NSEC_PER_SEC);
	rt_put_char(text, '.');
	rt_put_padded(text, ns % NSEC_PER_SEC / 1000, 6);
}

char *format_timestamp(char buf[TIMESTAMP_SIZE], u64 ns)
{
	struct rt_text text = rt_text_init(buf, TIMESTAMP_SIZE);

	put_timestamp(&text, ns);
	rt_text_get_string(&text);
	return buf;
}

void put_duration(struct rt_text *text, u64 ns)
{
	u64 us = ns / 1000;
	u64 hundredths = us < 1000000 ? us / 10 : us / 10000;

	if (us < 1000) {
		rt_put_u64(text, us);
		rt_put_str(text, "us");
		return;
	}
	rt_put_u64(text, hundredths / 100);
	if (hundredths < 10000) {
		rt_put_char(text, '.');
		rt_put_char(text, '0' + hundredths / 10 % 10);
	}
	if (hundredths < 1000)
		rt_put_char(text, '0' + hundredths % 10);
	rt_put_str(text, us < 1000000 ? "ms" : "s");
}

char *format_duration(char buf[DURATION_SIZE], u64 ns)
{
	struct rt_text text = rt_text_init(buf, DURATION_SIZE);

	put_duration(&text, ns);
	rt_text_get_string(&text);
	return buf;
}
