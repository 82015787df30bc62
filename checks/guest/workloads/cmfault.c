// SPDX-License-Identifier: GPL-2.0-only
/*
 * A librdmacm client and server with fault injection, which print a line for each CM
 * event. They create no QP: the CM only carries the numbers, so a test can choose them.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define RESOLVE_MS 60000
#define QPN_MASK 0xffffff
#define MAX_HOOKS 8

static const char usage[] =
	"usage: cmfault client|server ADDRESS PORT [OPTION...]\n"
	"  --count N       end after N connections (1; 0 is never)\n"
	"  --qpn N         QP number of the first connection\n"
	"  --udp           resolve a service ID (SIDR) and make no connection\n"
	"  --on EVENT=CMD  run CMD, and wait, before acting on EVENT, such as ESTABLISHED or LISTEN\n"
	"client:\n"
	"  --parallel N    keep N connections in progress (1)\n"
	"  --do ACTION     disconnect (default), hold, migrate, or abandon the request\n"
	"server:\n"
	"  --backlog N     of the listener (1024)\n"
	"  --do ACTION     accept (default), reject, destroy, or ignore each request\n"
	"  --every N       do that to each Nth request, and accept the others\n"
	"  --data HEX      private data for reject";

struct connection {
	double start_ms;
	unsigned int qpn;
};

static struct {
	bool server;
	enum rdma_port_space space;
	unsigned long count, parallel, backlog, every, qpn;
	const char *action;
	unsigned char data[148];
	unsigned int data_len;
	const char *hooks[MAX_HOOKS];
	unsigned int nr_hooks;
	struct addrinfo *address;
} opt = { .space = RDMA_PS_TCP, .count = 1, .parallel = 1, .backlog = 1024, .every = 1 };

static struct rdma_event_channel *channel;
static unsigned long started_count, finished_count;

static void exit_on_error(int failed, const char *call)
{
	if (failed)
		err(1, "%s", call);
}

static double get_time_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static bool is_action(const char *name)
{
	return opt.action && !strcmp(opt.action, name);
}

static void run_hooks(const char *event)
{
	size_t len = strlen(event);

	for (unsigned int i = 0; i < opt.nr_hooks; i++)
		if (!strncmp(opt.hooks[i], event, len) && opt.hooks[i][len] == '=' &&
		    system(opt.hooks[i] + len + 1))
			errx(1, "%s failed", opt.hooks[i]);
}

static void print_address(const char *label, const struct sockaddr *address)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

	getnameinfo(address, sizeof(struct sockaddr_storage), host, sizeof(host), port,
		    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	printf(address->sa_family == AF_INET6 ? " %s=[%s]:%s" : " %s=%s:%s", label, host, port);
}

static void print_event(const char *name, const struct rdma_cm_event *event)
{
	const struct connection *conn = event->id->context;
	const unsigned char *data = event->param.conn.private_data;

	printf("event=%s status=%d", name, event->status);
	print_address("src", rdma_get_local_addr(event->id));
	print_address("dst", rdma_get_peer_addr(event->id));
	printf(" qpn=%u remote_qpn=%u ms=%.0f", conn->qpn,
	       opt.space == RDMA_PS_UDP ? event->param.ud.qp_num : event->param.conn.qp_num,
	       get_time_ms() - conn->start_ms);
	if (event->event == RDMA_CM_EVENT_REJECTED && data) {
		printf(" data=");
		for (unsigned int i = 0; i < event->param.conn.private_data_len; i++)
			printf("%02x", data[i]);
	}
	putchar('\n');
}

static struct connection *alloc_connection(void)
{
	struct connection *conn = malloc(sizeof(*conn));

	exit_on_error(!conn, "malloc");
	conn->start_ms = get_time_ms();
	conn->qpn = (opt.qpn + started_count++) & QPN_MASK;
	return conn;
}

static void start_client(void)
{
	struct rdma_cm_id *id;

	exit_on_error(rdma_create_id(channel, &id, alloc_connection(), opt.space),
		      "rdma_create_id");
	exit_on_error(rdma_resolve_addr(id, NULL, opt.address->ai_addr, RESOLVE_MS),
		      "rdma_resolve_addr");
}

static void start_server(void)
{
	struct rdma_cm_id *id;

	exit_on_error(rdma_create_id(channel, &id, NULL, opt.space), "rdma_create_id");
	exit_on_error(rdma_bind_addr(id, opt.address->ai_addr), "rdma_bind_addr");
	exit_on_error(rdma_listen(id, (int)opt.backlog), "rdma_listen");
	puts("event=LISTEN");
	run_hooks("LISTEN");
}

/* Print errno for @call if @failed, and return @failed. For errors that a peer can cause. */
static bool report_failure(int failed, const char *call)
{
	if (failed)
		printf("event=CALL_FAILED call=%s error=%s\n", call, strerrorname_np(errno));
	return failed;
}

/* respond_to_request() and advance_connection() return whether the connection has ended. */
static bool respond_to_request(struct rdma_cm_id *id, struct rdma_conn_param *param)
{
	if (started_count % opt.every || !opt.action || is_action("accept"))
		return report_failure(rdma_accept(id, param), "accept") || opt.space == RDMA_PS_UDP;
	if (is_action("reject"))
		report_failure(rdma_reject(id, opt.data, opt.data_len), "reject");
	return !is_action("ignore");
}

static bool advance_connection(struct rdma_cm_id *id, enum rdma_cm_event_type event)
{
	const struct connection *conn = id->context;
	struct rdma_conn_param param = { .qp_num = conn->qpn };

	switch (event) {
	case RDMA_CM_EVENT_ADDR_RESOLVED:
		return report_failure(rdma_resolve_route(id, RESOLVE_MS), "resolve_route");
	case RDMA_CM_EVENT_ROUTE_RESOLVED:
		if (report_failure(rdma_connect(id, &param), "connect"))
			return true;
		run_hooks("CONNECT");
		return is_action("abandon");
	case RDMA_CM_EVENT_CONNECT_REQUEST:
		return respond_to_request(id, &param);
	case RDMA_CM_EVENT_CONNECT_RESPONSE:
		/* Without a QP the client gets no ESTABLISHED event: this call establishes it. */
		if (report_failure(rdma_establish(id), "establish"))
			return true;
		run_hooks("ESTABLISHED");
		if (is_action("migrate"))
			exit_on_error(rdma_notify(id, IBV_EVENT_PATH_MIG), "rdma_notify");
		if (is_action("hold"))
			return false;
		return report_failure(rdma_disconnect(id), "disconnect") || is_action("migrate");
	case RDMA_CM_EVENT_ESTABLISHED:
		return opt.space == RDMA_PS_UDP;
	case RDMA_CM_EVENT_DISCONNECTED:
		rdma_disconnect(id);
		return true;
	default:
		return true;
	}
}

static void handle_event(void)
{
	struct rdma_cm_event *event;
	enum rdma_cm_event_type type;
	struct rdma_cm_id *id;
	const char *name;

	exit_on_error(rdma_get_cm_event(channel, &event), "rdma_get_cm_event");
	id = event->id;
	type = event->event;
	name = rdma_event_str(type) + strlen("RDMA_CM_EVENT_");
	if (type == RDMA_CM_EVENT_CONNECT_REQUEST)
		id->context = alloc_connection();
	if (!id->context)
		errx(1, "unexpected event %s on the listener", name);
	if (type != RDMA_CM_EVENT_ADDR_RESOLVED && type != RDMA_CM_EVENT_ROUTE_RESOLVED)
		print_event(name, event);
	rdma_ack_cm_event(event);
	run_hooks(name);
	if (advance_connection(id, type)) {
		free(id->context);
		rdma_destroy_id(id);
		finished_count++;
	}
}

static void parse_data(const char *hex)
{
	for (; hex[0] && hex[1] && opt.data_len < sizeof(opt.data); hex += 2)
		opt.data[opt.data_len++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "count", required_argument, NULL, 'c' },
		{ "qpn", required_argument, NULL, 'q' },
		{ "udp", no_argument, NULL, 'u' },
		{ "on", required_argument, NULL, 'o' },
		{ "parallel", required_argument, NULL, 'p' },
		{ "do", required_argument, NULL, 'a' },
		{ "backlog", required_argument, NULL, 'b' },
		{ "every", required_argument, NULL, 'e' },
		{ "data", required_argument, NULL, 'd' },
		{},
	};
	unsigned long *const numbers[] = {
		['c'] = &opt.count,   ['q'] = &opt.qpn,	  ['p'] = &opt.parallel,
		['b'] = &opt.backlog, ['e'] = &opt.every,
	};
	const struct addrinfo hints = { .ai_flags = AI_NUMERICHOST | AI_NUMERICSERV };
	int c;

	/* The CM treats a duplicate QP number as a stale connection. */
	opt.qpn = (unsigned long)getpid() << 14;
	while ((c = getopt_long(argc, argv, "", options, NULL)) != -1) {
		if (c == 'u')
			opt.space = RDMA_PS_UDP;
		else if (c == 'a')
			opt.action = optarg;
		else if (c == 'd')
			parse_data(optarg);
		else if (c == 'o' && opt.nr_hooks < MAX_HOOKS)
			opt.hooks[opt.nr_hooks++] = optarg;
		else if (numbers[c])
			*numbers[c] = strtoul(optarg, NULL, 0);
		else
			errx(2, "%s", usage);
	}
	argv += optind;
	if (argc - optind != 3 || !opt.every || !opt.parallel ||
	    getaddrinfo(argv[1], argv[2], &hints, &opt.address))
		errx(2, "%s", usage);
	opt.server = !strcmp(argv[0], "server");
	opt.count = opt.count ?: -1UL;
}

int main(int argc, char **argv)
{
	parse_options(argc, argv);
	setlinebuf(stdout);
	channel = rdma_create_event_channel();
	exit_on_error(!channel, "rdma_create_event_channel");
	if (opt.server)
		start_server();
	while (finished_count < opt.count) {
		while (!opt.server && started_count < opt.count &&
		       started_count - finished_count < opt.parallel)
			start_client();
		handle_event();
	}
	return 0;
}
