// SPDX-License-Identifier: GPL-2.0-only
/* The second pass of `flow`: collect the events that have the keys of the selected endpoints. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/flow.h"

struct collector {
	struct flow *flow;
	const struct capture *capture;
};

static bool has_cm_id(const struct flow_endpoint *endpoint, u32 cm_id, const struct rt_addr *src,
		      const struct rt_addr *dst)
{
	return endpoint->has_cm_id && cm_id == endpoint->cm_id &&
	       flow_endpoint_has_addresses(endpoint, src, dst);
}

static bool belongs_to_endpoint(const struct flow *flow, const struct flow_endpoint *endpoint,
				const struct origin *origin, const struct rt_event *ev)
{
	u32 sock_id = flow->sides[endpoint->side].sock_id;
	u64 time = origin->time;

	switch (ev->layer) {
	case RT_LAYER_CM:
		if (ev->cm.local_id ? ev->cm.local_id != endpoint->local_id
				    : endpoint->role != CONN_PASSIVE || !endpoint->remote_id ||
					      ev->cm.remote_id != endpoint->remote_id)
			return false;
		return flow_endpoint_spans_time(endpoint, time, FLOW_MARGIN_NS) &&
		       !(endpoint->has_patched_events &&
			 rt_get_system(ev->kind) == RT_SYSTEM_IB_CMA);
	case RT_LAYER_CMA:
		return has_cm_id(endpoint, ev->cma.cm_id, &ev->cma.src, &ev->cma.dst) &&
		       flow_endpoint_spans_time(endpoint, time, 0);
	case RT_LAYER_MAD:
		return (ev->mad.tid == endpoint->tid || ev->mad.tid == endpoint->dreq_tid) &&
		       ev->mad.tid && ev->mad.mgmt_class == RT_CLASS_CM &&
		       !strncmp(endpoint->dev, ev->dev, sizeof(endpoint->dev) - 1) &&
		       flow_endpoint_spans_time(endpoint, time, FLOW_MARGIN_NS);
	case RT_LAYER_SMBD:
		return sock_id && ev->smbd.sock_id == sock_id;
	case RT_LAYER_CIFS:
		return sock_id && ev->cifs.sock_id == sock_id;
	case RT_LAYER_QP:
		return flow_matches_qp_event(flow, endpoint, origin, ev);
	case RT_LAYER_RECORDER:
		if (ev->kind != RT_RDMATRACE_CM_ID)
			return flow_matches_qp_event(flow, endpoint, origin, ev);
		return has_cm_id(endpoint, ev->recorder.cm_id, &ev->recorder.src,
				 &ev->recorder.dst);
	default:
		return false;
	}
}

static void add_step(const struct collector *collector, enum flow_side side,
		     const struct origin *origin, const struct rt_event *ev)
{
	const char *comm = capture_get_comm(collector->capture, origin->tid);
	struct flow *flow = collector->flow;
	struct flow_step *step;

	if (flow->step_count == FLOW_STEPS_MAX) {
		flow->omitted_count++;
		return;
	}
	step = &flow->steps[flow->step_count];
	*step = (struct flow_step){
		.time = origin->time, .pid = origin->pid, .side = side, .event = *ev
	};
	step->sequence = flow->step_count++;
	memcpy(step->comm, comm, strnlen(comm, sizeof(step->comm) - 1));
	flow->sides[side].has_ib_cm_events |= ev->layer == RT_LAYER_CM;
	flow->sides[side].has_handler_event |= ev->kind == RT_CM_EVENT_HANDLER;
}

static void collect_event(void *ctx, const struct origin *origin, const struct rt_event *ev)
{
	const struct collector *collector = ctx;
	const struct flow *flow = collector->flow;

	for (size_t i = 0; i < flow->endpoint_count; i++) {
		const struct flow_endpoint *endpoint = &flow->endpoints[i];

		if (endpoint->capture->index == collector->capture->index &&
		    belongs_to_endpoint(flow, endpoint, origin, ev)) {
			add_step(collector, endpoint->side, origin, ev);
			return;
		}
	}
}

static bool has_socket(const struct flow *flow)
{
	return flow->sides[FLOW_CLIENT].sock_id || flow->sides[FLOW_SERVER].sock_id;
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	struct collector *collector = ctx;
	const struct flow *flow = collector->flow;
	u64 from = UINT64_MAX, until = 0;

	collector->capture = capture;
	for (size_t i = 0; i < flow->endpoint_count; i++) {
		const struct flow_endpoint *endpoint = &flow->endpoints[i];
		const struct flow_qp *record = &flow->sides[endpoint->side].qp;

		if (endpoint->capture->index != capture->index)
			continue;
		if (record->qp.capture) {
			from = MIN(from, record->qp.time.first);
			until = MAX(until, MAX(record->qp.time.last, record->poll_to));
		}
		from = MIN(from, MAX(endpoint->first_time, FLOW_MARGIN_NS) - FLOW_MARGIN_NS);
		until = MAX(until,
			    endpoint->open ? UINT64_MAX : endpoint->last_time + FLOW_MARGIN_NS);
	}
	/* A socket's events are not limited to its connection's lifetime. */
	if (!has_socket(flow))
		capture_set_time_range(capture, from, until);
}

static bool accepts_event(void *ctx, const struct capture *capture __attribute__((unused)),
			  enum rt_kind kind)
{
	enum rt_layer layer = rt_get_layer(kind);

	if (layer == RT_LAYER_SMBD || layer == RT_LAYER_CIFS)
		return has_socket(((struct collector *)ctx)->flow);
	return layer == RT_LAYER_CM || layer == RT_LAYER_CMA || layer == RT_LAYER_MAD ||
	       layer == RT_LAYER_QP || layer == RT_LAYER_RECORDER;
}

/* When @side first sent @msg, or else first received it.  0 if it did not. */
static u64 find_message_time(const struct flow *flow, enum flow_side side, u16 msg, bool sent)
{
	for (const struct flow_step *step = flow->steps; step < flow->steps + flow->step_count;
	     step++) {
		u16 received = step->event.kind == RT_IB_CM_RECV ? step->event.cm.msg : 0;

		if (step->side == side && msg == (sent ? step->sent_message : received))
			return step->time;
	}
	return 0;
}

/* Put the server's steps on the client's clock, such that no message arrives before it is sent. */
static void align_clocks(struct flow *flow)
{
	s64 offset = flow->clock_offset;

	if (flow->clock_error < 0 && !flow->uses_wall_clocks)
		offset = (s64)(flow->sides[FLOW_CLIENT].endpoint->first_time -
			       flow->sides[FLOW_SERVER].endpoint->first_time);
	for (unsigned int msg = RT_MSG_REQ; msg <= RT_MSG_APR; msg++) {
		u64 sent = find_message_time(flow, FLOW_CLIENT, msg, true);
		u64 received = find_message_time(flow, FLOW_SERVER, msg, false);

		if (sent && received && offset <= (s64)(sent - received))
			offset = (s64)(sent - received + 1);
		sent = find_message_time(flow, FLOW_SERVER, msg, true);
		received = find_message_time(flow, FLOW_CLIENT, msg, false);
		if (sent && received && offset >= (s64)(received - sent))
			offset = (s64)(received - sent - 1);
	}
	for (size_t i = 0; i < flow->step_count; i++)
		if (flow->steps[i].side == FLOW_SERVER)
			flow->steps[i].time += offset;
}

static int compare_steps(const void *left, const void *right)
{
	const struct flow_step *a = left, *b = right;

	if (a->time != b->time)
		return (s64)(a->time - b->time) < 0 ? -1 : 1;
	return a->sequence < b->sequence ? -1 : 1;
}

static bool has_endpoint_in_capture(const struct flow *flow, unsigned int index)
{
	for (size_t i = 0; i < flow->endpoint_count; i++)
		if (flow->endpoints[i].capture->index == index)
			return true;
	return false;
}

enum status flow_collect_steps(struct flow *flow, const struct sources *sources)
{
	static const struct sink sink = {
		.begin = begin_capture,
		.accepts_event = accepts_event,
		.event = collect_event,
		.quiet = true,
	};
	struct collector collector = { .flow = flow };
	enum status status = STATUS_OK;

	flow->steps = xcalloc(FLOW_STEPS_MAX, sizeof(*flow->steps));
	for (unsigned int i = 0; i < sources->count; i++)
		if (has_endpoint_in_capture(flow, i))
			status = get_worst_status(status,
						  read_capture(sources, i, &sink, &collector));

	/* rdma_cma also traces each send, so use its events only where the IB CM's are missing. */
	for (struct flow_step *step = flow->steps; step < flow->steps + flow->step_count; step++)
		if (step->event.layer == RT_LAYER_CM || !flow->sides[step->side].has_ib_cm_events)
			step->sent_message = flow_get_sent_message(&step->event);
	if (flow->two_clocks)
		align_clocks(flow);
	qsort(flow->steps, flow->step_count, sizeof(*flow->steps), compare_steps);
	return status;
}
