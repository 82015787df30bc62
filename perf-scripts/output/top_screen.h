/* SPDX-License-Identifier: GPL-2.0-only */
/* The screen of `top`. */
#ifndef OUTPUT_TOP_SCREEN_H
#define OUTPUT_TOP_SCREEN_H

#include "analysis/top_stats.h"

enum screen_request {
	SCREEN_NOTHING,
	SCREEN_REDRAW,
	SCREEN_PAUSE,
	SCREEN_QUIT
};

/* The terminal is restored by screen_close(), or when the program exits. */
void screen_open(void);
void screen_close(void);

void screen_draw(const struct top_stats *stats, bool paused);

/* What the next key asks for. Does not wait. */
enum screen_request screen_read_key(void);

#endif
