// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace export: every layer's records, for another program. */
#include <stdlib.h>

#include "analysis/hosts.h"
#include "commands/command.h"
#include "output/export.h"

static enum {
	TO_NOTHING,
	TO_PERFETTO,
	TO_PROMETHEUS
} export_format;

struct capture_list {
	struct hosts *hosts;
	struct named_capture *captures;
	size_t count;
};

static void add_capture(void *ctx, const struct capture *capture)
{
	struct capture_list *list = ctx;

	hosts_begin(list->hosts, capture);
	list->captures[list->count++].capture = capture;
}

static int run_export(const struct invocation *inv)
{
	static const struct sink sink = { .begin = add_capture };
	struct capture_list list = {
		.hosts = hosts_create(),
		.captures = xcalloc(inv->sources.count + 1, sizeof(*list.captures)),
	};
	struct view_targets targets = {};
	struct view_set set;
	enum status status;

	if (export_format == TO_PERFETTO)
		targets.timeline = perfetto_open(&set, inv->sources.count);
	else
		targets.metrics = metrics_create();
	view_set_start(&set, &targets, &sink, &list);
	status = read_captures(&inv->sources, &fanout_sink, &set.fanout);
	view_set_finish(&set);

	for (size_t i = 0; i < list.count; i++) {
		const struct capture *capture = list.captures[i].capture;
		const char *name = hosts_get(list.hosts, capture)->name;

		/* The recordings of one history share a name, but each needs its own series. */
		list.captures[i].name =
			i && name == hosts_get(list.hosts, list.captures[i - 1].capture)->name
				? capture->path
				: name;
	}
	if (targets.timeline) {
		perfetto_close(targets.timeline, list.captures, list.count);
	} else {
		prometheus_print(&set, list.captures, list.count, inv->sources.count > 1);
		metrics_free(targets.metrics);
	}
	hosts_free(list.hosts);
	free(list.captures);
	return status;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	if (key == 't' && !strcmp(arg, "perfetto"))
		export_format = TO_PERFETTO;
	else if (key == 't' && !strcmp(arg, "prometheus"))
		export_format = TO_PROMETHEUS;
	else if (key == 't' || (key == ARGP_KEY_END && !export_format))
		argp_error(state, "choose --to perfetto or --to prometheus");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp_option options[] = {
	{ "to", 't', "perfetto|prometheus", 0, "The format to write to standard output", 0 }, {}
};

static const struct command export_command = {
	.name = "export",
	.summary = "Write a Perfetto timeline or Prometheus metrics",
	.rank = 90,
	.flags = TAKES_FILES,
	.argp = {
		.options = options,
		.parser = parse_option,
		.doc = "Write a timeline that Perfetto opens, with a track for each connection and socket, "
		       "or metrics for node_exporter's textfile collector.\v"
		       "Examples:\n"
		       "  rdmatrace export --to perfetto client.data server.data >timeline.json\n"
		       "  sudo rdmatrace export --to prometheus --live --duration 60 >rdma.tmp\n"
		       "  [ $? -eq 2 ] || mv rdma.tmp rdma.prom",
	},
	.run = run_export,
};

COMMAND(export_command)
