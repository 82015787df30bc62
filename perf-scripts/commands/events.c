// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace events.  Its text is laid out as perf script's, so that it can be read back. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "commands/command.h"
#include "input/tasks.h"

#define LINE_MAX_SIZE (RT_EVENT_TEXT_MAX + 256)
#define NAME_SIZE 64
#define DATE_LINE_INTERVAL_NS (60 * NSEC_PER_SEC)

static const struct column columns[] = {
	{ .key = "host" }, { .key = "time" }, { .key = "cpu" },	  { .key = "pid" },
	{ .key = "tid" },  { .key = "comm" }, { .key = "event" }, { .key = "dev" },
	{ .key = "text" }, { .key = "date" },
};

static struct event_printer {
	char names[RT_NR_KINDS][NAME_SIZE]; /* system:event */
	bool selected[RT_NR_KINDS];
	bool has_selection; /* print only the @selected kinds */
	bool has_several_captures;
	const struct capture *capture;
	const char *host;
	u64 next_date_time;  /* of the first event that gets another date line */
	struct table *table; /* NULL for text */
} events;

static void format_event_names(struct event_printer *printer)
{
	for (int kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		snprintf(printer->names[kind], NAME_SIZE, "%s:%s", rt_get_system_name(kind),
			 rt_get_event_name(kind));
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct event_printer *printer = state->input;
	bool matched = false;

	if (key == ARGP_KEY_INIT)
		format_event_names(printer);
	if (key != 'e')
		return ARGP_ERR_UNKNOWN;
	for (int kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		if (!fnmatch(arg, strchr(arg, ':') ? printer->names[kind] : rt_get_event_name(kind),
			     0))
			matched = printer->selected[kind] = true;
	if (!matched)
		argp_error(state, "no RDMA event matches '%s'", arg);
	printer->has_selection = true;
	return 0;
}

/* Right-align the text from @start onwards in a field of @width bytes. */
static void align_right(struct rt_text *line, char *start, size_t width)
{
	size_t size = line->pos - start;

	if (size >= width)
		return;
	memmove(start + width - size, start, size);
	memset(start, ' ', width - size);
	line->pos = start + width;
}

static void print_line(const struct event_printer *printer, const struct origin *origin,
		       const struct rt_event *event)
{
	struct rt_text line = rt_text_init(out_reserve(LINE_MAX_SIZE), LINE_MAX_SIZE);
	const char *comm = capture_get_comm(printer->capture, origin->tid);
	char *start;

	if (!*comm)
		comm = "<...>";
	rt_put_escaped(&line, comm, strlen(comm));
	align_right(&line, line.start, COMM_SIZE);
	rt_put_char(&line, ' ');
	start = line.pos;
	rt_put_u64(&line, origin->tid);
	align_right(&line, start, 7);
	rt_put_str(&line, " [");
	rt_put_padded(&line, origin->cpu, 3);
	rt_put_str(&line, "] ");
	start = line.pos;
	put_timestamp(&line, origin->time);
	align_right(&line, start, 12);
	rt_put_str(&line, ": ");
	rt_put_str(&line, printer->names[event->kind]);
	rt_put_str(&line, ": ");
	rt_render(&line, event);
	rt_put_char(&line, '\n');
	out_commit(line.pos);
}

static void print_date_line(struct event_printer *printer, u64 time)
{
	char date[DATE_SIZE], timestamp[TIMESTAMP_SIZE];

	printer->next_date_time = time + DATE_LINE_INTERVAL_NS;
	if (printer->capture->epoch_offset)
		out_printf("# date: %s at %s\n",
			   format_date(date, capture_get_date(printer->capture, time)),
			   format_timestamp(timestamp, time));
}

static void print_row(const struct event_printer *printer, const struct origin *origin,
		      const struct rt_event *event)
{
	RT_TEXT(text, RT_EVENT_TEXT_MAX);
	struct table *table = printer->table;

	rt_render(&text, event);
	table_put_str(table, printer->host);
	table_put_time(table, origin->time);
	table_put_u64(table, origin->cpu);
	table_put_u64(table, origin->pid);
	table_put_u64(table, origin->tid);
	table_put_str(table, capture_get_comm(printer->capture, origin->tid));
	table_put_str(table, printer->names[event->kind]);
	table_put_mem(table, event->dev, event->dev_len);
	table_put_mem(table, text.start, rt_text_get_length(&text));
	table_put_date(table, capture_get_date(printer->capture, origin->time));
	table_end_row(table);
}

static bool accepts_event(void *ctx, const struct capture *capture __attribute__((unused)),
			  enum rt_kind kind)
{
	const struct event_printer *printer = ctx;

	return !printer->has_selection || printer->selected[kind];
}

static void print_event(void *ctx, const struct origin *origin, const struct rt_event *event)
{
	struct event_printer *printer = ctx;

	if (!accepts_event(ctx, printer->capture, event->kind) ||
	    !capture_overlaps_window(printer->capture, origin->time, origin->time))
		return;
	if (!printer->table && origin->time >= printer->next_date_time)
		print_date_line(printer, origin->time);
	if (printer->table)
		print_row(printer, origin, event);
	else
		print_line(printer, origin, event);
}

static void print_loss(void *ctx, const struct loss *loss)
{
	const struct event_printer *printer = ctx;
	RT_TEXT(text, 128);

	if (!capture_overlaps_window(printer->capture, loss->from, loss->to))
		return;
	rt_put_str(&text, "from=");
	put_timestamp(&text, loss->from);
	if (loss->to != LOSS_TO_THE_END) {
		rt_put_str(&text, " to=");
		put_timestamp(&text, loss->to);
	}
	if (loss->count)
		rt_printf(&text, " count=%" PRIu64, loss->count);
	if (!printer->table) {
		out_printf("# lost events: %s\n", rt_text_get_string(&text));
		return;
	}
	table_put_str(printer->table, printer->host);
	table_put_time(printer->table, loss->from);
	for (int i = 0; i < 4; i++) /* cpu, pid, tid, comm */
		table_put_null(printer->table);
	table_put_str(printer->table, "lost");
	table_put_null(printer->table);
	table_put_str(printer->table, rt_text_get_string(&text));
	table_put_date(printer->table,
		       loss->from ? capture_get_date(printer->capture, loss->from) : 0);
	table_end_row(printer->table);
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	struct event_printer *printer = ctx;

	printer->capture = capture;
	printer->next_date_time = 0;
	printer->host = *capture->hostname ? capture->hostname : capture->path;
	if (!printer->table && printer->has_several_captures) {
		out_put_str("# host: ");
		out_put_escaped(printer->host);
		out_put_char('\n');
	}
}

static void end_capture(void *ctx __attribute__((unused)),
			const struct capture *capture __attribute__((unused)))
{
	out_flush();
}

static bool flush_output(void *ctx __attribute__((unused)), u64 now __attribute__((unused)))
{
	out_flush();
	return true;
}

static int run_events(const struct invocation *inv)
{
	static const struct sink sink = {
		.begin = begin_capture,
		.event = print_event,
		.loss = print_loss,
		.end = end_capture,
		.accepts_event = accepts_event,
		.tick = flush_output,
		.idle = out_flush,
		.accepts_probe_records = true,
	};
	enum status status;

	events.has_several_captures = inv->sources.count > 1;
	if (inv->format != FORMAT_TEXT)
		events.table = table_open(inv->format, columns, ARRAY_SIZE(columns));
	status = read_captures(&inv->sources, &sink, &events);
	if (events.table)
		table_close(events.table);
	return status;
}

static const struct argp_option options[] = {
	{ "event", 'e', "PATTERN", 0, "Only events that match, such as 'ib_cm:*'; may be repeated",
	  0 },
	{},
};

static const struct command events_command = {
	.name = "events",
	.summary = "Print every event, decoded, in time order",
	.rank = 70,
	.flags = TAKES_FILES | TAKES_FORMAT | TAKES_WINDOW,
	.access = ACCESS_STREAMING,
	.argp = {
		.options = options,
		.parser = parse_option,
		.doc = "Print every RDMA event, decoded, in time order, one file after another.\v"
		       "Examples:\n"
		       "  rdmatrace events rdmatrace.data\n"
		       "  rdmatrace events -e ib_cm_reject -e 'ib_mad:*timeout' trace.dat\n"
		       "  sudo rdmatrace events --live --format json",
	},
	.settings = &events,
	.run = run_events,
};

COMMAND(events_command)
