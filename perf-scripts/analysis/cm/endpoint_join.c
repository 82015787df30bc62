// SPDX-License-Identifier: GPL-2.0-only
/*
 * Partitioned hash join: endpoint summaries are partitioned by join key, so that each partition
 * fits the cache.  A match sends the peer's summary to the result partition of the deferred
 * record.  No step needs random access, so the temporary file is accessed a block at a time.
 */
#include <stdlib.h>

#include "analysis/cm/endpoint_join.h"
#include "analysis/cm/pairing.h"
#include "analysis/hosts.h"
#include "util/parallel.h"
#include "util/spool.h"

/* If more clients than this share a key, all of them are ambiguous. */
#define CLIENTS_MAX 64

/* The memory of all spools together, in huge pages. */
#define RESIDENT_PAGES 12

#define PARTITIONS 128U

/* The first index of each kind of partition.  Each worker has its own result partitions. */
enum {
	RECORDS,
	BY_ID,				 /* key: the client's communication ID */
	BY_ADDRESS = BY_ID + PARTITIONS, /* key: both addresses */
	RESULTS = BY_ADDRESS + PARTITIONS,
};

struct table_entry {
	struct hash_node node;
	bool is_ambiguous; /* its key has more than CLIENTS_MAX clients */
};

/* One shard's endpoints, and the state of the worker thread with the same index. */
struct endpoint_join {
	struct spool *spool;
	size_t shard_count;
	u32 record_count;
	bool has_address_server;  /* a passive endpoint that may be matched by address */
	bool has_dropped_request; /* one of those dropped its REQ */

	struct endpoint_join *const *shards;
	size_t index;
	struct hosts *hosts;
	struct clock_exchange best_exchange;

	/* The partition that is loaded. */
	struct endpoint_summary *summaries;
	struct table_entry *entries; /* one for each summary */
	size_t count, capacity;
	struct hash table;
};

struct endpoint_join *endpoint_join_create(size_t shard_count)
{
	struct endpoint_join *join = xcalloc(1, sizeof(*join));

	join->shard_count = shard_count;
	join->spool =
		spool_create(RESULTS + shard_count * PARTITIONS, RESIDENT_PAGES / shard_count);
	return join;
}

void endpoint_join_free(struct endpoint_join *join)
{
	hash_clear(&join->table, NULL);
	spool_free(join->spool);
	free(join->summaries);
	free(join->entries);
	free(join);
}

static u64 get_join_key(const struct endpoint_summary *summary, bool by_id)
{
	if (by_id)
		return summary->passive ? summary->remote_id : summary->local_id;
	return summary->passive ? hash_address_pair(&summary->dst, &summary->src)
				: hash_address_pair(&summary->src, &summary->dst);
}

static void append_summary(struct endpoint_join *join, const struct endpoint_summary *summary,
			   bool by_id)
{
	size_t index = (by_id ? BY_ID : BY_ADDRESS) +
		       hash_mix(0, get_join_key(summary, by_id)) % PARTITIONS;

	*(struct endpoint_summary *)spool_append(join->spool, index, sizeof(*summary)) = *summary;
}

static void add_endpoint(struct endpoint_join *join, const struct conn *conn, bool passive,
			 u32 record_number)
{
	struct endpoint_summary summary;

	endpoint_summary_init(&summary, conn, passive);
	summary.by_address = conn->role && conn->src.port && conn->dst.port &&
			     !(passive && conn->has_patched_events);
	summary.record_number = record_number;
	if (summary.by_address && passive) {
		join->has_address_server = true;
		join->has_dropped_request |= summary_is_dropped(&summary);
	}
	if (get_join_key(&summary, true))
		append_summary(join, &summary, true);
	else if (summary.by_address)
		append_summary(join, &summary, false);
}

void endpoint_join_add(struct endpoint_join *join, const struct conn *conn, bool is_deferred)
{
	u32 record_number = is_deferred ? ++join->record_count : 0;

	if (is_deferred)
		*(struct conn *)spool_append(join->spool, RECORDS, sizeof(*conn)) = *conn;
	if (conn->peer.serial)
		return;
	if (conn->role != CONN_PASSIVE)
		add_endpoint(join, conn, false, record_number);
	if (conn->role != CONN_ACTIVE)
		add_endpoint(join, conn, true, record_number);
}

/* Append partition @index of @spool to the summaries that @join has loaded. */
static void load_partition(struct endpoint_join *join, struct spool *spool, size_t index)
{
	size_t end = join->count + spool_get_size(spool, index) / sizeof(*join->summaries);

	if (end > join->capacity) {
		join->capacity = end + end / 4;
		join->summaries =
			xreallocarray(join->summaries, join->capacity, sizeof(*join->summaries));
		join->entries =
			xreallocarray(join->entries, join->capacity, sizeof(*join->entries));
	}
	while (join->count < end)
		join->count += spool_read(spool, index, join->summaries + join->count) /
			       sizeof(*join->summaries);
}

static void unload_partition(struct endpoint_join *join)
{
	hash_reset(&join->table);
	join->count = 0;
}

static struct endpoint_summary *get_summary(const struct endpoint_join *join,
					    struct hash_node *node)
{
	return &join->summaries[hash_entry(node, struct table_entry, node) - join->entries];
}

/* Each result partition is for this many consecutive records. */
static u32 get_records_per_partition(const struct endpoint_join *join)
{
	return join->record_count / PARTITIONS + 1;
}

static void add_match_result(const struct endpoint_join *worker,
			     const struct endpoint_summary *target,
			     const struct endpoint_summary *peer)
{
	const struct endpoint_join *shard = worker->shards[target->shard_index];
	struct endpoint_summary *result;

	if (!target->record_number)
		return;
	result =
		spool_append(shard->spool,
			     RESULTS + worker->index * PARTITIONS +
				     (target->record_number - 1) / get_records_per_partition(shard),
			     sizeof(*result));
	*result = *peer;
	result->record_number = target->record_number;
}

/* The result is a summary with serial 0. */
static void mark_ambiguous(const struct endpoint_join *worker, struct endpoint_summary *target)
{
	if (!target->ambiguous)
		add_match_result(worker, target, &(struct endpoint_summary){});
	target->ambiguous = true;
}

/*
 * A stock kernel traces a message after it arrives and before it leaves, which only widens the
 * bounds.  A resent REQ is unusable, since each copy may get its own REJ.
 */
static void add_clock_exchange(struct endpoint_join *worker, const struct endpoint_summary *active,
			       const struct endpoint_summary *passive)
{
	const struct conn_peer *client = &active->self, *server = &passive->self;
	struct clock_exchange *best = &worker->best_exchange;
	struct clock_exchange exchange = {
		.requester = client->capture,
		.responder = server->capture,
		.min_offset = client->request - server->request,
		.round_trip = client->reply - client->request - (server->reply - server->request),
	};

	if (!client->request || !server->request || !server->reply || !client->reply ||
	    client->reply - client->request >= 4 * MAX_TRANSIT_NS || active->resent ||
	    client->gap || server->gap)
		return;
	/* Avoid the lock in hosts_add_exchange() for an exchange that improves nothing. */
	if (exchange.requester == best->requester && exchange.responder == best->responder &&
	    exchange.round_trip > best->round_trip)
		return;
	*best = exchange;
	hosts_add_exchange(worker->hosts, &exchange);
}

static bool can_pair(const struct endpoint_summary *active, const struct endpoint_summary *passive,
		     bool by_id)
{
	/* Ports are reused, so addresses match only the endpoints that IDs could not. */
	return (by_id || summary_is_dropped(passive) || !active->paired) &&
	       active->self.capture != passive->self.capture && summaries_match(active, passive);
}

/* Return true, and mark every client, if the chain from @first is too long to search repeatedly. */
static bool reject_long_chain(struct endpoint_join *worker, struct hash_node *first)
{
	struct table_entry *entry = hash_entry(first, struct table_entry, node);
	size_t count = 0;

	if (entry->is_ambiguous)
		return true;
	for (struct hash_node *node = first; node; node = hash_find_older(node))
		count++;
	entry->is_ambiguous = count > CLIENTS_MAX;
	for (struct hash_node *node = first; node && entry->is_ambiguous;
	     node = hash_find_older(node))
		mark_ambiguous(worker, get_summary(worker, node));
	return entry->is_ambiguous;
}

static void match_server(struct endpoint_join *worker, struct endpoint_summary *passive, bool by_id)
{
	struct hash_node *node = hash_find(&worker->table, get_join_key(passive, by_id));
	struct endpoint_summary *match = NULL;
	size_t match_count = 0;

	if (!node || reject_long_chain(worker, node))
		return;
	for (; node; node = hash_find_older(node)) {
		struct endpoint_summary *active = get_summary(worker, node);

		if (!can_pair(active, passive, by_id))
			continue;
		if (match_count++) {
			mark_ambiguous(worker, match);
			mark_ambiguous(worker, active);
		}
		match = active;
	}
	if (match_count != 1)
		return;
	passive->paired = true;
	/* The client resends a dropped request, so a later endpoint may be its real peer. */
	match->paired |= !summary_is_dropped(passive);
	add_match_result(worker, match, passive);
	add_match_result(worker, passive, match);
	add_clock_exchange(worker, match, passive);
}

static int compare_serials(const void *left, const void *right)
{
	const struct endpoint_summary *a = left, *b = right;

	return (a->self.serial > b->self.serial) - (a->self.serial < b->self.serial);
}

static void match_partition(struct endpoint_join *worker, size_t index, bool by_id)
{
	unload_partition(worker);
	for (size_t shard = 0; shard < worker->shard_count; shard++) {
		size_t first = worker->count;

		load_partition(worker, worker->shards[shard]->spool, index);
		/* A summary that was repartitioned by address keeps its shard. */
		for (size_t i = first; i < worker->count; i++)
			if (!worker->summaries[i].is_repartitioned)
				worker->summaries[i].shard_index = shard;
	}
	if (!by_id && worker->count)
		qsort(worker->summaries, worker->count, sizeof(*worker->summaries),
		      compare_serials);
	for (size_t i = 0; i < worker->count; i++) {
		worker->entries[i].is_ambiguous = false;
		if (!worker->summaries[i].passive)
			hash_add(&worker->table, &worker->entries[i].node,
				 get_join_key(&worker->summaries[i], by_id));
	}
	for (size_t i = 0; i < worker->count; i++)
		if (worker->summaries[i].passive)
			match_server(worker, &worker->summaries[i], by_id);
}

/* Match one worker's share of the ID partitions, and repartition the rest by address. */
static void match_by_id(void *ctx, size_t worker_index)
{
	struct endpoint_join *worker = ((struct endpoint_join **)ctx)[worker_index];

	for (size_t index = worker_index; index < PARTITIONS; index += worker->shard_count) {
		match_partition(worker, BY_ID + index, true);
		for (size_t i = 0; worker->has_address_server && i < worker->count; i++) {
			struct endpoint_summary *summary = &worker->summaries[i];

			summary->is_repartitioned = true;
			if (summary->by_address &&
			    (!summary->paired ||
			     (!summary->passive && worker->has_dropped_request)))
				append_summary(worker, summary, false);
		}
	}
}

void endpoint_join_match(struct endpoint_join *const joins[], size_t count, struct hosts *hosts)
{
	for (size_t i = 0; i < count; i++) {
		joins[i]->shards = joins;
		joins[i]->index = i;
		joins[i]->hosts = hosts;
		for (size_t other = 0; other < count; other++) {
			joins[i]->has_address_server |= joins[other]->has_address_server;
			joins[i]->has_dropped_request |= joins[other]->has_dropped_request;
		}
	}
	run_in_parallel(count, match_by_id, (void *)joins);
	/* The last worker's results are applied last, as a match by address must be. */
	for (size_t index = 0; index < PARTITIONS; index++)
		match_partition(joins[count - 1], BY_ADDRESS + index, false);
	hosts_align_clocks(hosts);
}

/* Call with each @index in turn. */
static void apply_match_results(struct endpoint_join *join, struct conn *conn, u32 index)
{
	u32 records_per_partition = get_records_per_partition(join);

	if (index % records_per_partition == 0) {
		unload_partition(join);
		for (size_t worker = 0; worker < join->shard_count; worker++)
			load_partition(join, join->spool,
				       RESULTS + worker * PARTITIONS +
					       index / records_per_partition);
		for (size_t i = join->count; i--;)
			hash_add(&join->table, &join->entries[i].node,
				 join->summaries[i].record_number);
	}
	for (struct hash_node *node = hash_find(&join->table, index + 1); node;
	     node = hash_find_older(node)) {
		const struct endpoint_summary *peer = get_summary(join, node);

		if (peer->self.serial)
			conn_set_peer(conn, peer);
		else
			conn->peer.ambiguous = true;
	}
}

void endpoint_join_emit(struct endpoint_join *join, const struct hosts *hosts,
			void (*done)(void *ctx, const struct conn *conn), void *ctx)
{
	struct conn conns[SPOOL_BLOCK_SIZE / sizeof(struct conn)];

	for (u32 index = 0; index < join->record_count;) {
		size_t count = spool_read(join->spool, RECORDS, conns) / sizeof(*conns);

		for (struct conn *conn = conns; conn < conns + count; conn++) {
			apply_match_results(join, conn, index++);
			conn_classify_remote_peer(conn, hosts);
			done(ctx, conn);
		}
	}
}
