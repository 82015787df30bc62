// SPDX-License-Identifier: GPL-2.0-only
/* The GID table of a port, from sysfs. */
#include <arpa/inet.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "input/bytes.h"
#include "input/live/host.h"
#include "input/live/port.h"

/* The kernel takes the lowest free index, so a poll reads only this far past the last in use. */
#define EMPTY_ENTRIES_READ 4

/* The same for the first poll, which does not know what was in use before. */
#define FIRST_EMPTY_ENTRIES_READ 32

/* An empty entry may have a subnet prefix. */
static bool is_in_use(const struct port_gid *entry)
{
	return load_u64(entry->gid + sizeof(u64));
}

/* A name alone may be that of another namespace's netdev. */
static u32 read_netdev_mtu(const struct port *port, const char *netdev)
{
	char line[2];

	if (!strcmp(netdev, port->attributes.netdev))
		return port->attributes.netdev_mtu;
	if (!*host_read_line(line, sizeof(line), "/sys/class/net/%s/lower_%s/mtu", netdev,
			     port->attributes.netdev))
		return 0;
	return host_read_mtu(netdev);
}

static struct port_gid read_entry(const struct port *port, unsigned int index)
{
	const char *name = port->device.name;
	char line[INET6_ADDRSTRLEN];
	struct port_gid entry = {};

	host_read_line(line, sizeof(line), PORT_DIRECTORY "gids/%u", name, port->number, index);
	if (inet_pton(AF_INET6, line, entry.gid) != 1 || !is_in_use(&entry))
		return (struct port_gid){};
	if (port->device.link_layer != RT_LINK_ROCE)
		return entry;
	if (!memcmp(entry.gid, port->gids[index].gid, sizeof(entry.gid))) {
		entry = port->gids[index];
	} else {
		if (!*host_read_line(line, sizeof(line), PORT_DIRECTORY "gid_attrs/types/%u", name,
				     port->number, index))
			return (struct port_gid){};
		entry.type = strcmp(line, "RoCE v2") ? RT_GID_TYPE_ROCE_V1 : RT_GID_TYPE_ROCE_V2;
		host_read_line(entry.netdev, sizeof(entry.netdev),
			       PORT_DIRECTORY "gid_attrs/ndevs/%u", name, port->number, index);
	}
	entry.netdev_mtu = read_netdev_mtu(port, entry.netdev);
	return entry;
}

static void emit_entry(const struct port *port, unsigned int index, bool deleted, u64 since)
{
	const struct port_gid *entry = &port->gids[index];
	struct pseudo_event event;
	struct stat netns;

	port_init_event(port, &event, RT_RDMATRACE_GID);
	pseudo_event_set_number(&event, "gid_index", index);
	pseudo_event_set_number(&event, "gid_type", entry->type);
	pseudo_event_set(&event, "gid", entry->gid, sizeof(entry->gid));
	pseudo_event_set_string(&event, "netdev", *entry->netdev ? entry->netdev : "none");
	pseudo_event_set_number(&event, "netdev_mtu", entry->netdev_mtu);
	if (entry->netdev_mtu && !stat(OWN_NETNS_PATH, &netns))
		pseudo_event_set_number(&event, "netns", netns.st_ino);
	pseudo_event_set_number(&event, "deleted", deleted);
	poller_queue_event(port->poller, &event, since);
}

void port_poll_gids(struct port *port, bool is_snapshot)
{
	unsigned int margin = port->poll_time ? EMPTY_ENTRIES_READ : FIRST_EMPTY_ENTRIES_READ;
	struct port_gid entries[PORT_GIDS_MAX];
	unsigned int count;

	if (*port->device.netns_path)
		return;
	/* Deletions come first, since a GID may have moved to a lower index. */
	for (count = 0; count < MIN(port->gid_end + margin, PORT_GIDS_MAX); count++) {
		entries[count] = read_entry(port, count);
		if (is_in_use(&entries[count]))
			port->gid_end = MAX(port->gid_end, count + 1);
		if (is_in_use(&port->gids[count]) &&
		    memcmp(entries[count].gid, port->gids[count].gid, sizeof(entries->gid)) != 0)
			emit_entry(port, count, true, port->poll_time);
	}
	for (unsigned int index = 0; index < count; index++) {
		bool has_changed = memcmp(&entries[index], &port->gids[index], sizeof(*entries));

		port->gids[index] = entries[index];
		if (is_in_use(&entries[index]) && (has_changed || is_snapshot))
			emit_entry(port, index, false, has_changed ? port->poll_time : 0);
	}
}
