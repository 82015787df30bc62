// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace monitor: one live capture feeds the log, the history and the metrics. */
#include <errno.h>
#include <glob.h>
#include <stdckdint.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "analysis/finding_stream.h"
#include "commands/command.h"
#include "input/interrupt.h"
#include "input/live/history_writer.h"
#include "input/live/pause.h"
#include "output/finding_log.h"
#include "output/findings.h"
#include "output/monitor_metrics.h"

#define TICK_MS 250
#define METRICS_INTERVAL_NS (9 * NSEC_PER_SEC)
#define MIN_HISTORY_SIZE (4 * MIB)

/* The rings stay locked in memory for good, so they are smaller than those of `record`. */
#define RING_SIZE_MIN (512 * KIB)
#define RING_SIZE_MAX (2 * MIB)
#define TOTAL_RING_SIZE (16 * MIB)

enum {
	OPT_DIRECTORY = 0x100,
	OPT_MAX_SIZE,
	OPT_PROMETHEUS,
	OPT_PAUSE,
};

static struct settings {
	const char *directory, *metrics_path;
	u64 max_size;
	char **program;
	bool pause;
} settings = { .directory = "/var/lib/rdmatrace", .max_size = 256 * MIB };

struct monitor {
	struct history_writer history;
	struct finding_log log;
	struct monitor_metrics metrics;
	u64 metrics_due_time;
	int metrics_error; /* the errno of the last write, or 0 */
	bool must_restart; /* the capture ended for a pause or at a limit */
};

static u64 parse_size(const char *text, struct argp_state *state)
{
	static const char units[] = "KMGT";
	char *end;
	u64 size = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, *end) : NULL;

	if (*text < '0' || *text > '9' || end[!!unit] ||
	    ckd_mul(&size, size, unit ? 1ULL << 10 * (unit - units + 1) : 1) || size > INT64_MAX ||
	    size < MIN_HISTORY_SIZE)
		argp_error(state,
			   "--max-size is a size of at least %luM, such as 500M or 2G, not '%s'",
			   MIN_HISTORY_SIZE / MIB, text);
	return size;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	switch (key) {
	case OPT_DIRECTORY:
		settings.directory = arg;
		return 0;
	case OPT_MAX_SIZE:
		settings.max_size = parse_size(arg, state);
		return 0;
	case OPT_PROMETHEUS:
		settings.metrics_path = arg;
		return 0;
	case OPT_PAUSE:
		settings.pause = true;
		return 0;
	case ARGP_KEY_ARGS:
		settings.program = state->argv + state->next;
		return 0;
	case ARGP_KEY_SUCCESS:
		if (settings.pause != !!settings.program)
			argp_error(state, "--pause and a COMMAND go together");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static void update_metrics(struct monitor *monitor)
{
	struct monitor_metrics *metrics = &monitor->metrics;
	bool is_writable = monitor->history.file;
	u64 now = read_monotonic_ns();
	int error;

	if (!settings.metrics_path ||
	    (now < monitor->metrics_due_time && is_writable == metrics->is_history_writable))
		return;
	monitor->metrics_due_time = now + METRICS_INTERVAL_NS;
	metrics->history_size = monitor->history.retention.total_size;
	metrics->history_error_count = monitor->history.error_count;
	metrics->is_history_writable = is_writable;
	error = monitor_metrics_write(metrics, settings.metrics_path);
	if (error && !monitor->metrics_error)
		log_notice("cannot write %s: %s", settings.metrics_path, strerror(error));
	monitor->metrics_error = error;
}

static void handle_batch(void *ctx, struct findings *batch, u64 now)
{
	struct monitor *monitor = ctx;

	for (size_t i = 0; batch && i < batch->sorted_count; i++) {
		finding_counters_add(&monitor->metrics.counters, batch->sorted[i]);
		if (batch->sorted[i]->cause->severity == SEVERITY_FAILED)
			history_writer_mark_failure(&monitor->history, batch->sorted[i]->first);
	}
	if (batch && (batch->sorted_count || batch->has_limitation))
		monitor->metrics_due_time = 0;
	update_metrics(monitor);
	finding_log_update(&monitor->log, batch, now);
}

static void handle_begin(void *ctx, const struct capture *capture)
{
	struct monitor *monitor = ctx;

	monitor->metrics.capture = capture;
	monitor->metrics_due_time = 0;
	monitor->log.omits_notes = false;
	log_notice("tracing; the history is in %s", settings.directory);
}

static bool accepts_event(void *ctx __attribute__((unused)),
			  const struct capture *capture __attribute__((unused)), enum rt_kind kind)
{
	return kind == RT_RDMATRACE_DEVICE;
}

static void handle_event(void *ctx, const struct origin *origin __attribute__((unused)),
			 const struct rt_event *event)
{
	struct monitor *monitor = ctx;
	glob_t ports = {};
	char *pattern;

	if (event->kind != RT_RDMATRACE_DEVICE)
		return;
	pattern = xasprintf("/sys/class/infiniband/%s/ports/*", event->dev);
	glob(pattern, GLOB_NOSORT, NULL, &ports);
	finding_counters_add_device(&monitor->metrics.counters, event->dev, ports.gl_pathc);
	monitor->metrics_due_time = 0;
	globfree(&ports);
	free(pattern);
}

static void handle_loss(void *ctx, const struct loss *loss)
{
	struct monitor *monitor = ctx;

	monitor->metrics.lost_count += loss->count;
	monitor->metrics.gap_count++;
	monitor->must_restart |= loss->reason == LOSS_LIMIT;
}

static bool handle_tick(void *ctx, u64 now __attribute__((unused)))
{
	struct monitor *monitor = ctx;

	monitor->must_restart = pause_is_requested(monitor->history.retention.directory_fd);
	return !monitor->must_restart;
}

/* The closing notes of a capture are advice to whoever recorded it. */
static void handle_end(void *ctx, const struct capture *capture __attribute__((unused)))
{
	struct monitor *monitor = ctx;

	monitor->log.omits_notes = true;
	monitor->metrics.capture = NULL;
}

static enum status run_capture(struct monitor *monitor, const struct sources *sources)
{
	static const struct sink monitor_sink = {
		.begin = handle_begin,
		.accepts_event = accepts_event,
		.event = handle_event,
		.loss = handle_loss,
		.tick = handle_tick,
		.end = handle_end,
	};
	struct finding_stream stream = { .deliver = handle_batch,
					 .ctx = monitor,
					 .delivers_at_end = true };
	struct sink sink = fanout_sink;
	struct fanout fanout = {};
	enum status status;

	sink.quiet = true;
	sink.tick_ms = TICK_MS;
	monitor->must_restart = false;
	fanout_add(&fanout, &monitor_sink, monitor);
	finding_stream_attach(&stream, &fanout);
	status = read_capture(sources, 0, &sink, &fanout);
	finding_log_flush(&monitor->log);
	monitor->metrics_due_time = 0;
	update_metrics(monitor);
	return status;
}

/* Returns false if a signal came instead. */
static bool wait_while_paused(struct monitor *monitor)
{
	int directory_fd = monitor->history.retention.directory_fd;

	pause_set_tracing(directory_fd, true);
	for (bool is_logged = false; pause_is_requested(directory_fd) && !is_interrupted();
	     is_logged = true) {
		pause_set_tracing(directory_fd, false);
		if (!is_logged)
			log_notice("paused; the history has a gap until the command ends");
		monitor->metrics.gap_count += !is_logged;
		update_metrics(monitor);
		poll_interruptibly(NULL, 0, TICK_MS);
		if (!pause_is_requested(directory_fd))
			pause_set_tracing(directory_fd, true);
	}
	return !is_interrupted();
}

static _Noreturn void run_paused_program(void)
{
	pause_request(settings.directory);
	execvp(settings.program[0], settings.program);
	die("cannot run %s: %m", settings.program[0]);
}

static int run_monitor(const struct invocation *invocation)
{
	static struct monitor monitor = { .must_restart = true };
	struct sources sources = invocation->sources;
	enum status status = STATUS_OK;

	if (settings.pause)
		run_paused_program();
	sources.history = &monitor.history;
	sources.selection.low_overhead = true;
	if (!sources.selection.buffer)
		sources.selection.buffer =
			MAX(RING_SIZE_MIN, MIN(RING_SIZE_MAX, TOTAL_RING_SIZE / get_nprocs()));
	retention_open(&monitor.history.retention, settings.directory, settings.max_size);
	finding_counters_init(&monitor.metrics.counters);
	monitor.metrics.start_date = read_clock_ns(CLOCK_REALTIME);
	update_metrics(&monitor);
	if (monitor.metrics_error && monitor.metrics_error != ENOSPC &&
	    monitor.metrics_error != EDQUOT)
		return STATUS_ERROR;
	out_ignore_errors();
	if (invocation->format != FORMAT_TEXT)
		monitor.log.table = findings_open_log_table(invocation->format);
	catch_interrupts();
	while (monitor.must_restart && wait_while_paused(&monitor))
		status = run_capture(&monitor, &sources);
	if (monitor.log.table)
		table_close(monitor.log.table);
	finding_counters_free(&monitor.metrics.counters);
	retention_close(&monitor.history.retention);
	return status == STATUS_ERROR ? STATUS_ERROR : STATUS_OK;
}

static const struct argp_option options[] = {
	{ "directory", OPT_DIRECTORY, "DIR", 0, "Keep the history in DIR (/var/lib/rdmatrace)", 0 },
	{ "max-size", OPT_MAX_SIZE, "SIZE", 0, "Limit the history to SIZE (256M)", 0 },
	{ "prometheus", OPT_PROMETHEUS, "FILE", 0,
	  "Write counters to FILE, for node_exporter's textfile collector", 0 },
	{ "pause", OPT_PAUSE, NULL, 0,
	  "Make the running monitor release the RDMA modules while COMMAND runs", 0 },
	{},
};

static const struct command monitor_command = {
	.name = "monitor",
	.summary = "Run permanently: log findings, keep a history, write metrics",
	.rank = 25,
	.flags = ALWAYS_LIVE | TAKES_FORMAT | RUNS_PROGRAM,
	.argp = {
		.options = options,
		.parser = parse_option,
		.args_doc = "\n--pause -- COMMAND...",
		.doc = "Trace the machine until SIGTERM or Ctrl-C. Log each finding as it happens, "
		       "on one line, and keep the events as captures, for `rdmatrace why DIR`. "
		       "Needs root. The default --buffer is 2048, less with over 8 CPUs.\v"
		       "Examples:\n"
		       "  sudo rdmatrace monitor\n"
		       "  sudo rdmatrace monitor --max-size 1G --prometheus rdmatrace.prom\n"
		       "  sudo rdmatrace monitor --pause -- /etc/init.d/openibd restart",
	},
	.run = run_monitor,
};

COMMAND(monitor_command)
