// SPDX-License-Identifier: GPL-2.0-only
/* The SMB Direct analyzer: groups failed attempts, stalls and drops into findings. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/analyzer.h"
#include "analysis/smbdirect/causes.h"

/* The RDMA CM resends a request after about this long. */
#define SLOW_CONNECT_NS (4 * NSEC_PER_SEC)

/* This host's connections to one server, in the capture being read. */
struct server_history {
	struct hash_node node;
	u64 last_connect_time;
	struct finding **findings; /* of its failed attempts and drops */
	size_t finding_count;
};

struct smbd_analysis {
	struct findings *findings;
	struct hash servers; /* by IP address */
	u64 socket_count;
};

static struct server_history *get_server_history(struct smbd_analysis *analysis,
						 const struct smbd_socket *socket)
{
	u64 key = hash_bytes(0, socket->dst.ip, sizeof(socket->dst.ip));
	struct server_history *history =
		hash_entry(hash_find(&analysis->servers, key), struct server_history, node);

	if (!history) {
		history = xcalloc(1, sizeof(*history));
		hash_add(&analysis->servers, &history->node, key);
	}
	return history;
}

/* Says in each finding of a server whether a later connection succeeded, and frees @node. */
static void flush_server_history(void *node)
{
	struct server_history *history = hash_entry(node, struct server_history, node);
	char timestamp[TIMESTAMP_SIZE], duration[DURATION_SIZE];

	for (size_t i = 0; i < history->finding_count; i++) {
		struct finding *finding = history->findings[i];

		if (history->last_connect_time > finding->last)
			finding_add_evidence(
				finding,
				"a later connection to this server succeeded at %s, %s after the last failure",
				format_timestamp(timestamp, history->last_connect_time),
				format_duration(duration,
						history->last_connect_time - finding->last));
	}
	free(history->findings);
	free(history);
}

static enum smb_finding_cause get_failure_cause(const struct smbd_socket *socket)
{
	bool dropped = socket->outcome == SMBD_DROPPED;

	if (socket->cause_uncertain)
		return SMB_CAUSE_FAILED_LOST_EVENTS;
	switch (socket->cause) {
	case SMBD_PEER_CLOSE:
		return dropped ? SMB_CAUSE_PEER_CLOSED : SMB_CAUSE_NEGOTIATION;
	case SMBD_NO_DEVICE:
		return SMB_CAUSE_NO_DEVICE;
	case SMBD_ADDRESS:
		return SMB_CAUSE_UNRESOLVED;
	case SMBD_REJECTED:
		return dropped ? SMB_CAUSE_DROPPED : SMB_CAUSE_REFUSED;
	case SMBD_SETUP_TIMEOUT:
		return SMB_CAUSE_SETUP_TIMEOUT;
	case SMBD_NEGOTIATION:
		return SMB_CAUSE_NEGOTIATION;
	case SMBD_KEEPALIVE:
	case SMBD_KEEPALIVE_UNSENT:
		return SMB_CAUSE_KEEPALIVE;
	case SMBD_COMPLETION:
		return SMB_CAUSE_COMPLETION_ERROR;
	case SMBD_QP_EVENT:
		return SMB_CAUSE_QP_ERROR;
	case SMBD_BAD_PDU:
		return SMB_CAUSE_BAD_PDU;
	case SMBD_DEVICE_REMOVED:
		return SMB_CAUSE_DEVICE_REMOVED;
	case SMBD_NOT_ACCEPTED:
		return SMB_CAUSE_NOT_ACCEPTED;
	default:
		return dropped ? SMB_CAUSE_DROPPED : SMB_CAUSE_CONNECT_FAILED;
	}
}

/* The server's address, which both ends know; or else the local device. */
static const char *format_subject(struct rt_text *text, const struct smbd_socket *socket)
{
	const struct rt_addr *server = smbd_get_server_address(socket);

	if (server->port)
		rt_put_addr(text, server);
	else if (server->family)
		rt_put_gid(text, server->ip);
	else
		rt_put_str(text, socket->dev[0] ? socket->dev : "an unknown device");
	return rt_text_get_string(text);
}

/*
 * Counts @socket at @time in the finding for @cause and @variant, which it returns.  NULL if the
 * filter rejects @socket from @time to @end_time.
 */
static struct finding *add_occurrence(struct smbd_analysis *analysis, enum smb_finding_cause cause,
				      const struct smbd_socket *socket, u64 variant, u64 time,
				      u64 end_time)
{
	const struct filter_row row = { socket->dev,	     &socket->src,	&socket->dst,
					socket->pid,	     FILTER_NO_OUTCOME, time,
					MAX(time, end_time), socket->capture };
	struct finding *finding;
	RT_TEXT(subject, 80);
	RT_TEXT(client, 64);

	if (!findings_accept_row(analysis->findings, &row))
		return NULL;
	finding = findings_add(analysis->findings, &smbdirect_causes[cause],
			       format_subject(&subject, socket),
			       hash_mix(hash_mix(0, variant), socket->role), socket->capture, time);
	findings_add_location(analysis->findings, finding, socket->dev, 0);
	finding->peers_label = "clients";
	if (socket->role == SMBD_SERVER && socket->dst.family) {
		rt_put_gid(&client, socket->dst.ip);
		finding_add_peer(finding, rt_text_get_string(&client));
	}
	if (!finding->summary)
		smbd_format_finding(finding, socket);
	return finding;
}

/* Return the ports whose outage would explain the failure of @socket at @time. */
static struct resource_use get_port_use(const struct smbd_socket *socket, u64 time)
{
	struct resource_use use =
		socket->was_connected ? get_loss_use(socket->capture, socket->time.connected, time)
				      : get_attempt_use(socket->capture, socket->time.first, time);

	switch (socket->cause) {
	case SMBD_NO_CAUSE:
	case SMBD_PEER_CLOSE:
	case SMBD_ADDRESS:
	case SMBD_CM_ERROR:
	case SMBD_SETUP_TIMEOUT:
	case SMBD_KEEPALIVE:
	case SMBD_KEEPALIVE_UNSENT:
	case SMBD_COMPLETION:
		set_port_keys(&use, socket->capture, socket->dev, 0, &socket->src, &socket->dst);
		return use;
	default:
		return (struct resource_use){};
	}
}

/* Store the keys by which the QP layer's findings match the failure of @socket. */
static void add_incident_keys(struct finding *finding, const struct smbd_socket *socket)
{
	const struct rt_addr *server = smbd_get_server_address(socket);
	u64 time = socket->time.teardown ?: socket->time.last;
	struct occurrence occurrence = { .from = time, .to = socket->time.last };

	if (!finding)
		return;
	occurrence.ports = get_port_use(socket, time);
	if (socket->qpn)
		occurrence.keys[0] = get_qp_key(socket->capture, socket->dev, socket->qpn);
	if (!socket->was_connected)
		occurrence.keys[1] = get_ip_key(socket->capture, server->ip);
	else
		occurrence.keys[1] = get_qp_key(socket->capture, socket->dev, RT_QP_NO_ID);
	finding_add_occurrence(finding, socket->was_connected ? RANK_CONSEQUENCE : RANK_FINAL,
			       &occurrence);
}

static void report_failure(struct smbd_analysis *analysis, const struct smbd_socket *socket)
{
	const typeof(socket->first_error_event) *error = &socket->first_error_event;
	u64 variant = (u64)socket->outcome << 56 | (u64)socket->cause << 48 |
		      (u64)error->code << 32 | (u32)socket->err;
	struct server_history *history;
	struct finding *finding;

	if (error->kind != RT_SMBDIRECT_INVALID)
		variant = hash_mix(hash_mix(0, variant), error->value);
	finding = add_occurrence(analysis, get_failure_cause(socket), socket, variant,
				 socket->time.teardown ?: socket->time.last, 0);
	add_incident_keys(finding, socket);
	if (!finding || finding->count > 1 || socket->role != SMBD_CLIENT || !socket->dst.family)
		return;
	history = get_server_history(analysis, socket);
	history->findings = xreallocarray(history->findings, history->finding_count + 1,
					  sizeof(struct finding *));
	history->findings[history->finding_count++] = finding;
}

static void report_stall(struct smbd_analysis *analysis, const struct smbd_socket *socket, int pool)
{
	const struct smbd_wait *wait = &socket->pools[pool].longest;
	struct finding *finding = add_occurrence(
		analysis, wait->unfinished || wait->err ? SMB_CAUSE_STALL_FATAL : SMB_CAUSE_STALL,
		socket, pool, wait->start,
		socket->pools[pool].stalls > 1 ? socket->time.end : wait->start + wait->length);

	if (finding)
		finding->longest = MAX(finding->longest, wait->length);
}

static void add_other_port_note(struct findings *findings, const struct smbd_socket *socket)
{
	RT_TEXT(subject, 80);
	RT_TEXT(detail, 128);

	smbd_put_detail(&detail, socket);
	findings_add_note(findings, "SMB Direct to %s failed (%s), but port %u worked.",
			  format_subject(&subject, socket), rt_text_get_string(&detail),
			  socket->other.port);
}

static bool is_still_connecting(const struct smbd_socket *socket)
{
	return !socket->time.teardown && !socket->gap && socket->status > RT_SMBD_LISTENING &&
	       socket->status < RT_SMBD_CONNECTED &&
	       socket->time.end - socket->time.status >= SLOW_CONNECT_NS;
}

static void add_activity(struct finding *activity, const struct smbd_socket *socket)
{
	char time[TIMESTAMP_SIZE];
	RT_TEXT(server, 64);

	rt_put_addr(&server, smbd_get_server_address(socket));
	finding_add_evidence(activity, "at %s, an SMB Direct socket for %s: %s",
			     format_timestamp(time, socket->time.first),
			     rt_text_get_string(&server), smbd_outcome_names[socket->outcome]);
}

static void handle_socket(void *ctx, const struct smbd_socket *socket)
{
	struct smbd_analysis *analysis = ctx;
	int pool = smbd_find_worst_pool(socket);

	analysis->socket_count++;
	if (findings_get_activity(analysis->findings))
		add_activity(analysis->findings->activity, socket);
	if (socket->role == SMBD_CLIENT && socket->was_connected && socket->dst.family) {
		struct server_history *history = get_server_history(analysis, socket);

		history->last_connect_time = MAX(history->last_connect_time,
						 socket->time.connected ?: socket->time.first);
	}
	if (socket->has_unknown_pool)
		findings_add_limitation(
			analysis->findings,
			"An SMB Direct socket waited for a credit pool that this version does not know, so a stall may be missing.");
	if (pool >= 0 && socket->pools[pool].stalls)
		report_stall(analysis, socket, pool);

	if (socket->outcome == SMBD_FAILED && socket->role == SMBD_LISTENER)
		add_incident_keys(add_occurrence(analysis, SMB_CAUSE_LISTEN_FAILED, socket, 0,
						 socket->time.last, 0),
				  socket);
	else if (socket->outcome == SMBD_FAILED && socket->other.port && !socket->other.err)
		add_other_port_note(analysis->findings, socket);
	else if (socket->outcome == SMBD_FAILED || socket->outcome == SMBD_DROPPED)
		report_failure(analysis, socket);
	else if (!socket->has_patched_events)
		add_occurrence(analysis, SMB_CAUSE_RECONNECTED, socket, 0, socket->time.last, 0);
	else if (socket->outcome == SMBD_UNKNOWN && socket->time.teardown &&
		 (socket->gap || !socket->first_error_event.kind))
		add_occurrence(analysis, SMB_CAUSE_LOST_EVENTS, socket, 0, socket->time.last, 0);
	else if (is_still_connecting(socket))
		add_incident_keys(add_occurrence(analysis, SMB_CAUSE_STILL_CONNECTING, socket,
						 socket->status, socket->time.status,
						 socket->time.end),
				  socket);
}

static void end_capture(void *ctx)
{
	struct smbd_analysis *analysis = ctx;

	hash_clear(&analysis->servers, flush_server_history);
}

static void end_batch(void *tracker)
{
	end_capture(smbd_tracker_get_context(tracker));
}

static void *start_analysis(struct findings *findings)
{
	struct smbd_analysis *analysis = xcalloc(1, sizeof(*analysis));

	analysis->findings = findings;
	return smbd_tracker_create(
		&(struct smbd_hooks){ .done = handle_socket, .ended = end_capture }, analysis);
}

static void finish_analysis(void *tracker)
{
	struct smbd_analysis *analysis = smbd_tracker_free(tracker);

	findings_add_examined(analysis->findings, analysis->socket_count, "SMB Direct socket");
	free(analysis);
}

const struct analyzer smbdirect_analyzer = {
	.start = start_analysis,
	.sink = &smbd_tracker_sink,
	.finish = finish_analysis,
	.poll = smbd_tracker_preview,
	.end_batch = end_batch,
	.coverage = smbdirect_coverage,
	.view = &smbdirect_view,
};
