/* SPDX-License-Identifier: GPL-2.0-only */
/* Bounded, unaligned reads of a capture's bytes. */
#ifndef INPUT_BYTES_H
#define INPUT_BYTES_H

#include <string.h>

#include "decode/types.h"
#include "util/time.h"

#define KIB 1024UL
#define MIB (1024 * KIB)

/* A read past the end yields nothing and sets @overrun, so a parser checks once. */
struct bytes {
	const u8 *at;
	size_t left;
	bool overrun;
};

static inline const u8 *consume_bytes(struct bytes *from, u64 size)
{
	const u8 *at = from->at;

	if (from->overrun || size > from->left) {
		from->overrun = true;
		return NULL;
	}
	from->at += size;
	from->left -= size;
	return at;
}

#define DEFINE_LOAD(type)                            \
	static inline type load_##type(const u8 *at) \
	{                                            \
		type value;                          \
		memcpy(&value, at, sizeof(value));   \
		return value;                        \
	}

#define DEFINE_CONSUME(type)                                      \
	static inline type consume_##type(struct bytes *from)     \
	{                                                         \
		const u8 *at = consume_bytes(from, sizeof(type)); \
		return at ? load_##type(at) : 0;                  \
	}

DEFINE_LOAD(u16)
DEFINE_LOAD(u32)
DEFINE_LOAD(u64)
DEFINE_CONSUME(u16)
DEFINE_CONSUME(u32)
DEFINE_CONSUME(u64)

static inline const char *consume_string(struct bytes *from)
{
	const u8 *at = consume_bytes(from, strnlen((const char *)from->at, from->left) + 1);

	return at ? (const char *)at : "";
}

static inline u32 fnv1a(const char *bytes, size_t size)
{
	u32 hash = 2166136261U;

	while (size--)
		hash = (hash ^ (u8)*bytes++) * 16777619U;
	return hash;
}

#endif
