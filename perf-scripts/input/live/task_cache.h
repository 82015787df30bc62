/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The names of recent tasks, in a table of fixed size.  With it, a capture names only the tasks
 * that fire an RDMA event, and does not grow with each fork and exec on the host.
 */
#ifndef INPUT_LIVE_TASK_CACHE_H
#define INPUT_LIVE_TASK_CACHE_H

#include "input/tasks.h"

#define TASK_CACHE_SIZE 16384

struct cached_task {
	u32 tid, pid, parent_tid;
	char comm[COMM_SIZE]; /* "" until it is known */
	u64 time;	      /* of the FORK or COMM record that @comm reflects */
	u64 file_number;      /* for the recorder: the last file that has @comm, or 0 */
};

/* Update @cache from a FORK or COMM @record of the kernel, whose timestamp is @time. */
void task_cache_add_record(struct cached_task *cache, const u8 *record, u64 time);

/* Return the entry of @tid, completed from /proc or from the task's parent if necessary. */
struct cached_task *task_cache_load(struct cached_task *cache, u32 tid);

#endif
