// SPDX-License-Identifier: GPL-2.0-only
/*
 * For every event, in random layouts and both byte orders: a record decodes to
 * the values that were put in it, its text reads back as the same event, and
 * neither a damaged record nor a damaged line is read out of bounds.
 */
#include <stdlib.h>

#include "decode/decoder.h"
#include "lib/harness.h"

#define ROUNDS 12

static u64 get_random_below(u64 limit)
{
	return get_random_u64() % limit;
}

/* Small values are likelier, so that names, zeros and short routes occur. */
static u64 get_random_value(const struct rt_field *field, size_t size)
{
	unsigned int bits = 8 * (size < field->size ? size : field->size), shift = 64 - bits;
	u64 value = get_random_below(3) ? get_random_below(40) : get_random_u64();

	if (field->names && field->names->private_numbers)
		value &= ~RT_UNNAMED;
	if (field->type == T_POINTER)
		value = (u32)value;
	if (field->type == T_SERVICE && get_random_below(2))
		value = rt_port_spaces[get_random_below(5)].base | (u16)value;
	if (is_signed(field))
		return (s64)((get_random_below(2) ? -value : value) << shift) >> shift;
	return value << shift >> shift;
}

static void add_number(struct sample *sample, const struct rt_field *field,
		       const struct rt_event *expected, size_t size, bool stock)
{
	u64 value = rt_field_get(expected, field);
	char declaration[64];

	/* What assigning a __be16 to a wider field does on a little-endian machine */
	if (stock && field->wire_size && !sample->big_endian)
		value = __builtin_bswap64(value) >> (64 - 8 * field->wire_size);
	snprintf(declaration, sizeof(declaration), "%su%zu %s", stock ? "" : "__", 8 * size,
		 field->name);
	sample_add_number(sample, declaration, size, value);
}

static void randomize_ip(u8 ip[16], bool mapped)
{
	for (int i = 0; i < 16; i += 2)
		if (get_random_below(2) && (!mapped || i >= 12))
			get_random_bytes(ip + i, 2);
	if (mapped)
		memset(ip + 10, 0xff, 2);
}

static void randomize_string(char *text, size_t size)
{
	for (size_t i = 0, len = get_random_below(size); i < len; i++)
		text[i] = (char)(1 + get_random_below(255));
}

/* Choose the value of a field. Returns its size in the record, if it is a number. */
static size_t randomize_field(struct rt_event *expected, const struct rt_field *field)
{
	void *member = (char *)expected + field->offset;
	struct rt_route *route = member;
	struct rt_addr *addr = member;
	size_t size = 1 << get_random_below(4);

	switch (field->type) {
	case T_GID:
		randomize_ip(member, get_random_below(2));
		return 0;
	case T_SOCKADDR:
		addr->family = get_random_below(RT_AF_IB + 1);
		if (addr->family)
			randomize_ip(addr->ip, addr->family == RT_AF_INET);
		if (addr->family == RT_AF_INET || addr->family == RT_AF_INET6)
			addr->port = get_random_u64();
		addr->ip[0] |= addr->family == RT_AF_IB;
		return 0;
	case T_PRIVATE_DATA:
		get_random_bytes(member, get_private_data_length(expected));
		return 0;
	case T_HOPS:
	case T_ROUTE:
		route->len = field->type == T_HOPS ? get_route_length(expected)
						   : get_random_below(RT_ROUTE_MAX);
		get_random_bytes(route->port, route->len);
		return 0;
	case T_DEV:
	case T_STRING:
		randomize_string(member, field->size);
		if (field->type == T_DEV)
			expected->dev_len = strlen(expected->dev);
		return 0;
	default:
		if (field->type == T_WC_OPCODE && expected->verbs.status)
			return size;
		size = size < field->wire_size ? field->wire_size : size;
		rt_field_set(expected, field, get_random_value(field, field->wire_size ?: size));
		return size;
	}
}

static void fill_sockaddr(u8 *bytes, const struct rt_addr *addr, bool big_endian)
{
	static const u8 families[] = { [RT_AF_INET] = 2, [RT_AF_INET6] = 10, [RT_AF_IB] = 27 };

	bytes[big_endian] = families[addr->family];
	bytes[!big_endian] = 0;
	bytes[2] = addr->port >> 8;
	bytes[3] = addr->port;
	if (addr->family == RT_AF_INET)
		memcpy(bytes + 4, addr->ip + 12, 4);
	else
		memcpy(bytes + 8, addr->ip, 16);
}

/* Whatever in the array is no part of the value is garbage. */
static void add_array(struct sample *sample, const struct rt_field *field,
		      const struct rt_event *expected)
{
	const void *member = (const char *)expected + field->offset;
	const struct rt_route *route = member;
	size_t size = field->size;
	char declaration[64];
	u8 bytes[128];

	RT_TEXT(text, 256);

	get_random_bytes(bytes, sizeof(bytes));
	switch (field->type) {
	case T_STRING:
		/* The kernel stores a netdev's name in a char array. */
		if (size == RT_QP_NETDEV_MAX && get_random_below(2)) {
			strcpy((char *)bytes, member);
			break;
		}
		__attribute__((fallthrough));
	case T_DEV:
		sample_add_string(sample, field->name, member);
		return;
	case T_ROUTE:
		rt_put_route(&text, route);
		sample_add_string(sample, field->name, rt_text_get_string(&text));
		return;
	case T_SOCKADDR:
		size = get_random_below(2) ? 28 : 128;
		fill_sockaddr(bytes, member, sample->big_endian);
		break;
	case T_HOPS:
		size = RT_ROUTE_MAX;
		memcpy(bytes, route->port, route->len);
		break;
	case T_PRIVATE_DATA:
		memcpy(bytes, member, get_private_data_length(expected));
		break;
	default:
		memcpy(bytes, member, size);
	}
	snprintf(declaration, sizeof(declaration), "u8 %s[%zu]", field->name, size);
	sample_add_bytes(sample, declaration, size, bytes);
}

static void make_sample(const struct rt_schema *schema, struct sample *sample,
			struct rt_event *expected)
{
	size_t sizes[RT_FIELDS_MAX] = {};
	bool stock = get_random_below(2);
	u64 remaining = 0;

	memset(expected, 0, sizeof(*expected));
	rt_event_init(expected, schema);
	for (unsigned int i = 0; i < schema->nr_fields; i++) {
		const struct rt_field *field = &schema->fields[i];

		if (field->type == T_HIDDEN || (field->optional && stock))
			continue;
		sizes[i] = randomize_field(expected, field);
		remaining |= 1ULL << i;
	}
	expected->present = remaining;

	sample_init(sample, get_random_below(2));
	while (remaining) {
		unsigned int i = get_random_below(schema->nr_fields);

		if (!(remaining >> i & 1))
			continue;
		remaining &= ~(1ULL << i);
		if (sizes[i])
			add_number(sample, &schema->fields[i], expected, sizes[i], stock);
		else
			add_array(sample, &schema->fields[i], expected);
	}
}

/* These two work on an exact copy, so that the sanitizer sees a read past its end. */
static bool decode_copy(const struct rt_decoder *decoder, const void *record, size_t size,
			struct rt_event *ev)
{
	void *copy = memcpy(malloc(size ?: 1), record, size);
	bool decoded = rt_decode(decoder, copy, size, memset(ev, 0, sizeof(*ev)));

	free(copy);
	return decoded;
}

static bool parse_copy(enum rt_kind kind, const char *text, size_t len, struct rt_event *ev)
{
	char *copy = memcpy(malloc(len ?: 1), text, len);
	bool parsed = rt_parse(kind, copy, len, memset(ev, 0, sizeof(*ev)));

	free(copy);
	return parsed;
}

static bool is_same_event(const struct rt_event *a, const struct rt_event *b)
{
	return a->kind == b->kind && a->present == b->present && a->dev_len == b->dev_len &&
	       !memcmp(a->dev, b->dev, sizeof(*a) - offsetof(struct rt_event, dev));
}

static bool is_printable(const char *text)
{
	for (const char *p = text; *p; p++)
		if ((u8)*p < ' ' || *p == 0x7f || (*p == '\xc2' && (u8)p[1] < 0xa0))
			return false;
	return strcmp(text, "(cut)") != 0;
}

/* Returns what went wrong, or NULL. */
static const char *check_record(const struct rt_decoder *decoder, struct sample *sample,
				const struct rt_event *expected)
{
	struct rt_event actual;

	if (!decoder || !rt_knows_every_field(decoder))
		return "does not bind";
	if (!decode_copy(decoder, sample->record, sample->size, &actual) ||
	    !is_same_event(&actual, expected))
		return "decodes to other values";
	for (size_t size = 0; size < sample->size; size++)
		if (decode_copy(decoder, sample->record, size, &actual))
			return "decodes from a short record";
	for (int i = 0; i < 30; i++) {
		sample->record[get_random_below(sample->size)] = get_random_u64();
		if (decode_copy(decoder, sample->record, sample->size, &actual) &&
		    !is_printable(render_event(&actual)))
			return "prints a control character";
	}
	return NULL;
}

static const char *check_text(const struct rt_event *expected)
{
	char text[RT_EVENT_TEXT_MAX];
	size_t len = snprintf(text, sizeof(text), "%s", render_event(expected));
	struct rt_event actual;

	if (!is_printable(text))
		return "prints a control character";
	if (!parse_copy(expected->kind, text, len, &actual) || !is_same_event(&actual, expected))
		return "reads back as another event";
	if (parse_copy(expected->kind, text, strcspn(text, "="), &actual))
		return "is read from a line with no value";
	for (int i = 0; i < 30; i++) {
		text[get_random_below(len)] = "=[]():,|\\x- 09\xff"[get_random_below(15)];
		if (parse_copy(expected->kind, text, 1 + get_random_below(len), &actual) &&
		    !is_printable(render_event(&actual)))
			return "prints a control character from a damaged line";
	}
	return NULL;
}

static const char *check_kind(enum rt_kind kind)
{
	const char *name = rt_get_event_name(kind), *error = NULL;
	static struct sample sample;

	if (!rt_schemas[kind] || rt_find_kind(name, strlen(name)) != kind)
		return "cannot be found by its name";
	for (int round = 0; round < ROUNDS && !error; round++) {
		struct tep_handle *tep = tep_alloc();
		struct rt_decoder *decoder;
		struct rt_event expected;

		make_sample(rt_schemas[kind], &sample, &expected);
		decoder = rt_bind(
			sample_create_event(&sample, tep, rt_get_system_name(kind), name, "\"\""),
			NULL, sample.big_endian != HOST_BIG_ENDIAN);
		tep_free(tep);
		if (rt_schemas[kind]->normalize)
			rt_schemas[kind]->normalize(&expected);
		error = check_record(decoder, &sample, &expected) ?: check_text(&expected);
		if (error)
			fprintf(stderr, "# %s: %s\n%s", name, render_event(&expected),
				sample.fields);
		free(decoder);
	}
	return error;
}

int main(void)
{
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		is(check_kind(kind), NULL, rt_get_event_name(kind));
	return done_testing();
}
