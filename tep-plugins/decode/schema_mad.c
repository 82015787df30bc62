// SPDX-License-Identifier: GPL-2.0-only
/* The events that the series adds to ib_mad and ib_umad. */
#include "decode/schema.h"

#define F(member, type, ...) FIELD(#member, #member, mad.member, type, __VA_ARGS__)
#define NAMED(member, table) F(member, T_NAME, .names = &rt_##table##_names)

#define HEADER F(mgmt_class, T_CLASS), F(method, T_METHOD), F(tid, T_HEX), F(attr_id, T_ATTR)
#define AGENT DEV, F(port, T_UINT), F(hi_tid, T_HEX)
#define SEND AGENT, F(buf, T_POINTER), HEADER
#define DESTINATION                                                    \
	F(dlid, T_UINT, .quiet = true), F(dgid, T_GID, .quiet = true), \
		F(path, T_ROUTE, .quiet = true)

static const struct rt_field post_fields[] = {
	SEND,
	F(attr_mod, T_HEX),
	F(status, T_MAD_STATUS),
	F(length, T_UINT),
	F(timeout_ms, T_UINT),
	F(retries, T_UINT),
	F(remote_qpn, T_UINT),
	DESTINATION,
};

static const struct rt_field err_fields[] = {
	SEND,
	F(err, T_ERRNO),
};

static const struct rt_field state_fields[] = {
	SEND,
	NAMED(old_state, mad_state),
	NAMED(new_state, mad_state),
};

static const struct rt_field backlog_fields[] = {
	SEND,
	F(depth, T_UINT),
	F(outstanding, T_UINT),
	F(limit, T_UINT),
};

static const struct rt_field sq_full_fields[] = {
	SEND,
	F(depth, T_UINT),
	F(limit, T_UINT),
};

static const struct rt_field wc_err_fields[] = {
	SEND,
	NAMED(wc_status, wc_status),
	F(vendor_err, T_HEX),
};

static const struct rt_field retry_fields[] = {
	SEND,
	F(retries, T_UINT),
	F(timeout_ms, T_UINT),
};

static const struct rt_field modify_fields[] = {
	SEND,
	NAMED(state, mad_state),
	F(timeout_ms, T_UINT),
};

static const struct rt_field timeout_fields[] = {
	SEND,	     F(attr_mod, T_HEX), F(retries, T_UINT), F(timeout_ms, T_UINT), F(err, T_ERRNO),
	DESTINATION,
};

static const struct rt_field done_fields[] = {
	SEND,
	NAMED(wc_status, wc_status),
	F(retries, T_UINT),
};

static const struct rt_field recv_fields[] = {
	SEND,
	F(attr_mod, T_HEX),
	F(status, T_MAD_STATUS),
	F(length, T_UINT),
	F(slid, T_UINT),
	F(remote_qpn, T_UINT),
};

static const struct rt_field drop_fields[] = {
	AGENT,
	HEADER,
	F(qpn, T_UINT),
	F(slid, T_UINT),
	F(remote_qpn, T_UINT),
	F(wc_status, T_NAME, .names = &rt_wc_status_names, .quiet = true),
	NAMED(reason, mad_drop),
};

static const struct rt_field rmpp_send_fields[] = {
	SEND,
	F(seg_num, T_UINT),
	F(seg_count, T_UINT),
	F(window, T_UINT),
};

static const struct rt_field rmpp_abort_fields[] = {
	SEND,
	NAMED(rmpp_status, rmpp_status),
};

static const struct rt_field rmpp_packet_fields[] = {
	AGENT,
	HEADER,
	F(slid, T_UINT),
	NAMED(rmpp_type, rmpp_type),
	F(seg_num, T_UINT),
	F(paylen_newwin, T_UINT),
	NAMED(rmpp_status, rmpp_status),
};

static const struct rt_field rmpp_state_fields[] = {
	AGENT, HEADER, F(slid, T_UINT), NAMED(old_state, rmpp_state), NAMED(new_state, rmpp_state),
};

static const struct rt_field register_err_fields[] = {
	DEV,
	F(port, T_UINT),
	NAMED(qp_type, qp_type),
	F(mgmt_class, T_CLASS),
	F(class_version, T_UINT),
	NAMED(reason, mad_reg),
	F(err, T_ERRNO),
};

static const struct rt_field umad_send_fields[] = {
	DEV, F(port, T_UINT), F(agent_id, T_UINT), F(hi_tid, T_HEX), F(buf, T_POINTER), HEADER,
};

static const struct rt_field umad_send_err_fields[] = {
	DEV,	F(port, T_UINT),	  F(agent_id, T_UINT),
	HEADER, NAMED(reason, umad_send), F(err, T_ERRNO),
};

static const struct rt_field umad_queue_fields[] = {
	AGENT,
	HEADER,
	F(agent_id, T_UINT),
	FIELD("status", "status", mad.umad_status, T_UINT),
	F(depth, T_UINT),
};

static const struct rt_field umad_drop_fields[] = {
	AGENT,
	HEADER,
	NAMED(reason, umad_drop),
	F(depth, T_UINT),
};

static const struct rt_field probe_fields[] = {
	DEV, HEADER, F(retries, T_UINT), F(retries_left, T_UINT), NAMED(wc_status, wc_status),
};

#define EVENT DEFINE_SCHEMA
#include "decode/events_mad.def"
