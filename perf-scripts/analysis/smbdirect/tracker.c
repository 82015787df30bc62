// SPDX-License-Identifier: GPL-2.0-only
/* SMB Direct sockets from events. classify.c determines the cause of each teardown. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/findings.h"
#include "analysis/smbdirect/classify.h"
#include "analysis/tracker_base.h"
#include "util/hash.h"

/*
 * A destroyed socket is kept for its late events. A client's is kept longer, for
 * the result of the next attempt on its cifs connection, which changes its outcome.
 */
#define LINGER_NS (1 * NSEC_PER_SEC)
#define CLIENT_LINGER_NS (20 * NSEC_PER_SEC)

/* The by_conn key of a socket whose conn_id predates the capture: the task that destroyed it. */
#define TASK_KEY(tid) (1ULL << 63 | (tid))

struct entry {
	struct tracker_node node;
	struct smbd_socket socket;
	struct hash_node by_id;
	struct hash_node by_conn;
	bool indexed_id, indexed_conn;
	bool is_previewed;	 /* its failure has been passed to done() */
	u64 previewed_wait_time; /* the start of the last unfinished wait that was */
};

struct smbd_tracker {
	struct tracker_base base;
	struct smbd_hooks hooks;
	void *ctx;
	struct hash by_id;
	struct hash by_conn; /* the latest attempt of each cifs connection */
};

#define COPY_STR(to, from) memccpy(to, from, '\0', sizeof(to) - 1)

static struct entry *find_socket(const struct smbd_tracker *tracker, u32 sock_id)
{
	return hash_entry(hash_find(&tracker->by_id, sock_id), struct entry, by_id);
}

/* @sock_id 0 is an attempt that never had a socket. */
static struct entry *create_socket(struct smbd_tracker *tracker, u32 sock_id, u64 now)
{
	struct entry *entry = xcalloc(1, sizeof(*entry));
	struct smbd_socket *socket = &entry->socket;

	tracker_base_add_record(&tracker->base, &entry->node);
	tracker->base.may_expire = true;
	entry->indexed_id = sock_id;
	if (sock_id)
		hash_add(&tracker->by_id, &entry->by_id, sock_id);
	socket->capture = tracker->base.capture;
	socket->sock_id = sock_id;
	socket->time.first = now;
	socket->status = sock_id ? SMBD_NO_STATUS : RT_SMBD_DESTROYED;
	socket->failed_in = SMBD_NO_STATUS;
	socket->has_patched_events = true;
	return entry;
}

static void count_wait(struct smbd_tracker *tracker, struct smbd_socket *socket,
		       enum rt_smbd_pool index, const struct smbd_wait *wait)
{
	struct smbd_pool *pool = &socket->pools[index];

	pool->waits++;
	pool->waited += wait->length;
	pool->stalls += wait->length >= SMBD_STALL_NS;
	if (wait->length >= pool->longest.length)
		pool->longest = *wait;
	if (tracker->hooks.wait_lengths) {
		pool->lengths = pool->lengths ?: xcalloc(1, sizeof(*pool->lengths));
		histogram_add(pool->lengths, wait->length);
	}
}

static bool expects_next_attempt(const struct entry *entry)
{
	return entry->indexed_conn &&
	       (entry->socket.was_connected || entry->socket.dst.port == SMBD_IWARP_PORT);
}

static void classify_entry(struct smbd_tracker *tracker, struct entry *entry, u64 now)
{
	struct smbd_socket *socket = &entry->socket;
	u64 until = socket->status == RT_SMBD_DESTROYED ? socket->time.last : now;
	const struct capture *capture = socket->capture;

	socket->time.end = until;
	/* Without its start, the socket may have had events in any earlier gap. */
	socket->gap = gaps_overlap(&tracker->base.gaps, socket->time.start ? socket->time.first : 0,
				   until);
	for (int i = 0; i < SMBD_POOLS; i++) {
		struct smbd_wait wait = socket->pools[i].current;

		/* A wait whose end may be missing from the capture proves nothing. */
		if (!socket->pools[i].waiters || until < wait.start || socket->gap ||
		    (capture->enabled_known && !smbd_has_wait_events(capture)))
			continue;
		wait.length = until - wait.start;
		wait.unfinished = true;
		count_wait(tracker, socket, i, &wait);
	}
	if (expects_next_attempt(entry))
		socket->gap |= gaps_overlap(&tracker->base.gaps, until, now);
	smbd_classify_socket(socket, &tracker->base.gaps);
}

static void finish_socket(void *ctx, void *record, u64 now)
{
	struct smbd_tracker *tracker = ctx;
	struct entry *entry = record;
	struct smbd_socket *socket = &entry->socket;

	classify_entry(tracker, entry, now);
	if (!entry->is_previewed)
		tracker->hooks.done(tracker->ctx, socket);

	if (entry->indexed_id)
		hash_remove(&tracker->by_id, &entry->by_id);
	if (entry->indexed_conn)
		hash_remove(&tracker->by_conn, &entry->by_conn);
	tracker_base_remove_record(&tracker->base, &entry->node);
	for (int i = 0; i < SMBD_POOLS; i++) {
		if (socket->pools[i].lengths)
			histogram_free(socket->pools[i].lengths);
		free(socket->pools[i].lengths);
	}
	free(entry);
}

static bool expire_socket(void *ctx, void *record, u64 now)
{
	struct entry *entry = record;
	u64 linger = expects_next_attempt(entry) ? CLIENT_LINGER_NS : LINGER_NS;

	if (entry->socket.status != RT_SMBD_DESTROYED || now < entry->socket.time.last + linger)
		return true;
	finish_socket(ctx, entry, now);
	return false;
}

/* Whether a failure of @socket is final at @now.  cifs tries port 445 if the iWARP port fails. */
static bool is_failure_final(const struct smbd_socket *socket, u64 now)
{
	if (now < socket->time.last + FINDING_SETTLE_NS)
		return false;
	return socket->role != SMBD_CLIENT || socket->was_connected ||
	       (socket->conn_id && (socket->dst.port != SMBD_IWARP_PORT || socket->other.port));
}

static void preview_socket(struct smbd_tracker *tracker, struct entry *entry, u64 now)
{
	struct entry copy = *entry;
	struct smbd_socket *socket = &copy.socket;
	bool has_stall = false;

	for (struct smbd_pool *pool = socket->pools; pool < socket->pools + SMBD_POOLS; pool++) {
		if (now < pool->current.start + FINDING_HUNG_NS ||
		    pool->current.start <= copy.previewed_wait_time)
			pool->waiters = 0;
		if (pool->waiters)
			entry->previewed_wait_time =
				MAX(entry->previewed_wait_time, pool->current.start);
		has_stall |= pool->waiters || pool->stalls;
	}
	classify_entry(tracker, &copy, now);
	entry->is_previewed = (socket->outcome == SMBD_FAILED || socket->outcome == SMBD_DROPPED) &&
			      socket->time.teardown && is_failure_final(socket, now);
	if (!entry->is_previewed && !has_stall)
		return;
	if (!entry->is_previewed) {
		socket->outcome = SMBD_OPEN;
		for (int i = 0; i < SMBD_POOLS; i++) {
			entry->socket.pools[i].stalls = 0;
			entry->socket.pools[i].longest.length = 0;
		}
	}
	tracker->hooks.done(tracker->ctx, socket);
}

void smbd_tracker_preview(void *ctx, u64 now)
{
	struct smbd_tracker *tracker = ctx;

	for (struct tracker_node *next, *node = TAILQ_FIRST(&tracker->base.records); node;
	     node = next) {
		struct entry *entry = (struct entry *)node;

		next = TAILQ_NEXT(node, link);
		/* A stock kernel has no later event for a socket that connected. */
		if (!entry->socket.has_patched_events && entry->socket.was_connected)
			finish_socket(tracker, entry, now);
		else if (!entry->is_previewed)
			preview_socket(tracker, entry, now);
	}
}

void *smbd_tracker_get_context(const struct smbd_tracker *tracker)
{
	return tracker->ctx;
}

struct smbd_tracker *smbd_tracker_create(const struct smbd_hooks *hooks, void *ctx)
{
	static const struct tracker_ops ops = { "SMB Direct sockets", SMBD_MAX_OPEN, LINGER_NS,
						expire_socket, finish_socket };
	struct smbd_tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker->hooks = *hooks;
	tracker->ctx = ctx;
	tracker_base_init(&tracker->base, &ops);
	return tracker;
}

/* Each capture's end has finished its sockets. */
void *smbd_tracker_free(struct smbd_tracker *tracker)
{
	void *ctx = tracker->ctx;

	hash_clear(&tracker->by_id, NULL);
	hash_clear(&tracker->by_conn, NULL);
	free(tracker);
	return ctx;
}

static void set_device(struct smbd_socket *socket, const struct rt_event *event)
{
	if (!socket->dev[0] && strcmp(event->dev, "none") != 0)
		COPY_STR(socket->dev, event->dev);
}

static void set_task(struct smbd_socket *socket, const struct origin *origin)
{
	if (origin->interrupt)
		return;
	socket->pid = origin->pid;
	COPY_STR(socket->comm, capture_get_comm(socket->capture, origin->tid));
}

/* Relates an attempt to the one before it on the same cifs connection. */
static void link_previous_attempt(struct smbd_tracker *tracker, struct entry *entry, u32 tid)
{
	struct smbd_socket *socket = &entry->socket;
	struct entry *previous = hash_entry(hash_find(&tracker->by_conn, socket->conn_id)
						    ?: hash_find(&tracker->by_conn, TASK_KEY(tid)),
					    struct entry, by_conn);

	if (previous) {
		struct smbd_socket *old = &previous->socket;

		hash_remove(&tracker->by_conn, &previous->by_conn);
		previous->indexed_conn = false;
		if (old->was_connected) {
			old->reconnected = old->has_patched_events;
			old->role = SMBD_CLIENT;
			if (!old->dst.family) {
				old->dst = socket->dst;
				old->dst.port = 0;
			}
		} else if (old->dst.port == SMBD_IWARP_PORT &&
			   socket->dst.port != SMBD_IWARP_PORT) {
			old->other.port = socket->dst.port;
			old->other.err = socket->was_connected ? 0 : socket->err;
			socket->other.port = old->dst.port;
			socket->other.err = old->err;
		}
	}
	hash_add(&tracker->by_conn, &entry->by_conn, socket->conn_id);
	entry->indexed_conn = true;
}

static void handle_connect_result(struct smbd_tracker *tracker, const struct origin *origin,
				  const struct rt_event *event)
{
	const struct rt_cifs *cifs = &event->cifs;
	struct entry *entry = find_socket(tracker, cifs->sock_id)
				      ?: create_socket(tracker, cifs->sock_id, origin->time);
	struct smbd_socket *socket = &entry->socket;

	if (socket->conn_id || entry->indexed_conn)
		return;
	socket->has_patched_events = rt_has(event, cifs.rc);
	socket->role = SMBD_CLIENT;
	socket->conn_id = cifs->conn_id;
	socket->dst = cifs->dst_addr;
	socket->time.last = origin->time;
	COPY_STR(socket->server, cifs->hostname);
	set_device(socket, event);
	set_task(socket, origin);
	if (event->kind == RT_SMB3_SMBD_CONNECT_DONE) {
		socket->was_connected = true;
	} else {
		/* cifs has the error even where the socket was only released. */
		socket->err = cifs->rc;
		socket->status = RT_SMBD_DESTROYED;
		socket->time.teardown = socket->time.teardown ?: origin->time;
	}
	link_previous_attempt(tracker, entry, origin->tid);
}

static void change_status(struct smbd_socket *socket, const struct rt_smbd *smbd, u64 now)
{
	if (smbd->old_status == RT_SMBD_CONNECTED || smbd->new_status == RT_SMBD_CONNECTED)
		socket->was_connected = true;
	if (smbd->old_status == RT_SMBD_LISTENING || smbd->new_status == RT_SMBD_LISTENING)
		socket->role = SMBD_LISTENER;
	if (smbd->new_status == RT_SMBD_NEGOTIATE_NEEDED)
		socket->time.rdma = now;
	if (smbd->new_status == RT_SMBD_CONNECTED)
		socket->time.connected = now;
	socket->status = MIN(smbd->new_status, SMBD_NO_STATUS);
	socket->time.status = now;
}

static void add_grant(struct smbd_socket *socket, u32 credits, u64 now)
{
	if (!credits)
		return;
	socket->grants.total += credits;
	socket->grants.last = credits;
	socket->grants.last_time = now;
}

static void handle_credit_wait(struct smbd_tracker *tracker, struct smbd_socket *socket,
			       const struct rt_event *event, u64 now)
{
	const struct rt_smbd *smbd = &event->smbd;
	struct smbd_wait wait = { now, 0, smbd->needed, smbd->available, 0, false, socket->grants };
	struct smbd_pool *pool;

	if (smbd->pool >= SMBD_POOLS) {
		socket->has_unknown_pool = true;
		return;
	}
	pool = &socket->pools[smbd->pool];
	if (event->kind == RT_SMBDIRECT_CREDIT_WAIT) {
		if (!pool->waiters++)
			pool->current = wait;
		return;
	}

	if (pool->waiters) {
		wait.available = pool->current.available;
		wait.grants = pool->current.grants;
		pool->waiters--;
		pool->current.start = now;
		pool->current.grants = socket->grants;
	}
	/* A wait that began before the capture lasted at least as long as the capture so far. */
	wait.length = smbd->wait_us < 0 ? now - tracker->base.capture->first_time
					: MIN((u64)smbd->wait_us, now / 1000) * 1000;
	wait.start = now - wait.length;
	wait.err = smbd->err;
	count_wait(tracker, socket, smbd->pool, &wait);
}

static void copy_limits(struct smbd_socket *socket, const struct rt_smbd *smbd)
{
	socket->initial_send_credits = smbd->send_credits;
	socket->recv_credit_max = smbd->recv_credit_max;
	socket->max_send_size = smbd->max_send_size;
	socket->max_recv_size = smbd->max_recv_size;
	socket->max_read_write_size = smbd->max_read_write_size;
	socket->keepalive_ms = smbd->keepalive_interval_ms;
}

static void handle_data_event(struct smbd_socket *socket, const struct rt_event *event, u64 now)
{
	const struct rt_smbd *smbd = &event->smbd;

	socket->has_data = true;
	if (event->kind == RT_SMBDIRECT_SEND) {
		socket->bytes_sent += smbd->data_length;
	} else if (event->kind == RT_SMBDIRECT_RECV) {
		socket->bytes_received += smbd->data_length;
		add_grant(socket, smbd->credits_granted, now);
	} else if (event->kind == RT_SMBDIRECT_MR ? smbd->action <= RT_MR_REGISTER_WRITE
						  : !smbd->err) {
		socket->bytes_rdma += smbd->length;
	}
}

static void handle_socket_event(struct smbd_tracker *tracker, const struct origin *origin,
				const struct rt_event *event)
{
	const struct rt_smbd *smbd = &event->smbd;
	struct entry *entry = find_socket(tracker, smbd->sock_id);
	struct smbd_socket *socket;

	/* IDs start again when the module is reloaded. */
	if (entry && entry->socket.status == RT_SMBD_DESTROYED &&
	    (event->kind == RT_SMBDIRECT_CONNECT || event->kind == RT_SMBDIRECT_ACCEPT ||
	     (event->kind == RT_SMBDIRECT_STATUS && smbd->old_status == RT_SMBD_CREATED))) {
		finish_socket(tracker, entry, origin->time);
		entry = NULL;
	}
	entry = entry ?: create_socket(tracker, smbd->sock_id, origin->time);
	socket = &entry->socket;
	socket->time.last = origin->time;
	set_device(socket, event);

	switch (event->kind) {
	case RT_SMBDIRECT_STATUS:
		change_status(socket, smbd, origin->time);
		/* A connection's cifsd thread destroys its socket, and then connects the next one. */
		if (socket->status == RT_SMBD_DESTROYED && socket->was_connected &&
		    !entry->indexed_conn &&
		    !strcmp(capture_get_comm(socket->capture, origin->tid), "cifsd")) {
			hash_add(&tracker->by_conn, &entry->by_conn, TASK_KEY(origin->tid));
			entry->indexed_conn = true;
		}
		break;
	case RT_SMBDIRECT_CONNECT:
		socket->role = SMBD_CLIENT;
		socket->time.start = origin->time;
		socket->dst = smbd->dst;
		set_task(socket, origin);
		break;
	case RT_SMBDIRECT_LISTEN:
		socket->role = SMBD_LISTENER;
		socket->src = smbd->src;
		set_task(socket, origin);
		smbd_handle_error_event(socket, event, origin->time);
		break;
	case RT_SMBDIRECT_ACCEPT:
		socket->role = SMBD_SERVER;
		socket->time.start = origin->time;
		socket->src = smbd->src;
		socket->dst = smbd->dst;
		smbd_handle_error_event(socket, event, origin->time);
		break;
	case RT_SMBDIRECT_QP:
		socket->qpn = smbd->qpn;
		socket->src = smbd->src;
		socket->dst = smbd->dst;
		break;
	case RT_SMBDIRECT_NEGOTIATE_RESP:
		if (smbd->dir == RT_DIR_IN)
			add_grant(socket, smbd->credits_granted, origin->time);
		break;
	case RT_SMBDIRECT_NEGOTIATED:
		copy_limits(socket, smbd);
		break;
	case RT_SMBDIRECT_CREDIT_WAIT:
	case RT_SMBDIRECT_CREDIT_WAIT_DONE:
		handle_credit_wait(tracker, socket, event, origin->time);
		break;
	case RT_SMBDIRECT_SEND:
	case RT_SMBDIRECT_RECV:
	case RT_SMBDIRECT_MR:
	case RT_SMBDIRECT_RDMA_RW_DONE:
		handle_data_event(socket, event, origin->time);
		break;
	default:
		smbd_handle_error_event(socket, event, origin->time);
	}
}

static bool is_tracked(enum rt_layer layer, enum rt_kind kind)
{
	return (layer == RT_LAYER_SMBD || layer == RT_LAYER_CIFS) &&
	       kind != RT_SMBDIRECT_REASSEMBLY && kind != RT_SMBDIRECT_RDMA_RW;
}

static bool accepts_event(void *ctx __attribute__((unused)),
			  const struct capture *capture __attribute__((unused)), enum rt_kind kind)
{
	return is_tracked(rt_get_layer(kind), kind);
}

static void handle_event(void *ctx, const struct origin *origin, const struct rt_event *event)
{
	if (!is_tracked(event->layer, event->kind))
		return;
	tracker_base_advance_time(ctx, origin->time);
	if (event->layer == RT_LAYER_CIFS)
		handle_connect_result(ctx, origin, event);
	else
		handle_socket_event(ctx, origin, event);
}

static void end_capture(void *ctx, const struct capture *capture)
{
	struct smbd_tracker *tracker = ctx;

	tracker_base_end_capture(ctx, capture);
	if (tracker->hooks.ended)
		tracker->hooks.ended(tracker->ctx);
}

const struct sink smbd_tracker_sink = {
	.begin = tracker_base_begin_capture,
	.accepts_event = accepts_event,
	.event = handle_event,
	.loss = tracker_base_handle_loss,
	.tick = tracker_base_handle_tick,
	.end = end_capture,
};

void smbd_tracker_visit_open(const struct smbd_tracker *tracker,
			     void (*visit)(void *ctx, const struct smbd_socket *socket), void *ctx)
{
	const struct entry *entry;

	tracker_base_for_each(&tracker->base, entry)
		if (entry->socket.status != RT_SMBD_DESTROYED)
			visit(ctx, &entry->socket);
}

int smbd_find_worst_pool(const struct smbd_socket *socket)
{
	const struct smbd_pool *pools = socket->pools;
	int worst = -1;

	for (int i = RT_POOL_BATCH + 1; i < SMBD_POOLS; i++)
		if (pools[i].waits &&
		    (worst < 0 || pools[i].longest.length > pools[worst].longest.length))
			worst = i;

	/* Senders queue for BATCH while its holder waits for another pool. */
	if (pools[RT_POOL_BATCH].waits &&
	    (worst < 0 || (pools[RT_POOL_BATCH].stalls && !pools[worst].stalls)))
		return RT_POOL_BATCH;
	return worst;
}
