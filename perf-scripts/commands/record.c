// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace record */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands/command.h"
#include "input/interrupt.h"
#include "input/live/child.h"

/* The most that a crash of the machine loses of a quiet capture, page cache aside. */
#define FLUSH_MS 250

static struct settings {
	const char *path, *device;
	char **program;
	bool force;
} settings = { .path = "rdmatrace.data" };

struct output {
	FILE *file;
	int error;
	u64 size;
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case 'o':
		settings.path = arg;
		return 0;
	case 'd':
		settings.device = arg;
		return 0;
	case 'f':
		settings.force = true;
		return 0;
	case ARGP_KEY_ARGS:
		settings.program = state->argv + state->next;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static bool is_output_stdout(void)
{
	return !strcmp(settings.path, "-");
}

static void check_output_path(void)
{
	struct stat st;

	if (is_output_stdout() && isatty(STDOUT_FILENO))
		die("a capture is not text; send standard output to a file or a pipe");
	if (!is_output_stdout() && !settings.force && !stat(settings.path, &st) &&
	    S_ISREG(st.st_mode))
		die("%s exists; name another with -o, or replace it with --force", settings.path);
}

/* An existing file keeps its content until reset_file(). */
static FILE *open_output(bool *created)
{
	FILE *file;
	int fd;

	if (is_output_stdout())
		return fdopen(STDOUT_FILENO, "w");
	fd = open(settings.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	*created = fd >= 0;
	if (fd < 0 && errno == EEXIST) {
		check_output_path();
		fd = open(settings.path, O_WRONLY | O_CLOEXEC);
	}
	file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!file)
		die("cannot write %s: %m", settings.path);
	return file;
}

static void set_output_error(struct output *output)
{
	if (!output->error && settings.program)
		log_notice("cannot write %s: %m; waiting for %s, which keeps running",
			   settings.path, settings.program[0]);
	output->error = output->error ?: errno;
}

/* Empty a regular file, and make it private to the user behind sudo: reports need no privilege. */
static void reset_file(struct output *output)
{
	const char *uid = getenv("SUDO_UID"), *gid = getenv("SUDO_GID");
	int fd = fileno(output->file);
	struct stat st;

	if (is_output_stdout() || fstat(fd, &st) || !S_ISREG(st.st_mode))
		return;
	if (ftruncate(fd, 0))
		set_output_error(output);
	if (fchmod(fd, 0600))
		log_notice("cannot set the mode of %s to 0600: %m", settings.path);
	if (uid && gid && fchown(fd, strtoul(uid, NULL, 10), strtoul(gid, NULL, 10)))
		log_notice("cannot change the owner of %s: %m", settings.path);
}

static void write_output(void *ctx, const void *bytes, size_t size)
{
	struct output *output = ctx;

	if (!output->error && fwrite(bytes, 1, size, output->file) != size)
		set_output_error(output);
	output->size += size;
}

/* Until the child exits, a signal arrives or @duration is over; without a child, or a write fails. */
static void record_events(struct recorder *recorder, struct output *output, struct child *child,
			  double duration)
{
	while (!child_has_ended(recorder, child)) {
		if (recorder_should_stop(recorder, duration) || (output->error && !child->pid))
			return;
		recorder_poll(recorder);
		if (!output->error && fflush(output->file))
			set_output_error(output);
		if (!is_output_stdout() && isatty(STDERR_FILENO) && !child->argv)
			log_progress("%" PRIu64 " events, %" PRIu64 " lost", recorder->event_count,
				     recorder->lost_count);
		recorder_wait(recorder, child_get_wake_fd(child), FLUSH_MS);
	}
}

/* The header is held in memory, so that an old capture survives if the program cannot be run. */
static void start_recording(struct recorder *recorder, struct output *output, struct child *child,
			    double duration)
{
	bool created = false;
	FILE *file = open_output(&created);
	size_t header_size;
	char *header;

	output->file = open_memstream(&header, &header_size);
	if (!file || !output->file)
		die("cannot write %s: %m", settings.path);
	recorder_start(recorder, write_output, output);
	log_notice("recording %zu events to %s%s", recorder->events.count,
		   is_output_stdout() ? "standard output" : settings.path,
		   settings.program || duration ? "" : "; Ctrl-C to stop");
	if (!child_start(recorder, child, is_output_stdout())) {
		if (created)
			unlink(settings.path);
		exit(STATUS_ERROR);
	}
	if (fclose(output->file) || output->error)
		die("out of memory");
	*output = (struct output){ .file = file };
	reset_file(output);
	write_output(output, header, header_size);
	free(header);
}

static enum status log_summary(const struct recorder *recorder, const struct output *output)
{
	bool has_lost = recorder->lost_count || recorder->lost_uncounted;

	if (output->error)
		die("cannot write %s: %s; the events before that can be read", settings.path,
		    strerror(output->error));
	if (!recorder->events.count)
		die("this kernel has no RDMA events; load the modules: modprobe -a rdma_ucm ib_umad");
	log_notice("captured %" PRIu64 " events (%.1f MB), lost %" PRIu64 "%s",
		   recorder->event_count, output->size / 1e6, recorder->lost_count,
		   recorder->lost_uncounted ? " or more" : "");
	if (recorder->missed_count)
		log_notice("the kernel missed %" PRIu64 " probe hits", recorder->missed_count);
	if (recorder->lost_count > recorder->missed_count || recorder->lost_uncounted)
		log_notice("to lose none, give a larger --buffer or a faster disk");
	if (recorder->gap_count)
		log_notice("the capture has a gap where a module, CPU or iWARP device was added");
	if (!is_output_stdout())
		log_notice("next: rdmatrace why %s", settings.path);
	return has_lost || recorder->gap_count ? STATUS_INCOMPLETE : STATUS_OK;
}

static int run_record(const struct invocation *invocation)
{
	struct selection selection = invocation->sources.selection;
	double duration = invocation->sources.duration;
	struct child child = { .argv = settings.program };
	struct recorder *recorder;
	struct output output = {};
	enum status status;

	selection.device = settings.device;
	check_output_path();
	recorder = recorder_open(&selection);
	catch_interrupts();
	start_recording(recorder, &output, &child, duration);
	record_events(recorder, &output, &child, duration);
	child_stop_recording(recorder, &child);
	if (fclose(output.file) && !output.error)
		output.error = errno;
	status = log_summary(recorder, &output);
	recorder_free(recorder);
	return status;
}

static const struct argp_option options[] = {
	{ "output", 'o', "FILE", 0, "Write FILE (rdmatrace.data); - is standard output", 0 },
	{ "force", 'f', NULL, 0, "Replace FILE if it exists", 0 },
	{ "device", 'd', "NAME", 0, "Trace only this RDMA device", 0 },
	{},
};

static const struct command record = {
	.name = "record",
	.summary = "Capture the RDMA events that the running kernel has",
	.rank = 10,
	.flags = ALWAYS_LIVE | RUNS_PROGRAM,
	.argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "[-- COMMAND...]",
		.doc = "Capture the whole machine's RDMA events, until COMMAND ends or Ctrl-C. "
		       "If --duration or Ctrl-C comes first, COMMAND gets SIGTERM. "
		       "Needs root. perf script can read the file too.\v"
		       "Examples:\n"
		       "  sudo rdmatrace record\n"
		       "  sudo rdmatrace record -o mount.data -- mount -o rdma //nas/share /mnt\n"
		       "  sudo rdmatrace record -d mlx5_0 --duration 60 -o $(hostname).data",
	},
	.run = run_record,
};

COMMAND(record)
