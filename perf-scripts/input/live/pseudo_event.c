// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>
#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

#include <event-parse.h>

#include "decode/schema.h"
#include "input/live/pseudo_event.h"
#include "input/reader.h"

/*
 * The IDs count up from 1.  The kernel gives those to ftrace's own events and to the
 * first built-in ones, so no RDMA event has one.
 */
u16 pseudo_event_get_id(enum rt_kind kind)
{
	u16 id = 0;

	for (enum rt_kind other = RT_NONE + 1; other <= kind; other++)
		id += rt_get_layer(other) == RT_LAYER_RECORDER;
	return id;
}

static bool is_string(const struct rt_field *field)
{
	return field->type == T_DEV || field->type == T_STRING;
}

/* The size of an array field, or 0 for another. */
static size_t get_array_size(const struct rt_field *field)
{
	return field->type == T_SOCKADDR ? SOCKADDR_SIZE : field->type == T_GID ? field->size : 0;
}

/* A number is a u64.  A string is a __data_loc and four zero bytes, which stand for "". */
static size_t get_field_offset(const struct rt_schema *schema, size_t index)
{
	size_t offset = RECORD_COMMON_SIZE;

	while (index--)
		offset += roundup(get_array_size(&schema->fields[index]) ?: 1, sizeof(u64));
	return offset;
}

static void put_field(struct rt_text *text, const struct rt_field *field, size_t offset)
{
	if (is_string(field))
		rt_printf(text, "\tfield:__data_loc char[] %s;\toffset:%zu;\tsize:4;", field->name,
			  offset);
	else if (get_array_size(field))
		rt_printf(text, "\tfield:__u8 %s[%zu];\toffset:%zu;\tsize:%zu;", field->name,
			  get_array_size(field), offset, get_array_size(field));
	else
		rt_printf(text, "\tfield:__u64 %s;\toffset:%zu;\tsize:8;", field->name, offset);
	rt_printf(text, "\tsigned:0;\n");
}

static void put_conversion(struct rt_text *format, struct rt_text *arguments,
			   const struct rt_field *field)
{
	if (is_string(field)) {
		rt_printf(format, "%s%%s", field->label);
		rt_printf(arguments, ", __get_str(%s)", field->name);
	} else if (field->names) {
		rt_printf(format, "%s%%s", field->label);
		rt_printf(arguments, ", __print_symbolic(REC->%s", field->name);
		for (unsigned int value = 0; value < field->names->count; value++)
			if (rt_get_name(field->names, value))
				rt_printf(arguments, ", { %u, \"%s\" }", value,
					  rt_get_name(field->names, value));
		rt_printf(arguments, ")");
	} else {
		rt_printf(format, "%s%s", field->label,
			  field->type == T_SOCKADDR ? "%pISpc"
			  : field->type == T_GID    ? "%pI6c"
						    : "%llu");
		rt_printf(arguments, ", REC->%s", field->name);
	}
}

char *pseudo_event_make_format(enum rt_kind kind)
{
	const struct rt_schema *schema = rt_schemas[kind];

	RT_TEXT(text, 8 * KIB);
	RT_TEXT(format, KIB);
	RT_TEXT(arguments, 4 * KIB);

	rt_printf(&text,
		  "name: %s\nID: %u\nformat:\n"
		  "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		  "\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
		  "\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
		  "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n",
		  rt_get_event_name(kind), pseudo_event_get_id(kind));
	for (size_t i = 0; i < schema->nr_fields; i++) {
		put_field(&text, &schema->fields[i], get_field_offset(schema, i));
		put_conversion(&format, &arguments, &schema->fields[i]);
	}
	rt_printf(&text, "\nprint fmt: \"%s\"%s\n", rt_text_get_string(&format) + strlen(" "),
		  rt_text_get_string(&arguments));
	return xstrndup(rt_text_get_string(&text), rt_text_get_length(&text));
}

static void store_data_loc(struct pseudo_event *event, size_t offset, size_t start, size_t size)
{
	memcpy(event->record + offset, &(u32){ size << 16 | start }, sizeof(u32));
}

void pseudo_event_init(struct pseudo_event *event, enum rt_kind kind)
{
	const struct rt_schema *schema = rt_schemas[kind];

	*event = (struct pseudo_event){ kind, get_field_offset(schema, schema->nr_fields), {} };
	memcpy(event->record, &(u16){ pseudo_event_get_id(kind) }, sizeof(u16));
	memcpy(event->record + RECORD_TID_OFFSET, &(u32){ getpid() }, sizeof(u32));
	for (size_t i = 0; i < schema->nr_fields; i++) {
		size_t offset = get_field_offset(schema, i);

		if (is_string(&schema->fields[i]))
			store_data_loc(event, offset, offset + sizeof(u32), 1);
	}
}

void pseudo_event_set(struct pseudo_event *event, const char *name, const void *value, size_t size)
{
	const struct rt_schema *schema = rt_schemas[event->kind];
	const struct rt_field *field = schema->fields;
	size_t offset;

	for (; strcmp(field->name, name) != 0; field++)
		assert(field + 1 < schema->fields + schema->nr_fields);
	offset = get_field_offset(schema, field - schema->fields);
	if (is_string(field)) {
		size = strnlen(value, MIN(size, field->size - 1U));
		assert(event->size + size + sizeof(u64) < sizeof(event->record));
		store_data_loc(event, offset, event->size, size + 1);
		memcpy(event->record + event->size, value, size);
		event->size += size + 1;
	} else if (get_array_size(field)) {
		memcpy(event->record + offset, value, MIN(size, get_array_size(field)));
	} else if (size <= sizeof(u64)) {
		offset += tep_is_bigendian() ? sizeof(u64) - size : 0;
		memcpy(event->record + offset, value, size);
	}
}

void pseudo_event_emit(struct recorder *recorder, const struct pseudo_event *event, u64 time)
{
	u32 raw_size = roundup(sizeof(u32) + event->size, sizeof(u64)) - sizeof(u32);
	struct sample_header sample = {
		.header = { PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
			    sizeof(sample) + sizeof(raw_size) + raw_size },
		.id = load_u16(event->record),
		.pid = getpid(),
		.tid = getpid(),
		.time = time,
		.cpu = MAX(sched_getcpu(), 0),
	};

	recorder->emit(recorder->ctx, &sample, sizeof(sample));
	recorder->emit(recorder->ctx, &raw_size, sizeof(raw_size));
	recorder->emit(recorder->ctx, event->record, raw_size);
	recorder->due_rounds = ROUNDS_TO_FLUSH;
	recorder->pseudo_event_count++;
}
