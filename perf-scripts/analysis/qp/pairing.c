// SPDX-License-Identifier: GPL-2.0-only
/* A hash join on GID or LID, and QPN.  The failed QPs are indexed, and every record is looked up once. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/qp/pairing.h"

/* How far the wall clocks of two hosts may differ. */
#define CLOCK_TOLERANCE_NS (2 * NSEC_PER_SEC)

/* How long a process that exits may take to close its QPs. */
#define EXIT_DURATION_NS NSEC_PER_SEC

/* The most failures of one GID and QPN that are paired, and the longest chain of origins. */
#define REUSE_MAX 64
#define CHAIN_MAX 1024

/* If @qp is a candidate, give it the error that it has if it is the one that failed. */
static void assume_failure(struct qp *qp)
{
	if (!qp->is_candidate)
		return;
	qp->error = QP_ERROR_COUNTER;
	qp->error_code = qp->candidate_status;
	qp->time.error = MIN(qp->time.close ?: UINT64_MAX, qp->rise->to);
}

static bool is_suspect(const struct qp *qp)
{
	return !qp->previewed.failure &&
	       (qp_has_transport_error(qp) || (qp->outage && qp->outage != qp->previewed.outage) ||
		(qp->is_candidate && (!qp->rise || qp->rise != qp->previewed.rise)));
}

static void add_healthy(struct qp_store *store, const struct qp *qp)
{
	if (!qp_can_be_paired(qp))
		return;
	store->healthy = store->healthy ?: xcalloc(store->capacity, sizeof(*qp));
	store->overflowed |= store->healthy_count == store->capacity;
	store->healthy[store->healthy_count++ % store->capacity] = *qp;
}

bool qp_store_add(struct qp_store *store, const struct qp *qp)
{
	if (qp->path_mtu && (!store->smallest_mtu || qp->path_mtu < store->smallest_mtu))
		store->smallest_mtu = qp->path_mtu;
	if (is_suspect(qp)) {
		if (store->suspect_count == store->capacity) {
			store->overflowed = true;
			return false;
		}
		store->suspects = store->suspects ?: xcalloc(store->capacity, sizeof(*qp));
		store->suspects[store->suspect_count] = *qp;
		assume_failure(&store->suspects[store->suspect_count++]);
	} else {
		add_healthy(store, qp);
	}
	return true;
}

void qp_store_retire_suspects(struct qp_store *store)
{
	for (size_t i = 0; i < store->suspect_count; i++)
		if (!store->suspects[i].is_candidate)
			add_healthy(store, &store->suspects[i]);
	store->suspect_count = 0;
}

void qp_store_free(struct qp_store *store)
{
	free(store->suspects);
	free(store->healthy);
}

/* A failed QP in the indexes, with the records that could be its peer. */
struct search {
	struct hash_node by_source, by_destination;
	struct qp_failure *failure;
	const struct qp *mutual, *one_way;
	unsigned int mutual_count, one_way_count;
};

struct join {
	struct hash sources, destinations;
};

static u64 hash_endpoint(const struct qp *qp, const u8 gid[16], u32 lid, u32 qpn)
{
	return qp_is_lid_addressed(qp) ? hash_mix(hash_mix(1, qpn), lid >> qp->lmc)
				       : hash_bytes(hash_mix(0, qpn), gid, 16);
}

static u64 hash_source(const struct qp *qp)
{
	return hash_endpoint(qp, qp->sgid, qp->slid, qp->qpn);
}

static u64 hash_destination(const struct qp *qp)
{
	return hash_endpoint(qp, qp->dgid, qp->dlid, qp->dest_qpn);
}

/* Whether @qp can have meant @destination, and not another QP that had the same number. */
static bool is_contemporary(const struct qp *destination, const struct qp *qp)
{
	u64 tolerance = destination->capture == qp->capture ? 0 : CLOCK_TOLERANCE_NS;
	u64 create_time = get_common_time(destination->capture, destination->time.first);
	u64 close_time = get_common_time(destination->capture, destination->time.close);

	if (!have_common_clock(destination->capture, qp->capture))
		return true;
	if (destination->time.close && !qp->predates_capture &&
	    close_time + tolerance < get_common_time(qp->capture, qp->time.first))
		return false;
	return destination->predates_capture ||
	       create_time <=
		       get_common_time(qp->capture, qp->time.connect ?: qp->capture->first_time) +
			       tolerance;
}

static void add_candidate(struct search *search, const struct qp *candidate)
{
	const struct qp *qp = search->failure->qp;
	bool is_forward = qp_has_destination(qp, candidate),
	     is_backward = qp_has_destination(candidate, qp);

	if ((is_forward && !is_contemporary(candidate, qp)) ||
	    (is_backward && !is_contemporary(qp, candidate)))
		return;
	/* A LID and a QPN may recur in another subnet. */
	if (qp_is_lid_addressed(qp) &&
	    !(qp_has_destination_port(qp, candidate) && qp_has_destination_port(candidate, qp)))
		return;
	if (is_forward && is_backward) {
		search->mutual = candidate;
		search->mutual_count++;
	} else if (is_backward || (is_forward && !search->one_way)) {
		search->one_way = candidate;
		search->one_way_count += is_backward;
	}
}

static void look_up_record(const struct join *join, const struct qp *qp)
{
	struct hash_node *node;

	if (!qp_can_be_paired(qp))
		return;
	node = hash_find(&join->destinations, hash_source(qp));
	for (int i = 0; node && i < REUSE_MAX; i++, node = hash_find_older(node))
		add_candidate(hash_entry(node, struct search, by_destination), qp);
	node = hash_find(&join->sources, hash_destination(qp));
	for (int i = 0; node && i < REUSE_MAX; i++, node = hash_find_older(node)) {
		struct search *search = hash_entry(node, struct search, by_source);

		if (!qp_has_destination(search->failure->qp, qp))
			add_candidate(search, qp);
	}
}

/* A one-way match means a mismatch only if no mutual one can be missing. */
static void select_peer(const struct search *search, bool overflowed)
{
	struct qp_failure *failure = search->failure;
	const struct qp *one_way = search->one_way;

	if (search->mutual_count == 1) {
		failure->match = PEER_MUTUAL;
		failure->peer = search->mutual;
	} else if (search->mutual_count || overflowed || failure->qp->capture->loss_reasons ||
		   search->one_way_count > 1 || (one_way && one_way->capture->loss_reasons)) {
		failure->match = PEER_UNCERTAIN;
	} else if (one_way) {
		failure->match = PEER_ONE_WAY;
		failure->peer = one_way;
	}
}

static void find_peers(struct qp_failure *failures, size_t count,
		       const struct qp_store *const stores[], size_t store_count)
{
	struct search *searches = xcalloc(count, sizeof(*searches));
	struct join join = {};
	bool overflowed = false;

	for (size_t i = 0; i < count; i++) {
		const struct qp *qp = failures[i].qp;

		searches[i].failure = &failures[i];
		if (!qp_can_be_paired(qp))
			continue;
		hash_add(&join.sources, &searches[i].by_source, hash_source(qp));
		hash_add(&join.destinations, &searches[i].by_destination, hash_destination(qp));
	}
	for (size_t shard = 0; shard < store_count; shard++) {
		const struct qp_store *store = stores[shard];

		overflowed |= store->overflowed;
		for (size_t i = 0; i < store->suspect_count; i++)
			look_up_record(&join, &store->suspects[i]);
		for (size_t i = 0; i < MIN(store->healthy_count, store->capacity); i++)
			look_up_record(&join, &store->healthy[i]);
	}
	for (size_t i = 0; i < count; i++)
		select_peer(&searches[i], overflowed);
	hash_clear(&join.sources, NULL);
	hash_clear(&join.destinations, NULL);
	free(searches);
}

u64 qp_get_clock_offset(const struct qp *qp, const struct qp *peer)
{
	u64 offset = (u64)peer->capture->epoch_offset - qp->capture->epoch_offset;

	if (qp->capture == peer->capture)
		return 0;
	if (qp->time.connect && !peer->predates_capture && qp_has_destination(qp, peer) &&
	    (s64)(peer->time.first + offset - qp->time.connect) > 0)
		return qp->time.connect - peer->time.first;
	if (peer->time.connect && !qp->predates_capture && qp_has_destination(peer, qp) &&
	    (s64)(peer->time.connect + offset - qp->time.first) < 0)
		return qp->time.first - peer->time.connect;
	return offset;
}

void qp_find_peer(struct qp_failure *failure, const struct qp_store *store)
{
	find_peers(failure, 1, &store, 1);
}

static int compare_failures(const void *left, const void *right)
{
	const struct qp_failure *a = left, *b = right;

	if (a->order != b->order)
		return a->order < b->order ? -1 : 1;
	if (a->qp->capture != b->qp->capture)
		return a->qp->capture->index < b->qp->capture->index ? -1 : 1;
	return (a->qp > b->qp) - (a->qp < b->qp);
}

struct failure_links {
	struct hash_node node;
	struct qp_failure *failure;
};

static u64 hash_process(const struct qp *qp)
{
	return (u64)qp->capture->index << 32 | qp->pid;
}

/* Return the failure that directly led to @failure, or @failure. */
static const struct qp_failure *find_predecessor(const struct qp_failure *failure,
						 const struct hash *records,
						 const struct hash *processes)
{
	const struct qp *peer = failure->peer;
	const struct failure_links *links;
	const struct qp_failure *other;

	if (!peer || failure->outage)
		return failure;
	/* The peer's process closed its healthy QPs because another of its QPs had failed. */
	if (failure->cause == QP_CAUSE_PEER_GONE) {
		links = hash_entry(hash_find(processes, hash_process(peer)), struct failure_links,
				   node);
		return links && links->failure < failure &&
				       (links->failure->qp->time.healthy
						?: links->failure->qp->time.error) <=
					       peer->time.close + EXIT_DURATION_NS
			       ? links->failure
			       : failure;
	}
	links = hash_entry(hash_find(records, (uintptr_t)peer), struct failure_links, node);
	other = links ? links->failure : failure;
	return other->cause < failure->cause || (other->cause == failure->cause && other < failure)
		       ? other
		       : failure;
}

/* Record @failure for the process of @qp, unless that has an earlier one. */
static void add_process(struct hash *processes, const struct qp *qp, struct qp_failure *failure)
{
	struct failure_links *links;

	if (!qp->pid || hash_find(processes, hash_process(qp)))
		return;
	links = xcalloc(1, sizeof(*links));
	links->failure = failure;
	hash_add(processes, &links->node, hash_process(qp));
}

static void find_origins(struct qp_failure *failures, size_t count)
{
	struct failure_links *links = xcalloc(count, sizeof(*links));
	struct hash records = {}, processes = {};

	for (size_t i = 0; i < count; i++) {
		const struct qp *qp = failures[i].qp;

		links[i].failure = &failures[i];
		hash_add(&records, &links[i].node, (uintptr_t)qp);
		if (qp->outcome == QP_FAILED)
			add_process(&processes, qp, &failures[i]);
		for (const struct qp_failure *candidate = failures[i].next_candidate; candidate;
		     candidate = candidate->next_candidate)
			if (candidate->cause == QP_CAUSE_PEER_GONE &&
			    failures[i].cause == QP_CAUSE_PEER_GONE)
				add_process(&processes, candidate->qp, &failures[i]);
	}
	for (size_t i = 0; i < count; i++)
		failures[i].origin = find_predecessor(&failures[i], &records, &processes);
	for (size_t i = 0; i < count; i++) {
		const struct qp_failure *origin = failures[i].origin;

		for (int depth = 0; depth < CHAIN_MAX && origin->origin != origin; depth++)
			origin = origin->origin;
		failures[i].origin = origin->origin == origin ? origin : &failures[i];
	}
	hash_clear(&records, NULL);
	hash_clear(&processes, free);
	free(links);
}

/* Append to @failures the failed QPs of @stores, or with @is_candidate those that may have failed. */
static void collect_failures(struct qp_failure *failures, size_t *count,
			     const struct qp_store *const stores[], size_t store_count,
			     bool is_candidate)
{
	for (size_t shard = 0; shard < store_count; shard++) {
		for (size_t i = 0; i < stores[shard]->suspect_count; i++) {
			const struct qp *qp = &stores[shard]->suspects[i];

			if (qp_has_transport_error(qp) && qp->is_candidate == is_candidate)
				failures[(*count)++].qp = qp;
		}
	}
}

struct qp_failure *qp_pair_failures(const struct qp_store *const stores[], size_t store_count,
				    size_t *count)
{
	size_t capacity = 1, total_count;
	struct qp_failure *failures;

	for (size_t shard = 0; shard < store_count; shard++)
		capacity += stores[shard]->suspect_count;
	failures = xcalloc(capacity, sizeof(*failures));
	*count = 0;
	collect_failures(failures, count, stores, store_count, false);
	if (!*count)
		return failures;
	total_count = *count;
	collect_failures(failures, &total_count, stores, store_count, true);
	find_peers(failures, total_count, stores, store_count);
	for (size_t i = 0; i < total_count; i++)
		qp_classify_failure(&failures[i]);
	qp_join_candidates(failures, *count, total_count);
	qsort(failures, *count, sizeof(*failures), compare_failures);
	find_origins(failures, *count);
	return failures;
}

static size_t count_records(const struct qp_store *store)
{
	return store->suspect_count + MIN(store->healthy_count, store->capacity);
}

static const struct qp *get_record(const struct qp_store *store, size_t index)
{
	return index < store->suspect_count ? &store->suspects[index]
					    : &store->healthy[index - store->suspect_count];
}

/* Whether @qp has a path MTU, and is not the subject of another finding. */
static bool is_mtu_comparable(const struct qp *qp)
{
	return qp->path_mtu && !qp->error && !qp_exceeds_interface_mtu(qp);
}

struct qp_failure *qp_pair_mtu_mismatches(const struct qp_store *const stores[], size_t store_count,
					  size_t *count)
{
	size_t capacity = 1, searched_count = 0;
	struct qp_failure *pairs = NULL;
	u16 smallest_mtu = UINT16_MAX;

	for (size_t shard = 0; shard < store_count; shard++) {
		capacity += count_records(stores[shard]);
		smallest_mtu = MIN(smallest_mtu, stores[shard]->smallest_mtu ?: UINT16_MAX);
	}
	/* Usually all QPs have one path MTU, so that none is searched for. */
	for (size_t shard = 0; shard < store_count; shard++) {
		for (size_t i = 0; i < count_records(stores[shard]); i++) {
			const struct qp *qp = get_record(stores[shard], i);

			if (!is_mtu_comparable(qp) || qp->path_mtu == smallest_mtu)
				continue;
			pairs = pairs ?: xcalloc(capacity, sizeof(*pairs));
			pairs[searched_count++].qp = qp;
		}
	}
	if (searched_count)
		find_peers(pairs, searched_count, stores, store_count);
	*count = 0;
	for (size_t i = 0; i < searched_count; i++) {
		pairs[i].cause = QP_CAUSE_MTU_SURVIVED;
		if (pairs[i].match == PEER_MUTUAL && is_mtu_comparable(pairs[i].peer) &&
		    pairs[i].peer->path_mtu < pairs[i].qp->path_mtu)
			pairs[(*count)++] = pairs[i];
	}
	return pairs;
}
