// SPDX-License-Identifier: GPL-2.0-only
/* The deepest cause of one QP's failure that its record and its peer's prove. */
#include "analysis/qp/pairing.h"

static bool has_status(const struct qp *qp, u16 status)
{
	return (qp->error == QP_ERROR_COMPLETION || qp->error == QP_ERROR_COUNTER) &&
	       qp->error_code == status;
}

static bool has_event(const struct qp *qp, u16 event)
{
	return qp->error == QP_ERROR_EVENT && qp->error_code == event;
}

/* Whether packets that never arrived would give the error of @qp. */
static bool may_be_timeout(const struct qp *qp)
{
	return qp->error == QP_ERROR_STATE || has_status(qp, QP_STATUS_UNKNOWN) ||
	       has_status(qp, RT_WC_RETRY_EXC_ERR) || has_event(qp, RT_IB_EVENT_QP_FATAL);
}

static bool explains_failure(const struct outage *outage, const struct qp *qp)
{
	u64 time;

	if (!outage || !have_common_clock(outage->capture, qp->capture))
		return false;
	if (outage->capture == qp->capture && outage == qp->outage &&
	    (outage->type == OUTAGE_DEVICE || outage->type == OUTAGE_CQ))
		return true;
	time = get_common_time(qp->capture, qp->time.error) - outage->capture->epoch_offset;
	return (may_be_timeout(qp) || outage->type == OUTAGE_CQ) && time >= outage->earliest &&
	       time <= outage_get_deadline(outage);
}

/* Both ends of a cable go down, and the first is the cause. */
static struct outage *select_outage(const struct qp *qp, const struct qp *peer)
{
	struct outage *local = explains_failure(qp->outage, qp) ? qp->outage : NULL;
	struct outage *remote = peer && explains_failure(peer->outage, qp) ? peer->outage : NULL;

	if (!local || !remote)
		return local ?: remote;
	return get_common_time(remote->capture, remote->from) <
			       get_common_time(local->capture, local->from)
		       ? remote
		       : local;
}

/* Whether @peer was closed while @qp worked, early enough for the retries of @qp to run out. */
static bool is_peer_gone(const struct qp *qp, const struct qp *peer)
{
	u64 retry_time = qp->retry_cnt * (4096ULL << (qp->timeout & 31));
	u64 close_time;

	if (!may_be_timeout(qp) || peer->capture->loss_reasons ||
	    !(peer->outcome == QP_CLOSED || (peer->is_candidate && peer->time.close)) ||
	    !have_common_clock(qp->capture, peer->capture))
		return false;
	close_time = peer->time.close + qp_get_clock_offset(qp, peer);
	return (s64)(close_time + retry_time - qp->time.error) < 0 &&
	       (!qp_is_error_polled(qp) || (s64)(close_time - qp->time.healthy) < 0);
}

/* A candidate is classified as if it had failed. */
static bool has_failed(const struct qp *qp)
{
	return qp->outcome == QP_FAILED || qp->is_candidate;
}

static bool have_different_gid_types(const struct qp *qp, const struct qp *peer)
{
	return qp->gid_type != peer->gid_type && qp->gid_type != RT_GID_TYPE_NONE &&
	       peer->gid_type != RT_GID_TYPE_NONE;
}

static bool has_mtu_mismatch(const struct qp *qp, const struct qp *peer)
{
	if (!may_be_timeout(qp) && !has_status(qp, RT_WC_REM_INV_REQ_ERR) &&
	    !has_status(qp, RT_WC_LOC_LEN_ERR) && !has_event(qp, RT_IB_EVENT_QP_REQ_ERR))
		return false;
	return qp_exceeds_interface_mtu(qp) ||
	       (peer && (qp_exceeds_interface_mtu(peer) ||
			 (qp->path_mtu && peer->path_mtu && qp->path_mtu != peer->path_mtu)));
}

static enum qp_cause get_cause(const struct qp_failure *failure, const struct qp *peer)
{
	static const enum qp_cause outage_causes[] = {
		[OUTAGE_PORT] = QP_CAUSE_PORT_DOWN,
		[OUTAGE_DEVICE] = QP_CAUSE_DEVICE_FATAL,
		[OUTAGE_GID] = QP_CAUSE_GID_CHANGED,
		[OUTAGE_CQ] = QP_CAUSE_CQ_ERROR,
	};
	const struct qp *qp = failure->qp;

	if (!has_failed(qp))
		return QP_CAUSE_LOST_EVENTS;
	if (failure->outage)
		return outage_causes[failure->outage->type];
	if (has_status(qp, RT_WC_REM_ACCESS_ERR) || has_event(qp, RT_IB_EVENT_QP_ACCESS_ERR))
		return QP_CAUSE_ACCESS_ERROR;
	if (has_status(qp, RT_WC_RNR_RETRY_EXC_ERR))
		return QP_CAUSE_RNR_RETRY_EXCEEDED;
	if (may_be_timeout(qp) &&
	    (failure->match == PEER_ONE_WAY || (peer && have_different_gid_types(qp, peer))))
		return QP_CAUSE_PEER_MISMATCH;
	if (peer && is_peer_gone(qp, peer))
		return QP_CAUSE_PEER_GONE;
	/* A responder's access error is more specific than a difference that may be harmless. */
	if (has_mtu_mismatch(qp, peer) && !(peer && has_event(peer, RT_IB_EVENT_QP_ACCESS_ERR)))
		return QP_CAUSE_MTU_MISMATCH;
	return has_status(qp, RT_WC_RETRY_EXC_ERR) ? QP_CAUSE_RETRY_EXCEEDED : QP_CAUSE_ERROR;
}

void qp_classify_failure(struct qp_failure *failure)
{
	const struct qp *qp = failure->qp;
	const struct qp *peer = failure->match == PEER_MUTUAL ? failure->peer : NULL;

	failure->outage = has_failed(qp) ? select_outage(qp, peer) : NULL;
	failure->cause = get_cause(failure, peer);
	failure->order = peer && failure->cause == QP_CAUSE_PEER_GONE
				 ? get_common_time(peer->capture, peer->time.close)
				 : get_common_time(qp->capture, qp->time.error);
}
