/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keep kernel memory out of a capture.  A tracepoint's record has two sources of it:
 * pointer fields, and padding, which holds the bytes of an earlier event of any tracer.
 */
#ifndef INPUT_LIVE_REDACTION_H
#define INPUT_LIVE_REDACTION_H

#include "input/bytes.h"
#include "util/hash.h"

#define REDACTION_ENTRIES_MAX 16

/* How to redact the records of one event. */
struct redaction {
	u16 fixed_size;		/* up to the end of the last field */
	u16 last_dynamic_field; /* the offset of the last __data_loc field, or 0 */
	u16 hole_count;
	u16 pointer_count;
	u16 pointer_size;
	u16 data_offset, data_length_offset; /* of a probe's private data and its length, or 0 */
	u16 pointer_offsets[REDACTION_ENTRIES_MAX];
	u16 hole_offsets[REDACTION_ENTRIES_MAX]; /* of the 8 bytes that end with the padding */
	u64 hole_masks[REDACTION_ENTRIES_MAX];	 /* 0 in the padding among those bytes */
};

/* Find the pointers and the padding in @format, the text of a tracefs format file. */
void redaction_init(struct redaction *redaction, const char *format);

/*
 * Replace each pointer in @record with its number in @pointer_ids.  NULL and errnos stay.
 * A probe reads private data of a fixed size, so zero the bytes beyond its length.
 */
void redact_fields(const struct redaction *redaction, struct hash *pointer_ids, u8 *record);

/**
 * redact_record() - copy a tracepoint's record without its pointers and padding
 * @redaction: for the record's event
 * @pointer_ids: the pointers seen so far
 * @to: gets the copy, and 8 zero bytes after it
 * @from: the record
 *
 * Return: the size of the copy, which ends with the last field or string.
 */
static inline size_t redact_record(const struct redaction *redaction, struct hash *pointer_ids,
				   u8 *to, const u8 *from)
{
	size_t size = redaction->fixed_size;

	if (redaction->last_dynamic_field) {
		u32 location = load_u32(from + redaction->last_dynamic_field);

		size = (location & UINT16_MAX) + (location >> 16);
	}
	memset(to + size, 0, sizeof(u64));
	memcpy(to, from, size);
	for (size_t i = redaction->hole_count; i--;) {
		u8 *word = to + redaction->hole_offsets[i];

		memcpy(word, &(u64){ load_u64(word) & redaction->hole_masks[i] }, sizeof(u64));
	}
	if (redaction->pointer_count | redaction->data_offset)
		redact_fields(redaction, pointer_ids, to);
	return size;
}

#endif
