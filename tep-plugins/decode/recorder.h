/* SPDX-License-Identifier: GPL-2.0-only */
/* The pseudo-tracepoints that `rdmatrace record` and --live add to the kernel's events. */
#ifndef DECODE_RECORDER_H
#define DECODE_RECORDER_H

#include "decode/qp.h"

/* The kernel's enum rdma_cm_state, whose numbers RDMA netlink exports. */
enum rt_cma_state {
	RT_CMA_STATE_IDLE,
	RT_CMA_STATE_ADDR_QUERY,
	RT_CMA_STATE_ADDR_RESOLVED,
	RT_CMA_STATE_ROUTE_QUERY,
	RT_CMA_STATE_ROUTE_RESOLVED,
	RT_CMA_STATE_CONNECT, /* connecting, connected or disconnected */
	RT_CMA_STATE_DISCONNECT,
	RT_CMA_STATE_ADDR_BOUND,
	RT_CMA_STATE_LISTEN,
	RT_CMA_STATE_DEVICE_REMOVAL,
	RT_CMA_STATE_DESTROYING,
	RT_CMA_STATE_ADDRINFO_QUERY,
	RT_CMA_STATE_ADDRINFO_RESOLVED,
};

/* What appeared during the recording, so that events had to be enabled for it. */
enum rt_gap_reason {
	RT_GAP_MODULE,
	RT_GAP_CPU,
	RT_GAP_IWARP_DEVICE,
	RT_GAP_PROBE_MISSED, /* nothing appeared: the kernel could not handle a probe's hit */
};

/* Why the recorder did not define a probe. */
enum rt_omission {
	RT_OMISSION_NONE,
	RT_OMISSION_NO_KPROBES,
	RT_OMISSION_LOCKDOWN,
	RT_OMISSION_DENIED,
	RT_OMISSION_DISABLED,
	RT_OMISSION_NO_BTF,
	RT_OMISSION_LAYOUT,
	RT_OMISSION_FUNCTION,
	RT_NR_OMISSIONS
};

/* The kernel's enum ib_port_state. */
enum rt_port_state {
	RT_PORT_NOP,
	RT_PORT_DOWN,
	RT_PORT_INIT,
	RT_PORT_ARMED,
	RT_PORT_ACTIVE,
	RT_PORT_ACTIVE_DEFER,
};

enum rt_link_layer {
	RT_LINK_OTHER,
	RT_LINK_IB,
	RT_LINK_ROCE,
	RT_LINK_IWARP,
};

/* Which failures of QPs the counters of a port show. */
enum rt_counted_errors {
	RT_COUNTED_NONE,
	RT_COUNTED_RETRIES, /* completion status 12 and 13 */
	RT_COUNTED_ALL,
};

/* How a query of the QPs of a port ended. */
enum rt_scan_result {
	RT_SCAN_COMPLETE,
	RT_SCAN_TRUNCATED,
	RT_SCAN_FAILED,
	RT_SCAN_SKIPPED, /* no fatal counter rose, and the previous scan was too recent */
};

#define RT_RECORDER_NAME_MAX 32
#define RT_COUNTER_NAME_MAX 48

struct rt_recorder {
	u64 duration_ns; /* rdmatrace_gap: from the event's timestamp */
	u64 lost;	 /* events that the ring buffers dropped, or probe hits that were missed */
	u64 window_ns;	 /* a polled change is at most this old; 0 in a snapshot */
	u64 increase;
	u32 dev_index;
	u32 cm_id; /* as in struct rt_cma */
	u32 qp_num;
	u32 pid; /* 0 for an rdma_cm ID that the kernel owns */
	u32 port;
	u32 lid;
	u32 netdev_mtu;
	u32 netns; /* the inode number of the namespace of @netdev, or 0 */
	u32 dest_qpn;
	u32 qp_count;
	u32 exit_status;
	u32 signal;
	/* The recording ended before the command did. @exit_status and @signal are then 0. */
	u16 interrupted;
	u16 state;	    /* enum rt_cma_state */
	u16 reason;	    /* enum rt_gap_reason, but enum rt_omission in rdmatrace_no_probe */
	u16 port_state;	    /* enum rt_port_state */
	u16 link_layer;	    /* enum rt_link_layer */
	u16 counted_errors; /* enum rt_counted_errors */
	u16 lmc;
	u16 gid_index;
	u16 gid_type; /* enum rt_gid_type */
	u16 deleted;
	u16 qp_type;  /* enum rt_qp_type */
	u16 qp_state; /* enum rt_qp_state; RT_QP_STATE_NONE if the QP no longer exists */
	u16 result;   /* enum rt_scan_result */
	u16 timed_out;
	u8 gid[16];
	char netdev[RT_QP_NETDEV_MAX];
	char counter[RT_COUNTER_NAME_MAX];
	struct rt_addr src;
	struct rt_addr dst;
	char owner[RT_RECORDER_NAME_MAX];     /* the task name of @pid, or a kernel module */
	char command[RT_RECORDER_NAME_MAX];   /* without its directory and its arguments */
	char probe[RT_RECORDER_NAME_MAX + 8]; /* the name of a PROBE_EVENT() */
};

#endif
