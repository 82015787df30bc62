// SPDX-License-Identifier: GPL-2.0-only
/* The events of rdma_cma. */
#include "decode/schema.h"

#define F(member, type, ...) FIELD(#member, #member, cma.member, type, __VA_ARGS__)
#define NAMED(member, table) F(member, T_NAME, .names = &rt_##table##_names)

#define CM_ID FIELD("cm_id", "cm.id", cma.cm_id, T_UINT)
#define SRC FIELD("srcaddr", "src", cma.src, T_SOCKADDR)
#define DST FIELD("dstaddr", "dst", cma.dst, T_SOCKADDR)
#define ID_TEXT "cm.id={cm_id} src={srcaddr} dst={dstaddr} tos={tos} "

static const struct rt_field id_fields[] = {
	CM_ID,
	SRC,
	DST,
	F(tos, T_UINT),
};

static const struct rt_field attach_fields[] = {
	CM_ID,
	SRC,
	DST,
	FIELD("devname", "device", dev, T_DEV),
};

static const struct rt_field qp_fields[] = {
	CM_ID, SRC, DST, F(tos, T_UINT), F(qp_num, T_UINT),
};

static const struct rt_field qp_create_fields[] = {
	CM_ID,
	SRC,
	DST,
	F(tos, T_UINT),
	FIELD("pd_id", "pd.id", cma.pd_id, T_UINT),
	NAMED(qp_type, qp_type),
	F(send_wr, T_UINT),
	F(recv_wr, T_UINT),
	F(qp_num, T_UINT),
	FIELD("rc", "rc", cma.result, T_ERRNO),
};

static const struct rt_field req_handler_fields[] = {
	CM_ID, SRC, DST, F(tos, T_UINT), NAMED(event, ib_cm_event),
};

static const struct rt_field event_handler_fields[] = {
	CM_ID, SRC, DST, F(tos, T_UINT), NAMED(event, cma_event), F(status, T_ERRNO),
};

static const struct rt_field event_done_fields[] = {
	CM_ID, SRC, DST, F(tos, T_UINT), NAMED(event, cma_event), F(result, T_ERRNO),
};

static const struct rt_field device_fields[] = {
	FIELD("name", "device", dev, T_DEV),
};

static const struct rt_field link_fields[] = {
	DEV, CM_ID, F(local_id, T_UINT), F(src, T_SOCKADDR), F(dst, T_SOCKADDR),
};

static const struct rt_field event_err_fields[] = {
	DEV,
	CM_ID,
	F(src, T_SOCKADDR),
	F(dst, T_SOCKADDR),
	NAMED(event, cma_event),
	F(status, T_ERRNO),
};

#define SUPERSEDED .superseded_by = { RT_IB_CM_STATE, RT_CM_ID_LINK }
#define EVENT DEFINE_SCHEMA
#include "decode/events_cma.def"
