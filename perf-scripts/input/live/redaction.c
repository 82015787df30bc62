// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "decode/decode.h"
#include "input/live/redaction.h"
#include "util/alloc.h"
#include "util/log.h"

#define PROBE_DATA "\tfield:u64 private_data["
#define PROBE_DATA_LENGTH "\tfield:u8 private_data_len;"

struct pointer_id {
	struct hash_node node;
	u32 id;
};

static void check_capacity(size_t count)
{
	if (count == REDACTION_ENTRIES_MAX)
		die("an event has over %d pointers or padding holes", REDACTION_ENTRIES_MAX);
}

/* Add @size bytes of padding, at most 8, after the fields so far. */
static void add_hole(struct redaction *redaction, size_t size)
{
	u64 mask = UINT64_MAX;

	check_capacity(redaction->hole_count);
	memset((u8 *)&mask + sizeof(mask) - size, 0, size);
	redaction->fixed_size += size;
	redaction->hole_offsets[redaction->hole_count] = redaction->fixed_size - sizeof(mask);
	redaction->hole_masks[redaction->hole_count++] = mask;
}

static bool is_pointer(const char *declaration)
{
	static const char probe_suffix[] = RT_PROBE_POINTER_SUFFIX ";";
	size_t length = strcspn(declaration, "[;");

	return memchr(declaration, '*', length) ||
	       memmem(declaration, length + 1, probe_suffix, strlen(probe_suffix));
}

void redaction_init(struct redaction *redaction, const char *format)
{
	*redaction = (struct redaction){};
	/* "\tfield:void * agent_priv;\toffset:64;\tsize:8;\tsigned:0;", in the order of offsets */
	for (const char *field = format; (field = strstr(field, "\tfield:")); field++) {
		const char *declaration_end = strchr(field, ';');
		size_t offset = strtoul(strstr(field, "offset:") + strlen("offset:"), NULL, 10);
		size_t size = strtoul(strstr(field, "\tsize:") + strlen("\tsize:"), NULL, 10);

		while (redaction->fixed_size < offset)
			add_hole(redaction, MIN(offset - redaction->fixed_size, sizeof(u64)));
		/* A kprobe's own address becomes part of the padding before the next field. */
		if (memmem(field, declaration_end - field, " __probe_", strlen(" __probe_")))
			continue;
		if (!strncmp(field, PROBE_DATA_LENGTH, strlen(PROBE_DATA_LENGTH)))
			redaction->data_length_offset = offset;
		if (!strncmp(field, PROBE_DATA, strlen(PROBE_DATA)))
			redaction->data_offset = offset;
		if (memmem(field, declaration_end - field, "__data_loc", strlen("__data_loc"))) {
			redaction->last_dynamic_field = offset;
		} else if (is_pointer(field) && size <= sizeof(u64)) {
			check_capacity(redaction->pointer_count);
			redaction->pointer_offsets[redaction->pointer_count++] = offset;
			redaction->pointer_size = size;
		}
		redaction->fixed_size = offset + size;
	}
}

static void redact_pointer(struct hash *pointer_ids, u8 *field, size_t size)
{
	u64 pointer = size == sizeof(u64) ? load_u64(field) : load_u32(field);
	struct pointer_id *entry;

	if (!pointer || (unsigned long)pointer >= (unsigned long)-RT_MAX_ERRNO)
		return;
	entry = hash_entry(hash_find(pointer_ids, pointer), struct pointer_id, node);
	if (!entry) {
		entry = xcalloc(1, sizeof(*entry));
		hash_add(pointer_ids, &entry->node, pointer);
		entry->id = pointer_ids->count;
	}
	if (size == sizeof(u64))
		memcpy(field, &(u64){ entry->id }, sizeof(u64));
	else
		memcpy(field, &entry->id, sizeof(u32));
}

void redact_fields(const struct redaction *redaction, struct hash *pointer_ids, u8 *record)
{
	size_t length = record[redaction->data_length_offset];

	if (redaction->data_offset && length < RT_PRIVATE_DATA_MAX)
		memset(record + redaction->data_offset + length, 0, RT_PRIVATE_DATA_MAX - length);
	for (size_t i = 0; i < redaction->pointer_count; i++)
		redact_pointer(pointer_ids, record + redaction->pointer_offsets[i],
			       redaction->pointer_size);
}
