// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "input/bounds.h"
#include "input/perf/layout.h"
#include "util/alloc.h"

/* Returns the offset of the next 8-byte field, if the sample has it. */
static u8 allocate_field(struct perf_layout *layout, u64 field)
{
	if (!(layout->sample_type & field))
		return 0;
	layout->fixed_size += sizeof(u64);
	return layout->fixed_size - sizeof(u64);
}

static struct perf_layout *parse_attr(struct bytes bytes)
{
	struct perf_layout *layout = xcalloc(1, sizeof(*layout));
	struct perf_event_attr attr = {};
	u8 id_offset;

	memcpy(&attr, bytes.at, MIN(bytes.left, sizeof(attr)));
	layout->sample_type = attr.sample_type;
	layout->read_format = attr.read_format;
	layout->config = attr.config;
	layout->tracepoint = attr.type == PERF_TYPE_TRACEPOINT;
	layout->raw = layout->tracepoint && (attr.sample_type & PERF_SAMPLE_RAW);
	layout->dummy = attr.type == PERF_TYPE_SOFTWARE && attr.config == PERF_COUNT_SW_DUMMY;
	layout->sample_id_all = attr.sample_id_all;
	layout->sampled = attr.freq || attr.sample_period != 1;
	layout->user_only = attr.exclude_kernel;
	layout->overwrite = attr.write_backward;

	layout->fixed_size = PERF_HEADER_SIZE;
	layout->id_offset = allocate_field(layout, PERF_SAMPLE_IDENTIFIER);
	allocate_field(layout, PERF_SAMPLE_IP);
	layout->tid_offset = allocate_field(layout, PERF_SAMPLE_TID);
	layout->time_offset = allocate_field(layout, PERF_SAMPLE_TIME);
	allocate_field(layout, PERF_SAMPLE_ADDR);
	id_offset = allocate_field(layout, PERF_SAMPLE_ID);
	allocate_field(layout, PERF_SAMPLE_STREAM_ID);
	layout->cpu_offset = allocate_field(layout, PERF_SAMPLE_CPU);
	allocate_field(layout, PERF_SAMPLE_PERIOD);
	if (!layout->id_offset)
		layout->id_offset = id_offset;
	return layout;
}

/* Keeps the table at most a quarter full, so that a look-up is nearly always one probe. */
static void reserve_ids(struct perf_layouts *layouts, size_t added_count)
{
	size_t old_size = layouts->ids ? layouts->id_mask + 1 : 0, size = MAX(old_size, 64);
	struct perf_id *old_ids = layouts->ids;

	layouts->id_count += added_count;
	while (size < 4 * layouts->id_count)
		size *= 2;
	if (size == old_size)
		return;
	layouts->ids = xcalloc(size, sizeof(*old_ids));
	layouts->id_mask = size - 1;
	for (size_t i = 0; i < old_size; i++)
		if (old_ids[i].layout)
			*perf_find_id_slot(layouts, old_ids[i].id) = old_ids[i];
	free(old_ids);
}

bool perf_layouts_add(struct perf_layouts *layouts, struct bytes attr, struct bytes ids)
{
	struct perf_layout *layout;

	if (layouts->count == MAX_PERF_EVENTS ||
	    ids.left / sizeof(u64) > MAX_PERF_IDS - layouts->id_count)
		return false;
	layout = parse_attr(attr);
	layout->index = layouts->count;
	layout->id_count = ids.left / sizeof(u64);
	if (powerof2(layouts->count))
		layouts->all = xreallocarray(layouts->all, 2 * layouts->count + 1,
					     sizeof(struct perf_layout *));
	layouts->all[layouts->count++] = layout;
	layouts->common = layouts->all[0];
	if (layouts->count > 1)
		layouts->id_offset = layouts->all[0]->id_offset;

	reserve_ids(layouts, ids.left / sizeof(u64));
	while (ids.left >= sizeof(u64)) {
		u64 id = consume_u64(&ids);

		*perf_find_id_slot(layouts, id) = (struct perf_id){ id, layout };
	}
	return true;
}

void perf_layouts_simplify(struct perf_layouts *layouts)
{
	const struct perf_layout *common = NULL;

	for (size_t i = 0; i < layouts->count; i++) {
		const struct perf_layout *layout = layouts->all[i];

		if (layout->dummy)
			continue;
		common = common ?: layout;
		if (!layout->tracepoint || layout->sample_type != common->sample_type ||
		    layout->read_format != common->read_format)
			return;
	}
	layouts->common = common;
	layouts->id_offset = 0;
}

void perf_layouts_free(struct perf_layouts *layouts)
{
	for (size_t i = 0; i < layouts->count; i++)
		free(layouts->all[i]);
	free(layouts->all);
	free(layouts->ids);
}

static void skip_words(struct bytes *remaining, u64 count, unsigned int words)
{
	consume_bytes(remaining, MIN(count, UINT16_MAX) * words * sizeof(u64));
}

const u8 *perf_skip_variable_fields(const struct perf_layout *layout, const u8 *cursor,
				    const u8 *end)
{
	const u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	const u64 per_value = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	struct bytes remaining = { .at = cursor, .left = end - cursor };

	if (layout->sample_type & PERF_SAMPLE_READ) {
		u64 values = layout->read_format & PERF_FORMAT_GROUP ? consume_u64(&remaining) : 1;

		skip_words(&remaining, 1, __builtin_popcountll(layout->read_format & times));
		skip_words(&remaining, values,
			   1 + __builtin_popcountll(layout->read_format & per_value));
	}
	if (layout->sample_type & PERF_SAMPLE_CALLCHAIN)
		skip_words(&remaining, consume_u64(&remaining), 1);
	return remaining.overrun ? end : remaining.at;
}

/* The trailer field that the PERF_SAMPLE_* fields in @later_fields follow, or NULL. */
static const u8 *get_field_from_end(const u8 *record, u64 later_fields)
{
	size_t distance = (1 + __builtin_popcountll(later_fields)) * sizeof(u64);
	size_t size = perf_get_record_size(record);

	return size >= PERF_HEADER_SIZE + distance ? record + size - distance : NULL;
}

struct perf_trailer perf_parse_trailer(const struct perf_layouts *layouts, const u8 *record)
{
	const u64 after_time =
		PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
	const struct perf_layout *layout = layouts->count ? layouts->all[0] : NULL;
	struct perf_trailer trailer = { .cpu = -1 };
	const u8 *field = get_field_from_end(record, 0);

	if (!layout || !layout->sample_id_all || !field)
		return trailer;
	/* The records that perf synthesizes for existing tasks have ID 0 and no timestamp. */
	if (layout->sample_type & PERF_SAMPLE_IDENTIFIER)
		layout = perf_find_id_slot(layouts, load_u64(field))->layout;
	if (!layout)
		return trailer;

	field = get_field_from_end(record, layout->sample_type & after_time);
	if (field && layout->time_offset)
		trailer.time = load_u64(field);
	field = get_field_from_end(record, layout->sample_type & PERF_SAMPLE_IDENTIFIER);
	if (field && layout->cpu_offset)
		trailer.cpu = load_u32(field);
	return trailer;
}
