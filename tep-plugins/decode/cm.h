/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The typed events of the connection managers: ib_cm and ib_cma (the IB CM),
 * and rdma_cma above them.
 */
#ifndef DECODE_CM_H
#define DECODE_CM_H

#include "decode/types.h"

enum rt_cm_state {
	RT_CM_IDLE,
	RT_CM_LISTEN,
	RT_CM_REQ_SENT,
	RT_CM_REQ_RCVD,
	RT_CM_MRA_REQ_SENT,
	RT_CM_MRA_REQ_RCVD,
	RT_CM_REP_SENT,
	RT_CM_REP_RCVD,
	RT_CM_MRA_REP_SENT,
	RT_CM_MRA_REP_RCVD,
	RT_CM_ESTABLISHED,
	RT_CM_DREQ_SENT,
	RT_CM_DREQ_RCVD,
	RT_CM_TIMEWAIT,
	RT_CM_SIDR_REQ_SENT,
	RT_CM_SIDR_REQ_RCVD,
};

/* A message is known by its IBA attribute ID. */
enum rt_cm_msg {
	RT_MSG_REQ = 0x10,
	RT_MSG_MRA,
	RT_MSG_REJ,
	RT_MSG_REP,
	RT_MSG_RTU,
	RT_MSG_DREQ,
	RT_MSG_DREP,
	RT_MSG_SIDR_REQ,
	RT_MSG_SIDR_REP,
	RT_MSG_LAP,
	RT_MSG_APR,
};

enum rt_cm_role {
	RT_ROLE_ACTIVE,
	RT_ROLE_PASSIVE,
};

enum rt_cm_issuer {
	RT_ISSUER_CONSUMER,
	RT_ISSUER_CORE,
	RT_ISSUER_PEER,
};

/* Where a message that could not be sent failed. */
enum rt_cm_stage {
	RT_STAGE_ALLOC,
	RT_STAGE_POST,
	RT_STAGE_COMPLETION,
	RT_STAGE_PATH,
};

enum rt_cm_drop {
	RT_DROP_NO_ID,
	RT_DROP_BAD_STATE,
	RT_DROP_DUPLICATE,
	RT_DROP_QPN_MISMATCH,
	RT_DROP_BAD_PATH,
	RT_DROP_UNSUPPORTED,
	RT_DROP_NO_MEMORY,
	RT_DROP_CONSUMER_BUSY,
	RT_DROP_ID_DESTROYED,
	RT_DROP_DEVICE_REMOVAL,
	RT_DROP_EXPIRED,
};

/* The IBA reject reasons that code tests for; rt_rej_reason_names has them all. */
enum rt_rej_reason {
	RT_REJ_NO_RESOURCES = 3,
	RT_REJ_TIMEOUT = 4,
	RT_REJ_UNSUPPORTED = 5,
	RT_REJ_INVALID_COMM_ID = 6,
	RT_REJ_INVALID_SERVICE_ID = 8,
	RT_REJ_STALE_CONN = 10,
	RT_REJ_INVALID_GID = 12,
	RT_REJ_INVALID_ALT_GID = 18,
	RT_REJ_INVALID_MTU = 26,
	RT_REJ_CONSUMER_DEFINED = 28,
};

enum rt_sidr_status {
	RT_SIDR_SUCCESS,
	RT_SIDR_UNSUPPORTED,
	RT_SIDR_REJECT,
	RT_SIDR_NO_QP,
	RT_SIDR_REDIRECT,
	RT_SIDR_UNSUPPORTED_VERSION,
};

/* What the IB CM tells its consumer: the kernel's enum ib_cm_event_type. */
enum rt_ib_cm_event {
	RT_IBEV_REQ_ERROR,
	RT_IBEV_REQ_RECEIVED,
	RT_IBEV_REP_ERROR,
	RT_IBEV_REP_RECEIVED,
	RT_IBEV_RTU_RECEIVED,
	RT_IBEV_USER_ESTABLISHED,
	RT_IBEV_DREQ_ERROR,
	RT_IBEV_DREQ_RECEIVED,
	RT_IBEV_DREP_RECEIVED,
	RT_IBEV_TIMEWAIT_EXIT,
	RT_IBEV_MRA_RECEIVED,
	RT_IBEV_REJ_RECEIVED,
	RT_IBEV_LAP_ERROR,
	RT_IBEV_LAP_RECEIVED,
	RT_IBEV_APR_RECEIVED,
	RT_IBEV_SIDR_REQ_ERROR,
	RT_IBEV_SIDR_REQ_RECEIVED,
	RT_IBEV_SIDR_REP_RECEIVED,
};

/* What rdma_cma tells its consumer: the kernel's enum rdma_cm_event_type. */
enum rt_cma_event {
	RT_EV_ADDR_RESOLVED,
	RT_EV_ADDR_ERROR,
	RT_EV_ROUTE_RESOLVED,
	RT_EV_ROUTE_ERROR,
	RT_EV_CONNECT_REQUEST,
	RT_EV_CONNECT_RESPONSE,
	RT_EV_CONNECT_ERROR,
	RT_EV_UNREACHABLE,
	RT_EV_REJECTED,
	RT_EV_ESTABLISHED,
	RT_EV_DISCONNECTED,
	RT_EV_DEVICE_REMOVAL,
	RT_EV_MULTICAST_JOIN,
	RT_EV_MULTICAST_ERROR,
	RT_EV_ADDR_CHANGE,
	RT_EV_TIMEWAIT_EXIT,
	RT_EV_ADDRINFO_RESOLVED,
	RT_EV_ADDRINFO_ERROR,
	RT_EV_USER,
	RT_EV_INTERNAL,
};

#define RT_PRIVATE_DATA_MAX 32

/* The service ID of port 0 in RDMA_PS_TCP */
#define RT_TCP_SERVICE_BASE 0x1060000

/*
 * ib_cm and ib_cma. local_id is always this host's ID, also for the ib_cma
 * events that record the two from the peer's point of view.
 */
struct rt_cm {
	u64 tid;
	u64 service_id;
	u32 local_id;
	u32 remote_id;
	u32 old_local_id;
	u32 old_remote_id;
	u32 local_qpn;
	u32 remote_qpn;
	u32 qpn; /* ib_cm_sidr_rep */
	u32 remote_lid;
	u32 port; /* of the device, but the peer's IP port in probe_cm_reject_data */
	u32 retries;
	u32 timeout_ms;
	u32 refcount;
	s32 err;
	u16 msg;       /* enum rt_cm_msg */
	u16 state;     /* enum rt_cm_state */
	u16 old_state; /* likewise, but a LAP state in ib_cm_lap_state */
	u16 new_state;
	u16 lap_state;
	u16 role;      /* enum rt_cm_role */
	u16 issuer;    /* enum rt_cm_issuer */
	u16 reason;    /* enum rt_rej_reason, but enum rt_cm_drop in ib_cm_drop */
	u16 stage;     /* enum rt_cm_stage */
	u16 status;    /* enum rt_sidr_status */
	u16 wc_status; /* enum rt_wc_status */
	u16 event;     /* enum rt_ib_cm_event */
	u16 private_data_len;
	u16 retries_left; /* only in a resend from a probe */
	u8 local_gid[16];
	u8 remote_gid[16];
	u8 private_data[RT_PRIVATE_DATA_MAX];
};

/* rdma_cma. cm_id is unique only within a device, and 0 also means "none yet". */
struct rt_cma {
	u32 cm_id;
	u32 local_id;
	u32 qp_num;
	u32 pd_id;
	u32 send_wr;
	u32 recv_wr;
	s32 status; /* cm_event_handler: an IBA code if positive, else an errno */
	s32 result; /* cm_event_done's result and cm_qp_create's rc */
	u16 event;  /* enum rt_cma_event, but enum rt_ib_cm_event in cm_req_handler */
	u16 qp_type;
	u32 tos;
	struct rt_addr src;
	struct rt_addr dst;
};

#endif
