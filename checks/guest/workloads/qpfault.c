// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libibverbs program that misconfigures an RC QP on request, and prints each errno, completion
 * status and asynchronous event that it gets. It exits with status 1 if a call or completion fails.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RESOLVE_TIMEOUT_MS 60000
#define RECEIVE_COUNT 16
#define MESSAGE_SIZE 128 /* more than an NVMe command */

static const char usage[] =
	"usage: qpfault MODE DEVICE|ADDRESS [ARGUMENT...] [OPTION...]\n"
	"  server DEVICE              exchange QP addresses over TCP, and receive\n"
	"  client DEVICE ADDRESS      connect to the server at that IPv4 address, and send\n"
	"  relay DEVICE ADDRESS       be its client, and a server on the next TCP port\n"
	"  modify DEVICE              move a QP to RTS with no peer\n"
	"  register DEVICE SIZE...    register an MR of each SIZE, and keep them all\n"
	"  accept ADDRESS PORT        reject an rdma_cm request if its QP cannot be created\n"
	"  listen-twice ADDRESS PORT  listen on two rdma_cm IDs with RDMA_OPTION_ID_REUSEADDR\n"
	"  route-early ADDRESS PORT   bind an rdma_cm ID, and resolve its route with no destination\n"
	"  nvme-send ADDRESS PORT     send an NVMe-oF target a message that overflows its receive\n"
	"options:\n"
	"  --gid-index N    of the source GID (1); -1 omits the GRH\n"
	"  --dest-gid GID   instead of the peer's\n"
	"  --dest-qpn N     instead of the peer's\n"
	"  --port N         the TCP port (18515)\n"
	"  --timeout N      (14)\n"
	"  --retry-cnt N    (6)\n"
	"  --av-port N      port_num of the address vector (1)\n"
	"  --rnr-retry N    (7)\n"
	"  --rd-atomic N    (1)\n"
	"  --send-wr N      depth of the send queue (16)\n"
	"  --cq-size N      (64)\n"
	"  --access N       flags of each MR (IBV_ACCESS_LOCAL_WRITE)\n"
	"  --count N        messages to send (1)\n"
	"  --interval N     milliseconds between messages (0)\n"
	"  --after-first COMMAND  run COMMAND, and wait, after the first message\n"
	"  --before-destroy COMMAND  run COMMAND, and wait, before destroying the QP\n"
	"  --idle-qps N     also connect N QPs that never send (0)\n"
	"  --write          send RDMA writes\n"
	"  --no-receives    post no receive\n"
	"  --prot-none      register inaccessible pages\n"
	"  --flush          move the QP to the error state before destroying it";

static struct {
	int gid_index, dest_qpn, rnr_retry, rd_atomic, send_wr, cq_size, access, count;
	int port, timeout, retry_cnt, interval, idle_qps;
	int av_port, write, no_receives, prot_none, flush;
	const char *dest_gid, *after_first, *before_destroy;
} options = {
	.gid_index = 1,
	.av_port = 1,
	.rnr_retry = 7,
	.rd_atomic = 1,
	.send_wr = 16,
	.cq_size = 64,
	.access = IBV_ACCESS_LOCAL_WRITE,
	.count = 1,
	.port = 18515,
	.timeout = 14,
	.retry_cnt = 6,
};

/* What the two ends exchange. */
struct qp_address {
	union ibv_gid gid;
	uint64_t buffer;
	uint32_t rkey;
	uint32_t qpn;
};

struct endpoint {
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
};

/* If @error is not 0, print it with the name of the @call, and exit. */
static void check_call(const char *call, int error)
{
	if (!error)
		return;
	printf("call=%s errno=%d\n", call, error);
	exit(1);
}

/* For functions that set errno, and return NULL or -1. */
#define CHECK_POINTER(function, ...)                                          \
	({                                                                    \
		typeof(function(__VA_ARGS__)) result = function(__VA_ARGS__); \
		check_call(#function, result ? 0 : errno);                    \
		result;                                                       \
	})
#define CHECK_STATUS(function, ...) check_call(#function, function(__VA_ARGS__) < 0 ? errno : 0)

static struct ibv_pd *allocate_pd(struct ibv_context *context)
{
	struct ibv_device_attr limits;

	check_call("ibv_query_device", ibv_query_device(context, &limits));
	printf("pid=%d max_qp_wr=%d max_cqe=%d\n", getpid(), limits.max_qp_wr, limits.max_cqe);
	return CHECK_POINTER(ibv_alloc_pd, context);
}

static struct ibv_context *open_device(const char *name)
{
	for (struct ibv_device **device = CHECK_POINTER(ibv_get_device_list, NULL); *device;
	     device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			return CHECK_POINTER(ibv_open_device, *device);
	errx(2, "no RDMA device is named %s", name);
}

static struct ibv_mr *register_buffer(struct ibv_pd *pd, size_t size)
{
	void *buffer = mmap(NULL, size, options.prot_none ? PROT_NONE : PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	check_call("mmap", buffer == MAP_FAILED ? errno : 0);
	return CHECK_POINTER(ibv_reg_mr, pd, buffer, size, options.access);
}

/* If @id is not NULL, rdma_cm creates and manages the QP. */
static struct endpoint create_endpoint(struct ibv_context *context, struct rdma_cm_id *id)
{
	struct endpoint endpoint = { .pd = allocate_pd(context) };
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.sq_sig_all = 1,
		.cap = { .max_send_wr = options.send_wr,
			 .max_recv_wr = RECEIVE_COUNT,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
	};

	endpoint.mr = register_buffer(endpoint.pd, MESSAGE_SIZE);
	endpoint.cq = CHECK_POINTER(ibv_create_cq, context, options.cq_size, NULL, NULL, 0);
	attr.send_cq = endpoint.cq;
	attr.recv_cq = endpoint.cq;
	if (id)
		CHECK_STATUS(rdma_create_qp, id, endpoint.pd, &attr);
	endpoint.qp = id ? id->qp : CHECK_POINTER(ibv_create_qp, endpoint.pd, &attr);
	printf("qpn=%u\n", endpoint.qp->qp_num);
	return endpoint;
}

static struct ibv_sge get_buffer_sge(const struct endpoint *endpoint)
{
	return (struct ibv_sge){ (uintptr_t)endpoint->mr->addr, MESSAGE_SIZE, endpoint->mr->lkey };
}

static void modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, enum ibv_qp_state state,
		      int mask)
{
	attr->qp_state = state;
	check_call("ibv_modify_qp", ibv_modify_qp(qp, attr, IBV_QP_STATE | mask));
}

/* Move the QP to RTS, with the options overriding @peer, and post the receives. */
static void connect_qp(const struct endpoint *endpoint, const struct qp_address *peer)
{
	struct ibv_sge sge = get_buffer_sge(endpoint);
	struct ibv_recv_wr request = { .sg_list = &sge, .num_sge = 1 }, *failed_request;
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = options.dest_qpn ? (uint32_t)options.dest_qpn : peer->qpn,
		.max_dest_rd_atomic = 2,
		.min_rnr_timer = 12,
		.ah_attr = { .port_num = options.av_port,
			     .sl = 3,
			     .is_global = options.gid_index >= 0,
			     .grh = { .dgid = peer->gid,
				      .sgid_index = options.gid_index,
				      .traffic_class = 96,
				      .hop_limit = 1 } },
		.timeout = options.timeout,
		.retry_cnt = options.retry_cnt,
		.rnr_retry = options.rnr_retry,
		.max_rd_atomic = options.rd_atomic,
	};

	if (options.dest_gid && inet_pton(AF_INET6, options.dest_gid, &attr.ah_attr.grh.dgid) != 1)
		errx(2, "--dest-gid %s is not in IPv6 notation", options.dest_gid);
	modify_qp(endpoint->qp, &attr, IBV_QPS_INIT,
		  IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS);
	for (int i = 0; !options.no_receives && i < RECEIVE_COUNT; i++)
		check_call("ibv_post_recv", ibv_post_recv(endpoint->qp, &request, &failed_request));
	modify_qp(endpoint->qp, &attr, IBV_QPS_RTR,
		  IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
			  IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
	modify_qp(endpoint->qp, &attr, IBV_QPS_RTS,
		  IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
			  IBV_QP_MAX_QP_RD_ATOMIC);
}

/* Connect more QPs that share the CQ of @endpoint, each to a QPN that does not exist. */
static void connect_idle_qps(struct endpoint endpoint, const struct qp_address *peer)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.send_cq = endpoint.cq,
		.recv_cq = endpoint.cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1 },
	};

	options.no_receives |= options.idle_qps;
	for (int i = 0; i < options.idle_qps; i++) {
		endpoint.qp = CHECK_POINTER(ibv_create_qp, endpoint.pd, &attr);
		connect_qp(&endpoint, &(struct qp_address){ .gid = peer->gid, .qpn = 0xffff00 });
	}
}

static enum ibv_wc_status wait_for_completion(struct ibv_cq *cq)
{
	struct ibv_wc completion;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &completion)))
		usleep(1000);
	check_call("ibv_poll_cq", count < 0 ? EIO : 0);
	printf("completion status=%d\n", completion.status);
	return completion.status;
}

/* Returns false if a completion has an error. */
static bool send_messages(const struct endpoint *endpoint, const struct qp_address *peer)
{
	struct ibv_sge sge = get_buffer_sge(endpoint);
	struct ibv_send_wr request = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = options.write ? IBV_WR_RDMA_WRITE : IBV_WR_SEND,
		.wr.rdma = { peer->buffer, peer->rkey },
	}, *failed_request;

	for (int i = 0; i < options.count; i++) {
		check_call("ibv_post_send", ibv_post_send(endpoint->qp, &request, &failed_request));
		if (wait_for_completion(endpoint->cq))
			return false;
		if (!i && options.after_first && system(options.after_first))
			errx(2, "--after-first %s failed", options.after_first);
		usleep(options.interval * 1000);
	}
	return true;
}

static void destroy_qp(const struct endpoint *endpoint)
{
	struct ibv_context *context = endpoint->pd->context;
	struct ibv_async_event event;

	CHECK_STATUS(fcntl, context->async_fd, F_SETFL, O_NONBLOCK);
	while (!ibv_get_async_event(context, &event)) {
		printf("async event=%d\n", event.event_type);
		ibv_ack_async_event(&event);
	}
	if (options.flush) {
		modify_qp(endpoint->qp, &(struct ibv_qp_attr){}, IBV_QPS_ERR, 0);
		while (wait_for_completion(endpoint->cq) != IBV_WC_WR_FLUSH_ERR)
			;
	}
	if (options.before_destroy && system(options.before_destroy))
		errx(2, "--before-destroy %s failed", options.before_destroy);
	check_call("ibv_destroy_qp", ibv_destroy_qp(endpoint->qp));
}

static struct sockaddr_in parse_address(const char *ip, int port)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };

	if (inet_pton(AF_INET, ip, &address.sin_addr) != 1)
		errx(2, "%s is not an IPv4 address", ip);
	return address;
}

/* Connect to @port of @server_ip once that listens, or accept one connection if it is NULL. */
static int open_tcp_connection(const char *server_ip, int port)
{
	struct sockaddr_in address = parse_address(server_ip ?: "0.0.0.0", port);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (server_ip) {
		while (connect(fd, (struct sockaddr *)&address, sizeof(address))) {
			check_call("connect", errno == ECONNREFUSED ? 0 : errno);
			usleep(100000);
		}
		return fd;
	}
	CHECK_STATUS(setsockopt, fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	CHECK_STATUS(bind, fd, (struct sockaddr *)&address, sizeof(address));
	CHECK_STATUS(listen, fd, 1);
	return accept(fd, NULL, NULL);
}

static void exchange_addresses(int fd, const struct qp_address *local, struct qp_address *peer)
{
	if (send(fd, local, sizeof(*local), 0) != sizeof(*local) ||
	    recv(fd, peer, sizeof(*peer), MSG_WAITALL) != sizeof(*peer))
		errx(2, "the TCP connection ended during the address exchange");
}

/* Connect @endpoint to the @peer that the TCP connection @fd leads to. */
static void connect_to_peer(const struct endpoint *endpoint, int fd, struct qp_address *peer)
{
	struct qp_address local = { .buffer = (uintptr_t)endpoint->mr->addr,
				    .rkey = endpoint->mr->rkey,
				    .qpn = endpoint->qp->qp_num };

	CHECK_STATUS(ibv_query_gid, endpoint->pd->context, 1, options.gid_index, &local.gid);
	exchange_addresses(fd, &local, peer);
	connect_qp(endpoint, peer);
	connect_idle_qps(*endpoint, peer);
	/* The second exchange is a barrier: both QPs are in RTS after it. */
	exchange_addresses(fd, &local, peer);
}

/* Run the client, or the server if @server_ip is NULL. Returns the exit status. */
static int run_peer(const char *device, const char *server_ip, bool is_relay)
{
	struct endpoint endpoint = create_endpoint(open_device(device), NULL);
	int fd = open_tcp_connection(server_ip, options.port);
	struct qp_address peer, client;
	bool succeeded = true;

	connect_to_peer(&endpoint, fd, &peer);
	if (is_relay) {
		struct endpoint server = create_endpoint(endpoint.pd->context, NULL);

		connect_to_peer(&server, open_tcp_connection(NULL, options.port + 1), &client);
	}
	if (server_ip)
		succeeded = send_messages(&endpoint, &peer);
	else
		CHECK_STATUS(recv, fd, &peer, 1, 0);
	destroy_qp(&endpoint);
	return !succeeded;
}

static struct rdma_cm_id *bind_cm_id(const char *ip, const char *port)
{
	struct sockaddr_in address = parse_address(ip, (int)strtol(port, NULL, 10));
	struct rdma_cm_id *id;

	CHECK_STATUS(rdma_create_id, NULL, &id, NULL, RDMA_PS_TCP);
	CHECK_STATUS(rdma_set_option, id, RDMA_OPTION_ID, RDMA_OPTION_ID_REUSEADDR, &(int){ 1 },
		     sizeof(int));
	CHECK_STATUS(rdma_bind_addr, id, (struct sockaddr *)&address);
	return id;
}

static void accept_cm_request(struct rdma_cm_id *listener)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { .max_send_wr = options.send_wr, .max_recv_wr = RECEIVE_COUNT },
	};
	struct rdma_cm_id *id;
	struct ibv_pd *pd;

	CHECK_STATUS(rdma_listen, listener, 1);
	puts("listening");
	CHECK_STATUS(rdma_get_request, listener, &id);
	pd = allocate_pd(id->verbs);
	attr.send_cq = CHECK_POINTER(ibv_create_cq, id->verbs, options.cq_size, NULL, NULL, 0);
	attr.recv_cq = attr.send_cq;
	if (rdma_create_qp(id, pd, &attr)) {
		int error = errno;

		rdma_reject(id, NULL, 0);
		check_call("rdma_create_qp", error);
	}
	CHECK_STATUS(rdma_accept, id, NULL);
}

/* Connect as the admin queue of an NVMe-oF host, and send. Returns the exit status. */
static int send_to_nvme_target(const char *ip, const char *port)
{
	struct sockaddr_in address = parse_address(ip, (int)strtol(port, NULL, 10));
	/* struct nvme_rdma_cm_req, with hrqsize 32 and hsqsize 31 */
	const uint8_t request[32] = { [4] = 32, [6] = 31 };
	struct rdma_conn_param parameters = { .private_data = request,
					      .private_data_len = sizeof(request) };
	struct endpoint endpoint;
	struct rdma_cm_id *id;

	parameters.retry_count = 6;
	CHECK_STATUS(rdma_create_id, NULL, &id, NULL, RDMA_PS_TCP);
	CHECK_STATUS(rdma_resolve_addr, id, NULL, (struct sockaddr *)&address, RESOLVE_TIMEOUT_MS);
	CHECK_STATUS(rdma_resolve_route, id, RESOLVE_TIMEOUT_MS);
	endpoint = create_endpoint(id->verbs, id);
	CHECK_STATUS(rdma_connect, id, &parameters);
	return !send_messages(&endpoint, &(struct qp_address){});
}

static void parse_options(int argc, char **argv)
{
	/* For an option with an integer argument, .flag points to where that is stored. */
	static const struct option long_options[] = {
		{ "dest-gid", required_argument, NULL, 'g' },
		{ "after-first", required_argument, NULL, 'a' },
		{ "before-destroy", required_argument, NULL, 'b' },
		{ "idle-qps", required_argument, &options.idle_qps, 0 },
		{ "gid-index", required_argument, &options.gid_index, 0 },
		{ "dest-qpn", required_argument, &options.dest_qpn, 0 },
		{ "port", required_argument, &options.port, 0 },
		{ "timeout", required_argument, &options.timeout, 0 },
		{ "retry-cnt", required_argument, &options.retry_cnt, 0 },
		{ "interval", required_argument, &options.interval, 0 },
		{ "av-port", required_argument, &options.av_port, 0 },
		{ "rnr-retry", required_argument, &options.rnr_retry, 0 },
		{ "rd-atomic", required_argument, &options.rd_atomic, 0 },
		{ "send-wr", required_argument, &options.send_wr, 0 },
		{ "cq-size", required_argument, &options.cq_size, 0 },
		{ "access", required_argument, &options.access, 0 },
		{ "count", required_argument, &options.count, 0 },
		{ "write", no_argument, &options.write, 1 },
		{ "no-receives", no_argument, &options.no_receives, 1 },
		{ "prot-none", no_argument, &options.prot_none, 1 },
		{ "flush", no_argument, &options.flush, 1 },
		{},
	};
	int option, index;

	while ((option = getopt_long(argc, argv, "", long_options, &index)) != -1) {
		if (option == '?')
			errx(2, "%s", usage);
		else if (option == 'g')
			options.dest_gid = optarg;
		else if (option == 'a')
			options.after_first = optarg;
		else if (option == 'b')
			options.before_destroy = optarg;
		else if (long_options[index].has_arg)
			*long_options[index].flag = (int)strtol(optarg, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	const char *mode;

	setlinebuf(stdout);
	parse_options(argc, argv);
	argc -= optind;
	argv += optind;
	mode = argc ? argv[0] : "";

	if ((argc == 2 && !strcmp(mode, "server")) || (argc == 3 && !strcmp(mode, "client")))
		return run_peer(argv[1], argv[2], false);
	if (argc == 3 && !strcmp(mode, "relay"))
		return run_peer(argv[1], argv[2], true);
	if (argc == 3 && !strcmp(mode, "nvme-send"))
		return send_to_nvme_target(argv[1], argv[2]);
	if (argc == 2 && !strcmp(mode, "modify")) {
		struct endpoint endpoint = create_endpoint(open_device(argv[1]), NULL);

		connect_qp(&endpoint, &(struct qp_address){ .qpn = 99 });
		connect_idle_qps(endpoint, &(struct qp_address){ .qpn = 99 });
		destroy_qp(&endpoint);
	} else if (argc >= 3 && !strcmp(mode, "register")) {
		struct ibv_pd *pd = allocate_pd(open_device(argv[1]));

		for (int i = 2; i < argc; i++)
			register_buffer(pd, strtoul(argv[i], NULL, 0));
	} else if (argc == 3 && !strcmp(mode, "accept")) {
		accept_cm_request(bind_cm_id(argv[1], argv[2]));
	} else if (argc == 3 && !strcmp(mode, "listen-twice")) {
		bind_cm_id(argv[1], argv[2]);
		CHECK_STATUS(rdma_listen, bind_cm_id(argv[1], argv[2]), 1);
	} else if (argc == 3 && !strcmp(mode, "route-early")) {
		CHECK_STATUS(rdma_resolve_route, bind_cm_id(argv[1], argv[2]), RESOLVE_TIMEOUT_MS);
	} else {
		errx(2, "%s", usage);
	}
	return 0;
}
