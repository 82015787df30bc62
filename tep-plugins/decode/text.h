/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Append text to a caller's buffer. What does not fit is left
 * out and sets .cut; nothing is ever written past the buffer.
 */
#ifndef DECODE_TEXT_H
#define DECODE_TEXT_H

#include <string.h>

#include "decode/types.h"

struct rt_text {
	char *start;
	char *pos;
	char *end; /* the last byte, kept for the NUL */
	bool cut;
};

static inline struct rt_text rt_text_init(char *buf, size_t size)
{
	return (struct rt_text){ buf, buf, buf + size - 1, false };
}

/* Declare an empty text and its storage. */
#define RT_TEXT(name, size)    \
	char name##_buf[size]; \
	struct rt_text name = rt_text_init(name##_buf, size)

static inline size_t rt_text_get_length(const struct rt_text *text)
{
	return text->pos - text->start;
}

/* Terminate the text and return it. More may be appended afterwards. */
static inline const char *rt_text_get_string(struct rt_text *text)
{
	*text->pos = '\0';
	return text->start;
}

/* Append @len bytes for the caller to fill. NULL if they do not fit. */
static inline char *rt_text_reserve(struct rt_text *text, size_t len)
{
	char *to = text->pos;

	if (len > (size_t)(text->end - to)) {
		text->cut = true;
		text->end = to;
		return NULL;
	}
	text->pos = to + len;
	return to;
}

static inline void rt_put_mem(struct rt_text *text, const void *mem, size_t len)
{
	char *to = rt_text_reserve(text, len);

	if (to)
		memcpy(to, mem, len);
}

static inline void rt_put_str(struct rt_text *text, const char *str)
{
	rt_put_mem(text, str, strlen(str));
}

static inline void rt_put_char(struct rt_text *text, char c)
{
	rt_put_mem(text, &c, 1);
}

/* printf() into @text.  Slower than the rt_put_*() functions: not for code that runs for each event. */
void rt_printf(struct rt_text *text, const char *fmt, ...) __attribute__((format(printf, 2, 3)));

void rt_put_u64(struct rt_text *text, u64 value);
void rt_put_s64(struct rt_text *text, s64 value);
/* At least @width digits, with leading zeros: for fractions. */
void rt_put_padded(struct rt_text *text, u64 value, unsigned int width);
/* 0x1f */
void rt_put_hex(struct rt_text *text, u64 value);
/* 00ff06 */
void rt_put_hex_bytes(struct rt_text *text, const u8 *bytes, size_t len);

/*
 * Text from a trace, made safe for a terminal: control characters (C0, C1 and
 * those that reorder text), backslashes and invalid UTF-8 become \xNN.
 * rt_put_word() also escapes spaces, so that a value stays one token.
 */
void rt_put_escaped(struct rt_text *text, const char *str, size_t len);
void rt_put_word(struct rt_text *text, const char *str, size_t len);

/* fe80::1, or 192.0.2.1 if the GID or address is IPv4-mapped */
void rt_put_gid(struct rt_text *text, const u8 gid[16]);
/* 192.0.2.1:7001, [2001:db8::1]:7001, ib:[fe80::1], or none */
void rt_put_addr(struct rt_text *text, const struct rt_addr *addr);
/* tcp:7001, udp:7001, ib:7001, ipoib:7001, ipoib-cm:0x48, or the number */
void rt_put_service_id(struct rt_text *text, u64 service_id);
/* -110(ETIMEDOUT), or just the number */
void rt_put_errno(struct rt_text *text, s64 err);
/* 0,1,3, as "smpquery -D" takes it */
void rt_put_route(struct rt_text *text, const struct rt_route *route);

#endif
