// SPDX-License-Identifier: GPL-2.0-only
/* The QP tracker's handlers for what the recorder polls: ports, GIDs, counters and QPs. */
#include <sys/param.h>

#include "analysis/qp/gid_table.h"
#include "analysis/qp/tracker.h"
#include "input/counters.h"

/* Return the kernel's event of @kind for the device and port of the recorder's event @ev. */
static struct rt_event make_kernel_event(enum rt_kind kind, const struct rt_event *ev)
{
	struct rt_event converted = { .kind = kind, .layer = RT_LAYER_QP, .dev_len = ev->dev_len };

	memcpy(converted.dev, ev->dev, ev->dev_len);
	converted.qp = (struct rt_qp){ .port = ev->recorder.port };
	return converted;
}

static void report_port_event(struct qp_tracker *tracker, struct qp_port *port,
			      const struct rt_event *ev, enum rt_ib_event event, u64 time)
{
	struct rt_event converted = make_kernel_event(RT_IB_PORT_EVENT, ev);

	converted.qp.event = event;
	port->change_time = ev->recorder.window_ns ? time : 0;
	tracker_update_outages(tracker, &converted, time, get_window_start(&ev->recorder, time));
}

static void report_port_down_at_start(struct qp_tracker *tracker, const struct rt_event *ev,
				      u64 time)
{
	struct rt_event converted = make_kernel_event(RT_IB_PORT_EVENT, ev);

	converted.qp.event = RT_IB_EVENT_PORT_ERR;
	tracker_update_outages(tracker, &converted, time, TIME_BEFORE_CAPTURE);
}

static void handle_port(struct qp_tracker *tracker, struct qp_port *port, const struct rt_event *ev,
			u64 time)
{
	const struct rt_recorder *fields = &ev->recorder;

	if (port->state == RT_PORT_NOP && fields->port_state == RT_PORT_DOWN)
		report_port_down_at_start(tracker, ev, time);
	else if (port->state >= RT_PORT_ACTIVE && fields->port_state < RT_PORT_ACTIVE)
		report_port_event(tracker, port, ev, RT_IB_EVENT_PORT_ERR, time);
	else if (port->state < RT_PORT_ACTIVE && fields->port_state >= RT_PORT_ACTIVE)
		report_port_event(tracker, port, ev, RT_IB_EVENT_PORT_ACTIVE, time);
	port->state = fields->port_state;
	port->link_layer = fields->link_layer;
	port->counted_errors = fields->counted_errors;
	port->lid = fields->lid;
	port->lmc = fields->lmc & 7;
}

static void handle_counter(struct qp_tracker *tracker, struct qp_port *port,
			   const struct rt_event *ev, u64 time)
{
	port_add_increase(port, &ev->recorder, time);
	/* The link went down and came back between two polls. */
	if (port->state >= RT_PORT_ACTIVE &&
	    port->change_time < get_window_start(&ev->recorder, time) &&
	    get_counter_type(ev->recorder.counter).role == COUNTER_LINK_DOWN) {
		report_port_event(tracker, port, ev, RT_IB_EVENT_PORT_ERR, time);
		report_port_event(tracker, port, ev, RT_IB_EVENT_PORT_ACTIVE, time);
	}
}

static void handle_gid(struct qp_tracker *tracker, const struct origin *origin,
		       const struct rt_event *ev)
{
	const struct rt_recorder *fields = &ev->recorder;
	struct rt_event converted =
		make_kernel_event(fields->deleted ? RT_IB_GID_DEL : RT_IB_GID_ADD, ev);

	converted.qp.gid_index = fields->gid_index;
	converted.qp.gid_type = fields->gid_type;
	converted.qp.netns = fields->netns;
	converted.qp.attr.netdev_mtu = fields->netdev_mtu;
	memcpy(converted.qp.sgid, fields->gid, sizeof(fields->gid));
	memcpy(converted.qp.netdev, fields->netdev, sizeof(fields->netdev));
	gid_table_update(&tracker->gid_table, origin->time, &converted);
	if (tracker->hooks.event)
		tracker->hooks.event(tracker->ctx, tracker->base.capture, origin, &converted);
	tracker_update_outages(tracker, &converted, origin->time,
			       get_window_start(fields, origin->time));
}

static void handle_error_state(struct qp_tracker *tracker, struct qp_record *record,
			       const struct qp_port *port, u64 time)
{
	struct qp *qp = &record->qp;

	if (record->error_state_time)
		return;
	record->error_state_time = time;
	/* rdma_disconnect() requests that state too, and a normal close enters it on iWARP. */
	if (qp->state < RT_QP_STATE_RTR || qp->state == RT_QP_STATE_NONE ||
	    !tracker_sees_closes(tracker) || port->link_layer == RT_LINK_IWARP ||
	    qp_has_transport_error(qp))
		return;
	qp_set_error(qp, QP_ERROR_STATE, 0, time);
	qp->time.healthy = MAX(qp->time.connect, record->is_listed ? port->scan_time : 0);
}

static void handle_listed_qp(struct qp_tracker *tracker, const struct qp_port *port,
			     const struct rt_event *ev, u64 time)
{
	const struct rt_recorder *fields = &ev->recorder;
	struct qp_record *record = tracker_find_qp(tracker, ev, fields->qp_num);
	bool exists = fields->qp_state != RT_QP_STATE_NONE;
	struct qp *qp;

	if (record && !record->retire_time && !tracker_sees_closes(tracker) && record->is_listed &&
	    (!exists || record->qp.pid != fields->pid))
		tracker_retire_record(tracker, record, time);
	if (record && !exists)
		record->is_listed = false;
	/* The kernel may have filled this row before the event that closed the QP. */
	if (!exists || (record && record->qp.time.close && tracker_sees_closes(tracker)))
		return;
	record = tracker_get_qp(tracker, ev, fields->qp_num, time);
	qp = &record->qp;
	qp->port = fields->port;
	qp->type = fields->qp_type;
	qp->dest_qpn = qp->dest_qpn ?: fields->dest_qpn;
	if (!qp->comm[0]) {
		qp->pid = fields->pid;
		memccpy(qp->comm, fields->owner, '\0', sizeof(qp->comm) - 1);
	}
	if (fields->qp_state == RT_QP_STATE_ERR || fields->qp_state == RT_QP_STATE_SQE) {
		handle_error_state(tracker, record, port, time);
		qp->state = fields->qp_state;
	} else if (qp->state == RT_QP_STATE_NONE || qp->state >= RT_QP_STATE_SQE ||
		   !tracker_sees_closes(tracker)) {
		record->error_state_time = 0;
		qp->state = fields->qp_state;
	}
	record->is_listed = true;
}

static void handle_scan(struct qp_tracker *tracker, struct qp_port *port,
			enum rt_scan_result result, u64 time)
{
	attribute_failures(tracker, port, result, time);
	port->was_truncated |= result == RT_SCAN_TRUNCATED;
	if (result == RT_SCAN_COMPLETE)
		port->scan_time = time;
}

void tracker_handle_recorder_event(struct qp_tracker *tracker, const struct origin *origin,
				   const struct rt_event *ev)
{
	const struct rt_recorder *fields = &ev->recorder;
	u64 time = origin->time;
	struct qp_port *port;

	if (ev->kind == RT_RDMATRACE_POLL) {
		tracker->ports.is_polled = true;
		tracker->ports.timed_out |= fields->timed_out;
		if (!fields->timed_out)
			tracker_release_records(tracker, get_window_start(fields, time));
		return;
	}
	port = ports_get(&tracker->ports, ev);
	if (!port)
		return;
	if (ev->kind == RT_RDMATRACE_PORT)
		handle_port(tracker, port, ev, time);
	else if (ev->kind == RT_RDMATRACE_GID)
		handle_gid(tracker, origin, ev);
	else if (ev->kind == RT_RDMATRACE_COUNTER)
		handle_counter(tracker, port, ev, time);
	else if (ev->kind == RT_RDMATRACE_QP)
		handle_listed_qp(tracker, port, ev, time);
	else
		handle_scan(tracker, port, fields->result, time);
}
