// SPDX-License-Identifier: GPL-2.0-only
/*
 * stream FILE [MILLISECONDS]: replay a capture with the ticks of a live one, and then that much
 * idle time.  Prints a line for each finding that is delivered: severity, cause, count, and the
 * milliseconds since its last occurrence or "end".  With $UNCORRELATED, each layer's findings stay
 * separate; with $NO_TICKS, all are delivered at the end.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/analyzer.h"
#include "analysis/finding_stream.h"

#define TICK_NS (250 * NSEC_PER_MSEC)

static u64 tick_time, idle_ns;
static bool has_ended;

typeof(correlate_findings) __real_correlate_findings, __wrap_correlate_findings;

void __wrap_correlate_findings(struct findings *findings)
{
	if (getenv("UNCORRELATED"))
		findings_sort(findings);
	else
		__real_correlate_findings(findings);
}

static void print_batch(void *ctx __attribute__((unused)), struct findings *batch, u64 now)
{
	for (size_t i = 0; batch && i < batch->sorted_count; i++) {
		const struct finding *finding = batch->sorted[i];

		printf("%s %s %" PRIu64, get_severity_name(finding->cause->severity),
		       finding->cause->name, finding->count);
		if (has_ended)
			puts(" end");
		else
			printf(" %" PRIu64 "\n", (now - finding->last) / NSEC_PER_MSEC);
	}
}

static void tick_until(void *fanout, u64 time)
{
	for (tick_time = tick_time ?: time; tick_time + TICK_NS <= time; tick_time += TICK_NS)
		fanout_sink.tick(fanout, tick_time + TICK_NS);
}

static void handle_event(void *fanout, const struct origin *origin, const struct rt_event *event)
{
	tick_until(fanout, origin->time);
	fanout_sink.event(fanout, origin, event);
}

static void handle_end(void *fanout, const struct capture *capture)
{
	tick_until(fanout, capture->recorded_until + idle_ns);
	has_ended = true;
	fanout_sink.end(fanout, capture);
}

int main(int argc, char **argv)
{
	static struct sources sources = { .path_count = 1, .access = ACCESS_REPEATED };
	struct finding_stream stream = { .deliver = print_batch, .delivers_at_end = true };
	struct sink sink = fanout_sink;
	struct fanout fanout = {};

	if (argc != 2 && argc != 3)
		die("usage: stream FILE [MILLISECONDS]");
	idle_ns = strtoul(argv[2] ?: "0", NULL, 10) * NSEC_PER_MSEC;
	sources.paths = argv + 1;
	expand_sources(&sources);
	if (!getenv("NO_TICKS")) {
		sink.event = handle_event;
		sink.end = handle_end;
	}
	sink.quiet = true;
	finding_stream_attach(&stream, &fanout);
	return read_capture(&sources, 0, &sink, &fanout) == STATUS_ERROR;
}
