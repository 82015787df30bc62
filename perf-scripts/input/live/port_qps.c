// SPDX-License-Identifier: GPL-2.0-only
/* The QPs of a port, from RDMA netlink.  Their rows also hold PSNs, which are never read. */
#include <stdlib.h>

#include "input/live/port.h"

struct listed_qp {
	struct hash_node node; /* by QPN */
	struct qp_attributes {
		u32 type, state, dest_qpn, pid;
	} attributes;
	bool is_in_scan;
};

struct scan {
	struct port *port;
	u32 qp_count;
	bool is_snapshot, is_truncated;
};

static void emit_qp(const struct port *port, const struct listed_qp *qp, const char *owner)
{
	struct pseudo_event event;

	port_init_event(port, &event, RT_RDMATRACE_QP);
	pseudo_event_set_number(&event, "qpn", qp->node.key);
	pseudo_event_set_number(&event, "qp_type", qp->attributes.type);
	pseudo_event_set_number(&event, "state", qp->attributes.state);
	pseudo_event_set_number(&event, "dest_qpn", qp->attributes.dest_qpn);
	pseudo_event_set_number(&event, "pid", qp->attributes.pid);
	pseudo_event_set_string(&event, "owner", owner);
	poller_queue_event(port->poller, &event, 0);
}

static bool update_qp(void *ctx, struct nldev_row row)
{
	struct qp_attributes attributes = {
		.type = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_TYPE),
		.state = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_STATE),
		.dest_qpn = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_RQPN),
		.pid = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_PID),
	};
	u32 qpn = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_LQPN);
	struct scan *scan = ctx;
	struct hash *qps = &scan->port->qps;
	struct listed_qp *qp = hash_entry(hash_find(qps, qpn), struct listed_qp, node);
	char owner[RT_RECORDER_NAME_MAX];

	if (attributes.type == RT_QP_TYPE_SMI || attributes.type == RT_QP_TYPE_GSI)
		return true;
	scan->is_truncated = scan->qp_count == PORT_SCAN_QPS_MAX;
	if (scan->is_truncated)
		return false;
	scan->qp_count++;
	if (!qp) {
		qp = xcalloc(1, sizeof(*qp));
		hash_add(qps, &qp->node, qpn);
	}
	qp->is_in_scan = true;
	if (scan->is_snapshot || memcmp(&qp->attributes, &attributes, sizeof(attributes)) != 0) {
		qp->attributes = attributes;
		emit_qp(scan->port, qp, nldev_get_owner(row, owner, sizeof(owner)));
	}
	return true;
}

/* Remove the QPs that the last scan lacked.  If it @is_complete, they no longer exist. */
static void remove_absent_qps(struct port *port, bool is_complete)
{
	for (struct hash_node *node = hash_get_next(&port->qps, NULL), *next; node; node = next) {
		struct listed_qp *qp = hash_entry(node, struct listed_qp, node);

		next = hash_get_next(&port->qps, node);
		if (qp->is_in_scan) {
			qp->is_in_scan = false;
			continue;
		}
		qp->attributes.state = RT_QP_STATE_NONE;
		if (is_complete)
			emit_qp(port, qp, "none");
		hash_remove(&port->qps, node);
		free(qp);
	}
}

void port_emit_scan_result(struct port *port, enum rt_scan_result result, u32 qp_count)
{
	struct pseudo_event event;

	port_init_event(port, &event, RT_RDMATRACE_QP_SCAN);
	pseudo_event_set_number(&event, "qp_count", qp_count);
	pseudo_event_set_number(&event, "result", result);
	poller_queue_event(port->poller, &event, 0);
}

void port_scan_qps(struct port *port, bool is_snapshot)
{
	enum rt_scan_result result = RT_SCAN_FAILED;
	struct scan scan = { .port = port, .is_snapshot = is_snapshot };

	if (nldev_query(NLDEV_QPS, &port->device, port->number, update_qp, &scan))
		result = scan.is_truncated ? RT_SCAN_TRUNCATED : RT_SCAN_COMPLETE;
	remove_absent_qps(port, result == RT_SCAN_COMPLETE);
	port_emit_scan_result(port, result, scan.qp_count);
	port->scan_time = read_monotonic_ns();
	port->scan_qp_count = scan.qp_count;
}
