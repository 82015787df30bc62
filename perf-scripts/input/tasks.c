// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "input/tasks.h"
#include "util/alloc.h"

#define WORKER "kworker/"

void tasks_set_name(struct tasks *tasks, u32 tid, const char *name, size_t max)
{
	size_t length = strnlen(name, MIN(max, COMM_SIZE - 1));
	u32 page = tid / TASKS_PER_PAGE;
	char *comm;

	if (tid >= MAX_TID)
		return;
	if (!tasks->pages[page])
		tasks->pages[page] = xcalloc(TASKS_PER_PAGE, COMM_SIZE);
	tasks->is_changed[page] = true;
	comm = tasks->pages[page][tid % TASKS_PER_PAGE];
	memmove(comm, name, length);
	comm[length] = '\0';
	/* /proc adds what a worker was doing when perf started. */
	if (!strncmp(comm, WORKER, strlen(WORKER)) && comm[strlen(WORKER)] != 'R')
		comm[strcspn(comm, "-+")] = '\0';
}

const char *tasks_lookup(const struct tasks *tasks, u32 tid)
{
	/* perf and ftrace disagree on the idle task's name. */
	if (!tid)
		return "swapper";
	if (tid >= MAX_TID || !tasks->pages[tid / TASKS_PER_PAGE])
		return "";
	return tasks->pages[tid / TASKS_PER_PAGE][tid % TASKS_PER_PAGE];
}

bool may_be_worker(const char *comm)
{
	/* To perf script, a worker that started during the capture has its parent's name. */
	return !strncmp(comm, WORKER, strlen(WORKER)) || !strcmp(comm, UNNAMED_KTHREAD) ||
	       !strcmp(comm, "kthreadd");
}

void tasks_free(struct tasks *tasks)
{
	for (size_t i = 0; i < ARRAY_SIZE(tasks->pages); i++)
		free(tasks->pages[i]);
}

void tasks_free_unchanged(struct tasks *tasks)
{
	for (size_t i = 0; i < ARRAY_SIZE(tasks->pages); i++) {
		if (!tasks->is_changed[i]) {
			free(tasks->pages[i]);
			tasks->pages[i] = NULL;
		}
		tasks->is_changed[i] = false;
	}
}
