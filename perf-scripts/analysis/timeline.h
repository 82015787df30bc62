/* SPDX-License-Identifier: GPL-2.0-only */
/* Tracks and slices, which views write and output/perfetto.c formats. */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include "analysis/view.h"

#define TRACK_ARGS_MAX 12

/* One record's track.  Times are on the clock of @capture. */
struct track {
	const struct view *view;
	const struct capture *capture;
	u64 id;	      /* unique in the timeline */
	u64 end_time; /* of the last slice */

	/* Shown with each slice.  Not safe to print unescaped. */
	unsigned int arg_count;
	struct {
		const char *key, *value;
		char digits[24];
	} args[TRACK_ARGS_MAX];
};

enum timeline_item_type {
	TIMELINE_TRACK_NAME,
	TIMELINE_SLICE,
	TIMELINE_ASYNC_SLICE, /* needs no named track, and may overlap the layer's other slices */
};

/**
 * struct timeline - implemented by an output format
 * @add_item: receive a track's name, or a slice from @start to @end
 * @set_clock: a time of @capture plus @offset is a time of @reference
 * @aligns_clocks: there are several captures, so views should call @set_clock if they can
 * @track_count: the number of tracks so far
 */
struct timeline {
	void (*add_item)(const struct track *track, enum timeline_item_type type, const char *name,
			 u64 start, u64 end);
	void (*set_clock)(struct timeline *timeline, const struct capture *capture,
			  const struct capture *reference, s64 offset);
	bool aligns_clocks;
	u64 track_count;
};

void track_init(struct track *track, const struct view *view, const struct capture *capture);

/* Name @track "ROLE SRC > DST #ID".  @role may be NULL, and @id 0. */
void track_set_name(const struct track *track, const char *role, const struct rt_addr *src,
		    const struct rt_addr *dst, u32 id);

/* @value must outlive @track.  NULL, "" and 0 add nothing. */
void track_add_arg(struct track *track, const char *key, const char *value);
void track_add_number(struct track *track, const char *key, void (*format)(struct rt_text *, u64),
		      u64 value);

/* Add a slice that starts no earlier than the last one ended, unless @start or @end is 0. */
void track_add_slice(struct track *track, const char *name, u64 start, u64 end);
void track_add_async_slice(const struct track *track, const char *name, u64 start, u64 end);

/* Where the slice of a record that is still open ends. */
static inline u64 get_capture_end(const struct capture *capture)
{
	return capture->last_time > capture->recorded_until ? capture->last_time
							    : capture->recorded_until;
}

#endif
