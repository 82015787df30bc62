/* SPDX-License-Identifier: GPL-2.0-only */
/* The typed events of smbdirect, of the cifs client above it and of the verbs below it. */
#ifndef DECODE_SMBD_H
#define DECODE_SMBD_H

#include "decode/types.h"

enum rt_smbd_status {
	RT_SMBD_CREATED,
	RT_SMBD_LISTENING,
	RT_SMBD_RESOLVE_ADDR_NEEDED,
	RT_SMBD_RESOLVE_ADDR_RUNNING,
	RT_SMBD_RESOLVE_ADDR_FAILED,
	RT_SMBD_RESOLVE_ROUTE_NEEDED,
	RT_SMBD_RESOLVE_ROUTE_RUNNING,
	RT_SMBD_RESOLVE_ROUTE_FAILED,
	RT_SMBD_RDMA_CONNECT_NEEDED,
	RT_SMBD_RDMA_CONNECT_RUNNING,
	RT_SMBD_RDMA_CONNECT_FAILED,
	RT_SMBD_NEGOTIATE_NEEDED,
	RT_SMBD_NEGOTIATE_RUNNING,
	RT_SMBD_NEGOTIATE_FAILED,
	RT_SMBD_CONNECTED,
	RT_SMBD_ERROR,
	RT_SMBD_DISCONNECTING,
	RT_SMBD_DISCONNECTED,
	RT_SMBD_DESTROYED,
};

enum rt_smbd_dir {
	RT_DIR_OUT,
	RT_DIR_IN,
};

/* The reason in smbdirect_invalid. */
enum rt_smbd_invalid {
	RT_INVALID_LENGTH,
	RT_INVALID_VERSION,
	RT_INVALID_NTSTATUS,
	RT_INVALID_CREDITS_REQUESTED,
	RT_INVALID_CREDITS_GRANTED,
	RT_INVALID_PREFERRED_SEND_SIZE,
	RT_INVALID_MAX_RECEIVE_SIZE,
	RT_INVALID_MAX_FRAGMENTED_SIZE,
	RT_INVALID_MAX_READWRITE_SIZE,
	RT_INVALID_DATA_OFFSET,
	RT_INVALID_DATA_LENGTH,
	RT_INVALID_FRAGMENTED_LENGTH,
};

/* The action in smbdirect_keepalive. */
enum rt_smbd_probe {
	RT_PROBE_IDLE,
	RT_PROBE_SENT,
	RT_PROBE_ANSWERED,
	RT_PROBE_PEER_REQUEST,
};

enum rt_smbd_keepalive {
	RT_KEEPALIVE_NONE,
	RT_KEEPALIVE_PENDING,
	RT_KEEPALIVE_SENT,
};

enum rt_smbd_op {
	RT_OP_SEND,
	RT_OP_RECV,
	RT_OP_REG_MR,
	RT_OP_LOCAL_INV,
	RT_OP_RDMA_READ,
	RT_OP_RDMA_WRITE,
};

enum rt_smbd_pool {
	RT_POOL_BATCH,
	RT_POOL_LOCAL,
	RT_POOL_SEND,
	RT_POOL_RECV,
	RT_POOL_RW,
	RT_POOL_MR,
};

/* The action in smbdirect_mr. */
enum rt_smbd_mr {
	RT_MR_REGISTER_READ,
	RT_MR_REGISTER_WRITE,
	RT_MR_LOCAL_INV,
	RT_MR_REMOTE_INV,
	RT_MR_RELEASE,
};

struct rt_smbd {
	u32 sock_id;
	s32 err;
	u16 status; /* enum rt_smbd_status */
	u16 old_status;
	u16 new_status;
	u16 event;     /* enum rt_cma_event, but one of rt_ib_event_names in smbdirect_qp_event */
	u16 dir;       /* enum rt_smbd_dir */
	u16 reason;    /* enum rt_smbd_invalid */
	u16 action;    /* enum rt_smbd_probe or rt_smbd_mr */
	u16 keepalive; /* enum rt_smbd_keepalive */
	u16 op;	       /* enum rt_smbd_op */
	u16 wc_status; /* enum rt_wc_status */
	u16 pool;      /* enum rt_smbd_pool */
	u16 flags;
	u16 min_version;
	u16 max_version;
	u16 negotiated_version;
	s32 event_status;
	s64 wait_us;
	u64 value;
	u64 limit;
	u32 line;
	s32 backlog;
	u32 listener_id;
	u32 port;
	u32 qpn;
	u32 ntstatus;
	u32 credits_requested;
	u32 credits_granted;
	u32 preferred_send_size;
	u32 max_receive_size;
	u32 max_fragmented_size;
	u32 max_readwrite_size;
	u32 recv_credit_target;
	u32 recv_credit_max;
	u32 max_send_size;
	u32 max_recv_size;
	u32 max_fragmented_send_size;
	u32 max_fragmented_recv_size;
	u32 max_read_write_size;
	u32 initiator_depth;
	u32 responder_resources;
	u32 keepalive_interval_ms;
	u32 timeout_ms;
	u32 vendor_err;
	s32 needed;
	s32 available;
	s32 send_credits;
	s32 local_credits;
	s32 recv_credits;
	s32 mr_credits;
	s32 rw_credits;
	u32 data_length;
	u32 remaining_length;
	u32 length;
	s32 queued_bytes;
	s32 queued_buffers;
	u32 mr_id;
	u32 descriptors;
	struct rt_addr src;
	struct rt_addr dst;
	char func[64];
};

/* A stock kernel records no rc, sock_id or dev. */
struct rt_cifs {
	u64 conn_id;
	u32 sock_id;
	s32 rc;
	struct rt_addr dst_addr;
	char hostname[256]; /* terminated, not escaped */
};

struct rt_verbs {
	u64 wr_cqe;
	u64 length;
	u32 qpn;
	u32 cq_id;
	u32 srq_id;
	u32 send_flags;
	u32 num_sge;
	u32 byte_len;
	u32 vendor_err;
	u16 opcode; /* one of rt_wr_opcode_names, but of rt_wc_opcode_names in a completion */
	u16 status; /* enum rt_wc_status */
};

#endif
