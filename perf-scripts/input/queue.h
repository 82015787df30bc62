/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Time ordering.  A capture is a sequence of runs, each already in order (one CPU's
 * buffer, say), so a heap of runs sorts it without touching a record twice or
 * holding anything for each event.
 */
#ifndef INPUT_QUEUE_H
#define INPUT_QUEUE_H

#include "input/bytes.h"

struct run {
	u64 time;     /* of the record at @at */
	u64 sequence; /* breaks ties in file order */
	const u8 *at, *end;
	void *owner;
};

struct queue {
	struct run *runs; /* runs[0] is the earliest */
	size_t count, capacity;
	u64 pushed;
};

void queue_push(struct queue *queue, struct run run);
void queue_pop(struct queue *queue);

/* The time of the second earliest run. */
static inline u64 queue_get_second_time(const struct queue *queue)
{
	u64 time = queue->count > 1 ? queue->runs[1].time : UINT64_MAX;

	return queue->count > 2 && queue->runs[2].time < time ? queue->runs[2].time : time;
}

/* Restores the order after runs[0].time has grown. */
void queue_sift_down(struct queue *queue);

#endif
