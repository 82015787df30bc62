// SPDX-License-Identifier: GPL-2.0-only
/* Finds the subcommand and runs it. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "commands/command.h"

/* By rank. */
static const struct command **commands;
static size_t command_count;

void command_register(const struct command *command)
{
	size_t i = command_count++;

	commands = xreallocarray(commands, command_count, sizeof(const struct command *));
	for (; i && commands[i - 1]->rank > command->rank; i--)
		commands[i] = commands[i - 1];
	commands[i] = command;
}

static void print_help(FILE *stream)
{
	fputs("Usage: rdmatrace COMMAND [OPTION...] [FILE...]\n"
	      "Report which RDMA connection failed, who rejected it, why, and how long it took.\n"
	      "\nCommands:\n",
	      stream);
	for (size_t i = 0; i < command_count; i++)
		fprintf(stream, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\nA FILE is a perf.data, a trace.dat or the text of a trace, compressed or not,\n"
	      "or an archive or directory of those; - is standard input.  Give a capture\n"
	      "from each host to see both endpoints of a connection.\n"
	      "\nExamples:\n"
	      "  sudo rdmatrace record -- nvme connect -t rdma -a 192.0.2.2 -n disk1\n"
	      "  rdmatrace why rdmatrace.data\n"
	      "  rdmatrace conn --format json client.data server.data\n"
	      "  rdmatrace why --help\n"
	      "\nExit status:\n"
	      "  0  the report is complete\n"
	      "  1  `why` found a failure or a warning\n"
	      "  2  a usage error, unreadable input, or output that could not be written\n"
	      "  3  a capture is partial, or `why` cannot tell whether something failed\n",
	      stream);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < command_count; i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	die("'%s' is not a command; rdmatrace --help lists them", name);
}

/* Help goes through stdio, and argp exits by itself. */
static void check_help_written(void)
{
	if (fflush(stdout) || ferror(stdout)) {
		log_notice("cannot write to standard output: %m");
		_exit(STATUS_ERROR);
	}
}

int main(int argc, char **argv)
{
	static struct invocation inv;
	static char title[64];
	const struct command *command;
	int status;

	atexit(check_help_written);
	/* Going over the file size limit is then a failed write, like a full disk. */
	signal(SIGXFSZ, SIG_IGN);

	if (argc < 2) {
		print_help(stderr);
		return STATUS_ERROR;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts("rdmatrace " VERSION);
		return STATUS_OK;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		if (argc == 2) {
			print_help(stdout);
			return STATUS_OK;
		}
		argv[1] = argv[2];
		argv[2] = "--help";
	}

	command = find_command(argv[1]);
	snprintf(title, sizeof(title), "rdmatrace %s", command->name);
	argv[1] = title;
	command_parse(command, argc - 1, argv + 1, &inv);
	status = command->run(&inv);
	out_flush();
	return status;
}
