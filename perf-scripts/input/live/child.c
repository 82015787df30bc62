// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "input/interrupt.h"
#include "input/live/child.h"
#include "input/live/pseudo_event.h"

/* The kernel tears down a program's connections shortly after it has exited. */
#define TEARDOWN_NS (200 * NSEC_PER_MSEC)

/* Only the name is stored, since arguments may hold passwords. */
static void init_event(struct pseudo_event *event, enum rt_kind kind, const struct child *child)
{
	pseudo_event_init(event, kind);
	pseudo_event_set_string(event, "command", basename(child->argv[0]));
}

bool child_start(struct recorder *recorder, struct child *child, bool redirect_stdout)
{
	u64 start_time = read_monotonic_ns();
	posix_spawn_file_actions_t actions;
	struct pseudo_event event;

	if (!child->argv)
		return true;
	signal(SIGCHLD, SIG_DFL);
	posix_spawn_file_actions_init(&actions);
	if (redirect_stdout)
		posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
	errno = posix_spawnp(&child->pid, child->argv[0], &actions, NULL, child->argv, environ);
	if (errno) {
		log_notice("cannot run %s: %m", child->argv[0]);
		return false;
	}
	posix_spawn_file_actions_destroy(&actions);
	child->pidfd = pidfd_open(child->pid, 0);
	init_event(&event, RT_RDMATRACE_COMMAND_START, child);
	pseudo_event_set_number(&event, "pid", child->pid);
	pseudo_event_emit(recorder, &event, start_time);
	return true;
}

static void reap_child(struct recorder *recorder, struct child *child)
{
	struct pseudo_event event;
	int status;

	if (!child->pid || waitpid(child->pid, &status, WNOHANG) <= 0)
		return;
	child->pid = 0;
	child->exit_time = read_monotonic_ns();
	init_event(&event, RT_RDMATRACE_COMMAND_EXIT, child);
	/* Ctrl-C reaches the child too. */
	if (is_interrupted()) {
		pseudo_event_set_number(&event, "interrupted", true);
	} else if (WIFSIGNALED(status)) {
		pseudo_event_set_number(&event, "signal", WTERMSIG(status));
		log_notice("%s was killed by signal %d", child->argv[0], WTERMSIG(status));
	} else if (WEXITSTATUS(status)) {
		pseudo_event_set_number(&event, "exit_status", WEXITSTATUS(status));
		log_notice("%s exited with status %d", child->argv[0], WEXITSTATUS(status));
	}
	pseudo_event_emit(recorder, &event, child->exit_time);
}

bool child_has_ended(struct recorder *recorder, struct child *child)
{
	reap_child(recorder, child);
	return child->exit_time && read_monotonic_ns() - child->exit_time >= TEARDOWN_NS;
}

/* The child is not waited for: a program that hangs in the kernel is one reason to record. */
void child_stop_recording(struct recorder *recorder, const struct child *child)
{
	struct pseudo_event event;

	if (child->pid) {
		init_event(&event, RT_RDMATRACE_COMMAND_EXIT, child);
		pseudo_event_set_number(&event, "interrupted", true);
		pseudo_event_emit(recorder, &event, read_monotonic_ns());
	}
	recorder_stop(recorder);
	if (child->pid) {
		log_notice("%s: sending SIGTERM to %s",
			   is_interrupted() ? "interrupted" : "--duration is over", child->argv[0]);
		kill(child->pid, SIGTERM);
	}
}
