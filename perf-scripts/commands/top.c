// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace top: rates, waits and failures on the running kernel. */
#include <unistd.h>

#include "commands/command.h"
#include "output/top_screen.h"

struct top {
	struct view_set set;
	struct top_stats stats;
	struct top_stats displayed; /* a copy, which is not updated during a pause */
	bool paused;
};

static char *device;

/* Only once tracing has started, so that an error about it stays on the terminal. */
static void open_screen(void *ctx, const struct capture *capture)
{
	struct top *top = ctx;

	top->stats.capture = capture;
	screen_open();
}

static bool update_screen(void *ctx, u64 now)
{
	struct top *top = ctx;
	bool redraw = !top->stats.now || now >= top->stats.now + NSEC_PER_SEC;
	enum screen_request request;

	if (redraw)
		top_stats_sample(&top->stats, &top->set, now);
	if (redraw && !top->paused)
		top->displayed = top->stats;
	while ((request = screen_read_key()) != SCREEN_NOTHING) {
		if (request == SCREEN_QUIT)
			return false;
		top->paused ^= request == SCREEN_PAUSE;
		redraw = true;
	}
	if (redraw)
		screen_draw(&top->displayed, top->paused);
	return true;
}

static int run_top(const struct invocation *inv)
{
	static const struct sink screen_sink = { .begin = open_screen, .tick = update_screen };
	static struct top top;
	struct sources sources = inv->sources;
	struct sink sink = fanout_sink;
	enum status status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		die("top needs a terminal; for a file or a pipe, use conn, mad or smbd with --live");
	sources.selection.device = device;
	sink.quiet = true;
	view_set_start(&top.set, &(struct view_targets){ .top = &top.stats }, &screen_sink, &top);
	status = read_captures(&sources, &sink, &top.set.fanout);
	screen_close();
	view_set_finish(&top.set);
	top_stats_free(&top.stats);
	return status;
}

static error_t parse_option(int key, char *arg, struct argp_state *state __attribute__((unused)))
{
	if (key != 'd')
		return ARGP_ERR_UNKNOWN;
	device = arg;
	return 0;
}

static const struct argp_option options[] = {
	{ "device", 'd', "NAME", 0, "Only this RDMA device", 0 }, {}
};

static const struct command top_command = {
	.name = "top",
	.summary = "Watch rates, waits and failures on the running kernel",
	.rank = 80,
	.flags = ALWAYS_LIVE,
	.argp = {
		.options = options,
		.parser = parse_option,
		.doc = "Show each layer's rate and latency, what is waiting in which state and for how long, "
		       "and the latest failures. It does not show what happened before it started.\v"
		       "Keys: q quits, p pauses.\n\n"
		       "Examples:\n"
		       "  sudo rdmatrace top\n"
		       "  sudo rdmatrace top --device mlx5_0",
	},
	.run = run_top,
};

COMMAND(top_command)
