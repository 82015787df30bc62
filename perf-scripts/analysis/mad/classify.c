// SPDX-License-Identifier: GPL-2.0-only
/*
 * The cause, if any, of a MAD transaction or an agent event.  The CM layer reports a CM message
 * that is resent, times out or cannot be posted, together with its connection.
 */
#include "analysis/mad/causes.h"

/* A loaded host can exceed MAD_STUCK_NS, but not this. */
#define SLOW_COMPLETION_NS (5 * NSEC_PER_SEC)

/* The timeout that programs commonly pass to rdma_resolve_route(). */
#define SLOW_PATH_QUERY_NS (2 * (s64)NSEC_PER_SEC)
#define ATTR_PATH_RECORD 0x35

#define STATUS_BUSY 0x0001
#define STATUS_REDIRECT 0x0002
#define STATUS_UNSUPPORTED_METHOD 0x0008
#define STATUS_UNSUPPORTED_ATTRIBUTE 0x000c
#define STATUS_SA_NO_RESOURCES 0x0100
#define STATUS_SA_NO_RECORDS 0x0300

/* 5% of the kernel's limit.  A reader that keeps up has a few hundred. */
#define UMAD_BACKLOG_DEPTH 10000

/* Duplicates, late responses and probes for a service occur on a healthy fabric. */
bool mad_is_error_drop(u8 reason)
{
	switch (reason) {
	case MAD_NO_DROP:
	case RT_MAD_DROP_NO_AGENT:
	case RT_MAD_DROP_NO_REQUEST:
	case RT_MAD_DROP_CANCELED:
	case RT_MAD_DROP_RMPP_NO_TRANSFER ... RT_MAD_DROP_RMPP_STALE_ACK:
		return false;
	default:
		return true;
	}
}

static enum mad_cause classify_status(const struct mad_txn *txn)
{
	bool is_sa = txn->mgmt_class == RT_CLASS_SA;

	if (txn->status & STATUS_BUSY || (is_sa && txn->status == STATUS_SA_NO_RESOURCES))
		return MAD_CAUSE_BUSY;

	/* These are regular results of a probe or a search.  A missing path fails a connect. */
	if (!txn->status || txn->status == STATUS_REDIRECT ||
	    txn->status == STATUS_UNSUPPORTED_METHOD ||
	    txn->status == STATUS_UNSUPPORTED_ATTRIBUTE ||
	    (is_sa && txn->status == STATUS_SA_NO_RECORDS && txn->attr_id != ATTR_PATH_RECORD))
		return MAD_CAUSE_NONE;
	return MAD_CAUSE_ERROR_STATUS;
}

static bool is_slow_path_query(const struct mad_txn *txn)
{
	return txn->mgmt_class == RT_CLASS_SA && txn->attr_id == ATTR_PATH_RECORD &&
	       mad_get_latency(txn) >= SLOW_PATH_QUERY_NS;
}

static enum mad_cause classify_timeout(const struct mad_txn *txn)
{
	if (!txn->time.dropped)
		return txn->mgmt_class == RT_CLASS_SA ? MAD_CAUSE_SA_TIMEOUT : MAD_CAUSE_TIMEOUT;
	if (txn->has_patched_events &&
	    (txn->time.dropped > txn->time.last || txn->drop == RT_MAD_DROP_NO_REQUEST))
		return MAD_CAUSE_RESPONSE_LATE;
	return MAD_CAUSE_RESPONSE_DROPPED;
}

static enum mad_cause classify_cm_message(const struct mad_txn *txn, bool cm_traced)
{
	if (cm_traced) {
		/* The CM ignores the completions of these messages. */
		bool unchecked = txn->attr_id == RT_MSG_RTU || txn->attr_id == RT_MSG_DREP ||
				 txn->attr_id == RT_MSG_MRA || txn->attr_id == RT_MSG_SIDR_REP;

		return unchecked && txn->wc_status ? MAD_CAUSE_SEND_FAILED : MAD_CAUSE_NONE;
	}
	if (txn->outcome == MAD_FAILED || txn->outcome == MAD_TIMEOUT ||
	    txn->attr_id == RT_MSG_REJ || txn->response_attr_id == RT_MSG_REJ)
		return MAD_CAUSE_FAILED_LOST_EVENTS;
	return MAD_CAUSE_NONE;
}

enum mad_cause mad_classify_txn(const struct mad_txn *txn, bool cm_traced)
{
	if (txn->outcome == MAD_DROPPED)
		return mad_is_error_drop(txn->drop) ? MAD_CAUSE_DROPPED : MAD_CAUSE_NONE;
	if (txn->outcome == MAD_STUCK || txn->blocked_destroy)
		return MAD_CAUSE_NEVER_COMPLETED;
	if (txn->stalled >= SLOW_COMPLETION_NS && !txn->gap)
		return MAD_CAUSE_COMPLETED_LATE;
	if (txn->gap && txn->stalled >= MAD_STUCK_NS && txn->outcome == MAD_UNKNOWN)
		return MAD_CAUSE_LOST_EVENTS;
	if (txn->drop != MAD_NO_DROP && txn->outcome != MAD_TIMEOUT && mad_is_error_drop(txn->drop))
		return MAD_CAUSE_RESPONSE_DROPPED;
	if (txn->mgmt_class == RT_CLASS_CM)
		return classify_cm_message(txn, cm_traced);
	if (txn->rmpp_status || txn->wc_status == RT_WC_REM_ABORT_ERR)
		return MAD_CAUSE_RMPP_ABORTED;
	if (txn->outcome == MAD_FAILED || txn->wc_status || txn->err)
		return MAD_CAUSE_SEND_FAILED;
	if (txn->outcome == MAD_TIMEOUT)
		return classify_timeout(txn);
	if (txn->outcome == MAD_ERROR && classify_status(txn) != MAD_CAUSE_NONE)
		return classify_status(txn);
	if (txn->time.answered && (txn->retries || is_slow_path_query(txn)))
		return txn->mgmt_class == RT_CLASS_SA ? MAD_CAUSE_SA_SLOW : MAD_CAUSE_RESENT;
	return txn->retries && txn->expects_response ? MAD_CAUSE_UNANSWERED : MAD_CAUSE_NONE;
}

enum mad_cause mad_get_proven_cause(const struct mad_txn *txn, enum mad_cause cause)
{
	if (!txn->gap)
		return cause;
	switch (cause) {
	case MAD_CAUSE_DROPPED:
		return txn->method & RT_METHOD_RESP ? MAD_CAUSE_FAILED_LOST_EVENTS : cause;
	case MAD_CAUSE_TIMEOUT:
	case MAD_CAUSE_SA_TIMEOUT:
	case MAD_CAUSE_DESTROY_BLOCKED:
		return MAD_CAUSE_FAILED_LOST_EVENTS;
	case MAD_CAUSE_RESENT:
	case MAD_CAUSE_SA_SLOW:
	case MAD_CAUSE_UNANSWERED:
		return MAD_CAUSE_LOST_EVENTS;
	default:
		return cause;
	}
}

enum mad_cause mad_classify_event(const struct rt_event *event, bool sends_traced)
{
	const struct rt_mad *mad = &event->mad;

	switch (event->kind) {
	case RT_IB_CM_DESTROY_TIMEOUT:
		return MAD_CAUSE_DESTROY_BLOCKED;
	case RT_IB_MAD_REGISTER_ERR:
		return mad->reason == RT_MAD_REG_NO_QP && !mad->qp_type ? MAD_CAUSE_NO_QP0
									: MAD_CAUSE_AGENT_REFUSED;
	case RT_IB_MAD_RMPP_NACK:
		return MAD_CAUSE_RMPP_REFUSED;
	case RT_IB_UMAD_QUEUE:
		return mad->depth > UMAD_BACKLOG_DEPTH ? MAD_CAUSE_UMAD_BACKLOG : MAD_CAUSE_NONE;
	case RT_IB_UMAD_SEND_ERR:
		return mad->reason == RT_UMAD_SEND_POST && sends_traced
			       ? MAD_CAUSE_NONE
			       : MAD_CAUSE_UMAD_WRITE_REFUSED;
	case RT_IB_UMAD_DROP:
		/* The transaction reports a failed completion.  An unregistered agent has no reader. */
		if (mad->reason == RT_UMAD_DROP_WC_ERROR || mad->reason == RT_UMAD_DROP_NO_AGENT)
			return MAD_CAUSE_NONE;
		return mad->reason == RT_UMAD_DROP_QUEUE_FULL ? MAD_CAUSE_UMAD_OVERFLOW
							      : MAD_CAUSE_UMAD_DROPPED;
	default:
		return MAD_CAUSE_NONE;
	}
}
