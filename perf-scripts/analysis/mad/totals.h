/* SPDX-License-Identifier: GPL-2.0-only */
/* MAD transactions added up by class, method and attribute. */
#ifndef ANALYSIS_MAD_TOTALS_H
#define ANALYSIS_MAD_TOTALS_H

#include "analysis/mad/mad.h"
#include "util/hash.h"
#include "util/histogram.h"

/* Operations past this many share one total. */
#define MAD_TOTALS_MAX 1000

struct mad_total {
	struct hash_node node;
	u8 mgmt_class;
	u8 method;
	u16 attr_id;
	bool others;
	u64 count;
	u64 outcomes[MAD_OUTCOMES];
	u64 retries;
	u32 max_backlog;
	struct histogram latency;
};

/* Zeroed is empty. */
struct mad_totals {
	struct hash by_operation;
	struct mad_total *all[MAD_TOTALS_MAX + 1];
	size_t count;
	struct histogram latency;
};

void mad_totals_add(struct mad_totals *totals, const struct mad_txn *txn);

/* Puts the most frequent first. */
void mad_totals_sort(struct mad_totals *totals);
void mad_totals_free(struct mad_totals *totals);

#endif
