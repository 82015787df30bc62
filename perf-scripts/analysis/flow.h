/* SPDX-License-Identifier: GPL-2.0-only */
/* Every event of one connection or pair of QPs, from both endpoints and all layers, in time order. */
#ifndef ANALYSIS_FLOW_H
#define ANALYSIS_FLOW_H

#include "analysis/cm/conn.h"
#include "analysis/filter.h"
#include "analysis/qp/qp.h"

#define FLOW_STEPS_MAX 5000

/* An active endpoint, and a passive one for each of its 16 REQs. */
#define FLOW_ENDPOINTS_MAX 17

enum flow_side {
	FLOW_CLIENT,
	FLOW_SERVER,
	FLOW_SIDES
};

struct flow_selector {
	enum {
		SELECT_FIRST,
		SELECT_FAILED,
		SELECT_SLOWEST,
		SELECT_NUMBER,
		SELECT_ADDRESS
	} type;
	u32 number;   /* a communication ID, a port or a QPN */
	bool qp_only; /* otherwise a QP is selected only if no connection matches */
	struct rt_addr address;
	struct filter filter;
};

/*
 * The members of struct conn that identify an endpoint's events, or that the diagram shows.
 * The endpoint of a selected QP has no @serial, and only the members that struct qp has too.
 */
struct flow_endpoint {
	u64 serial, peer_serial;
	const struct capture *capture;
	u64 first_time, last_time;
	u64 qp_time; /* when @qpn was the number of its QP */
	u64 tid, dreq_tid;
	u32 local_id, remote_id, cm_id, pid, qpn;
	struct rt_addr src, dst;
	enum conn_role role;
	enum conn_outcome outcome;
	enum conn_cause cause;
	bool has_patched_events, has_cm_id, open, gap;
	u8 side; /* enum flow_side */
	char dev[32];
	char comm[16];
};

struct flow_qp {
	struct qp qp;		/* has no capture if the QP is unknown */
	u64 poll_from, poll_to; /* the poll that counted its failure, or 0 */
};

struct flow_step {
	u64 time; /* on the client's clock, if the two can be aligned */
	u32 sequence;
	u32 pid;
	u16 sent_message; /* enum rt_cm_msg, or 0 */
	u8 side;
	char comm[16];
	struct rt_event event;
};

struct flow {
	struct flow_endpoint endpoints[FLOW_ENDPOINTS_MAX];
	size_t endpoint_count;
	struct {
		const struct flow_endpoint *endpoint; /* the last on this side, or NULL */
		const char *name; /* "client" or "server", if the role is known */
		const char *hostname;
		struct flow_qp qp;
		u32 sock_id;		/* of its SMB Direct socket, or 0 */
		bool has_ib_cm_events;	/* of ib_cm or ib_cma, the layer below rdma_cma */
		bool has_handler_event; /* cm_event_handler, which makes cm_event_err redundant */
	} sides[FLOW_SIDES];
	u64 match_count;	 /* of connections, or of QPs */
	bool is_qp;		 /* a QP was selected, not a connection */
	bool has_uncertain_peer; /* that QP's peer may be in the captures, but is not identified */
	struct flow_step *steps;
	size_t step_count;
	u64 omitted_count; /* steps past FLOW_STEPS_MAX */
	bool two_clocks;
	bool uses_wall_clocks; /* for @clock_offset, since no message aligns the two */
	s64 clock_offset; /* with @two_clocks: add to a time of the server to get the client's */
	s64 clock_error;  /* of @clock_offset, in ns; -1 if it has no bound */
};

/* Read @sources, and fill @flow but for its steps.  It has no endpoint if nothing matches. */
enum status flow_select(struct flow *flow, const struct sources *sources,
			const struct flow_selector *selector);

/* Read the captures that hold the endpoints of @flow again, and allocate and fill its steps. */
enum status flow_collect_steps(struct flow *flow, const struct sources *sources);

/* Whether @ev, of the QP layer or the recorder, belongs to @endpoint or to the QP of its side. */
bool flow_matches_qp_event(const struct flow *flow, const struct flow_endpoint *endpoint,
			   const struct origin *origin, const struct rt_event *ev);

/* The enum rt_cm_msg that @ev sends, or 0. */
u16 flow_get_sent_message(const struct rt_event *ev);

/* A short description of @ev.  With @verbose, that of a socket event has all its fields. */
void flow_put_label(struct rt_text *text, const struct rt_event *ev, bool verbose);

/* A port of 0 in @expected matches any. */
static inline bool flow_matches_address(const struct rt_addr *addr, const struct rt_addr *expected)
{
	return addr->family && !memcmp(addr->ip, expected->ip, sizeof(addr->ip)) &&
	       (!expected->port || expected->port == addr->port);
}

static inline bool flow_endpoint_has_addresses(const struct flow_endpoint *endpoint,
					       const struct rt_addr *src, const struct rt_addr *dst)
{
	return src->port == endpoint->src.port && dst->port == endpoint->dst.port &&
	       flow_matches_address(src, &endpoint->src) &&
	       flow_matches_address(dst, &endpoint->dst);
}

/* An event can be traced this long before its endpoint's first, or after its last. */
#define FLOW_MARGIN_NS NSEC_PER_SEC

static inline bool flow_endpoint_spans_time(const struct flow_endpoint *endpoint, u64 time,
					    u64 margin)
{
	return time + margin >= endpoint->first_time &&
	       (endpoint->open || time <= endpoint->last_time + margin);
}

#endif
