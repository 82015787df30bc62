// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel traces the first error of each socket. The event that explains it
 * comes just before; whatever follows is a consequence. The exception is a
 * flushed work request, whose completion can precede the event that caused the flush.
 */
#include <errno.h>
#include <sys/param.h>

#include "analysis/smbdirect/classify.h"

const char *const smbd_outcome_names[SMBD_OUTCOMES + 1] = {
	[SMBD_UNKNOWN] = "unknown", [SMBD_OPEN] = "open",     [SMBD_CLOSED] = "closed",
	[SMBD_SKIPPED] = "skipped", [SMBD_FAILED] = "failed", [SMBD_DROPPED] = "dropped",
};

const char *const smbd_cause_names[SMBD_CAUSES] = {
	[SMBD_LOCAL_CLOSE] = "local-close",
	[SMBD_PEER_CLOSE] = "peer-close",
	[SMBD_NO_DEVICE] = "no-device",
	[SMBD_ADDRESS] = "unresolved",
	[SMBD_REJECTED] = "rejected",
	[SMBD_CM_ERROR] = "cm-error",
	[SMBD_SETUP_TIMEOUT] = "setup-timeout",
	[SMBD_NEGOTIATION] = "negotiation",
	[SMBD_KEEPALIVE] = "keepalive",
	[SMBD_KEEPALIVE_UNSENT] = "keepalive-unsent",
	[SMBD_COMPLETION] = "completion-error",
	[SMBD_QP_EVENT] = "qp-event",
	[SMBD_BAD_PDU] = "bad-pdu",
	[SMBD_DEVICE_REMOVED] = "device-removed",
	[SMBD_NOT_ACCEPTED] = "not-accepted",
	[SMBD_LOCAL_ERROR] = "local-error",
};

const char *const smbd_role_names[] = {
	[SMBD_CLIENT] = "client",
	[SMBD_SERVER] = "server",
	[SMBD_LISTENER] = "listener",
};

static bool has_only_flush_error(const struct smbd_socket *socket)
{
	return socket->first_error_event.kind == RT_SMBDIRECT_WC_ERR &&
	       socket->first_error_event.value == RT_WC_WR_FLUSH_ERR;
}

static void set_first_error(struct smbd_socket *socket, const struct rt_event *event, u16 code,
			    s64 value, u64 limit)
{
	if (!has_only_flush_error(socket) &&
	    (socket->time.teardown || socket->first_error_event.kind))
		return;
	socket->first_error_event =
		(typeof(socket->first_error_event)){ event->kind, code, value, limit };
	socket->time.error = socket->time.last;

	/* The teardown has the same status, but may be missing.  An event without one has 0. */
	if (!socket->time.teardown && event->smbd.status != RT_SMBD_CREATED) {
		socket->failed_in = MIN(event->smbd.status, SMBD_NO_STATUS);
		socket->was_connected |= event->smbd.status == RT_SMBD_CONNECTED;
	}
}

static bool is_cm_error(const struct rt_smbd *smbd)
{
	return smbd->event_status ||
	       (smbd->event != RT_EV_ADDR_RESOLVED && smbd->event != RT_EV_ROUTE_RESOLVED &&
		smbd->event != RT_EV_CONNECT_REQUEST && smbd->event != RT_EV_ESTABLISHED);
}

/* The other known QP events, such as COMM_EST, end no connection. */
static bool is_fatal_qp_event(u16 ib_event)
{
	const char *name = rt_get_name(&rt_ib_event_names, ib_event);

	return !name || strstr(name, "_ERR") || strstr(name, "_FATAL");
}

void smbd_handle_error_event(struct smbd_socket *socket, const struct rt_event *event, u64 now)
{
	const struct rt_smbd *smbd = &event->smbd;

	switch (event->kind) {
	case RT_SMBDIRECT_LISTEN:
	case RT_SMBDIRECT_ACCEPT:
		if (!smbd->err)
			break;
		set_first_error(socket, event, 0, smbd->err, 0);
		socket->err = smbd->err;
		socket->time.teardown = now;
		break;
	case RT_SMBDIRECT_TEARDOWN:
		if (socket->time.teardown)
			break;
		socket->time.teardown = now;
		socket->err = smbd->err;
		socket->failed_in = MIN(smbd->status, SMBD_NO_STATUS);
		socket->was_connected |= smbd->status == RT_SMBD_CONNECTED;
		socket->line = smbd->line;
		memcpy(socket->func, smbd->func, sizeof(socket->func) - 1);
		break;
	case RT_SMBDIRECT_CM_EVENT:
		if (is_cm_error(smbd))
			set_first_error(socket, event, smbd->event, smbd->event_status, 0);
		break;
	case RT_SMBDIRECT_QP_EVENT:
		if (is_fatal_qp_event(smbd->event))
			set_first_error(socket, event, smbd->event, 0, 0);
		break;
	case RT_SMBDIRECT_TIMEOUT:
		set_first_error(socket, event, smbd->keepalive, smbd->timeout_ms, 0);
		break;
	case RT_SMBDIRECT_INVALID:
		set_first_error(socket, event, smbd->reason, smbd->value, smbd->limit);
		break;
	case RT_SMBDIRECT_WC_ERR:
		set_first_error(socket, event, smbd->op, smbd->wc_status, smbd->vendor_err);
		break;
	case RT_SMBDIRECT_KEEPALIVE:
		socket->was_connected = true;
		break;
	}
}

static enum smbd_cause get_cm_cause(const struct smbd_socket *socket)
{
	switch (socket->first_error_event.code) {
	case RT_EV_ADDR_ERROR:
	case RT_EV_ROUTE_ERROR:
		return socket->first_error_event.value == -ENODEV ? SMBD_NO_DEVICE : SMBD_ADDRESS;
	case RT_EV_REJECTED:
		return SMBD_REJECTED;
	case RT_EV_DISCONNECTED:
		return SMBD_PEER_CLOSE;
	case RT_EV_DEVICE_REMOVAL:
		return SMBD_DEVICE_REMOVED;
	default:
		return SMBD_CM_ERROR;
	}
}

static enum smbd_cause get_first_cause(const struct smbd_socket *socket, const struct gaps *gaps)
{
	/* If the teardown is the socket's first event, its cause may be in any earlier gap. */
	u64 start = socket->time.first == socket->time.teardown ? 0 : socket->time.first;
	bool connected = socket->was_connected;

	switch (socket->first_error_event.kind) {
	case RT_SMBDIRECT_LISTEN:
		return SMBD_LOCAL_ERROR;
	case RT_SMBDIRECT_ACCEPT:
		return SMBD_NOT_ACCEPTED;
	case RT_SMBDIRECT_CM_EVENT:
		return get_cm_cause(socket);
	case RT_SMBDIRECT_QP_EVENT:
		return SMBD_QP_EVENT;
	case RT_SMBDIRECT_TIMEOUT:
		if (!connected)
			return SMBD_SETUP_TIMEOUT;
		return socket->first_error_event.code == RT_KEEPALIVE_SENT ? SMBD_KEEPALIVE
									   : SMBD_KEEPALIVE_UNSENT;
	case RT_SMBDIRECT_INVALID:
		return connected ? SMBD_BAD_PDU : SMBD_NEGOTIATION;
	case RT_SMBDIRECT_WC_ERR:
		return has_only_flush_error(socket) ? SMBD_NO_CAUSE : SMBD_COMPLETION;
	}
	if (socket->err == -ESHUTDOWN)
		return SMBD_LOCAL_CLOSE;
	if (socket->err == -ENODEV && !connected)
		return SMBD_NO_DEVICE;
	if (!socket->func[0] || gaps_overlap(gaps, start, socket->time.teardown))
		return SMBD_NO_CAUSE;
	return SMBD_LOCAL_ERROR;
}

static enum smbd_outcome get_outcome(const struct smbd_socket *socket)
{
	bool closed = socket->cause == SMBD_LOCAL_CLOSE || socket->cause == SMBD_PEER_CLOSE;

	if (socket->role == SMBD_LISTENER)
		return socket->cause == SMBD_LOCAL_CLOSE ? SMBD_CLOSED : SMBD_FAILED;
	if (socket->was_connected && socket->reconnected)
		return SMBD_DROPPED;
	if (socket->was_connected && socket->cause == SMBD_NO_CAUSE)
		return SMBD_UNKNOWN;
	if (socket->was_connected)
		return closed ? SMBD_CLOSED : SMBD_DROPPED;

	/* cifs tries port 445 only after 5445 failed.  If neither had a device, 445 reports it. */
	if (socket->cause == SMBD_NO_DEVICE)
		return !socket->dst.port || socket->dst.port == SMBD_IWARP_PORT ||
				       (socket->other.port && socket->other.err != -ENODEV)
			       ? SMBD_SKIPPED
			       : SMBD_FAILED;
	if (socket->cause == SMBD_LOCAL_CLOSE && socket->role != SMBD_CLIENT)
		return SMBD_CLOSED;
	return socket->failed_in == SMBD_NO_STATUS && !socket->conn_id &&
			       !socket->first_error_event.kind
		       ? SMBD_UNKNOWN
		       : SMBD_FAILED;
}

/* Whether an event that is missing from the capture could change @socket->cause. */
static bool is_cause_uncertain(const struct smbd_socket *socket)
{
	u16 kind = socket->first_error_event.kind;

	if (socket->cause == SMBD_NO_DEVICE)
		return !socket->other.port;
	if (!socket->gap || !socket->has_patched_events || socket->cause == SMBD_LOCAL_CLOSE ||
	    kind == RT_SMBDIRECT_LISTEN || kind == RT_SMBDIRECT_ACCEPT)
		return false;
	/* The attempt on the other port may have succeeded. */
	if (socket->role != SMBD_SERVER && !socket->was_connected &&
	    socket->dst.port == SMBD_IWARP_PORT && !socket->other.port)
		return true;
	/* Only the teardown event that follows an error proves that it was the first. */
	return socket->cause == SMBD_NO_CAUSE || !socket->func[0] ||
	       socket->time.error > socket->time.teardown;
}

void smbd_classify_socket(struct smbd_socket *socket, const struct gaps *gaps)
{
	enum smbd_cause cause = get_first_cause(socket, gaps);

	/* An error ends the socket even if the teardown is missing.  A disconnect is no error. */
	if (socket->time.teardown || (cause != SMBD_NO_CAUSE && cause != SMBD_PEER_CLOSE)) {
		socket->cause = cause;
		socket->outcome = get_outcome(socket);
	} else if (socket->reconnected) {
		socket->outcome = SMBD_DROPPED;
	} else if (!socket->gap && socket->has_patched_events && !socket->first_error_event.kind &&
		   (socket->status == RT_SMBD_LISTENING || socket->status == RT_SMBD_CONNECTED ||
		    (socket->status == SMBD_NO_STATUS &&
		     (socket->was_connected || socket->has_data)))) {
		socket->outcome = SMBD_OPEN;
	}
	socket->cause_uncertain = is_cause_uncertain(socket);
}

static void put_cm_event(struct rt_text *text, const struct smbd_socket *socket)
{
	rt_put_name(text, &rt_cma_event_names, socket->first_error_event.code);
	if (socket->first_error_event.value)
		rt_put_char(text, ' ');
	if (socket->first_error_event.value < 0)
		rt_put_errno(text, socket->first_error_event.value);
	else if (socket->first_error_event.value &&
		 socket->first_error_event.code == RT_EV_REJECTED)
		rt_put_name(text, &rt_rej_reason_names, socket->first_error_event.value);
	else if (socket->first_error_event.value)
		rt_put_u64(text, socket->first_error_event.value);
}

static void put_timeout(struct rt_text *text, const struct smbd_socket *socket)
{
	if (!socket->was_connected) {
		rt_put_name(text, &rt_smbd_status_names, socket->failed_in);
		rt_put_str(text, " not finished in ");
	} else if (socket->first_error_event.code == RT_KEEPALIVE_SENT) {
		rt_put_str(text, "keepalive not answered in ");
	} else {
		rt_put_str(text, "keepalive not sent in ");
	}
	rt_put_u64(text, socket->first_error_event.value);
	rt_put_str(text, " ms");
}

static void put_invalid(struct rt_text *text, const struct smbd_socket *socket)
{
	u16 reason = socket->first_error_event.code;
	void (*put_number)(struct rt_text *, u64) =
		reason == RT_INVALID_VERSION || reason == RT_INVALID_NTSTATUS ? rt_put_hex
									      : rt_put_u64;

	rt_put_name(text, &rt_smbd_invalid_names, reason);
	rt_put_str(text, " is ");
	put_number(text, socket->first_error_event.value);
	if (reason == RT_INVALID_NTSTATUS)
		return;
	rt_put_str(text, ", limit ");
	put_number(text, socket->first_error_event.limit);
}

void smbd_put_detail(struct rt_text *text, const struct smbd_socket *socket)
{
	switch (socket->first_error_event.kind) {
	case RT_SMBDIRECT_CM_EVENT:
		put_cm_event(text, socket);
		break;
	case RT_SMBDIRECT_QP_EVENT:
		rt_put_name(text, &rt_ib_event_names, socket->first_error_event.code);
		break;
	case RT_SMBDIRECT_TIMEOUT:
		put_timeout(text, socket);
		break;
	case RT_SMBDIRECT_INVALID:
		put_invalid(text, socket);
		break;
	case RT_SMBDIRECT_WC_ERR:
		rt_put_name(text, &rt_smbd_op_names, socket->first_error_event.code);
		rt_put_str(text, " completed with ");
		rt_put_name(text, &rt_wc_status_names, socket->first_error_event.value);
		if (socket->first_error_event.limit) {
			rt_put_str(text, ", vendor error ");
			rt_put_hex(text, socket->first_error_event.limit);
		}
		break;
	default:
		if (socket->err == -EBUSY && socket->cause == SMBD_NOT_ACCEPTED)
			rt_put_str(text, "listen backlog full");
		else if (socket->err && socket->err != -ESHUTDOWN)
			rt_put_errno(text, socket->err);
	}
}
