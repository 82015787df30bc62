/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Pausing a monitor from another process, through byte-range locks on its directory.  The
 * kernel releases them when either process exits, so neither can leave the other waiting.
 */
#ifndef INPUT_LIVE_PAUSE_H
#define INPUT_LIVE_PAUSE_H

#include <stdbool.h>

/* For the monitor.  It sets the state before it checks for a request, and before it opens events. */
void pause_set_tracing(int directory_fd, bool is_tracing);
bool pause_is_requested(int directory_fd);

/* Request a pause, which lasts until this process exits, and wait until no event is open. */
void pause_request(const char *directory);

#endif
