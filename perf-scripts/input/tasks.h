/* SPDX-License-Identifier: GPL-2.0-only */
/* Task names by thread ID. */
#ifndef INPUT_TASKS_H
#define INPUT_TASKS_H

#include "input/bounds.h"

#define COMM_SIZE 16
/* A kernel thread gets its name at creation, and perf writes no COMM record for that. */
#define KTHREADD_TID 2
#define UNNAMED_KTHREAD "<kthread>"
#define TASKS_PER_PAGE 1024

struct tasks {
	char (*pages[MAX_TID / TASKS_PER_PAGE])[COMM_SIZE];
	bool is_changed[MAX_TID / TASKS_PER_PAGE];
};

void tasks_set_name(struct tasks *tasks, u32 tid, const char *name, size_t max);
const char *tasks_lookup(const struct tasks *tasks, u32 tid);
/* Whether a task of this name may be a kernel worker, which acts for others. */
bool may_be_worker(const char *comm);
void tasks_free(struct tasks *tasks);

/* Free the pages in which no name was set since the last call. */
void tasks_free_unchanged(struct tasks *tasks);

#endif
