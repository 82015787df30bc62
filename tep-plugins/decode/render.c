// SPDX-License-Identifier: GPL-2.0-only
/* A typed event as text. parse.c is the inverse. */
#include "decode/schema.h"

/*
 * Of a kernel address, only bits that KASLR leaves unchanged are printed, which
 * still tell objects apart. The flag keeps the result from being 0, or NULL.
 */
#define ADDRESS_MASK 0xffffff
#define ADDRESS_FLAG 0x1000000

static void put_name_or_hex(struct rt_text *text, const char *name, u64 value)
{
	if (name)
		rt_put_str(text, name);
	else
		rt_put_hex(text, value);
}

static void put_hex_after_name(struct rt_text *text, u64 value)
{
	rt_put_char(text, '(');
	rt_put_hex(text, value);
	rt_put_char(text, ')');
}

static void put_flags(struct rt_text *text, const struct rt_names *names, u64 flags)
{
	if (!flags)
		rt_put_char(text, '0');
	for (unsigned int bit = 0; bit < names->count; bit++) {
		if (!(flags & 1U << bit) || !names->name[bit])
			continue;
		flags &= ~(1ULL << bit);
		rt_put_str(text, names->name[bit]);
		if (flags)
			rt_put_char(text, '|');
	}
	if (flags)
		rt_put_hex(text, flags);
}

static void put_number(struct rt_text *text, const struct rt_event *ev,
		       const struct rt_field *field, u64 value)
{
	const char *name;

	switch (field->type) {
	case T_UINT:
		rt_put_u64(text, value);
		break;
	case T_INT:
		rt_put_s64(text, (s64)value);
		break;
	case T_ERRNO:
		rt_put_errno(text, (s64)value);
		break;
	case T_NAME:
		rt_put_name(text, field->names, value);
		break;
	case T_WC_OPCODE:
		if (ev->verbs.status)
			rt_put_str(text, "none");
		else
			rt_put_name(text, field->names, value);
		break;
	case T_POINTER:
		rt_put_hex(text,
			   value > UINT32_MAX ? (value & ADDRESS_MASK) | ADDRESS_FLAG : value);
		break;
	case T_SERVICE:
		rt_put_service_id(text, value);
		break;
	case T_FLAGS:
		put_flags(text, field->names, value);
		break;
	case T_CLASS:
		put_name_or_hex(text, rt_get_mad_class_name(value), value);
		break;
	case T_METHOD:
		put_name_or_hex(text, rt_get_mad_method_name(ev->mad.mgmt_class, value), value);
		break;
	case T_ATTR:
		name = rt_get_mad_attr_name(ev->mad.mgmt_class, value);
		put_name_or_hex(text, name, value);
		if (name)
			put_hex_after_name(text, value);
		break;
	case T_MAD_STATUS:
		rt_put_mad_status(text, ev->mad.mgmt_class, value);
		if (value)
			put_hex_after_name(text, value);
		break;
	default:
		rt_put_hex(text, value);
	}
}

static void put_array(struct rt_text *text, const struct rt_event *ev, const struct rt_field *field)
{
	const void *member = (const char *)ev + field->offset;

	switch (field->type) {
	case T_GID:
		rt_put_gid(text, member);
		break;
	case T_SOCKADDR:
		rt_put_addr(text, member);
		break;
	case T_PRIVATE_DATA:
		rt_put_hex_bytes(text, member, get_private_data_length(ev));
		break;
	case T_HOPS:
	case T_ROUTE:
		rt_put_route(text, member);
		break;
	default:
		rt_put_word(text, member, strlen(member));
	}
}

static void put_label(struct rt_text *text, const struct rt_field *field, size_t skip)
{
	if (skip || (size_t)(text->end - text->pos) < sizeof(field->label)) {
		rt_put_mem(text, field->label + skip, field->label_len - skip);
		return;
	}
	/* A constant size makes this two moves instead of a call. */
	memcpy(text->pos, field->label, sizeof(field->label));
	text->pos += field->label_len;
}

void rt_render(struct rt_text *text, const struct rt_event *ev)
{
	const struct rt_schema *schema = rt_schemas[ev->kind];
	size_t skip = 1; /* the space before the first label */

	for (u64 remaining = ev->present; remaining; remaining &= remaining - 1) {
		const struct rt_field *field = &schema->fields[__builtin_ctzll(remaining)];

		if (field->quiet && rt_field_is_zero(ev, field))
			continue;
		put_label(text, field, skip);
		skip = 0;
		if (is_number(field))
			put_number(text, ev, field, rt_field_get(ev, field));
		else
			put_array(text, ev, field);
	}
	if (schema->annotate)
		schema->annotate(text, ev);
}
