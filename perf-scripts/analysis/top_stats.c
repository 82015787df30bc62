// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>

#include "analysis/top_stats.h"
#include "util/hash.h"

/* A shorter wait is normal, and is not listed. */
#define WAIT_THRESHOLD_NS (200 * NSEC_PER_MSEC)

struct rt_text top_row_init(struct top_row *row, const char *label, const char *dev,
			    const char *comm, u64 time)
{
	*row = (struct top_row){ .time = time, .count = 1 };
	snprintf(row->label, sizeof(row->label), "%s", label ?: "unknown");
	snprintf(row->dev, sizeof(row->dev), "%s", dev);
	snprintf(row->comm, sizeof(row->comm), "%s", comm);
	return rt_text_init(row->subject, sizeof(row->subject));
}

/* Insert @row at @index, and remove the row at @old_index unless that is @list->count. */
static void insert_row(struct top_list *list, size_t index, size_t old_index,
		       const struct top_row *row)
{
	if (index >= TOP_ROWS_MAX)
		return;
	if (old_index == list->count && list->count < TOP_ROWS_MAX)
		list->count++;
	else if (old_index == TOP_ROWS_MAX)
		old_index--;
	memmove(&list->rows[index + 1], &list->rows[index], (old_index - index) * sizeof(*row));
	list->rows[index] = *row;
}

void top_count_completed(const struct view *view, s64 latency)
{
	struct top_layer *layer = &view->targets.top->layers[view->index];

	layer->completed.total++;
	if (latency >= 0)
		histogram_add(&layer->latency, latency);
}

void top_add_failure(const struct view *view, struct top_row *row)
{
	struct top_list *list = &view->targets.top->failures;
	size_t i = 0;

	row->layer_name = view->ops->name;
	row->key = hash_bytes(view->index, row->label, sizeof(row->label));
	row->key = hash_bytes(row->key, row->dev, sizeof(row->dev));
	row->key = hash_bytes(row->key, row->subject, sizeof(row->subject));
	while (i < list->count && list->rows[i].key != row->key)
		i++;
	if (i < list->count)
		row->count += list->rows[i].count;
	insert_row(list, 0, i, row);
	view->targets.top->layers[view->index].failed.total++;
}

void top_count_open(const struct view *view)
{
	view->targets.top->layers[view->index].open_count++;
}

bool top_count_wait(const struct view *view, u64 since)
{
	struct top_stats *stats = view->targets.top;

	if (!since || since + WAIT_THRESHOLD_NS > stats->now)
		return false;
	stats->wait_count++;
	return stats->waits.count < TOP_ROWS_MAX ||
	       stats->waits.rows[TOP_ROWS_MAX - 1].time > since;
}

void top_add_wait(const struct view *view, struct top_row *row)
{
	struct top_list *list = &view->targets.top->waits;
	size_t index = list->count;

	while (index && list->rows[index - 1].time > row->time)
		index--;
	row->layer_name = view->ops->name;
	insert_row(list, index, list->count, row);
}

static void sample_rate(struct top_counter *counter, u64 elapsed)
{
	counter->per_second =
		elapsed ? (double)(counter->total - counter->previous_total) * 1e9 / (double)elapsed
			: 0;
	counter->previous_total = counter->total;
}

void top_stats_sample(struct top_stats *stats, struct view_set *set, u64 now)
{
	u64 elapsed = stats->now ? now - stats->now : 0;

	stats->now = now;
	stats->events.total = stats->capture->events;
	sample_rate(&stats->events, elapsed);
	stats->waits.count = 0;
	stats->wait_count = 0;
	stats->layer_count = set->count;
	for (unsigned int i = 0; i < set->count; i++) {
		struct top_layer *layer = &stats->layers[i];

		sample_rate(&layer->completed, elapsed);
		sample_rate(&layer->failed, elapsed);
		layer->p50 = histogram_get_permille(&layer->latency, 500);
		layer->p99 = histogram_get_permille(&layer->latency, 990);
		layer->open_count = 0;
		layer->ops = set->views[i].ops;
		layer->ops->sample_open(&set->views[i]);
	}
}

void top_stats_free(struct top_stats *stats)
{
	for (size_t i = 0; i < ARRAY_SIZE(stats->layers); i++)
		histogram_free(&stats->layers[i].latency);
}
