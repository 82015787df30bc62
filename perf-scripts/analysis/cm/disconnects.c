// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether an established connection was shut down or lost.
 *
 * Most consumers destroy their ID without waiting for the DREP, and a client reconnects seconds
 * later, so the evidence follows the destruction.  Until then the endpoint is held: it is in
 * @held_by_id if it awaits a DREP, and in @held_by_hosts until a connection replaces it.
 */
#include <string.h>
#include <sys/param.h>

#include "analysis/cm/tracker.h"

/* A peer's DREQ that arrives this soon after ours crossed it, and then no DREP is due. */
#define CROSSING_NS (100 * NSEC_PER_MSEC)

/* A DREQ with no response for this long, when the capture ends, counts as unanswered. */
#define DREP_TIMEOUT_NS NSEC_PER_SEC

/* A shorter connection that closes cleanly is taken as one iteration of a loop. */
#define LONG_LIVED_NS (10 * NSEC_PER_SEC)

/* Bounds the endpoints that one search may examine without a match. */
#define SEARCH_MAX 256

/* A user task that closes a connection means to.  A kernel worker does so after an error. */
static bool is_closed_by_worker(const struct endpoint *endpoint)
{
	return !endpoint->conn.pid && !endpoint->was_used_by_task;
}

static bool is_closed_by_server(const struct conn *conn, enum conn_role role)
{
	return conn->initiator ==
	       (role == CONN_ACTIVE ? CONN_INITIATOR_PEER : CONN_INITIATOR_LOCAL);
}

/* True if the disconnect was orderly, but would be a failure if the client connected again. */
static bool is_unprompted_close(const struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	if (conn->time.outcome ? conn_get_close_time(conn) - conn->time.outcome < LONG_LIVED_NS
			       : !endpoint->predates_capture)
		return false;
	if (!conn_has_ip(&conn->dst) || endpoint->is_stale)
		return false;
	return is_closed_by_worker(endpoint) ||
	       (conn->role ? is_closed_by_server(conn, conn->role) : conn->initiator);
}

/* Without addresses, as for an old connection in a capture of ib_cm alone, only the device is known. */
static u64 get_device_key(const struct conn *conn)
{
	return hash_bytes(0, conn->dev, strlen(conn->dev));
}

static u64 get_hosts_key(const struct conn *conn)
{
	return hash_address_ip(hash_address_ip(0, &conn->src), &conn->dst);
}

static u64 get_held_key(const struct conn *conn)
{
	return conn->dst.family ? get_hosts_key(conn) : get_device_key(conn);
}

/* Whether @successor, which is established between the same two hosts, replaces @closed. */
static bool is_replacement(const struct endpoint *closed, const struct conn *successor)
{
	const struct conn *conn = &closed->conn;
	bool has_same_owner = conn->pid == successor->pid || closed->has_kernel_owner;

	if (!successor->role || (conn->role && conn->role != successor->role) ||
	    successor->time.request < conn_get_close_time(conn))
		return false;
	if (!conn->dst.family)
		return successor->role == CONN_ACTIVE && has_same_owner;
	if (successor->role == CONN_ACTIVE ? conn->dst.port != successor->dst.port
					   : conn->src.port != successor->src.port)
		return false;
	return has_same_owner || closed->awaits_drep || conn->err;
}

static void set_successor(struct conn_tracker *tracker, struct endpoint *closed,
			  const struct endpoint *successor)
{
	struct conn *conn = &closed->conn;

	if (closed->awaits_successor)
		hash_remove(&tracker->held_by_hosts, &closed->by_addr);
	closed->awaits_successor = false;
	closed->successor = successor;
	conn->time.reconnect = successor->conn.time.outcome;
	if (conn->dst.family)
		conn->role = successor->conn.role;
	else
		conn->related_addr = successor->conn.dst;
}

static void replace_held(struct conn_tracker *tracker, const struct endpoint *successor, u64 key)
{
	struct hash_node *node = hash_find(&tracker->held_by_hosts, key), *next;

	for (unsigned int mismatches = 0; node && mismatches < SEARCH_MAX; node = next) {
		struct endpoint *closed = hash_entry(node, struct endpoint, by_addr);

		next = hash_find_older(node);
		if (is_replacement(closed, &successor->conn))
			set_successor(tracker, closed, successor);
		else
			mismatches++;
	}
}

void disconnects_add_successor(struct conn_tracker *tracker, const struct endpoint *successor)
{
	replace_held(tracker, successor, get_hosts_key(&successor->conn));
	replace_held(tracker, successor, get_device_key(&successor->conn));
}

/* A consumer may reconnect before it destroys the old ID. */
static void find_open_successor(struct conn_tracker *tracker, struct endpoint *closed)
{
	const struct endpoint *endpoint, *oldest = NULL;
	unsigned int count = 0;

	TAILQ_FOREACH_REVERSE(endpoint, &tracker->open, endpoint_list, link) {
		const struct conn *conn = &endpoint->conn;

		if (conn->time.first < conn_get_close_time(&closed->conn) || ++count > SEARCH_MAX)
			break;
		if (conn->outcome == CONN_ESTABLISHED &&
		    get_hosts_key(conn) == get_hosts_key(&closed->conn) &&
		    is_replacement(closed, conn))
			oldest = endpoint;
	}
	if (oldest)
		set_successor(tracker, closed, oldest);
}

bool disconnects_needs_hold(const struct endpoint *endpoint)
{
	return endpoint->awaits_drep || endpoint->conn.err || is_unprompted_close(endpoint);
}

void disconnects_hold(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	endpoint->is_held = true;
	TAILQ_INSERT_TAIL(&tracker->held, endpoint, link);
	tracker->held_count++;
	if (endpoint->awaits_drep)
		hash_add(&tracker->held_by_id, &endpoint->by_id, endpoint->conn.local_id);
	endpoint->awaits_successor = true;
	hash_add(&tracker->held_by_hosts, &endpoint->by_addr, get_held_key(&endpoint->conn));
	find_open_successor(tracker, endpoint);
}

static void stop_awaiting_drep(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	if (endpoint->awaits_drep && endpoint->is_held)
		hash_remove(&tracker->held_by_id, &endpoint->by_id);
	endpoint->awaits_drep = false;
}

void disconnects_unhold(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	stop_awaiting_drep(tracker, endpoint);
	if (endpoint->awaits_successor)
		hash_remove(&tracker->held_by_hosts, &endpoint->by_addr);
	TAILQ_REMOVE(&tracker->held, endpoint, link);
	tracker->held_count--;
}

void disconnects_apply_message(struct conn_tracker *tracker, struct endpoint *endpoint, u16 msg,
			       u64 time)
{
	struct conn *conn = &endpoint->conn;

	conn->received |= msg == RT_MSG_DREP ? CONN_MSG(DREP) : CONN_MSG(DREQ);
	if (msg == RT_MSG_DREP || !endpoint->is_held || time - conn->time.disconnect < CROSSING_NS)
		stop_awaiting_drep(tracker, endpoint);
}

static bool is_drep_recorded(const struct conn_tracker *tracker, const struct conn *conn)
{
	return tracker->capture->probed[RT_IB_CM_RECV] ||
	       is_recorded(tracker,
			   conn->has_patched_events ? RT_IB_CM_RECV : RT_IB_MAD_RECV_DONE_HANDLER);
}

static bool is_long_lived(const struct conn_tracker *tracker, const struct conn *conn)
{
	return conn_get_close_time(conn) - (conn->time.outcome ?: tracker->capture->first_time) >=
	       LONG_LIVED_NS;
}

/* For a held endpoint that is an unprompted close and has a successor. */
static bool is_reconnection(const struct conn_tracker *tracker, const struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn, *successor = &endpoint->successor->conn;

	if (conn->time.reconnect - conn_get_close_time(conn) > RECONNECT_TIMEOUT_NS)
		return false;
	/* That layer knows why it closed the connection. */
	if (conn_is_smbd(conn) && is_recorded(tracker, RT_SMBDIRECT_STATUS))
		return false;
	if (is_closed_by_worker(endpoint))
		return true;
	if (!is_closed_by_server(conn, conn->role))
		return false;
	/* A loop's first connection may predate the capture too, but its successor does not last. */
	return is_long_lived(tracker, conn) ||
	       (successor->serial && successor->time.outcome == conn->time.reconnect &&
		!conn_get_close_time(successor));
}

/* Whether no later event can change the cause that disconnects_classify() gives a held @endpoint. */
bool disconnects_is_decided(const struct conn_tracker *tracker, const struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	if (conn->cause || (conn->time.reconnect && conn->err))
		return true;
	if (!conn->time.reconnect || !is_unprompted_close(endpoint) ||
	    !is_reconnection(tracker, endpoint))
		return false;
	/* A missing DREP would turn a server's possible-reconnect into reconnected. */
	return (is_closed_by_worker(endpoint) || is_long_lived(tracker, conn)) &&
	       (conn->role == CONN_ACTIVE || !endpoint->awaits_drep);
}

void disconnects_classify(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;
	u64 age = tracker->now - conn_get_close_time(conn);
	bool is_lost = conn->err;

	if (conn->cause)
		return;
	if (endpoint->awaits_drep) {
		/* Before the capture ends, the DREP may only be late. */
		u64 timeout = tracker->is_ending ? DREP_TIMEOUT_NS : RECONNECT_TIMEOUT_NS;

		if (!is_drep_recorded(tracker, conn))
			conn->dreq_status = CONN_DREQ_UNTRACED;
		else if (age >= timeout && !conn->open)
			conn->dreq_status = CONN_DREQ_UNANSWERED;
		else
			conn->dreq_status =
				age < CROSSING_NS ? CONN_DREQ_IN_TRANSIT : CONN_DREQ_PENDING;
		is_lost |= conn->dreq_status == CONN_DREQ_UNANSWERED;
	}
	if (!is_lost && !(conn->time.reconnect && is_unprompted_close(endpoint) &&
			  is_reconnection(tracker, endpoint)))
		return;

	conn->cause = conn->time.reconnect ? CAUSE_RECONNECTED : CAUSE_CONNECTION_LOST;
	if (!is_lost && conn->role == CONN_PASSIVE && !is_closed_by_server(conn, conn->role))
		conn->cause = CAUSE_POSSIBLE_RECONNECT;
	conn->time.fault = conn_get_close_time(conn);
	if (conn->dreq_status == CONN_DREQ_UNANSWERED)
		conn->msg = RT_MSG_DREQ;
	/* A lost event may have been the DREP, the reconnection, or the setup of a short connection. */
	endpoint->inferred = true;
	if (!is_lost && !conn->time.outcome)
		conn->gap |= gaps_overlap(&tracker->gaps, 0, conn->time.first);
	endpoint->observed_until =
		conn->time.reconnect ? MAX(conn->time.reconnect, conn->time.fault + DREP_TIMEOUT_NS)
				     : tracker->now;
	if (!conn->time.reconnect)
		recoveries_add_failure(tracker, conn);
}
