/* SPDX-License-Identifier: GPL-2.0-only */
/* The offsets of a record's fields, which depend on the attr of its perf event. */
#ifndef INPUT_PERF_LAYOUT_H
#define INPUT_PERF_LAYOUT_H

#include "input/perf/format.h"

struct perf_layout {
	u64 sample_type, read_format;
	u64 config;
	u32 index;
	u32 id_count; /* one for each CPU, if the event is system-wide */
	bool tracepoint;
	bool raw;   /* its samples hold the tracepoint's record */
	bool dummy; /* has no samples */
	bool sample_id_all;
	bool sampled;	/* not every hit of the event is a sample */
	bool user_only; /* excludes the kernel, and so every tracepoint */
	bool overwrite; /* its ring drops the oldest records, and is written backwards */
	/* Offsets in a sample; 0 if the field is absent. */
	u8 id_offset, tid_offset, time_offset, cpu_offset;
	u8 fixed_size;
};

struct perf_id {
	u64 id;
	const struct perf_layout *layout; /* NULL: the slot is free */
};

struct perf_layouts {
	struct perf_layout **all;
	size_t count;
	struct perf_id *ids;
	size_t id_count, id_mask;
	u8 id_offset; /* in every sample; 0 if all share @common */
	const struct perf_layout *common;
};

/* Add the event @attr with the sample IDs @ids.  False if that exceeds a limit in bounds.h. */
bool perf_layouts_add(struct perf_layouts *layouts, struct bytes attr, struct bytes ids);

/* Set @layouts->common if all events share a layout, which avoids an ID lookup for each sample. */
void perf_layouts_simplify(struct perf_layouts *layouts);
void perf_layouts_free(struct perf_layouts *layouts);

static inline struct perf_id *perf_find_id_slot(const struct perf_layouts *layouts, u64 id)
{
	size_t slot = id * UINT64_C(0x9e3779b97f4a7c15) >> 40;

	while (layouts->ids[slot & layouts->id_mask].layout &&
	       layouts->ids[slot & layouts->id_mask].id != id)
		slot++;
	return &layouts->ids[slot & layouts->id_mask];
}

/* NULL if the sample belongs to no event, or is too short for its own. */
static inline const struct perf_layout *perf_find_sample_layout(const struct perf_layouts *layouts,
								const u8 *sample, size_t size)
{
	const struct perf_layout *layout = NULL;

	if (!layouts->id_offset)
		layout = layouts->common;
	else if (size >= layouts->id_offset + sizeof(u64))
		layout = perf_find_id_slot(layouts, load_u64(sample + layouts->id_offset))->layout;
	return layout && size >= layout->fixed_size ? layout : NULL;
}

/* Skip the variable-size fields at @cursor.  Returns the raw data's position, or @end. */
const u8 *perf_skip_variable_fields(const struct perf_layout *layout, const u8 *cursor,
				    const u8 *end);

/* The sample_id of a sideband record.  @cpu is -1, and @time 0, if absent. */
struct perf_trailer {
	u64 time;
	u32 cpu;
};

struct perf_trailer perf_parse_trailer(const struct perf_layouts *layouts, const u8 *record);

#endif
