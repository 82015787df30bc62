// SPDX-License-Identifier: GPL-2.0-only
/*
 * The captures are split into consecutive shards, each read by its own thread into its own
 * analyzers.  The split does not depend on the machine, so neither does the report.
 */
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/analyzer.h"
#include "analysis/diagnosis.h"
#include "util/parallel.h"

struct shard {
	const struct sources *sources;
	unsigned int first_index, end_index;
	struct findings *findings;
	struct fanout fanout; /* branch i is analyzers[i] */
	struct finding_stream *stream;
	enum status status;
	bool lacks_essentials, reached_limit;
};

static void check_completeness(void *ctx, const struct capture *capture)
{
	struct shard *shard = ctx;
	struct findings *findings = shard->findings;

	findings->read_count++;
	shard->reached_limit |= capture->loss_reasons & 1U << LOSS_LIMIT;
	for (size_t i = 0; i < analyzer_count && !capture->is_outside_window; i++)
		shard->lacks_essentials |=
			!coverage_check(findings, analyzers[i]->coverage, capture);
	for (int reason = 0; reason < LOSS_REASON_COUNT; reason++)
		if (capture->loss_reasons & 1U << reason && reason != LOSS_NOT_COVERED)
			findings_add_limitation(findings, "%s capture is partial: %s.",
						findings->capture_count > 1 ? "A" : "The",
						loss_get_description(reason));
	for (size_t i = 0; i < capture->gap_message_count; i++)
		findings_add_limitation(findings, "%s.", capture->gap_messages[i]);
	if (capture->has_clock_step)
		findings_add_note(
			findings,
			"A wall clock was stepped during the recording. All dates follow its last setting.");
	findings_add_count(findings, NOTE_LIMITATION, capture->lost, "event",
			   "or more went missing.");
}

static void read_shard(void *ctx, size_t index)
{
	static const struct sink completeness_sink = { .end = check_completeness };
	struct shard *shard = (struct shard *)ctx + index;

	for (size_t i = 0; i < analyzer_count; i++)
		fanout_add(&shard->fanout, analyzers[i]->sink,
			   analyzers[i]->start(shard->findings));
	fanout_add(&shard->fanout, &completeness_sink, shard);
	if (shard->stream)
		finding_stream_attach(shard->stream, &shard->fanout);
	for (unsigned int i = shard->first_index; i < shard->end_index; i++)
		shard->status =
			get_worst_status(shard->status, read_capture(shard->sources, i,
								     &fanout_sink, &shard->fanout));
}

static void finish_shard(void *ctx, size_t index)
{
	const struct shard *shard = (struct shard *)ctx + index;

	for (size_t i = 0; i < analyzer_count; i++)
		analyzers[i]->finish(shard->fanout.branches[i].ctx);
}

/* Give each of @count shards at least one capture, and about the same number of bytes. */
static void create_shards(const struct sources *sources, struct shard *shards, size_t count)
{
	u64 total_size = 0, assigned_size = 0;
	unsigned int index = 0;

	for (unsigned int i = 0; i < sources->count; i++)
		total_size += sources_get_size(sources, i);
	for (size_t i = 0; i < count; i++) {
		shards[i] = (struct shard){ .sources = sources, .first_index = index };
		shards[i].findings = findings_create(sources->count);
		shards[i].findings->shard_count = count;
		do {
			assigned_size += sources_get_size(sources, index++);
		} while (index + count - i <= sources->count &&
			 assigned_size + sources_get_size(sources, index) / 2 <=
				 total_size * (i + 1) / count);
		shards[i].end_index = index;
	}
}

static void join_shards(const struct shard *shards, size_t count)
{
	void *contexts[SHARDS_MAX];

	for (size_t i = 0; i < analyzer_count; i++) {
		for (size_t shard = 0; shard < count; shard++)
			contexts[shard] = shards[shard].fanout.branches[i].ctx;
		if (analyzers[i]->join)
			analyzers[i]->join(contexts, count);
	}
}

static char *describe_filter(const struct sources *sources)
{
	const struct time_window *window = &sources->window;
	RT_TEXT(text, 4 * DATE_SIZE);

	if (window->since.type) {
		rt_put_str(&text, " --since ");
		put_time_bound(&text, &window->since);
	}
	if (window->until.type) {
		rt_put_str(&text, " --until ");
		put_time_bound(&text, &window->until);
	}
	return xasprintf("%s%s", sources->filter->description, rt_text_get_string(&text));
}

enum status diagnose_captures(const struct sources *sources, struct finding_stream *stream,
			      struct findings **result)
{
	size_t count = MIN(sources->count, SHARDS_MAX);
	struct shard shards[SHARDS_MAX] = {};
	struct findings *findings = *result = findings_create(sources->count);
	enum status status = STATUS_OK;
	bool lacks_essentials = false, reached_limit = false;

	if (!count)
		return STATUS_ERROR;
	if (sources->filter)
		findings->filter_description = describe_filter(sources);
	create_shards(sources, shards, count);
	shards->stream = stream;
	run_in_parallel(count, read_shard, shards);
	join_shards(shards, count);
	run_in_parallel(count, finish_shard, shards);
	for (size_t i = 0; i < count; i++) {
		findings_merge(findings, shards[i].findings);
		status = get_worst_status(status, shards[i].status);
		lacks_essentials |= shards[i].lacks_essentials;
		reached_limit |= shards[i].reached_limit;
	}
	correlate_findings(findings);

	if (status == STATUS_ERROR)
		findings_add_limitation(findings, "A capture could not be read.");
	if (lacks_essentials && !findings->sorted_count &&
	    !findings_has_note(findings, NOTE_EXAMINED))
		findings_add_limitation(
			findings,
			"The capture shows no activity, and does not show that rdma_cm was traced. `rdmatrace record` enables the required events.");
	if (!reached_limit && findings->sorted_count &&
	    findings->sorted[0]->cause->severity != SEVERITY_UNKNOWN)
		return get_worst_status(status, STATUS_FINDINGS);
	if (findings->sorted_count || findings->has_limitation)
		return get_worst_status(status, STATUS_INCOMPLETE);
	return status;
}
