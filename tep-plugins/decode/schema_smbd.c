// SPDX-License-Identifier: GPL-2.0-only
/* The events of smbdirect, of the cifs client above it and of the verbs below it. */
#include "decode/schema.h"

#define F(member, type, ...) FIELD(#member, #member, smbd.member, type, __VA_ARGS__)
#define NAMED(member, table) F(member, T_NAME, .names = &rt_##table##_names)

static const struct rt_field status_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(old_status, smbd_status),
	NAMED(new_status, smbd_status),
};

static const struct rt_field teardown_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(status, smbd_status),
	F(err, T_ERRNO),
	F(func, T_STRING),
	F(line, T_UINT),
};

static const struct rt_field connect_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	F(dst, T_SOCKADDR),
};

static const struct rt_field listen_fields[] = {
	DEV, F(sock_id, T_UINT), F(backlog, T_INT), F(err, T_ERRNO), F(src, T_SOCKADDR),
};

static const struct rt_field accept_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	F(listener_id, T_UINT),
	F(err, T_ERRNO),
	F(src, T_SOCKADDR),
	F(dst, T_SOCKADDR),
};

static const struct rt_field qp_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	F(port, T_UINT),
	F(qpn, T_UINT),
	F(src, T_SOCKADDR),
	F(dst, T_SOCKADDR),
};

static const struct rt_field cm_event_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(status, smbd_status),
	NAMED(event, cma_event),
	F(event_status, T_ERRNO),
};

static const struct rt_field qp_event_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(status, smbd_status),
	NAMED(event, ib_event),
};

static const struct rt_field negotiate_req_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(dir, smbd_dir),
	F(min_version, T_HEX),
	F(max_version, T_HEX),
	F(credits_requested, T_UINT),
	F(preferred_send_size, T_UINT),
	F(max_receive_size, T_UINT),
	F(max_fragmented_size, T_UINT),
};

static const struct rt_field negotiate_resp_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(dir, smbd_dir),
	F(negotiated_version, T_HEX),
	F(ntstatus, T_HEX),
	F(credits_requested, T_UINT),
	F(credits_granted, T_UINT),
	F(max_readwrite_size, T_UINT),
	F(preferred_send_size, T_UINT),
	F(max_receive_size, T_UINT),
	F(max_fragmented_size, T_UINT),
};

static const struct rt_field negotiated_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	F(send_credits, T_INT),
	F(recv_credit_target, T_UINT),
	F(recv_credit_max, T_UINT),
	F(max_send_size, T_UINT),
	F(max_recv_size, T_UINT),
	F(max_fragmented_send_size, T_UINT),
	F(max_fragmented_recv_size, T_UINT),
	F(max_read_write_size, T_UINT),
	F(initiator_depth, T_UINT),
	F(responder_resources, T_UINT),
	F(keepalive_interval_ms, T_UINT),
};

static const struct rt_field invalid_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(status, smbd_status),
	NAMED(reason, smbd_invalid),
	F(value, T_UINT),
	F(limit, T_UINT),
};

static const struct rt_field keepalive_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(action, smbd_probe),
};

static const struct rt_field timeout_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(status, smbd_status),
	NAMED(keepalive, smbd_keepalive),
	F(timeout_ms, T_UINT),
};

static const struct rt_field wc_err_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(op, smbd_op),
	NAMED(wc_status, wc_status),
	F(vendor_err, T_HEX),
};

static const struct rt_field credit_wait_fields[] = {
	DEV, F(sock_id, T_UINT), NAMED(pool, smbd_pool), F(needed, T_INT), F(available, T_INT),
};

static const struct rt_field credit_wait_done_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(pool, smbd_pool),
	F(needed, T_INT),
	F(available, T_INT),
	F(wait_us, T_INT),
	F(err, T_ERRNO),
};

static const struct rt_field data_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	F(credits_requested, T_UINT),
	F(credits_granted, T_UINT),
	F(flags, T_HEX),
	F(data_length, T_UINT),
	F(remaining_length, T_UINT),
	F(send_credits, T_INT),
	F(local_credits, T_INT),
	F(recv_credits, T_INT),
};

static const struct rt_field reassembly_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	F(length, T_UINT),
	F(queued_bytes, T_INT),
	F(queued_buffers, T_INT),
};

static const struct rt_field mr_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	F(mr_id, T_UINT),
	NAMED(action, smbd_mr),
	F(length, T_UINT),
	F(mr_credits, T_INT),
};

static const struct rt_field rdma_rw_fields[] = {
	DEV,
	F(sock_id, T_UINT),
	NAMED(op, smbd_op),
	F(length, T_UINT),
	F(descriptors, T_UINT),
	F(rw_credits, T_INT),
	F(err, T_ERRNO),
};

static const struct rt_field cifs_connect_fields[] = {
	FIELD("conn_id", "conn_id", cifs.conn_id, T_HEX),
	FIELD("hostname", "server", cifs.hostname, T_STRING),
	FIELD("dst_addr", "addr", cifs.dst_addr, T_SOCKADDR),
	FIELD("rc", "rc", cifs.rc, T_ERRNO, .optional = true),
	FIELD("sock_id", "sock_id", cifs.sock_id, T_UINT, .optional = true),
	FIELD("dev", "dev", dev, T_DEV, .optional = true),
};

#define V(member, type, ...) FIELD(#member, #member, verbs.member, type, __VA_ARGS__)

static const struct rt_field post_send_fields[] = {
	DEV,
	V(qpn, T_UINT),
	V(cq_id, T_UINT),
	V(wr_cqe, T_POINTER),
	V(opcode, T_NAME, .names = &rt_wr_opcode_names),
	V(send_flags, T_FLAGS, .names = &rt_send_flag_names),
	V(num_sge, T_UINT),
	V(length, T_UINT),
};

static const struct rt_field post_recv_fields[] = {
	DEV,
	V(qpn, T_UINT),
	V(cq_id, T_UINT),
	V(wr_cqe, T_POINTER),
	V(num_sge, T_UINT),
	V(length, T_UINT),
};

static const struct rt_field post_srq_recv_fields[] = {
	DEV, V(srq_id, T_UINT), V(wr_cqe, T_POINTER), V(num_sge, T_UINT), V(length, T_UINT),
};

static const struct rt_field completion_fields[] = {
	DEV,
	V(cq_id, T_UINT),
	V(wr_cqe, T_POINTER),
	V(status, T_NAME, .names = &rt_wc_status_names),
	V(opcode, T_WC_OPCODE, .names = &rt_wc_opcode_names),
	V(byte_len, T_UINT),
	V(vendor_err, T_HEX),
};

#define EVENT DEFINE_SCHEMA
#include "decode/events_smbd.def"
