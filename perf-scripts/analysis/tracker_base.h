/* SPDX-License-Identifier: GPL-2.0-only */
/* What every tracker needs: its list of open records, their expiry, and the capture's gaps. */
#ifndef ANALYSIS_TRACKER_BASE_H
#define ANALYSIS_TRACKER_BASE_H

#include <sys/queue.h>

#include "analysis/gaps.h"

/* The first member of a record. */
struct tracker_node {
	TAILQ_ENTRY(tracker_node) link;
};

/**
 * struct tracker_ops - the layer's part of a tracker
 * @record_name: plural, for the message at @max_open_records
 * @max_open_records: reading stops when more than this are open at once
 * @sweep_interval_ns: minimum time between two calls of @expire_record for one record
 * @expire_record: finish @record if it has expired at @now.  Return true if it can expire later.
 * @flush_record: finish @record, which was open when the capture ended at @now
 */
struct tracker_ops {
	const char *record_name;
	unsigned int max_open_records;
	u64 sweep_interval_ns;
	bool (*expire_record)(void *tracker, void *record, u64 now);
	void (*flush_record)(void *tracker, void *record, u64 now);
};

/* The first member of a tracker. */
struct tracker_base {
	const struct tracker_ops *ops;
	const struct capture *capture;
	TAILQ_HEAD(, tracker_node) records; /* oldest first */
	size_t record_count;
	struct gaps gaps;
	u64 next_sweep_time;
	size_t events_since_sweep;
	bool may_expire; /* the layer sets it when a record gets an expiry time */
};

#define tracker_base_for_each(base, record)                          \
	for (record = (void *)TAILQ_FIRST(&(base)->records); record; \
	     record = (void *)TAILQ_NEXT((const struct tracker_node *)record, link))

void tracker_base_init(struct tracker_base *base, const struct tracker_ops *ops);
void tracker_base_sweep(struct tracker_base *base, u64 now);

/* Callbacks for a struct sink whose context starts with a struct tracker_base. */
void tracker_base_begin_capture(void *ctx, const struct capture *capture);
void tracker_base_handle_loss(void *ctx, const struct loss *loss);
bool tracker_base_handle_tick(void *ctx, u64 now);
void tracker_base_end_capture(void *ctx, const struct capture *capture);

static inline void tracker_base_add_record(struct tracker_base *base, struct tracker_node *node)
{
	TAILQ_INSERT_TAIL(&base->records, node, link);
	if (++base->record_count > base->ops->max_open_records)
		capture_stop_at_limit(base->capture, base->ops->max_open_records,
				      base->ops->record_name);
}

static inline void tracker_base_remove_record(struct tracker_base *base, struct tracker_node *node)
{
	TAILQ_REMOVE(&base->records, node, link);
	base->record_count--;
}

/* Call before each event.  Counting events keeps the sweeps linear, whatever the timestamps. */
static inline void tracker_base_advance_time(struct tracker_base *base, u64 now)
{
	if (++base->events_since_sweep * 4 > base->record_count && now >= base->next_sweep_time)
		tracker_base_sweep(base, now);
}

#endif
