// SPDX-License-Identifier: GPL-2.0-only
/* The summary and evidence of each SMB Direct cause. */
#include <errno.h>
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/smbdirect/causes.h"

/* Each follows "because". */
static const char *const cause_descriptions[SMBD_CAUSES] = {
	[SMBD_LOCAL_CLOSE] = "this host closed the socket",
	[SMBD_PEER_CLOSE] = "the peer disconnected",
	[SMBD_NO_DEVICE] = "no RDMA device on this host is on the route to that address",
	[SMBD_ADDRESS] = "its address or route did not resolve",
	[SMBD_REJECTED] = "the server rejected the RDMA connection",
	[SMBD_CM_ERROR] = "the RDMA connection failed",
	[SMBD_SETUP_TIMEOUT] = "the peer did not respond in time",
	[SMBD_NEGOTIATION] = "a negotiate message was invalid or had an error status",
	[SMBD_KEEPALIVE] = "the peer did not answer a keepalive",
	[SMBD_KEEPALIVE_UNSENT] = "nothing was received, and a keepalive could not be sent",
	[SMBD_COMPLETION] = "a work request failed",
	[SMBD_QP_EVENT] = "the device reported a fatal error",
	[SMBD_BAD_PDU] = "the peer sent an invalid message",
	[SMBD_DEVICE_REMOVED] = "its device was removed",
	[SMBD_NOT_ACCEPTED] = "this server did not accept it",
	[SMBD_LOCAL_ERROR] = "of an error on this host",
};

static const char *const stall_descriptions[SMBD_POOLS] = {
	[RT_POOL_BATCH] = "another sender held the send batch",
	[RT_POOL_LOCAL] = "the send queue stayed full, so sends were not completing",
	[RT_POOL_SEND] = "the peer granted no send credits",
	[RT_POOL_RECV] = "this end had no receive buffer to grant in return",
	[RT_POOL_RW] = "every RDMA read and write context was in use",
	[RT_POOL_MR] = "every memory region was waiting for the server",
};

/* The word between "connection" and the subject of @socket's finding. */
static const char *get_preposition(const struct smbd_socket *socket)
{
	if (!smbd_get_server_address(socket)->family)
		return "on";
	return socket->role == SMBD_SERVER ? "accepted at" : "to";
}

static const char *format_errno(struct rt_text *text, s32 err)
{
	rt_put_errno(text, err);
	return rt_text_get_string(text);
}

static const char *format_detail(struct rt_text *text, const struct smbd_socket *socket)
{
	smbd_put_detail(text, socket);
	return rt_text_get_string(text);
}

/* The first line of evidence: what dmesg and mount's output would show of @socket. */
static void add_example(struct finding *finding, const struct smbd_socket *socket)
{
	RT_TEXT(line, 512);

	rt_put_str(&line, smbd_role_names[socket->role] ?: "socket");
	if (socket->src.family) {
		rt_put_char(&line, ' ');
		rt_put_addr(&line, &socket->src);
	}
	if (socket->dev[0])
		rt_printf(&line, " on %s", socket->dev);
	if (capture_has_hostname(socket->capture))
		rt_printf(&line, " of %s", socket->capture->hostname);
	if (socket->qpn)
		rt_printf(&line, ", QPN %u", socket->qpn);
	if (socket->comm[0])
		rt_printf(&line, ", %s[%u]", socket->comm, socket->pid);
	if (socket->dst.port) {
		rt_put_str(&line, ", peer ");
		rt_put_addr(&line, &socket->dst);
	}
	if (socket->conn_id)
		rt_printf(&line, ", cifs connection 0x%" PRIx64 " to %s", socket->conn_id,
			  socket->server);
	finding_add_evidence(finding, "e.g. %s", rt_text_get_string(&line));
}

static void add_teardown(struct finding *finding, const struct smbd_socket *socket)
{
	RT_TEXT(detail, 128);
	RT_TEXT(err, 32);

	if (socket->first_error_event.kind)
		finding_add_evidence(finding, "first error: %s", format_detail(&detail, socket));
	if (socket->func[0])
		finding_add_evidence(finding, "socket %u was torn down with %s by %s()",
				     socket->sock_id, format_errno(&err, socket->err),
				     socket->func);
}

static void add_attempt(struct finding *finding, u16 port, const char *dev, s32 err)
{
	RT_TEXT(result, 32);

	finding_add_evidence(finding, "port %u (%s)%s%s: %s%s", port,
			     port == SMBD_IWARP_PORT ? "iWARP" : "InfiniBand and RoCE",
			     *dev ? " on " : "", dev, format_errno(&result, err),
			     err == -ENODEV ? ", no such device on that route" : "");
}

static void add_connect_evidence(struct finding *finding, const struct smbd_socket *socket)
{
	if (socket->other.port == SMBD_IWARP_PORT)
		add_attempt(finding, socket->other.port, "", socket->other.err);
	if (socket->conn_id && socket->has_patched_events)
		add_attempt(finding, socket->dst.port, socket->dev, socket->err);
	if (socket->other.port && socket->other.port != SMBD_IWARP_PORT)
		add_attempt(finding, socket->other.port, "", socket->other.err);
	if (socket->cause != SMBD_NO_DEVICE)
		add_teardown(finding, socket);
	if (!socket->has_patched_events)
		finding_add_evidence(
			finding,
			"the smbdirect patches would trace the port, device and error of each attempt");
}

static void add_drop_evidence(struct finding *finding, const struct smbd_socket *socket)
{
	u64 end = socket->time.teardown ?: socket->time.last;
	char duration[DURATION_SIZE];

	add_teardown(finding, socket);
	if (socket->time.connected)
		finding_add_evidence(finding, "it had been up for %s%s",
				     format_duration(duration, end - socket->time.connected),
				     socket->reconnected ? ", and cifs then tried to reconnect"
							 : "");
}

static void format_failure(struct finding *finding, const struct smbd_socket *socket)
{
	const char *description = cause_descriptions[socket->cause];
	RT_TEXT(summary, 256);

	if (socket->outcome == SMBD_DROPPED) {
		rt_printf(&summary, "An SMB Direct connection %s %s dropped",
			  get_preposition(socket), finding->subject);
		add_drop_evidence(finding, socket);
	} else {
		rt_printf(&summary,
			  socket->role == SMBD_SERVER
				  ? "A client could not connect to SMB Direct at %s"
				  : "SMB Direct could not connect to %s",
			  finding->subject);
		add_connect_evidence(finding, socket);
	}
	finding_set_summary(finding, "%s%s %s.", rt_text_get_string(&summary),
			    description ? ", because" : ";",
			    description ?: "the trace does not say why");
}

static void format_uncertain_failure(struct finding *finding, const struct smbd_socket *socket)
{
	if (socket->outcome == SMBD_DROPPED) {
		finding_set_summary(
			finding,
			"An SMB Direct connection %s %s dropped. Its first error may be missing from the capture.",
			get_preposition(socket), finding->subject);
		add_drop_evidence(finding, socket);
	} else {
		finding_set_summary(
			finding,
			"An SMB Direct connect %s %s failed. Its first error may be missing from the capture.",
			get_preposition(socket), finding->subject);
		add_connect_evidence(finding, socket);
	}
}

static void format_still_connecting(struct finding *finding, const struct smbd_socket *socket)
{
	char duration[DURATION_SIZE];

	finding_set_summary(
		finding,
		"An SMB Direct connection %s %s was not yet established when the capture ended.",
		get_preposition(socket), finding->subject);
	finding_add_evidence(finding, "socket %u had been in the status %s for %s", socket->sock_id,
			     rt_get_name(&rt_smbd_status_names, socket->status),
			     format_duration(duration, socket->time.end - socket->time.status));
}

static void add_grants(struct finding *finding, const struct smbd_socket *socket,
		       const struct smbd_wait *wait)
{
	const struct smbd_grants *grants = &wait->grants;
	char duration[DURATION_SIZE];

	if (socket->has_data && grants->last)
		finding_add_evidence(
			finding,
			"the peer had granted %" PRIu64
			" credits in all, the last %u of them %s before the wait",
			grants->total, grants->last,
			format_duration(duration,
					wait->start - MIN(wait->start, grants->last_time)));
	else if (grants->last)
		finding_add_evidence(
			finding,
			"the peer granted %u credits at negotiation; `record --data-path` shows later grants",
			grants->last);
	else if (socket->has_data)
		finding_add_evidence(finding, "the peer had granted none since the capture began");
	else
		finding_add_evidence(finding, "`record --data-path` shows the grants before it");
}

static void format_stall(struct finding *finding, const struct smbd_socket *socket)
{
	int index = smbd_find_worst_pool(socket);
	const struct smbd_pool *pool = &socket->pools[index];
	const struct smbd_wait *wait = &pool->longest;
	char duration[DURATION_SIZE];
	RT_TEXT(err, 32);

	finding_set_summary(finding,
			    "An SMB Direct connection %s %s stalled on its %s credits: %s.",
			    get_preposition(socket), finding->subject,
			    rt_get_name(&rt_smbd_pool_names, index), stall_descriptions[index]);
	finding_add_evidence(finding, "socket %u needed %d and had %d; it waited %s%s%s",
			     socket->sock_id, wait->needed, wait->available,
			     format_duration(duration, wait->length),
			     wait->unfinished ? ", and was still waiting at the end"
			     : wait->err      ? ", until the wait failed with "
					      : "",
			     wait->err ? format_errno(&err, wait->err) : "");
	finding_add_evidence(finding,
			     "waits for that pool: %" PRIu64 ", of which %" PRIu64
			     " took over a second",
			     pool->waits, pool->stalls);
	if (socket->max_send_size)
		finding_add_evidence(finding,
				     "the socket began with %u send credits, and grants up to %u",
				     socket->initial_send_credits, socket->recv_credit_max);
	if ((index == RT_POOL_SEND || index == RT_POOL_RECV) && !socket->gap)
		add_grants(finding, socket, wait);
}

static void add_detail(struct finding *finding, const struct smbd_socket *socket)
{
	RT_TEXT(detail, 128);

	if (*format_detail(&detail, socket))
		finding_add_evidence(finding, "%s", detail.start);
}

static void format_listen_failure(struct finding *finding, const struct smbd_socket *socket)
{
	finding_set_summary(finding, "%s: the SMB Direct listener failed.", finding->subject);
	add_detail(finding, socket);
}

static void format_reconnect(struct finding *finding, const struct smbd_socket *socket)
{
	finding_set_summary(finding, "%s: cifs lost its SMB Direct connection, and made a new one.",
			    finding->subject);
	add_detail(finding, socket);
}

static void format_lost_events(struct finding *finding, const struct smbd_socket *socket)
{
	finding_set_summary(
		finding,
		"%s: an SMB Direct socket ended, and the cause may be missing from the capture.",
		finding->subject);
	add_detail(finding, socket);
}

const struct cause smbdirect_causes[] = {
#define CAUSE(id, name, severity, unit, formatter, description, advice) \
	{ name, severity, unit, advice, description },
#include "analysis/smbdirect/causes.def"
#undef CAUSE
};

const size_t smbdirect_cause_count = ARRAY_SIZE(smbdirect_causes);

void smbd_format_finding(struct finding *finding, const struct smbd_socket *socket)
{
	static void (*const formatters[])(struct finding *, const struct smbd_socket *) = {
#define CAUSE(id, name, severity, unit, formatter, ...) formatter,
#include "analysis/smbdirect/causes.def"
#undef CAUSE
	};

	add_example(finding, socket);
	formatters[finding->cause - smbdirect_causes](finding, socket);
}
