/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Resolve a path through a function's arguments to a kprobe fetch argument.  A path starts with a
 * parameter's name, $1 for the first parameter, or $retval.  Any of these steps may follow:
 *
 *	->member  .member  [index]	as in C; members of anonymous structs and unions are found
 *	(name)->member			the pointer is a struct name *
 *	(name.field)->member		container_of(pointer, struct name, field)
 *	+offset				the bytes at that offset in a struct or from a pointer; ends the path
 */
#ifndef INPUT_PROBE_BTF_PATH_H
#define INPUT_PROBE_BTF_PATH_H

#include "decode/types.h"

struct btf;

struct fetch_argument {
	char text[64]; /* "+16(+8($arg1))" */
	u32 size;      /* in bytes; 0 after +offset */
	u8 bit_offset; /* of a bit field, within @size bytes */
	u8 bit_count;  /* 0 unless it is a bit field */
	bool is_signed, is_big_endian, is_pointer;
};

/* Return the ID of the type of BTF kind @kind named @name, or 0.  A module's own types come first. */
u32 btf_find_type(const struct btf *btf, unsigned int kind, const char *name, size_t length);

/**
 * btf_resolve_path() - translate a path to a fetch argument
 * @btf: of the function's module
 * @function_id: a BTF_KIND_FUNC
 * @path: alternatives that are separated by '|'
 * @argument: the result
 *
 * Return: false if no alternative matches the kernel's types.
 */
bool btf_resolve_path(const struct btf *btf, u32 function_id, const char *path,
		      struct fetch_argument *argument);

#endif
