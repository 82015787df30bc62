// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <sys/param.h>

#include "analysis/incident.h"
#include "analysis/qp/ports.h"
#include "input/counters.h"

#define PORTS_MAX 4096

/* A counter that has been constant for this long is no evidence of a failure. */
#define RECENT_INTERVAL_NS (30 * NSEC_PER_SEC)

static u64 hash_port(const struct qp_ports *ports, const char *dev, u32 number)
{
	return hash_mix(hash_device(ports->capture, dev), number);
}

struct qp_port *ports_find(const struct qp_ports *ports, const char *dev, u32 number)
{
	if (!ports->table.count)
		return NULL;
	return hash_entry(hash_find(&ports->table, hash_port(ports, dev, number)), struct qp_port,
			  node);
}

struct qp_port *ports_get(struct qp_ports *ports, const struct rt_event *ev)
{
	struct qp_port *port = ports_find(ports, ev->dev, ev->recorder.port);

	if (port)
		return port;
	if (ports->table.count == PORTS_MAX) {
		capture_stop_at_limit(ports->capture, PORTS_MAX, "ports");
		return NULL;
	}
	port = xcalloc(1, sizeof(*port));
	port->number = ev->recorder.port;
	memcpy(port->dev, ev->dev, strnlen(ev->dev, QP_DEV_MAX - 1));
	hash_add(&ports->table, &port->node, hash_port(ports, ev->dev, port->number));
	return port;
}

void add_counted_failures(struct counted_failures *sum, const struct counted_failures *addend)
{
	if (addend->count)
		sum->status = !sum->count || sum->status == addend->status ? addend->status
									   : QP_STATUS_UNKNOWN;
	sum->from = sum->from ? MIN(sum->from, addend->from) : addend->from;
	sum->count += addend->count;
	sum->completion_count += addend->completion_count;
}

void port_add_increase(struct qp_port *port, const struct rt_recorder *fields, u64 time)
{
	struct counter_type type = get_counter_type(fields->counter);
	struct port_counter *counter = port->counters;
	s64 increase = MIN(fields->increase, UINT32_MAX);

	if (type.role >= COUNTER_FLUSHES)
		add_counted_failures(
			&port->pending,
			&(struct counted_failures){
				.from = get_window_start(fields, time),
				.count = type.role == COUNTER_FATAL ? increase : 0,
				.completion_count = get_completion_weight(type.role) * increase,
				.status = type.status,
			});
	port->counters_time = time;
	while (counter < port->counters + port->counter_count &&
	       strcmp(counter->name, fields->counter) != 0)
		counter++;
	if (counter == port->counters + PORT_COUNTERS_MAX)
		return;
	if (counter == port->counters + port->counter_count)
		memcpy(port->counters[port->counter_count++].name, fields->counter,
		       sizeof(counter->name));
	if (time - counter->time > RECENT_INTERVAL_NS)
		counter->recent = 0;
	counter->recent += increase;
	counter->total += increase;
	counter->time = time;
}

void port_put_counters(struct rt_text *text, const struct qp_port *port, bool is_recent)
{
	const char *separator = "";

	for (int role = COUNTER_FATAL; role >= COUNTER_IGNORED; role--) {
		for (size_t i = 0; i < port->counter_count; i++) {
			const struct port_counter *counter = &port->counters[i];

			if (get_counter_type(counter->name).role != role ||
			    (is_recent && (!counter->recent || port->counters_time - counter->time >
								       RECENT_INTERVAL_NS)))
				continue;
			rt_printf(text, "%s%s +%" PRIu64, separator, counter->name,
				  is_recent ? counter->recent : counter->total);
			separator = ", ";
		}
	}
}

void port_reset_recent_counters(struct qp_port *port)
{
	for (size_t i = 0; i < port->counter_count; i++)
		port->counters[i].recent = 0;
}
