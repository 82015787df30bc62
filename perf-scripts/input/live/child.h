/* SPDX-License-Identifier: GPL-2.0-only */
/* The command after "--", whose lifetime bounds a recording and whose result is stored in it. */
#ifndef INPUT_LIVE_CHILD_H
#define INPUT_LIVE_CHILD_H

#include "input/live/recorder.h"

struct child {
	char **argv; /* NULL if there is no command */
	pid_t pid;   /* 0 unless it is running */
	int pidfd;
	u64 exit_time;
};

/**
 * child_start() - run the command, if there is one
 * @recorder: receives rdmatrace_command_start
 * @child: zeroed but for @argv
 * @redirect_stdout: send its standard output to standard error
 *
 * Return: false, after logging the reason, if it cannot be run.
 */
bool child_start(struct recorder *recorder, struct child *child, bool redirect_stdout);

/* Reap @child if it has exited.  True once the kernel has had time to close its connections. */
bool child_has_ended(struct recorder *recorder, struct child *child);

/* A descriptor that becomes readable when @child exits, or -1. */
static inline int child_get_wake_fd(const struct child *child)
{
	return child->pid ? child->pidfd : -1;
}

/* Call recorder_stop(), and then send SIGTERM to @child if it is still running. */
void child_stop_recording(struct recorder *recorder, const struct child *child);

#endif
