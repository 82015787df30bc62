/* SPDX-License-Identifier: GPL-2.0-only */
/* Test whether two endpoints belong to one connection, and copy each one's state to the other. */
#ifndef ANALYSIS_CM_PAIRING_H
#define ANALYSIS_CM_PAIRING_H

#include "analysis/cm/conn.h"

struct hosts;

/* A message that a peer's capture does not show this long after it was sent did not arrive. */
#define MAX_TRANSIT_NS 1000000000LL

/* The members of struct conn that pairing needs, in a third of its size. */
struct endpoint_summary {
	struct conn_peer self; /* copied to the peer's record */
	struct rt_addr src, dst;
	u8 client_gid[16];
	u64 service_id, tid;
	u32 local_id, remote_id;
	bool passive : 1; /* an endpoint of unknown role has a summary for each */
	bool has_cm_id : 1, sidr : 1, resent : 1;

	/* For endpoint_join.c. */
	bool by_address : 1; /* may be matched by address if its IDs match nothing */
	bool paired : 1, ambiguous : 1, is_repartitioned : 1;
	u8 shard_index;
	u32 record_number; /* of the deferred record in that shard, from 1; 0 for none */
};

void endpoint_summary_init(struct endpoint_summary *summary, const struct conn *conn, bool passive);

/* Return true if no field that both endpoints know differs. */
bool summaries_match(const struct endpoint_summary *active, const struct endpoint_summary *passive);
bool conn_matches_peer(const struct conn *active, const struct conn *passive);

/* Set @conn->peer, and copy the addresses if only @peer has them. */
void conn_set_peer(struct conn *conn, const struct endpoint_summary *peer);

/* Set @a->peer and @b->peer. */
void conn_pair(struct conn *a, struct conn *b);

/**
 * conn_classify_peer() - set @conn->peer.watched and @conn->peer.answered
 * @conn: a paired record
 * @offset: added to a time of the peer to get a time of @conn
 * @error: the bound on the error of @offset; negative if the clocks are unrelated
 */
void conn_classify_peer(struct conn *conn, s64 offset, s64 error);

/* The same with the aligned clocks of @hosts, also for a peer that is known only by address. */
void conn_classify_remote_peer(struct conn *conn, const struct hosts *hosts);

static inline bool summary_is_dropped(const struct endpoint_summary *summary)
{
	return summary->self.outcome == CONN_DROPPED;
}

#endif
