// SPDX-License-Identifier: GPL-2.0-only
/* Classification of the endpoints that are still open, so that a live stream need not wait for them. */
#include "analysis/cm/pairing.h"
#include "analysis/cm/tracker.h"
#include "analysis/findings.h"

/* Return a copy of @endpoint, classified as if the capture ended now. */
static struct endpoint classify_copy(struct conn_tracker *tracker, const struct endpoint *endpoint)
{
	struct endpoint copy = *endpoint;

	copy.conn.open = true;
	endpoint_finalize(tracker, &copy);
	/* While a message is being resent, its next send may succeed. */
	if (endpoint->conn.cause && tracker->send_failures.count)
		endpoint_apply_send_failures(tracker, &copy);
	endpoint_apply_gaps(tracker, &copy);
	return copy;
}

/* By a later ib_cm_destroy, RTU or CONNECT_ERROR, respectively. */
static bool may_be_revised(const struct conn *conn)
{
	return conn->cause == CAUSE_UNANSWERED || conn->cause == CAUSE_EARLY_DISCONNECT ||
	       (conn->cause == CAUSE_APP_REFUSED && conn->role == CONN_ACTIVE &&
		conn->issuer == CONN_BY_CONSUMER);
}

static bool may_have_cause(const struct conn_tracker *tracker, const struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	if (endpoint_is_auxiliary(tracker, endpoint) || endpoint->has_unconfirmed_reject ||
	    tracker->now - conn->time.last < FINDING_SETTLE_NS)
		return false;
	if (conn->cause)
		return !may_be_revised(conn) && conn->cause != endpoint->previewed_cause;
	return conn->retries || conn->state != RT_CM_ESTABLISHED || !conn->has_patched_events;
}

static void preview_endpoint(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct endpoint copy = classify_copy(tracker, endpoint);
	struct conn *conn = &copy.conn;

	if (!conn->cause || conn->cause == endpoint->previewed_cause ||
	    conn->cause == CAUSE_LOST_EVENTS ||
	    (conn_was_delayed(conn) && conn->outcome != CONN_ESTABLISHED))
		return;
	if (endpoint->local_peer) {
		struct endpoint peer = classify_copy(tracker, endpoint->local_peer);

		conn_pair(conn, &peer.conn);
		conn->peer.last = tracker->now;
	}
	if (conn->msg)
		conn_classify_peer(conn, 0, 0);
	endpoint->previewed_cause = conn->cause;
	tracker->hooks.done(tracker->ctx, conn);
}

void conn_tracker_preview(struct conn_tracker *tracker)
{
	struct endpoint *endpoint;

	/* An endpoint with no new event changes only by becoming overdue. */
	if (tracker->preview_time > tracker->capture->last_time + CONN_OVERDUE_NS)
		return;
	tracker->preview_time = tracker->now;
	endpoint_release_decided(tracker);
	TAILQ_FOREACH(endpoint, &tracker->open, link)
		if (may_have_cause(tracker, endpoint))
			preview_endpoint(tracker, endpoint);
}
