// SPDX-License-Identifier: GPL-2.0-only
/* Removal of an endpoint from the tracker, and delivery of its record to the hooks. */
#include "analysis/cm/endpoint_join.h"
#include "analysis/cm/pairing.h"
#include "analysis/cm/tracker.h"
#include "analysis/hosts.h"

/* How long a destroyed ID of a stock kernel waits for its task's ib_cma event. */
#define DESTROY_PENDING_TIMEOUT_NS (2 * NSEC_PER_SEC)

/* perf reports a loss after its interval, so this many inferred records are kept back. */
#define INFERRED_MAX 16384

#define HELD_MAX 16384

static void unlink_local_peers(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct endpoint *local_peer = endpoint->local_peer;

	if (!local_peer)
		return;
	if (local_peer->is_held && endpoint->is_held)
		disconnects_classify(tracker, local_peer);
	if (local_peer->destroy_pending && !local_peer->is_held)
		endpoint_finalize(tracker, local_peer);
	conn_pair(&endpoint->conn, &local_peer->conn);
	endpoint->conn.peer.last = tracker->now;
	endpoint->local_peer = NULL;
	local_peer->local_peer = NULL;
}

/* Reset the outcome and cause that were inferred from the absence of an event. */
static void withdraw_inference(struct conn *conn)
{
	if (conn->cause == CAUSE_WRONG_ADDRESS) {
		conn->cause = CAUSE_HANDLER_REFUSED;
		return;
	}
	if (conn->outcome != CONN_ESTABLISHED) {
		if (conn->issuer)
			conn->time.reply = 0;
		conn->outcome = CONN_UNKNOWN;
		conn->issuer = CONN_BY_UNKNOWN;
		conn->reject_reason = 0;
	}
	conn->cause = CAUSE_LOST_EVENTS;
	conn->time.reconnect = 0;
	conn->msg = 0;
	set_time_once(&conn->time.fault, conn->time.last);
}

void endpoint_apply_gaps(const struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;

	conn->gap |= gaps_overlap(&tracker->gaps, conn->time.first,
				  conn->open ? tracker->now : conn->time.last);
	if (conn_is_loss_cause(conn->cause))
		conn->gap |=
			gaps_overlap(&tracker->gaps, conn->time.first, endpoint->observed_until);
	if (endpoint->inferred && conn->gap)
		withdraw_inference(conn);
}

static void emit_record(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;
	bool is_deferred;

	endpoint_apply_gaps(tracker, endpoint);
	if (conn->outcome == CONN_UNKNOWN)
		conn->time.outcome = 0;
	counts_add_record(tracker, conn);
	is_deferred =
		tracker->join && (!tracker->hooks.needs_peer || tracker->hooks.needs_peer(conn));
	if (tracker->join) {
		if (!conn->peer.serial)
			hosts_add_address(tracker->hosts, &conn->src, NULL);
		endpoint_join_add(tracker->join, conn, is_deferred);
	}
	if (!is_deferred && (!conn->cause || conn->cause != endpoint->previewed_cause)) {
		if (conn->msg)
			conn_classify_peer(conn, 0, 0);
		tracker->hooks.done(tracker->ctx, conn);
	}
	endpoint_free(tracker, endpoint);
}

void endpoint_release_inferred(struct conn_tracker *tracker, size_t keep)
{
	for (; TAILQ_FIRST(&tracker->inferred) && tracker->inferred_count > keep;
	     tracker->inferred_count--) {
		struct endpoint *endpoint = TAILQ_FIRST(&tracker->inferred);

		TAILQ_REMOVE(&tracker->inferred, endpoint, link);
		emit_record(tracker, endpoint);
	}
}

static bool has_no_attempt(const struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	return !endpoint->ib && !endpoint->predates_capture && !conn->outcome &&
	       !conn->time.request;
}

/* Listeners, the IDs that duplicate REQs get, and rdma_cma's half of an ib_cm record. */
bool endpoint_is_auxiliary(const struct conn_tracker *tracker, const struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	if (conn->has_patched_events)
		return !conn->outcome && !conn->cause && !conn->time.request && !conn->sent &&
		       !endpoint->predates_capture;
	/* Its timeout has no ID, and so is in a record of its own. */
	if (endpoint->is_last_attempt && !conn->has_cm_id && !conn->outcome &&
	    tracker->send_error_time > conn->time.last)
		return true;
	if (conn->cause == CAUSE_DEVICE_REMOVED || conn->cause == CAUSE_ADDR_CHANGE ||
	    conn->cause == CAUSE_MULTICAST_ERROR || conn->cause == CAUSE_UNEXPECTED_EVENT)
		return false;
	return has_no_attempt(endpoint) ||
	       (tracker->patched && (endpoint->ib || endpoint->predates_capture));
}

/* @endpoint is in no table or list. */
static void complete_endpoint(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	endpoint_finalize(tracker, endpoint);
	if (tracker->send_failures.count)
		endpoint_apply_send_failures(tracker, endpoint);
	unlink_local_peers(tracker, endpoint);
	if (!endpoint->inferred) {
		emit_record(tracker, endpoint);
		return;
	}
	TAILQ_INSERT_TAIL(&tracker->inferred, endpoint, link);
	tracker->inferred_count++;
	endpoint_release_inferred(tracker, INFERRED_MAX);
}

static void release_held(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	disconnects_classify(tracker, endpoint);
	disconnects_unhold(tracker, endpoint);
	complete_endpoint(tracker, endpoint);
}

static void endpoint_release_held(struct conn_tracker *tracker, size_t keep)
{
	while (tracker->held_count > keep)
		release_held(tracker, TAILQ_FIRST(&tracker->held));
}

bool endpoint_receive_disconnect(struct conn_tracker *tracker, u32 local_id, u16 msg, u64 time)
{
	struct endpoint *endpoint =
		endpoint_find_by_id(tracker, local_id) ?: endpoint_find_held(tracker, local_id);

	if (!endpoint)
		return false;
	disconnects_apply_message(tracker, endpoint, msg, time);
	if (endpoint->is_held && !disconnects_needs_hold(endpoint))
		release_held(tracker, endpoint);
	return true;
}

void endpoint_retire(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	if (endpoint_is_auxiliary(tracker, endpoint)) {
		tracker->unconnected += has_no_attempt(endpoint) && conn->time.route;
		endpoint_discard(tracker, endpoint);
		return;
	}
	endpoint_unlink(tracker, endpoint);
	if (conn_get_close_time(conn) && !conn->cause && disconnects_needs_hold(endpoint)) {
		disconnects_hold(tracker, endpoint);
		endpoint_release_held(tracker, HELD_MAX);
	} else {
		complete_endpoint(tracker, endpoint);
	}
}

void endpoint_release_expired(struct conn_tracker *tracker)
{
	struct endpoint *endpoint;

	while ((endpoint = TAILQ_FIRST(&tracker->held)) &&
	       tracker->now - endpoint->conn.time.last > RECONNECT_TIMEOUT_NS)
		release_held(tracker, endpoint);
}

void endpoint_release_decided(struct conn_tracker *tracker)
{
	for (struct endpoint *next, *held = TAILQ_FIRST(&tracker->held); held; held = next) {
		next = TAILQ_NEXT(held, link);
		if (disconnects_is_decided(tracker, held))
			release_held(tracker, held);
	}
	endpoint_release_inferred(tracker, 0);
}

/* At the end of a capture.  The closed endpoints go first, while their successors are still open. */
void endpoint_retire_all(struct conn_tracker *tracker)
{
	struct endpoint *endpoint, *next;
	bool has_closed = false;

	while (!TAILQ_EMPTY(&tracker->destroy_pending))
		endpoint_retire(tracker, TAILQ_FIRST(&tracker->destroy_pending));
	TAILQ_FOREACH(endpoint, &tracker->open, link) {
		endpoint->conn.open = true;
		has_closed |= conn_get_close_time(&endpoint->conn) != 0;
		endpoint_finalize(tracker, endpoint);
	}
	for (endpoint = TAILQ_FIRST(&tracker->open); endpoint && has_closed; endpoint = next) {
		next = TAILQ_NEXT(endpoint, link);
		if (conn_get_close_time(&endpoint->conn))
			endpoint_retire(tracker, endpoint);
	}
	endpoint_release_held(tracker, 0);
	while (!TAILQ_EMPTY(&tracker->open))
		endpoint_retire(tracker, TAILQ_FIRST(&tracker->open));
	endpoint_release_inferred(tracker, 0);
}

void endpoint_retire_expired(struct conn_tracker *tracker)
{
	while (TAILQ_FIRST(&tracker->destroy_pending) &&
	       tracker->now - TAILQ_FIRST(&tracker->destroy_pending)->conn.time.last >
		       DESTROY_PENDING_TIMEOUT_NS)
		endpoint_retire(tracker, TAILQ_FIRST(&tracker->destroy_pending));
}

void endpoint_defer_retire(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	endpoint_retire_expired(tracker);
	endpoint_unhash_address(tracker, endpoint);
	TAILQ_REMOVE(&tracker->open, endpoint, link);
	TAILQ_INSERT_TAIL(&tracker->destroy_pending, endpoint, link);
	endpoint->destroy_pending = true;
}
