// SPDX-License-Identifier: GPL-2.0-only
/* Builds a struct qp from the events of each QP. */
#include <errno.h>
#include <stdlib.h>

#include "analysis/qp/gid_table.h"
#include "analysis/qp/tracker.h"

#define RETIRED_MAX 131072

static bool was_connected(const struct qp *qp)
{
	if (qp->type != RT_QP_TYPE_RC && qp->type != RT_QP_TYPE_UC &&
	    qp->type != RT_QP_TYPE_XRC_INI && qp->type != RT_QP_TYPE_XRC_TGT)
		return false;
	return qp->time.connect || (qp->predates_capture && qp->state > RT_QP_STATE_INIT);
}

/* The id of a record is its QPN, or this for an unidentified QP that completes to @cq_id. */
static u64 get_unidentified_id(u32 cq_id)
{
	return (cq_id + 1ULL) << 32 | RT_QP_NO_ID;
}

static u64 hash_record(const struct rt_event *ev, u64 id)
{
	return hash_bytes(hash_mix(0, id), ev->dev, ev->dev_len);
}

static struct qp_record *find_record(const struct qp_tracker *tracker, u64 key)
{
	struct qp_record *record =
		hash_entry(hash_find(&tracker->records, key), struct qp_record, node);

	return record && !record->retire_time ? record : NULL;
}

struct qp_record *tracker_find_qp(const struct qp_tracker *tracker, const struct rt_event *ev,
				  u32 qpn)
{
	return hash_entry(hash_find(&tracker->records, hash_record(ev, qpn)), struct qp_record,
			  node);
}

static void remove_record(struct qp_tracker *tracker, struct qp_record *record)
{
	hash_remove(&tracker->records, &record->node);
	tracker_base_remove_record(&tracker->base, &record->list_node);
	free(record);
}

void tracker_finish_qp(struct qp_tracker *tracker, struct qp *qp, u64 now)
{
	bool is_in_error_state = qp->state == RT_QP_STATE_ERR || qp->state == RT_QP_STATE_SQE;

	qp->gap = tracker->base.gaps.count &&
		  gaps_overlap(&tracker->base.gaps, qp->predates_capture ? 0 : qp->time.first, now);
	/* The request for the error state may be among the lost events. */
	if (qp->error && !(qp->error == QP_ERROR_STATE && qp->gap))
		qp->outcome = QP_FAILED;
	else if (!qp->gap && !qp->is_candidate && !is_in_error_state)
		qp->outcome = qp->time.close ? QP_CLOSED : QP_OPEN;
	if (tracker->outages.count && (qp->error || was_connected(qp)))
		qp->outage = outages_find_for_qp(&tracker->outages, qp,
						 qp->time.error ?: qp->time.close ?: now);
	tracker->hooks.done(tracker->ctx, qp);
}

static void finish_record(void *ctx, void *node, u64 now)
{
	struct qp_record *record = node;

	record->qp.time.last = record->retire_time ?: now;
	tracker_finish_qp(ctx, &record->qp, now);
	remove_record(ctx, record);
}

void tracker_release_records(struct qp_tracker *tracker, u64 time)
{
	struct qp_record *record;

	while ((record = STAILQ_FIRST(&tracker->retired)) && record->retire_time <= time) {
		STAILQ_REMOVE_HEAD(&tracker->retired, retired_link);
		tracker->retired_count--;
		tracker->released_time = record->retire_time;
		finish_record(tracker, record, record->retire_time);
	}
}

/* A scan may have run during the call that closes the QP, and so have found the requested state. */
static void close_record(struct qp_record *record, u64 time)
{
	struct qp *qp = &record->qp;

	if (qp->time.close)
		return;
	qp->time.close = time;
	if (qp->error == QP_ERROR_STATE && !record->has_confirmed_error &&
	    time - qp->time.error < CLOSE_DURATION_MAX_NS) {
		qp->error = QP_ERROR_NONE;
		qp->time.error = 0;
	}
}

/* The QP may have failed since the last poll of the counters, so its record waits for the next. */
void tracker_retire_record(struct qp_tracker *tracker, struct qp_record *record, u64 time)
{
	close_record(record, time);
	if (!tracker->base.capture->enabled[RT_RDMATRACE_POLL]) {
		finish_record(tracker, record, time);
		return;
	}
	if (tracker->retired_count >= RETIRED_MAX)
		tracker_release_records(tracker, STAILQ_FIRST(&tracker->retired)->retire_time);
	record->retire_time = time ?: 1;
	STAILQ_INSERT_TAIL(&tracker->retired, record, retired_link);
	tracker->retired_count++;
}

static struct qp_record *create_record(struct qp_tracker *tracker, const struct rt_event *ev,
				       u64 key, u32 qpn, u64 time)
{
	struct qp_record *record = xcalloc(1, sizeof(*record));
	struct qp *qp = &record->qp;

	qp->capture = tracker->base.capture;
	qp->time.first = time;
	qp->qpn = qpn;
	qp->type = QP_TYPE_UNKNOWN;
	qp->gid_type = RT_GID_TYPE_NONE;
	qp->predates_capture = ev->kind != RT_IB_QP_CREATE;
	qp->state = qp->predates_capture ? RT_QP_STATE_NONE : RT_QP_STATE_RESET;
	memcpy(qp->dev, ev->dev, ev->dev_len < QP_DEV_MAX ? ev->dev_len : QP_DEV_MAX - 1);
	hash_add(&tracker->records, &record->node, key);
	tracker_base_add_record(&tracker->base, &record->list_node);
	return record;
}

/* A probe may lack the CQs and the owner. */
static void set_object(struct qp *qp, const struct origin *origin, const struct rt_event *ev)
{
	const struct rt_qp_object *object = &ev->qp.object;

	qp->type = ev->qp.qp_type;
	if (!origin->from_probe || rt_has(ev, qp.object.send_cq_id)) {
		qp->send_cq_id = object->send_cq_id;
		qp->recv_cq_id = object->recv_cq_id;
		qp->has_cq_ids = true;
	}
	if (!origin->from_probe || !qp->comm[0]) {
		qp->pid = object->owner_pid;
		memccpy(qp->comm, object->owner, '\0', sizeof(qp->comm) - 1);
	}
}

static void set_attributes(const struct qp_tracker *tracker, struct qp *qp,
			   const struct rt_qp *fields)
{
	const struct rt_qp_attr *attr = &fields->attr;
	const struct qp_port *port;

	qp->type = fields->qp_type;
	qp->port = fields->port ?: qp->port;
	if (attr->mask & RT_QP_MASK_DEST_QPN)
		qp->dest_qpn = attr->dest_qpn;
	if (attr->mask & RT_QP_MASK_PATH_MTU && attr->path_mtu > 0)
		qp->path_mtu = attr->path_mtu;
	if (attr->mask & RT_QP_MASK_RETRY_CNT) {
		qp->timeout = attr->timeout;
		qp->retry_cnt = attr->retry_cnt;
		qp->rnr_retry = attr->rnr_retry;
		qp->has_retry_limits = true;
	}
	if (!(attr->mask & RT_QP_MASK_AV))
		return;
	port = ports_find(&tracker->ports, qp->dev, qp->port);
	if (port) {
		qp->slid = port->lid;
		qp->lmc = port->lmc;
	}
	qp->dlid = attr->dlid;
	qp->gid_index = fields->gid_index;
	memcpy(qp->dgid, fields->dgid, sizeof(qp->dgid));
	if (is_gid_set(fields->sgid)) {
		qp->gid_type = fields->gid_type;
		qp->netdev_mtu = attr->netdev_mtu;
		memcpy(qp->sgid, fields->sgid, sizeof(qp->sgid));
	}
}

void qp_set_error(struct qp *qp, enum qp_error error, u16 code, u64 time)
{
	if (error <= qp->error || qp->error >= QP_ERROR_COMPLETION)
		return;
	qp->is_candidate &= error == QP_ERROR_MODIFY;
	qp->error = error;
	qp->error_code = code;
	qp->time.error = time;
}

static void handle_modify(struct qp_tracker *tracker, struct qp_record *record,
			  const struct rt_qp *fields, u64 time)
{
	u16 state = fields->attr.state;
	struct qp *qp = &record->qp;

	set_attributes(tracker, qp, fields);
	if (state == RT_QP_STATE_ERR || state == RT_QP_STATE_RESET) {
		close_record(record, time);
		return;
	}
	if (state == RT_QP_STATE_RTR)
		qp->time.connect = time;
	else if (state == RT_QP_STATE_RTS && !qp->time.ready)
		qp->time.ready = time;
	if (state < RT_QP_STATE_NONE)
		qp->state = state;
}

/* Finish the use of a QP that was reset, and return the record of its next use. */
static struct qp_record *restart_record(struct qp_tracker *tracker, struct qp_record *previous,
					const struct rt_event *ev, u64 time)
{
	struct qp_record *record =
		create_record(tracker, ev, previous->node.key, previous->qp.qpn, time);
	struct qp *qp = &record->qp;

	qp->predates_capture = false;
	qp->pid = previous->qp.pid;
	qp->send_cq_id = previous->qp.send_cq_id;
	qp->recv_cq_id = previous->qp.recv_cq_id;
	qp->has_cq_ids = previous->qp.has_cq_ids;
	memcpy(qp->comm, previous->qp.comm, sizeof(qp->comm));
	qp->type = previous->qp.type;
	tracker_retire_record(tracker, previous, time);
	return record;
}

static struct qp_record *get_record(struct qp_tracker *tracker, const struct rt_event *ev, u64 id,
				    u64 time)
{
	u64 key = hash_record(ev, id);
	struct qp_record *record = find_record(tracker, key);

	/* The destruction was lost, or each port has a QP with this number. */
	if (record && ev->kind == RT_IB_QP_CREATE) {
		finish_record(tracker, record, time);
		record = NULL;
	}
	if (record && record->qp.time.close && ev->kind == RT_IB_QP_MODIFY &&
	    ev->qp.attr.state == RT_QP_STATE_INIT)
		return restart_record(tracker, record, ev, time);
	return record ?: create_record(tracker, ev, key, (u32)id, time);
}

struct qp_record *tracker_get_qp(struct qp_tracker *tracker, const struct rt_event *ev, u32 qpn,
				 u64 time)
{
	return get_record(tracker, ev, qpn, time);
}

static void handle_completion(struct qp_tracker *tracker, const struct rt_event *ev, u64 id,
			      struct rt_qp_completion completion, u64 time)
{
	struct qp *qp;

	if (completion.status == RT_WC_SUCCESS || completion.status == RT_WC_WR_FLUSH_ERR)
		return;
	qp = &get_record(tracker, ev, id, time)->qp;
	if (qp->error != QP_ERROR_COMPLETION)
		qp->vendor_err = completion.vendor_err;
	qp_set_error(qp, QP_ERROR_COMPLETION, completion.status, time);
}

static void handle_cq_error(struct qp_tracker *tracker, const struct rt_event *ev, u64 time)
{
	u64 id = get_unidentified_id(ev->qp.cq_id);
	struct qp_record *record = find_record(tracker, hash_record(ev, id));

	if (ev->qp.qpn == RT_QP_NO_ID) {
		get_record(tracker, ev, id, time)->has_private_cq = true;
	} else {
		/* The ib_verbs_completion of the same error came first, and had no QPN. */
		if (record)
			remove_record(tracker, record);
		id = ev->qp.qpn;
	}
	handle_completion(tracker, ev, id, ev->qp.completion, time);
}

/* If @cq_id is a private CQ that had an error, move that error to @qp, its only RC QP. */
static void claim_cq_error(struct qp_tracker *tracker, const struct rt_event *ev, struct qp *qp,
			   u32 cq_id)
{
	struct qp_record *record =
		find_record(tracker, hash_record(ev, get_unidentified_id(cq_id)));

	if (!record || !record->has_private_cq || qp->type != RT_QP_TYPE_RC)
		return;
	if (qp->error != QP_ERROR_COMPLETION)
		qp->vendor_err = record->qp.vendor_err;
	qp_set_error(qp, record->qp.error, record->qp.error_code, record->qp.time.error);
	remove_record(tracker, record);
}

static bool is_error_event(u16 event)
{
	return event != RT_IB_EVENT_COMM_EST && event != RT_IB_EVENT_SQ_DRAINED &&
	       event != RT_IB_EVENT_PATH_MIG && event != RT_IB_EVENT_QP_LAST_WQE_REACHED;
}

void tracker_update_outages(struct qp_tracker *tracker, const struct rt_event *ev, u64 time,
			    u64 window_start)
{
	struct outage *outage = outages_handle_event(&tracker->outages, tracker->base.capture, time,
						     window_start, ev);

	if (outage && tracker->hooks.outage)
		tracker->hooks.outage(tracker->ctx, outage);
}

/* Add to @ev, a modification from a probe, what the saved state of its port shows. */
static void complete_modification(const struct qp_tracker *tracker, struct rt_event *ev)
{
	const struct qp_record *record = find_record(tracker, hash_record(ev, ev->qp.qpn));
	struct rt_qp *call = &ev->qp;
	const struct qp_port *port;

	if (!call->port && record)
		call->port = record->qp.port;
	port = ports_find(&tracker->ports, ev->dev, call->port);
	if (is_gid_set(call->dgid) && rt_has(ev, qp.gid_index))
		gid_table_fill_source(&tracker->gid_table, ev);
	else if (call->err == -EINVAL && rt_has(ev, qp.dgid) && !call->attr.has_grh &&
		 !call->step && port && port->link_layer == RT_LINK_ROCE)
		call->step = RT_QP_STEP_GRH;
}

/* Return @ev, or @copy with members that a probe lacks; NULL for a deleted GID that is unknown. */
static const struct rt_event *complete_event(const struct qp_tracker *tracker,
					     const struct rt_event *ev, struct rt_event *copy)
{
	if (ev->kind == RT_IB_GID_DEL && ev->qp.gid_type == RT_GID_TYPE_NONE) {
		*copy = *ev;
		return gid_table_fill_source(&tracker->gid_table, copy) ? copy : NULL;
	}
	if ((ev->kind != RT_IB_QP_MODIFY && ev->kind != RT_IB_QP_MODIFY_ERR) ||
	    !(ev->qp.attr.mask & RT_QP_MASK_AV) || ev->qp.gid_type != RT_GID_TYPE_NONE ||
	    ev->qp.step == RT_QP_STEP_SGID)
		return ev;
	*copy = *ev;
	complete_modification(tracker, copy);
	return copy;
}

static void handle_kernel_event(struct qp_tracker *tracker, const struct origin *origin,
				const struct rt_event *ev)
{
	const struct rt_qp *fields = &ev->qp;
	struct qp_record *record;
	u64 time = origin->time;

	if (tracker->hooks.event)
		tracker->hooks.event(tracker->ctx, tracker->base.capture, origin, ev);
	switch (ev->kind) {
	case RT_IB_QP_CREATE:
		set_object(&get_record(tracker, ev, fields->qpn, time)->qp, origin, ev);
		break;
	case RT_IB_QP_MODIFY:
		handle_modify(tracker, get_record(tracker, ev, fields->qpn, time), fields, time);
		break;
	case RT_IB_QP_MODIFY_ERR:
		if (fields->qpn == RT_QP_NO_ID)
			break;
		record = get_record(tracker, ev, fields->qpn, time);
		if (!record->qp.time.connect)
			set_attributes(tracker, &record->qp, fields);
		qp_set_error(&record->qp, QP_ERROR_MODIFY, -(u32)fields->err, time);
		break;
	case RT_IB_QP_DESTROY:
		record = get_record(tracker, ev, fields->qpn, time);
		set_object(&record->qp, origin, ev);
		if (record->qp.has_cq_ids) {
			claim_cq_error(tracker, ev, &record->qp, record->qp.send_cq_id);
			claim_cq_error(tracker, ev, &record->qp, record->qp.recv_cq_id);
		}
		tracker_retire_record(tracker, record, time);
		break;
	case RT_IB_QP_EVENT:
		if (is_error_event(fields->event))
			qp_set_error(&get_record(tracker, ev, fields->qpn, time)->qp,
				     QP_ERROR_EVENT, fields->event, time);
		break;
	case RT_IB_CQ_WC_ERR:
		handle_cq_error(tracker, ev, time);
		break;
	case RT_IB_VERBS_COMPLETION:
		handle_completion(
			tracker, ev, get_unidentified_id(ev->verbs.cq_id),
			(struct rt_qp_completion){ ev->verbs.vendor_err, ev->verbs.status }, time);
		break;
	case RT_IB_GID_ADD:
	case RT_IB_GID_DEL:
		gid_table_update(&tracker->gid_table, time, ev);
		tracker_update_outages(tracker, ev, time, 0);
		break;
	case RT_IB_PORT_EVENT:
	case RT_IB_CQ_EVENT:
		tracker_update_outages(tracker, ev, time, 0);
		break;
	default:
		break;
	}
}

static bool is_polled_event(enum rt_kind kind)
{
	return kind == RT_RDMATRACE_PORT || kind == RT_RDMATRACE_GID || kind == RT_RDMATRACE_QP ||
	       kind == RT_RDMATRACE_COUNTER || kind == RT_RDMATRACE_QP_SCAN ||
	       kind == RT_RDMATRACE_POLL;
}

static void handle_event(void *ctx, const struct origin *origin, const struct rt_event *ev)
{
	struct rt_event copy;

	if (is_polled_event(ev->kind)) {
		tracker_handle_recorder_event(ctx, origin, ev);
		return;
	}
	ev = complete_event(ctx, ev, &copy);
	if (ev)
		handle_kernel_event(ctx, origin, ev);
}

static bool accepts_event(void *ctx, const struct capture *capture __attribute__((unused)),
			  enum rt_kind kind)
{
	const struct qp_tracker *tracker = ctx;

	return rt_get_layer(kind) == RT_LAYER_QP || kind == RT_IB_VERBS_COMPLETION ||
	       is_polled_event(kind) || (kind == RT_IB_CM_LISTEN && tracker->hooks.event);
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	struct qp_tracker *tracker = ctx;

	tracker_base_begin_capture(tracker, capture);
	tracker->ports = (struct qp_ports){ .capture = capture };
	tracker->released_time = 0;
}

static void end_capture(void *ctx, const struct capture *capture)
{
	struct qp_tracker *tracker = ctx;

	/* The capture may have been cut between a counter and its scan. */
	ports_for_each(&tracker->ports, port)
		attribute_failures(tracker, port, RT_SCAN_FAILED, capture->last_time);
	STAILQ_INIT(&tracker->retired);
	tracker->retired_count = 0;
	tracker_base_end_capture(tracker, capture);
	if (tracker->hooks.ended)
		tracker->hooks.ended(tracker->ctx, &tracker->ports);
	hash_clear(&tracker->ports.table, free);
	hash_clear(&tracker->gid_table, free);
}

const struct sink qp_tracker_sink = {
	.begin = begin_capture,
	.accepts_event = accepts_event,
	.event = handle_event,
	.loss = tracker_base_handle_loss,
	.end = end_capture,
};

struct qp_tracker *qp_tracker_create(const struct qp_hooks *hooks, void *ctx)
{
	static const struct tracker_ops ops = {
		.record_name = "QPs",
		.max_open_records = 500000,
		.flush_record = finish_record,
	};
	struct qp_tracker *tracker = xcalloc(1, sizeof(*tracker));

	tracker_base_init(&tracker->base, &ops);
	STAILQ_INIT(&tracker->retired);
	tracker->hooks = *hooks;
	tracker->ctx = ctx;
	return tracker;
}

void *qp_tracker_get_context(const struct qp_tracker *tracker)
{
	return tracker->ctx;
}

void qp_tracker_free(struct qp_tracker *tracker)
{
	for (struct counter_rise *rise; (rise = SLIST_FIRST(&tracker->rises)); free(rise)) {
		SLIST_REMOVE_HEAD(&tracker->rises, link);
		free(rise->counters);
	}
	hash_clear(&tracker->records, NULL);
	hash_clear(&tracker->outages, free);
	free(tracker);
}

void qp_tracker_visit_open(const struct qp_tracker *tracker,
			   void (*visit)(void *ctx, const struct qp *qp), void *ctx)
{
	const struct qp_record *record;

	tracker_base_for_each(&tracker->base, record)
		if (!record->retire_time)
			visit(ctx, &record->qp);
}
