// SPDX-License-Identifier: GPL-2.0-only
/* Each batch is correlated like a whole capture and then freed, so memory stays flat. */
#include "analysis/analyzer.h"
#include "analysis/finding_stream.h"

#define POLL_INTERVAL_NS (200 * NSEC_PER_MSEC)

/* A batch stays open this long, so that it gets the other layers' findings of the same incident. */
#define BATCH_DURATION_NS (450 * NSEC_PER_MSEC)

static void deliver_batch(struct finding_stream *stream, u64 now)
{
	correlate_findings(stream->findings);
	stream->deliver(stream->ctx, stream->findings, now);
	findings_clear(stream->findings);
	stream->batch_time = 0;
}

static bool handle_tick(void *ctx, u64 now)
{
	struct finding_stream *stream = ctx;

	if (now < stream->poll_time + POLL_INTERVAL_NS)
		return true;
	stream->poll_time = now;
	for (size_t i = 0; i < analyzer_count; i++)
		if (analyzers[i]->poll)
			analyzers[i]->poll(stream->branches[i].ctx, now);
	if (!stream->batch_time && (stream->findings->groups.count || stream->findings->note_count))
		stream->batch_time = now;
	if (!stream->batch_time || now < stream->batch_time + BATCH_DURATION_NS) {
		stream->deliver(stream->ctx, NULL, now);
		return true;
	}
	for (size_t i = 0; i < analyzer_count; i++)
		if (analyzers[i]->end_batch)
			analyzers[i]->end_batch(stream->branches[i].ctx);
	deliver_batch(stream, now);
	return true;
}

static void handle_loss(void *ctx, const struct loss *loss)
{
	findings_add_limitation(((struct finding_stream *)ctx)->findings,
				"The trace has a gap: %s.", loss_get_description(loss->reason));
}

static void handle_end(void *ctx, const struct capture *capture)
{
	struct finding_stream *stream = ctx;

	for (size_t i = 0; i < analyzer_count; i++)
		if (analyzers[i]->join)
			analyzers[i]->join(&stream->branches[i].ctx, 1);
	for (size_t i = 0; i < analyzer_count; i++)
		analyzers[i]->finish(stream->branches[i].ctx);
	if (stream->delivers_at_end)
		deliver_batch(stream, capture->last_time);
	findings_free(stream->findings);
}

void finding_stream_attach(struct finding_stream *stream, struct fanout *fanout)
{
	static const struct sink sink = {
		.loss = handle_loss,
		.tick = handle_tick,
		.end = handle_end,
	};

	stream->findings = findings_create(1);
	stream->findings->is_stream = true;
	stream->batch_time = 0;
	for (stream->branches = fanout->branches; stream->branches->sink;)
		stream->branches++;
	for (size_t i = 0; i < analyzer_count; i++)
		fanout_add(fanout, analyzers[i]->sink, analyzers[i]->start(stream->findings));
	fanout_add(fanout, &sink, stream);
}
