/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The events of the rdmatrace system, which the recorder writes as tracepoint samples.
 * Their formats and record layouts are generated from decode/schema_recorder.c.
 */
#ifndef INPUT_LIVE_PSEUDO_EVENT_H
#define INPUT_LIVE_PSEUDO_EVENT_H

#include "input/live/recorder.h"

struct pseudo_event {
	enum rt_kind kind;
	size_t size;
	u8 record[2048];
};

/* Start an event of @kind whose fields are all 0 or "". */
void pseudo_event_init(struct pseudo_event *event, enum rt_kind kind);

/* Set the field @name to @size bytes: a number in host order, a string, a GID or a sockaddr. */
void pseudo_event_set(struct pseudo_event *event, const char *name, const void *value, size_t size);

static inline void pseudo_event_set_number(struct pseudo_event *event, const char *name, u64 value)
{
	pseudo_event_set(event, name, &value, sizeof(value));
}

static inline void pseudo_event_set_string(struct pseudo_event *event, const char *name,
					   const char *value)
{
	pseudo_event_set(event, name, value, strlen(value));
}

void pseudo_event_emit(struct recorder *recorder, const struct pseudo_event *event, u64 time);

/* The tracepoint ID of @kind, and its format file, which the caller frees. */
u16 pseudo_event_get_id(enum rt_kind kind);
char *pseudo_event_make_format(enum rt_kind kind);

#endif
