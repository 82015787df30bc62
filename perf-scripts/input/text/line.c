// SPDX-License-Identifier: GPL-2.0-only
/*
 * A task's name can be any text, so the first four layouts are parsed outwards from the time:
 *
 *	[instance:] comm-tid [(pid)] [cpu] [flags] time: [(+diff)] event: fields    ftrace, trace-cmd
 *	comm-tid cpuflags time: event: fields					    latency format
 *	comm [pid/]tid [cpu] time: [period] system:event: fields		    perf script
 *	comm [pid/]tid cpu time: system:event: fields				    perf script -L
 *	milliseconds [cpu] [( ):] [comm/tid] system:event(fields)		    perf trace
 */
#include <stdlib.h>

#include "input/tasks.h"
#include "input/text/line.h"
#include "util/scan.h"

#define MAX_SECONDS_DIGITS 10
#define MAX_MICROSECONDS_DIGITS 16
#define MAX_ID_DIGITS 9
#define NSEC_DIGITS 9
#define MIN_FLAG_COUNT 4
#define MAX_FLAG_COUNT 8
#define LATENCY_CPU_WIDTH 4 /* perf script -L prints "%3d "; a TID has 5 columns or more */

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static const char *skip_spaces(const char *cursor)
{
	while (*cursor == ' ')
		cursor++;
	return cursor;
}

static const char *skip_name(const char *cursor)
{
	static const bool is_name_char[256] = {
		['0' ... '9'] = true, ['A' ... 'Z'] = true, ['a' ... 'z'] = true,
		['_'] = true,	      ['-'] = true,
	};

	while (is_name_char[(u8)*cursor])
		cursor++;
	return cursor;
}

/* Advance @*cursor over a decimal number, and return it modulo 2^64. */
static u64 consume_number(const char **cursor)
{
	u64 value = 0;

	for (; is_digit(**cursor); ++*cursor)
		value = value * 10 + (**cursor - '0');
	return value;
}

/* The pop_*() functions remove a token from the end of @text. */
static inline void pop_spaces(struct substring *text)
{
	while (text->end > text->start && text->end[-1] == ' ')
		text->end--;
}

static inline bool pop_char(struct substring *text, char c)
{
	if (text->end == text->start || text->end[-1] != c)
		return false;
	text->end--;
	return true;
}

static inline bool pop_number(struct substring *text, int max_digits, u64 *value)
{
	const char *cursor = text->end;
	u64 sum = 0;

	for (u64 weight = 1; cursor > text->start && is_digit(cursor[-1]); weight *= 10)
		sum += weight * (*--cursor - '0');
	if (cursor == text->end || text->end - cursor > max_digits)
		return false;
	*value = sum;
	text->end = cursor;
	return true;
}

static inline bool pop_id(struct substring *text, u32 *id)
{
	u64 value;

	if (!pop_number(text, MAX_ID_DIGITS, &value))
		return false;
	*id = value;
	return true;
}

/* "123us" and a delay mark, in tracefs's latency format */
static bool pop_microseconds(struct substring *text, u64 *time)
{
	if (text->end == text->start || !strchr(" +!#*@$", text->end[-1]))
		return false;
	text->end--;
	if (!pop_char(text, 's') || !pop_char(text, 'u') ||
	    !pop_number(text, MAX_MICROSECONDS_DIGITS, time))
		return false;
	*time *= 1000;
	return true;
}

static inline bool pop_time(struct substring *text, u64 *time)
{
	const char *end = text->end;
	u64 seconds, fraction;

	if (!pop_number(text, NSEC_DIGITS, &fraction))
		return pop_microseconds(text, time);
	for (long digits = end - text->end; digits < NSEC_DIGITS; digits++)
		fraction *= 10;
	if (!pop_char(text, '.') || !pop_number(text, MAX_SECONDS_DIGITS, &seconds))
		return false;
	*time = seconds * NSEC_PER_SEC + fraction;
	return true;
}

/* "d.s1.", with the CPU in front in the latency format.  PREEMPT_RT adds columns. */
static inline void pop_flags(struct substring *text, struct line *line)
{
	const char *token = text->end, *flags;
	bool interrupt = false;
	u32 cpu;

	if (token == text->start || token[-1] == ']')
		return;
	for (; token > text->start && token[-1] != ' '; token--)
		interrupt |=
			(token[-1] | 0x20) == 'h' || token[-1] == 's' || (token[-1] | 0x20) == 'z';
	flags = token;
	cpu = consume_number(&flags);
	if (token == text->start || text->end - flags < MIN_FLAG_COUNT ||
	    text->end - flags > MAX_FLAG_COUNT ||
	    (*flags != '.' && (*flags | 0x20) != 'd' && *flags != 'b' && *flags != 'X'))
		return;
	line->origin.interrupt = interrupt;
	line->origin.cpu = cpu;
	line->has_cpu = flags > token;
	text->end = token;
	pop_spaces(text);
}

/* "[003]", or a bare number after the TID */
static inline void pop_cpu(struct substring *text, struct line *line)
{
	struct substring rest = *text;
	bool bracketed = pop_char(&rest, ']');
	u32 cpu;

	if (!pop_id(&rest, &cpu) || !pop_char(&rest, bracketed ? '[' : ' '))
		return;
	pop_spaces(&rest);
	if (!bracketed && (line->has_cpu || rest.end == rest.start || !is_digit(rest.end[-1]) ||
			   text->end - rest.end > LATENCY_CPU_WIDTH))
		return;
	line->origin.cpu = cpu;
	line->has_cpu = true;
	*text = rest;
}

/* "(   1234)", or dashes if ftrace no longer knew it */
static inline void pop_pid(struct substring *text, u32 *pid)
{
	struct substring rest = *text;

	if (!pop_char(&rest, ')'))
		return;
	pop_id(&rest, pid);
	while (pop_char(&rest, '-') || pop_char(&rest, ' '))
		;
	if (!pop_char(&rest, '('))
		return;
	pop_spaces(&rest);
	*text = rest;
}

static inline bool pop_tid(struct substring *text, struct origin *origin)
{
	bool has_dash;

	if (!pop_id(text, &origin->tid))
		return false;
	if (pop_char(text, '/'))
		return pop_id(text, &origin->pid);
	has_dash = pop_char(text, '-');
	/* perf prints -1 for a task that was exiting. */
	if (has_dash && origin->tid == 1 && pop_char(text, ' '))
		origin->tid = MAX_TID;
	return has_dash || text->end == text->start || text->end[-1] == ' ';
}

/* The name is right-aligned in 16 columns; an instance's name may precede those. */
static inline void set_comm(struct substring text, struct line *line)
{
	pop_spaces(&text);
	line->instance = (struct substring){ text.start, text.start };
	if (text.end - text.start >= COMM_SIZE) {
		text.start = skip_spaces(text.end - (COMM_SIZE - 1));
		line->instance.end = text.start;
		pop_spaces(&line->instance);
		if (!pop_char(&line->instance, ':') || is_digit(*line->instance.start))
			line->instance.end = line->instance.start;
	}
	/* "<...>" and ":1234" stand for a name that the tool did not know. */
	if (*text.start == ':' || (*text.start == '<' && text.start[1] == '.'))
		text.end = text.start;
	line->comm = text;
}

/* Parse @text, which ends with the time.  On failure, only @line->origin and @has_cpu change. */
static inline bool parse_origin(struct substring text, struct line *line)
{
	struct origin *origin = &line->origin;

	*origin = (struct origin){};
	line->has_cpu = false;
	if (!pop_time(&text, &origin->time))
		return false;
	pop_spaces(&text);
	pop_flags(&text, line);
	pop_cpu(&text, line);
	pop_pid(&text, &origin->pid);
	if (!pop_tid(&text, origin))
		return false;
	if (!origin->pid)
		origin->pid = origin->tid;
	set_comm(text, line);
	line->has_origin = true;
	return true;
}

/* Whether @text has "name: ...=", "name: ...0x" or "name(" with the name of an RDMA event. */
static bool mentions_rdma_event(const char *text)
{
	while (*text) {
		const char *end = skip_name(text);

		if ((*end == ':' || *end == '(') && rt_find_kind(text, end - text) &&
		    (*end == '(' || strchr(end, '=') || strstr(end, " 0x")))
			return true;
		text = end + (end == text);
	}
	return false;
}

static void set_loss(struct line *line, enum line_type type, enum loss_reason reason, u64 count)
{
	line->type = type;
	line->loss = (struct loss){ .count = count, .reason = reason };
}

/* Parse the text from @cursor, which follows the time, to @end. */
static inline void parse_event(const char *cursor, const char *end, struct line *line)
{
	const char *name = skip_spaces(cursor);
	bool is_sampled = false;

	line->type = LINE_EVENT;
	if (*name == '(' && name[1] == '+' && strchr(name, ')')) {
		name = skip_spaces(strchr(name, ')') + 1);
	} else if (is_digit(*name)) {
		cursor = name;
		is_sampled = consume_number(&cursor) > 1;
		if (*cursor == ' ')
			name = skip_spaces(cursor);
	}
	cursor = skip_name(name);
	if (*cursor == ':' && cursor[1] && cursor[1] != ' ') {
		name = cursor + 1;
		cursor = skip_name(name);
	}
	if (*cursor == ':') {
		line->kind = rt_find_kind(name, cursor - name);
		line->fields = (struct substring){ skip_spaces(cursor + 1), end };
		line->is_sampled = is_sampled;
	} else if (skip_prefix(&name, "PERF_RECORD_LOST lost ")) {
		set_loss(line, LINE_CPU_LOSS, LOSS_OVERFLOW, consume_number(&name));
		line->loss.to = line->origin.time;
	} else if (!*cursor || mentions_rdma_event(name) || strcasestr(name, "unknown type") ||
		   strstr(name, "UNKNOWN EVENT")) {
		/* The tracer has no format for the events of a module that was unloaded. */
		line->type = LINE_MALFORMED;
	}
}

static inline bool parse_event_line(const char *text, const char *end, struct line *line)
{
	for (const char *colon = strchr(text, ':'); colon; colon = strchr(colon + 1, ':')) {
		struct origin previous = line->origin;

		if (colon[1] && colon[1] != ' ')
			continue;
		if (!parse_origin((struct substring){ text, colon }, line)) {
			line->origin = previous;
			continue;
		}
		parse_event(colon + 1, end, line);
		/* A match within COMM_SIZE bytes may be only part of a task's name. */
		if (colon - text >= COMM_SIZE || line->kind)
			break;
	}
	return line->has_origin;
}

/* Parse "system:event(fields)" from @name to @end, if that is the text there. */
static bool parse_perf_trace_event(const char *name, const char *end, struct line *line)
{
	const char *cursor = skip_name(name);

	if (*cursor != ':' || cursor == name)
		return false;
	name = cursor + 1;
	cursor = skip_name(name);
	if (*cursor != '(')
		return false;
	line->kind = rt_find_kind(name, cursor - name);
	line->type = line->kind && end[-1] != ')' ? LINE_MALFORMED : LINE_EVENT;
	line->fields = (struct substring){ cursor + 1, end - 1 };
	return true;
}

static bool parse_perf_trace_line(const char *text, const char *end, struct line *line)
{
	u64 time = consume_number(&text) * NSEC_PER_MSEC;
	const char *cursor = text + 1;

	if (*text != '.')
		return false;
	/* An event before the first one printed has a time that wrapped around 2^64 ns. */
	time += consume_number(&cursor) * 1000;
	if (cursor - text != sizeof(".000") - 1 || *cursor != ' ')
		return false;
	text = cursor + 1;
	if (*text == '[' && is_digit(text[1])) {
		text++;
		line->origin.cpu = consume_number(&text);
		skip_prefix(&text, "] ");
	}
	if (*text == '(' && strstr(text, "): "))
		text = strstr(text, "): ") + strlen("): ");

	line->is_single_task = parse_perf_trace_event(text, end, line);
	line->comm = (struct substring){ text, text };
	for (const char *slash = text; line->type == LINE_IGNORED; slash++) {
		if (!*slash || slash - text == COMM_SIZE)
			return false;
		cursor = slash + 1;
		if (*slash != '/' || !(is_digit(*cursor) || skip_prefix(&cursor, "-")))
			continue;
		line->origin.tid = consume_number(&cursor);
		if (slash[1] == '-')
			line->origin.tid = MAX_TID;
		line->comm.end = *text == ':' ? text : slash;
		if (!*cursor)
			line->type = LINE_MALFORMED;
		/* Otherwise a system call, whose time is that of its entry */
		else if (*cursor == ' ' && !parse_perf_trace_event(cursor + 1, end, line) &&
			 (*skip_name(cursor + 1) == '(' || strstr(cursor, "... [continued]")))
			return true;
	}
	line->origin.time = time;
	line->origin.pid = line->origin.tid;
	line->instance = (struct substring){ text, text };
	line->has_origin = true;
	line->is_perf_trace = true;
	return true;
}

static u64 find_labelled_time(const char *text, const char *label, u64 default_time)
{
	const char *start = strstr(text, label);

	if (start)
		pop_time(&(struct substring){ start, start + strcspn(start, " ") }, &default_time);
	return default_time;
}

/* Parse "KEPT/WRITTEN", the entry counts in tracefs's header. */
static void parse_entry_counts(const char *text, struct line *line)
{
	u64 written_count;

	line->entry_count = consume_number(&text);
	written_count = skip_prefix(&text, "/") ? consume_number(&text) : 0;
	line->type = LINE_HEADER;
	if (written_count > line->entry_count)
		set_loss(line, LINE_LOSS, LOSS_OVERWRITTEN, written_count - line->entry_count);
}

/* Parse the loss messages of ftrace, trace-cmd, perf and `rdmatrace events`. */
static bool parse_loss(const char *text, struct line *line)
{
	const char *cursor = strstr(text, "CPU:");

	if (cursor && (strstr(cursor, " EVENTS]") || strstr(cursor, "EVENTS DROPPED]"))) {
		cursor += strlen("CPU:");
		line->origin.cpu = consume_number(&cursor);
		cursor += strcspn(cursor, DIGITS);
		set_loss(line, LINE_CPU_LOSS, LOSS_OVERFLOW, consume_number(&cursor));
	} else if (skip_prefix(&text, "##### CPU ")) {
		line->origin.cpu = consume_number(&text);
		set_loss(line, LINE_CPU_LOSS, LOSS_OVERWRITTEN, 0);
	} else if (skip_prefix(&text, "# entries-in-buffer/entries-written: ")) {
		parse_entry_counts(text, line);
	} else if (!strncmp(text, "# latency: ", strlen("# latency: ")) && strchr(text + 1, '#')) {
		parse_entry_counts(strchr(text + 1, '#') + 1, line);
	} else if ((skip_prefix(&text, "Processed ") && strstr(text, " and lost ")) ||
		   (skip_prefix(&text, "LOST ") && strstr(text, " events!"))) {
		set_loss(line, LINE_LOSS, LOSS_OVERFLOW,
			 strstr(text, " and lost ") ? 0 : consume_number(&text));
		line->loss.to = LOSS_TO_THE_END;
	} else if (skip_prefix(&text, "# lost events: ")) {
		cursor = strstr(text, "count=");
		set_loss(line, LINE_LOSS, LOSS_OVERFLOW,
			 cursor ? strtoull(cursor + strlen("count="), NULL, 10) : 0);
		line->loss.from = find_labelled_time(text, "from=", 0);
		line->loss.to = find_labelled_time(text, "to=", LOSS_TO_THE_END);
	} else {
		return false;
	}
	return true;
}

/* Classify @text, which has no event and no loss. */
static enum line_type classify_text(const char *text, const char *end, bool is_indented)
{
	static const char *const headers[] = { "# tracer: ", "cpus=" };
	static const char *const comments[] = { "#", "version =", "CPU ", "```" };
	size_t hex_count = strspn(text, DIGITS "abcdef");
	const char *cursor = strstr(text, "type: ");

	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		if (skip_prefix(&text, headers[i]))
			return LINE_HEADER;
	for (size_t i = 0; i < ARRAY_SIZE(comments); i++)
		if (skip_prefix(&text, comments[i]))
			return LINE_IGNORED;
	if (mentions_rdma_event(text))
		return LINE_MALFORMED;
	/* The kernel prints an event that has no printer for the mode as "PID CPU TIME type: ID". */
	if (cursor && cursor > text && is_digit(end[-1]) &&
	    cursor + strlen("type: ") + strspn(cursor + strlen("type: "), DIGITS) == end &&
	    (text + strspn(text, DIGITS "abcdef ") == cursor || strstr(text, "  ")))
		return LINE_ENCODED;
	/* A stack frame: ftrace's "=> symbol", or perf's "address symbol (object)" */
	if (!*text || (is_indented && skip_prefix(&text, "=> ") && !strstr(text, " 0x")) ||
	    (is_indented && end[-1] == ')' && !strchr(text, '=') &&
	     ((hex_count > 3 && text[hex_count] == ' ') || strstr(text, " ([") ||
	      strstr(text, " (/"))))
		return LINE_IGNORED;
	return LINE_OTHER;
}

const char *skip_quoting(const char *text)
{
	text = skip_spaces(text);
	while (text[0] == '>' && (text[1] == ' ' || text[1] == '>' || !text[1]))
		text = skip_spaces(text + 1);
	return text;
}

void parse_line(const char *text, size_t length, struct line *line)
{
	const char *start = skip_quoting(text), *end = text + length;

	memset(line, 0, offsetof(struct line, instance));
	line->fields.start = NULL;
	line->entry_count = 0;
	if (!(is_digit(*start) && parse_perf_trace_line(start, end, line)) &&
	    !parse_event_line(start, end, line) && !parse_loss(start, line))
		line->type = classify_text(start, end, start > text);
}

bool is_field_fragment(const char *text)
{
	static const char *const labels[] = { "_id=",	"cm.id=",     "dst=",	    "status=",
					      "state=", "class_ver ", "local_id: ", "cm_id: " };

	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		if (strstr(text, labels[i]))
			return true;
	return false;
}

bool is_perf_trace_default(const struct line *line)
{
	const char *label_end = skip_name(line->fields.start);

	return line->is_perf_trace &&
	       (label_end == line->fields.end || (label_end[0] == ':' && label_end[1] == ' '));
}

bool parse_line_fields(const struct line *line, struct rt_event *event)
{
	size_t length = line->fields.end - line->fields.start;

	if (line->is_perf_trace && is_perf_trace_default(line))
		return rt_parse_perf_trace(line->kind, line->fields.start, length, event);
	return rt_parse(line->kind, line->fields.start, length, event);
}
