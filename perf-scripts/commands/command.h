/* SPDX-License-Identifier: GPL-2.0-only */
/* How a subcommand registers, and what the shared command line gives it. */
#ifndef COMMANDS_COMMAND_H
#define COMMANDS_COMMAND_H

#include <argp.h>

#include "input/capture.h"
#include "output/table.h"

/* The shared options and arguments that a command takes. */
enum command_flags {
	TAKES_FILES = 1 << 0,  /* FILE..., or --live instead */
	TAKES_FORMAT = 1 << 1, /* --format */
	ALWAYS_LIVE = 1 << 2,  /* --live is implied */
	RUNS_PROGRAM = 1 << 3, /* options end at the first argument */
	TAKES_WINDOW = 1 << 4, /* --since and --until */
};

struct invocation {
	struct sources sources; /* for read_captures() */
	enum format format;
};

/*
 * @argp holds the command's own options and may have children.  Its doc is
 * "What it does.\vExamples:\n  ...".  Its parser sees each argument before the
 * file list does, and returns ARGP_ERR_UNKNOWN to pass one on.
 */
struct command {
	const char *name;
	const char *summary; /* one line, for rdmatrace --help */
	int rank;	     /* sort key in that list */
	unsigned int flags;
	enum source_access access;
	struct argp argp;
	void *settings;				  /* the parser's state->input */
	int (*run)(const struct invocation *inv); /* returns an enum status */
};

void command_register(const struct command *command);

/* The parser of a command with no option of its own: passes @settings to its first child. */
error_t command_forward_settings(int key, char *arg, struct argp_state *state);

/* Exits on --help and on a usage error. */
void command_parse(const struct command *command, int argc, char **argv, struct invocation *inv);

#define COMMAND(command)                                                  \
	static void __attribute__((constructor)) register_##command(void) \
	{                                                                 \
		command_register(&(command));                             \
	}

#endif
