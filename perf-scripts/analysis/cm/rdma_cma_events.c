// SPDX-License-Identifier: GPL-2.0-only
/*
 * The rdma_cma events.  They add addresses to an ib_cm record, and are all that there
 * is of iWARP and most of what a stock kernel has.  cm.id repeats on each device, so a
 * record is known by cm.id and both addresses.
 */
#include <errno.h>
#include <string.h>

#include "analysis/cm/tracker.h"
#include "analysis/hosts.h"

/* More IDs than this with the same two addresses means that their destruction was not traced. */
#define SAME_ADDRESS_IDS_MAX 32

static struct endpoint *find_endpoint(const struct conn_tracker *tracker, const struct rt_cma *cma)
{
	struct hash_node *node;

	for (node = hash_find(&tracker->by_addr, get_address_key(cma)); node;
	     node = hash_find_older(node)) {
		struct endpoint *endpoint = hash_entry(node, struct endpoint, by_addr);

		if (endpoint->conn.cm_id == cma->cm_id)
			return endpoint;
	}
	return NULL;
}

static void set_addresses(struct conn_tracker *tracker, struct endpoint *endpoint,
			  const struct rt_cma *cma)
{
	u64 key = get_address_key(cma);
	struct hash_node *node;

	endpoint_unhash_address(tracker, endpoint);
	node = hash_find(&tracker->by_addr, key);
	for (unsigned int count = 1; node && count < SAME_ADDRESS_IDS_MAX; count++)
		node = hash_find_older(node);
	if (node)
		endpoint_unhash_address(tracker, hash_entry(node, struct endpoint, by_addr));

	endpoint->conn.cm_id = cma->cm_id;
	endpoint->conn.has_cm_id = true;
	endpoint->conn.src = cma->src;
	endpoint->conn.dst = cma->dst;
	endpoint->has_addr = true;
	hash_add(&tracker->by_addr, &endpoint->by_addr, key);
}

/* Distinct from each communication ID, with which it shares a table. */
static u64 get_cm_id_key(u32 cm_id, const struct rt_addr *src, const struct rt_addr *dst)
{
	return hash_address_ip(hash_address_ip(hash_mix(0, cm_id), src), dst) | 1ULL << 63;
}

/**
 * find_remapped() - find the iWARP client whose ports the port mapper, iwpmd, has changed
 * @tracker: the tracker
 * @cma: the connect reply, the first event with the mapped ports
 *
 * The index by cm.id is built only here, so it costs nothing without iwpmd.
 *
 * Return: the endpoint, which keeps the application's ports but is now hashed by @cma's; or NULL.
 */
static struct endpoint *find_remapped(struct conn_tracker *tracker, const struct rt_cma *cma)
{
	struct endpoint *endpoint;

	TAILQ_FOREACH_REVERSE(endpoint, &tracker->open, endpoint_list, link) {
		const struct conn *conn = &endpoint->conn;

		if (conn->serial <= tracker->cm_id_key_serial)
			break;
		if (endpoint->ib || conn->role != CONN_ACTIVE || conn->outcome)
			continue;
		endpoint->has_cm_id_key = true;
		hash_add(&tracker->by_id, &endpoint->by_id,
			 get_cm_id_key(conn->cm_id, &conn->src, &conn->dst));
	}
	tracker->cm_id_key_serial = tracker->serial;

	endpoint = hash_entry(
		hash_find(&tracker->by_id, get_cm_id_key(cma->cm_id, &cma->src, &cma->dst)),
		struct endpoint, by_id);
	if (!endpoint || endpoint->ib || endpoint->conn.outcome)
		return NULL;
	endpoint_unhash_address(tracker, endpoint);
	endpoint->has_addr = true;
	hash_add(&tracker->by_addr, &endpoint->by_addr, get_address_key(cma));
	return endpoint;
}

static struct endpoint *create_endpoint(struct conn_tracker *tracker, const struct task *task,
					const struct rt_cma *cma, enum conn_role role)
{
	struct endpoint *endpoint = endpoint_create(tracker);
	const char *dev = task->dev;

	set_addresses(tracker, endpoint, cma);
	endpoint->conn.role = role;
	endpoint->predates_capture = role == CONN_ROLE_UNKNOWN;
	if (task->kind != RT_CM_ID_ATTACH || endpoint->predates_capture)
		dev = hosts_find_device(tracker->hosts, &cma->src);
	if (dev)
		endpoint_set_device(endpoint, dev);
	if (endpoint->predates_capture)
		snapshot_apply(tracker, endpoint);
	return endpoint;
}

/* Return a record for a new ID.  If @old exists, its cm_id_destroy event was lost. */
static struct endpoint *restart_endpoint(struct conn_tracker *tracker, const struct task *task,
					 struct endpoint *old, const struct rt_cma *cma,
					 enum conn_role role)
{
	if (old)
		endpoint_retire(tracker, old);
	return create_endpoint(tracker, task, cma, role);
}

static void handle_link(struct conn_tracker *tracker, struct endpoint *cma_endpoint,
			const struct rt_event *ev)
{
	struct endpoint *endpoint = endpoint_find_by_id(tracker, ev->cma.local_id);

	if (cma_endpoint && cma_endpoint->has_id && cma_endpoint != endpoint) {
		endpoint_unhash_address(tracker, cma_endpoint);
		cma_endpoint = NULL;
	}
	if (!endpoint) {
		endpoint = cma_endpoint ?: endpoint_create(tracker);
		endpoint_set_id(tracker, endpoint, ev->cma.local_id);
	} else if (cma_endpoint && cma_endpoint != endpoint) {
		endpoint->conn.time.first = cma_endpoint->conn.time.first;
		endpoint->conn.time.addr = cma_endpoint->conn.time.addr;
		endpoint->conn.time.route = cma_endpoint->conn.time.route;
		endpoint_discard(tracker, cma_endpoint);
	}
	endpoint->conn.has_patched_events = true;
	endpoint_set_device(endpoint, ev->dev);
	if (endpoint != cma_endpoint)
		set_addresses(tracker, endpoint, &ev->cma);
}

static struct endpoint *handle_request(struct conn_tracker *tracker, const struct task *task,
				       struct endpoint *endpoint, const struct rt_cma *cma)
{
	struct hash_node *node;

	endpoint = restart_endpoint(tracker, task, endpoint, cma, CONN_PASSIVE);
	endpoint->ib =
		task->ib && (task->kind == RT_CM_REQ_HANDLER || task->kind == RT_CM_ID_ATTACH);
	endpoint->iwarp = !task->ib && task->kind == RT_CM_ID_ATTACH;
	endpoint->conn.time.request = tracker->now;
	endpoint->conn.sidr = endpoint->ib && task->sidr;
	if (endpoint->ib)
		endpoint_set_state(tracker, endpoint, RT_CM_REQ_RCVD);

	node = hash_find(&tracker->by_addr, hash_address_pair(&cma->dst, &cma->src));
	for (; node; node = hash_find_older(node)) {
		struct endpoint *active = hash_entry(node, struct endpoint, by_addr);

		if (active->conn.role == CONN_ACTIVE && !active->conn.outcome &&
		    !active->conn.has_patched_events) {
			endpoint_set_local_peer(endpoint, active);
			break;
		}
	}
	return endpoint;
}

static void set_local_failure(struct conn_tracker *tracker, struct endpoint *endpoint,
			      enum conn_cause cause, s32 err)
{
	if (endpoint_set_cause(tracker, endpoint, cause))
		endpoint->conn.err = err;
	endpoint_set_outcome(tracker, endpoint, CONN_FAILED);
}

/* @send_error is the record of the icm_mad_send_err that came just before, if one did. */
static void handle_timeout(struct conn_tracker *tracker, struct endpoint *endpoint,
			   struct endpoint *send_error, enum rt_cm_state state)
{
	if (send_error) {
		endpoint->ib = true;
		endpoint->conn.state = send_error->conn.state;
		endpoint->conn.detail = send_error->conn.detail;
		endpoint_discard(tracker, send_error);
		endpoint_apply_failed_completion(tracker, endpoint);
	} else {
		endpoint_apply_timeout(tracker, endpoint, state);
	}
	endpoint_set_state(tracker, endpoint,
			   endpoint->conn.time.closed ? RT_CM_TIMEWAIT : RT_CM_IDLE);
}

static void handle_disconnected(struct conn_tracker *tracker, struct endpoint *endpoint, s32 status)
{
	struct conn *conn = &endpoint->conn;

	if (!conn->initiator && is_recorded(tracker, RT_CM_DISCONNECT) && endpoint->ib)
		conn->initiator = CONN_INITIATOR_PEER;
	if (conn->time.disconnect || !endpoint->ib)
		set_time_once(&conn->time.closed, tracker->now);
	if (!conn->cause)
		conn->err = status; /* an iWARP driver's reason for an abortive close */
	if (!endpoint->ib) {
		conn->state = CONN_NO_STATE;
		return;
	}
	endpoint->awaits_drep = false;
	endpoint_set_disconnect(tracker, endpoint, CONN_INITIATOR_UNKNOWN);
	if (!conn->outcome && conn->state == RT_CM_REP_SENT) {
		endpoint->inferred = true;
		endpoint_set_cause(tracker, endpoint, CAUSE_EARLY_DISCONNECT);
		endpoint_set_outcome(tracker, endpoint, CONN_ABANDONED);
	}
	endpoint_set_state(tracker, endpoint, conn->time.closed ? RT_CM_TIMEWAIT : RT_CM_DREQ_RCVD);
}

static void handle_rejected(struct conn_tracker *tracker, struct endpoint *endpoint, s32 status)
{
	s64 delay = get_interval(endpoint->conn.time.route, tracker->now);

	if (status > 0) {
		endpoint->ib = true;
		if (!endpoint->conn.issuer)
			endpoint_apply_reject(tracker, endpoint, CONN_BY_PEER, status);
		endpoint_set_state(tracker, endpoint, RT_CM_IDLE);
		return;
	}
	endpoint->predates_capture = false;
	endpoint->conn.role = CONN_ACTIVE;
	endpoint->conn.issuer = CONN_BY_PEER;
	/* A reset that comes at once is the peer's.  A late one may be the driver's own timeout. */
	endpoint->inferred = status == -ECONNRESET && delay < 0;
	if (endpoint_set_cause(tracker, endpoint,
			       status == -ECONNRESET && delay >= (s64)CONN_OVERDUE_NS
				       ? CAUSE_IWARP_RESET
				       : CAUSE_IWARP_REFUSED))
		endpoint->conn.err = status;
	endpoint_set_outcome(tracker, endpoint, CONN_REJECTED);
}

/* Apply an rdma_cm event to an endpoint that has no ib_cm events. */
static void handle_consumer_event(struct conn_tracker *tracker, const struct task *task,
				  struct endpoint *endpoint, const struct rt_cma *cma)
{
	struct endpoint *send_error = task_get_endpoint(task, RT_ICM_MAD_SEND_ERR);
	struct conn *conn = &endpoint->conn;

	switch (cma->event) {
	case RT_EV_CONNECT_RESPONSE:
		endpoint->ib = true;
		conn->role = CONN_ACTIVE;
		set_time_once(&conn->time.reply, tracker->now);
		endpoint_set_state(tracker, endpoint, RT_CM_REP_RCVD);
		break;
	case RT_EV_ESTABLISHED:
		if (conn->sidr)
			endpoint_apply_sidr_reply(tracker, endpoint, CONN_BY_PEER, RT_SIDR_SUCCESS);
		endpoint_set_state(tracker, endpoint, conn->sidr ? RT_CM_IDLE : RT_CM_ESTABLISHED);
		endpoint_set_outcome(tracker, endpoint, CONN_ESTABLISHED);
		break;
	case RT_EV_REJECTED:
		handle_rejected(tracker, endpoint, cma->status);
		break;
	case RT_EV_UNREACHABLE:
		endpoint->ib |= cma->status > 0;
		if (cma->status > 0)
			endpoint_apply_sidr_reply(tracker, endpoint, CONN_BY_PEER, cma->status);
		else
			handle_timeout(tracker, endpoint, send_error, conn->state);
		break;
	case RT_EV_DISCONNECTED:
		if (send_error || (endpoint->ib && cma->status == -ETIMEDOUT))
			handle_timeout(tracker, endpoint, send_error, RT_CM_DREQ_SENT);
		else
			handle_disconnected(tracker, endpoint, cma->status);
		break;
	default:
		break;
	}
}

static struct endpoint *handle_rdma_cm_event(struct conn_tracker *tracker, const struct task *task,
					     struct endpoint *endpoint, const struct rt_cma *cma)
{
	switch (cma->event) {
	case RT_EV_ADDR_RESOLVED:
		endpoint = restart_endpoint(tracker, task, endpoint, cma, CONN_ACTIVE);
		endpoint->conn.time.addr = tracker->now;
		return endpoint;
	case RT_EV_ROUTE_RESOLVED:
		endpoint = endpoint ?: create_endpoint(tracker, task, cma, CONN_ACTIVE);
		endpoint->conn.time.route = tracker->now;
		return endpoint;
	case RT_EV_ADDR_ERROR:
	case RT_EV_ROUTE_ERROR:
		if (!endpoint || endpoint->conn.outcome == CONN_FAILED)
			endpoint = restart_endpoint(tracker, task, endpoint, cma, CONN_ACTIVE);
		set_local_failure(tracker, endpoint,
				  cma->event == RT_EV_ADDR_ERROR ? CAUSE_ADDR_ERROR
								 : CAUSE_ROUTE_ERROR,
				  cma->status);
		endpoint->conn.time.last = tracker->now;
		/* Without its record, the ID's destruction would count as a second failure. */
		if (endpoint->conn.time.request ||
		    (!conn_has_ip(&cma->src) && is_recorded(tracker, RT_CM_ID_DESTROY)))
			return endpoint;
		endpoint_retire(tracker, endpoint);
		return NULL;
	case RT_EV_CONNECT_REQUEST:
		/* A wildcard listener repeats the event under its own ID, with no peer. */
		if (!cma->dst.port && cma->dst.family != RT_AF_IB)
			return NULL;
		return endpoint && endpoint->conn.has_patched_events
			       ? endpoint
			       : handle_request(tracker, task, endpoint, cma);
	case RT_EV_CONNECT_ERROR:
		endpoint = endpoint ?: find_remapped(tracker, cma) ?: create_endpoint(tracker, task, cma, CONN_ACTIVE);
		/* cma_rep_recv() could not ready the QP, and sent the REJ in the consumer's name. */
		if (endpoint->conn.cause == CAUSE_APP_REFUSED)
			endpoint->conn.cause = CAUSE_NONE;
		set_local_failure(tracker, endpoint,
				  cma->status == -EHOSTUNREACH || cma->status == -ENETUNREACH
					  ? CAUSE_UNREACHABLE
					  : CAUSE_CONNECT_ERROR,
				  cma->status);
		return endpoint;
	case RT_EV_DEVICE_REMOVAL:
		/* An unknown ID with a peer is a connection that predates the capture. */
		if (!endpoint && cma->dst.port)
			endpoint = create_endpoint(tracker, task, cma, CONN_ROLE_UNKNOWN);
		if (!endpoint || endpoint->conn.time.disconnect)
			return endpoint;
		endpoint_set_cause(tracker, endpoint, CAUSE_DEVICE_REMOVED);
		if (!endpoint->conn.outcome && !endpoint->predates_capture) {
			endpoint->inferred = true;
			endpoint_set_outcome(tracker, endpoint, CONN_FAILED);
		}
		return endpoint;
	case RT_EV_ESTABLISHED:
	case RT_EV_REJECTED:
	case RT_EV_UNREACHABLE:
		endpoint = endpoint ?: find_remapped(tracker, cma);
		/* fall through */
	case RT_EV_CONNECT_RESPONSE:
	case RT_EV_DISCONNECTED:
		endpoint = endpoint ?: create_endpoint(tracker, task, cma, CONN_ROLE_UNKNOWN);
		if (!endpoint->conn.has_patched_events)
			handle_consumer_event(tracker, task, endpoint, cma);
		return endpoint;
	default:
		return endpoint;
	}
}

/* The cause for an rdma_cm event that handle_rdma_cm_event() has no failure for, or CAUSE_NONE. */
static enum conn_cause get_other_event_cause(const struct rt_cma *cma)
{
	switch (cma->event) {
	case RT_EV_ADDR_CHANGE:
		return CAUSE_ADDR_CHANGE;
	case RT_EV_MULTICAST_ERROR:
		return CAUSE_MULTICAST_ERROR;
	case RT_EV_ADDR_ERROR:
	case RT_EV_ROUTE_ERROR:
	case RT_EV_CONNECT_ERROR:
	case RT_EV_UNREACHABLE:
	case RT_EV_REJECTED:
	case RT_EV_DISCONNECTED:
	case RT_EV_USER: /* the application chooses the status of these two */
	case RT_EV_INTERNAL:
		return CAUSE_NONE;
	default:
		return cma->status || cma->event == RT_EV_ADDRINFO_ERROR ||
				       cma->event > RT_EV_INTERNAL
			       ? CAUSE_UNEXPECTED_EVENT
			       : CAUSE_NONE;
	}
}

static struct endpoint *handle_other_event(struct conn_tracker *tracker, const struct task *task,
					   struct endpoint *endpoint, const struct rt_cma *cma)
{
	enum conn_cause cause = get_other_event_cause(cma);

	if (!cause)
		return endpoint;
	endpoint = endpoint ?: create_endpoint(tracker, task, cma, CONN_ROLE_UNKNOWN);
	if (endpoint_set_cause(tracker, endpoint, cause)) {
		endpoint->conn.detail = cma->event;
		endpoint->conn.err = cma->status;
	}
	return endpoint;
}

/* rdma_resolve_addr() binds to the wildcard, and reports no event if it then finds no route. */
static void handle_unresolved_id(struct conn_tracker *tracker, const struct task *task,
				 const struct rt_cma *cma)
{
	struct endpoint *endpoint = create_endpoint(tracker, task, cma, CONN_ACTIVE);

	endpoint_set_owner(tracker, endpoint);
	set_local_failure(tracker, endpoint, CAUSE_ADDR_ERROR, 0);
	/* The ID's earlier events may be in any earlier gap. */
	endpoint->inferred = true;
	endpoint->conn.gap = gaps_overlap(&tracker->gaps, 0, tracker->now);
	endpoint_retire(tracker, endpoint);
}

/* The consumer's handler failed a request.  ib_cm drops it for -ENOMEM, and else rejects. */
static void handle_handler_error(struct conn_tracker *tracker, struct endpoint *endpoint, s32 err,
				 bool backlog)
{
	if (endpoint->conn.outcome || (endpoint->predates_capture && !backlog))
		return;
	/* Its link was missed, so a REJ that the handler sent went to another record. */
	if (tracker->patched && !endpoint->conn.has_patched_events && !endpoint->iwarp && !backlog)
		return;
	/* A handler may send a REJ before it returns -ENOMEM, so this rests on seeing none. */
	if ((backlog || err == -ENOMEM) &&
	    endpoint_set_cause(tracker, endpoint, backlog ? CAUSE_BACKLOG : CAUSE_BUSY))
		endpoint->inferred = !backlog;
	if (endpoint->conn.has_patched_events)
		return;
	endpoint->conn.err = err;
	endpoint->inferred = !backlog; /* the handler may have sent a REJ first */
	if (endpoint->iwarp) {
		endpoint->conn.issuer = CONN_BY_CORE;
		endpoint_set_cause(tracker, endpoint, CAUSE_HANDLER_REFUSED);
		endpoint_set_outcome(tracker, endpoint, CONN_REJECTED);
	} else if (err == -ENOMEM && endpoint->conn.state == RT_CM_REQ_RCVD) {
		endpoint_set_outcome(tracker, endpoint,
				     endpoint->conn.sidr ? CONN_REJECTED : CONN_DROPPED);
	}
}

/* A call into ib_cm, whose own event follows if ib_cma is recorded. */
static struct endpoint *handle_call(struct conn_tracker *tracker, const struct task *task,
				    struct endpoint *endpoint, const struct rt_event *ev)
{
	bool is_request = ev->kind == RT_CM_SEND_REQ || ev->kind == RT_CM_SEND_SIDR_REQ;
	struct conn *conn;

	if (endpoint && endpoint->conn.has_patched_events)
		return endpoint;
	if (is_request && (!endpoint || endpoint->conn.time.request))
		endpoint = restart_endpoint(tracker, task, endpoint, &ev->cma, CONN_ACTIVE);
	endpoint = endpoint ?: create_endpoint(tracker, task, &ev->cma, CONN_ROLE_UNKNOWN);
	endpoint->ib = true;
	if (tracker->patched)
		return endpoint;

	conn = &endpoint->conn;
	conn->local_qpn = ev->cma.qp_num ?: conn->local_qpn;
	if (is_request) {
		conn->sidr = ev->kind == RT_CM_SEND_SIDR_REQ;
		conn->time.request = tracker->now;
		endpoint_set_state(tracker, endpoint,
				   conn->sidr ? RT_CM_SIDR_REQ_SENT : RT_CM_REQ_SENT);
	}
	switch (ev->kind) {
	case RT_CM_SEND_MRA:
	case RT_CM_PREPARE_MRA:
		if (conn->role == CONN_ACTIVE)
			set_time_once(&conn->time.reply, tracker->now);
		return endpoint;
	case RT_CM_SEND_REP:
	case RT_CM_SEND_SIDR_REP:
		conn->role = CONN_PASSIVE;
		conn->sidr = ev->kind == RT_CM_SEND_SIDR_REP;
		set_time_once(&conn->time.reply, tracker->now);
		endpoint_set_state(tracker, endpoint, conn->sidr ? RT_CM_IDLE : RT_CM_REP_SENT);
		break;
	case RT_CM_SEND_RTU:
		conn->role = CONN_ACTIVE;
		endpoint_set_state(tracker, endpoint, RT_CM_ESTABLISHED);
		endpoint_set_outcome(tracker, endpoint, CONN_ESTABLISHED);
		break;
	case RT_CM_SEND_REJ:
		/* Only icm_send_rej has the reason, and shows that the state allowed the REJ. */
		if (conn->outcome || endpoint->predates_capture ||
		    is_recorded(tracker, RT_ICM_SEND_REJ))
			break;
		endpoint->inferred = true;
		endpoint_apply_reject(tracker, endpoint, CONN_BY_CONSUMER, 0);
		break;
	case RT_CM_DISCONNECT:
		/* Only the IB CM traces this.  After DISCONNECTED, it sends the DREP. */
		if (!conn->initiator)
			conn->initiator =
				conn->time.closed ? CONN_INITIATOR_PEER : CONN_INITIATOR_LOCAL;
		break;
	case RT_CM_SENT_DREQ:
		if (!conn->time.disconnect) {
			conn->time.disconnect = tracker->now;
			endpoint_set_state(tracker, endpoint, RT_CM_DREQ_SENT);
		}
		break;
	default:
		break;
	}
	endpoint_set_owner(tracker, endpoint);
	return endpoint;
}

/* Returns the record if it must wait for what ib_cm does next. */
static struct endpoint *handle_destroy(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	const struct conn *conn = &endpoint->conn;

	endpoint->conn.time.last = tracker->now;
	if (conn->has_patched_events) {
		endpoint_unhash_address(tracker, endpoint);
		return NULL;
	}
	if (!endpoint->ib)
		endpoint_set_owner(tracker, endpoint);
	if (endpoint->ib && !tracker->patched &&
	    ((!conn->outcome && !conn->time.closed) || conn->state == RT_CM_ESTABLISHED ||
	     conn->state == RT_CM_DREQ_RCVD)) {
		endpoint_defer_retire(tracker, endpoint);
		return endpoint;
	}
	endpoint_retire(tracker, endpoint);
	return NULL;
}

/* The next event of @task, in ib_cm or ib_cma, may be the first of an old connection. */
static void set_caller(struct task *task, const struct rt_event *ev)
{
	task_set_last_event(task, ev->kind, NULL);
	task->has_cm_id = ev->cma.dst.port || conn_has_ip(&ev->cma.dst);
	task->cm_id = ev->cma.cm_id;
	task->src = ev->cma.src;
	task->dst = ev->cma.dst;
}

/**
 * endpoint_adopt_caller() - give an old connection the addresses of its rdma_cm ID
 * @tracker: the tracker
 * @endpoint: predates the capture; the running task is disconnecting or destroying it
 *
 * cm_id_link fired before the capture.  But rdma_disconnect() and rdma_destroy_id() each
 * trace the ID and then call into the IB CM in the same task.
 */
void endpoint_adopt_caller(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct task *task = get_current_task(tracker);
	struct rt_cma cma = { .cm_id = task->cm_id, .src = task->src, .dst = task->dst };
	struct conn *conn = &endpoint->conn;
	struct endpoint *cma_endpoint;

	if (!task->has_cm_id || conn->has_cm_id)
		return;
	task->has_cm_id = false;
	cma_endpoint = find_endpoint(tracker, &cma);
	if (cma_endpoint && cma_endpoint->has_id)
		return;
	if (cma_endpoint) {
		if (!conn->cause) {
			conn->cause = cma_endpoint->conn.cause;
			conn->time.fault = cma_endpoint->conn.time.fault;
			conn->detail = cma_endpoint->conn.detail;
			conn->err = cma_endpoint->conn.err;
		}
		endpoint_discard(tracker, cma_endpoint);
	}
	set_addresses(tracker, endpoint, &cma);
	snapshot_apply(tracker, endpoint);
	endpoint_set_owner(tracker, endpoint);
	/* The ID is gone, but a stock kernel's DREQ had no record to find. */
	if (task->kind == RT_CM_ID_DESTROY && !conn->has_patched_events)
		endpoint_defer_retire(tracker, endpoint);
}

void track_cma(struct conn_tracker *tracker, const struct rt_event *ev)
{
	const struct rt_cma *cma = &ev->cma;
	struct task *task;
	struct endpoint *endpoint;
	bool is_old;

	if (ev->kind == RT_CM_EVENT_DONE && (cma->event != RT_EV_CONNECT_REQUEST || !cma->result) &&
	    !is_unsolicited_event(cma->event))
		return;
	task = get_current_task(tracker);
	if (ev->kind == RT_CM_DISCONNECT && tracker->patched) {
		set_caller(task, ev);
		return;
	}
	if (ev->kind == RT_CM_EVENT_ERR) {
		if (strcmp(ev->dev, "none") != 0)
			hosts_add_address(tracker->hosts, &cma->src, ev->dev);
		if (task->kind == RT_CM_EVENT_HANDLER)
			return; /* a duplicate of that event */
	}
	if (ev->kind == RT_CM_REQ_HANDLER || ev->kind == RT_CM_ID_ATTACH) {
		/* An iWARP request's ID is attached before it has addresses. */
		task->ib = ev->kind == RT_CM_REQ_HANDLER || cma->dst.port;
		if (ev->kind == RT_CM_REQ_HANDLER) {
			task->sidr = cma->event == RT_IBEV_SIDR_REQ_RECEIVED;
		} else {
			task->sidr &= task->kind == RT_CM_REQ_HANDLER;
			memcpy(task->dev, ev->dev, sizeof(task->dev));
			hosts_add_address(tracker->hosts, &cma->src, ev->dev);
		}
		task_set_last_event(task, ev->kind, NULL);
		return;
	}

	endpoint = find_endpoint(tracker, cma);
	switch (ev->kind) {
	case RT_CM_ID_LINK:
		handle_link(tracker, endpoint, ev);
		endpoint = NULL;
		break;
	case RT_CM_EVENT_HANDLER:
	case RT_CM_EVENT_ERR:
		endpoint = handle_rdma_cm_event(tracker, task, endpoint, cma);
		if (cma->status || cma->event > RT_EV_DEVICE_REMOVAL)
			endpoint = handle_other_event(tracker, task, endpoint, cma);
		/* The default capture of release 0.2.0 has no cm_id_destroy to end the record. */
		if (endpoint && ev->kind == RT_CM_EVENT_ERR && endpoint->predates_capture &&
		    !endpoint->has_id)
			endpoint = handle_destroy(tracker, endpoint);
		break;
	case RT_CM_EVENT_DONE:
		/* Without iWARP, `record` leaves cm_event_handler off, and cm_event_err omits these. */
		if (is_unsolicited_event(cma->event)) {
			if (task->kind != RT_CM_EVENT_ERR)
				endpoint = handle_other_event(tracker, task, endpoint, cma);
			break;
		}
		/* fall through */
	case RT_CM_BACKLOG_FULL:
		if (cma->local_id)
			endpoint = endpoint_find_by_id(tracker, cma->local_id);
		if (endpoint)
			handle_handler_error(tracker, endpoint, cma->result ?: -ENOMEM,
					     ev->kind == RT_CM_BACKLOG_FULL ||
						     (cma->result == -ENOMEM &&
						      task->call.kind == RT_CM_BACKLOG_FULL));
		break;
	case RT_CM_QP_CREATE:
		if (endpoint && !endpoint->conn.has_patched_events) {
			endpoint->conn.local_qpn = cma->qp_num;
			endpoint_set_owner(tracker, endpoint);
		}
		break;
	case RT_CM_ID_DESTROY:
		if (!endpoint && cma->src.family && !conn_has_ip(&cma->src) &&
		    conn_has_ip(&cma->dst)) {
			handle_unresolved_id(tracker, task, cma);
			break;
		}
		is_old = !endpoint ||
			 (tracker->patched && endpoint->predates_capture && !endpoint->has_id);
		endpoint = endpoint ? handle_destroy(tracker, endpoint) : NULL;
		if (is_old) {
			set_caller(task, ev);
			return;
		}
		break;
	case RT_CM_QP_DESTROY:
	case RT_CM_ADD_ONE:
	case RT_CM_REMOVE_ONE:
		break;
	default:
		endpoint = handle_call(tracker, task, endpoint, ev);
		break;
	}
	if (endpoint)
		endpoint->conn.time.last = tracker->now;
	task_set_last_event(task, ev->kind, endpoint);
}
