// SPDX-License-Identifier: GPL-2.0-only
/*
 * A failure whose QP is unidentified has a deeper cause if each of its candidates would have it.
 * It is also qp-peer-gone if enough candidates lost their peers just in time to fail then: a rank
 * that gets status 12 exits at once, which makes all its QPs candidates.
 */
#include <stdlib.h>

#include "analysis/qp/pairing.h"

/* How long after its peer was closed a QP may send the message that fails. */
#define SEND_DELAY_MAX_NS NSEC_PER_SEC

/* The IBA lets each timeout last this many times its nominal value. */
#define TIMEOUT_FACTOR_MAX 4

struct rise_entry {
	struct hash_node node; /* by the address of the rise */
	struct qp_failure *failure;
	const struct qp_failure **tail;
	u64 candidate_count;
	const struct qp_failure *first_abandoned;
	u64 abandoned_count; /* of the candidates for which is_recently_abandoned() */
	bool is_unanimous;
};

static bool is_recently_abandoned(const struct qp_failure *candidate)
{
	const struct qp *qp = candidate->qp, *peer = candidate->peer;
	u64 retry_time = (qp->retry_cnt + 1) * (4096ULL << (qp->timeout & 31));

	return candidate->cause == QP_CAUSE_PEER_GONE &&
	       qp->time.healthy - (peer->time.close + qp_get_clock_offset(qp, peer)) <=
		       TIMEOUT_FACTOR_MAX * retry_time + SEND_DELAY_MAX_NS;
}

static void add_candidate(struct rise_entry *entry, struct qp_failure *candidate)
{
	const struct qp_failure *example = entry->failure->example;

	*entry->tail = candidate;
	entry->tail = &candidate->next_candidate;
	entry->candidate_count++;
	if (is_recently_abandoned(candidate) &&
	    (!entry->abandoned_count++ || candidate->order < entry->first_abandoned->order))
		entry->first_abandoned = candidate;
	if (example && example->cause != candidate->cause)
		entry->is_unanimous = false;
	if (!example || candidate->cause < example->cause ||
	    (candidate->cause == example->cause && candidate->order < example->order))
		entry->failure->example = candidate;
}

static void adopt_cause(const struct rise_entry *entry)
{
	struct qp_failure *failure = entry->failure;
	bool is_peer_gone =
		!entry->is_unanimous && entry->abandoned_count > failure->qp->other_failure_count;
	const struct qp_failure *example = is_peer_gone ? entry->first_abandoned : failure->example;
	const struct counter_rise *rise = failure->qp->rise;

	if (!example || !(entry->is_unanimous || is_peer_gone) || !rise->is_complete ||
	    entry->candidate_count != rise->candidate_count ||
	    entry->candidate_count <= failure->qp->other_failure_count ||
	    example->cause >= failure->cause)
		return;
	failure->example = example;
	failure->cause = example->cause;
	failure->outage = example->outage;
	failure->peer = example->peer;
	failure->match = example->match;
	failure->order = example->order;
}

void qp_join_candidates(struct qp_failure *failures, size_t failure_count, size_t total_count)
{
	struct rise_entry *entries = xcalloc(failure_count + 1, sizeof(*entries));
	struct hash rises = {};

	for (size_t i = 0; i < failure_count; i++) {
		if (!qp_is_counted_only(failures[i].qp))
			continue;
		entries[i] = (struct rise_entry){ .failure = &failures[i],
						  .tail = &failures[i].next_candidate,
						  .is_unanimous = true };
		hash_add(&rises, &entries[i].node, (uintptr_t)failures[i].qp->rise);
	}
	for (size_t i = failure_count; i < total_count; i++) {
		struct hash_node *node = hash_find(&rises, (uintptr_t)failures[i].qp->rise);

		if (node)
			add_candidate(hash_entry(node, struct rise_entry, node), &failures[i]);
	}
	for (size_t i = 0; i < failure_count; i++)
		if (entries[i].failure)
			adopt_cause(&entries[i]);
	hash_clear(&rises, NULL);
	free(entries);
}
