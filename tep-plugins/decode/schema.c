// SPDX-License-Identifier: GPL-2.0-only
/* Look up an event's schema, and access the fields of a struct rt_event through it. */
#include <assert.h>

#include "decode/schema.h"

#define NAME_MAX_LEN 40
#define BUCKETS 512

static const struct rt_schema no_schema = { .layer = RT_NR_LAYERS, .system = RT_NR_SYSTEMS };

const struct rt_schema *const rt_schemas[RT_NR_KINDS] = {
	&no_schema,
#define EVENT(system, kind, ...) &rt_schema_##kind,
#include "decode/events.def"
};

static char kind_names[RT_NR_KINDS][NAME_MAX_LEN];
static u8 kinds_by_hash[BUCKETS];

static_assert(RT_NR_KINDS <= UINT8_MAX, "kinds_by_hash holds kinds");

/* Hash the length, and the first and last four bytes.  @len is at least 4. */
static unsigned int hash_name(const char *name, size_t len)
{
	u32 head, tail;

	memcpy(&head, name, sizeof(head));
	memcpy(&tail, name + len - sizeof(tail), sizeof(tail));
	return ((head + (u32)len) * 31 + tail) * 0x9e3779b1U / (1U << 23) % BUCKETS;
}

/* Runs before any constructor without a priority, which may therefore use the decoder. */
static __attribute__((constructor(101))) void index_event_names(void)
{
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++) {
		const char *id = rt_schemas[kind]->id + strlen("RT_");
		char *name = kind_names[kind];
		size_t len = strlen(id);
		unsigned int bucket;

		assert(len < NAME_MAX_LEN && rt_schemas[kind]->nr_fields <= RT_FIELDS_MAX);
		for (size_t i = 0; i < len; i++)
			name[i] = (char)(id[i] == '_' ? '_' : id[i] | 0x20);
		bucket = hash_name(name, len);
		while (kinds_by_hash[bucket])
			bucket = (bucket + 1) % BUCKETS;
		kinds_by_hash[bucket] = kind;
	}
}

enum rt_kind rt_find_kind(const char *name, size_t len)
{
	if (len < sizeof(u32) || len >= NAME_MAX_LEN)
		return RT_NONE;
	for (unsigned int i = hash_name(name, len); kinds_by_hash[i]; i = (i + 1) % BUCKETS) {
		const char *candidate = kind_names[kinds_by_hash[i]];

		if (!candidate[len] && candidate[len - 1] && !memcmp(candidate, name, len))
			return kinds_by_hash[i];
	}
	return RT_NONE;
}

bool rt_is_superseded(enum rt_kind kind, const bool enabled[RT_NR_KINDS])
{
	const u16 *by = rt_schemas[kind]->superseded_by;

	return by[0] && enabled[by[0]] && (!by[1] || enabled[by[1]]);
}

#define SYSTEM_NAME(system, name, layer) name,

const char *rt_get_system_name(enum rt_kind kind)
{
	static const char *const names[] = { RT_SYSTEMS(SYSTEM_NAME) NULL };

	return names[rt_get_system(kind)];
}

const char *rt_get_event_name(enum rt_kind kind)
{
	return kind_names[kind];
}

bool rt_has_offset(const struct rt_event *ev, size_t offset)
{
	const struct rt_schema *schema = rt_schemas[ev->kind];

	for (unsigned int i = 0; i < schema->nr_fields; i++)
		if (schema->fields[i].offset == offset)
			return ev->present >> i & 1;
	return false;
}

void rt_mark_offset(struct rt_event *ev, size_t offset)
{
	const struct rt_schema *schema = rt_schemas[ev->kind];

	for (unsigned int i = 0; i < schema->nr_fields; i++)
		if (schema->fields[i].offset == offset)
			ev->present |= 1ULL << i;
}

void rt_change_kind(struct rt_event *ev, enum rt_kind kind)
{
	const struct rt_field *fields = rt_schemas[ev->kind]->fields;
	u64 remaining = ev->present;

	ev->kind = kind;
	ev->present = 0;
	for (; remaining; remaining &= remaining - 1)
		rt_mark_offset(ev, fields[__builtin_ctzll(remaining)].offset);
}

void rt_merge_event(struct rt_event *ev, const struct rt_event *from)
{
	const struct rt_field *fields = rt_schemas[from->kind]->fields;

	for (u64 remaining = from->present; remaining; remaining &= remaining - 1) {
		const struct rt_field *field = &fields[__builtin_ctzll(remaining)];

		memcpy((char *)ev + field->offset, (const char *)from + field->offset, field->size);
		rt_mark_offset(ev, field->offset);
		if (field->type == T_DEV)
			ev->dev_len = from->dev_len;
	}
}

u64 rt_field_get(const struct rt_event *ev, const struct rt_field *field)
{
	const void *member = (const char *)ev + field->offset;

	switch (field->size) {
	case 1:
		return *(const u8 *)member;
	case 2:
		return *(const u16 *)member;
	case 4:
		return is_signed(field) ? (u64)(*(const s32 *)member) : *(const u32 *)member;
	default:
		return *(const u64 *)member;
	}
}

bool rt_field_is_zero(const struct rt_event *ev, const struct rt_field *field)
{
	const void *member = (const char *)ev + field->offset;
	static const u8 no_gid[16];

	switch (field->type) {
	case T_GID:
		return !memcmp(member, no_gid, sizeof(no_gid));
	case T_PRIVATE_DATA:
		return !get_private_data_length(ev);
	case T_ROUTE:
		return !((const struct rt_route *)member)->len;
	default:
		return !rt_field_get(ev, field);
	}
}

void rt_field_set(struct rt_event *ev, const struct rt_field *field, u64 value)
{
	void *member = (char *)ev + field->offset;

	switch (field->size) {
	case 1:
		*(u8 *)member = value;
		break;
	case 2:
		*(u16 *)member = value;
		break;
	case 4:
		*(u32 *)member = value;
		break;
	default:
		*(u64 *)member = value;
	}
}

static bool parse_route(struct rt_route *route, const char *text, size_t len)
{
	unsigned int port = 0, digits = 0;

	for (size_t i = 0; len && i <= len; i++) {
		if (i < len && text[i] >= '0' && text[i] <= '9' && digits < 3) {
			port = port * 10 + text[i] - '0';
			digits++;
			continue;
		}
		if ((i < len && text[i] != ',') || !digits || port > UINT8_MAX ||
		    route->len == RT_ROUTE_MAX)
			return false;
		route->port[route->len++] = port;
		port = 0;
		digits = 0;
	}
	return true;
}

bool rt_field_set_text(struct rt_event *ev, const struct rt_field *field, const char *text,
		       size_t len)
{
	char *member = (char *)ev + field->offset;
	size_t i;

	if (field->type == T_ROUTE || field->type == T_HOPS)
		return parse_route((struct rt_route *)member, text, strnlen(text, len));

	if (len >= field->size)
		len = field->size - 1;
	/* Names are a few bytes: a loop beats two library calls. */
	for (i = 0; i < len && text[i]; i++)
		member[i] = text[i];
	member[i] = '\0';
	if (field->type == T_DEV)
		ev->dev_len = i;
	return true;
}
