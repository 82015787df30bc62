// SPDX-License-Identifier: GPL-2.0-only
/* The events of the IB CM: ib_cm, and ib_cma from before it. */
#include <sys/param.h>

#include "decode/schema.h"

#define F(member, type, ...) FIELD(#member, #member, cm.member, type, __VA_ARGS__)
#define NAMED(member, table) F(member, T_NAME, .names = &rt_##table##_names)

static const struct rt_field state_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(old_state, cm_state),
	NAMED(new_state, cm_state),
};

static const struct rt_field lap_state_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(old_state, cm_lap_state),
	NAMED(new_state, cm_lap_state),
};

static const struct rt_field send_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	F(port, T_UINT),
	NAMED(msg, cm_msg),
	F(tid, T_HEX),
	F(timeout_ms, T_UINT, .optional = true),
};

static const struct rt_field recv_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	F(port, T_UINT),
	NAMED(msg, cm_msg),
	F(tid, T_HEX),
};

static const struct rt_field resend_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	F(port, T_UINT),
	NAMED(msg, cm_msg),
	F(tid, T_HEX),
	F(retries, T_UINT),
};

static const struct rt_field send_err_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(msg, cm_msg),
	NAMED(stage, cm_stage),
	F(err, T_ERRNO),
	F(wc_status, T_NAME, .names = &rt_wc_status_names, .optional = true),
};

static const struct rt_field listen_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(service_id, T_SERVICE),
};

static const struct rt_field connect_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	F(port, T_UINT),
	NAMED(role, cm_role),
	NAMED(msg, cm_msg),
	F(service_id, T_SERVICE),
	F(local_qpn, T_UINT),
	F(remote_qpn, T_UINT),
	F(remote_lid, T_UINT, .quiet = true),
	F(local_gid, T_GID),
	F(remote_gid, T_GID),
};

static const struct rt_field accept_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(role, cm_role),
	F(local_qpn, T_UINT),
	F(remote_qpn, T_UINT),
};

static const struct rt_field reject_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(issuer, cm_issuer),
	NAMED(reason, rej_reason),
	F(service_id, T_SERVICE),
	F(remote_lid, T_UINT, .quiet = true),
	F(remote_gid, T_GID),
	F(private_data_len, T_UINT),
	F(private_data, T_PRIVATE_DATA, .quiet = true),
};

static const struct rt_field sidr_rep_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(issuer, cm_issuer),
	NAMED(status, sidr_status),
	F(service_id, T_SERVICE),
	F(qpn, T_UINT),
};

static const struct rt_field stale_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	F(remote_qpn, T_UINT),
	F(old_local_id, T_UINT),
	F(old_remote_id, T_UINT),
};

static const struct rt_field drop_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	F(port, T_UINT),
	NAMED(msg, cm_msg),
	F(tid, T_HEX),
	NAMED(state, cm_state),
	NAMED(reason, cm_drop),
};

static const struct rt_field timeout_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(msg, cm_msg),
	F(tid, T_HEX),
	NAMED(state, cm_state),
	F(retries, T_UINT),
	F(timeout_ms, T_UINT),
	F(service_id, T_SERVICE),
	F(remote_lid, T_UINT, .quiet = true),
	F(remote_gid, T_GID),
};

static const struct rt_field destroy_fields[] = {
	DEV, F(local_id, T_UINT), F(remote_id, T_UINT), NAMED(old_state, cm_state), F(err, T_ERRNO),
};

static const struct rt_field destroy_timeout_fields[] = {
	DEV, F(local_id, T_UINT), F(remote_id, T_UINT), F(refcount, T_UINT), F(timeout_ms, T_UINT),
};

static const struct rt_field icm_id_fields[] = {
	HIDDEN("cm_id"),
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(state, cm_state),
	NAMED(lap_state, cm_lap_state),
};

static const struct rt_field icm_rej_fields[] = {
	HIDDEN("cm_id"),	F(local_id, T_UINT),	   F(remote_id, T_UINT),
	NAMED(state, cm_state), NAMED(reason, rej_reason),
};

/*
 * Some events copy the IDs from a received message, so that their local_id is
 * the peer's. They get labels of their own, which are unambiguous.
 */
#define PEER_ID FIELD("local_id", "peer_id", cm.remote_id, T_UINT)
#define OUR_ID FIELD("remote_id", "our_id", cm.local_id, T_UINT)

static const struct rt_field icm_reversed_fields[] = {
	OUR_ID,
	PEER_ID,
};

static const struct rt_field icm_our_id_fields[] = {
	OUR_ID,
};

static const struct rt_field icm_rep_unknown_fields[] = {
	OUR_ID,
	PEER_ID,
	NAMED(state, cm_state),
};

static const struct rt_field icm_send_rep_err_fields[] = {
	F(local_id, T_UINT),
	NAMED(state, cm_state),
};

static const struct rt_field icm_handler_fields[] = {
	NAMED(event, ib_cm_event),
};

static const struct rt_field icm_mad_send_fields[] = {
	NAMED(state, cm_state),
	FIELD("wc_status", "status", cm.wc_status, T_NAME, .names = &rt_wc_status_names),
};

static const struct rt_field probe_reject_fields[] = {
	DEV,
	F(local_id, T_UINT),
	F(remote_id, T_UINT),
	NAMED(reason, rej_reason),
	F(service_id, T_SERVICE),
	FIELD("dst_port", "dst_port", cm.port, T_UINT),
	F(private_data_len, T_UINT),
	F(private_data, T_PRIVATE_DATA, .quiet = true),
};

/* Most messages start with the sender's ID and then the receiver's.  These three have one ID. */
static void normalize_ids(struct rt_event *ev)
{
	struct rt_cm *cm = &ev->cm;

	if (cm->msg == RT_MSG_REQ || cm->msg == RT_MSG_SIDR_REQ) {
		cm->local_id = 0;
	} else if (cm->msg == RT_MSG_SIDR_REP) {
		cm->local_id = cm->remote_id;
		cm->remote_id = 0;
	}
}

/* As in ib_cm_reject: without the zeros that pad it on the wire, in whole 32-bit words. */
static void normalize_private_data(struct rt_event *ev)
{
	unsigned int length = get_private_data_length(ev);

	while (length && !ev->cm.private_data[length - 1])
		length--;
	ev->cm.private_data_len = roundup(length, sizeof(u32));
}

#define REJECT_DATA .normalize = normalize_private_data, .annotate = rt_annotate_reject_data
#define SUPERSEDED .superseded_by = { RT_IB_CM_STATE }
#define EVENT DEFINE_SCHEMA
#include "decode/events_cm.def"
