// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "analysis/tracker_base.h"

void tracker_base_init(struct tracker_base *base, const struct tracker_ops *ops)
{
	base->ops = ops;
	TAILQ_INIT(&base->records);
}

void tracker_base_sweep(struct tracker_base *base, u64 now)
{
	struct tracker_node *node, *next;

	/* After a gap, any record may have lost the event that ends it. */
	node = base->may_expire || base->gaps.count ? TAILQ_FIRST(&base->records) : NULL;
	for (base->may_expire = false; node; node = next) {
		next = TAILQ_NEXT(node, link);
		if (base->ops->expire_record(base, node, now))
			base->may_expire = true;
	}
	base->next_sweep_time = now + base->ops->sweep_interval_ns;
	base->events_since_sweep = 0;
}

void tracker_base_begin_capture(void *ctx, const struct capture *capture)
{
	struct tracker_base *base = ctx;

	base->capture = capture;
	base->gaps.count = 0;
	base->next_sweep_time = 0;
}

void tracker_base_handle_loss(void *ctx, const struct loss *loss)
{
	struct tracker_base *base = ctx;

	gaps_add(&base->gaps, loss);
}

bool tracker_base_handle_tick(void *ctx, u64 now)
{
	struct tracker_base *base = ctx;

	if (now >= base->next_sweep_time)
		tracker_base_sweep(base, now);
	return true;
}

void tracker_base_end_capture(void *ctx, const struct capture *capture)
{
	struct tracker_base *base = ctx;

	/* The reader calls no loss() for the events after the point at which it stopped. */
	if (capture->loss_reasons & (1U << LOSS_TRUNCATED | 1U << LOSS_LIMIT))
		gaps_add(&base->gaps,
			 &(struct loss){ .from = capture->last_time, .to = LOSS_TO_THE_END });
	while (!TAILQ_EMPTY(&base->records))
		base->ops->flush_record(base, TAILQ_FIRST(&base->records),
					MAX(capture->last_time, capture->recorded_until));
}
