// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/cm/pairing.h"
#include "analysis/hosts.h"

/* Unsynchronized clocks drift apart by less than one part in this many. */
#define MAX_CLOCK_DRIFT 2000

inline void endpoint_summary_init(struct endpoint_summary *summary, const struct conn *conn,
				  bool passive)
{
	summary->self = (struct conn_peer){
		.capture = conn->capture,
		.serial = conn->serial,
		.last = conn->open ? conn->capture->recorded_until : conn->time.last,
		.request = conn->time.request,
		.reply = conn->time.reply,
		.outcome_time = conn->time.outcome,
		.disconnect = conn->time.disconnect,
		.closed = conn->time.closed,
		.sent = conn->sent,
		.received = conn->received,
		.outcome = conn->outcome,
		.cause = conn->cause,
		.issuer = conn->issuer,
		.filter_result = conn->capture->filter ? conn_compare_fields(conn) : ROW_MATCH,
		.has_patched_events = conn->has_patched_events,
		.has_messages = conn_has_messages(conn),
		.open = conn->open,
		.gap = conn->gap,
	};
	summary->src = conn->src;
	summary->dst = conn->dst;
	memcpy(summary->client_gid, passive ? conn->remote_gid : conn->local_gid,
	       sizeof(summary->client_gid));
	summary->service_id = conn->service_id;
	summary->tid = conn->tid;
	summary->local_id = conn->local_id;
	summary->remote_id = conn->remote_id;
	summary->passive = passive;
	summary->has_cm_id = conn->has_cm_id;
	summary->sidr = conn->sidr;
	summary->resent = conn->retries;
	summary->paired = false;
	summary->ambiguous = false;
	summary->is_repartitioned = false;
}

static bool values_conflict(u64 a, u64 b)
{
	return a && b && a != b;
}

static bool gids_conflict(const u8 *a, const u8 *b)
{
	static const u8 none[16];

	return memcmp(a, b, 16) != 0 && memcmp(a, none, 16) != 0 && memcmp(b, none, 16) != 0;
}

inline bool summaries_match(const struct endpoint_summary *active,
			    const struct endpoint_summary *passive)
{
	if (values_conflict(active->local_id, passive->remote_id) ||
	    values_conflict(active->service_id, passive->service_id) ||
	    values_conflict(active->tid, passive->tid) ||
	    values_conflict(active->dst.port, passive->src.port) ||
	    values_conflict(active->src.port, passive->dst.port))
		return false;
	if (!summary_is_dropped(passive) && values_conflict(active->remote_id, passive->local_id))
		return false;
	/* Without rdma_cma events an address is a GID, which on InfiniBand is not an IP address. */
	if (active->has_cm_id && passive->has_cm_id)
		return !gids_conflict(active->dst.ip, passive->src.ip) &&
		       !gids_conflict(active->src.ip, passive->dst.ip);
	return active->sidr || !gids_conflict(active->client_gid, passive->client_gid);
}

bool conn_matches_peer(const struct conn *active, const struct conn *passive)
{
	struct endpoint_summary client, server;

	endpoint_summary_init(&client, active, false);
	endpoint_summary_init(&server, passive, true);
	return summaries_match(&client, &server);
}

/* Each copy of a resent REQ may create its own endpoint, and the last is not always the peer. */
static bool has_better_peer(const struct conn *conn, const struct endpoint_summary *other)
{
	if (!conn->peer.serial || conn->peer.serial == other->self.serial)
		return false;
	if (conn->outcome == CONN_REJECTED && conn->peer.outcome == CONN_REJECTED)
		return true;
	return summary_is_dropped(other) && conn->peer.outcome != CONN_DROPPED;
}

inline void conn_set_peer(struct conn *conn, const struct endpoint_summary *peer)
{
	enum conn_cause dropped = summary_is_dropped(peer) ? peer->self.cause : conn->peer.dropped;

	if (peer->has_cm_id && !conn->has_cm_id) {
		conn->src = peer->dst;
		conn->dst = peer->src;
	}
	if (!has_better_peer(conn, peer))
		conn->peer = peer->self;
	conn->peer.dropped = dropped;
}

void conn_pair(struct conn *a, struct conn *b)
{
	struct endpoint_summary summary;

	endpoint_summary_init(&summary, b, true);
	conn_set_peer(a, &summary);
	endpoint_summary_init(&summary, a, false);
	conn_set_peer(b, &summary);
}

void conn_classify_peer(struct conn *conn, s64 offset, s64 error)
{
	struct conn_peer *peer = &conn->peer;
	u64 since = conn_get_unanswered_time(conn), until = since + MAX_TRANSIT_NS;
	u64 request_time = peer->request, answered = peer->reply;

	if (!since || !peer->serial || conn->gap)
		return;
	if (conn->msg == RT_MSG_REP) {
		request_time = peer->reply;
		answered = peer->outcome_time;
	} else if (conn->msg == RT_MSG_DREQ) {
		request_time = peer->disconnect;
		answered = peer->closed;
	}
	/* Even the last copy is sent 4 s before the timeout, so a prompt answer needs no clock. */
	peer->answered = conn->err == -ETIMEDOUT && request_time &&
			 answered - request_time < 3 * MAX_TRANSIT_NS;
	if (error < 0)
		return;
	peer->answered |= answered &&
			  (s64)(conn->time.fault - answered - offset - error - MAX_TRANSIT_NS) >= 0;
	if (peer->open)
		until = MAX(until, conn->time.fault);
	peer->watched =
		peer->has_messages && !peer->gap && (s64)(peer->last + offset - error - until) >= 0;
}

/* Return true if @other was recording without loss for as long as @conn sent its REQ. */
static bool would_show_request(const struct host *other, const struct conn *conn, s64 offset,
			       u64 error)
{
	u64 from = conn->time.request - offset - error, to;

	to = MAX(conn->time.fault, conn->time.request + MAX_TRANSIT_NS) - offset + error;
	if (!other->sees_requests || !conn->local_id || !(other->patched || conn->src.port))
		return false;
	return (s64)(from - other->capture->recorded_from) >= 0 &&
	       (s64)(other->capture->recorded_until - to) >= 0 &&
	       !gaps_overlap(&other->gaps, from, to);
}

void conn_classify_remote_peer(struct conn *conn, const struct hosts *hosts)
{
	const struct host *own = hosts_get(hosts, conn->capture), *other;
	struct conn_peer *peer = &conn->peer;
	u64 error = 0;
	s64 offset;

	if (!conn_get_unanswered_time(conn))
		return;
	if (peer->serial)
		other = hosts_get(hosts, peer->capture);
	else
		other = peer->ambiguous ? NULL : hosts_find_owner(hosts, &conn->dst);
	if (!other || (other == own && !peer->serial))
		return;
	peer->capture = other->capture;
	if (other->reference != own->reference) {
		conn_classify_peer(conn, 0, -1);
		return;
	}

	offset = (s64)((u64)other->offset - own->offset);
	if (other != own)
		error = other->error + own->error +
			(conn->capture->last_time - conn->capture->first_time) / MAX_CLOCK_DRIFT;
	if (peer->serial)
		conn_classify_peer(conn, offset, (s64)(error & INT64_MAX));
	else if (conn->msg == RT_MSG_REQ || conn->msg == RT_MSG_SIDR_REQ)
		peer->watched = would_show_request(other, conn, offset, error);
}
