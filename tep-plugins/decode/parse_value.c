// SPDX-License-Identifier: GPL-2.0-only
/* One field's value from text: the kernel's, libtraceevent's, or that of render.c. */
#include <arpa/inet.h>
#include <stdckdint.h>

#include "decode/span.h"

static bool parse_digits(struct span span, unsigned int base, u64 *value)
{
	if (consume_prefix(&span, "0x"))
		base = 16;
	*value = 0;
	for (const char *p = span.pos; p < span.end; p++) {
		unsigned int digit = get_digit_value(*p);

		if (digit >= base || ckd_mul(value, *value, base) || ckd_add(value, *value, digit))
			return false;
	}
	return span.pos < span.end;
}

static bool parse_integer(struct span span, u64 *value)
{
	bool negative = consume_prefix(&span, "-");

	if (!parse_digits(span, 10, value))
		return false;
	if (negative)
		*value = -*value;
	return true;
}

static bool parse_name(struct span span, const struct rt_names *names, u64 *value)
{
	int found = rt_find_value(names, span.pos, span_get_length(span));

	if (found >= 0) {
		*value = found;
		return true;
	}
	if (!parse_digits(span, 10, value))
		return false;
	*value = mark_unnamed(names, *value);
	return true;
}

static bool parse_service(struct span span, u64 *value)
{
	for (const struct rt_port_space *space = rt_port_spaces; space->label; space++) {
		if (!consume_prefix(&span, space->label))
			continue;
		if (!parse_digits(span, 10, value) || *value > space->mask)
			return false;
		*value |= space->base;
		return true;
	}
	return parse_digits(span, 10, value);
}

static bool parse_flags(struct span span, const struct rt_names *names, u64 *value)
{
	*value = 0;
	do {
		struct span flag = consume_until(&span, '|');
		int bit = rt_find_value(names, flag.pos, span_get_length(flag));
		u64 bits;

		if (bit >= 0)
			bits = 1U << bit;
		else if (!parse_digits(flag, 10, &bits))
			return false;
		*value |= bits;
	} while (consume_prefix(&span, "|"));
	return true;
}

/* A value may be followed by another form of itself: -110(ETIMEDOUT), NodeInfo(0x11). */
static bool parse_number(struct span span, const struct rt_field *field, u64 *value)
{
	struct span head = consume_until(&span, '('), suffix = span;

	if (consume_prefix(&span, "(")) {
		suffix = consume_until(&span, ')');
		if (!span_is(span, ")"))
			return false;
		if (field->type != T_ERRNO && field->type != T_POINTER)
			return parse_digits(suffix, 10, value);
	}

	*value = 0;
	switch (field->type) {
	case T_NAME:
		return parse_name(head, field->names, value);
	case T_WC_OPCODE:
		return span_is(head, "none") || parse_name(head, field->names, value);
	case T_CLASS:
		return parse_name(head, &rt_mad_class_names, value);
	case T_METHOD:
		return parse_name(head, &rt_mad_method_names, value);
	case T_MAD_STATUS:
		return span_is(head, "OK") || parse_digits(head, 10, value);
	case T_SERVICE:
		return parse_service(head, value);
	case T_FLAGS:
		return parse_flags(head, field->names, value);
	case T_POINTER:
		return span_is(suffix, "nil") || span_is(suffix, "null") ||
		       parse_digits(head, 16, value);
	case T_INT:
	case T_ERRNO:
		return parse_integer(head, value);
	default:
		return parse_digits(head, 10, value);
	}
}

enum rt_family rt_parse_ip(const char *text, size_t len, u8 ip[16])
{
	char buf[INET6_ADDRSTRLEN];

	if (len >= sizeof(buf))
		return RT_AF_NONE;
	*(char *)mempcpy(buf, text, len) = '\0';
	if (inet_pton(AF_INET, buf, ip + 12) != 1)
		return inet_pton(AF_INET6, buf, ip) == 1 ? RT_AF_INET6 : RT_AF_NONE;
	memset(ip, 0, 10);
	memset(ip + 10, 0xff, 2);
	return RT_AF_INET;
}

static enum rt_family parse_ip(struct span span, u8 ip[16])
{
	return rt_parse_ip(span.pos, span_get_length(span), ip);
}

static bool parse_addr(struct span span, struct rt_addr *addr)
{
	bool ib = consume_prefix(&span, "ib:");
	u64 port;

	/* For a non-IP family, the kernel prints "(einval)" and libtraceevent nothing. */
	if (span_is(span, "none") || span_is(span, "(einval)") || !span_get_length(span))
		return !ib;

	if (consume_prefix(&span, "[")) {
		addr->family = ib ? RT_AF_IB : RT_AF_INET6;
		if (parse_ip(consume_until(&span, ']'), addr->ip) != RT_AF_INET6 ||
		    !consume_prefix(&span, "]"))
			return false;
	} else {
		addr->family = RT_AF_INET;
		if (ib || !parse_ip(consume_until(&span, ':'), addr->ip))
			return false;
	}
	if (ib)
		return !span_get_length(span);
	/* cifs adds /flowinfo%scope. */
	if (!consume_prefix(&span, ":") || !parse_digits(consume_until(&span, '/'), 10, &port) ||
	    port > UINT16_MAX)
		return false;
	addr->port = port;
	return true;
}

static bool parse_string(struct span span, const struct rt_field *field, struct rt_event *ev)
{
	u8 buf[sizeof(ev->cifs.hostname)];
	size_t len = 0;

	while (span_get_length(span) && len < sizeof(buf)) {
		struct span escape = span;

		if (consume_prefix(&escape, "\\x") && consume_hex_byte(&escape, &buf[len]))
			span = escape;
		else
			buf[len] = *span.pos++;
		len++;
	}
	return rt_field_set_text(ev, field, (char *)buf, len);
}

static bool parse_private_data(struct span span, struct rt_event *ev)
{
	size_t len = get_private_data_length(ev);

	for (size_t i = 0; i < len; i++)
		if (!consume_hex_byte(&span, &ev->cm.private_data[i]))
			return false;
	return !span_get_length(span);
}

static __attribute__((noinline)) bool parse_value(struct span span, const struct rt_field *field,
						  struct rt_event *ev)
{
	u8 *member = (u8 *)ev + field->offset;
	u64 value;

	switch (field->type) {
	case T_GID:
		return parse_ip(span, member);
	case T_SOCKADDR:
		return parse_addr(span, (struct rt_addr *)member);
	case T_PRIVATE_DATA:
		return parse_private_data(span, ev);
	case T_HOPS:
	case T_ROUTE:
		return rt_field_set_text(ev, field, span.pos, span_get_length(span));
	case T_DEV:
	case T_STRING:
		return parse_string(span, field, ev);
	default:
		if (!parse_number(span, field, &value))
			return false;
		rt_field_set(ev, field, value);
		return rt_field_get(ev, field) == value;
	}
}

/* Advance @span past at most @max_digits digits in @base, which cannot overflow, if it has any. */
static inline bool consume_digits(struct span *span, unsigned int base, size_t max_digits,
				  u64 *value)
{
	const char *start = span->pos, *cursor = start;
	const char *end = span_get_length(*span) > max_digits ? start + max_digits : span->end;

	for (*value = 0; cursor < end; cursor++) {
		unsigned int digit = base == 10 ? (u8)(*cursor - '0') : get_digit_value(*cursor);

		if (digit >= base)
			break;
		*value = *value * base + digit;
	}
	span->pos = cursor;
	return cursor > start;
}

static inline bool is_value_end(struct span span, char stop)
{
	return span.pos == span.end || *span.pos == stop;
}

/* Fast path: a plain decimal or 0x number.  On failure, parse_value() decides. */
static inline bool consume_plain_number(struct span *span, char stop, const struct rt_field *field,
					struct rt_event *ev)
{
	bool is_hex = consume_prefix(span, "0x") || field->type == T_POINTER;
	unsigned int bits = 8 * field->size - is_signed(field);
	u64 value;

	if (!(is_hex ? consume_digits(span, 16, 16, &value)
		     : consume_digits(span, 10, 19, &value)) ||
	    !is_value_end(*span, stop) || (bits < 64 && value >> bits))
		return false;
	rt_field_set(ev, field, value);
	return true;
}

/* Fast path: "a.b.c.d:port", likewise. */
static inline bool consume_ipv4_address(struct span *span, char stop, struct rt_addr *addr)
{
	u8 ip[16] = { [10] = 0xff, 0xff };
	u64 value;

	for (int i = 12; i < 16; i++) {
		if (!consume_digits(span, 10, 3, &value) || value > UINT8_MAX ||
		    !consume_prefix(span, i < 15 ? "." : ":"))
			return false;
		ip[i] = value;
	}
	if (!consume_digits(span, 10, 5, &value) || value > UINT16_MAX ||
	    !is_value_end(*span, stop))
		return false;
	memcpy(addr->ip, ip, sizeof(ip));
	addr->family = RT_AF_INET;
	addr->port = value;
	return true;
}

bool rt_consume_value(struct span *span, char stop, const struct rt_field *field,
		      struct rt_event *ev)
{
	struct span rest = *span;
	bool parsed = false;
	int index;

	if (is_number(field) && field->type != T_NAME && field->type != T_WC_OPCODE)
		parsed = consume_plain_number(&rest, stop, field, ev);
	else if (field->type == T_SOCKADDR)
		parsed = consume_ipv4_address(&rest, stop,
					      (struct rt_addr *)((u8 *)ev + field->offset));
	if (!parsed) {
		rest.pos = memchr(span->pos, stop, span_get_length(*span)) ?: span->end;
		index = field->type == T_NAME
				? rt_find_value(field->names, span->pos, rest.pos - span->pos)
				: -1;
		if (index >= 0)
			rt_field_set(ev, field, index);
		parsed = index >= 0 || parse_value((struct span){ span->pos, rest.pos }, field, ev);
	}
	span->pos = rest.pos;
	return parsed;
}
