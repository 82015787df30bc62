// SPDX-License-Identifier: GPL-2.0-only
/* The recorder's copy of a synthetic ring: at every wrap position, and without kernel memory. */
#include <stdlib.h>

#include "input/live/recorder.h"
#include "input/reader.h"
#include "lib/harness.h"

#define RING_SIZE (16 * KIB)
#define CPU 3
#define PID 500
#define TID 501
#define EVENT_ID 42

/* 8-byte words, of a little-endian host. */
#define HEADER(type, words) ((type) | (words) * 8ULL << 48)
#define PAIR(low, high) ((low) | (u64)(high) << 32)
#define STALE 0xeeeeeeee

static const char format[] = "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
			     "\tfield:char common_rest[6];\toffset:2;\tsize:6;\tsigned:0;\n\n"
			     "\tfield:u8 port;\toffset:8;\tsize:1;\tsigned:0;\n"
			     "\tfield:void * agent;\toffset:16;\tsize:8;\tsigned:0;\n"
			     "\tfield:__data_loc char[] dev;\toffset:24;\tsize:4;\tsigned:0;\n";

/* A sample of that format, whose dev is "ab".  A word after the time is half size, half record. */
#define KERNEL_SAMPLE(pointer)                                                                 \
	HEADER(PERF_RECORD_SAMPLE, 8), 8, PAIR(44, EVENT_ID), PAIR(TID, 0xeeeeee01),           \
		PAIR(STALE, pointer), PAIR(0xffff8880, 3 << 16 | 28), PAIR(0xee006261, STALE), \
		PAIR(STALE, STALE)
#define COPIED_SAMPLE(pointer_id)                                                             \
	HEADER(PERF_RECORD_SAMPLE, 10), EVENT_ID, PAIR(PID, TID), 8, CPU, PAIR(36, EVENT_ID), \
		PAIR(TID, 1), PAIR(0, pointer_id), PAIR(0, 3 << 16 | 28), 0x6261

/* clang-format off */
static const u64 kernel_records[] = {
	HEADER(PERF_RECORD_FORK, 5), PAIR(PID, 1), PAIR(TID, 1), 7, 7,
	KERNEL_SAMPLE(0x1000), KERNEL_SAMPLE(0x2000), KERNEL_SAMPLE(0x1000),
	HEADER(PERF_RECORD_LOST, 4), 1, 9, 10,
};

/* As perf expects them: each with a task, a time, a CPU and an ID. */
static const u64 expected_records[] = {
	HEADER(PERF_RECORD_FORK, 8), PAIR(PID, 1), PAIR(TID, 1), 7, 0, 7, CPU, RING_OWNER_ID,
	COPIED_SAMPLE(1), COPIED_SAMPLE(2), COPIED_SAMPLE(1),
	HEADER(PERF_RECORD_LOST, 7), 1, 9, 0, 10, CPU, RING_OWNER_ID,
};

/* clang-format on */

static u8 output[RING_SIZE];
static size_t output_size;

static void append_output(void *ctx, const void *bytes, size_t size)
{
	(void)ctx;
	memcpy(output + output_size, bytes, size);
	output_size += size;
}

int main(void)
{
	static u64 data[RING_SIZE / sizeof(u64)];
	static struct perf_event_mmap_page page;
	static struct recorder recorder = { .emit = append_output };
	struct ring ring = { .page = &page, .data = (u8 *)data, .size = RING_SIZE, .cpu = CPU };
	struct redaction redaction;
	size_t mismatch_count = 0;

	redaction_init(&redaction, format);
	recorder.redactions[EVENT_ID] = &redaction;
	recorder.pids = xcalloc(MAX_TID, sizeof(*recorder.pids));
	for (size_t start = 0; start < ARRAY_SIZE(data); start++) {
		for (size_t i = 0; i < ARRAY_SIZE(kernel_records); i++)
			data[(start + i) % ARRAY_SIZE(data)] = kernel_records[i];
		page.data_tail = start * sizeof(u64);
		page.data_head = page.data_tail + sizeof(kernel_records);
		ring.fork_cursor = page.data_tail;
		ring.head = page.data_head;
		recorder.pids[TID] = 0;
		memset(recorder.batch, 0xee, RING_SIZE);
		output_size = 0;
		ring_scan_forks(&recorder, &ring);
		ring_copy(&recorder, &ring);
		mismatch_count += output_size != sizeof(expected_records) ||
				  memcmp(output, expected_records, output_size) != 0;
	}
	ok(!mismatch_count,
	   "from every ring offset, records are copied with numbered pointers and zeroed padding");
	ok(recorder.event_count == 3 * ARRAY_SIZE(data) &&
		   recorder.lost_count == 9 * ARRAY_SIZE(data),
	   "events and losses are counted");
	hash_clear(&recorder.pointer_ids, free);
	free(recorder.pids);
	return done_testing();
}
