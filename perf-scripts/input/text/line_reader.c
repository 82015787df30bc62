// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "input/text/line_reader.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Return the size of the "ESC [ parameters m|K" at @start, with which grep colors a match; or 0. */
static size_t get_escape_size(const u8 *start, const u8 *end)
{
	const u8 *cursor = start + 2;

	if (end - start < 3 || start[0] != '\033' || start[1] != '[')
		return 0;
	while (cursor < end && ((*cursor >= '0' && *cursor <= '9') || *cursor == ';'))
		cursor++;
	return cursor < end && (*cursor == 'm' || *cursor == 'K') ? cursor + 1 - start : 0;
}

/* Copy @size bytes to @line->text, replacing or dropping the special ones.  Returns the length. */
static size_t copy_normalized(struct raw_line *line, const u8 *input, size_t size)
{
	const u8 *end = input + size;
	char *output = line->text;

	while (input < end) {
		if (*input >= ' ' && *input < 0x80) {
			*output++ = *input++;
		} else if (end - input >= 2 && !memcmp(input, NO_BREAK_SPACE, 2)) {
			*output++ = ' ';
			input += 2;
		} else if (end - input >= 3 && !memcmp(input, BYTE_ORDER_MARK, 3)) {
			input += 3;
		} else if (get_escape_size(input, end)) {
			input += get_escape_size(input, end);
		} else {
			line->has_nul |= !*input;
			*output++ = *input == '\t' || *input == '\r' || !*input ? ' ' : *input;
			input++;
		}
	}
	return output - line->text;
}

/* Copy @size bytes, and return whether all are printable ASCII.  The compiler vectorizes this. */
static bool copy_ascii(char *restrict output, const u8 *restrict input, size_t size)
{
	u8 flags[LINE_PADDING] = {};

	if (size < LINE_PADDING)
		return false;
	/* The last vector overlaps the one before it. */
	for (size_t offset = 0;; offset = MIN(offset + LINE_PADDING, size - LINE_PADDING)) {
		memcpy(output + offset, input + offset, LINE_PADDING);
		for (size_t i = 0; i < LINE_PADDING; i++)
			flags[i] |= -((signed char)input[offset + i] < ' ');
		if (offset == size - LINE_PADDING)
			return !(load_u64(flags) | load_u64(flags + sizeof(u64)));
	}
}

bool line_reader_read(struct line_reader *lines, struct raw_line *line)
{
	struct stream *stream = lines->stream;
	const u8 *newline = NULL, *start;
	size_t size = 0;

	while (!newline && size <= MAX_LINE_BYTES &&
	       (stream_count_available(stream) > size || stream_fill(stream, size + 1))) {
		newline = memchr(stream->at + size, lines->newline,
				 stream_count_available(stream) - size);
		size = newline ? (size_t)(newline - stream->at) : stream_count_available(stream);
	}
	if (stream->error || lines->too_long || (!newline && !size))
		return false;
	line->number = ++lines->line_count;
	lines->too_long = size > MAX_LINE_BYTES;
	if (lines->too_long)
		return false;
	start = stream->at;
	stream->at += size + !!newline;
	line->unterminated = !newline && start[size - 1] != '\r';
	line->has_nul = false;
	if (size && start[size - 1] == '\r')
		size--;
	if (!copy_ascii(line->text, start, size))
		size = copy_normalized(line, start, size);
	line->width = size;
	while (size && line->text[size - 1] == ' ')
		size--;
	line->text[size] = '\0';
	line->length = size;
	return true;
}

void line_reader_init(struct line_reader *lines, struct stream *stream)
{
	size_t length = stream_peek_line(stream);

	*lines = (struct line_reader){ .stream = stream, .newline = '\n' };
	if (length && (length == stream_count_available(stream) || stream->at[length] != '\n') &&
	    memchr(stream->at, '\r', length))
		lines->newline = '\r';
}
