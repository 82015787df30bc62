// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/mad/totals.h"

#define OVERFLOW_KEY UINT64_MAX

static struct mad_total *get_total(struct mad_totals *totals, const struct mad_txn *txn)
{
	u64 key = (u64)txn->mgmt_class << 24 | txn->attr_id << 8 | txn->method;
	struct hash_node *node = hash_find(&totals->by_operation, key);
	struct mad_total *total;

	if (!node && totals->count >= MAD_TOTALS_MAX) {
		key = OVERFLOW_KEY;
		node = hash_find(&totals->by_operation, key);
	}
	if (node)
		return hash_entry(node, struct mad_total, node);

	total = xcalloc(1, sizeof(*total));
	total->mgmt_class = txn->mgmt_class;
	total->method = txn->method;
	total->attr_id = txn->attr_id;
	total->others = key == OVERFLOW_KEY;
	hash_add(&totals->by_operation, &total->node, key);
	totals->all[totals->count++] = total;
	return total;
}

void mad_totals_add(struct mad_totals *totals, const struct mad_txn *txn)
{
	struct mad_total *total = get_total(totals, txn);
	s64 latency = mad_get_latency(txn);

	total->count++;
	total->outcomes[txn->outcome]++;
	total->retries += txn->retries;
	total->max_backlog = MAX(total->max_backlog, txn->depth);
	if (latency >= 0) {
		histogram_add(&total->latency, latency);
		histogram_add(&totals->latency, latency);
	}
}

static int compare_counts(const void *left, const void *right)
{
	const struct mad_total *left_total = *(struct mad_total *const *)left;
	const struct mad_total *right_total = *(struct mad_total *const *)right;

	if (left_total->count != right_total->count)
		return left_total->count > right_total->count ? -1 : 1;
	return left_total->node.key < right_total->node.key ? -1 : 1;
}

void mad_totals_sort(struct mad_totals *totals)
{
	qsort(totals->all, totals->count, sizeof(struct mad_total *), compare_counts);
}

void mad_totals_free(struct mad_totals *totals)
{
	hash_clear(&totals->by_operation, NULL);
	while (totals->count) {
		histogram_free(&totals->all[--totals->count]->latency);
		free(totals->all[totals->count]);
	}
	histogram_free(&totals->latency);
}
