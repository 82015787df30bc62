// SPDX-License-Identifier: GPL-2.0-only
/* The summary and evidence of each MAD cause. */
#include <inttypes.h>

#include "analysis/mad/causes.h"

static const char *get_drop_description(u8 reason)
{
	static const char *const descriptions[] = {
		[RT_MAD_DROP_WC_ERROR] = "the receive completed in error",
		[RT_MAD_DROP_SHORT] = "it was too short",
		[RT_MAD_DROP_INVALID] = "its version, class or QP was not valid",
		[RT_MAD_DROP_NO_RESOURCES] = "the kernel was out of memory",
		[RT_MAD_DROP_BAD_ROUTE] = "its directed route cannot be followed from here",
		[RT_MAD_DROP_DRIVER_ERROR] = "the driver failed to process it",
		[RT_MAD_DROP_NO_AGENT] = "no agent was registered for it",
		[RT_MAD_DROP_SECURITY] = "the security policy forbids its P_Key",
		[RT_MAD_DROP_NO_REQUEST] = "no request was waiting for it",
		[RT_MAD_DROP_CANCELED] = "its request was cancelled",
		[RT_MAD_DROP_RMPP_NO_TRANSFER] = "it belonged to no RMPP transfer",
		[RT_MAD_DROP_RMPP_WINDOW] = "it was outside the RMPP window",
		[RT_MAD_DROP_RMPP_DUPLICATE] = "it was a duplicate RMPP segment",
		[RT_MAD_DROP_RMPP_STALE_ACK] = "it was a stale RMPP ACK",
		[RT_MAD_DROP_CLASS_MISMATCH] = "its class was not the request's",
		[RT_MAD_DROP_ADDR_MISMATCH] =
			"its destination address did not match the request's source",
		[RT_MAD_DROP_QUERY_AH] =
			"the driver cannot report the request's address, which the kernel needs to match it",
	};

	return (reason < ARRAY_SIZE(descriptions) ? descriptions[reason] : NULL)
		       ?: "of an unknown reason";
}

static void add_send_count(struct finding *finding, const struct mad_txn *txn)
{
	RT_TEXT(timeout, 48);

	if (txn->timeout_ms)
		rt_printf(&timeout, ", with a timeout of %u ms", txn->timeout_ms);
	finding_add_evidence(finding, "sent %u time%s%s", txn->retries + 1, txn->retries ? "s" : "",
			     rt_text_get_string(&timeout));
}

static void add_response_time(struct finding *finding, const struct mad_incident *incident)
{
	const struct mad_txn *txn = incident->txn;
	char duration[DURATION_SIZE];

	add_send_count(finding, txn);
	finding_add_evidence(finding, "a response arrived %s after the request (%s)",
			     format_duration(duration, txn->time.dropped - txn->time.first),
			     incident->detail);
	if (txn->drop == RT_MAD_DROP_ADDR_MISMATCH && !strncmp(txn->dev, "rxe", 3) &&
	    !memcmp(txn->gid, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12))
		finding_add_evidence(
			finding,
			"the GID is IPv4; on Soft-RoCE, the kernel matches responses only over an IPv6 GID");
}

/* The first line of evidence: what dmesg and a program's log would show of @incident. */
static void add_example(struct finding *finding, const struct mad_incident *incident)
{
	const struct mad_txn *txn = incident->txn;
	RT_TEXT(line, 512);

	if (incident->cause == MAD_CAUSE_DESTROY_BLOCKED)
		rt_printf(&line, "local ID %u", incident->event->cm.local_id);
	else if (incident->event && incident->event->kind == RT_IB_MAD_REGISTER_ERR)
		rt_put_str(&line, "an agent");
	else
		rt_put_str(&line, incident->operation);
	if (incident->has_peer)
		rt_printf(&line, " %s %s", txn->outcome == MAD_DROPPED ? "from" : "to",
			  incident->peer);
	rt_printf(&line, " on %s", incident->port);
	if (capture_has_hostname(txn->capture))
		rt_printf(&line, " of %s", txn->capture->hostname);
	if (txn->comm[0])
		rt_printf(&line, ", %s[%u]", txn->comm, txn->pid);
	if (txn->tid)
		rt_printf(&line, ", TID 0x%" PRIx64, txn->tid);
	finding_add_evidence(finding, "e.g. %s", rt_text_get_string(&line));
}

static void format_completion_delay(struct finding *finding, const struct mad_incident *incident)
{
	bool pending = incident->txn->outcome == MAD_STUCK || incident->txn->outcome == MAD_UNKNOWN;
	char duration[DURATION_SIZE];

	if (pending && !incident->txn->has_patched_events &&
	    !incident->txn->capture->enabled[RT_IB_MAD_SEND_ERR])
		finding_set_summary(
			finding,
			"The device %s either refused a send or did not complete it. The stock events do not show which.",
			incident->port);
	else
		finding_set_summary(
			finding,
			pending ? "The device %s did not complete a send. The response timeout starts only at the completion, so the sender can block indefinitely."
				: "The device %s took seconds to complete a send.",
			incident->port);
	finding_add_evidence(finding,
			     pending ? "no send completion after %s"
				     : "the wait for the send completion ended after %s",
			     format_duration(duration, incident->txn->stalled));
}

static void format_destroy_blocked(struct finding *finding, const struct mad_incident *incident)
{
	const struct rt_cm *cm = &incident->event->cm;

	finding_set_summary(
		finding,
		"A task hung in cm_destroy_id on %s. It usually waits for a send completion, but the capture does not have that MAD.",
		incident->event->dev);
	finding_add_evidence(
		finding,
		"dmesg has cm_destroy_id_wait_timeout: %d reference%s remained after %u ms",
		cm->refcount, cm->refcount == 1 ? "" : "s", cm->timeout_ms);
}

static void format_send_failure(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "%s could not send a MAD: %s.", incident->port,
			    incident->detail);
	if (incident->txn->time.answered)
		finding_add_evidence(finding, "a resend then succeeded, and got its response");
}

static void format_unanswered(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "%s to %s was resent, and the capture has no response to it.",
			    incident->operation, incident->peer);
	add_send_count(finding, incident->txn);
	if (incident->txn->outcome == MAD_CANCELLED)
		finding_add_evidence(finding, "the sender then cancelled it");
}

static void format_timeout(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(
		finding,
		incident->txn->gap
			? "%s to %s timed out (errno 110). Events are missing, so it is unknown whether a response arrived."
			: "%s to %s timed out (errno 110) with no response.",
		incident->operation, incident->peer);
	add_send_count(finding, incident->txn);
	if (!incident->has_peer && !incident->txn->has_patched_events &&
	    incident->txn->mgmt_class == RT_CLASS_SUBN_DR)
		finding_add_evidence(
			finding, "with the MAD patches, the capture would have the directed route");
}

static void format_slow_response(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding,
			    incident->txn->retries
				    ? "%s to %s got its response only after a resend."
				    : "%s to %s took over two seconds.",
			    incident->operation, incident->peer);
	add_send_count(finding, incident->txn);
}

static void format_dropped_response(struct finding *finding, const struct mad_incident *incident)
{
	const struct mad_txn *txn = incident->txn;

	if (txn->has_patched_events)
		finding_set_summary(
			finding,
			txn->outcome == MAD_TIMEOUT
				? "%s to %s timed out although the peer responded: this host dropped the response because %s."
				: "This host dropped the response to %s from %s, because %s.",
			incident->operation, incident->peer, get_drop_description(txn->drop));
	else
		finding_set_summary(
			finding,
			"%s to %s timed out although a response reached this host. The MAD patches would trace why it was dropped.",
			incident->operation, incident->peer);
	add_response_time(finding, incident);
}

static void format_late_response(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding,
			    "%s to %s timed out, and the response arrived after the timeout.",
			    incident->operation, incident->peer);
	add_response_time(finding, incident);
}

static void format_error_status(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "%s to %s failed with the status %s.", incident->operation,
			    incident->peer, incident->detail);
}

static void format_dropped_mad(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "%s dropped a received MAD because %s (%s).", incident->port,
			    get_drop_description(incident->txn->drop), incident->detail);
}

static void format_register_error(struct finding *finding, const struct mad_incident *incident)
{
	const struct rt_mad *mad = &incident->event->mad;
	RT_TEXT(err, 32);

	if (incident->cause == MAD_CAUSE_NO_QP0)
		finding_set_summary(
			finding,
			"A subnet management agent could not register, because %s has no QP0. RoCE ports and most virtual functions have none.",
			incident->port);
	else
		finding_set_summary(finding, "A MAD agent could not register on %s: %s.",
				    incident->port, incident->detail);
	if (mad->mgmt_class)
		finding_add_evidence(finding, "the agent was for class 0x%02x, version %u",
				     mad->mgmt_class, mad->class_version);
	rt_put_errno(&err, mad->err);
	finding_add_evidence(finding, "registration returned %s", rt_text_get_string(&err));
}

static void format_umad_queue(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(
		finding,
		incident->cause == MAD_CAUSE_UMAD_OVERFLOW
			? "MADs for %s on %s were dropped, because its umad queue was full."
			: "MADs for %s on %s waited in a long umad queue.",
		incident->agent_owner ?: "a process", incident->port);
	finding_add_evidence(finding, "%u MADs were waiting to be read; the agent is 0x%x",
			     incident->event->mad.depth, incident->event->mad.hi_tid);
}

static void format_umad_drop(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "A received MAD did not reach its process on %s: %s.",
			    incident->port, incident->detail);
}

static void format_umad_write_error(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "A write to a umad file failed on %s: %s.", incident->port,
			    incident->detail);
}

static void format_rmpp_abort(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "The transfer of %s to %s was aborted (%s).",
			    incident->operation, incident->peer, incident->detail);
}

static void format_rmpp_nack(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(finding, "The kernel aborted an incoming transfer on %s: %s.",
			    incident->port, incident->detail);
}

static void format_cm_failure(struct finding *finding, const struct mad_incident *incident)
{
	const struct mad_txn *txn = incident->txn;
	const char *result =
		txn->attr_id == RT_MSG_REJ ? "rejected a connection" : "received a REJ";

	if (txn->outcome == MAD_TIMEOUT)
		result = "got no response to a CM message";
	else if (txn->outcome == MAD_FAILED)
		result = "could not send a CM message";
	finding_set_summary(
		finding,
		"Port %s %s. The capture has no CM events, which would give the connection and the reason.",
		incident->port, result);
	if (incident->detail[0])
		finding_add_evidence(finding, "the error was %s", incident->detail);
}

static void format_lost_events(struct finding *finding, const struct mad_incident *incident)
{
	finding_set_summary(
		finding,
		"A send on %s has no completion in the capture, but that event may be missing.",
		incident->port);
}

const struct cause mad_causes[] = {
#define CAUSE(id, name, severity, unit, formatter, description, advice) \
	{ name, severity, unit, advice, description },
#include "analysis/mad/causes.def"
#undef CAUSE
};

const size_t mad_cause_count = ARRAY_SIZE(mad_causes);

void mad_format_finding(struct finding *finding, const struct mad_incident *incident)
{
	static void (*const formatters[])(struct finding *, const struct mad_incident *) = {
#define CAUSE(id, name, severity, unit, formatter, ...) formatter,
#include "analysis/mad/causes.def"
#undef CAUSE
	};

	add_example(finding, incident);
	formatters[incident->cause](finding, incident);
	if (!incident->txn->dev[0])
		finding_add_evidence(finding, "#%u is the device's index in `rdma dev`",
				     incident->txn->dev_index);
}
