// SPDX-License-Identifier: GPL-2.0-only
/*
 * partial ROUNDS FILE: run the analysis of `why` on FILE, and then ROUNDS times for each way in
 * which a capture can be partial.  Prints "WAY SEED STATUS CAUSE..." for each run, with the causes
 * whose severity is not unknown.  Those of the whole capture include the consequences that are
 * reported as another finding's evidence.  The linker sends two functions' calls to wrappers here.
 */
#include <stdio.h>
#include <stdlib.h>

#include "analysis/analyzer.h"
#include "analysis/diagnosis.h"
#include "input/reader.h"

enum way {
	WHOLE,
	ONE_TASK,
	ONE_CPU,
	SAMPLED,
	OVERWRITTEN,
	OVERFLOW,
	LATE_CPU,
	LATE_MODULE,
	SKIPPED_LINE,
	TRUNCATED,
	LIMIT,
	WAY_COUNT
};

static const struct {
	const char *name;
	enum loss_reason reason;
} ways[WAY_COUNT] = {
	[WHOLE] = { "whole", LOSS_REASON_COUNT },
	[ONE_TASK] = { "one-task", LOSS_TASK_SUBSET },
	[ONE_CPU] = { "one-cpu", LOSS_CPU_SUBSET },
	[SAMPLED] = { "sampled", LOSS_SAMPLED },
	[OVERWRITTEN] = { "overwritten", LOSS_OVERWRITTEN },
	[OVERFLOW] = { "overflow", LOSS_OVERFLOW },
	[LATE_CPU] = { "late-cpu", LOSS_LATE_CPU },
	[LATE_MODULE] = { "late-module", LOSS_LATE_MODULE },
	[SKIPPED_LINE] = { "skipped-line", LOSS_SKIPPED_LINES },
	[TRUNCATED] = { "truncated", LOSS_TRUNCATED },
	[LIMIT] = { "limit", LOSS_LIMIT },
};

/* Of the kernel's events in the whole capture. */
static struct origin *origins;
static size_t origin_count;

static struct filter_state {
	enum way way;
	size_t first, last; /* two random indexes into origins[] */
	size_t index;
	unsigned int counts[RT_NR_KINDS];
	const struct capture *capture;
	const struct sink *sink;
} state;

static void report_loss(u64 from, u64 to)
{
	reader_report_loss(state.capture->reader, ways[state.way].reason, from, to, 0);
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	state.capture = capture;
	state.sink->begin(ctx, capture);
	if (state.way == ONE_TASK || state.way == ONE_CPU || state.way == SAMPLED)
		report_loss(0, LOSS_TO_THE_END);
	else if (state.way == OVERWRITTEN || state.way == LATE_CPU || state.way == LATE_MODULE)
		report_loss(0, origins[state.first].time);
}

/* Return true if event number @index is missing, and report a loss that begins with it. */
static bool drop_event(size_t index, const struct origin *origin, const struct rt_event *event)
{
	const struct origin *first = &origins[state.first];

	switch (state.way) {
	case ONE_TASK:
		return origin->tid != first->tid;
	case ONE_CPU:
		return origin->cpu != first->cpu;
	case SAMPLED:
		return ++state.counts[event->kind] % (2 + state.first % 3);
	case OVERWRITTEN:
		return index <= state.first;
	case LATE_CPU:
		return index <= state.first && origin->cpu == first->cpu;
	case LATE_MODULE:
		return index <= state.first && event->layer != RT_LAYER_MAD;
	case OVERFLOW:
		if (index == state.first)
			report_loss(first->time, origins[state.last].time);
		return index >= state.first && index <= state.last && origin->cpu == first->cpu;
	case SKIPPED_LINE:
		if (index == state.first)
			report_loss(first->time, first->time);
		return index == state.first;
	case TRUNCATED:
		/* The last round of a truncated perf.data has only some CPUs. */
		if (index == state.first)
			report_loss(first->time, LOSS_TO_THE_END);
		return index >= state.last || (index >= state.first && origin->cpu == first->cpu);
	case LIMIT:
		if (index == state.first)
			capture_stop_at_limit(state.capture, index, "records");
		return false;
	default:
		origins = xreallocarray(origins, ++origin_count, sizeof(*origins));
		origins[index] = *origin;
		return false;
	}
}

static void filter_event(void *ctx, const struct origin *origin, const struct rt_event *event)
{
	if (event->layer == RT_LAYER_RECORDER || !drop_event(state.index++, origin, event))
		state.sink->event(ctx, origin, event);
}

typeof(read_capture) __real_read_capture, __wrap_read_capture;

enum status __wrap_read_capture(const struct sources *sources, unsigned int index,
				const struct sink *sink, void *ctx)
{
	struct sink filter = *sink;

	state.sink = sink;
	filter.begin = begin_capture;
	filter.event = filter_event;
	filter.quiet = true;
	return __real_read_capture(sources, index, &filter, ctx);
}

static void print_causes(FILE *file, const struct findings *findings)
{
	for (size_t i = 0; i < findings->sorted_count; i++)
		if (findings->sorted[i]->cause->severity != SEVERITY_UNKNOWN)
			fprintf(file, " %s", findings->sorted[i]->cause->name);
}

static char uncorrelated_causes[64 * 1024];

typeof(correlate_findings) __real_correlate_findings, __wrap_correlate_findings;

void __wrap_correlate_findings(struct findings *findings)
{
	if (state.way == WHOLE) {
		FILE *file = fmemopen(uncorrelated_causes, sizeof(uncorrelated_causes), "w");

		findings_sort(findings);
		print_causes(file, findings);
		fclose(file);
	}
	__real_correlate_findings(findings);
}

static void run_analysis(const struct sources *sources, enum way way, unsigned int seed)
{
	struct findings *findings;

	srandom(seed * WAY_COUNT + way);
	state = (struct filter_state){ .way = way };
	if (way != WHOLE) {
		state.first = random() % origin_count;
		state.last = state.first + random() % (origin_count - state.first);
	}
	printf("%s %u %d", ways[way].name, seed, diagnose_captures(sources, NULL, &findings));
	print_causes(stdout, findings);
	puts(way == WHOLE ? uncorrelated_causes : "");
	findings_free(findings);
}

int main(int argc, char **argv)
{
	static struct sources sources = { .path_count = 1, .access = ACCESS_REPEATED };

	if (argc != 3)
		die("usage: partial ROUNDS FILE");
	sources.paths = argv + 2;
	expand_sources(&sources);
	run_analysis(&sources, WHOLE, 0);
	for (unsigned int seed = 0; origin_count && seed < strtoul(argv[1], NULL, 10); seed++)
		for (enum way way = ONE_TASK; way < WAY_COUNT; way++)
			run_analysis(&sources, way, seed);
	return 0;
}
