// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/bytes.h"
#include "input/live/host.h"
#include "input/live/nldev.h"
#include "util/hash.h"

#define REPLY_SIZE_MAX (32 * KIB)

static const struct table {
	u16 command;
	u16 flags;
	u16 rows_attribute; /* the nest that holds the rows, or 0 if each message is a row */
} tables[] = {
	[NLDEV_DEVICES] = { RDMA_NLDEV_CMD_GET, NLM_F_DUMP, 0 },
	[NLDEV_CM_IDS] = { RDMA_NLDEV_CMD_RES_CM_ID_GET, NLM_F_DUMP, RDMA_NLDEV_ATTR_RES_CM_ID },
	[NLDEV_PORT] = { RDMA_NLDEV_CMD_PORT_GET, 0, 0 },
	[NLDEV_COUNTERS] = { RDMA_NLDEV_CMD_STAT_GET, 0, RDMA_NLDEV_ATTR_STAT_HWCOUNTERS },
	[NLDEV_QPS] = { RDMA_NLDEV_CMD_RES_QP_GET, NLM_F_DUMP, RDMA_NLDEV_ATTR_RES_QP },
};

struct query {
	const struct table *table;
	bool (*handle_row)(void *ctx, struct nldev_row row);
	void *ctx;
};

const struct nlattr *nldev_find_attribute(struct nldev_row row, u16 type)
{
	const struct nlattr *attr;

	mnl_attr_for_each_payload(row.payload, row.size)
		if (mnl_attr_get_type(attr) == type)
			return attr;
	return NULL;
}

u64 nldev_get_number(struct nldev_row row, u16 type)
{
	const struct nlattr *attr = nldev_find_attribute(row, type);

	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(u8):
		return mnl_attr_get_u8(attr);
	case sizeof(u32):
		return mnl_attr_get_u32(attr);
	case sizeof(u64):
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

const char *nldev_get_string(struct nldev_row row, u16 type)
{
	const struct nlattr *attr = nldev_find_attribute(row, type);

	return attr ? mnl_attr_get_str(attr) : "";
}

char *nldev_get_owner(struct nldev_row row, char *owner, size_t size)
{
	u32 pid = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_PID);

	if (pid)
		return host_read_line(owner, size, "/proc/%u/comm", pid);
	snprintf(owner, size, "%s", nldev_get_string(row, RDMA_NLDEV_ATTR_RES_KERN_NAME));
	return owner;
}

/* A socket keeps its namespace alive, so none is kept between queries. */
static struct mnl_socket *open_socket(const char *netns_path)
{
	struct mnl_socket *socket = NULL;
	int own_fd, fd;

	if (!*netns_path)
		return mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
	own_fd = open(OWN_NETNS_PATH, O_RDONLY | O_CLOEXEC);
	if (own_fd < 0)
		return NULL;
	fd = open(netns_path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0 && !setns(fd, CLONE_NEWNET)) {
		socket = mnl_socket_open2(NETLINK_RDMA, SOCK_CLOEXEC);
		if (setns(own_fd, CLONE_NEWNET))
			die("cannot return to the original network namespace: %m");
	}
	if (fd >= 0)
		close(fd);
	close(own_fd);
	return socket;
}

static int handle_message(const struct nlmsghdr *message, void *ctx)
{
	const struct query *query = ctx;
	struct nldev_row row = { mnl_nlmsg_get_payload(message),
				 mnl_nlmsg_get_payload_len(message) };
	const struct nlattr *rows = nldev_find_attribute(row, query->table->rows_attribute), *attr;

	if (!query->table->rows_attribute) {
		query->handle_row(query->ctx, row);
	} else if (rows) {
		mnl_attr_for_each_nested(attr, rows) {
			row = (struct nldev_row){ mnl_attr_get_payload(attr),
						  mnl_attr_get_payload_len(attr) };
			if (!query->handle_row(query->ctx, row))
				return MNL_CB_STOP;
		}
	}
	return query->table->flags & NLM_F_DUMP ? MNL_CB_OK : MNL_CB_STOP;
}

/* Both messages start with a negative errno or 0.  libmnl's default ignores that of NLMSG_DONE. */
static int handle_status(const struct nlmsghdr *message, void *ctx __attribute__((unused)))
{
	errno = -*(const int *)mnl_nlmsg_get_payload(message);
	return errno ? MNL_CB_ERROR : MNL_CB_STOP;
}

bool nldev_query(enum nldev_table table, const struct nldev_device *device, u32 port,
		 bool (*handle_row)(void *ctx, struct nldev_row row), void *ctx)
{
	mnl_cb_t handlers[] = { [NLMSG_ERROR] = handle_status, [NLMSG_DONE] = handle_status };
	struct query query = { &tables[table], handle_row, ctx };
	struct mnl_socket *socket = open_socket(device->netns_path);
	u32 buffer[REPLY_SIZE_MAX / sizeof(u32)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	ssize_t result;

	if (!socket)
		return false;
	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, query.table->command);
	request->nlmsg_flags = NLM_F_REQUEST | query.table->flags;
	if (table != NLDEV_DEVICES)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, device->index);
	if (port)
		mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_PORT_INDEX, port);
	result = mnl_socket_sendto(socket, request, request->nlmsg_len);
	while (result > 0) {
		result = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (result > 0)
			result = mnl_cb_run2(buffer, result, 0, 0, handle_message, &query, handlers,
					     ARRAY_SIZE(handlers));
	}
	mnl_socket_close(socket);
	return !result;
}

struct device_visitor {
	void (*visit)(void *ctx, const struct nldev_device *device);
	void *ctx;
	struct nldev_device device;
};

static bool visit_device(void *ctx, struct nldev_row row)
{
	const char *protocol = nldev_get_string(row, RDMA_NLDEV_ATTR_DEV_PROTOCOL);
	struct device_visitor *visitor = ctx;
	struct nldev_device *device = &visitor->device;

	device->index = nldev_get_number(row, RDMA_NLDEV_ATTR_DEV_INDEX);
	device->port_count = nldev_get_number(row, RDMA_NLDEV_ATTR_PORT_INDEX);
	device->link_layer = !strcmp(protocol, "ib")	 ? RT_LINK_IB
			     : !strcmp(protocol, "roce") ? RT_LINK_ROCE
			     : !strcmp(protocol, "iw")	 ? RT_LINK_IWARP
							 : RT_LINK_OTHER;
	snprintf(device->name, sizeof(device->name), "%s",
		 nldev_get_string(row, RDMA_NLDEV_ATTR_DEV_NAME));
	visitor->visit(visitor->ctx, device);
	return true;
}

/* Visit the devices of every network namespace that has a process or a name, but for our own. */
static void visit_other_namespaces(struct device_visitor *visitor)
{
	struct nldev_device *device = &visitor->device;
	struct hash visited = {};
	glob_t paths = {};

	glob("{" OWN_NETNS_PATH ",/run/netns/*,/proc/[0-9]*/ns/net}", GLOB_BRACE, NULL, &paths);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		struct stat st;

		if (stat(paths.gl_pathv[i], &st) || hash_find(&visited, st.st_ino))
			continue;
		hash_add(&visited, xcalloc(1, sizeof(struct hash_node)), st.st_ino);
		snprintf(device->netns_path, sizeof(device->netns_path), "%s", paths.gl_pathv[i]);
		if (i)
			nldev_query(NLDEV_DEVICES, device, 0, visit_device, visitor);
	}
	hash_clear(&visited, free);
	globfree(&paths);
}

bool nldev_visit_devices(void (*visit)(void *ctx, const struct nldev_device *device), void *ctx)
{
	struct device_visitor visitor = { .visit = visit, .ctx = ctx };
	enum netns_mode mode = host_get_netns_mode();

	/* Without ib_core, opening the socket would load it. */
	if (mode == NETNS_MODE_UNKNOWN)
		return true;
	if (!nldev_query(NLDEV_DEVICES, &visitor.device, 0, visit_device, &visitor))
		return false;
	if (mode == NETNS_MODE_EXCLUSIVE)
		visit_other_namespaces(&visitor);
	return true;
}
