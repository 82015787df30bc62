// SPDX-License-Identifier: GPL-2.0-only
/* The summary and the evidence of a finding.  They state only what the record proves. */
#include <errno.h>

#include "analysis/cm/messages.h"
#include "decode/names.h"
#include "util/time.h"

const struct cause cm_causes[] = {
#define CAUSE(id, name, severity, unit, formatter, description, advice) \
	{ name, severity, unit, advice, description },
#include "analysis/cm/causes.def"
};

const size_t cm_cause_count = ARRAY_SIZE(cm_causes);

const struct cause *conn_get_cause(enum conn_cause cause)
{
	return &cm_causes[cause - 1];
}

const char *conn_get_cause_name(enum conn_cause cause)
{
	return cause ? conn_get_cause(cause)->name : NULL;
}

/* What the peer's capture shows of a message that had no response. */
enum delivery_status {
	DELIVERY_UNKNOWN,
	DELIVERY_NOT_RECEIVED,
	DELIVERY_RESPONSE_LOST,
	DELIVERY_DROPPED,
	DELIVERY_NO_RESPONSE,
};

static const char *get_local_role(const struct conn *conn)
{
	static const char *const names[] = { "traced host", "client", "server" };

	return names[conn->role];
}

static const char *get_remote_role(const struct conn *conn)
{
	static const char *const names[] = { "peer", "server", "client" };

	return names[conn->role];
}

static const char *get_rejecting_role(const struct conn *conn)
{
	return conn->issuer == CONN_BY_PEER ? get_remote_role(conn) : get_local_role(conn);
}

static const char *get_name_or_unknown(const struct rt_names *names, u64 value)
{
	return rt_get_name(names, value) ?: "unknown";
}

static const char *get_message_name(const struct conn *conn)
{
	return (conn->msg ? rt_get_name(&rt_cm_msg_names, conn->msg) : NULL) ?: "message";
}

static const char *get_error_name(const struct conn *conn)
{
	return rt_get_errno_name(conn->err) ?: "an error";
}

static bool decode_reject_data(const struct conn *conn, struct rt_consumer_reject *reject)
{
	u64 service_id = conn->service_id ?: RT_TCP_SERVICE_BASE | conn_get_server(conn)->port;

	return conn->private_data_len && rt_decode_reject_data(service_id, conn->private_data,
							       conn->private_data_len, reject);
}

static bool has_message(u16 messages, u16 msg)
{
	return msg >= RT_MSG_REQ && msg <= RT_MSG_APR && messages & 1U << (msg - RT_MSG_REQ);
}

/* The response to @conn->msg that the peer sent, or 0. */
static u16 get_peer_response(const struct conn *conn)
{
	/* Each request's attribute ID is followed by its reply's, but for REQ's. */
	u16 response = conn->msg == RT_MSG_REQ ? RT_MSG_REP : conn->msg + 1;

	if (has_message(conn->peer.sent, response))
		return response;
	return conn->msg <= RT_MSG_REP && has_message(conn->peer.sent, RT_MSG_REJ) ? RT_MSG_REJ : 0;
}

static enum delivery_status get_delivery_status(const struct conn *conn)
{
	const struct conn_peer *peer = &conn->peer;

	if (!conn_get_unanswered_time(conn) || conn->failed_sends ||
	    conn->cause == CAUSE_SEND_ERROR || conn_was_delayed(conn) ||
	    conn->cause == CAUSE_LOST_EVENTS)
		return DELIVERY_UNKNOWN;
	if (!peer->serial)
		return peer->watched ? DELIVERY_NOT_RECEIVED : DELIVERY_UNKNOWN;
	if (peer->outcome == CONN_DROPPED)
		return DELIVERY_DROPPED;
	if (get_peer_response(conn))
		return conn_has_messages(conn) && peer->answered &&
				       !has_message(conn->received, get_peer_response(conn))
			       ? DELIVERY_RESPONSE_LOST
			       : DELIVERY_UNKNOWN;
	if (!peer->watched)
		return DELIVERY_UNKNOWN;
	return has_message(peer->received, conn->msg) ? DELIVERY_NO_RESPONSE
						      : DELIVERY_NOT_RECEIVED;
}

u64 conn_get_variant(const struct conn *conn)
{
	u64 variant = conn->role | conn->sidr << 2 | conn->has_patched_events << 3 |
		      (conn->issuer == CONN_BY_PEER) << 4 | get_delivery_status(conn) << 5 |
		      conn->msg << 8 | (u64)conn->reject_reason << 24 | (u64)conn->outcome << 40;
	struct rt_consumer_reject reject;
	u32 prefix;

	if (get_delivery_status(conn))
		variant = hash_mix(hash_mix(0, variant), conn->capture->index);
	switch (conn->cause) {
	case CAUSE_BACKLOG:
	case CAUSE_BUSY:
		return conn->outcome != CONN_DROPPED;
	case CAUSE_LOST_EVENTS:
		return 0;
	case CAUSE_RESENT:
	case CAUSE_SLOW_ANSWER:
		return conn->msg;
	case CAUSE_APP_REFUSED:
		if (decode_reject_data(conn, &reject))
			return hash_mix(hash_mix(1, variant), reject.code);
		memcpy(&prefix, conn->private_data, sizeof(prefix));
		return hash_mix(hash_mix(!!conn->private_data_len * 2, variant), prefix);
	case CAUSE_NO_LISTENER:
	case CAUSE_DEVICE_REMOVED:
		return hash_bytes(variant, conn->dev,
				  conn->issuer == CONN_BY_PEER ? 0 : strlen(conn->dev));
	case CAUSE_RECONNECTED:
	case CAUSE_POSSIBLE_RECONNECT:
	case CAUSE_CONNECTION_LOST:
		return hash_mix(
			hash_mix(conn->initiator | (conn->received & CONN_MSG(DREP)), variant),
			conn->err);
	case CAUSE_IWARP_REFUSED:
		return hash_mix(!conn->time.route, conn->err);
	case CAUSE_UNEXPECTED_EVENT:
		return hash_mix(hash_mix(0, conn->detail), conn->err);
	case CAUSE_SEND_ERROR:
		return hash_mix(hash_mix(!conn->failed_sends, variant),
				conn->wc_status ?: conn->err);
	case CAUSE_REJECTED:
	case CAUSE_REQ_DROPPED:
		return hash_mix(hash_mix(0, variant), conn->reject_reason ? 0 : conn->detail);
	default:
		return hash_mix(hash_mix(0, variant), conn->err);
	}
}

/* The status in the rejected application's event. */
static unsigned int get_reject_status(const struct conn *conn)
{
	return conn->sidr ? conn->detail : conn->reject_reason;
}

static void format_description(struct rt_text *text, const struct conn *conn)
{
	rt_put_str(text, conn_get_cause(conn->cause)->description);
}

static void format_no_listener(struct rt_text *text, const struct conn *conn)
{
	const char *device = conn->issuer == CONN_BY_PEER ? "" : conn->dev;

	rt_printf(
		text,
		"Nobody listens on that port%s%s, so the server's kernel rejected the connection (status %u).",
		*device ? " of device " : "", device, get_reject_status(conn));
}

static void format_wrong_address(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The port has a listener, but not for that address or network namespace, so the server's kernel rejected the connection (status %u).",
		get_reject_status(conn));
}

static void format_application_reject(struct rt_text *text, const struct conn *conn)
{
	struct rt_consumer_reject reject;

	rt_printf(text, "The %s's application rejected the connection", get_rejecting_role(conn));
	if (get_reject_status(conn))
		rt_printf(text, " (status %u)", get_reject_status(conn));
	if (decode_reject_data(conn, &reject)) {
		rt_put_str(text, ": ");
		rt_put_consumer_reject(text, &reject);
	} else if (conn->private_data_len) {
		rt_put_str(text, ", with private data that begins ");
		rt_put_hex_bytes(text, conn->private_data, sizeof(u32));
	} else if (conn->has_patched_events && !conn->sidr && get_reject_status(conn)) {
		rt_put_str(text, ", with no private data");
	}
	rt_put_char(text, '.');
}

static void format_unanswered(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The %s's application closed the request without accepting or rejecting it, so its kernel rejected it (status %u, no data).",
		get_rejecting_role(conn), get_reject_status(conn));
}

static void format_handler_error(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The %s's kernel rejected the connection, because the service's event handler returned %s.",
		get_rejecting_role(conn), get_error_name(conn));
}

static void format_unknown_issuer(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The %s rejected the connection (status %u%s). This capture cannot tell whether its application did or its kernel.",
		get_rejecting_role(conn), get_reject_status(conn),
		conn->has_patched_events && !conn->sidr ? ", no data" : "");
}

static void format_stale(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The %s's kernel rejected the connection (status %u), because it still has an old connection to the same QP of the %s.",
		get_rejecting_role(conn), get_reject_status(conn),
		conn->issuer == CONN_BY_PEER ? get_local_role(conn) : get_remote_role(conn));
}

static void format_reject_reason(struct rt_text *text, const struct conn *conn)
{
	unsigned int status = get_reject_status(conn);
	const char *reason = conn->sidr ? rt_get_name(&rt_sidr_status_names, status) : rt_describe_rej_reason(status) ?: rt_get_name(&rt_rej_reason_names, status);

	rt_printf(text, "The %s rejected the connection with status %u: %s.",
		  get_rejecting_role(conn), status, reason ?: "an unknown reason");
}

static void format_iwarp_reject(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The server rejected or reset the iWARP connection (%s). iWARP does not say whether nobody listened or the application rejected it.",
		get_error_name(conn));
	if (conn->err == -ECONNRESET && !conn->time.route)
		rt_put_str(
			text,
			" If the reset came seconds after the request, the peer may be unreachable instead.");
}

static void format_unreachable(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The peer is unreachable (CONNECT_ERROR, %s): the driver found no route to it, or it did not answer ARP.",
		get_error_name(conn));
}

static void format_multicast_error(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"Joining the multicast group failed, or the membership was lost (MULTICAST_ERROR, %s).",
		get_error_name(conn));
}

static void format_unexpected_event(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "rdma_cm reported event %u (%s) with status ", conn->detail,
		  get_name_or_unknown(&rt_cma_event_names, conn->detail));
	rt_put_errno(text, conn->err);
	rt_put_char(text, '.');
}

static void format_backlog(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "The listen backlog was full%s, so the server's kernel %s.",
		  conn->cause == CAUSE_BUSY ? " or memory ran out (both are ENOMEM)" : "",
		  conn->outcome == CONN_REJECTED
			  ? "rejected the request"
			  : "dropped the request, and the client had to resend it");
}

static void format_request_drop(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "The server's kernel dropped the request without an answer: %s.",
		  get_name_or_unknown(&rt_cm_drop_names, conn->detail));
}

static void format_timeout(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "The %s's %s had no answer, so it timed out (UNREACHABLE).",
		  get_local_role(conn), conn->msg ? get_message_name(conn) : "attempt to connect");
}

static void format_accept_timeout(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The %s's kernel acknowledged the %s with an MRA, but no answer followed, so the %s timed out.",
		get_remote_role(conn), get_message_name(conn), get_local_role(conn));
}

static void format_disconnect_timeout(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "The %s's disconnect request (DREQ) had no answer, and timed out.",
		  get_local_role(conn));
}

static void format_disconnect(struct rt_text *text, const struct conn *conn)
{
	if (conn->err)
		rt_printf(text, "An established connection was aborted (%s).",
			  get_error_name(conn));
	else if (conn->initiator == CONN_INITIATOR_PEER)
		rt_printf(text, "The %s closed an established connection.", get_remote_role(conn));
	else if (conn->initiator == CONN_INITIATOR_LOCAL)
		rt_printf(text, "The %s closed an established connection%s.", get_local_role(conn),
			  conn->msg ? ", and the peer did not answer its disconnect request (DREQ)"
			  : conn->received & CONN_MSG(DREP) ? ", and the peer answered"
							    : "");
	else
		rt_put_str(text, "An established connection was closed.");
}

static void put_reconnection(struct rt_text *text, const struct conn *conn)
{
	if (conn->cause == CAUSE_CONNECTION_LOST)
		rt_put_str(text, " The capture shows no reconnection.");
	else if (conn->dst.family)
		rt_put_str(text, " The client then connected again.");
	else
		rt_put_str(
			text,
			" That device then connected again, but the capture lacks the old connection's addresses.");
}

static void format_abandoned(struct rt_text *text, const struct conn *conn)
{
	if (conn->issuer == CONN_BY_PEER)
		rt_put_str(text,
			   "The client withdrew its request (status 4) before it had an answer.");
	else
		rt_printf(
			text,
			"The %s's application closed the connection while its %s had no answer yet.",
			get_local_role(conn), get_message_name(conn));
}

static void format_address_error(struct rt_text *text, const struct conn *conn)
{
	if (conn->err)
		rt_printf(text, "The address could not be resolved (%s)%s.", get_error_name(conn),
			  conn->err == -ENODEV ? ": its route leads to no RDMA device" : "");
	else
		rt_put_str(
			text,
			"An rdma_cm ID for that address was closed unresolved. rdma_resolve_addr() failed, as it does with ENETUNREACH when there is no route, or the application stopped waiting.");
}

static void format_route_error(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "No path to that address could be resolved (%s).", get_error_name(conn));
}

static void format_connect_error(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "The client could not complete the connection (CONNECT_ERROR, %s).",
		  get_error_name(conn));
}

static void format_send_error(struct rt_text *text, const struct conn *conn)
{
	const char *error = conn->wc_status
				    ? get_name_or_unknown(&rt_wc_status_names, conn->wc_status)
				    : get_error_name(conn);

	if (conn->failed_sends)
		rt_printf(
			text,
			"The %s's %s never left its host: each send failed in the local device (%s).",
			get_local_role(conn), get_message_name(conn), error);
	else
		rt_printf(text, "The %s could not send its %s (%s).", get_local_role(conn),
			  get_message_name(conn), error);
}

static void format_device_removal(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "The %s's RDMA device%s%s was removed while in use.", get_local_role(conn),
		  *conn->dev ? " " : "", conn->dev);
}

static void format_resent(struct rt_text *text, const struct conn *conn)
{
	rt_printf(text, "A %s had no answer in time, and was resent.", get_message_name(conn));
}

static void format_slow_response(struct rt_text *text, const struct conn *conn)
{
	rt_printf(
		text,
		"The %s's kernel acknowledged the %s with an MRA, because its application was slow to answer.",
		get_remote_role(conn), get_message_name(conn));
}

static void format_waiting(struct rt_text *text, const struct conn *conn)
{
	const char *when = conn->capture->live ? "" : " when the capture ended";

	if (conn->msg)
		rt_printf(text, "The %s's %s still had no answer%s.", get_local_role(conn),
			  get_message_name(conn), when);
	else
		rt_printf(text, "The %s's application had neither accepted nor rejected%s.",
			  get_local_role(conn), when);
}

static void (*const formatters[])(struct rt_text *text, const struct conn *conn) = {
#define CAUSE(id, name, severity, unit, formatter, ...) formatter,
#include "analysis/cm/causes.def"
};

static void put_delivery_status(struct rt_text *text, const struct conn_tracker *tracker,
				const struct conn *conn)
{
	const char *local = get_local_role(conn), *remote = get_remote_role(conn);
	const char *article = "the ";

	if (conn->peer.capture && conn->peer.capture != conn->capture) {
		article = "";
		local = conn_tracker_get_hostname(tracker, conn->capture);
		remote = conn_tracker_get_hostname(tracker, conn->peer.capture);
	}
	switch (get_delivery_status(conn)) {
	case DELIVERY_NOT_RECEIVED:
		rt_printf(text, " It was sent by %s%s, never seen by %s%s.", article, local,
			  article, remote);
		break;
	case DELIVERY_RESPONSE_LOST:
		rt_printf(text, " It arrived; the %s was sent by %s%s, never seen by %s%s.",
			  get_name_or_unknown(&rt_cm_msg_names, get_peer_response(conn)), article,
			  remote, article, local);
		break;
	case DELIVERY_DROPPED:
		rt_printf(text, " It reached %s%s, which dropped it (%s).", article, remote,
			  conn_get_cause_name(conn->peer.cause));
		break;
	case DELIVERY_NO_RESPONSE:
		rt_printf(text, " It reached %s%s, which did not answer it.", article, remote);
		break;
	default:
		break;
	}
}

static void put_nonzero(struct rt_text *text, const char *label, u32 value)
{
	if (value)
		rt_printf(text, "%s%u", label, value);
}

/* "LABEL ADDRESS QP N", of which either part may be unknown. */
static void put_endpoint(struct rt_text *text, const char *label, const struct rt_addr *addr,
			 u32 qpn)
{
	rt_put_str(text, label);
	if (conn_has_ip(addr)) {
		rt_put_char(text, ' ');
		put_address(text, addr);
	}
	put_nonzero(text, " QP ", qpn);
}

/* The values that dmesg and application logs also show come first. */
static void add_identity_evidence(struct finding *finding, const struct conn *conn)
{
	RT_TEXT(text, 400);

	put_endpoint(&text, get_local_role(conn), &conn->src, conn->local_qpn);
	if (conn->pid)
		rt_printf(&text, ", %s[%u]", *conn->comm ? conn->comm : "process", conn->pid);
	else if (*conn->comm)
		rt_printf(&text, ", module %s", conn->comm);
	if (*conn->dev)
		rt_printf(&text, ", on %s", conn->dev);
	/* "(none)" is the kernel's name for a host that has not set one. */
	if (*conn->capture->hostname && strcmp(conn->capture->hostname, "(none)") != 0)
		rt_printf(&text, ", host %s", conn->capture->hostname);
	if (conn_has_ip(&conn->dst) || conn->remote_qpn) {
		rt_put_str(&text, "; ");
		put_endpoint(&text, get_remote_role(conn), &conn->dst, conn->remote_qpn);
	}
	put_nonzero(&text, "; local_id=", conn->local_id);
	put_nonzero(&text, conn->local_id ? " remote_id=" : "; remote_id=", conn->remote_id);
	finding_add_evidence(finding, "e.g. %s", rt_text_get_string(&text));
}

/* Append nothing if @interval is negative, which means unknown. */
static void put_interval(struct rt_text *text, const char *prefix, s64 interval, const char *suffix)
{
	char duration[DURATION_SIZE];

	if (interval >= 0)
		rt_printf(text, "%s%s%s", prefix, format_duration(duration, interval), suffix);
}

static void add_reject_evidence(struct finding *finding, const struct conn *conn)
{
	RT_TEXT(text, 400);

	rt_printf(&text, "%s %s ", conn->issuer == CONN_BY_PEER ? "received" : "sent",
		  conn->sidr ? "SIDR_REP" : "REJ");
	rt_put_name(&text, conn->sidr ? &rt_sidr_status_names : &rt_rej_reason_names,
		    get_reject_status(conn));
	put_interval(&text, " ", get_interval(conn->time.request, conn->time.fault),
		     " after the request");
	if (conn->outcome == CONN_ESTABLISHED)
		rt_put_str(&text, ", when already established");
	if (conn->private_data_len) {
		size_t len = conn->private_data_len;

		while (len > sizeof(u32) && !conn->private_data[len - 1])
			len--;
		rt_put_str(&text, ", private data ");
		rt_put_hex_bytes(&text, conn->private_data, len);
	}
	finding_add_evidence(finding, "%s", rt_text_get_string(&text));
}

static void add_stale_evidence(struct finding *finding, const struct conn *conn)
{
	RT_TEXT(text, 400);

	rt_put_str(&text, "the peer's QP");
	put_nonzero(&text, " ", conn->remote_qpn);
	put_nonzero(&text, " is held by local_id=", conn->old_local_id);
	if (conn->related_addr.family) {
		rt_put_str(&text, ", peer ");
		put_address(&text, &conn->related_addr);
	}
	put_interval(&text, ", established ", get_interval(conn->old_since, conn->time.fault),
		     " earlier");
	finding_add_evidence(finding, "%s", rt_text_get_string(&text));
}

static void add_wait_evidence(struct finding *finding, const struct conn_tracker *tracker,
			      const struct conn *conn)
{
	const struct conn_peer *peer = &conn->peer;
	RT_TEXT(text, 400);

	rt_printf(&text, "%s sent", get_message_name(conn));
	if (conn_has_messages(conn) && conn_get_unanswered_time(conn) && !conn->gap)
		rt_printf(&text, " %u time%s", conn->msg_retries + 1, conn->msg_retries ? "s" : "");
	else if (conn->msg_retries)
		rt_printf(&text, " at least %u times", conn->msg_retries + 1);
	put_nonzero(&text, "; sends that failed in the local device: ", conn->failed_sends);
	put_interval(&text, conn->failed_sends ? "; waited " : ", waited ", conn_get_wait(conn),
		     "");
	finding_add_evidence(finding, "%s", rt_text_get_string(&text));

	if (conn->msg == RT_MSG_REP && conn->outcome == CONN_TIMEOUT &&
	    peer->outcome == CONN_REJECTED && peer->issuer == CONN_BY_PEER)
		finding_add_evidence(
			finding,
			"the client had already been rejected, and the server accepted a resent copy of its REQ");
	if (!peer->serial && peer->capture && !peer->watched && !conn->failed_sends)
		finding_add_evidence(
			finding,
			"%s has that address and shows no trace of it, but its capture is not known to cover the whole wait",
			conn_tracker_get_hostname(tracker, peer->capture));
}

static void add_disconnect_evidence(struct finding *finding, const struct conn *conn)
{
	const struct conn_times *time = &conn->time;
	RT_TEXT(text, 400);

	if (time->outcome)
		put_interval(&text, "closed ", get_interval(time->outcome, time->fault),
			     " after it was established");
	else
		rt_put_str(&text, "established before the capture began");
	put_interval(&text, "; connected again ", get_interval(time->fault, time->reconnect),
		     " after the disconnect");
	if (!conn->dst.family && conn->related_addr.family) {
		rt_put_str(&text, ", to ");
		put_address(&text, &conn->related_addr);
	}
	finding_add_evidence(finding, "%s", rt_text_get_string(&text));
	if (conn->role == CONN_PASSIVE && conn->initiator != CONN_INITIATOR_LOCAL && !conn->err)
		finding_add_evidence(
			finding,
			"only the client's capture shows whether an error or an administrator closed it");
}

void conn_describe(struct finding *finding, const struct conn_tracker *tracker,
		   const struct conn *conn)
{
	char duration[DURATION_SIZE];
	RT_TEXT(summary, 1024);

	formatters[conn->cause - 1](&summary, conn);
	put_delivery_status(&summary, tracker, conn);
	if (conn_is_loss_cause(conn->cause))
		put_reconnection(&summary, conn);
	finding_set_summary(finding, "%s", rt_text_get_string(&summary));
	add_identity_evidence(finding, conn);
	if (conn_is_loss_cause(conn->cause))
		add_disconnect_evidence(finding, conn);
	else if (conn->msg && (conn->cause != CAUSE_SEND_ERROR || conn->failed_sends))
		add_wait_evidence(finding, tracker, conn);
	else if (get_reject_status(conn) && (conn->issuer || conn->reject_reason))
		add_reject_evidence(finding, conn);
	if (!conn->local_id && !conn->time.request &&
	    get_interval(conn->time.route, conn->time.fault) >= 0 &&
	    conn->outcome != CONN_ESTABLISHED)
		finding_add_evidence(
			finding, "failed %s after the route was resolved",
			format_duration(duration, conn->time.fault - conn->time.route));
	if (conn->old_local_id)
		add_stale_evidence(finding, conn);
	if (conn->cause == CAUSE_RTU_IGNORED && conn->detail != CONN_NO_STATE)
		finding_add_evidence(finding, "RTU dropped in state %s",
				     get_name_or_unknown(&rt_cm_state_names, conn->detail));
	else if (conn->cause == CAUSE_RTU_IGNORED)
		finding_add_evidence(finding, "the RTU had arrived, and still waited for a worker");
	else if (conn->cause == CAUSE_EARLY_DISCONNECT && conn_has_messages(conn) && !conn->gap &&
		 !conn->open)
		finding_add_evidence(finding, "no RTU arrived before the connection was closed");
}

void conn_put_subject(struct rt_text *text, const struct conn *conn)
{
	const struct rt_addr *server = conn_get_server(conn);

	put_address(text, server);
	if (!server->port && conn->service_id) {
		rt_put_str(text, server->family ? " service " : "service ");
		rt_put_service_id(text, conn->service_id);
	}
	if (!rt_text_get_length(text))
		rt_printf(text, "an unknown address%s%s", *conn->dev ? " on " : "", conn->dev);
}

void conn_describe_activity(struct finding *activity, const struct conn *conn)
{
	s64 lifetime = get_interval(conn->time.outcome, conn_get_close_time(conn));
	char buf[TIMESTAMP_SIZE];
	RT_TEXT(text, 256);

	rt_printf(&text, "at %s, %s connection to ", format_timestamp(buf, conn->time.first),
		  conn->role == CONN_PASSIVE ? "an incoming" : "a");
	conn_put_subject(&text, conn);
	if (conn->pid)
		rt_printf(&text, " by %s[%u]", conn->comm, conn->pid);
	rt_printf(&text, ": %s", conn_get_outcome_name(conn->outcome));
	if (lifetime >= 0)
		rt_printf(&text, ", and disconnected %s later", format_duration(buf, lifetime));
	finding_add_evidence(activity, "%s", rt_text_get_string(&text));
}
