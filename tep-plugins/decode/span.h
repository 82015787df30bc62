/* SPDX-License-Identifier: GPL-2.0-only */
/* A substring of the line that is being parsed, which need not be terminated. Private. */
#ifndef DECODE_SPAN_H
#define DECODE_SPAN_H

#include "decode/schema.h"

struct span {
	const char *pos;
	const char *end;
};

static inline size_t span_get_length(struct span span)
{
	return span.end - span.pos;
}

static inline bool span_equals(struct span span, const char *str, size_t len)
{
	return span_get_length(span) == len && !memcmp(span.pos, str, len);
}

static inline bool span_is(struct span span, const char *str)
{
	return span_equals(span, str, strlen(str));
}

/* memcmp() for equality, inline: a few bytes of variable length cost less than a call. */
static inline bool is_same_text(const char *a, const char *b, size_t len)
{
	if (len < sizeof(u32))
		return !len ||
		       (a[0] == b[0] && a[len / 2] == b[len / 2] && a[len - 1] == b[len - 1]);
	if (len < sizeof(u64))
		return !memcmp(a, b, sizeof(u32)) &&
		       !memcmp(a + len - sizeof(u32), b + len - sizeof(u32), sizeof(u32));
	for (size_t i = 0; i < len - sizeof(u64); i += sizeof(u64))
		if (memcmp(a + i, b + i, sizeof(u64)) != 0)
			return false;
	return !memcmp(a + len - sizeof(u64), b + len - sizeof(u64), sizeof(u64));
}

/* Advance @span past the @len bytes at @text, if it starts with those. */
static inline bool consume_text(struct span *span, const char *text, size_t len)
{
	if (span_get_length(*span) < len || !is_same_text(span->pos, text, len))
		return false;
	span->pos += len;
	return true;
}

/* Advance @span past @str, if it starts with that. */
static inline bool consume_prefix(struct span *span, const char *str)
{
	size_t len = strlen(str);

	if (span_get_length(*span) < len || memcmp(span->pos, str, len) != 0)
		return false;
	span->pos += len;
	return true;
}

/* Return the part of @span before the first @stop, or all of it, and advance past that part. */
static inline struct span consume_until(struct span *span, char stop)
{
	struct span head = { span->pos, span->pos };

	while (head.end < span->end && *head.end != stop)
		head.end++;
	span->pos = head.end;
	return head;
}

static inline unsigned int get_digit_value(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	c |= 0x20;
	return c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

static inline bool consume_hex_byte(struct span *span, u8 *byte)
{
	if (span_get_length(*span) < 2 || get_digit_value(span->pos[0]) > 15 ||
	    get_digit_value(span->pos[1]) > 15)
		return false;
	*byte = get_digit_value(span->pos[0]) << 4 | get_digit_value(span->pos[1]);
	span->pos += 2;
	return true;
}

/*
 * Parse @span up to @stop into @field of @ev, and advance to @stop. False if the value is invalid
 * for the type, or out of range.
 */
bool rt_consume_value(struct span *span, char stop, const struct rt_field *field,
		      struct rt_event *ev);

#endif
