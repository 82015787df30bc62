// SPDX-License-Identifier: GPL-2.0-only
#include "input/queue.h"
#include "util/alloc.h"

static bool is_earlier(const struct run *a, const struct run *b)
{
	return a->time < b->time || (a->time == b->time && a->sequence < b->sequence);
}

void queue_push(struct queue *queue, struct run run)
{
	size_t index = queue->count++;

	if (index == queue->capacity) {
		queue->capacity = 2 * index + 16;
		queue->runs = xreallocarray(queue->runs, queue->capacity, sizeof(run));
	}
	run.sequence = queue->pushed++;
	for (; index && is_earlier(&run, &queue->runs[(index - 1) / 2]); index = (index - 1) / 2)
		queue->runs[index] = queue->runs[(index - 1) / 2];
	queue->runs[index] = run;
}

void queue_sift_down(struct queue *queue)
{
	struct run *runs = queue->runs;

	for (size_t parent = 0, child = 1; child < queue->count; child = 2 * parent + 1) {
		struct run moved;

		if (child + 1 < queue->count && is_earlier(&runs[child + 1], &runs[child]))
			child++;
		if (!is_earlier(&runs[child], &runs[parent]))
			break;
		moved = runs[parent];
		runs[parent] = runs[child];
		runs[child] = moved;
		parent = child;
	}
}

void queue_pop(struct queue *queue)
{
	queue->runs[0] = queue->runs[--queue->count];
	queue_sift_down(queue);
}
