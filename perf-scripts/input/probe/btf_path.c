// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include <bpf/btf.h>

#include "input/probe/btf_path.h"
#include "util/scan.h"

/* The object that a path has reached. */
struct cursor {
	const struct btf *btf;
	const char *path; /* the remaining steps */
	u32 type_id;
	bool is_in_memory; /* at @bit_offset from the address @text; else @text is the value */
	long bit_offset;
	u32 bit_count;
	char text[sizeof(((struct fetch_argument *)NULL)->text)];
};

static bool has_name(const struct btf *btf, u32 name_offset, const char *name, size_t length)
{
	const char *actual = btf__name_by_offset(btf, name_offset);

	return !strncmp(actual, name, length) && !actual[length];
}

u32 btf_find_type(const struct btf *btf, unsigned int kind, const char *name, size_t length)
{
	u32 id = btf__type_cnt(btf);

	while (--id) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_kind(type) == kind && has_name(btf, type->name_off, name, length))
			break;
	}
	return id;
}

/* Skip typedefs and qualifiers.  An incomplete type is void. */
static const struct btf_type *get_type(const struct btf *btf, u32 id)
{
	int resolved_id = btf__resolve_type(btf, id);

	return btf__type_by_id(btf, resolved_id < 0 ? 0 : resolved_id);
}

static bool enter_member(struct cursor *cursor, u32 type_id, const char *name, size_t length)
{
	const struct btf_type *type = get_type(cursor->btf, type_id);

	for (u32 i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;

		if (has_name(cursor->btf, member->name_off, name, length)) {
			cursor->type_id = member->type;
			cursor->bit_count = btf_member_bitfield_size(type, i);
		} else if (member->name_off || !enter_member(cursor, member->type, name, length)) {
			continue;
		}
		cursor->bit_offset += btf_member_bit_offset(type, i);
		return true;
	}
	return false;
}

static bool consume_member(struct cursor *cursor)
{
	size_t length = strspn(cursor->path, WORD);

	cursor->path += length;
	return length && enter_member(cursor, cursor->type_id, cursor->path - length, length);
}

static long consume_number(struct cursor *cursor)
{
	char *end;
	long number = strtol(cursor->path, &end, 10);

	cursor->path = end;
	return number;
}

/* Make @cursor->text the value of the object.  Returns false if that is too long. */
static bool load_value(struct cursor *cursor)
{
	struct cursor address = *cursor;

	return !cursor->is_in_memory ||
	       (size_t)snprintf(cursor->text, sizeof(cursor->text), "%+ld(%s)",
				address.bit_offset / 8, address.text) < sizeof(cursor->text);
}

static bool dereference_pointer(struct cursor *cursor)
{
	const struct btf_type *type = get_type(cursor->btf, cursor->type_id);

	if (!btf_is_ptr(type) || !load_value(cursor))
		return false;
	cursor->type_id = type->type;
	cursor->is_in_memory = true;
	cursor->bit_offset = 0;
	return true;
}

/* "name)->member" or "name.field)->member" */
static bool consume_cast(struct cursor *cursor)
{
	size_t length = strspn(cursor->path, WORD);
	u32 struct_id = btf_find_type(cursor->btf, BTF_KIND_STRUCT, cursor->path, length);

	if (!struct_id || !dereference_pointer(cursor))
		return false;
	cursor->path += length;
	cursor->type_id = struct_id;
	while (skip_prefix(&cursor->path, "."))
		if (!consume_member(cursor))
			return false;
	cursor->bit_offset = -cursor->bit_offset;
	cursor->type_id = struct_id;
	return skip_prefix(&cursor->path, ")->") && consume_member(cursor);
}

static bool consume_index(struct cursor *cursor)
{
	const struct btf_type *type = get_type(cursor->btf, cursor->type_id);
	long index = consume_number(cursor), element_size;

	if (btf_is_array(type))
		cursor->type_id = btf_array(type)->type;
	else if (!dereference_pointer(cursor))
		return false;
	element_size = btf__resolve_size(cursor->btf, cursor->type_id);
	cursor->bit_offset += 8 * index * element_size;
	return element_size > 0 && skip_prefix(&cursor->path, "]");
}

static bool consume_step(struct cursor *cursor)
{
	if (skip_prefix(&cursor->path, "->"))
		return dereference_pointer(cursor) && consume_member(cursor);
	if (skip_prefix(&cursor->path, "."))
		return cursor->is_in_memory && consume_member(cursor);
	if (skip_prefix(&cursor->path, "("))
		return consume_cast(cursor);
	if (skip_prefix(&cursor->path, "["))
		return consume_index(cursor);
	if (!skip_prefix(&cursor->path, "+") ||
	    (!btf_is_composite(get_type(cursor->btf, cursor->type_id)) &&
	     !dereference_pointer(cursor)))
		return false;
	cursor->type_id = 0;
	cursor->bit_offset += 8 * consume_number(cursor);
	return true;
}

static bool consume_root(struct cursor *cursor, const struct btf_type *prototype)
{
	const struct btf_param *parameters = btf_params(prototype);
	size_t length = strspn(cursor->path, WORD);
	unsigned long index = 0;

	if (skip_prefix(&cursor->path, "$retval")) {
		cursor->type_id = prototype->type;
		snprintf(cursor->text, sizeof(cursor->text), "$retval");
		return prototype->type;
	}
	if (skip_prefix(&cursor->path, "$"))
		index = consume_number(cursor) - 1;
	while (length && index < btf_vlen(prototype) &&
	       !has_name(cursor->btf, parameters[index].name_off, cursor->path, length))
		index++;
	if (index >= btf_vlen(prototype))
		return false;
	cursor->path += length;
	cursor->type_id = parameters[index].type;
	snprintf(cursor->text, sizeof(cursor->text), "$arg%lu", index + 1);
	return true;
}

static bool is_big_endian(const struct btf *btf, u32 id)
{
	const struct btf_type *type = btf__type_by_id(btf, id);

	for (; btf_is_typedef(type) || btf_is_mod(type); type = btf__type_by_id(btf, type->type))
		if (!strncmp(btf__name_by_offset(btf, type->name_off), "__be", strlen("__be")))
			return true;
	return false;
}

static bool describe_object(struct cursor *cursor, struct fetch_argument *argument)
{
	const struct btf_type *type = get_type(cursor->btf, cursor->type_id);
	s64 size = btf__resolve_size(cursor->btf, cursor->type_id);

	*argument = (struct fetch_argument){
		.size = size > 0 ? size : 0,
		.bit_count = cursor->bit_count,
		.is_signed = btf_is_int(type) && btf_int_encoding(type) & BTF_INT_SIGNED,
		.is_big_endian = is_big_endian(cursor->btf, cursor->type_id),
		.is_pointer = btf_is_ptr(type),
	};
	if (cursor->bit_count && size > 0) {
		argument->bit_offset = cursor->bit_offset % (8 * size);
		cursor->bit_offset -= argument->bit_offset;
		/* BTF counts bits in memory order, and a kprobe from the least significant. */
		if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
			argument->bit_offset = 8 * size - argument->bit_offset - cursor->bit_count;
	}
	if (!load_value(cursor))
		return false;
	memcpy(argument->text, cursor->text, sizeof(argument->text));
	return true;
}

bool btf_resolve_path(const struct btf *btf, u32 function_id, const char *path,
		      struct fetch_argument *argument)
{
	const struct btf_type *prototype =
		btf__type_by_id(btf, btf__type_by_id(btf, function_id)->type);

	do {
		const char *end = strchrnul(path, '|');
		struct cursor cursor = { .btf = btf, .path = path };
		bool is_valid = consume_root(&cursor, prototype);

		while (is_valid && cursor.path < end)
			is_valid = consume_step(&cursor);
		if (is_valid && describe_object(&cursor, argument))
			return true;
		path = end;
	} while (*path++);
	return false;
}
