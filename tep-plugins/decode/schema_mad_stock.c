// SPDX-License-Identifier: GPL-2.0-only
/*
 * The events of ib_mad and ib_umad that stock kernels have too. There they copy header fields as
 * they are on the wire; the fixed events convert them, and respell the type.
 */
#include "decode/schema.h"

#define F(member, type, ...) FIELD(#member, #member, mad.member, type, __VA_ARGS__)
#define AS(name, member, type, ...) FIELD(name, name, mad.member, type, __VA_ARGS__)
#define PORT F(dev_index, T_UINT), AS("port_num", port, T_UINT)
#define CLASS F(mgmt_class, T_CLASS), F(method, T_METHOD)
#define STATUS(name) AS(name, status, T_MAD_STATUS, .wire_size = 2)
#define VERSIONS F(base_version, T_UINT), F(class_version, T_UINT)
#define WIRE_HEADER(status_name)                                                       \
	CLASS, F(attr_id, T_ATTR, .wire_size = 2), F(attr_mod, T_HEX, .wire_size = 4), \
		STATUS(status_name), F(tid, T_HEX, .wire_size = 8),                    \
		F(class_specific, T_HEX, .wire_size = 2, .quiet = true), VERSIONS
#define SEND_WR                                                                         \
	F(agent_priv, T_POINTER, .optional = true), F(hi_tid, T_HEX, .optional = true), \
		F(wrtid, T_HEX, .wire_size = 8), F(retries_left, T_UINT),               \
		AS("max_retries", retries, T_UINT), F(retry, T_UINT, .quiet = true),    \
		F(timeout, T_UINT)
#define SMP(lid_size)                                              \
	HIDDEN("mkey"), F(hop_ptr, T_UINT), F(hop_cnt, T_UINT),    \
		AS("dr_slid", slid, T_HEX, .wire_size = lid_size), \
		AS("dr_dlid", dlid, T_HEX, .wire_size = lid_size), \
		AS("initial_path", path, T_HOPS), F(return_path, T_HOPS)
#define UMAD_CALL(member)                                                                     \
	PORT, AS("id", agent_id, T_UINT), WIRE_HEADER("mad_status"),                          \
		AS("status", umad_status, T_UINT, .quiet = true), F(length, T_UINT),          \
		F(timeout_ms, T_UINT), FIELD("retires", "retries", mad.retries, T_UINT),      \
		AS("lid", member, T_UINT, .wire_size = 2),                                    \
		AS("qpn", remote_qpn, T_UINT, .wire_size = 4),                                \
		F(qkey, T_HEX, .wire_size = 4, .quiet = true), F(sl, T_UINT, .quiet = true),  \
		F(path_bits, T_UINT, .quiet = true), F(pkey_index, T_UINT, .quiet = true),    \
		F(grh_present, T_UINT, .quiet = true), AS("gid", dgid, T_GID, .quiet = true), \
		F(gid_index, T_UINT, .quiet = true), F(hop_limit, T_UINT, .quiet = true),     \
		F(traffic_class, T_UINT, .quiet = true),                                      \
		F(flow_label, T_HEX, .wire_size = 4, .quiet = true)

static const struct rt_field send_wr_fields[] = {
	PORT,
	AS("qp_num", qpn, T_UINT),
	WIRE_HEADER("status"),
	F(length, T_UINT),
	F(dlid, T_UINT),
	F(sl, T_UINT, .quiet = true),
	AS("rqpn", remote_qpn, T_UINT),
	AS("rqkey", qkey, T_HEX),
	SEND_WR,
};

/* The length is a completion's byte_len, which is undefined for a send. */
static const struct rt_field send_done_fields[] = {
	PORT,	 AS("qp_num", qpn, T_UINT), F(wc_status, T_NAME, .names = &rt_wc_status_names),
	CLASS,	 STATUS("status"),	    VERSIONS,
	SEND_WR, HIDDEN("length"),
};

static const struct rt_field recv_done_fields[] = {
	PORT,
	AS("qp_num", qpn, T_UINT),
	WIRE_HEADER("status"),
	F(length, T_UINT),
	F(slid, T_UINT),
	F(sl, T_UINT, .quiet = true),
	AS("src_qp", remote_qpn, T_UINT),
	F(wc_status, T_NAME, .names = &rt_wc_status_names, .quiet = true),
};

static const struct rt_field agent_fields[] = {
	PORT,
	F(hi_tid, T_HEX),
	F(mgmt_class, T_CLASS),
	AS("mgmt_class_version", class_version, T_UINT),
};

static const struct rt_field opa_smp_fields[] = {
	SMP(4),
};

static const struct rt_field ib_smp_fields[] = {
	SMP(2),
};

static const struct rt_field umad_out_fields[] = {
	UMAD_CALL(dlid),
};

static const struct rt_field umad_in_fields[] = {
	UMAD_CALL(slid),
};

#define QP_TEXT "{dev_index}:{port_num} QP{qp_num} "
#define CLASS_TEXT \
	"base_ver {base_version} class {mgmt_class} class_ver {class_version} method {method} "
#define ATTR_TEXT "class_specific {class_specific} tid {tid} attr_id {attr_id} attr_mod {attr_mod}"
#define SEND_WR_TEXT(agent)                                                                     \
	QP_TEXT agent ": wrtid {wrtid}; {retries_left}/{max_retries} "                          \
		      "retries({retry}); timeout {timeout} length {length} : hdr : " CLASS_TEXT \
		      "status {status} " ATTR_TEXT " => dlid "
#define SEND_DONE_TEXT(agent)                                                                 \
	QP_TEXT ": SEND WC Status {wc_status} : " agent ": wrtid {wrtid} "                    \
		"{retries_left}/{max_retries} retries({retry}) timeout {timeout} length {}: " \
		"hdr : " CLASS_TEXT "status {status}"
#define RECV_DONE_TEXT                                                               \
	QP_TEXT ": RECV WC Status {wc_status} : length {length} : hdr : " CLASS_TEXT \
		"status {status} " ATTR_TEXT " slid {slid} src QP{src_qp}, sl {sl}"
#define AGENT_TEXT                                                               \
	"{dev_index}:{port_num} mad agent : hi_tid {hi_tid} class {mgmt_class} " \
	"class_ver {mgmt_class_version}"
#define SMP_TEXT(mkey)                                                           \
	"{} SMP: hop_ptr {hop_ptr} hop_cnt {hop_cnt} " mkey "dr_slid {dr_slid} " \
	"dr_dlid {dr_dlid} initial_path {initial_path} return_path {return_path}"
#define UMAD_TEXT                                                                       \
	"{dev_index}:{port_num} umad_hdr: id {id} status {status} ms {timeout_ms} "     \
	"ret {retires} len {length} QP{qpn} qkey {qkey} lid {lid} sl {sl} "             \
	"path_bits {path_bits} grh {grh_present} gidi {gid_index} hop_lim {hop_limit} " \
	"traf_cl {traffic_class} gid {gid} flow {flow_label} pkeyi {pkey_index} "       \
	"MAD: " CLASS_TEXT "status {mad_status} " ATTR_TEXT

#define STOCK_AGENT "agent {agent_priv}"
#define FIXED_AGENT "hi_tid {hi_tid}"
/* Stock; patched; patched by a release up to 0.2.0; older stock */
#define SEND_WR_FORMS                                                                          \
	.kernel_text = {                                                                       \
		SEND_WR_TEXT(STOCK_AGENT) "{~dlid} sl {sl} rpqn {rqpn} rqpkey {rqkey}",        \
		SEND_WR_TEXT(FIXED_AGENT) "{dlid} sl {sl} rqpn {rqpn} rqkey {rqkey}",          \
		SEND_WR_TEXT(STOCK_AGENT) "{dlid} sl {sl} rqpn {rqpn} rqkey {rqkey}",          \
		SEND_WR_TEXT(STOCK_AGENT) "{~dlid} sl {sl} pkey {} rpqn {rqpn} rqpkey {rqkey}" \
	}
#define SEND_DONE_FORMS .kernel_text = { SEND_DONE_TEXT(STOCK_AGENT), SEND_DONE_TEXT(FIXED_AGENT) }
#define SMP_FORMS .kernel_text = { SMP_TEXT("mkey {} "), SMP_TEXT("") }
#define SUPERSEDED .superseded_by = { RT_IB_MAD_POST }
#define EVENT DEFINE_SCHEMA
#include "decode/events_mad_stock.def"
