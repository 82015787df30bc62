// SPDX-License-Identifier: GPL-2.0-only
/*
 * The first pass of `flow`.  The selected connection is known only at the end, so a summary of
 * each paired endpoint, QP and SMB Direct socket is spooled, and searched then.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/fanout.h"
#include "analysis/flow.h"
#include "analysis/qp/pairing.h"
#include "util/spool.h"

#define SPOOL_HUGE_PAGES 2

enum {
	ENDPOINTS,
	SOCKETS,
	QPS,
	PARTITION_COUNT
};

struct socket_summary {
	const struct capture *capture;
	u64 time;
	struct rt_addr src, dst;
	u32 sock_id;
};

struct search {
	struct flow *flow;
	const struct flow_selector *selector;
	const struct capture *capture;
	struct spool *spool;
	struct conn selected;
	struct flow_qp selected_qp;
	u64 qp_match_count;
};

static bool matches_selector(const struct flow_selector *selector, const struct conn *conn)
{
	u32 number = selector->number;

	if (selector->qp_only || !conn_matches_filter(&selector->filter, conn))
		return false;
	switch (selector->type) {
	case SELECT_FAILED:
		return conn->cause && conn->cause != CAUSE_LOST_EVENTS && !conn_is_smbd_probe(conn);
	case SELECT_NUMBER:
		return conn->local_id == number || conn->remote_id == number ||
		       conn->src.port == number || conn->dst.port == number;
	case SELECT_ADDRESS:
		return flow_matches_address(&conn->src, &selector->address) ||
		       flow_matches_address(&conn->dst, &selector->address);
	default:
		return !conn_is_smbd_probe(conn);
	}
}

static bool is_better_match(const struct search *search, const struct conn *conn)
{
	const struct conn *selected = &search->selected;

	if (!selected->serial)
		return true;
	if (search->selector->type == SELECT_SLOWEST)
		return get_interval(conn->time.request, conn->time.outcome) >
		       get_interval(selected->time.request, selected->time.outcome);
	return conn->serial < selected->serial;
}

static void summarize_endpoint(struct flow_endpoint *endpoint, const struct conn *conn)
{
	*endpoint = (struct flow_endpoint){
		.serial = conn->serial,
		.peer_serial = conn->peer.serial,
		.capture = conn->capture,
		.first_time = conn->time.first,
		.last_time = conn->time.last,
		.qp_time = (conn->role == CONN_PASSIVE ? conn->time.reply : conn->time.request)
				   ?: conn->time.first,
		.qpn = conn->local_qpn,
		.tid = conn->tid,
		.dreq_tid = conn->dreq_tid,
		.local_id = conn->local_id,
		.remote_id = conn->remote_id,
		.cm_id = conn->cm_id,
		.pid = conn->pid,
		.src = conn->src,
		.dst = conn->dst,
		.role = conn->role,
		.outcome = conn->outcome,
		.cause = conn->cause,
		.has_patched_events = conn->has_patched_events,
		.has_cm_id = conn->has_cm_id,
		.open = conn->open,
		.gap = conn->gap,
	};
	memcpy(endpoint->dev, conn->dev, sizeof(endpoint->dev));
	memcpy(endpoint->comm, conn->comm, sizeof(endpoint->comm));
}

static void handle_conn(void *ctx, const struct conn *conn)
{
	struct search *search = ctx;

	if (conn->peer.serial)
		summarize_endpoint(
			spool_append(search->spool, ENDPOINTS, sizeof(struct flow_endpoint)), conn);
	if (!matches_selector(search->selector, conn))
		return;
	search->flow->match_count += conn->role != CONN_PASSIVE || !conn->peer.serial;
	if (is_better_match(search, conn))
		search->selected = *conn;
}

static void summarize_qp(struct flow_endpoint *endpoint, const struct flow_qp *record)
{
	static const enum conn_outcome outcomes[QP_OUTCOMES] = {
		[QP_OPEN] = CONN_ESTABLISHED,
		[QP_CLOSED] = CONN_ESTABLISHED,
		[QP_FAILED] = CONN_FAILED,
	};
	const struct qp *qp = &record->qp;

	*endpoint = (struct flow_endpoint){
		.capture = qp->capture,
		.first_time = qp->predates_capture ? qp->capture->first_time : qp->time.first,
		.last_time = record->qp.time.last,
		.pid = qp->pid,
		.qpn = qp->qpn,
		.src = convert_gid_to_address(qp->sgid),
		.dst = convert_gid_to_address(qp->dgid),
		.outcome = outcomes[qp->outcome],
		.gap = qp->gap,
	};
	memcpy(endpoint->dev, qp->dev, sizeof(endpoint->dev));
	memcpy(endpoint->comm, qp->comm, sizeof(endpoint->comm));
}

static bool matches_qp_selector(const struct flow_selector *selector, const struct flow_qp *record)
{
	struct flow_endpoint end;

	summarize_qp(&end, record);
	if (!filter_matches_row(&selector->filter,
				&(struct filter_row){ end.dev, &end.src, &end.dst, end.pid,
						      end.outcome, end.first_time, end.last_time,
						      end.capture }))
		return false;
	switch (selector->type) {
	case SELECT_FAILED:
		return end.outcome == CONN_FAILED || record->qp.is_candidate;
	case SELECT_NUMBER:
		return end.qpn == selector->number;
	case SELECT_ADDRESS:
		return flow_matches_address(&end.src, &selector->address) ||
		       flow_matches_address(&end.dst, &selector->address);
	default:
		return !qp_is_management(&record->qp);
	}
}

static bool is_better_qp(const struct search *search, const struct qp *qp)
{
	const struct qp *selected = &search->selected_qp.qp;

	if (!selected->capture)
		return true;
	if (search->selector->type == SELECT_SLOWEST)
		return qp_get_setup_time(qp) > qp_get_setup_time(selected);
	if (search->selector->type == SELECT_FAILED && qp->is_candidate != selected->is_candidate)
		return selected->is_candidate;
	if (!have_common_clock(qp->capture, selected->capture))
		return false;
	if (search->selector->type == SELECT_FAILED)
		return get_common_time(qp->capture, qp->time.error) <
		       get_common_time(selected->capture, selected->time.error);
	return get_common_time(qp->capture, qp->time.first) <
	       get_common_time(selected->capture, selected->time.first);
}

static void handle_qp(void *ctx, const struct qp *qp)
{
	struct search *search = ctx;
	struct flow_qp *record = spool_append(search->spool, QPS, sizeof(*record));

	*record = (struct flow_qp){ .qp = *qp };
	if (qp->rise) {
		record->poll_from = qp->rise->from;
		record->poll_to = qp->rise->to;
	}
	if (qp->qpn == RT_QP_NO_ID || !matches_qp_selector(search->selector, record))
		return;
	search->qp_match_count++;
	if (is_better_qp(search, qp))
		search->selected_qp = *record;
}

static void begin_capture(void *ctx, const struct capture *capture)
{
	((struct search *)ctx)->capture = capture;
}

static bool accepts_event(void *ctx __attribute__((unused)),
			  const struct capture *capture __attribute__((unused)), enum rt_kind kind)
{
	return kind == RT_SMBDIRECT_QP;
}

static void summarize_socket(void *ctx, const struct origin *origin, const struct rt_event *ev)
{
	struct search *search = ctx;
	struct socket_summary *socket;

	if (ev->kind != RT_SMBDIRECT_QP)
		return;
	socket = spool_append(search->spool, SOCKETS, sizeof(*socket));
	*socket = (struct socket_summary){ search->capture, origin->time, ev->smbd.src,
					   ev->smbd.dst, ev->smbd.sock_id };
}

/* Add @candidate if it is the selected endpoint, its peer, or another peer of its client. */
static void add_related_endpoint(struct search *search, const struct flow_endpoint *candidate)
{
	const struct conn *selected = &search->selected;
	u64 client = selected->role == CONN_PASSIVE ? selected->peer.serial : selected->serial;
	bool is_selected = candidate->serial == selected->serial;
	bool on_selected_side =
		is_selected || (candidate->role && candidate->role == selected->role);
	struct flow *flow = search->flow;
	struct flow_endpoint *endpoint;

	if (!is_selected && candidate->serial != selected->peer.serial &&
	    (!client || candidate->peer_serial != client))
		return;
	if (flow->endpoint_count == FLOW_ENDPOINTS_MAX)
		return;
	endpoint = &flow->endpoints[flow->endpoint_count++];
	*endpoint = *candidate;
	endpoint->side = on_selected_side == (selected->role == CONN_PASSIVE);
	flow->sides[endpoint->side].endpoint = endpoint;
}

static void find_endpoints(struct search *search)
{
	struct flow_endpoint block[SPOOL_BLOCK_SIZE / sizeof(struct flow_endpoint)];

	if (!search->selected.peer.serial) {
		summarize_endpoint(block, &search->selected);
		add_related_endpoint(search, block);
	}
	while (spool_get_size(search->spool, ENDPOINTS)) {
		size_t count = spool_read(search->spool, ENDPOINTS, block) / sizeof(*block);

		for (size_t i = 0; i < count; i++)
			add_related_endpoint(search, &block[i]);
	}
}

static void match_socket(struct flow *flow, const struct socket_summary *socket)
{
	for (size_t i = 0; i < flow->endpoint_count; i++) {
		const struct flow_endpoint *endpoint = &flow->endpoints[i];

		if (endpoint->capture == socket->capture && !flow->sides[endpoint->side].sock_id &&
		    flow_endpoint_spans_time(endpoint, socket->time, FLOW_MARGIN_NS) &&
		    flow_endpoint_has_addresses(endpoint, &socket->src, &socket->dst))
			flow->sides[endpoint->side].sock_id = socket->sock_id;
	}
}

static void find_sockets(struct search *search)
{
	struct socket_summary block[SPOOL_BLOCK_SIZE / sizeof(struct socket_summary)];

	while (spool_get_size(search->spool, SOCKETS)) {
		size_t count = spool_read(search->spool, SOCKETS, block) / sizeof(*block);

		for (size_t i = 0; i < count; i++)
			match_socket(search->flow, &block[i]);
	}
}

static void match_qp(struct flow *flow, const struct flow_qp *record)
{
	const struct qp *qp = &record->qp;

	for (size_t i = 0; i < flow->endpoint_count; i++) {
		const struct flow_endpoint *endpoint = &flow->endpoints[i];

		if (endpoint->qpn && endpoint->qpn == qp->qpn && endpoint->capture == qp->capture &&
		    !strcmp(endpoint->dev, qp->dev) && endpoint->qp_time <= record->qp.time.last &&
		    (qp->predates_capture || qp->time.first <= endpoint->qp_time))
			flow->sides[endpoint->side].qp = *record;
	}
}

static void find_connection_qps(struct search *search)
{
	struct flow_qp block[SPOOL_BLOCK_SIZE / sizeof(struct flow_qp)];

	while (spool_get_size(search->spool, QPS)) {
		size_t count = spool_read(search->spool, QPS, block) / sizeof(*block);

		for (size_t i = 0; i < count; i++)
			match_qp(search->flow, &block[i]);
	}
}

static void add_qp_endpoint(struct flow *flow, enum flow_side side, const struct flow_qp *record)
{
	struct flow_endpoint *endpoint = &flow->endpoints[flow->endpoint_count++];

	summarize_qp(endpoint, record);
	endpoint->side = side;
	flow->sides[side].endpoint = endpoint;
	flow->sides[side].qp = *record;
}

static bool is_same_qp(const struct qp *a, const struct qp *b)
{
	return a->capture == b->capture && a->qpn == b->qpn && a->time.first == b->time.first &&
	       !strcmp(a->dev, b->dev);
}

/* Add the selected QP, and its peer among the QPs that name it or that it names. */
static void find_qp_endpoints(struct search *search)
{
	struct flow_qp block[SPOOL_BLOCK_SIZE / sizeof(struct flow_qp)], *candidates = NULL;
	const struct qp *selected = &search->selected_qp.qp;
	struct qp_failure pair = { .qp = selected };
	struct flow *flow = search->flow;
	struct qp_store store = { .capacity = QP_STORE_MAX };
	size_t candidate_count = 0;

	while (spool_get_size(search->spool, QPS)) {
		size_t count = spool_read(search->spool, QPS, block) / sizeof(*block);

		for (size_t i = 0; i < count; i++) {
			if (!qp_has_destination(selected, &block[i].qp) &&
			    !qp_has_destination(&block[i].qp, selected))
				continue;
			if (powerof2(candidate_count))
				candidates = xreallocarray(candidates, 2 * candidate_count + 1,
							   sizeof(*candidates));
			candidates[candidate_count++] = block[i];
			qp_store_add(&store, &block[i].qp);
		}
	}
	qp_find_peer(&pair, &store);
	add_qp_endpoint(flow, FLOW_CLIENT, &search->selected_qp);
	for (size_t i = 0; pair.peer && i < candidate_count; i++) {
		if (is_same_qp(&candidates[i].qp, pair.peer)) {
			add_qp_endpoint(flow, FLOW_SERVER, &candidates[i]);
			break;
		}
	}
	flow->is_qp = true;
	flow->match_count = search->qp_match_count;
	flow->has_uncertain_peer = pair.match == PEER_UNCERTAIN || !qp_can_be_paired(selected);
	qp_store_free(&store);
	free(candidates);
}

static void describe_sides(struct flow *flow, const struct conn_tracker *tracker, bool has_roles)
{
	const struct capture *reference[FLOW_SIDES] = {}, *client, *server;
	u64 error[FLOW_SIDES] = {};
	s64 offset[FLOW_SIDES] = {};

	flow->sides[FLOW_CLIENT].name = has_roles ? "client" : "local";
	flow->sides[FLOW_SERVER].name = has_roles ? "server" : "peer";
	for (enum flow_side side = 0; side < FLOW_SIDES; side++) {
		const struct flow_endpoint *endpoint = flow->sides[side].endpoint;

		if (!endpoint)
			continue;
		flow->sides[side].hostname = conn_tracker_get_hostname(tracker, endpoint->capture);
		reference[side] = conn_tracker_get_clock(tracker, endpoint->capture, &offset[side],
							 &error[side]);
	}
	if (!reference[FLOW_CLIENT] || !reference[FLOW_SERVER])
		return;
	flow->two_clocks = flow->sides[FLOW_CLIENT].endpoint->capture !=
			   flow->sides[FLOW_SERVER].endpoint->capture;
	flow->clock_offset = (s64)((u64)offset[FLOW_SERVER] - offset[FLOW_CLIENT]);
	flow->clock_error = reference[FLOW_CLIENT] == reference[FLOW_SERVER]
				    ? (s64)(error[FLOW_CLIENT] + error[FLOW_SERVER])
				    : -1;
	client = flow->sides[FLOW_CLIENT].endpoint->capture;
	server = flow->sides[FLOW_SERVER].endpoint->capture;
	flow->uses_wall_clocks =
		flow->is_qp && flow->clock_error < 0 && have_common_clock(client, server);
	if (flow->uses_wall_clocks)
		flow->clock_offset = (s64)qp_get_clock_offset(&flow->sides[FLOW_CLIENT].qp.qp,
							      &flow->sides[FLOW_SERVER].qp.qp);
}

enum status flow_select(struct flow *flow, const struct sources *sources,
			const struct flow_selector *selector)
{
	static const struct sink socket_sink = {
		.begin = begin_capture,
		.accepts_event = accepts_event,
		.event = summarize_socket,
	};
	const struct conn_hooks hooks = { .done = handle_conn, .pair = sources->count > 1 };
	struct search search = { flow, selector,
				 .spool = spool_create(PARTITION_COUNT, SPOOL_HUGE_PAGES) };
	struct conn_tracker *tracker = conn_tracker_create(&hooks, &search);
	struct qp_tracker *qp_tracker =
		qp_tracker_create(&(struct qp_hooks){ .done = handle_qp }, &search);
	struct fanout fanout = {};
	enum status status;

	fanout_add(&fanout, &conn_tracker_sink, tracker);
	fanout_add(&fanout, &qp_tracker_sink, qp_tracker);
	fanout_add(&fanout, &socket_sink, &search);
	status = read_captures(sources, &fanout_sink, &fanout);
	conn_tracker_finish(tracker);
	if (search.selected.serial) {
		find_endpoints(&search);
		find_sockets(&search);
		find_connection_qps(&search);
	} else if (search.selected_qp.qp.capture) {
		find_qp_endpoints(&search);
	}
	describe_sides(flow, tracker, search.selected.role);
	qp_tracker_free(qp_tracker);
	conn_tracker_free(tracker);
	spool_free(search.spool);
	return status;
}
