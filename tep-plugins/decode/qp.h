/* SPDX-License-Identifier: GPL-2.0-only */
/* The typed events of the QP layer: ib_qp, and the failed calls and requests of rdma_cma. */
#ifndef DECODE_QP_H
#define DECODE_QP_H

#include <string.h>

#include "decode/types.h"

/* A QPN or CQ id that does not exist or that the kernel could not determine. */
#define RT_QP_NO_ID UINT32_MAX
#define RT_QP_NETDEV_MAX 16
#define RT_QP_OWNER_MAX 32

enum rt_qp_state {
	RT_QP_STATE_RESET,
	RT_QP_STATE_INIT,
	RT_QP_STATE_RTR,
	RT_QP_STATE_RTS,
	RT_QP_STATE_SQD,
	RT_QP_STATE_SQE,
	RT_QP_STATE_ERR,
	RT_QP_STATE_NONE, /* the mask lacks RT_QP_MASK_STATE */
};

/* The types that code tests for; rt_qp_type_names has them all. */
enum rt_qp_type {
	RT_QP_TYPE_SMI = 0,
	RT_QP_TYPE_GSI = 1,
	RT_QP_TYPE_RC = 2,
	RT_QP_TYPE_UC = 3,
	RT_QP_TYPE_UD = 4,
	RT_QP_TYPE_XRC_INI = 9,
	RT_QP_TYPE_XRC_TGT = 10,
};

/* The bits of enum ib_qp_attr_mask that say which members of struct rt_qp_attr are valid. */
enum rt_qp_mask {
	RT_QP_MASK_STATE = 1 << 0,
	RT_QP_MASK_ACCESS = 1 << 3,
	RT_QP_MASK_PKEY_INDEX = 1 << 4,
	RT_QP_MASK_PORT = 1 << 5,
	RT_QP_MASK_AV = 1 << 7,
	RT_QP_MASK_PATH_MTU = 1 << 8,
	RT_QP_MASK_TIMEOUT = 1 << 9,
	RT_QP_MASK_RETRY_CNT = 1 << 10,
	RT_QP_MASK_RNR_RETRY = 1 << 11,
	RT_QP_MASK_RD_ATOMIC = 1 << 13,
	RT_QP_MASK_ALT_PATH = 1 << 14,
	RT_QP_MASK_MIN_RNR_TIMER = 1 << 15,
	RT_QP_MASK_DEST_RD_ATOMIC = 1 << 17,
	RT_QP_MASK_DEST_QPN = 1 << 20,
};

enum rt_qp_access {
	RT_QP_ACCESS_LOCAL_WRITE = 1 << 0,
	RT_QP_ACCESS_REMOTE_WRITE = 1 << 1,
	RT_QP_ACCESS_REMOTE_READ = 1 << 2,
	RT_QP_ACCESS_REMOTE_ATOMIC = 1 << 3,
};

enum rt_gid_type {
	RT_GID_TYPE_IB,
	RT_GID_TYPE_ROCE_V1,
	RT_GID_TYPE_ROCE_V2,
	RT_GID_TYPE_NONE, /* the event has no source GID */
};

/* The event in ib_qp_event, ib_cq_event and ib_port_event. */
enum rt_ib_event {
	RT_IB_EVENT_CQ_ERR,
	RT_IB_EVENT_QP_FATAL,
	RT_IB_EVENT_QP_REQ_ERR,
	RT_IB_EVENT_QP_ACCESS_ERR,
	RT_IB_EVENT_COMM_EST,
	RT_IB_EVENT_SQ_DRAINED,
	RT_IB_EVENT_PATH_MIG,
	RT_IB_EVENT_PATH_MIG_ERR,
	RT_IB_EVENT_DEVICE_FATAL,
	RT_IB_EVENT_PORT_ACTIVE,
	RT_IB_EVENT_PORT_ERR,
	RT_IB_EVENT_LID_CHANGE,
	RT_IB_EVENT_PKEY_CHANGE,
	RT_IB_EVENT_SM_CHANGE,
	RT_IB_EVENT_SRQ_ERR,
	RT_IB_EVENT_SRQ_LIMIT_REACHED,
	RT_IB_EVENT_QP_LAST_WQE_REACHED,
	RT_IB_EVENT_CLIENT_REREGISTER,
	RT_IB_EVENT_GID_CHANGE,
	RT_IB_EVENT_WQ_FATAL,
	RT_IB_EVENT_DEVICE_SPEED_CHANGE,
};

/* The step in ib_qp_modify_err. */
enum rt_qp_step {
	RT_QP_STEP_NONE,
	RT_QP_STEP_GRH,	 /* the port needs a GRH, and the address vector has none */
	RT_QP_STEP_SGID, /* gid_index is empty (-ENODATA) or out of range (-EINVAL) */
	RT_QP_STEP_DMAC, /* the preceding ib_addr_resolve_err for sgid and dgid has the cause */
	RT_QP_STEP_LAG,
	RT_QP_STEP_ALT_PATH,
	RT_QP_STEP_DRIVER,
	RT_QP_STEP_PORT,  /* @port does not exist, or is not that of the QP */
	RT_QP_STEP_STATE, /* the state is out of range */
	RT_QP_STEP_QKEY,  /* the caller may not set a privileged Q_Key */
};

/* The step in ib_addr_resolve_err. */
enum rt_addr_step {
	RT_ADDR_STEP_FAMILY,
	RT_ADDR_STEP_SGID,
	RT_ADDR_STEP_ROUTE,
	RT_ADDR_STEP_SOURCE,
	RT_ADDR_STEP_NEIGH,
	RT_ADDR_STEP_TIMEOUT, /* fires in a worker, after that worker's ib_addr_neigh_wait */
};

/* The step in ib_umem_pin_err. */
enum rt_umem_step {
	RT_UMEM_STEP_LIMIT,
	RT_UMEM_STEP_PIN,
	RT_UMEM_STEP_MAP,
};

/* The reason in cm_req_unmatched. */
enum rt_req_reason {
	RT_REQ_BAD_HEADER,
	RT_REQ_NO_NETDEV,
	RT_REQ_NETDEV_DOWN,
	RT_REQ_NO_ROUTE,
	RT_REQ_NO_PORT,
	RT_REQ_NO_ADDRESS,
	RT_REQ_QP_TYPE,
	RT_REQ_NO_GID,
	RT_REQ_BAD_DEVICE,
};

/* ib_qp_create, ib_qp_destroy */
struct rt_qp_object {
	u32 send_cq_id;
	u32 recv_cq_id;
	u32 owner_pid;		     /* 0 for a kernel QP */
	char owner[RT_QP_OWNER_MAX]; /* a task name or a module */
	u64 udata;		     /* probe_qp_destroy: 0 for a kernel QP */
};

/* ib_qp_modify, ib_qp_modify_err. A member that @mask lacks is 0. */
struct rt_qp_attr {
	u32 mask;   /* enum rt_qp_mask */
	u32 access; /* enum rt_qp_access */
	u32 dest_qpn;
	s32 path_mtu; /* bytes; -1 if the caller's value is no enum ib_mtu */
	u32 dlid;
	u32 netdev_mtu;
	u32 task_netns; /* of the caller; 0 for a kernel QP */
	u16 state;	/* enum rt_qp_state, as requested */
	u16 pkey_index;
	u8 timeout; /* 4.096 us << timeout; 0 is infinite */
	u8 retry_cnt;
	u8 rnr_retry; /* 7 is infinite */
	u8 min_rnr_timer;
	u8 rd_atomic;
	u8 dest_rd_atomic;
	u8 sl;
	u8 traffic_class;
	u8 hop_limit;
	u8 has_grh; /* only from a probe */
};

/* ib_qp_create_err: the request, then the device's limits. */
struct rt_qp_caps {
	u32 send_wr;
	u32 recv_wr;
	u32 send_sge;
	u32 recv_sge;
	u32 inline_data;
	u32 rdma_ctxs;
	u32 max_qp_wr;
	u32 max_send_sge;
	u32 max_recv_sge;
	u32 max_qp;
};

/* ib_cq_create_err: the request, then the device's limits. */
struct rt_qp_cq_caps {
	u32 cqe;
	u32 comp_vector;
	u32 max_cqe;
	u32 num_comp_vectors;
	u32 max_cq;
};

/* ib_cq_wc_err. The QPN is RT_QP_NO_ID unless the CQ is from the shared pool. */
struct rt_qp_completion {
	u32 vendor_err;
	u16 status; /* enum rt_wc_status */
};

/* ib_umem_pin_err, in bytes */
struct rt_qp_pinning {
	u64 requested;
	u64 pinned;    /* before the request */
	u64 limit;     /* RLIMIT_MEMLOCK */
	u32 page_size; /* probe_mr_request: the unit of @pinned there */
};

/* ib_mr_reg_err */
struct rt_qp_registration {
	u64 length;
	u64 max_mr_size;
	u32 access; /* enum rt_qp_access */
};

/* ib_addr_resolve_err, ib_addr_neigh_wait */
struct rt_qp_resolution {
	u32 ifindex;
	u8 neigh[16]; /* the destination, or its gateway */
};

/* cm_bind_err, cm_listen_err, cm_resolve_addr_err, cm_resolve_route_err, cm_req_unmatched */
struct rt_qp_cma {
	u32 cm_id;    /* meaningless if the device is "none" */
	u32 local_id; /* cm_req_unmatched: as in struct rt_cm */
	u16 ps;	      /* enum rdma_port_space */
	u16 reason;   /* enum rt_req_reason */
	u16 family;   /* only in probe records, as is @ipv4: the kernel's AF_* */
	u32 ipv4;
	struct rt_addr src; /* the local address */
	struct rt_addr dst;
};

/* The event's kind selects the member of the union. IPv4 addresses are mapped, like RoCE GIDs. */
struct rt_qp {
	s32 err;
	u32 qpn;
	u32 cq_id;
	u32 port;
	u32 netns;   /* inode number of the namespace of @netdev, or of the rdma_cm ID */
	u16 qp_type; /* enum rt_qp_type */
	u16 step;    /* enum rt_qp_step, rt_addr_step or rt_umem_step */
	u16 event;   /* enum rt_ib_event */
	u16 gid_index;
	u16 gid_type; /* enum rt_gid_type */
	u8 sgid[16];  /* also the entry in ib_gid_add and ib_gid_del, and "src" in ib_addr_* */
	u8 dgid[16];  /* also "dst" in ib_addr_* */
	char netdev[RT_QP_NETDEV_MAX]; /* "none" if there is none */
	union {
		struct rt_qp_object object;
		struct rt_qp_attr attr;
		struct rt_qp_caps caps;
		struct rt_qp_cq_caps cq_caps;
		struct rt_qp_completion completion;
		struct rt_qp_pinning pinning;
		struct rt_qp_registration registration;
		struct rt_qp_resolution resolution;
		struct rt_qp_cma cma;
	};
};

static inline bool is_ipv4_gid(const u8 gid[16])
{
	static const u8 prefix[12] = { [10] = 0xff, 0xff };

	return !memcmp(gid, prefix, sizeof(prefix));
}

struct rt_names;

extern const struct rt_names rt_qp_state_names, rt_qp_mask_names, rt_gid_type_names,
	rt_qp_step_names, rt_addr_step_names, rt_umem_step_names, rt_req_reason_names;

#endif
