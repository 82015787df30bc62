// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdlib.h>

#include "analysis/cm/notes.h"

#include "decode/names.h"

/* A storage client that closes its only connection this soon has not logged in. */
#define LOGIN_NS (2 * NSEC_PER_SEC)

#define SERVICES_MAX 4096

/* The connections of one capture to one address whose port is a storage protocol's. */
struct storage_service {
	struct hash_node node;
	struct rt_addr addr;
	u64 established, closed; /* of the last connection */
	char comm[16];		 /* of its client */
	bool was_used;		 /* a connection lasted, or two were open at once */
};

/* RDMA shows no failure if NVMe-oF or iSER rejects the login, only a client that leaves at once. */
static void update_storage_service(struct conn_notes *notes, const struct conn *conn)
{
	const struct rt_addr *addr = conn_get_server(conn);
	u64 key = hash_address_ip(hash_mix(conn->capture->index, addr->port), addr);
	struct storage_service *service =
		hash_entry(hash_find(&notes->services, key), struct storage_service, node);
	u64 closed = conn_get_close_time(conn);

	if (!service) {
		if (notes->services.count == SERVICES_MAX)
			return;
		service = xcalloc(1, sizeof(*service));
		service->addr = *addr;
		hash_add(&notes->services, &service->node, key);
	}
	service->was_used |=
		!closed || closed - conn->time.outcome >= LOGIN_NS ||
		(conn->time.outcome < service->closed && service->established < closed);
	service->established = conn->time.outcome;
	service->closed = closed;
	memcpy(service->comm, conn->comm, sizeof(service->comm));
}

void conn_notes_add_record(struct conn_notes *notes, const struct conn *conn)
{
	notes->undecided_count += conn->open && !conn->outcome && !conn->cause &&
				  conn->time.request &&
				  !(conn->role == CONN_PASSIVE && conn->peer.serial);
	if (!conn->cause)
		notes->dreq_counts[conn->dreq_status]++;
	if (conn->is_kernel_consumer && conn->time.outcome &&
	    !(conn->role == CONN_PASSIVE && conn->peer.serial) &&
	    rt_get_port_protocol(conn_get_server(conn)->port) && !conn_is_loss_cause(conn->cause) &&
	    !(conn_is_smbd(conn) && conn->capture->enabled[RT_SMBDIRECT_STATUS]))
		update_storage_service(notes, conn);
}

void conn_notes_set_exit(struct conn_notes *notes, const struct rt_recorder *exit)
{
	if (!exit->exit_status && !exit->signal && !exit->interrupted)
		memcpy(notes->succeeded_command, exit->command,
		       sizeof(notes->succeeded_command) - 1);
}

/* Whether the recorder's probes would have given @conn a more specific cause, or its address. */
static bool needs_probes(const struct conn *conn)
{
	if (conn->has_patched_events || conn->capture->enabled[RT_IB_CM_STATE] ||
	    conn->capture->enabled[RT_RDMATRACE_NO_PROBE] || conn->state == CONN_NO_STATE)
		return false;
	switch (conn->cause) {
	case CAUSE_REFUSED:
	case CAUSE_APP_REFUSED:
	case CAUSE_BUSY:
	case CAUSE_EARLY_DISCONNECT:
	case CAUSE_SLOW:
		return true;
	default:
		return !conn_get_server(conn)->family;
	}
}

void conn_notes_add_failure(struct conn_notes *notes, const struct conn *conn)
{
	notes->needs_probes |= needs_probes(conn);
	notes->unpaired_count += conn_get_unanswered_time(conn) && !conn->peer.capture &&
				 conn->cause != CAUSE_SEND_ERROR;
}

static void add_login_note(const struct conn_notes *notes, const struct storage_service *service,
			   struct findings *findings)
{
	char duration[DURATION_SIZE];
	RT_TEXT(addr, 64);

	if (service->was_used ||
	    (*service->comm && !strcmp(service->comm, notes->succeeded_command)))
		return;
	rt_put_addr(&addr, &service->addr);
	findings_add_limitation(
		findings,
		"The connection to %s (%s) was closed %s after it was established. A login that fails above RDMA looks like this, as does a discovery: read the kernel log (dmesg) on both hosts.",
		rt_text_get_string(&addr), rt_get_port_protocol(service->addr.port),
		format_duration(duration, service->closed - service->established));
}

void conn_notes_finish(struct conn_notes *notes, const struct conn_tracker *tracker,
		       struct findings *findings)
{
	struct conn_counts counts = conn_tracker_get_counts(tracker);
	RT_TEXT(details, 96);

	rt_printf(&details, " (%" PRIu64 " established, %" PRIu64 " of those ended)",
		  counts.established, counts.ended);
	findings_add_count(findings, NOTE_EXAMINED, counts.total, "connection",
			   rt_text_get_string(&details));

	for (struct hash_node *node = NULL; (node = hash_get_next(&notes->services, node));)
		add_login_note(notes, hash_entry(node, struct storage_service, node), findings);
	hash_clear(&notes->services, free);

	findings_add_count(
		findings, NOTE_LIMITATION, notes->dreq_counts[CONN_DREQ_UNTRACED],
		"disconnect request",
		"may have had no response: on an unpatched kernel, only ib_mad:ib_mad_recv_done_handler shows it.");
	findings_add_count(
		findings, NOTE_LIMITATION, notes->dreq_counts[CONN_DREQ_PENDING],
		"disconnect request",
		"had no response yet. Record for longer to see whether the peer answers.");
	findings_add_count(findings, NOTE_GENERAL, notes->dreq_counts[CONN_DREQ_IN_TRANSIT],
			   "disconnect request",
			   "left just as the capture ended, too late to see the response.");
	findings_add_count(
		findings, NOTE_GENERAL, notes->undecided_count, "connection",
		"had no outcome yet when the capture ended: see `rdmatrace conn --outcome unknown`.");
	findings_add_count(
		findings, NOTE_GENERAL, conn_tracker_count_unconnected(tracker), "rdma_cm ID",
		"resolved a route and showed no attempt to connect. On iWARP, a connect that the driver rejects at once (nobody listens) looks like this.");
	if (findings_get_capture_count(findings) > 1)
		findings_add_count(
			findings, NOTE_GENERAL, notes->unpaired_count, "unanswered message",
			"went to an address that none of the other captures is known to be from.");
	if (notes->needs_probes)
		findings_add_note(
			findings,
			"`rdmatrace record` would narrow this down: on an unpatched kernel, its probes add reject data, resends and the server's addresses.");
}
