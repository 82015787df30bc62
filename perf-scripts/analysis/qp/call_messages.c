// SPDX-License-Identifier: GPL-2.0-only
/* The cause, subject and text of the finding for each kind of failed call. */
#include <errno.h>
#include <inttypes.h>

#include "analysis/cm/messages.h"
#include "analysis/qp/calls.h"
#include "analysis/qp/gid_table.h"

/* Calls with the same cause, subject and summary are one finding. */
struct description {
	const struct cause *cause;
	enum incident_rank rank;
	struct occurrence occurrence;
	struct label subject;
	struct rt_text summary, evidence;
};

static void describe_pinning(struct description *description, const struct rt_event *ev)
{
	const struct rt_qp *step = &ev->qp;
	const struct rt_qp_pinning *pinning = &step->pinning;

	description->cause = &qp_causes[QP_CAUSE_REGISTER_FAILED];
	if (step->step == RT_UMEM_STEP_LIMIT && !rt_has(ev, qp.pinning.limit)) {
		description->cause = &qp_causes[QP_CAUSE_MEMLOCK_LIMIT];
		rt_printf(&description->summary,
			  "Pinning more memory would exceed the process's RLIMIT_MEMLOCK (%s).",
			  format_errno(step->err).text);
	} else if (step->step == RT_UMEM_STEP_LIMIT) {
		description->cause = &qp_causes[QP_CAUSE_MEMLOCK_LIMIT];
		rt_printf(&description->summary,
			  "The process may lock only %" PRIu64
			  " bytes (RLIMIT_MEMLOCK), so pinning more failed (%s).",
			  pinning->limit, format_errno(step->err).text);
	} else {
		rt_printf(&description->summary, "The pages could not be %s (%s).",
			  step->step == RT_UMEM_STEP_MAP ? "mapped for DMA" : "pinned",
			  format_errno(step->err).text);
	}
	rt_printf(&description->evidence, "%" PRIu64 " bytes requested", pinning->requested);
	if (rt_has(ev, qp.pinning.pinned))
		rt_printf(&description->evidence, ", with %" PRIu64 " already pinned",
			  pinning->pinned);
}

static void describe_registration(struct description *description, const struct rt_event *ev)
{
	const struct rt_qp *call = &ev->qp;
	const struct rt_qp_registration *registration = &call->registration;

	description->cause = &qp_causes[QP_CAUSE_REGISTER_FAILED];
	rt_printf(&description->summary, "Memory registration failed (%s).",
		  format_errno(call->err).text);
	if (!rt_has(ev, qp.registration.length))
		return;
	if (call->err == -EINVAL && !(registration->access & RT_QP_ACCESS_LOCAL_WRITE) &&
	    registration->access & (RT_QP_ACCESS_REMOTE_WRITE | RT_QP_ACCESS_REMOTE_ATOMIC))
		rt_printf(&description->summary,
			  " Remote write and atomic access require local write access.");
	else if (registration->max_mr_size && registration->length > registration->max_mr_size)
		rt_printf(&description->summary,
			  " The length exceeds the device's max_mr_size, %" PRIu64 ".",
			  registration->max_mr_size);
	rt_printf(&description->evidence, "length %" PRIu64 ", access flags 0x%x",
		  registration->length, registration->access);
}

static void put_excess(struct description *description, const char *name, u32 value, u32 limit)
{
	if (value > limit)
		rt_printf(&description->summary, " %s is %u, and the device allows %u.", name,
			  value, limit);
}

static void describe_qp_creation(struct description *description, const struct rt_event *ev)
{
	const struct rt_qp *call = &ev->qp;
	const struct rt_qp_caps *caps = &call->caps;

	description->cause = &qp_causes[QP_CAUSE_CREATE_FAILED];
	if (!rt_has(ev, qp.caps.send_wr)) {
		rt_printf(&description->summary, "Creating a QP failed (%s).",
			  format_errno(call->err).text);
		return;
	}
	rt_printf(&description->summary, "Creating a QP of type %s failed (%s).",
		  format_name(&rt_qp_type_names, call->qp_type).text, format_errno(call->err).text);
	put_excess(description, "max_send_wr", caps->send_wr, caps->max_qp_wr);
	put_excess(description, "max_recv_wr", caps->recv_wr, caps->max_qp_wr);
	put_excess(description, "max_send_sge", caps->send_sge, caps->max_send_sge);
	put_excess(description, "max_recv_sge", caps->recv_sge, caps->max_recv_sge);
	rt_printf(
		&description->evidence,
		"%u send and %u receive WRs (limit %u), %u and %u SGEs (limits %u and %u), %u inline bytes, %u RDMA contexts",
		caps->send_wr, caps->recv_wr, caps->max_qp_wr, caps->send_sge, caps->recv_sge,
		caps->max_send_sge, caps->max_recv_sge, caps->inline_data, caps->rdma_ctxs);
}

static void describe_cq_creation(struct description *description, const struct rt_event *ev)
{
	const struct rt_qp *call = &ev->qp;
	const struct rt_qp_cq_caps *caps = &call->cq_caps;

	description->cause = &qp_causes[QP_CAUSE_CQ_CREATE_FAILED];
	rt_printf(&description->summary, "Creating a CQ failed (%s).",
		  format_errno(call->err).text);
	if (!rt_has(ev, qp.cq_caps.max_cqe))
		return;
	if (!rt_has(ev, qp.cq_caps.cqe)) {
		rt_printf(
			&description->evidence,
			"the request is unknown; the device allows %u entries and has %u completion vectors",
			caps->max_cqe, caps->num_comp_vectors);
		return;
	}
	put_excess(description, "cqe", caps->cqe, caps->max_cqe);
	put_excess(description, "comp_vector", caps->comp_vector, caps->num_comp_vectors - 1);
	rt_printf(&description->evidence, "%u entries (limit %u), completion vector %u of %u",
		  caps->cqe, caps->max_cqe, caps->comp_vector, caps->num_comp_vectors);
}

/* Return the next hop for @dst that the kernel last waited for, or NULL. */
static const u8 *find_neighbor(const struct call_analysis *analysis, const u8 dst[16])
{
	for (size_t age = 1; age <= NEIGHBOR_WAITS_MAX && age <= analysis->wait_count; age++) {
		const struct neighbor_wait *wait =
			&analysis->waits[(analysis->wait_count - age) % NEIGHBOR_WAITS_MAX];

		if (!memcmp(wait->dst, dst, sizeof(wait->dst)))
			return wait->neighbor;
	}
	return NULL;
}

/* Append a sentence on @step, an ib_addr_resolve_err.  Return true if a neighbour timed out. */
static bool put_resolution(struct rt_text *text, const struct call_analysis *analysis,
			   const struct rt_qp *step)
{
	const u8 *neighbor =
		step->step == RT_ADDR_STEP_TIMEOUT ? find_neighbor(analysis, step->dgid) : NULL;
	struct label dst = format_gid(step->dgid), src = format_gid(step->sgid);

	if (neighbor && !is_gid_set(neighbor))
		rt_printf(text, "The neighbour or gateway for %s did not answer", dst.text);
	else if (neighbor && memcmp(neighbor, step->dgid, sizeof(step->dgid)) != 0)
		rt_printf(text, "The gateway to %s, %s, did not answer", dst.text,
			  format_gid(neighbor).text);
	else if (neighbor)
		rt_printf(text, "The neighbour %s did not answer", dst.text);
	else if (step->step == RT_ADDR_STEP_FAMILY)
		rt_printf(text,
			  "The source %s and the destination %s are of different address families",
			  src.text, dst.text);
	else if (step->step == RT_ADDR_STEP_SGID)
		rt_printf(text, "The source GID %s has been deleted", src.text);
	else if (step->step == RT_ADDR_STEP_ROUTE)
		rt_printf(text, "There is no route to %s", dst.text);
	else
		rt_printf(text, "Resolving %s failed at step %s", dst.text,
			  format_name(&rt_addr_step_names, step->step).text);
	if (strcmp(step->netdev, "none") != 0)
		rt_printf(text, " on %s", step->netdev);
	rt_put_char(text, '.');
	return neighbor;
}

static void put_modify_step(struct rt_text *text, u16 step)
{
	static const char *const reasons[] = {
		[RT_QP_STEP_NONE] = "The step that failed is unknown.",
		[RT_QP_STEP_LAG] = "No member of the bond could be selected for the destination.",
		[RT_QP_STEP_ALT_PATH] =
			"The alternate path is not valid, or not supported on this port.",
		[RT_QP_STEP_DRIVER] = "The driver refused the attributes, or that change of state.",
		[RT_QP_STEP_STATE] = "That state does not exist.",
		[RT_QP_STEP_QKEY] = "The program may not set a privileged Q_Key.",
	};

	if (step < ARRAY_SIZE(reasons) && reasons[step])
		rt_put_str(text, reasons[step]);
	else
		rt_printf(text, "The step that failed is %s.",
			  format_name(&rt_qp_step_names, step).text);
}

/* Append the reason for a failed modification, and return its cause. */
static enum qp_cause put_modify_reason(struct description *description,
				       const struct call_analysis *analysis,
				       const struct rt_qp *call, const struct rt_qp *step)
{
	struct rt_text *text = &description->summary;

	if (call->step == RT_QP_STEP_GRH) {
		rt_printf(
			text,
			"The port requires a GRH, as RoCE always does, and the program selected no GID index.");
		return QP_CAUSE_GID_INVALID;
	}
	if (call->step == RT_QP_STEP_SGID) {
		rt_printf(text, "GID index %u of port %u is %s.", call->gid_index, call->port,
			  call->err == -ENODATA ? "empty" : "not valid");
		return QP_CAUSE_GID_INVALID;
	}
	if (call->step == RT_QP_STEP_PORT) {
		rt_printf(text, "Port %u does not exist, or is not the port of the QP.",
			  call->port);
		return QP_CAUSE_MODIFY_FAILED;
	}
	if (call->step != RT_QP_STEP_DMAC) {
		put_modify_step(text, call->step);
		return QP_CAUSE_MODIFY_FAILED;
	}
	if (call->netns && call->attr.task_netns && call->netns != call->attr.task_netns) {
		rt_printf(
			text,
			"GID index %u belongs to %s in another network namespace than the program's. ",
			call->gid_index, call->netdev);
		if (step)
			put_resolution(text, analysis, step);
		return QP_CAUSE_GID_INVALID;
	}
	if (!step) {
		rt_printf(text, "%s could not be resolved to a MAC address.",
			  format_gid(call->dgid).text);
		return QP_CAUSE_MODIFY_FAILED;
	}
	/* With no address in it, this is one finding for both ends. */
	if (step->step == RT_ADDR_STEP_FAMILY) {
		rt_printf(
			text,
			"One end selected an IPv4 GID and the other an IPv6 GID, which are of different address families.");
		return QP_CAUSE_GID_INVALID;
	}
	if (put_resolution(text, analysis, step)) {
		description->subject = format_gid(call->dgid);
		return QP_CAUSE_NEIGHBOR_TIMEOUT;
	}
	return step->step == RT_ADDR_STEP_SGID ? QP_CAUSE_GID_INVALID : QP_CAUSE_MODIFY_FAILED;
}

static void describe_modification(struct description *description,
				  const struct call_analysis *analysis, const struct rt_event *ev,
				  const struct rt_qp *step)
{
	const struct rt_qp *call = &ev->qp;
	const struct rt_qp_attr *attr = &call->attr;
	struct rt_text *evidence = &description->evidence;

	rt_printf(&description->summary, "Modifying a QP%s%s failed (%s). ",
		  attr->state == RT_QP_STATE_NONE ? "" : " to ",
		  attr->state == RT_QP_STATE_NONE
			  ? ""
			  : format_name(&rt_qp_state_names, attr->state).text,
		  format_errno(call->err).text);
	description->cause = &qp_causes[put_modify_reason(description, analysis, call, step)];
	description->occurrence.to += RETURN_DELAY_MAX_NS;
	if (call->qpn == RT_QP_NO_ID)
		return;
	description->occurrence.keys[1] = get_qp_key(analysis->capture, ev->dev, call->qpn);
	rt_printf(evidence, "QP %u, attribute mask 0x%x", call->qpn, attr->mask);
	/* Without BTF, probes record only the attributes of a whole path or set of retry limits. */
	if (attr->mask & RT_QP_MASK_AV && call->step != RT_QP_STEP_GRH && rt_has(ev, qp.gid_index))
		rt_printf(evidence, ", GID index %u%s, destination %s", call->gid_index,
			  is_gid_set(call->sgid)
				  ? format_label(" (%s)", format_gid(call->sgid).text).text
				  : "",
			  format_gid(call->dgid).text);
	if (attr->mask & RT_QP_MASK_PATH_MTU && rt_has(ev, qp.attr.path_mtu))
		rt_printf(evidence, ", path_mtu %d", attr->path_mtu);
	if (attr->mask & RT_QP_MASK_PKEY_INDEX && rt_has(ev, qp.attr.pkey_index))
		rt_printf(evidence, ", port %u, pkey_index %u", call->port, attr->pkey_index);
	if (attr->mask & RT_QP_MASK_RD_ATOMIC && rt_has(ev, qp.attr.rd_atomic))
		rt_printf(evidence, ", max_rd_atomic %u", attr->rd_atomic);
	if (attr->mask & RT_QP_MASK_DEST_RD_ATOMIC && rt_has(ev, qp.attr.dest_rd_atomic))
		rt_printf(evidence, ", max_dest_rd_atomic %u", attr->dest_rd_atomic);
}

/* The CM layer reports the same failure later, when the ID gets its event or is destroyed. */
static void set_address(struct description *description, const struct call_analysis *analysis,
			const struct rt_addr *address)
{
	description->subject = format_address(address);
	description->rank = RANK_QP_DETAIL;
	description->occurrence.keys[0] = get_ip_key(analysis->capture, address->ip);
	description->occurrence.to = UINT64_MAX;
}

static void describe_bind(struct description *description, const struct rt_event *ev)
{
	s32 err = ev->qp.err;

	description->cause = &qp_causes[QP_CAUSE_BIND_FAILED];
	rt_printf(&description->summary, "%s() failed (%s).%s",
		  ev->kind == RT_CM_BIND_ERR ? "rdma_bind_addr" : "rdma_listen",
		  format_errno(err).text,
		  err == -EADDRINUSE ? " Another ID has that port."
		  : err == -EADDRNOTAVAIL
			  ? " No interface in the caller's network namespace has that address."
		  : err == -ENODEV ? " No RDMA device has that address."
				   : "");
}

static void describe_unmatched_request(struct description *description,
				       const struct call_analysis *analysis,
				       const struct rt_event *ev)
{
	static const char *const reasons[] = {
		[RT_REQ_BAD_HEADER] = "its private data has an unknown rdma_cm version",
		[RT_REQ_NO_NETDEV] = "no interface matches its port, P_Key, GID and address",
		[RT_REQ_NETDEV_DOWN] = "the interface is down",
		[RT_REQ_NO_ROUTE] = "the route to the client does not use the interface",
		[RT_REQ_NO_PORT] =
			"the port is not bound in the network namespace of the interface",
		[RT_REQ_NO_ADDRESS] = "the port is bound for another address or device",
		[RT_REQ_QP_TYPE] = "the listener has another QP type",
		[RT_REQ_NO_GID] = "the address has no GID of the default RoCE version",
		[RT_REQ_BAD_DEVICE] =
			"the device has another link layer or network namespace than the request needs",
	};
	const struct rt_qp_cma *request = &ev->qp.cma;

	set_address(description, analysis, &request->src);
	description->occurrence.keys[0] =
		get_request_key(analysis->capture, ev->dev, request->local_id);
	description->cause = conn_get_cause(CAUSE_WRONG_ADDRESS);
	rt_printf(&description->summary, "rdma_cm refused the request on %s: %s.",
		  strcmp(ev->qp.netdev, "none") != 0 ? ev->qp.netdev : ev->dev,
		  request->reason < ARRAY_SIZE(reasons) ? reasons[request->reason]
							: "this version does not know the reason");
}

static void describe_call(struct description *description, const struct call_analysis *analysis,
			  const struct rt_event *ev, const struct rt_event *step_event)
{
	const struct rt_qp *call = &ev->qp, *step = step_event ? &step_event->qp : NULL;
	bool is_route = ev->kind == RT_CM_RESOLVE_ROUTE_ERR;
	struct rt_addr address;

	switch (ev->kind) {
	case RT_IB_QP_MODIFY_ERR:
		describe_modification(description, analysis, ev, step);
		break;
	case RT_IB_ADDR_RESOLVE_ERR:
		address = convert_gid_to_address(call->dgid);
		set_address(description, analysis, &address);
		description->cause = put_resolution(&description->summary, analysis, call)
					     ? &qp_causes[QP_CAUSE_NEIGHBOR_TIMEOUT]
					     : conn_get_cause(CAUSE_ADDR_ERROR);
		break;
	case RT_CM_RESOLVE_ADDR_ERR:
	case RT_CM_RESOLVE_ROUTE_ERR:
		set_address(description, analysis, &call->cma.dst);
		description->cause =
			conn_get_cause(is_route ? CAUSE_ROUTE_ERROR : CAUSE_ADDR_ERROR);
		rt_printf(&description->summary, "rdma_resolve_%s() failed (%s).%s",
			  is_route ? "route" : "addr", format_errno(call->err).text,
			  step ? " " : "");
		if (step)
			put_resolution(&description->summary, analysis, step);
		break;
	case RT_CM_BIND_ERR:
	case RT_CM_LISTEN_ERR:
		set_address(description, analysis, &call->cma.src);
		describe_bind(description, ev);
		break;
	case RT_CM_REQ_UNMATCHED:
		describe_unmatched_request(description, analysis, ev);
		break;
	default:
		if (step)
			describe_pinning(description, step_event);
		else if (ev->kind == RT_IB_QP_CREATE_ERR)
			describe_qp_creation(description, ev);
		else if (ev->kind == RT_IB_CQ_CREATE_ERR)
			describe_cq_creation(description, ev);
		else
			describe_registration(description, ev);
	}
}

static bool accept_call(struct call_analysis *analysis, const struct call *call)
{
	const struct rt_event *ev = &call->event;
	bool is_cma = rt_get_system(ev->kind) == RT_SYSTEM_RDMA_CMA_QP;
	struct rt_addr src = is_cma ? ev->qp.cma.src : convert_gid_to_address(ev->qp.sgid);
	struct rt_addr dst = is_cma ? ev->qp.cma.dst : convert_gid_to_address(ev->qp.dgid);
	u32 pid = strncmp(call->comm, "kworker/", 8) ? call->origin.pid : 0;

	return findings_accept_row(analysis->findings,
				   &(struct filter_row){ ev->dev, &src, &dst, pid,
							 FILTER_NO_OUTCOME, call->origin.time,
							 call->origin.time, analysis->capture });
}

void report_call(struct call_analysis *analysis, const struct call *call, const struct call *step)
{
	const struct rt_event *ev = &call->event;
	bool is_worker = !strncmp(call->comm, "kworker/", 8);
	char summary[FINDING_TEXT_MAX], evidence[FINDING_TEXT_MAX];
	struct description description = {
		.rank = RANK_QP_CAUSE,
		.occurrence = { .keys = { get_caller_key(analysis->capture, ev->dev,
							 is_worker ? 0 : call->origin.pid) },
				.from = call->origin.time,
				.to = call->origin.time },
		.subject = format_label("%s", ev->dev),
		.summary = rt_text_init(summary, sizeof(summary)),
		.evidence = rt_text_init(evidence, sizeof(evidence)),
	};
	struct finding *finding;

	if (!accept_call(analysis, call))
		return;
	describe_call(&description, analysis, ev, step ? &step->event : NULL);
	finding = findings_add(analysis->findings, description.cause, description.subject.text,
			       hash_bytes(0, summary, rt_text_get_length(&description.summary)),
			       analysis->capture, call->origin.time);
	finding_add_occurrence(finding, description.rank, &description.occurrence);
	findings_add_location(analysis->findings, finding, ev->dev, ev->qp.port);
	if (!is_worker) {
		finding->peers_label = "programs";
		finding_add_peer(finding, call->comm[0] ? call->comm : "unknown");
	}
	if (finding->summary)
		return;
	finding_set_summary(finding, "%s", rt_text_get_string(&description.summary));
	if (rt_text_get_length(&description.evidence))
		finding_add_evidence(finding, "%s[%u]: %s", call->comm, call->origin.pid,
				     rt_text_get_string(&description.evidence));
	if (description.cause == &qp_causes[QP_CAUSE_GID_INVALID])
		gid_table_add_evidence(&analysis->gid_table, finding, ev);
}
