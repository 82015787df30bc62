/* SPDX-License-Identifier: GPL-2.0-only */
/* Two emulated single-port InfiniBand adapters, linked back to back, that carry only MADs. */
#ifndef IBPAIR_H
#define IBPAIR_H

#include <linux/kfifo.h>
#include <rdma/ib_mad.h>
#include <rdma/ib_smi.h>
#include <rdma/ib_verbs.h>

#define IBPAIR_PKEYS 32
#define IBPAIR_PERMISSIVE_LID 0xffff

struct ibpair_pd {
	struct ib_pd base;
};

struct ibpair_ah {
	struct ib_ah base;
	struct rdma_ah_attr attr;
};

struct ibpair_cq {
	struct ib_cq base;
	DECLARE_KFIFO_PTR(done, struct ib_wc);
	bool armed;
};

struct ibpair_buffer {
	struct ib_cqe *cqe;
	void *data;
};

struct ibpair_packet {
	struct ib_mad mad;
	struct ib_wc wc;
};

struct ibpair_qp {
	struct ib_qp base;
	DECLARE_KFIFO_PTR(buffers, struct ibpair_buffer);
	DECLARE_KFIFO_PTR(withheld, struct ib_cqe *);
	struct ibpair_packet pending;
	u32 pending_count; /* copies of @pending to deliver; other packets drop until 0 */
};

/* Fault injection controls. Each count is decremented for each matching MAD that is sent. */
struct ibpair_faults {
	u8 match_class; /* 0 matches any */
	u16 match_attr;
	u32 refuse;   /* ib_post_send() fails */
	u32 withhold; /* the QP stalls: this and later sends are not sent or completed */
	u32 lose;     /* the MAD does not arrive */
	u32 corrupt;  /* the receive completes in error */
	u32 truncate; /* the receive completes with no bytes */
	u32 repeat;   /* the next MAD arrives this many times more */
	u32 src_qpn;  /* if not 0, the source QPN reported for GMPs */
};

struct ibpair_node {
	struct ib_device base;
	struct ibpair_node *peer;
	struct ibpair_qp *qp[2];
	struct ibpair_faults faults;
	struct ib_port_info port;
	__be16 pkeys[IBPAIR_PKEYS];
	u32 sent, received;
};

#define to_ibpair(device) container_of(device, struct ibpair_node, base)
#define to_ah(ah) container_of(ah, struct ibpair_ah, base)
#define to_cq(cq) container_of(cq, struct ibpair_cq, base)
#define to_qp(qp) container_of(qp, struct ibpair_qp, base)

/* Protects both nodes and all their queues. */
extern spinlock_t ibpair_lock;

extern const struct ib_device_ops ibpair_link_ops;
extern const struct ib_device_ops ibpair_sma_ops;

void ibpair_complete_withheld(struct ibpair_node *node, enum ib_wc_status status);
void ibpair_init_port(struct ibpair_node *node);

#endif
