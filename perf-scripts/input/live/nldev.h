/* SPDX-License-Identifier: GPL-2.0-only */
/* Queries of RDMA netlink.  Any thread may make them. */
#ifndef INPUT_LIVE_NLDEV_H
#define INPUT_LIVE_NLDEV_H

#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>

#include "input/capture.h"

#define OWN_NETNS_PATH "/proc/thread-self/ns/net"

enum nldev_table {
	NLDEV_DEVICES,
	NLDEV_CM_IDS,
	NLDEV_PORT,
	NLDEV_COUNTERS,
	NLDEV_QPS, /* the kernel queries the driver for each row */
};

struct nldev_device {
	u32 index;
	u32 port_count;
	enum rt_link_layer link_layer;
	char name[RT_DEV_MAX];
	char netns_path[128]; /* "" if it is in our network namespace, and so in our sysfs */
};

/* The attributes of one object. */
struct nldev_row {
	const void *payload;
	size_t size;
};

/**
 * nldev_query() - read one table
 * @table: what to read
 * @device: whose objects; for NLDEV_DEVICES, only its network namespace counts
 * @port: whose objects, or 0 for those of the whole device
 * @handle_row: returns false to end the query early
 * @ctx: its first argument
 *
 * Return: false, with errno set, if the query failed.
 */
bool nldev_query(enum nldev_table table, const struct nldev_device *device, u32 port,
		 bool (*handle_row)(void *ctx, struct nldev_row row), void *ctx);

/* Visit the devices of every network namespace.  Return false if ours could not be listed. */
bool nldev_visit_devices(void (*visit)(void *ctx, const struct nldev_device *device), void *ctx);

/* These return NULL, 0 and "" if @row lacks the attribute @type. */
const struct nlattr *nldev_find_attribute(struct nldev_row row, u16 type);
u64 nldev_get_number(struct nldev_row row, u16 type);
const char *nldev_get_string(struct nldev_row row, u16 type);

/* Store in @owner, and return, the name of the task or kernel module that owns a resource. */
char *nldev_get_owner(struct nldev_row row, char *owner, size_t size);

/* @selected_name is the argument of --device, or NULL. */
static inline bool nldev_is_selected(const struct nldev_device *device, const char *selected_name)
{
	return !selected_name || !strcmp(selected_name, device->name);
}

#endif
