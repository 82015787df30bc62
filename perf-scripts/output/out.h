/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Standard output, buffered. A write that fails ends the program with
 * STATUS_ERROR, so no caller checks. Do not mix with stdio.
 */
#ifndef OUTPUT_OUT_H
#define OUTPUT_OUT_H

#include <string.h>

#include "decode/types.h"

/* The largest @size for out_reserve(). */
#define OUT_RESERVE_MAX 32768

enum text_style {
	STYLE_PLAIN,
	STYLE_GOOD,
	STYLE_WARN,
	STYLE_BAD,
	STYLE_BOLD,
	STYLE_DIM,
};

/* Return a buffer of @size bytes. Pass the end of what was written to it to out_commit(). */
char *out_reserve(size_t size);
void out_commit(char *end);

/* Trusted text, written unescaped. */
void out_put_mem(const char *bytes, size_t len);
void out_put_char(char c);
void out_put_spaces(size_t count);
void out_printf(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

static inline void out_put_str(const char *str)
{
	out_put_mem(str, strlen(str));
}

/* Text that may come from a trace: control characters and invalid UTF-8 are written as \xNN. */
void out_put_escaped(const char *str);

/* Likewise, in double quotes, for JSON or a metric label. */
void out_put_quoted(const char *str);

/* Likewise, as a paragraph that starts in column @column and wraps to column @indent. No newline. */
void out_put_wrapped(const char *str, unsigned int column, unsigned int indent);

/* Set the style of the following text, if standard output is a terminal and NO_COLOR is not set. */
void out_set_style(enum text_style style);
bool out_has_color(void);

/* The display width of escaped @text, counting one column for each character. */
size_t get_text_width(const char *text, size_t len);

/* Call before waiting for input, and before the program ends. */
void out_flush(void);

/* From now on, a write that fails only drops its text. */
void out_ignore_errors(void);

/* Call @print with its output redirected to @fd.  Returns 0, or the errno of a failed write. */
int out_print_to_fd(int fd, void (*print)(void *ctx), void *ctx);

#endif
