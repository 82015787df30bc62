// SPDX-License-Identifier: GPL-2.0-only
/* The error counters of a port. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "input/live/host.h"
#include "input/live/port.h"

struct counter {
	struct hash_node node;
	struct counter_type type;
	u64 value, read_time;
	u64 increase, previous_read_time; /* @increase is 0 once it has been emitted */
	char name[RT_COUNTER_NAME_MAX];
};

struct reading {
	struct port *port;
	u64 time; /* before the first read */
	enum rt_counted_errors counted_errors;
	bool has_fatal_increase;
};

/* The error counters of the PortCounters attribute, in the directory "counters". */
static const char *const link_counter_names[] = {
	"symbol_error",
	"link_error_recovery",
	"link_downed",
	"port_rcv_errors",
	"port_rcv_remote_physical_errors",
	"port_rcv_switch_relay_errors",
	"port_xmit_discards",
	"port_xmit_constraint_errors",
	"port_rcv_constraint_errors",
	"local_link_integrity_errors",
	"excessive_buffer_overrun_errors",
	"VL15_dropped",
};

/* @source tells apart counters of one name: it is NULL for hw_counters. */
static const struct counter *update_counter(struct reading *reading, const char *source,
					    const char *name, u64 value)
{
	u64 key =
		hash_bytes(source ? hash_bytes(0, source, strlen(source)) : 0, name, strlen(name));
	struct hash *counters = &reading->port->counters;
	struct counter *counter = hash_entry(hash_find(counters, key), struct counter, node);

	if (!counter) {
		counter = xcalloc(1, sizeof(*counter));
		snprintf(counter->name, sizeof(counter->name), "%s", name);
		for (char *space; (space = strchr(counter->name, ' '));)
			*space = '_';
		counter->type = get_counter_type(counter->name);
		counter->value = value;
		hash_add(counters, &counter->node, key);
	}
	/* A lower value means that the counter was reset. */
	counter->increase = value > counter->value ? value - counter->value : 0;
	counter->value = value;
	counter->previous_read_time = counter->read_time;
	counter->read_time = reading->time;
	return counter;
}

static bool read_hw_counter(void *ctx, struct nldev_row row)
{
	struct reading *reading = ctx;
	const struct counter *counter = update_counter(
		reading, NULL, nldev_get_string(row, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME),
		nldev_get_number(row, RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE));

	if (counter->type.role == COUNTER_COMPLETIONS)
		reading->counted_errors = RT_COUNTED_ALL;
	else if (counter->type.role == COUNTER_FATAL)
		reading->counted_errors = MAX(reading->counted_errors, RT_COUNTED_RETRIES);
	reading->has_fatal_increase |= counter->increase && counter->type.role == COUNTER_FATAL;
	return true;
}

/* Read the sysfs file @name in @directory, which ends with a slash, unless it has no number. */
static void read_counter_file(struct reading *reading, const char *directory, const char *name)
{
	char line[24], *end;
	u64 value;

	/* rxe has link_downed in hw_counters too. */
	if (hash_find(&reading->port->counters, hash_bytes(0, name, strlen(name))))
		return;
	value = strtoull(host_read_line(line, sizeof(line), "%s%s", directory, name), &end, 10);
	if (end != line)
		update_counter(reading, directory, name, value);
}

/**
 * port_read_counters() - read the counters, for port_emit_counters()
 * @port: the port.  The first read of a counter only sets its baseline.
 * @reads_link_counters: read the PortCounters attribute even if no fatal counter rose
 *
 * Return: the failures that the counters show.  Unlike sysfs, netlink never has a cached value.
 */
enum rt_counted_errors port_read_counters(struct port *port, bool reads_link_counters)
{
	struct reading reading = { .port = port, .time = read_monotonic_ns() };
	char directory[128];

	nldev_query(NLDEV_COUNTERS, &port->device, port->number, read_hw_counter, &reading);
	if (*port->device.netns_path)
		return reading.counted_errors;
	if (port->device.link_layer == RT_LINK_ROCE && *port->attributes.netdev) {
		snprintf(directory, sizeof(directory), "/sys/class/net/%s/",
			 port->attributes.netdev);
		read_counter_file(&reading, directory, "carrier_down_count");
	}
	if (reads_link_counters || reading.has_fatal_increase) {
		snprintf(directory, sizeof(directory), PORT_DIRECTORY "counters/",
			 port->device.name, port->number);
		for (size_t i = 0; i < ARRAY_SIZE(link_counter_names); i++)
			read_counter_file(&reading, directory, link_counter_names[i]);
		port->link_counters_time = reading.time;
	}
	return reading.counted_errors;
}

/* Emit each error counter that rose.  Return the highest role of those, flushes aside. */
enum counter_role port_emit_counters(struct port *port)
{
	enum counter_role highest_role = COUNTER_IGNORED;
	s64 error_completion_count = 0;
	struct pseudo_event event;

	for (struct hash_node *node = NULL; (node = hash_get_next(&port->counters, node));) {
		struct counter *counter = hash_entry(node, struct counter, node);
		enum counter_role role = counter->type.role;

		if (!counter->increase || role == COUNTER_IGNORED)
			continue;
		port_init_event(port, &event, RT_RDMATRACE_COUNTER);
		pseudo_event_set_string(&event, "counter", counter->name);
		pseudo_event_set_number(&event, "increase", counter->increase);
		poller_queue_event(port->poller, &event, counter->previous_read_time);
		error_completion_count += get_completion_weight(role) * (s64)counter->increase;
		highest_role =
			MAX(highest_role, get_completion_weight(role) ? COUNTER_EVIDENCE : role);
		counter->increase = 0;
	}
	return error_completion_count > 0 ? COUNTER_FATAL : highest_role;
}
