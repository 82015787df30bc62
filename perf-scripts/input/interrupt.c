// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>

#include "input/interrupt.h"

static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
static struct sigaction saved[ARRAY_SIZE(signals)];
static volatile sig_atomic_t received_signal;

static void handle_signal(int number)
{
	received_signal = number;
}

void catch_interrupts(void)
{
	struct sigaction action = { .sa_handler = handle_signal };

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], NULL, &saved[i]);
		/* Honour nohup. A shell's `&` also ignores SIGINT, but kill -INT must work. */
		if (signals[i] != SIGHUP || saved[i].sa_handler != SIG_IGN)
			sigaction(signals[i], &action, NULL);
	}
}

void release_interrupts(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaction(signals[i], &saved[i], NULL);
}

bool is_interrupted(void)
{
	return received_signal;
}

int poll_interruptibly(struct pollfd *fds, size_t count, int timeout_ms)
{
	struct timespec timeout = { timeout_ms / 1000, timeout_ms % 1000 * (long)NSEC_PER_MSEC };
	sigset_t blocked_set, saved_set;
	int ready;

	sigemptyset(&blocked_set);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		sigaddset(&blocked_set, signals[i]);
	sigprocmask(SIG_BLOCK, &blocked_set, &saved_set);
	ready = received_signal ? -1
				: ppoll(fds, count, timeout_ms < 0 ? NULL : &timeout, &saved_set);
	sigprocmask(SIG_SETMASK, &saved_set, NULL);
	return ready;
}
