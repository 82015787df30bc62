/* SPDX-License-Identifier: GPL-2.0-only */
/* Read logical lines: an event that a mail program or a terminal wrapped is joined again. */
#ifndef INPUT_TEXT_UNWRAP_H
#define INPUT_TEXT_UNWRAP_H

#include "input/text/line.h"
#include "input/text/line_reader.h"

#define MAX_SEGMENTS 32

struct logical_line {
	struct line parsed;
	u64 fragment_number; /* of a following line that has fields but could not be joined, or 0 */
	struct raw_line raw;
};

struct unwrapper {
	struct line_reader lines;
	size_t wrap_width;		/* of the widest line that starts an event */
	struct logical_line *lookahead; /* one of @buffers, or NULL */
	struct logical_line buffers[2];

	/* The lines of one wrapped event, concatenated */
	struct {
		size_t end;
		bool is_full_width;
	} segments[MAX_SEGMENTS];
	char segment_text[MAX_LINE_BYTES];
};

/* Start reading at the current position of @stream.  @unwrapper must be zeroed or used before. */
void unwrapper_init(struct unwrapper *unwrapper, struct stream *stream);

/* Return the next line, which is valid until the next call; or NULL, as line_reader_read() fails. */
struct logical_line *unwrapper_read(struct unwrapper *unwrapper);

#endif
