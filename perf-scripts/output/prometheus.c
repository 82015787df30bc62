// SPDX-License-Identifier: GPL-2.0-only
/* Each run describes its own captures and starts from zero, so counts are gauges. */
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "output/export.h"
#include "output/out.h"

/* Buckets end at 2^N microseconds: from 64 us to 268 s, each four times the last. */
#define FIRST_BUCKET 6
#define LAST_BUCKET 28

void prometheus_print_header(const char *name, const char *type, const char *help)
{
	out_printf("# HELP rdmatrace_%s %s\n# TYPE rdmatrace_%s %s\n", name, help, name, type);
}

/* Print a sample up to the closing brace of its labels.  @host may be NULL. */
static void print_labels(const struct metric *metric, const char *suffix, const char *host,
			 const struct series *series)
{
	out_printf("rdmatrace_%s%s{", metric->name, suffix);
	if (host) {
		out_put_str("host=");
		out_put_quoted(host);
		out_put_char(',');
	}
	out_put_str("device=");
	out_put_quoted(series->scope.device ?: "unknown");
	for (size_t i = 0; i < METRIC_LABELS_MAX && metric->labels[i]; i++)
		out_printf(",%s=\"%s\"", metric->labels[i], series->values[i] ?: "unknown");
}

static void print_series(const struct metric *metric, const char *host, const struct series *series)
{
	const struct histogram *durations = &series->durations;

	if (metric->type == METRIC_COUNT) {
		print_labels(metric, "", host, series);
		out_printf("} %" PRIu64 "\n", series->count);
		return;
	}
	for (unsigned int i = FIRST_BUCKET; i <= LAST_BUCKET; i += 2) {
		print_labels(metric, "_bucket", host, series);
		out_printf(",le=\"%u.%06u\"} %" PRIu64 "\n", (1u << i) / 1000000,
			   (1u << i) % 1000000, histogram_count_below(durations, i));
	}
	print_labels(metric, "_bucket", host, series);
	out_printf(",le=\"+Inf\"} %" PRIu64 "\n", durations->count);
	print_labels(metric, "_sum", host, series);
	out_printf("} %" PRIu64 ".%09" PRIu64 "\n", durations->sum / NSEC_PER_SEC,
		   durations->sum % NSEC_PER_SEC);
	print_labels(metric, "_count", host, series);
	out_printf("} %" PRIu64 "\n", durations->count);
}

/* @host_names is indexed by capture, and holds NULL if samples have no host label. */
static void print_metric(const struct metrics *metrics, const struct metric *metric,
			 const char *const *host_names)
{
	const struct series *series = metrics_get_first_series(metrics, metric);

	if (series)
		prometheus_print_header(metric->name,
					metric->type == METRIC_COUNT ? "gauge" : "histogram",
					metric->help);
	for (; series; series = STAILQ_NEXT(series, link))
		print_series(metric, host_names[series->scope.capture->index], series);
}

static void print_capture_metrics(const struct named_capture *captures, size_t count,
				  bool label_hosts)
{
	static const struct {
		const char *name, *help;
	} gauges[] = {
		{ "capture_seconds", "How long the capture is known to have run." },
		{ "capture_events", "Events that were read." },
		{ "capture_lost_events", "Events known to be missing." },
		{ "capture_complete", "0 if events were lost or the file was cut short, else 1." },
	};

	for (size_t gauge = 0; gauge < ARRAY_SIZE(gauges); gauge++) {
		prometheus_print_header(gauges[gauge].name, "gauge", gauges[gauge].help);
		for (size_t i = 0; i < count; i++) {
			const struct capture *capture = captures[i].capture;
			u64 duration = MAX(
				get_interval(capture->recorded_from, capture->recorded_until), 0);
			u64 values[] = { duration / NSEC_PER_SEC, capture->events, capture->lost,
					 !capture->loss_reasons };

			out_printf("rdmatrace_%s", gauges[gauge].name);
			if (label_hosts) {
				out_put_str("{host=");
				out_put_quoted(captures[i].name);
				out_put_char('}');
			}
			out_printf(" %" PRIu64, values[gauge]);
			if (!gauge)
				out_printf(".%03" PRIu64, duration / NSEC_PER_MSEC % 1000);
			out_put_char('\n');
		}
	}
}

void prometheus_print(const struct view_set *set, const struct named_capture *captures,
		      size_t count, bool label_hosts)
{
	const char **host_names;

	if (!count)
		return;
	host_names = xcalloc(captures[count - 1].capture->index + 1, sizeof(*host_names));
	for (size_t i = 0; label_hosts && i < count; i++)
		host_names[captures[i].capture->index] = captures[i].name;
	print_capture_metrics(captures, count, label_hosts);
	for (const struct view *view = set->views; view < set->views + set->count; view++)
		for (size_t i = 0; i < view->ops->metric_count; i++)
			print_metric(view->targets.metrics, &view->ops->metrics[i], host_names);
	free(host_names);
}
