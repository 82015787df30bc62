// SPDX-License-Identifier: GPL-2.0-only
/* The events of the QP layer, and the names of their enums. */
#include <errno.h>

#include "decode/schema.h"

#define F(member, type, ...) FIELD(#member, #member, qp.member, type, __VA_ARGS__)
#define NAMED(member, table, ...) F(member, T_NAME, .names = &rt_##table##_names, __VA_ARGS__)
/* A field of one struct in the union of struct rt_qp. */
#define IN(variant, member, type, ...) FIELD(#member, #member, qp.variant.member, type, __VA_ARGS__)
#define GID(name, member) FIELD(name, name, qp.member, T_GID)

static const char *const qp_state[] = {
	"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR", "NONE",
};

/* Indexed by bit number. */
static const char *const qp_mask[] = {
	"STATE",
	"CUR_STATE",
	"EN_SQD_ASYNC_NOTIFY",
	"ACCESS_FLAGS",
	"PKEY_INDEX",
	"PORT",
	"QKEY",
	"AV",
	"PATH_MTU",
	"TIMEOUT",
	"RETRY_CNT",
	"RNR_RETRY",
	"RQ_PSN",
	"MAX_QP_RD_ATOMIC",
	"ALT_PATH",
	"MIN_RNR_TIMER",
	"SQ_PSN",
	"MAX_DEST_RD_ATOMIC",
	"PATH_MIG_STATE",
	"CAP",
	"DEST_QPN",
	[25] = "RATE_LIMIT",
};

static const char *const gid_type[] = { "IB", "ROCE_V1", "ROCE_V2", "NONE" };

static const char *const qp_step[] = {
	"NONE", "GRH", "SGID", "DMAC", "LAG", "ALT_PATH", "DRIVER", "PORT", "STATE", "QKEY",
};

static const char *const addr_step[] = { "FAMILY", "SGID", "ROUTE", "SOURCE", "NEIGH", "TIMEOUT" };

static const char *const umem_step[] = { "LIMIT", "PIN", "MAP" };

static const char *const req_reason[] = {
	"BAD_HEADER", "NO_NETDEV", "NETDEV_DOWN", "NO_ROUTE",	"NO_PORT",
	"NO_ADDRESS", "QP_TYPE",   "NO_GID",	  "BAD_DEVICE",
};

RT_NAMES(qp_state);
RT_NAMES(qp_mask);
RT_NAMES(gid_type);
RT_NAMES(qp_step, .private_numbers = true);
RT_NAMES(addr_step, .private_numbers = true);
RT_NAMES(umem_step, .private_numbers = true);
RT_NAMES(req_reason, .private_numbers = true);

static const struct rt_field object_fields[] = {
	DEV,
	F(qpn, T_UINT),
	NAMED(qp_type, qp_type),
	IN(object, send_cq_id, T_UINT),
	IN(object, recv_cq_id, T_UINT),
	IN(object, owner_pid, T_UINT),
	IN(object, owner, T_STRING),
};

static const struct rt_field create_err_fields[] = {
	DEV,
	NAMED(qp_type, qp_type),
	IN(caps, send_wr, T_UINT),
	IN(caps, recv_wr, T_UINT),
	IN(caps, send_sge, T_UINT),
	IN(caps, recv_sge, T_UINT),
	IN(caps, inline_data, T_UINT),
	IN(caps, rdma_ctxs, T_UINT),
	IN(caps, max_qp_wr, T_UINT),
	IN(caps, max_send_sge, T_UINT),
	IN(caps, max_recv_sge, T_UINT),
	IN(caps, max_qp, T_UINT),
	F(err, T_ERRNO),
};

/* One call sets few attributes, so zeros are not printed. The mask tells which zeros were set. */
static const struct rt_field attr_fields[] = {
	DEV,
	F(qpn, T_UINT),
	NAMED(qp_type, qp_type),
	IN(attr, state, T_NAME, .names = &rt_qp_state_names),
	NAMED(step, qp_step, .quiet = true),
	F(err, T_ERRNO, .quiet = true),
	F(port, T_UINT),
	IN(attr, access, T_HEX, .quiet = true),
	IN(attr, pkey_index, T_UINT, .quiet = true),
	IN(attr, dest_qpn, T_UINT, .quiet = true),
	IN(attr, path_mtu, T_INT, .quiet = true),
	IN(attr, timeout, T_UINT, .quiet = true),
	IN(attr, retry_cnt, T_UINT, .quiet = true),
	IN(attr, rnr_retry, T_UINT, .quiet = true),
	IN(attr, min_rnr_timer, T_UINT, .quiet = true),
	IN(attr, rd_atomic, T_UINT, .quiet = true),
	IN(attr, dest_rd_atomic, T_UINT, .quiet = true),
	IN(attr, dlid, T_UINT, .quiet = true),
	IN(attr, sl, T_UINT, .quiet = true),
	IN(attr, traffic_class, T_UINT, .quiet = true),
	IN(attr, hop_limit, T_UINT, .quiet = true),
	F(gid_index, T_UINT),
	NAMED(gid_type, gid_type),
	F(sgid, T_GID, .quiet = true),
	F(dgid, T_GID, .quiet = true),
	F(netdev, T_STRING),
	IN(attr, netdev_mtu, T_UINT, .quiet = true),
	F(netns, T_UINT, .quiet = true),
	IN(attr, task_netns, T_UINT, .quiet = true),
	IN(attr, mask, T_FLAGS, .names = &rt_qp_mask_names),
};

static const struct rt_field qp_event_fields[] = {
	DEV,
	F(qpn, T_UINT),
	NAMED(event, ib_event),
};

static const struct rt_field cq_event_fields[] = {
	DEV,
	F(cq_id, T_UINT),
	NAMED(event, ib_event),
};

static const struct rt_field port_event_fields[] = {
	DEV,
	F(port, T_UINT),
	NAMED(event, ib_event),
};

static const struct rt_field cq_create_err_fields[] = {
	DEV,
	IN(cq_caps, cqe, T_UINT),
	IN(cq_caps, comp_vector, T_UINT),
	IN(cq_caps, max_cqe, T_UINT),
	IN(cq_caps, num_comp_vectors, T_UINT),
	IN(cq_caps, max_cq, T_UINT),
	F(err, T_ERRNO),
};

static const struct rt_field wc_err_fields[] = {
	DEV,
	F(qpn, T_UINT),
	F(cq_id, T_UINT),
	IN(completion, status, T_NAME, .names = &rt_wc_status_names),
	IN(completion, vendor_err, T_HEX),
};

static const struct rt_field gid_fields[] = {
	DEV,
	F(port, T_UINT),
	F(gid_index, T_UINT),
	NAMED(gid_type, gid_type),
	GID("gid", sgid),
	F(netdev, T_STRING),
	F(netns, T_UINT),
};

static const struct rt_field resolve_err_fields[] = {
	DEV,
	GID("src", sgid),
	GID("dst", dgid),
	F(netdev, T_STRING),
	IN(resolution, ifindex, T_UINT),
	F(netns, T_UINT),
	NAMED(step, addr_step),
	F(err, T_ERRNO),
};

static const struct rt_field neigh_wait_fields[] = {
	DEV, GID("dst", dgid), IN(resolution, neigh, T_GID), F(netdev, T_STRING), F(netns, T_UINT),
};

static const struct rt_field pin_err_fields[] = {
	DEV,
	IN(pinning, requested, T_UINT),
	IN(pinning, pinned, T_UINT),
	IN(pinning, limit, T_UINT),
	NAMED(step, umem_step),
	F(err, T_ERRNO),
};

static const struct rt_field reg_err_fields[] = {
	DEV,
	IN(registration, length, T_UINT),
	IN(registration, access, T_HEX),
	IN(registration, max_mr_size, T_UINT),
	F(err, T_ERRNO),
};

static const struct rt_field call_err_fields[] = {
	DEV,
	FIELD("cm_id", "cm.id", qp.cma.cm_id, T_UINT),
	IN(cma, src, T_SOCKADDR),
	IN(cma, dst, T_SOCKADDR),
	IN(cma, ps, T_HEX),
	F(netns, T_UINT),
	F(err, T_ERRNO),
};

static const struct rt_field unmatched_fields[] = {
	DEV,
	IN(cma, local_id, T_UINT),
	IN(cma, src, T_SOCKADDR),
	IN(cma, dst, T_SOCKADDR),
	F(netdev, T_STRING),
	F(netns, T_UINT),
	IN(cma, reason, T_NAME, .names = &rt_req_reason_names),
};

/* Probe records.  input/probe/qp_probes.c says which of these fields each one has. */

static const struct rt_field probe_object_fields[] = {
	DEV,
	F(qpn, T_UINT),
	NAMED(qp_type, qp_type),
	IN(object, send_cq_id, T_UINT),
	IN(object, recv_cq_id, T_UINT),
	IN(object, owner, T_STRING),
	IN(object, udata, T_POINTER),
	FIELD("task_netns", "task_netns", qp.netns, T_UINT),
};

static const struct rt_field probe_attr_fields[] = {
	DEV,
	F(qpn, T_UINT),
	NAMED(qp_type, qp_type),
	IN(attr, state, T_NAME, .names = &rt_qp_state_names),
	F(port, T_UINT),
	IN(attr, access, T_HEX),
	IN(attr, pkey_index, T_UINT),
	IN(attr, dest_qpn, T_UINT),
	FIELD("mtu_code", "mtu_code", qp.attr.path_mtu, T_INT),
	IN(attr, timeout, T_UINT),
	IN(attr, retry_cnt, T_UINT),
	IN(attr, rnr_retry, T_UINT),
	IN(attr, min_rnr_timer, T_UINT),
	IN(attr, rd_atomic, T_UINT),
	IN(attr, dest_rd_atomic, T_UINT),
	IN(attr, dlid, T_UINT),
	IN(attr, sl, T_UINT),
	IN(attr, has_grh, T_UINT),
	IN(attr, traffic_class, T_UINT),
	IN(attr, hop_limit, T_UINT),
	F(gid_index, T_UINT),
	NAMED(gid_type, gid_type),
	F(sgid, T_GID),
	F(dgid, T_GID),
	F(netdev, T_STRING),
	IN(attr, netdev_mtu, T_UINT),
	F(netns, T_UINT),
	IN(attr, mask, T_FLAGS, .names = &rt_qp_mask_names),
};

static const struct rt_field probe_result_fields[] = {
	F(err, T_ERRNO),
};

static const struct rt_field probe_release_fields[] = {
	FIELD("dirty", "dirty", qp.event, T_UINT),
};

static const struct rt_field probe_memory_fields[] = {
	DEV,
	IN(pinning, requested, T_UINT),
	FIELD("pinned_pages", "pinned_pages", qp.pinning.pinned, T_UINT),
	IN(pinning, page_size, T_UINT),
	IN(pinning, limit, T_UINT),
};

static const struct rt_field probe_address_fields[] = {
	IN(cma, family, T_UINT),
	F(port, T_UINT),
	IN(cma, ipv4, T_HEX),
	FIELD("address", "address", qp.cma.dst, T_SOCKADDR),
};

static void annotate_modify_err(struct rt_text *text, const struct rt_event *ev)
{
	if (ev->qp.step == RT_QP_STEP_GRH)
		rt_put_str(text, " [this port requires a GRH: select a GID index]");
	else if (ev->qp.step == RT_QP_STEP_SGID && ev->qp.err == -ENODATA)
		rt_put_str(text, " [the GID table has no entry at gid_index]");
	else if (ev->qp.step == RT_QP_STEP_DMAC)
		rt_put_str(text, " [dgid could not be resolved to a MAC address]");
}

#define EVENT DEFINE_SCHEMA
#include "decode/events_qp.def"
