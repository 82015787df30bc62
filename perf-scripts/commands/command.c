// SPDX-License-Identifier: GPL-2.0-only
/* The options and arguments that commands share. */
#include <stdlib.h>

#include "commands/command.h"

enum {
	OPT_FORMAT = 0x7000,
	OPT_LIVE,
	OPT_DURATION,
	OPT_ALL,
	OPT_DATA_PATH,
	OPT_BUFFER,
	OPT_SINCE,
	OPT_UNTIL,
};

#define MAX_DURATION 1e9
#define MIN_BUFFER_KIB 4
#define MAX_BUFFER_KIB (1024 * 1024)

struct parser_context {
	const struct command *command;
	struct invocation *inv;
	struct argp_child children[7];
	unsigned int quoted_count; /* of the arguments after the first "--" */
	bool has_live_option;
};

static enum format parse_format(const char *name, struct argp_state *state)
{
	static const char *const names[] = {
		[FORMAT_TEXT] = "text",
		[FORMAT_JSON] = "json",
		[FORMAT_CSV] = "csv",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return i;
	argp_error(state, "--format is text, json or csv, not '%s'", name);
	return FORMAT_TEXT;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct parser_context *context = state->input;
	struct sources *sources = &context->inv->sources;
	unsigned long kib;
	char *end;

	switch (key) {
	case OPT_FORMAT:
		context->inv->format = parse_format(arg, state);
		return 0;
	case OPT_LIVE:
		sources->live = true;
		return 0;
	case OPT_DURATION:
		sources->duration = strtod(arg, &end);
		if (*end || !(sources->duration > 0 && sources->duration < MAX_DURATION))
			argp_error(state, "--duration is a number of seconds, not '%s'", arg);
		break;
	case OPT_BUFFER:
		kib = strtoul(arg, &end, 10);
		if (*end || kib < MIN_BUFFER_KIB || kib > MAX_BUFFER_KIB)
			argp_error(state, "--buffer is a number of KiB from %d to %d, not '%s'",
				   MIN_BUFFER_KIB, MAX_BUFFER_KIB, arg);
		sources->selection.buffer = kib * 1024;
		break;
	case OPT_ALL:
		sources->selection.all = true;
		break;
	case OPT_DATA_PATH:
		sources->selection.data_path = true;
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	context->has_live_option = true;
	return 0;
}

static error_t parse_file(int key, char *arg, struct argp_state *state)
{
	struct parser_context *context = state->input;
	struct sources *sources = &context->inv->sources;

	switch (key) {
	case ARGP_KEY_ARG:
		sources->paths[sources->path_count++] = arg;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (sources->live && sources->path_count &&
		    sources->path_count == context->quoted_count) {
			sources->program = sources->paths;
			sources->path_count = 0;
		}
		if (sources->live && sources->path_count)
			argp_error(
				state,
				"give capture files or --live, not both; a command goes after --");
		if (!sources->live && !sources->path_count)
			argp_error(state, "give a capture file, or - for standard input");
		if (!sources->live && context->has_live_option)
			argp_error(state,
				   "--duration, --buffer, --all and --data-path require --live");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static error_t parse_window(int key, char *arg, struct argp_state *state)
{
	struct time_window *window = &((struct parser_context *)state->input)->inv->sources.window;

	if (key != OPT_SINCE && key != OPT_UNTIL)
		return ARGP_ERR_UNKNOWN;
	if (!parse_time_bound(arg, window->now, key == OPT_SINCE ? &window->since : &window->until))
		argp_error(
			state,
			"'%s' is not a time: give trace seconds (69.5), a duration before now (90s, 10m, 2h, 1d), or a date and time (2027-01-10T09:30, 09:30:15)",
			arg);
	if (window->since.type == window->until.type && window->since.value > window->until.value)
		argp_error(state, "--since is later than --until");
	return 0;
}

static const struct argp window_argp = {
	.options =
		(const struct argp_option[]){
			{ "since", OPT_SINCE, "TIME", 0,
			  "Omit what ended before TIME: trace seconds (69.5), a duration before now (10m), or a date and time (2027-01-10T09:30)",
			  0 },
			{ "until", OPT_UNTIL, "TIME", 0, "Omit what began after TIME", 0 },
			{},
		},
	.parser = parse_window,
};

static const struct argp format_argp = {
	.options =
		(const struct argp_option[]){
			{ "format", OPT_FORMAT, "FORMAT", 0,
			  "text (the default), json (one object a line) or csv", 0 },
			{},
		},
	.parser = parse_option,
};

static const struct argp files_argp = { .parser = parse_file, .args_doc = "FILE..." };

static const struct argp live_switch_argp = {
	.options =
		(const struct argp_option[]){
			{ "live", OPT_LIVE, NULL, 0,
			  "Trace the running kernel until Ctrl-C, or until the command after -- ends",
			  0 },
			{},
		},
	.parser = parse_option,
};

static const struct argp live_argp = {
	.options =
		(const struct argp_option[]){
			{ "duration", OPT_DURATION, "SECONDS", 0, "Stop after this many seconds",
			  0 },
			{ "buffer", OPT_BUFFER, "KIB", 0,
			  "Kernel buffer for each CPU (default 16384, less with over 16 CPUs)", 0 },
			{ "all", OPT_ALL, NULL, 0, "Also trace optional events, which add detail",
			  0 },
			{ "data-path", OPT_DATA_PATH, NULL, 0,
			  "Also trace the events that fire for each I/O; this slows traffic", 0 },
			{},
		},
	.parser = parse_option,
};

error_t command_forward_settings(int key, char *arg __attribute__((unused)),
				 struct argp_state *state)
{
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = state->input;
	return 0;
}

/* The first child is the command's own parser. */
static error_t set_child_inputs(int key, char *arg __attribute__((unused)),
				struct argp_state *state)
{
	struct parser_context *context = state->input;

	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = context->command->settings;
	for (size_t i = 1; context->children[i].argp; i++)
		state->child_inputs[i] = context;
	return 0;
}

void command_parse(const struct command *command, int argc, char **argv, struct invocation *inv)
{
	struct parser_context context = { .command = command, .inv = inv };
	const struct argp argp = { .parser = set_child_inputs, .children = context.children };
	struct argp_child *child = context.children;
	bool can_be_live = command->access != ACCESS_REPEATED;

	*child++ = (struct argp_child){ .argp = &command->argp };
	if (command->flags & TAKES_FORMAT)
		*child++ = (struct argp_child){ .argp = &format_argp };
	if (command->flags & TAKES_WINDOW)
		*child++ = (struct argp_child){ &window_argp, 0, "Time window:", 19 };
	if (command->flags & TAKES_FILES)
		*child++ = (struct argp_child){ .argp = &files_argp };
	if (command->flags & TAKES_FILES && can_be_live)
		*child++ = (struct argp_child){ &live_switch_argp, 0, "Live capture:", 20 };
	if (command->flags & (TAKES_FILES | ALWAYS_LIVE) && can_be_live)
		*child++ = (struct argp_child){ &live_argp, 0, NULL, 21 };

	for (int i = argc - 1; i > 0; i--)
		if (!strcmp(argv[i], "--"))
			context.quoted_count = argc - 1 - i;
	inv->sources.paths = xcalloc(argc, sizeof(*argv));
	inv->sources.live = command->flags & ALWAYS_LIVE;
	inv->sources.window.now = read_clock_ns(CLOCK_REALTIME);
	argp_err_exit_status = STATUS_ERROR;
	if (argp_parse(&argp, argc, argv, command->flags & RUNS_PROGRAM ? ARGP_IN_ORDER : 0, NULL,
		       &context))
		die("cannot parse the command line");
	inv->sources.access = command->access;
	expand_sources(&inv->sources);
}
