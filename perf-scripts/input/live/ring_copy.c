// SPDX-License-Identifier: GPL-2.0-only
/*
 * Copy a ring's records into the form of a perf.data.  The kernel writes an event under
 * the CM's spinlocks, so it is asked only for the time and the fields.  The ID, CPU and
 * task that perf expects follow from those, and are added here.
 */
#include <sys/param.h>

#include "input/live/recorder.h"
#include "input/reader.h"

/* No record of ours is larger: the kernel's PERF_MAX_TRACE_SIZE, and the sample's header. */
#define KERNEL_RECORD_MAX (9 * KIB)
#define SPAN_MAX (16 * KIB)

/* Each record that starts in [@start, @limit) is contiguous in memory. */
struct ring_span {
	const u8 *start, *limit;
};

/* The span at @cursor, valid until the next call.  Near the ring's end it is a copy of one record. */
static struct ring_span get_span(struct recorder *recorder, const struct ring *ring, u64 cursor,
				 u64 head)
{
	size_t offset = cursor & (ring->size - 1), contiguous_size = ring->size - offset, size;
	const u8 *start = ring->data + offset;

	if (contiguous_size > KERNEL_RECORD_MAX) {
		size = MIN(head - cursor, contiguous_size - KERNEL_RECORD_MAX);
		return (struct ring_span){ start, start + MIN(size, SPAN_MAX) };
	}
	/* Records are 8-byte aligned, so no header wraps. */
	size = perf_get_record_size(start);
	contiguous_size = MIN(contiguous_size, size);
	memcpy(mempcpy(recorder->unwrapped, start, contiguous_size), ring->data,
	       size - contiguous_size);
	return (struct ring_span){ recorder->unwrapped, recorder->unwrapped + size };
}

static u64 get_trailer_time(const u8 *record)
{
	return load_u64(record + perf_get_record_size(record) - sizeof(u64));
}

/* The bytes that the kernel adds to every record: perhaps the task, and then the time. */
static size_t get_sample_id_size(const struct recorder *recorder)
{
	return (recorder->pids ? 1 : 2) * sizeof(u64);
}

/* @record: a header, the pid and its parent's, and the tid and its parent's. */
static void handle_fork(struct recorder *recorder, const u8 *record)
{
	u32 pid = load_u32(record + 8), tid = load_u32(record + 16);

	if (recorder->pids)
		recorder->pids[tid % MAX_TID] = pid;
	if (load_u32(record + 20) == KTHREADD_TID)
		synthesize_comm(recorder, pid, pid, get_trailer_time(record) + 1);
}

static void __attribute__((noinline)) handle_task_record(struct recorder *recorder,
							 const u8 *record)
{
	u32 type = perf_get_record_type(record);

	if (recorder->task_cache && (type == PERF_RECORD_FORK || type == PERF_RECORD_COMM))
		task_cache_add_record(recorder->task_cache, record, get_trailer_time(record));
	else if (type == PERF_RECORD_FORK)
		handle_fork(recorder, record);
}

/* Learn the new tasks from all that @ring holds by now. */
void ring_scan_forks(struct recorder *recorder, struct ring *ring)
{
	for (u64 head = ring_load_head(ring); ring->fork_cursor < head;) {
		struct ring_span span = get_span(recorder, ring, ring->fork_cursor, head);
		const u8 *record = span.start;

		for (; record < span.limit; record += perf_get_record_size(record))
			if (perf_get_record_type(record) != PERF_RECORD_SAMPLE)
				handle_task_record(recorder, record);
		ring->fork_cursor += record - span.start;
	}
}

/* Put a COMM record before the sample from @sample to @end, if the file lacks its task's name. */
static u8 *__attribute__((noinline)) name_task(struct recorder *recorder,
					       struct sample_header *sample, u8 *end)
{
	struct cached_task *task = task_cache_load(recorder->task_cache, sample->tid);
	struct {
		struct perf_event_header header;
		struct comm_body body;
	} record;

	if (recorder->pids)
		sample->pid = task->pid;
	if (task->file_number == recorder->sequence + 1)
		return end;
	task->file_number = recorder->sequence + 1;
	/* With time 0, it also precedes the task's earlier samples in rings that are copied later. */
	record.header = (struct perf_event_header){ PERF_RECORD_COMM, 0, sizeof(record) };
	record.body =
		(struct comm_body){ sample->pid, sample->tid, "", make_trailer(sample->cpu, 0) };
	memcpy(record.body.comm, task->comm, COMM_SIZE);
	memmove((u8 *)sample + sizeof(record), sample, end - (u8 *)sample);
	memcpy(sample, &record, sizeof(record));
	return end + sizeof(record);
}

/* Both return the end of the copy that they make at @to. */
static u8 *copy_sample(u8 *to, struct recorder *recorder, u32 cpu, const u8 *record)
{
	struct sample_header *sample = (struct sample_header *)to;
	const u8 *raw = record + PERF_HEADER_SIZE + sizeof(u64) + sizeof(u32);
	size_t size;

	memcpy(&sample->header, record, PERF_HEADER_SIZE);
	if (recorder->pids) {
		sample->tid = load_u32(raw + RECORD_TID_OFFSET);
		sample->pid = recorder->pids[sample->tid % MAX_TID] ?: sample->tid;
	} else {
		sample->pid = load_u32(record + PERF_HEADER_SIZE);
		sample->tid = load_u32(record + PERF_HEADER_SIZE + sizeof(u32));
		raw += sizeof(u64);
	}
	sample->id = load_u16(raw);
	sample->time = load_u64(raw - sizeof(u32) - sizeof(u64));
	sample->cpu = cpu;
	sample->reserved = 0;
	size = redact_record(recorder->redactions[sample->id], &recorder->pointer_ids,
			     to + sizeof(*sample) + sizeof(u32), raw);
	size = roundup(sizeof(*sample) + sizeof(u32) + size, sizeof(u64));
	sample->header.size = size;
	recorder->event_count++;
	memcpy(sample + 1, &(u32){ size - sizeof(*sample) - sizeof(u32) }, sizeof(u32));
	return recorder->task_cache ? name_task(recorder, sample, to + size) : to + size;
}

static u8 *__attribute__((noinline)) copy_sideband(u8 *to, struct recorder *recorder, u32 cpu,
						   const u8 *record)
{
	struct record_trailer trailer = make_trailer(cpu, get_trailer_time(record));
	u32 type = perf_get_record_type(record);
	u8 *end;

	if (recorder->task_cache &&
	    (type == PERF_RECORD_FORK || type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT))
		return to;
	end = mempcpy(to, record, perf_get_record_size(record) - get_sample_id_size(recorder));
	end = mempcpy(end, &trailer, sizeof(trailer));
	((struct perf_event_header *)to)->size = end - to;
	if (type == PERF_RECORD_LOST) /* header, ID, count */
		recorder->lost_count += load_u64(to + 16);
	return end;
}

/* Emit the records up to @ring->head.  Call ring_scan_forks() on every ring first. */
void ring_copy(struct recorder *recorder, const struct ring *ring)
{
	u8 *const batch = (u8 *)recorder->batch;
	u32 cpu = ring->cpu;
	u8 *to = batch;

	for (u64 cursor = ring->page->data_tail; cursor < ring->head;) {
		struct ring_span span = get_span(recorder, ring, cursor, ring->head);
		const u8 *record = span.start;

		for (; record < span.limit; record += perf_get_record_size(record))
			to = perf_get_record_type(record) == PERF_RECORD_SAMPLE
				     ? copy_sample(to, recorder, cpu, record)
				     : copy_sideband(to, recorder, cpu, record);
		cursor += record - span.start;
		if (to >= batch + RECORD_MAX || cursor >= ring->head) {
			recorder->emit(recorder->ctx, batch, to - batch);
			to = batch;
		}
	}
}
