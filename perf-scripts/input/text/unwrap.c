// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "input/text/unwrap.h"

void unwrapper_init(struct unwrapper *unwrapper, struct stream *stream)
{
	line_reader_init(&unwrapper->lines, stream);
	unwrapper->lookahead = NULL;
}

static struct logical_line *read_line(struct unwrapper *unwrapper, struct logical_line *line)
{
	if (!line_reader_read(&unwrapper->lines, &line->raw))
		return NULL;
	line->fragment_number = 0;
	parse_line(line->raw.text, line->raw.length, &line->parsed);
	if (line->parsed.has_origin)
		unwrapper->wrap_width = MAX(unwrapper->wrap_width, line->raw.width);
	return line;
}

static bool is_complete_event(const struct line *line)
{
	struct rt_event event;

	return line->type == LINE_EVENT && (!line->kind || parse_line_fields(line, &event));
}

static bool is_continuation(const struct logical_line *line, bool may_have_name)
{
	enum line_type type = line ? line->parsed.type : LINE_IGNORED;

	return (type == LINE_OTHER || (type == LINE_MALFORMED && may_have_name)) &&
	       !line->parsed.has_origin && !line->raw.has_nul && !is_truncated_origin(&line->raw);
}

/**
 * join_segments() - rebuild and parse a line from its first segments
 * @unwrapper: holds the segments
 * @count: how many to join
 * @splits_tokens: add no space after a segment of the full width, as a terminal wraps anywhere
 * @line: the result
 *
 * Return: whether the result is a complete RDMA event.
 */
static bool join_segments(const struct unwrapper *unwrapper, size_t count, bool splits_tokens,
			  struct logical_line *line)
{
	char *output = line->raw.text;

	for (size_t i = 0, start = 0; i < count; start = unwrapper->segments[i++].end) {
		if (i && !(splits_tokens && unwrapper->segments[i - 1].is_full_width))
			*output++ = ' ';
		output = mempcpy(output, unwrapper->segment_text + start,
				 unwrapper->segments[i].end - start);
	}
	*output = '\0';
	line->raw.length = output - line->raw.text;
	parse_line(line->raw.text, line->raw.length, &line->parsed);
	return line->parsed.kind && is_complete_event(&line->parsed);
}

/* Append @line as segment @index, unless that exceeds a limit. */
static bool add_segment(struct unwrapper *unwrapper, size_t index, const struct raw_line *line)
{
	size_t start = index ? unwrapper->segments[index - 1].end : 0;
	const char *text = index ? skip_quoting(line->text) : line->text;
	size_t length = line->text + line->length - text;

	if (index == MAX_SEGMENTS || start + length + MAX_SEGMENTS > MAX_LINE_BYTES)
		return false;
	if (index && *line->text == ' ')
		unwrapper->segments[index - 1].is_full_width = false;
	memcpy(unwrapper->segment_text + start, text, length);
	unwrapper->segments[index].end = start + length;
	unwrapper->segments[index].is_full_width = line->length == unwrapper->wrap_width;
	return true;
}

/* Join @line with as many of its continuation lines as give a complete event. */
static void join_continuations(struct unwrapper *unwrapper, struct logical_line *line)
{
	size_t count = 1, last_fragment = 0;
	bool lacks_name = line->parsed.type == LINE_MALFORMED && !line->parsed.kind;

	if (!add_segment(unwrapper, 0, &line->raw))
		return;
	while (is_continuation(unwrapper->lookahead, lacks_name && count == 1) &&
	       add_segment(unwrapper, count, &unwrapper->lookahead->raw)) {
		if (is_field_fragment(unwrapper->lookahead->raw.text))
			last_fragment = count;
		line->raw.unterminated = unwrapper->lookahead->raw.unterminated;
		count++;
		unwrapper->lookahead = read_line(unwrapper, unwrapper->lookahead);
	}
	for (size_t used = count; used; used--) {
		if (join_segments(unwrapper, used, true, line) ||
		    join_segments(unwrapper, used, false, line)) {
			if (last_fragment >= used)
				line->fragment_number = line->raw.number + last_fragment;
			line->raw.unterminated &= used == count;
			return;
		}
	}
	join_segments(unwrapper, count, false, line);
	/* With no event name, the fields may belong to an RDMA event. */
	if (last_fragment && !line->parsed.fields.start)
		line->fragment_number = line->raw.number + last_fragment;
}

struct logical_line *unwrapper_read(struct unwrapper *unwrapper)
{
	struct logical_line *line =
		unwrapper->lookahead ?: read_line(unwrapper, unwrapper->buffers);
	struct stream *stream = unwrapper->lines.stream;

	unwrapper->lookahead = NULL;
	if (!line || !line->parsed.has_origin)
		return line;
	/* Do not hold back an event while a pipe is idle. */
	if (!stream->seekable && !stream_count_available(stream) &&
	    is_complete_event(&line->parsed))
		return line;
	unwrapper->lookahead =
		read_line(unwrapper, unwrapper->buffers + (line == unwrapper->buffers));
	if (is_continuation(unwrapper->lookahead, line->parsed.type == LINE_MALFORMED) &&
	    line->parsed.type != LINE_CPU_LOSS)
		join_continuations(unwrapper, line);
	return line;
}
