// SPDX-License-Identifier: GPL-2.0-only
/* Numbers, addresses and untrusted strings as text. */
#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "decode/schema.h"

static const char hex_digits[] = "0123456789abcdef";

#define TENS(d) d "0" d "1" d "2" d "3" d "4" d "5" d "6" d "7" d "8" d "9"
static const char digit_pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5")
	TENS("6") TENS("7") TENS("8") TENS("9");

static size_t count_decimal_digits(u64 value)
{
	static const u64 powers[] = {
		0,    10,   100,  1e3,	1e4,  1e5,  1e6,  1e7,	1e8,  1e9,
		1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
	};
	/* 1233 / 4096 is log10(2). */
	size_t estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return estimate + (value >= powers[estimate]);
}

void rt_put_padded(struct rt_text *text, u64 value, unsigned int width)
{
	size_t len = MAX(count_decimal_digits(value), width);
	char *to = rt_text_reserve(text, len);

	if (!to)
		return;
	for (; len >= 2; len -= 2, value /= 100)
		memcpy(to + len - 2, digit_pairs + value % 100 * 2, 2);
	if (len)
		*to = (char)('0' + value);
}

void rt_put_u64(struct rt_text *text, u64 value)
{
	if (value < 10)
		rt_put_char(text, (char)('0' + value));
	else
		rt_put_padded(text, value, 0);
}

void rt_put_s64(struct rt_text *text, s64 value)
{
	if (value < 0)
		rt_put_char(text, '-');
	rt_put_u64(text, value < 0 ? -(u64)value : (u64)value);
}

static void put_bare_hex(struct rt_text *text, u64 value)
{
	size_t len = (67 - __builtin_clzll(value | 1)) / 4;
	char *to = rt_text_reserve(text, len);

	for (; to && len--; value >>= 4)
		to[len] = hex_digits[value & 15];
}

void rt_put_hex(struct rt_text *text, u64 value)
{
	rt_put_str(text, "0x");
	put_bare_hex(text, value);
}

void rt_put_hex_bytes(struct rt_text *text, const u8 *bytes, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		char pair[] = { hex_digits[bytes[i] >> 4], hex_digits[bytes[i] & 15] };

		rt_put_mem(text, pair, 2);
	}
}

/* The length of the UTF-8 sequence at @bytes if it is valid and harmless, or 0. */
static size_t measure_printable_sequence(const u8 *bytes, size_t len)
{
	static const u32 lowest[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	size_t sequence_len = *bytes >= 0xf0 ? 4 : *bytes >= 0xe0 ? 3 : 2;
	u32 code = *bytes & (0x7f >> sequence_len);

	if (*bytes < 0xc0 || *bytes > 0xf4 || len < sequence_len)
		return 0;
	for (size_t i = 1; i < sequence_len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	if (code < lowest[sequence_len] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	/* Line separators, and the marks that change the direction of text */
	if (code == 0x61c || code == 0x200e || code == 0x200f ||
	    (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069))
		return 0;
	return sequence_len;
}

static void put_escaped(struct rt_text *text, const u8 *bytes, size_t len, u8 lowest)
{
	while (len) {
		size_t run_len = 0;

		while (run_len < len && bytes[run_len] >= lowest && bytes[run_len] < 0x7f &&
		       bytes[run_len] != '\\')
			run_len++;
		if (!run_len)
			run_len = measure_printable_sequence(bytes, len);
		if (run_len) {
			rt_put_mem(text, bytes, run_len);
		} else {
			rt_put_str(text, "\\x");
			rt_put_hex_bytes(text, bytes, ++run_len);
		}
		bytes += run_len;
		len -= run_len;
	}
}

void rt_put_escaped(struct rt_text *text, const char *str, size_t len)
{
	put_escaped(text, (const u8 *)str, len, ' ');
}

void rt_put_word(struct rt_text *text, const char *str, size_t len)
{
	put_escaped(text, (const u8 *)str, len, '!');
}

static void put_joined(struct rt_text *text, const u8 *numbers, size_t count, char separator)
{
	for (size_t i = 0; i < count; i++) {
		if (i)
			rt_put_char(text, separator);
		rt_put_u64(text, numbers[i]);
	}
}

static bool is_mapped(const u8 ip[16])
{
	return !memcmp(ip, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
}

/* As RFC 5952 and inet_ntop(), which is built on sprintf() and several times slower. */
static void put_ipv6(struct rt_text *text, const u8 ip[16])
{
	int gap = -1, gap_len = 1, run = 0;
	u16 group[8];

	if (is_mapped(ip)) {
		rt_put_str(text, "::ffff:");
		put_joined(text, ip + 12, 4, '.');
		return;
	}
	for (int i = 0; i < 8; i++, ip += 2) {
		group[i] = ip[0] << 8 | ip[1];
		run = group[i] ? 0 : run + 1;
		if (run > gap_len) {
			gap_len = run;
			gap = i + 1 - run;
		}
	}
	for (int i = 0; i < 8; i++) {
		if (i == gap) {
			rt_put_str(text, "::");
			i += gap_len - 1;
			continue;
		}
		if (i && i != gap + gap_len)
			rt_put_char(text, ':');
		put_bare_hex(text, group[i]);
	}
}

void rt_put_gid(struct rt_text *text, const u8 gid[16])
{
	if (is_mapped(gid))
		put_joined(text, gid + 12, 4, '.');
	else
		put_ipv6(text, gid);
}

void rt_put_addr(struct rt_text *text, const struct rt_addr *addr)
{
	switch (addr->family) {
	case RT_AF_INET:
		put_joined(text, addr->ip + 12, 4, '.');
		break;
	case RT_AF_INET6:
		rt_put_char(text, '[');
		put_ipv6(text, addr->ip);
		rt_put_char(text, ']');
		break;
	case RT_AF_IB:
		/* Its port is in the service ID, which the events cut off. */
		rt_put_str(text, "ib:[");
		put_ipv6(text, addr->ip);
		rt_put_char(text, ']');
		return;
	default:
		rt_put_str(text, "none");
		return;
	}
	rt_put_char(text, ':');
	rt_put_u64(text, addr->port);
}

void rt_put_route(struct rt_text *text, const struct rt_route *route)
{
	put_joined(text, route->port, route->len, ',');
}

void rt_printf(struct rt_text *text, const char *fmt, ...)
{
	va_list args;
	int length;

	va_start(args, fmt);
	length = vsnprintf(text->pos, text->end - text->pos + 1, fmt, args);
	va_end(args);
	rt_text_reserve(text, length);
}
