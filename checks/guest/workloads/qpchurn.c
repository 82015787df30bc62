// SPDX-License-Identifier: GPL-2.0-only
/*
 * qpchurn COUNT INTERVAL: on the first device, create COUNT RC QPs in turn, connect each to itself
 * and destroy it.  Every INTERVAL-th has an empty source GID index.  Prints how many failed.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>
#include <stdlib.h>

#define GID_INDEX 1
#define EMPTY_GID_INDEX 200

/* Returns whether @qp reached RTS. */
static bool connect_qp(struct ibv_qp *qp, union ibv_gid gid, int gid_index)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num,
		.ah_attr = { .grh = { .dgid = gid, .sgid_index = gid_index, .hop_limit = 1 },
			     .is_global = 1,
			     .port_num = 1 },
	};

	if (ibv_modify_qp(qp, &attr,
			  IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS))
		errx(1, "cannot move a QP to INIT");
	attr.qp_state = IBV_QPS_RTR;
	if (ibv_modify_qp(qp, &attr,
			  IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				  IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER))
		return false;
	attr.qp_state = IBV_QPS_RTS;
	return !ibv_modify_qp(qp, &attr,
			      IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				      IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC);
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;
	struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
	struct ibv_cq *cq = pd ? ibv_create_cq(context, 1, NULL, NULL, 0) : NULL;
	unsigned long count, interval, failure_count = 0;
	union ibv_gid gid;

	if (argc != 3)
		errx(2, "usage: qpchurn COUNT INTERVAL");
	if (!cq || ibv_query_gid(context, 1, GID_INDEX, &gid))
		err(1, "cannot use the first RDMA device");
	count = strtoul(argv[1], NULL, 10);
	interval = strtoul(argv[2], NULL, 10) ?: -1UL;
	for (unsigned long number = 1; number <= count; number++) {
		struct ibv_qp_init_attr attr = { .send_cq = cq,
						 .recv_cq = cq,
						 .cap = { 1, 1, 1, 1, 0 },
						 .qp_type = IBV_QPT_RC };
		struct ibv_qp *qp = ibv_create_qp(pd, &attr);

		if (!qp)
			err(1, "ibv_create_qp");
		failure_count +=
			!connect_qp(qp, gid, number % interval ? GID_INDEX : EMPTY_GID_INDEX);
		ibv_destroy_qp(qp);
	}
	printf("%lu\n", failure_count);
	return 0;
}
