// SPDX-License-Identifier: GPL-2.0-only
/* Match a kernel's event format with its schema by field name, and build the decoder. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <traceevent/event-parse.h>

#include "decode/decoder.h"

#define COMMON_SIZE 8 /* common_type to common_pid */

struct binding {
	const struct tep_event *event;
	const char *print_fmt;
	bool big_endian; /* the traced machine */
	struct rt_decoder *decoder;
};

/* Is the name of @format_field that of @field, followed by @suffix? */
static bool has_name(const struct tep_format_field *format_field, const struct rt_field *field,
		     const char *suffix)
{
	size_t length = strlen(field->name);

	return format_field->name && format_field->type &&
	       !strncmp(format_field->name, field->name, length) &&
	       !strcmp(format_field->name + length, suffix);
}

static const struct tep_format_field *find_field(const struct binding *binding,
						 const struct rt_field *field)
{
	const struct tep_format_field *format_field = binding->event->format.fields;

	for (; format_field; format_field = format_field->next)
		if (has_name(format_field, field, "") ||
		    (binding->decoder->schema->is_probe &&
		     (has_name(format_field, field, RT_PROBE_BIG_ENDIAN_SUFFIX) ||
		      has_name(format_field, field, RT_PROBE_POINTER_SUFFIX))))
			break;
	return format_field;
}

static bool has_expected_shape(const struct rt_field *field,
			       const struct tep_format_field *format_field)
{
	bool dynamic = format_field->flags & TEP_FIELD_IS_DYNAMIC;
	bool array = format_field->flags & TEP_FIELD_IS_ARRAY && !dynamic;
	int size = format_field->size;
	bool is_data_loc = size == DATA_LOC_SIZE &&
			   !strncmp(format_field->type, "__data_loc", strlen("__data_loc"));

	if (format_field->offset < COMMON_SIZE || size <= 0 ||
	    format_field->offset > UINT16_MAX - size)
		return false;

	switch (field->type) {
	case T_GID:
		return array && size == field->size;
	case T_PRIVATE_DATA:
		return array && size <= field->size;
	case T_SOCKADDR:
		return array && size >= SOCKADDR_SIZE;
	case T_HOPS:
		return array && size == RT_ROUTE_MAX;
	case T_STRING:
		return is_data_loc || (array && size > DATA_LOC_SIZE);
	case T_DEV:
	case T_ROUTE:
		return is_data_loc;
	default:
		if (has_name(format_field, field, RT_PROBE_BIG_ENDIAN_SUFFIX))
			return !dynamic && size <= 8;
		return !array && !dynamic && size <= 8 && !(size & (size - 1)) &&
		       size >= field->wire_size;
	}
}

static void add_copy(struct rt_decoder *decoder, unsigned int from, unsigned int to,
		     unsigned int size, bool swap)
{
	struct rt_copy copy = { from + size - 8, to, 64 - 8 * size, swap };
	unsigned int i = decoder->nr_copies++;

	for (; i && decoder->copies[i - 1].to > copy.to; i--)
		decoder->copies[i] = decoder->copies[i - 1];
	decoder->copies[i] = copy;
	decoder->has_swaps |= swap;
}

static void plan_field(const struct binding *binding, const struct rt_field *field,
		       const struct tep_format_field *format_field)
{
	struct rt_step step = {
		.field = field,
		.from = format_field->offset,
		.size = format_field->size,
		.big_endian = binding->big_endian ||
			      has_name(format_field, field, RT_PROBE_BIG_ENDIAN_SUFFIX),
		.is_err_ptr = field->type == T_ERRNO &&
			      has_name(format_field, field, RT_PROBE_POINTER_SUFFIX),
	};
	struct rt_decoder *decoder = binding->decoder;

	if (decoder->min_size < (u32)step.from + step.size)
		decoder->min_size = step.from + step.size;

	if (field->wire_size && !decoder->schema->is_probe &&
	    strncmp(format_field->type, "__u", strlen("__u")) != 0) {
		/* The raw bytes were assigned to the field, so they are at its low end. */
		if (binding->big_endian)
			step.from += step.size - field->wire_size;
		step.size = field->wire_size;
		step.big_endian = true;
	}
	/* rt_render() cannot tell a 32-bit address from an ID, so drop its high byte here. */
	if (field->type == T_POINTER && step.size == 4 && strchr(format_field->type, '*')) {
		step.from += step.big_endian;
		step.size = 3;
	}
	if (field->names && field->names->private_numbers && decoder->nr_maps < RT_MAPS_MAX &&
	    rt_map_enum(binding->event, binding->print_fmt, field, decoder->maps[decoder->nr_maps]))
		step.map = ++decoder->nr_maps;

	if (field->type == T_GID) {
		add_copy(decoder, step.from, field->offset, 8, false);
		add_copy(decoder, step.from + 8, field->offset + 8, 8, false);
	} else if (field->type == T_DEV && !step.big_endian) {
		decoder->dev_offset = step.from;
	} else if (!HOST_BIG_ENDIAN && is_number(field) && !step.map && !step.is_err_ptr &&
		   (!is_signed(field) || step.size >= field->size)) {
		unsigned int size = MIN(step.size, field->size);

		add_copy(decoder, step.from + (step.big_endian ? step.size - size : 0),
			 field->offset, size, step.big_endian);
	} else {
		decoder->steps[decoder->nr_steps++] = step;
	}
}

static bool plan_fields(const struct binding *binding)
{
	const struct rt_schema *schema = binding->decoder->schema;
	int known_count = 0;

	for (unsigned int i = 0; i < schema->nr_fields; i++) {
		const struct rt_field *field = &schema->fields[i];
		const struct tep_format_field *format_field = find_field(binding, field);

		known_count += !!format_field;
		if (field->type == T_HIDDEN ||
		    (!format_field && (field->optional || schema->is_probe)))
			continue;
		if (!format_field || !has_expected_shape(field, format_field))
			return false;
		plan_field(binding, field, format_field);
		binding->decoder->present |= 1ULL << i;
	}
	for (struct rt_decoder *decoder = binding->decoder; decoder->nr_copies % RT_COPY_GROUP;
	     decoder->nr_copies++)
		decoder->copies[decoder->nr_copies] = decoder->copies[decoder->nr_copies - 1];
	/* A probe's other fields are its address, and those that only its filter reads. */
	binding->decoder->knows_every_field =
		schema->is_probe || known_count == binding->event->format.nr_fields;
	return true;
}

static size_t get_decoder_size(unsigned int nr_maps)
{
	return sizeof(struct rt_decoder) + nr_maps * sizeof(u16[RT_MAP_SIZE]);
}

struct rt_decoder *rt_bind(const struct tep_event *event, const char *print_fmt, bool swapped)
{
	enum rt_kind kind = rt_find_kind(event->name, strlen(event->name));
	struct binding binding = { event, print_fmt, HOST_BIG_ENDIAN != swapped, NULL };

	if (!kind || !event->system || strcmp(event->system, rt_get_system_name(kind)) != 0) {
		errno = ENOENT;
		return NULL;
	}
	binding.decoder = calloc(1, get_decoder_size(RT_MAPS_MAX));
	if (!binding.decoder)
		return NULL;
	binding.decoder->schema = rt_schemas[kind];
	if (!plan_fields(&binding)) {
		free(binding.decoder);
		errno = EPROTO;
		return NULL;
	}
	return realloc(binding.decoder, get_decoder_size(binding.decoder->nr_maps))
		       ?: binding.decoder;
}

bool rt_knows_every_field(const struct rt_decoder *decoder)
{
	return decoder->knows_every_field;
}
