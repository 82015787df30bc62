// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "analysis/qp/messages.h"

#define CANDIDATES_SHOWN 4

struct label qp_format_host(const struct findings *findings, const struct capture *capture)
{
	if (findings_get_capture_count(findings) < 2)
		return (struct label){};
	return capture_has_hostname(capture) ? format_label(" on %s", capture->hostname)
					     : format_label(" in %s", capture->path);
}

struct label qp_format_owner(const struct findings *findings, const struct qp *qp)
{
	struct label host = qp_format_host(findings, qp->capture);

	if (qp->pid)
		return format_label("%s[%u]%s", qp->comm, qp->pid, host.text);
	return format_label("%s%s", qp->comm[0] ? qp->comm : "an unknown owner", host.text);
}

static struct label format_qp(const struct findings *findings, const struct qp *qp)
{
	if (qp->qpn == RT_QP_NO_ID)
		return format_label("an unidentified QP of %s%s",
				    strcmp(qp->dev, "unknown") != 0 ? qp->dev : "the kernel",
				    qp_format_host(findings, qp->capture).text);
	return format_label("QP %u (%s, %s)", qp->qpn, qp->dev, qp_format_owner(findings, qp).text);
}

struct label qp_format_resource(const struct findings *findings, const struct outage *outage)
{
	struct label host = qp_format_host(findings, outage->capture);

	if (outage->type == OUTAGE_PORT || outage->type == OUTAGE_GID)
		return format_label("%s port %u%s", outage->dev, outage->id, host.text);
	return format_label("%s%s", outage->dev, host.text);
}

void qp_describe_outage(struct finding *finding, const struct outage *outage)
{
	struct label start = format_time(outage->from),
		     duration = format_interval(outage->to - outage->from);

	switch (outage->type) {
	case OUTAGE_PORT:
		finding_set_summary(finding, "The port went down while QPs used it.");
		if (outage->earliest == TIME_BEFORE_CAPTURE) {
			finding_set_summary(finding, "The port was down while QPs used it.");
			finding_add_evidence(finding,
					     "it was already down at %s, when it was first polled",
					     start.text);
			break;
		}
		if (outage->is_polled)
			finding_add_evidence(finding, "it went down between %s and %s, and %s%s",
					     format_time(outage->earliest).text, start.text,
					     outage->to ? "was active again by " : "stayed down",
					     outage->to ? format_time(outage->to).text : "");
		else if (outage->to)
			finding_add_evidence(finding, "PORT_ERR at %s, and PORT_ACTIVE %s later",
					     start.text, duration.text);
		else
			finding_add_evidence(finding,
					     "PORT_ERR at %s, and no PORT_ACTIVE in the capture",
					     start.text);
		break;
	case OUTAGE_GID:
		finding_set_summary(finding, "The GID %s was deleted while QPs used it.",
				    format_gid(outage->gid).text);
		if (outage->to)
			finding_add_evidence(
				finding,
				"index %u was deleted %s %s, and the GID came back %s later at index %u",
				outage->gid_index, outage->is_polled ? "by" : "at", start.text,
				duration.text, outage->new_gid_index);
		else
			finding_add_evidence(
				finding,
				"index %u was deleted %s %s, and the capture does not show the GID again",
				outage->gid_index, outage->is_polled ? "by" : "at", start.text);
		break;
	case OUTAGE_CQ:
		finding_set_summary(finding, "A CQ overran or failed (IBV_EVENT_CQ_ERR).");
		finding_add_evidence(finding, "CQ %u at %s", outage->id, start.text);
		break;
	case OUTAGE_DEVICE:
		finding_set_summary(finding, "%s", finding->cause->description);
		break;
	}
}

static struct label format_error(const struct qp *qp)
{
	struct label time = format_time(qp->time.error);

	if (qp->error == QP_ERROR_COMPLETION && qp->capture->probed[RT_IB_CQ_WC_ERR])
		return format_label("got completion status %u (%s) at %s", qp->error_code,
				    qp_get_error_name(qp), time.text);
	if (qp->error == QP_ERROR_COMPLETION)
		return format_label("got completion status %u (%s, vendor error 0x%x) at %s",
				    qp->error_code, qp_get_error_name(qp), qp->vendor_err,
				    time.text);
	if (qp->error == QP_ERROR_EVENT)
		return format_label("got the event %s at %s", qp_get_error_name(qp), time.text);
	if (qp->error == QP_ERROR_MODIFY)
		return format_label("could not be modified at %s", time.text);
	if (!qp->time.healthy)
		return format_label("was in the error state at %s", time.text);
	if (qp->error == QP_ERROR_STATE || qp->error_code == QP_STATUS_UNKNOWN)
		return format_label("failed between %s and %s", format_time(qp->time.healthy).text,
				    time.text);
	return format_label("failed with %s (status %u) between %s and %s", qp_get_error_name(qp),
			    qp->error_code, format_time(qp->time.healthy).text, time.text);
}

/* What became of @peer, the other end of @qp. */
static struct label format_status(const struct qp *qp, const struct qp *peer)
{
	const char *clock = qp->capture == peer->capture ? "" : " on its own clock";
	struct label time = format_time(peer->time.close);
	s64 lead;

	if (peer->error && !peer->is_candidate)
		return format_label("%s%s", format_error(peer).text, clock);
	if (!peer->time.close)
		return format_label("was open when its capture ended");
	if (!qp->error || !have_common_clock(qp->capture, peer->capture))
		return format_label("was closed at %s%s", time.text, clock);
	lead = (s64)(qp->time.error - peer->time.close - qp_get_clock_offset(qp, peer));
	return format_label("was closed at %s%s, %s %s", time.text, clock,
			    format_interval(lead < 0 ? -(u64)lead : (u64)lead).text,
			    lead < 0 ? "later" : "earlier");
}

static void add_path(struct finding *finding, const char *prefix, const struct qp *qp)
{
	RT_TEXT(text, FINDING_TEXT_MAX);

	if (is_gid_set(qp->sgid))
		rt_printf(&text, "%s (%s) ", format_gid(qp->sgid).text,
			  format_name(&rt_gid_type_names, qp->gid_type).text);
	else if (qp_is_lid_addressed(qp))
		rt_printf(&text, "LID %u ", qp->slid);
	if (is_gid_set(qp->dgid))
		rt_printf(&text, "to QP %u at %s", qp->dest_qpn, format_gid(qp->dgid).text);
	else if (qp->dlid)
		rt_printf(&text, "to QP %u at LID %u", qp->dest_qpn, qp->dlid);
	else if (qp->dest_qpn)
		rt_printf(&text,
			  "to QP %u, at an address that was set before the capture or not traced",
			  qp->dest_qpn);
	else
		return;
	if (qp->path_mtu)
		rt_printf(&text, ", path MTU %u", qp->path_mtu);
	if (qp->netdev_mtu)
		rt_printf(&text, ", interface MTU %u", qp->netdev_mtu);
	if (qp->has_retry_limits)
		rt_printf(&text, ", timeout %u (%s), retry_cnt %u, rnr_retry %u", qp->timeout,
			  qp->timeout ? format_interval(4096ULL << (qp->timeout & 31)).text
				      : "infinite",
			  qp->retry_cnt, qp->rnr_retry);
	finding_add_evidence(finding, "%s: %s", prefix, rt_text_get_string(&text));
}

static void describe_peer_mismatch(struct finding *finding, const struct qp *qp,
				   const struct qp *peer)
{
	bool is_local_correct = qp_has_destination(qp, peer);
	const struct qp *sender = is_local_correct ? peer : qp,
			*target = is_local_correct ? qp : peer;

	if (!qp_has_destination_port(sender, target))
		finding_set_summary(
			finding,
			"One end sends to %s, but the QP that is connected to it has the GID %s.",
			format_gid(sender->dgid).text, format_gid(target->sgid).text);
	else if (sender->dest_qpn != target->qpn)
		finding_set_summary(
			finding,
			"One end sends to a wrong destination QPN, so its peer receives nothing.");
	else
		finding_set_summary(finding, "One end uses a %s GID, and the other a %s GID.",
				    format_name(&rt_gid_type_names, qp->gid_type).text,
				    format_name(&rt_gid_type_names, peer->gid_type).text);
}

static void describe_mtu_mismatch(struct finding *finding, const struct qp *qp,
				  const struct qp *peer)
{
	const struct qp *narrow = peer && !qp_exceeds_interface_mtu(qp) ? peer : qp;

	if (qp_exceeds_interface_mtu(narrow))
		finding_set_summary(
			finding,
			"The path MTU is %u, but the interface of %s has MTU %u, so only small messages pass.",
			narrow->path_mtu, format_gid(narrow->sgid).text, narrow->netdev_mtu);
	else
		finding_set_summary(
			finding,
			"The path MTU is %u at one end and %u at the other, so only small messages pass.",
			qp->path_mtu, narrow->path_mtu);
}

void qp_describe_oversized_mtu(const struct findings *findings, struct finding *finding,
			       const struct qp *qp)
{
	describe_mtu_mismatch(finding, qp, NULL);
	add_path(finding, format_qp(findings, qp).text, qp);
}

static bool is_mtu_mismatch(enum qp_cause cause)
{
	return cause == QP_CAUSE_MTU_MISMATCH || cause == QP_CAUSE_MTU_SURVIVED;
}

static void set_summary(const struct findings *findings, struct finding *finding,
			const struct qp_failure *failure)
{
	const struct qp *qp = qp_get_example(failure), *peer = failure->peer;

	if (failure->cause == QP_CAUSE_PEER_MISMATCH)
		describe_peer_mismatch(finding, qp, peer);
	else if (is_mtu_mismatch(failure->cause))
		describe_mtu_mismatch(finding, qp, failure->match == PEER_MUTUAL ? peer : NULL);
	else if (failure->cause == QP_CAUSE_PEER_GONE)
		finding_set_summary(
			finding,
			"QPs failed after their peers were closed. The first to go was %s.",
			format_qp(findings, peer).text);
	else if (failure->cause != QP_CAUSE_ERROR)
		finding_set_summary(finding, "%s", finding->cause->description);
	else if (qp->error == QP_ERROR_STATE || qp->error_code == QP_STATUS_UNKNOWN)
		finding_set_summary(
			finding,
			"A QP entered the error state. Its completion status went to the program only, and is not in the capture.");
	else
		finding_set_summary(finding, "A QP failed with %s.", qp_get_error_name(qp));
}

/* Add the path and the other end of @failure->qp. */
static void add_connection(const struct findings *findings, struct finding *finding,
			   const struct qp_failure *failure)
{
	const struct qp *qp = failure->qp, *peer = failure->peer;

	add_path(finding,
		 qp->is_candidate ? format_label("the path of QP %u", qp->qpn).text : "its path",
		 qp);
	if (peer) {
		bool is_order_unknown = !peer->error && failure->cause > QP_CAUSE_PEER_GONE &&
					qp->error && !have_common_clock(qp->capture, peer->capture);

		finding_add_evidence(
			finding, "the other end, %s, %s%s", format_qp(findings, peer).text,
			format_status(qp, peer).text,
			is_order_unknown
				? "; the captures have no common clock, so which end went first is unknown"
				: "");
		if (failure->cause == QP_CAUSE_PEER_MISMATCH || is_mtu_mismatch(failure->cause))
			add_path(finding, "the other end's path", peer);
	} else if (failure->match == PEER_UNCERTAIN) {
		finding_add_evidence(
			finding,
			"the other end cannot be identified: records are missing, or several have that address and QPN");
	} else if (is_gid_set(qp->dgid) || qp_is_lid_addressed(qp)) {
		finding_add_evidence(
			finding,
			"no capture shows the other end being set up: record on the host that has %s too",
			is_gid_set(qp->dgid) ? format_gid(qp->dgid).text
					     : format_label("LID %u", qp->dlid).text);
	} else if (qp->dlid) {
		finding_add_evidence(
			finding,
			"the other end is unknown, since only `rdmatrace record` saves the port's own LID");
	}
}

static void put_candidates(struct rt_text *text, const struct findings *findings,
			   const struct qp_failure *failure)
{
	static const char *const scan_remarks[] = {
		[RT_SCAN_COMPLETE] = "the capture may lack others",
		[RT_SCAN_TRUNCATED] = "the list of the port's QPs was cut short",
		[RT_SCAN_FAILED] = "the port's QPs could not be listed",
	};
	const struct counter_rise *rise = failure->qp->rise;
	const struct qp_failure *candidate = failure->next_candidate;
	u64 shown_count = 0;

	rt_put_str(text, rise->candidate_count ? "; which one is unknown, of "
					       : "; the capture has no QP that it can be");
	for (; candidate && shown_count < CANDIDATES_SHOWN; candidate = candidate->next_candidate)
		rt_printf(text, "%sQP %u (%s)", shown_count++ ? ", " : "", candidate->qp->qpn,
			  qp_format_owner(findings, candidate->qp).text);
	if (shown_count < rise->candidate_count)
		rt_printf(text, "%s%" PRIu64 " %s", shown_count ? " and " : "",
			  rise->candidate_count - shown_count, shown_count ? "more" : "QPs");
	if (!rise->is_complete)
		rt_printf(text, " (%s)",
			  scan_remarks[rise->scan_result < ARRAY_SIZE(scan_remarks)
					       ? rise->scan_result
					       : RT_SCAN_FAILED]);
	else if (rise->may_be_devx)
		rt_put_str(text, " (a DEVX QP would not be listed)");
}

void qp_describe_failure(const struct findings *findings, struct finding *finding,
			 const struct qp_failure *failure)
{
	const struct qp_failure *example = failure->example;
	const struct qp *qp = failure->qp;
	RT_TEXT(text, FINDING_TEXT_MAX);

	rt_printf(&text, "%s %s", format_qp(findings, qp).text,
		  qp->error ? format_error(qp).text
			    : "has no failure in the capture, but larger messages cannot pass");
	if (qp_is_counted_only(qp) && qp->rise)
		put_candidates(&text, findings, failure);
	if (example && failure->cause == QP_CAUSE_PEER_GONE)
		rt_printf(&text, "; QP %u had lost its peer", example->qp->qpn);
	finding_add_evidence(finding, "%s", rt_text_get_string(&text));
	if (qp->rise)
		finding_add_evidence(finding, "the port's counters: %s", qp->rise->counters);
	if (failure->outage)
		return;
	set_summary(findings, finding, failure);
	if (example && example->cause < failure->cause)
		finding_add_evidence(finding, "if it was QP %u, the cause is %s", example->qp->qpn,
				     qp_causes[example->cause].name);
	if (example || !qp_is_counted_only(qp))
		add_connection(findings, finding, example ?: failure);
}
