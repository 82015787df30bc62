// SPDX-License-Identifier: GPL-2.0-only
#include <linux/btf.h>
#include <stdio.h>
#include <sys/param.h>

#include "decode/schema.h"
#include "input/probe/definition.h"
#include "input/probe/measure.h"

static const struct rt_field *find_schema_field(enum rt_kind kind, const char *name)
{
	static const struct rt_field number = { .type = T_UINT };
	const struct rt_schema *schema = rt_schemas[kind];

	for (size_t i = 0; i < schema->nr_fields; i++)
		if (!strcmp(schema->fields[i].name, name))
			return &schema->fields[i];
	return &number;
}

/* The kernel copies each element separately, so use the widest. */
static void put_array_type(struct rt_text *text, unsigned int size)
{
	unsigned int element_size = MIN(size & -size, 8);

	rt_printf(text, "x%u[%u]", 8 * element_size, size / element_size);
}

static bool put_number_type(struct rt_text *text, const struct rt_field *schema_field,
			    const struct fetch_argument *argument)
{
	unsigned int size = argument->size;

	if (!size || size > sizeof(u64))
		return false;
	if (argument->bit_count)
		rt_printf(text, "b%u@%u/%u", argument->bit_count, argument->bit_offset, 8 * size);
	else if (!powerof2(size))
		put_array_type(text, size);
	else if (argument->is_pointer || argument->is_big_endian)
		rt_printf(text, "x%u", 8 * size);
	else
		rt_printf(text, "%c%u", argument->is_signed || is_signed(schema_field) ? 's' : 'u',
			  8 * size);
	return true;
}

/* Returns false if the kernel's object does not have the shape of @schema_field. */
static bool put_argument(struct rt_text *text, const struct probe_field *field,
			 const struct rt_field *schema_field, const struct fetch_argument *argument)
{
	unsigned int size = field->size
				    ?: schema_field->type == T_SOCKADDR ? SOCKADDR_SIZE
									: schema_field->size;
	const char *name = field->name;

	if (is_number(schema_field)) {
		rt_printf(text, " %s%s=%s:", name,
			  argument->is_pointer	    ? RT_PROBE_POINTER_SUFFIX
			  : argument->is_big_endian ? RT_PROBE_BIG_ENDIAN_SUFFIX
						    : "",
			  argument->text);
		return put_number_type(text, schema_field, argument);
	}
	rt_printf(text, argument->is_pointer ? " %s=+0(%s):" : " %s=%s:", name, argument->text);
	if (schema_field->type == T_DEV || schema_field->type == T_STRING) {
		rt_put_str(text, "string");
		return true;
	}
	put_array_type(text, size);
	return argument->is_pointer || !argument->size || argument->size >= size;
}

static bool resolve_field(const struct probe_field *field, const struct btf *btf, u32 function_id,
			  struct fetch_argument *argument)
{
	*argument = (struct fetch_argument){};
	if (btf && field->path) {
		if (!btf_resolve_path(btf, function_id, field->path, argument))
			return false;
	} else if (field->abi && sizeof(long) == sizeof(u64)) {
		if (!probe_expand_offsets(argument->text, sizeof(argument->text), field->abi))
			return false;
	} else {
		return false;
	}
	if (field->is_pointer && !argument->size)
		argument->size = sizeof(long);
	/* A member that has another size than the row expects may have another meaning too. */
	if (field->size && argument->size && argument->size < field->size)
		return false;
	argument->size = argument->size ?: field->size;
	argument->is_big_endian |= field->is_big_endian;
	argument->is_pointer |= field->is_pointer;
	return true;
}

enum rt_omission probe_build_arguments(struct rt_text *text, const struct probe *probe,
				       const struct btf *btf)
{
	u32 function_id =
		btf ? btf_find_type(btf, BTF_KIND_FUNC, probe->function, strlen(probe->function))
		    : 0;

	if (btf && !function_id)
		return RT_OMISSION_FUNCTION;
	for (const struct probe_field *field = probe->fields; field->name; field++) {
		struct fetch_argument argument;
		struct rt_text before = *text;

		if (resolve_field(field, btf, function_id, &argument) &&
		    put_argument(text, field, find_schema_field(probe->kind, field->name),
				 &argument))
			continue;
		*text = before;
		if (!field->is_optional)
			return btf ? RT_OMISSION_LAYOUT : RT_OMISSION_NO_BTF;
	}
	return text->cut ? RT_OMISSION_LAYOUT : RT_OMISSION_NONE;
}
