// SPDX-License-Identifier: GPL-2.0-only
/* top_totals FILE: print the totals and failure rows that `top` would have after that capture. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/top_stats.h"

static struct top_stats stats;
static struct view_set set;

static void begin_capture(void *ctx __attribute__((unused)), const struct capture *capture)
{
	stats.capture = capture;
}

/* Sample after each event, and print each failure as it appears on the screen. */
static void sample_event(void *ctx __attribute__((unused)), const struct origin *origin,
			 const struct rt_event *ev)
{
	static u64 failure_counts[ARRAY_SIZE(stats.layers)];

	top_stats_sample(&stats, &set, origin->time);
	for (unsigned int i = 0; i < set.count; i++)
		for (; failure_counts[i] < stats.layers[i].failed.total; failure_counts[i]++)
			printf("after %s: %s failure\n", rt_get_event_name(ev->kind),
			       set.views[i].ops->name);
}

int main(int argc, char **argv)
{
	static const struct sink sink = { .begin = begin_capture, .event = sample_event };
	static struct sources sources;
	enum status status;

	sources = (struct sources){ .paths = argv + 1, .path_count = argc - 1 };
	expand_sources(&sources);
	view_set_start(&set, &(struct view_targets){ .top = &stats }, &sink, NULL);
	status = read_captures(&sources, &fanout_sink, &set.fanout);
	view_set_finish(&set);
	for (unsigned int i = 0; i < set.count; i++)
		printf("%s done=%" PRIu64 " failed=%" PRIu64 "\n", set.views[i].ops->name,
		       stats.layers[i].completed.total, stats.layers[i].failed.total);
	for (const struct top_row *row = stats.failures.rows;
	     row < stats.failures.rows + stats.failures.count; row++)
		printf("%" PRIu64 " %s %s %s\n", row->count, row->layer_name, row->label,
		       row->subject);
	top_stats_free(&stats);
	return status;
}
