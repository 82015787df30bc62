/* SPDX-License-Identifier: GPL-2.0-only */
/* Pairs failed QPs with their peers, in any capture, and finds the first cause of each failure. */
#ifndef ANALYSIS_QP_PAIRING_H
#define ANALYSIS_QP_PAIRING_H

#include "analysis/qp/causes.h"

/* Each shard keeps this many failed QPs, and as many of the latest others. */
#define QP_STORE_MAX 131072
#define QP_STREAM_STORE_MAX 4096

/* The finished records of one shard.  All zeros but @capacity is empty. */
struct qp_store {
	size_t capacity;
	struct qp
		*suspects; /* those with an error or an outage; candidates, as if they had failed */
	size_t suspect_count;
	struct qp *healthy; /* a ring */
	u64 healthy_count;  /* includes those that were overwritten */
	u16 smallest_mtu;   /* of the path MTUs, or 0 */
	bool overflowed;
};

/* Return false if @qp is a suspect that does not fit. */
bool qp_store_add(struct qp_store *store, const struct qp *qp);
void qp_store_free(struct qp_store *store);

/* The suspects have been reported.  Keep them only as peers of later ones. */
void qp_store_retire_suspects(struct qp_store *store);

enum peer_match : u8 {
	PEER_NOT_FOUND,
	PEER_UNCERTAIN, /* several records fit, or the right one may be missing */
	PEER_MUTUAL,
	PEER_ONE_WAY, /* only one of the two has the other as its destination */
};

struct qp_failure {
	const struct qp *qp;
	const struct qp *peer; /* for PEER_MUTUAL and PEER_ONE_WAY */
	enum peer_match match;
	enum qp_cause cause;
	struct outage *outage;			 /* of @qp or @peer, if that is the cause */
	const struct qp_failure *origin;	 /* the failure that led to this one, or itself */
	const struct qp_failure *next_candidate; /* the list of them, if @qp is unidentified */
	const struct qp_failure *example;	 /* the first of those with the deepest cause */
	u64 order; /* when it began, on the wall clock if that is known */
};

/* The QP that was compared with @failure->peer. */
static inline const struct qp *qp_get_example(const struct qp_failure *failure)
{
	return failure->example && failure->peer ? failure->example->qp : failure->qp;
}

/* Set the cause of @failure from its @qp, @peer and @match. */
void qp_classify_failure(struct qp_failure *failure);

/* An InfiniBand QP without a GRH, whose ends are identified by LID and not by GID. */
static inline bool qp_is_lid_addressed(const struct qp *qp)
{
	return qp->slid && qp->dlid && !is_gid_set(qp->dgid);
}

/* Whether the address of both ends is known. */
static inline bool qp_can_be_paired(const struct qp *qp)
{
	return (is_gid_set(qp->sgid) && is_gid_set(qp->dgid)) || qp_is_lid_addressed(qp);
}

/* Whether @qp sends to the port of @destination.  With an LMC, a port has several LIDs. */
static inline bool qp_has_destination_port(const struct qp *qp, const struct qp *destination)
{
	if (qp_is_lid_addressed(qp))
		return qp->dlid >> qp->lmc == destination->slid >> qp->lmc;
	return !memcmp(qp->dgid, destination->sgid, sizeof(qp->dgid));
}

static inline bool qp_has_destination(const struct qp *qp, const struct qp *destination)
{
	return qp->dest_qpn == destination->qpn && qp_has_destination_port(qp, destination);
}

/* The interface's MTU must hold the headers too. */
static inline bool qp_exceeds_interface_mtu(const struct qp *qp)
{
	return qp->netdev_mtu && qp->path_mtu >= qp->netdev_mtu;
}

/**
 * qp_pair_failures() - find the peer, cause and origin of each failed QP
 * @stores: one for each shard
 * @store_count: the length of @stores
 * @count: receives the length of the result
 *
 * Return: the failures, earliest first, to be released with free().  They point into @stores.
 */
struct qp_failure *qp_pair_failures(const struct qp_store *const stores[], size_t store_count,
				    size_t *count);

/**
 * qp_get_clock_offset() - compare the clocks of two connected QPs
 * @qp: one QP
 * @peer: the other, whose capture has a common clock with that of @qp
 *
 * A QP is created before its peer is connected to it, which corrects wall clocks that differ.
 *
 * Return: what to add to a time of @peer to get that of @qp, modulo 2^64.
 */
u64 qp_get_clock_offset(const struct qp *qp, const struct qp *peer);

/* Set @failure->peer and @failure->match for @failure->qp, which need not have failed. */
void qp_find_peer(struct qp_failure *failure, const struct qp_store *store);

/* Link the first @failure_count of @failures to their candidates, which are the rest of @total_count. */
void qp_join_candidates(struct qp_failure *failures, size_t failure_count, size_t total_count);

/* Like qp_pair_failures(), for one end of each pair that has two path MTUs and no known failure. */
struct qp_failure *qp_pair_mtu_mismatches(const struct qp_store *const stores[], size_t store_count,
					  size_t *count);

static inline bool have_common_clock(const struct capture *a, const struct capture *b)
{
	return a == b || (a->epoch_offset && b->epoch_offset);
}

/* @time of @capture, for comparison with that of a capture with which it has a common clock. */
static inline u64 get_common_time(const struct capture *capture, u64 time)
{
	return time + capture->epoch_offset;
}

#endif
