// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <stdlib.h>

#include "input/live/host.h"
#include "input/live/task_cache.h"
#include "input/perf/format.h"

#define ANCESTORS_MAX 8

static struct cached_task *get_entry(struct cached_task *cache, u32 tid)
{
	struct cached_task *task = &cache[tid % TASK_CACHE_SIZE];

	if (task->tid != tid)
		*task = (struct cached_task){ .tid = tid };
	return task;
}

void task_cache_add_record(struct cached_task *cache, const u8 *record, u64 time)
{
	struct bytes body = perf_get_record_body(record);
	bool is_fork = perf_get_record_type(record) == PERF_RECORD_FORK;
	u32 pid = consume_u32(&body), tid;
	struct cached_task *task;

	if (is_fork)
		consume_u32(&body); /* the parent's pid */
	tid = consume_u32(&body);
	task = get_entry(cache, tid);
	/* The rings are scanned one after another, so a record may be older than the entry. */
	if (time < task->time)
		return;
	*task = (struct cached_task){ .tid = tid, .pid = pid, .time = time };
	if (is_fork)
		task->parent_tid = consume_u32(&body);
	else
		memccpy(task->comm, body.at, '\0', sizeof(task->comm) - 1);
}

/* Return the process of thread @tid, or @tid if it has exited. */
static u32 read_pid(u32 tid)
{
	char line[128];
	u32 pid = 0;
	FILE *file;

	snprintf(line, sizeof(line), "/proc/%u/status", tid);
	file = fopen(line, "re");
	while (file && !pid && fgets(line, sizeof(line), file))
		if (!strncmp(line, "Tgid:", strlen("Tgid:")))
			pid = strtoul(line + strlen("Tgid:"), NULL, 10);
	if (file)
		fclose(file);
	return pid ?: tid;
}

/* A task that has exited without a COMM record had the name of its parent. */
static void read_comm(const struct cached_task *cache, u32 tid, char comm[COMM_SIZE])
{
	for (int depth = 0; tid && depth < ANCESTORS_MAX; depth++) {
		const struct cached_task *task = &cache[tid % TASK_CACHE_SIZE];

		if (task->tid == tid && task->comm[0]) {
			memcpy(comm, task->comm, COMM_SIZE);
			return;
		}
		if (*host_read_line(comm, COMM_SIZE, "/proc/%u/comm", tid))
			return;
		tid = task->tid == tid ? task->parent_tid : 0;
	}
}

struct cached_task *task_cache_load(struct cached_task *cache, u32 tid)
{
	struct cached_task *task = get_entry(cache, tid);

	if (task->file_number)
		return task;
	task->pid = task->pid ?: read_pid(tid);
	if (!task->comm[0])
		read_comm(cache, tid, task->comm);
	return task;
}
