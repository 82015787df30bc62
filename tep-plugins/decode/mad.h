/* SPDX-License-Identifier: GPL-2.0-only */
/* The typed events of ib_mad and ib_umad. */
#ifndef DECODE_MAD_H
#define DECODE_MAD_H

#include "decode/types.h"

#define RT_CLASS_SUBN_LID 0x01
#define RT_CLASS_SA 0x03
#define RT_CLASS_PERF 0x04
#define RT_CLASS_CM 0x07
#define RT_CLASS_SUBN_DR 0x81
#define RT_METHOD_RESP 0x80

enum rt_mad_state {
	RT_MAD_INIT,
	RT_MAD_QUEUED,
	RT_MAD_SEND_START,
	RT_MAD_WAIT_RESP,
	RT_MAD_EARLY_RESP,
	RT_MAD_CANCELED,
	RT_MAD_DONE,
};

/* The reason in ib_mad_drop. */
enum rt_mad_drop {
	RT_MAD_DROP_WC_ERROR,
	RT_MAD_DROP_SHORT,
	RT_MAD_DROP_INVALID,
	RT_MAD_DROP_NO_RESOURCES,
	RT_MAD_DROP_BAD_ROUTE,
	RT_MAD_DROP_CONSUMED, /* only from the series of releases 0.1.0 and 0.2.0 */
	RT_MAD_DROP_DRIVER_ERROR,
	RT_MAD_DROP_NO_AGENT,
	RT_MAD_DROP_SECURITY,
	RT_MAD_DROP_NO_REQUEST,
	RT_MAD_DROP_CANCELED,
	RT_MAD_DROP_CLASS_MISMATCH,
	RT_MAD_DROP_ADDR_MISMATCH,
	RT_MAD_DROP_RMPP_NO_TRANSFER,
	RT_MAD_DROP_RMPP_WINDOW,
	RT_MAD_DROP_RMPP_DUPLICATE,
	RT_MAD_DROP_RMPP_STALE_ACK,
	RT_MAD_DROP_QUERY_AH,
};

/* The reason in ib_mad_register_err. */
enum rt_mad_reg {
	RT_MAD_REG_INVALID,
	RT_MAD_REG_NO_QP,
	RT_MAD_REG_NO_PORT,
	RT_MAD_REG_NO_RESOURCES,
	RT_MAD_REG_SECURITY,
	RT_MAD_REG_METHOD_IN_USE,
};

/* The reason in ib_umad_send_err. */
enum rt_umad_send {
	RT_UMAD_SEND_NO_AGENT,
	RT_UMAD_SEND_BAD_ADDRESS,
	RT_UMAD_SEND_BAD_BUFFER,
	RT_UMAD_SEND_DUPLICATE_TID,
	RT_UMAD_SEND_POST,
};

/* The reason in ib_umad_drop. */
enum rt_umad_drop {
	RT_UMAD_DROP_QUEUE_FULL,
	RT_UMAD_DROP_NO_AGENT,
	RT_UMAD_DROP_NO_MEMORY,
	RT_UMAD_DROP_BAD_ADDRESS,
	RT_UMAD_DROP_WC_ERROR,
};

/* The states in ib_mad_rmpp_state, of an incoming transfer. */
enum rt_rmpp_state {
	RT_RMPP_ACTIVE,
	RT_RMPP_TIMEOUT,
	RT_RMPP_COMPLETE,
};

enum rt_rmpp_type {
	RT_RMPP_DATA = 1,
	RT_RMPP_ACK,
	RT_RMPP_STOP,
	RT_RMPP_ABORT,
};

/*
 * Members have the names of the new events' fields. The older events, which
 * have a dev_index and no dev, are mapped onto them as the comments say. Keys
 * are never decoded, even from a kernel that records them.
 */
struct rt_mad {
	u64 tid; /* in ib_umad_write, the high half is not yet the agent's */
	u64 buf;
	u64 wrtid;
	u64 agent_priv;
	u32 dev_index;
	u32 port; /* port_num */
	u32 hi_tid;
	u32 agent_id; /* umad's id */
	u32 attr_mod;
	u32 length;
	u32 timeout_ms;
	u32 timeout; /* in jiffies */
	u32 retries; /* max_retries, umad's retires */
	u32 retries_left;
	u32 qpn;	/* qp_num */
	u32 remote_qpn; /* rqpn, src_qp, umad's qpn */
	u32 dlid;	/* lid in ib_umad_write and _read_send; dr_dlid */
	u32 slid;	/* lid in ib_umad_read_recv; dr_slid */
	u32 depth;
	u32 outstanding;
	u32 limit;
	u32 vendor_err;
	u32 seg_num;
	u32 seg_count;
	u32 window;
	u32 paylen_newwin;
	u32 qkey; /* rqkey; the well-known one of QP1, not a secret */
	u32 flow_label;
	s32 err;
	u32 umad_status; /* the status of ib_umad_queue and ib_umad_read_*: 0 or 110 */
	u16 attr_id;
	u16 status; /* of the MAD: umad's mad_status. See rt_get_mad_status(). */
	u16 class_specific;
	u16 pkey_index;
	u16 state; /* enum rt_mad_state */
	u16 old_state;
	u16 new_state;
	u16 reason;
	u16 wc_status; /* enum rt_wc_status */
	u16 qp_type;
	u8 mgmt_class;
	u8 class_version;
	u8 base_version;
	u8 method;
	u8 sl;
	u8 retry;
	u8 rmpp_type;
	u8 rmpp_status;
	u8 hop_ptr;
	u8 hop_cnt;
	u8 grh_present;
	u8 gid_index;
	u8 path_bits;
	u8 hop_limit;
	u8 traffic_class;
	u8 dgid[16];	      /* umad's gid: the peer */
	struct rt_route path; /* initial_path */
	struct rt_route return_path;
};

#endif
