/* SPDX-License-Identifier: GPL-2.0-only */
/* Split a stream into lines, without the characters that editors, terminals and web pages add. */
#ifndef INPUT_TEXT_LINE_READER_H
#define INPUT_TEXT_LINE_READER_H

#include "input/bounds.h"
#include "input/stream.h"

/* The copy loop and the parser access whole vectors, so up to this far past a line's end. */
#define LINE_PADDING 16

struct line_reader {
	struct stream *stream;
	u64 line_count;
	char newline;
	bool too_long; /* line @line_count is over MAX_LINE_BYTES, and reading has stopped */
};

struct raw_line {
	u64 number;
	size_t length;	   /* of @text, which has no trailing spaces */
	size_t width;	   /* with the trailing spaces */
	bool unterminated; /* the last line, with no newline */
	bool has_nul;
	char text[MAX_LINE_BYTES + LINE_PADDING];
};

/* Whether @line is unterminated and looks like the start of an event, not like prose or a prompt. */
static inline bool is_truncated_origin(const struct raw_line *line)
{
	return line->unterminated && (*line->text == ' ' || !line->length ||
				      strstr(line->text, "[0") || strstr(line->text, "kworker/"));
}

/* Start at the current position of @stream, and detect whether its lines end in LF or CR. */
void line_reader_init(struct line_reader *lines, struct stream *stream);

/* Read the next line into @line.  Returns false at the end of the stream, or on an error. */
bool line_reader_read(struct line_reader *lines, struct raw_line *line);

#endif
