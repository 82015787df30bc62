// SPDX-License-Identifier: GPL-2.0-only
/* The plain-verbs workloads of checks/bench/guest, on an RC QP pair between the first two devices. */
#include <err.h>
#include <infiniband/verbs.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define COUNT_MAX 10000
#define GID_INDEX 1
#define QUEUE_DEPTH 16

#define REQUIRE(condition) ((condition) ? (void)0 : err(1, "%s is false", #condition))

static const char usage[] =
	"usage: qpbench setup COUNT   create, connect and destroy COUNT pairs\n"
	"       qpbench write COUNT   post and poll COUNT writes on one pair\n"
	"COUNT is at most 10000. The output is the median nanoseconds of an iteration.";

static struct endpoint {
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	struct ibv_qp *qp;
	union ibv_gid gid;
	char buffer[64];
} endpoints[2];

static void open_endpoint(struct endpoint *endpoint, struct ibv_device *device)
{
	struct ibv_context *context = ibv_open_device(device);

	REQUIRE(context && !ibv_query_gid(context, 1, GID_INDEX, &endpoint->gid));
	endpoint->pd = ibv_alloc_pd(context);
	endpoint->cq = ibv_create_cq(context, QUEUE_DEPTH, NULL, NULL, 0);
	REQUIRE(endpoint->pd && endpoint->cq);
	endpoint->mr = ibv_reg_mr(endpoint->pd, endpoint->buffer, sizeof(endpoint->buffer),
				  IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	REQUIRE(endpoint->mr);
}

static void connect_endpoint(const struct endpoint *local, const struct endpoint *peer)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
				IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.ah_attr = { .port_num = 1,
			     .is_global = 1,
			     .grh = { .dgid = peer->gid, .sgid_index = GID_INDEX } },
	};

	for (attr.qp_state = IBV_QPS_INIT; attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		REQUIRE(!ibv_modify_qp(local->qp, &attr, IBV_QP_STATE | masks[attr.qp_state]));
}

static void create_pair(void)
{
	for (int i = 0; i < 2; i++) {
		struct ibv_qp_init_attr attr = {
			.send_cq = endpoints[i].cq,
			.recv_cq = endpoints[i].cq,
			.cap = { QUEUE_DEPTH, QUEUE_DEPTH, 1, 1 },
			.qp_type = IBV_QPT_RC,
			.sq_sig_all = 1,
		};

		endpoints[i].qp = ibv_create_qp(endpoints[i].pd, &attr);
		REQUIRE(endpoints[i].qp);
	}
	connect_endpoint(&endpoints[0], &endpoints[1]);
	connect_endpoint(&endpoints[1], &endpoints[0]);
}

static void write_buffer(const struct endpoint *local, const struct endpoint *peer)
{
	struct ibv_sge sge = { (uintptr_t)local->buffer, sizeof(local->buffer), local->mr->lkey };
	struct ibv_send_wr request = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)peer->buffer, peer->mr->rkey },
	}, *failed_request;
	struct ibv_wc completion;
	int count;

	REQUIRE(!ibv_post_send(local->qp, &request, &failed_request));
	/* Soft-RoCE's workers share the only CPU. */
	while (!(count = ibv_poll_cq(local->cq, 1, &completion)))
		sched_yield();
	REQUIRE(count == 1 && completion.status == IBV_WC_SUCCESS);
}

static void destroy_pair(void)
{
	REQUIRE(!ibv_destroy_qp(endpoints[0].qp) && !ibv_destroy_qp(endpoints[1].qp));
}

static long read_time_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int compare_durations(const void *left, const void *right)
{
	return (*(const long *)left > *(const long *)right) -
	       (*(const long *)left < *(const long *)right);
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	bool is_write = argc == 3 && !strcmp(argv[1], "write");
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	static long durations[COUNT_MAX];

	if (count <= 0 || count > COUNT_MAX || (!is_write && strcmp(argv[1], "setup") != 0))
		errx(2, "%s", usage);
	REQUIRE(devices && devices[0] && devices[1]);
	open_endpoint(&endpoints[0], devices[0]);
	open_endpoint(&endpoints[1], devices[1]);
	if (is_write)
		create_pair();
	for (long i = 0; i < count; i++) {
		long start = read_time_ns();

		if (is_write) {
			write_buffer(&endpoints[0], &endpoints[1]);
		} else {
			create_pair();
			destroy_pair();
		}
		durations[i] = read_time_ns() - start;
	}
	qsort(durations, count, sizeof(*durations), compare_durations);
	printf("%ld\n", durations[count / 2]);
	return 0;
}
