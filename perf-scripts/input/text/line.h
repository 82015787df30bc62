/* SPDX-License-Identifier: GPL-2.0-only */
/* Parse one line of tracefs, trace-cmd report, perf script or perf trace, except its fields. */
#ifndef INPUT_TEXT_LINE_H
#define INPUT_TEXT_LINE_H

#include "input/capture.h"

enum line_type : u8 {
	LINE_IGNORED,	/* blank, a comment or a stack frame */
	LINE_HEADER,	/* a tracer's first line */
	LINE_OTHER,	/* nothing that a tracer prints */
	LINE_EVENT,	/* @kind is RT_NONE if it is no RDMA event */
	LINE_MALFORMED, /* may be an RDMA event, but its task, time or name cannot be parsed */
	LINE_ENCODED,	/* an event in tracefs's raw, hex or bin mode */
	LINE_CPU_LOSS,	/* CPU @origin.cpu lost events since its previous one */
	LINE_LOSS,	/* events are missing between @loss.from and @loss.to */
};

struct substring {
	const char *start, *end;
};

struct line {
	enum line_type type;
	bool has_origin; /* starts with a task and a time */
	bool has_cpu;
	bool is_perf_trace; /* @origin.time is relative, and may be negative */
	bool is_single_task;
	bool is_sampled;
	enum rt_kind kind;
	struct origin origin;
	struct substring instance, comm, fields;
	struct loss loss; /* @loss.to is 0 if the next event ends the gap */
	u64 entry_count;  /* that tracefs's header announces */
};

/* Return @text without its indentation and mail quoting. */
const char *skip_quoting(const char *text);

/* Parse @text, which is NUL-terminated at @length and has no trailing white space. */
void parse_line(const char *text, size_t length, struct line *line);

/* Whether @text, which is no whole event, looks like a fragment of an RDMA event's fields. */
bool is_field_fragment(const char *text);

/* Decode the fields of @line, which must have a @kind. */
bool parse_line_fields(const struct line *line, struct rt_event *event);

/* Whether @line is in perf trace's default form, "name: value, ...". */
bool is_perf_trace_default(const struct line *line);

#endif
