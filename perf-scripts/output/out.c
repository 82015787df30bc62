// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "output/out.h"
#include "output/quote.h"
#include "util/exit_status.h"
#include "util/log.h"

#define WRAP_WIDTH 80

static char buffer[4 * OUT_RESERVE_MAX];
static char *pos = buffer;
static int output_fd = STDOUT_FILENO;
static int output_error; /* of the last failed write, with @ignores_errors */
static bool ignores_errors;

void out_flush(void)
{
	const char *from = buffer, *to = pos;

	pos = buffer;
	if (from < to)
		log_clear_progress();
	while (from < to) {
		ssize_t written = write(output_fd, from, to - from);

		if (written >= 0) {
			from += written;
		} else if (errno != EINTR && (ignores_errors || output_fd != STDOUT_FILENO)) {
			output_error = errno;
			return;
		} else if (errno == EPIPE) {
			exit(STATUS_ERROR); /* the reader, such as head(1), has closed the pipe */
		} else if (errno != EINTR) {
			die("cannot write the report: %s", strerror(errno));
		}
	}
}

void out_ignore_errors(void)
{
	ignores_errors = true;
}

int out_print_to_fd(int fd, void (*print)(void *ctx), void *ctx)
{
	out_flush();
	output_fd = fd;
	output_error = 0;
	print(ctx);
	out_flush();
	output_fd = STDOUT_FILENO;
	return output_error;
}

char *out_reserve(size_t size)
{
	if (size > (size_t)(buffer + sizeof(buffer) - pos))
		out_flush();
	return pos;
}

void out_commit(char *end)
{
	pos = end;
}

void out_put_mem(const char *bytes, size_t len)
{
	for (size_t part; len; bytes += part, len -= part) {
		part = MIN(len, OUT_RESERVE_MAX);
		pos = mempcpy(out_reserve(part), bytes, part);
	}
}

void out_put_char(char c)
{
	*out_reserve(1) = c;
	pos++;
}

void out_put_spaces(size_t count)
{
	count = MIN(count, OUT_RESERVE_MAX);
	memset(out_reserve(count), ' ', count);
	pos += count;
}

void out_printf(const char *fmt, ...)
{
	va_list args;
	int len;

	va_start(args, fmt);
	len = vsnprintf(out_reserve(OUT_RESERVE_MAX), OUT_RESERVE_MAX, fmt, args);
	va_end(args);
	if (len > 0)
		pos += MIN(len, OUT_RESERVE_MAX - 1);
}

size_t get_text_width(const char *text, size_t len)
{
	size_t width = 0;

	while (len--)
		width += (*text++ & 0xc0) != 0x80;
	return width;
}

void out_put_escaped(const char *str)
{
	struct rt_text text = rt_text_init(out_reserve(OUT_RESERVE_MAX), OUT_RESERVE_MAX);

	rt_put_escaped(&text, str, strlen(str));
	pos = text.pos;
}

void out_put_quoted(const char *str)
{
	struct rt_text text = rt_text_init(out_reserve(QUOTED_SIZE), QUOTED_SIZE);

	quote_json(&text, str, strlen(str));
	pos = text.pos;
}

void out_put_wrapped(const char *str, unsigned int column, unsigned int indent)
{
	RT_TEXT(text, OUT_RESERVE_MAX);
	const char *word;

	rt_put_escaped(&text, str, strlen(str));
	for (word = rt_text_get_string(&text); *word;) {
		size_t len = strcspn(word, " "), width = get_text_width(word, len);

		if (word != text.start && column + 1 + width > WRAP_WIDTH) {
			out_put_char('\n');
			out_put_spaces(indent);
			column = indent;
		} else if (word != text.start) {
			out_put_char(' ');
			column++;
		}
		out_put_mem(word, len);
		column += width;
		word += len + (word[len] == ' ');
	}
}

bool out_has_color(void)
{
	const char *no_color = getenv("NO_COLOR"), *term = getenv("TERM");

	return isatty(STDOUT_FILENO) && !(no_color && *no_color) && term && strcmp(term, "dumb");
}

void out_set_style(enum text_style style)
{
	static const char *const codes[] = {
		[STYLE_PLAIN] = "\033[m",   [STYLE_GOOD] = "\033[32m", [STYLE_WARN] = "\033[33m",
		[STYLE_BAD] = "\033[1;31m", [STYLE_BOLD] = "\033[1m",  [STYLE_DIM] = "\033[2m",
	};
	static int has_color = -1;

	if (has_color < 0)
		has_color = out_has_color();
	if (has_color)
		out_put_str(codes[style]);
}
