// SPDX-License-Identifier: GPL-2.0-only
/*
 * Parse perf trace's default form, "name: value, ...".  It omits zeros, prints enums as numbers
 * and a negative int as an unsigned one, and prints the address of its own buffer for an array.
 */
#include <stdlib.h>

#include "decode/schema.h"

#define VALUE_MAX 128

/* Copy the value of @field in @text to @value.  Returns false if the text has none. */
static bool find_value(const char *text, size_t len, const struct rt_field *field,
		       char value[VALUE_MAX])
{
	size_t name_len = strlen(field->name);

	for (const char *item = text, *end = text + len; item < end;) {
		const char *item_end = memmem(item, end - item, ", ", 2) ?: end;
		size_t item_len = item_end - item;

		if (item_len >= name_len + 2 && !memcmp(item, field->name, name_len) &&
		    item[name_len] == ':') {
			item_len -= name_len + 2;
			if (item_len >= VALUE_MAX)
				item_len = 0;
			*(char *)mempcpy(value, item + name_len + 2, item_len) = '\0';
			return true;
		}
		item = item_end + (item_end < end ? 2 : 0);
	}
	return false;
}

static bool store_value(const char *value, const struct rt_field *field, struct rt_event *ev)
{
	size_t len = strlen(value);
	char *end;
	int index;

	/* perf 6.12 and later name the enums that are in vmlinux's BTF. */
	index = field->names ? rt_find_value(field->names, value, len) : -1;
	rt_field_set(ev, field, index >= 0 ? (u64)index : strtoull(value, &end, 0));
	return index >= 0 || (len && !*end);
}

bool rt_parse_perf_trace(enum rt_kind kind, const char *text, size_t len, struct rt_event *ev)
{
	const struct rt_schema *schema = rt_schemas[kind];

	/*
	 * Only ib_cma's events are usable.  They have no arrays, and their enums have the same
	 * numbers in every kernel.  rdma_cma's cannot be joined without their addresses.
	 */
	if (!schema->stock || schema->layer != RT_LAYER_CM)
		return false;
	rt_event_init(ev, schema);
	for (unsigned int i = 0; i < schema->nr_fields; i++) {
		const struct rt_field *field = &schema->fields[i];
		char value[VALUE_MAX];

		if (!is_number(field))
			continue;
		if (find_value(text, len, field, value)) {
			if (!store_value(value, field, ev))
				return false;
		} else if (field->optional) {
			continue;
		}
		ev->present |= 1ULL << i;
	}
	return true;
}
