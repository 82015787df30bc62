// SPDX-License-Identifier: GPL-2.0-only
#include <pthread.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/parallel.h"

struct job {
	void (*function)(void *ctx, size_t index);
	void *ctx;
	size_t index;
	pthread_t thread;
	bool has_thread;
};

static void *run_job(void *argument)
{
	const struct job *job = argument;

	job->function(job->ctx, job->index);
	return NULL;
}

void run_in_parallel(size_t count, void (*function)(void *ctx, size_t index), void *ctx)
{
	struct job *jobs = xcalloc(count, sizeof(*jobs));

	for (size_t i = 0; i < count; i++) {
		jobs[i] = (struct job){ .function = function, .ctx = ctx, .index = i };
		jobs[i].has_thread = i && !pthread_create(&jobs[i].thread, NULL, run_job, &jobs[i]);
	}
	/* The caller runs the first job, and any for which the task limit allowed no thread. */
	for (size_t i = 0; i < count; i++) {
		if (jobs[i].has_thread)
			pthread_join(jobs[i].thread, NULL);
		else
			run_job(&jobs[i]);
	}
	free(jobs);
}
