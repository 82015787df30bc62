// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "analysis/analyzer.h"
#include "output/export.h"
#include "output/monitor_metrics.h"
#include "output/out.h"

static void print_port(const struct finding_counters *counters, const struct port_counters *port)
{
	for (size_t i = 0; i < counters->cause_count; i++) {
		out_printf("rdmatrace_findings_total{cause=\"%s\",severity=\"%s\",device=",
			   counters->causes[i]->name,
			   get_severity_name(counters->causes[i]->severity));
		out_put_quoted(*port->device ? port->device : "unknown");
		out_printf(port->port ? ",port=\"%u\"" : ",port=\"unknown\"", port->port);
		out_printf("} %" PRIu64 "\n", port->is_hidden ? 0 : port->counts[i]);
	}
}

static void print_layer(const char *name, const struct coverage_subject *subjects,
			const struct capture *capture)
{
	struct findings *notes = findings_create(1);

	if (subjects && capture)
		coverage_check(notes, subjects, capture);
	if (subjects)
		out_printf("rdmatrace_monitor_layer_visible{layer=\"%s\"} %d\n", name,
			   capture && !notes->has_limitation &&
				   !findings_has_note(notes, NOTE_NOT_TRACED));
	findings_free(notes);
}

static void print_metrics(void *ctx)
{
	const struct monitor_metrics *metrics = ctx;
	const struct {
		const char *name, *type, *help;
		u64 value;
	} health[] = {
		{ "monitor_lost_events_total", "counter", "Events known to be missing.",
		  metrics->lost_count },
		{ "monitor_gaps_total", "counter", "Intervals in which events may be missing.",
		  metrics->gap_count },
		{ "monitor_history_errors_total", "counter",
		  "History files that could not be created or completed.",
		  metrics->history_error_count },
		{ "monitor_history_writable", "gauge", "1 if events reach the history, else 0.",
		  metrics->is_history_writable },
		{ "monitor_history_bytes", "gauge", "The size of the history.",
		  metrics->history_size },
		{ "monitor_start_time_seconds", "gauge", "When the monitor started, in Unix time.",
		  metrics->start_date / NSEC_PER_SEC },
		{ "monitor_last_update_time_seconds", "gauge",
		  "When this file was written, in Unix time.",
		  read_clock_ns(CLOCK_REALTIME) / NSEC_PER_SEC },
	};

	prometheus_print_header("findings_total", "counter",
				"Occurrences of each cause since the monitor started.");
	for (size_t i = 0; i < metrics->counters.port_count; i++)
		print_port(&metrics->counters, &metrics->counters.ports[i]);
	for (size_t i = 0; i < ARRAY_SIZE(health); i++) {
		prometheus_print_header(health[i].name, health[i].type, health[i].help);
		out_printf("rdmatrace_%s %" PRIu64 "\n", health[i].name, health[i].value);
	}
	prometheus_print_header("monitor_layer_visible", "gauge",
				"1 if the events that show a layer's failures are traced, else 0.");
#define PRINT_LAYER(layer) print_layer(#layer, layer##_analyzer.coverage, metrics->capture);
	FOR_EACH_LAYER(PRINT_LAYER)
}

static int write_file(struct monitor_metrics *metrics, const char *path)
{
	int fd, error;

	/* Other users may write to the collector's directory, so no existing file is opened. */
	unlink(path);
	fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return errno;
	error = fchmod(fd, 0644) ? errno : out_print_to_fd(fd, print_metrics, metrics);
	return close(fd) ? errno : error;
}

int monitor_metrics_write(struct monitor_metrics *metrics, const char *path)
{
	char *temporary_path = xasprintf("%s.tmp", path);
	int error = write_file(metrics, temporary_path);

	if (!error && rename(temporary_path, path))
		error = errno;
	if (error)
		unlink(temporary_path);
	for (size_t i = 0; !error && i < metrics->counters.port_count; i++)
		metrics->counters.ports[i].is_hidden = false;
	free(temporary_path);
	return error;
}
