// SPDX-License-Identifier: GPL-2.0-only
#include <curses.h>
#include <inttypes.h>
#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/param.h>

#include "output/out.h"
#include "output/top_screen.h"

#define LINE_SIZE 1024
#define CELL_SIZE 128
#define AMOUNT_WIDTH 7

/* The columns of a list, before the subject. */
enum {
	CELL_AMOUNT, /* a wait's age, or the number of failures */
	CELL_LAYER,
	CELL_LABEL,
	CELL_DEVICE,
	CELL_DETAIL, /* a wait's task, or the last failure's age */
	CELL_COUNT
};

/* A row as text that is safe to print. */
struct screen_row {
	char cells[CELL_COUNT][CELL_SIZE];
	const char *subject;
	attr_t attr;
};

enum {
	PAIR_BAD = 1,
	PAIR_WARN
};

static SCREEN *screen;

void screen_close(void)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen);
	screen = NULL;
}

void screen_open(void)
{
	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		die("cannot use the terminal; check TERM");
	atexit(screen_close);
	cbreak();
	noecho();
	nodelay(stdscr, TRUE);
	keypad(stdscr, TRUE);
	curs_set(0);
	if (out_has_color() && start_color() == OK) {
		use_default_colors();
		init_pair(PAIR_BAD, COLOR_RED, -1);
		init_pair(PAIR_WARN, COLOR_YELLOW, -1);
	}
}

enum screen_request screen_read_key(void)
{
	switch (getch()) {
	case ERR:
		return SCREEN_NOTHING;
	case 'q':
		return SCREEN_QUIT;
	case 'p':
	case ' ':
		return SCREEN_PAUSE;
	default:
		return SCREEN_REDRAW;
	}
}

/* Draw line @y, cut at the right edge.  The caller escapes text that comes from a trace. */
static void __attribute__((format(printf, 3, 4))) draw_line(int y, attr_t attr, const char *fmt,
							    ...)
{
	char line[LINE_SIZE];
	va_list args;

	if (move(y, 0) == ERR)
		return;
	va_start(args, fmt);
	vsnprintf(line, sizeof(line), fmt, args);
	va_end(args);
	attrset(attr);
	hline(' ' | attr, COLS);
	insstr(line);
	attrset(A_NORMAL);
}

static const char *escape_cell(char cell[CELL_SIZE], const char *value)
{
	struct rt_text text = rt_text_init(cell, CELL_SIZE);

	rt_put_escaped(&text, *value ? value : "-", strlen(value) ?: 1);
	return rt_text_get_string(&text);
}

static const char *format_latency(char buf[DURATION_SIZE], s64 ns)
{
	return ns < 0 ? "-" : format_duration(buf, ns);
}

static void draw_layers(const struct top_stats *stats)
{
	draw_line(2, A_REVERSE, "%-12s %8s %9s %9s %8s %7s %8s %8s", "", "DONE/S", "DONE",
		  "FAILED/S", "FAILED", "OPEN", "P50", "P99");
	for (int i = 0; i < (int)stats->layer_count; i++) {
		const struct top_layer *layer = &stats->layers[i];
		char p50[DURATION_SIZE], p99[DURATION_SIZE];

		draw_line(3 + i, layer->failed.per_second > 0 ? COLOR_PAIR(PAIR_BAD) : A_NORMAL,
			  "%-12s %8.0f %9" PRIu64 " %9.0f %8" PRIu64 " %7" PRIu64 " %8s %8s",
			  layer->ops->title, layer->completed.per_second, layer->completed.total,
			  layer->failed.per_second, layer->failed.total, layer->open_count,
			  format_latency(p50, layer->p50), format_latency(p99, layer->p99));
	}
}

static void format_row(struct screen_row *output, const struct top_row *row, u64 now,
		       bool is_failure)
{
	u64 age = now > row->time ? now - row->time : 0;

	escape_cell(output->cells[CELL_LAYER], row->layer_name);
	escape_cell(output->cells[CELL_LABEL], row->label);
	escape_cell(output->cells[CELL_DEVICE], row->dev);
	output->subject = row->subject;
	if (is_failure) {
		snprintf(output->cells[CELL_AMOUNT], CELL_SIZE, "%" PRIu64, row->count);
		format_duration(output->cells[CELL_DETAIL], age);
		output->attr = age < 10 * NSEC_PER_SEC ? COLOR_PAIR(PAIR_BAD) : A_NORMAL;
	} else {
		format_duration(output->cells[CELL_AMOUNT], age);
		escape_cell(output->cells[CELL_DETAIL], row->comm);
		output->attr = age >= NSEC_PER_SEC ? COLOR_PAIR(PAIR_WARN) : A_NORMAL;
	}
}

/* Return the next free line.  A subject that does not fit is drawn on lines of its own. */
static int draw_row(const struct screen_row *row, const int widths[CELL_COUNT], int y, int end)
{
	int subject_width = MAX(COLS - AMOUNT_WIDTH - 1, 1);
	const char *subject = row->subject;
	RT_TEXT(line, LINE_SIZE);
	bool fits;

	rt_printf(&line, "%*s ", AMOUNT_WIDTH, row->cells[CELL_AMOUNT]);
	for (int i = CELL_LAYER; i < CELL_COUNT; i++)
		rt_printf(&line, "%-*s ", widths[i], row->cells[i]);
	fits = row->attr == A_REVERSE ||
	       rt_text_get_length(&line) + strlen(subject) <= (size_t)COLS;
	draw_line(y++, row->attr, "%s%s", rt_text_get_string(&line), fits ? subject : "");
	for (; !fits && *subject && y < end; subject += strnlen(subject, subject_width))
		draw_line(y++, row->attr, "%*s %s", AMOUNT_WIDTH, "", subject);
	return y;
}

/* Draw @heading and @list from line @y up to line @end, and return the next free line. */
static int draw_list(const struct top_stats *stats, const struct top_list *list,
		     const struct screen_row *heading, int y, int end)
{
	struct screen_row rows[1 + TOP_ROWS_MAX];
	size_t count = 1 + MIN(list->count, (size_t)MAX(end - y - 1, 0));
	int widths[CELL_COUNT] = {};

	rows[0] = *heading;
	for (size_t i = 1; i < count; i++)
		format_row(&rows[i], &list->rows[i - 1], stats->now, list == &stats->failures);
	for (size_t i = 0; i < count; i++)
		for (int cell = 0; cell < CELL_COUNT; cell++)
			widths[cell] = MAX(widths[cell], (int)strlen(rows[i].cells[cell]));
	for (size_t i = 0; i < count && y < end; i++)
		y = draw_row(&rows[i], widths, y, end);
	if (!list->count)
		draw_line(y++, A_DIM, "   none");
	return y;
}

void screen_draw(const struct top_stats *stats, bool paused)
{
	struct screen_row waits = { { "WAITING", "", "", "DEV", "COMM" }, "WHAT", A_REVERSE };
	struct screen_row failures = { { "FAILED", "", "CAUSE", "DEV", "LAST" },
				       "WHAT",
				       A_REVERSE };
	const struct capture *capture = stats->capture;
	int y = 4 + (int)stats->layer_count;
	/* The failures keep up to half of the lines that are left, at two lines for each. */
	int reserved = MIN((LINES - y) / 2, 3 + 2 * (int)stats->failures.count);
	char hostname[CELL_SIZE];

	erase();
	draw_line(0, capture->gaps ? A_BOLD | COLOR_PAIR(PAIR_BAD) : A_BOLD,
		  "rdmatrace top: %.0f events/s, %" PRIu64 " lost, %s  %s",
		  stats->events.per_second, capture->lost,
		  paused ? "PAUSED (p resumes)" : "q quits, p pauses",
		  escape_cell(hostname, capture->hostname));
	draw_line(1, A_DIM, "%s", stats->notice ?: "");
	draw_layers(stats);
	snprintf(waits.cells[CELL_LABEL], CELL_SIZE, "STATE (%" PRIu64 ")", stats->wait_count);
	y = draw_list(stats, &stats->waits, &waits, y, LINES - reserved);
	draw_list(stats, &stats->failures, &failures, y + 1, LINES);
	refresh();
}
