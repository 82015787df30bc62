// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "decode/text.h"
#include "util/exit_status.h"
#include "util/log.h"

#define MESSAGE_MAX 2048

static bool progress_shown;

static void __attribute__((format(printf, 2, 0))) write_message(char end, const char *fmt,
								va_list args)
{
	RT_TEXT(safe, 4 * MESSAGE_MAX);
	char raw[MESSAGE_MAX];

	vsnprintf(raw, sizeof(raw), fmt, args);
	rt_put_escaped(&safe, raw, strlen(raw));
	log_clear_progress();
	fprintf(stderr, "rdmatrace: %s%c", rt_text_get_string(&safe), end);
}

void log_notice(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	write_message('\n', fmt, args);
	va_end(args);
}

void die(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	write_message('\n', fmt, args);
	va_end(args);
	exit(STATUS_ERROR);
}

void log_progress(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	write_message('\r', fmt, args);
	va_end(args);
	progress_shown = true;
}

void log_clear_progress(void)
{
	if (progress_shown)
		fputs("\033[K", stderr);
	progress_shown = false;
}
