/* SPDX-License-Identifier: GPL-2.0-only */
/* The decoder of one event format, which bind.c builds and decode.c executes. Private. */
#ifndef DECODE_DECODER_H
#define DECODE_DECODER_H

#include "decode/schema.h"

#define HOST_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

/*
 * A number that needs no table or sign on a little-endian host: load the 8 bytes
 * that end where it ends, shift its neighbours out, and store 8 bytes. That is
 * one loop without a branch for every width. Copies are sorted by .to, so that
 * each overwrites only the zeros that the last one spilled.
 */
struct rt_copy {
	u16 from;
	u16 to;
	u8 shift;
	bool swap;
};

/* Their count is a multiple of this, since the end of a loop is hard to predict. */
#define RT_COPY_GROUP 4

/* A __string() field holds only its location. A longer string field is a char array. */
#define DATA_LOC_SIZE 4

#define RT_MAP_SIZE 256
#define RT_MAPS_MAX 4

/* Any other field. */
struct rt_step {
	const struct rt_field *field;
	u16 from;
	u16 size;
	bool big_endian;
	bool is_err_ptr;
	u8 map; /* 1 + its index in maps, or 0 */
};

struct rt_decoder {
	const struct rt_schema *schema;
	u64 present;
	u32 min_size;
	u16 dev_offset; /* of the device name's __data_loc; 0 if it has none */
	u8 nr_copies;
	u8 nr_steps;
	u8 nr_maps;
	bool has_swaps; /* some copy has .swap set */
	bool knows_every_field;
	struct rt_copy copies[2 * RT_FIELDS_MAX];
	struct rt_step steps[RT_FIELDS_MAX];
	u16 maps[][RT_MAP_SIZE]; /* from the kernel's values of an enum to the canonical ones */
};

struct tep_event;

/* Fill @map for an enum field, as rt_bind() describes. False if nothing needs translating. */
bool rt_map_enum(const struct tep_event *event, const char *print_fmt, const struct rt_field *field,
		 u16 map[RT_MAP_SIZE]);

#endif
