// SPDX-License-Identifier: GPL-2.0-only
/* One poll of a port: its counters, state and GIDs, and its QPs if one of those has changed. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/live/host.h"
#include "input/live/port.h"

/* Each link counter costs a management datagram to the firmware. */
#define LINK_COUNTERS_INTERVAL_NS (10 * NSEC_PER_SEC)

/* After a scan, for each QP in it: the pause in polling, and in scans that no failure requires. */
#define POLL_PAUSE_PER_QP_NS NSEC_PER_MSEC
#define SCAN_PAUSE_PER_QP_NS (20 * NSEC_PER_MSEC)

/* A driver may count a failure before it changes the state of the QP. */
#define STATE_CHANGE_DELAY_US 10000

void port_init_event(const struct port *port, struct pseudo_event *event, enum rt_kind kind)
{
	pseudo_event_init(event, kind);
	pseudo_event_set_string(event, "dev", port->device.name);
	pseudo_event_set_number(event, "port", port->number);
}

static bool read_attributes(void *ctx, struct nldev_row row)
{
	struct port_attributes *attributes = ctx;

	attributes->state = nldev_get_number(row, RDMA_NLDEV_ATTR_PORT_STATE);
	attributes->lid = nldev_get_number(row, RDMA_NLDEV_ATTR_LID);
	attributes->lmc = nldev_get_number(row, RDMA_NLDEV_ATTR_LMC);
	strncpy(attributes->netdev, nldev_get_string(row, RDMA_NLDEV_ATTR_NDEV_NAME),
		sizeof(attributes->netdev) - 1);
	return true;
}

/* Emit the attributes of @port if they have changed or @is_snapshot.  Return the former. */
static bool poll_attributes(struct port *port, enum rt_counted_errors counted_errors,
			    bool is_snapshot)
{
	struct port_attributes attributes = port->attributes;
	struct pseudo_event event;
	bool has_changed;

	attributes.counted_errors = counted_errors;
	/* The device is being removed, or does not answer. */
	if (!nldev_query(NLDEV_PORT, &port->device, port->number, read_attributes, &attributes) &&
	    !is_snapshot)
		return false;
	attributes.netdev_mtu = *port->device.netns_path ? 0 : host_read_mtu(attributes.netdev);
	has_changed = memcmp(&attributes, &port->attributes, sizeof(attributes)) != 0;
	port->attributes = attributes;
	if (!has_changed && !is_snapshot)
		return false;
	port_init_event(port, &event, RT_RDMATRACE_PORT);
	pseudo_event_set_number(&event, "state", attributes.state);
	pseudo_event_set_number(&event, "link_layer", port->device.link_layer);
	pseudo_event_set_number(&event, "lid", attributes.lid);
	pseudo_event_set_number(&event, "lmc", attributes.lmc);
	pseudo_event_set_string(&event, "netdev", *attributes.netdev ? attributes.netdev : "none");
	pseudo_event_set_number(&event, "netdev_mtu", attributes.netdev_mtu);
	pseudo_event_set_number(&event, "counted_errors", counted_errors);
	poller_queue_event(port->poller, &event, has_changed ? port->poll_time : 0);
	return has_changed;
}

/* Return whether the QPs are to be scanned after a poll in which @role was the highest to rise. */
static bool is_scan_due(const struct port *port, enum counter_role role, bool has_changed)
{
	return role == COUNTER_FATAL ||
	       ((role || has_changed) && read_monotonic_ns() - port->scan_time >=
						 port->scan_qp_count * SCAN_PAUSE_PER_QP_NS);
}

void port_poll(struct port *port, enum poll_type type)
{
	bool is_snapshot = type == POLL_SNAPSHOT || !port->poll_time;
	bool is_forced = is_snapshot || type == POLL_FINAL, has_changed;
	enum rt_counted_errors counted_errors;
	u64 now = read_monotonic_ns();
	enum counter_role role;

	if (!is_forced && now - port->scan_time < port->scan_qp_count * POLL_PAUSE_PER_QP_NS)
		return;
	/* In this order, a rise of link_downed never precedes the state that it led to. */
	counted_errors = port_read_counters(port, is_forced || now - port->link_counters_time >=
								       LINK_COUNTERS_INTERVAL_NS);
	has_changed = poll_attributes(port, counted_errors, is_snapshot);
	port_poll_gids(port, is_snapshot);
	role = port_emit_counters(port);
	port->poll_time = now;

	if (role == COUNTER_FATAL)
		usleep(STATE_CHANGE_DELAY_US);
	if (is_forced || is_scan_due(port, role, has_changed))
		port_scan_qps(port, is_snapshot);
	else if (role)
		port_emit_scan_result(port, RT_SCAN_SKIPPED, 0);
}

void port_free(struct port *port)
{
	hash_clear(&port->counters, free);
	hash_clear(&port->qps, free);
	free(port);
}
