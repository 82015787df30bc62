/* SPDX-License-Identifier: GPL-2.0-only */
/* Treat SIGINT as the end of an unbounded source, so that the report is still written. */
#ifndef INPUT_INTERRUPT_H
#define INPUT_INTERRUPT_H

#include <poll.h>

#include "input/bytes.h"

/* While caught, SIGINT, SIGTERM and SIGHUP only set is_interrupted(). */
void catch_interrupts(void);
void release_interrupts(void);
bool is_interrupted(void);

/* poll() that cannot sleep through an interrupt that came just before it. */
int poll_interruptibly(struct pollfd *fds, size_t count, int timeout_ms);

#endif
