// SPDX-License-Identifier: GPL-2.0-only
#include <assert.h>

#include "analysis/fanout.h"

#define for_each_branch(branch, ctx)                                                         \
	for (const struct branch *branch = ((struct fanout *)(ctx))->branches; branch->sink; \
	     branch++)

void fanout_add(struct fanout *fanout, const struct sink *sink, void *ctx)
{
	struct branch *branch = fanout->branches;

	while (branch->sink)
		branch++;
	assert(branch < fanout->branches + BRANCHES_MAX);
	*branch = (struct branch){ sink, ctx };
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	struct fanout *fanout = ctx;
	u16 subscribers = 0;

	for_each_branch(branch, fanout) {
		subscribers |= !!branch->sink->event << (branch - fanout->branches);
		if (branch->sink->begin)
			branch->sink->begin(branch->ctx, capture);
	}
	for (int kind = 0; kind < RT_NR_KINDS; kind++)
		fanout->subscribers[kind] = subscribers;
}

static bool accepts_event(void *ctx, const struct capture *capture, enum rt_kind kind)
{
	struct fanout *fanout = ctx;

	fanout->subscribers[kind] = 0;
	for_each_branch(branch, fanout)
		if (branch->sink->event &&
		    (!branch->sink->accepts_event ||
		     branch->sink->accepts_event(branch->ctx, capture, kind)))
			fanout->subscribers[kind] |= 1 << (branch - fanout->branches);
	return fanout->subscribers[kind];
}

static void deliver_event(void *ctx, const struct origin *origin, const struct rt_event *ev)
{
	const struct fanout *fanout = ctx;

	for (unsigned int mask = fanout->subscribers[ev->kind]; mask; mask &= mask - 1) {
		const struct branch *branch = &fanout->branches[__builtin_ctz(mask)];

		branch->sink->event(branch->ctx, origin, ev);
	}
}

static void deliver_loss(void *ctx, const struct loss *loss)
{
	for_each_branch(branch, ctx)
		if (branch->sink->loss)
			branch->sink->loss(branch->ctx, loss);
}

static void end_capture(void *ctx, const struct capture *capture)
{
	for_each_branch(branch, ctx)
		if (branch->sink->end)
			branch->sink->end(branch->ctx, capture);
}

static bool deliver_tick(void *ctx, u64 now)
{
	bool keep_running = true;

	for_each_branch(branch, ctx)
		if (branch->sink->tick)
			keep_running &= branch->sink->tick(branch->ctx, now);
	return keep_running;
}

const struct sink fanout_sink = {
	.begin = begin_capture,
	.accepts_event = accepts_event,
	.skips_successes = true,
	.event = deliver_event,
	.loss = deliver_loss,
	.end = end_capture,
	.tick = deliver_tick,
};
