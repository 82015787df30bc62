// SPDX-License-Identifier: GPL-2.0-only
/*
 * damage ROUNDS FILE: replay a real capture with trace systems omitted, with its start or end
 * removed, with an interval of events lost, and as if sampled or limited to one CPU or task.
 * Each record must match that of the complete capture, or have a weaker cause.  Print the others.
 *
 * It tries every start, every end and the loss of each single event, and then ROUNDS random
 * ranges and losses.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cm/conn.h"
#include "analysis/hosts.h"

#define REPLAYS_PER_TRACKER 256

enum systems {
	IB_CM = 1,
	IB_CMA = 2,
	RDMA_CMA = 4,
	LINKS = 8,	  /* what the patches add to rdma_cma */
	STOCK_MAD = 16,	  /* the events that show a late DREP, a failed send or a resend */
	ALL_SYSTEMS = 31, /* marks the complete replay */
	PROBES = 32,	  /* marks a damaged replay of all systems */
};

struct damage {
	unsigned int systems;
	size_t from, to;	 /* the events that are kept */
	size_t gap_from, gap_to; /* but for these, on @cpu */
	u32 cpu;
	bool is_reported_late;	 /* the loss is reported after the gap */
	enum loss_reason reason; /* unless LOSS_OVERFLOW, it covers the whole capture */
	u32 period, phase;	 /* LOSS_SAMPLED keeps one event of each kind in @period */
	u32 tid; /* LOSS_TASK_SUBSET keeps this task, and LOSS_CPU_SUBSET keeps @cpu */
};

struct expected_record {
	struct hash_node node;
	struct conn conn;
};

struct sample {
	struct origin origin;
	struct rt_event ev;
};

static struct sample *samples;
static size_t sample_count;
static struct hash expected_records;
static struct conn_tracker *tracker;
static struct damage damage;
static unsigned long rounds, compared_count, mismatch_count;

static enum systems get_system_bit(enum rt_kind kind)
{
	switch (rt_get_system(kind)) {
	case RT_SYSTEM_IB_CM:
		return IB_CM;
	case RT_SYSTEM_IB_CMA:
		return IB_CMA;
	case RT_SYSTEM_RDMA_CMA:
		return rt_schemas[kind]->stock ? RDMA_CMA : LINKS;
	default:
		return kind == RT_IB_MAD_RECV_DONE_HANDLER || kind == RT_IB_MAD_SEND_DONE_HANDLER ||
				       kind == RT_IB_MAD_IB_SEND_MAD
			       ? STOCK_MAD
			       : 0;
	}
}

static u64 get_address_key(const struct conn *conn)
{
	return hash_mix(hash_address_pair(&conn->src, &conn->dst), conn->cm_id);
}

static void add_expected_with_key(const struct conn *conn, u64 key)
{
	struct expected_record *entry = xcalloc(1, sizeof(*entry));

	entry->conn = *conn;
	hash_add(&expected_records, &entry->node, key);
}

static void add_expected(const struct conn *conn)
{
	if (conn->local_id)
		add_expected_with_key(conn, conn->local_id);
	if (conn->has_cm_id)
		add_expected_with_key(conn, get_address_key(conn));
}

static bool is_weaker_cause(const struct conn *actual, const struct conn *expected)
{
	switch (actual->cause) {
	case CAUSE_NONE:
		return true;
	case CAUSE_LOST_EVENTS:
		return damage.gap_to || damage.reason != LOSS_OVERFLOW;
	case CAUSE_RECONNECTED:
		/* Only its setup shows that a connection was too short-lived to be reported. */
		return !actual->time.outcome && !expected->cause && conn_get_close_time(expected) &&
		       conn_get_close_time(expected) - expected->time.outcome < 11 * NSEC_PER_SEC;
	case CAUSE_POSSIBLE_RECONNECT:
		/* Its severity is unknown, and without the setup the connection's age is too. */
		return !actual->time.outcome || expected->cause == CAUSE_RECONNECTED;
	case CAUSE_CONNECTION_LOST:
		/*
		 * The capture ends before the DREP or the reconnection, lacks DEVICE_REMOVAL, or
		 * starts too late to have the addresses or, on a stock kernel, to join the
		 * unanswered DREQ to its timeout.
		 */
		return damage.to < sample_count || expected->cause == CAUSE_DEVICE_REMOVED ||
		       (expected->cause == CAUSE_RECONNECTED && !actual->dst.port) ||
		       (expected->cause == CAUSE_DREQ_TIMEOUT && !actual->has_patched_events);
	case CAUSE_WAITING:
		return damage.to < sample_count ||
		       (!actual->has_patched_events && expected->has_patched_events &&
			expected->cause);
	case CAUSE_RESENT:
	case CAUSE_SLOW_ANSWER:
		return expected->retries;
	case CAUSE_SLOW:
		return get_interval(expected->time.request, expected->time.outcome) > 3900000000LL;
	case CAUSE_REFUSED:
		return expected->cause >= CAUSE_WRONG_ADDRESS &&
		       expected->cause <= CAUSE_HANDLER_REFUSED;
	case CAUSE_HANDLER_REFUSED:
		return expected->cause == CAUSE_WRONG_ADDRESS;
	case CAUSE_BUSY:
		return expected->cause == CAUSE_BACKLOG;
	case CAUSE_EARLY_DISCONNECT:
		return expected->cause == CAUSE_RTU_IGNORED;
	case CAUSE_REQ_TIMEOUT:
	case CAUSE_REP_TIMEOUT:
		return expected->cause == CAUSE_ACCEPT_TIMEOUT ||
		       expected->cause == CAUSE_REP_TIMEOUT;
	default:
		return false;
	}
}

static void compare_record(const struct conn *actual)
{
	u64 key = actual->local_id ?: get_address_key(actual);
	const struct expected_record *entry =
		hash_entry(hash_find(&expected_records, key), struct expected_record, node);
	const struct conn *expected = entry ? &entry->conn : NULL;

	if (!expected)
		return;
	compared_count++;
	if ((!actual->outcome || actual->outcome == expected->outcome) &&
	    (!actual->role || actual->role == expected->role) &&
	    (!actual->reject_reason || actual->reject_reason == expected->reject_reason) &&
	    (!actual->issuer || actual->issuer == expected->issuer) &&
	    (!actual->has_cm_id || !expected->has_cm_id ||
	     get_address_key(actual) == get_address_key(expected)) &&
	    (actual->cause == expected->cause || is_weaker_cause(actual, expected)))
		return;
	if (mismatch_count++ < 10)
		printf("id %u port %u: %s %s %s, not %s %s %s; systems %u, events %zu to %zu, gap %zu to %zu, loss reason %u\n",
		       actual->local_id, conn_get_server(actual)->port,
		       conn_get_role_name(actual->role) ?: "-",
		       conn_get_outcome_name(actual->outcome),
		       conn_get_cause_name(actual->cause) ?: "-",
		       conn_get_role_name(expected->role) ?: "-",
		       conn_get_outcome_name(expected->outcome),
		       conn_get_cause_name(expected->cause) ?: "-", damage.systems, damage.from,
		       damage.to, damage.gap_from, damage.gap_to, damage.reason);
}

static void handle_record(void *ctx, const struct conn *conn)
{
	(void)ctx;
	(damage.systems == ALL_SYSTEMS ? add_expected : compare_record)(conn);
}

static bool is_excluded(const struct sample *sample, u32 kind_counts[])
{
	switch (damage.reason) {
	case LOSS_SAMPLED:
		return kind_counts[sample->ev.kind]++ % damage.period != damage.phase;
	case LOSS_TASK_SUBSET:
		return sample->origin.tid != damage.tid;
	case LOSS_CPU_SUBSET:
		return sample->origin.cpu != damage.cpu;
	default:
		return false;
	}
}

/* Making a tracker costs more than a replay, so each takes many, as if from so many hosts. */
static void replay_capture(const struct capture *complete)
{
	size_t loss_index = damage.is_reported_late ? damage.gap_to : damage.gap_from;
	u32 kind_counts[RT_NR_KINDS] = {};
	static struct capture capture;
	static unsigned int replay_count;

	capture = *complete;
	capture.index = replay_count++ % REPLAYS_PER_TRACKER;
	if (!capture.index) {
		if (tracker)
			conn_tracker_free(tracker);
		tracker = conn_tracker_create(&(struct conn_hooks){ .done = handle_record }, NULL);
	}
	for (enum rt_kind kind = 1; kind < RT_NR_KINDS; kind++) {
		capture.enabled[kind] &= !!(damage.systems & get_system_bit(kind));
		capture.probed[kind] &= capture.enabled[kind];
	}
	capture.first_time = samples[damage.from].origin.time;
	capture.recorded_until = samples[damage.to - 1].origin.time;
	conn_tracker_sink.begin(tracker, &capture);
	if (damage.reason != LOSS_OVERFLOW)
		conn_tracker_sink.loss(tracker,
				       &(struct loss){ 0, LOSS_TO_THE_END, 0, damage.reason });
	for (size_t i = damage.from; i < damage.to; i++) {
		const struct sample *sample = &samples[i];

		if (damage.gap_to && i == loss_index)
			conn_tracker_sink.loss(tracker,
					       &(struct loss){ samples[damage.gap_from].origin.time,
							       samples[damage.gap_to].origin.time,
							       0, LOSS_OVERFLOW });
		if (i >= damage.gap_from && i < damage.gap_to && sample->origin.cpu == damage.cpu)
			continue;
		if (damage.systems & get_system_bit(sample->ev.kind) &&
		    !is_excluded(sample, kind_counts))
			conn_tracker_sink.event(tracker, &sample->origin, &sample->ev);
	}
	conn_tracker_sink.end(tracker, &capture);
}

static size_t get_random_index(size_t from, size_t to)
{
	return from + random() % (to - from);
}

static void replay_with_each_system_set(const struct capture *capture, struct damage parameters)
{
	static const unsigned int system_sets[] = {
		IB_CM | RDMA_CMA | LINKS,
		IB_CMA | RDMA_CMA,
		IB_CMA | RDMA_CMA | STOCK_MAD,
		IB_CM,
		RDMA_CMA,
		IB_CMA,
	};

	damage = parameters;
	for (size_t i = 0; i < ARRAY_SIZE(system_sets); i++) {
		damage.systems = system_sets[i];
		replay_capture(capture);
	}
	damage.systems = ALL_SYSTEMS | PROBES;
	if (capture->probed[RT_IB_CM_RECV])
		replay_capture(capture);
}

static void replay_range(const struct capture *capture, size_t from, size_t to)
{
	replay_with_each_system_set(capture, (struct damage){ .from = from, .to = to });
}

static void replay_with_loss(const struct capture *capture, size_t from, size_t to)
{
	struct damage parameters = { .to = sample_count, .gap_from = from, .gap_to = to };

	parameters.cpu = samples[from].origin.cpu;
	replay_with_each_system_set(capture, parameters);
	parameters.is_reported_late = true;
	replay_with_each_system_set(capture, parameters);
}

static void replay_subsets(const struct capture *capture)
{
	struct damage parameters = { .to = sample_count, .reason = LOSS_SAMPLED };

	for (parameters.period = 2; parameters.period <= 5; parameters.period++)
		for (parameters.phase = 0; parameters.phase < parameters.period; parameters.phase++)
			replay_with_each_system_set(capture, parameters);
	for (size_t i = 0; i < sample_count; i += sample_count / 32 + 1) {
		parameters.tid = samples[i].origin.tid;
		parameters.cpu = samples[i].origin.cpu;
		parameters.reason = LOSS_TASK_SUBSET;
		replay_with_each_system_set(capture, parameters);
		parameters.reason = LOSS_CPU_SUBSET;
		replay_with_each_system_set(capture, parameters);
	}
}

static void run_replays(void *ctx, const struct capture *capture)
{
	(void)ctx;
	if (sample_count < 2)
		return;
	damage = (struct damage){ .systems = ALL_SYSTEMS, .to = sample_count };
	replay_capture(capture);
	for (size_t i = 1; i < sample_count; i++) {
		replay_range(capture, i - 1, sample_count);
		replay_range(capture, 0, i);
		replay_with_loss(capture, i - 1, i);
	}
	replay_subsets(capture);
	for (unsigned long round = 0; round < rounds; round++) {
		size_t from = get_random_index(0, sample_count - 1);

		replay_range(capture, from, get_random_index(from, sample_count) + 1);
		replay_with_loss(capture, from,
				 get_random_index(from + 1, round % 3 ? MIN(from + 6, sample_count)
								      : sample_count));
	}
	conn_tracker_free(tracker);
}

static void save_sample(void *ctx, const struct origin *origin, const struct rt_event *ev)
{
	(void)ctx;
	if (!get_system_bit(ev->kind))
		return;
	if (!(sample_count & (sample_count + 1)))
		samples = xreallocarray(samples, 2 * sample_count + 2, sizeof(*samples));
	samples[sample_count++] = (struct sample){ *origin, *ev };
}

int main(int argc, char **argv)
{
	static const struct sink sink = { .event = save_sample, .end = run_replays, .quiet = true };
	static struct sources sources = { .path_count = 1 };

	if (argc != 3)
		die("usage: damage ROUNDS FILE");
	rounds = strtoul(argv[1], NULL, 10);
	sources.paths = argv + 2;
	expand_sources(&sources);
	if (read_captures(&sources, &sink, NULL))
		return STATUS_ERROR;
	printf("%lu of %lu records were wrong\n", mismatch_count, compared_count);
	hash_clear(&expected_records, free);
	free(samples);
	return mismatch_count || !compared_count;
}
