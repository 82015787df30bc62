// SPDX-License-Identifier: GPL-2.0-only
/* The labels of a diagram's steps.  They omit the fields that identify the connection. */
#include "analysis/flow.h"

u16 flow_get_sent_message(const struct rt_event *ev)
{
	switch (ev->kind) {
	case RT_IB_CM_SEND:
	case RT_IB_CM_RESEND:
		return ev->cm.msg;
	case RT_ICM_SEND_REQ:
	case RT_CM_SEND_REQ:
		return RT_MSG_REQ;
	case RT_ICM_SEND_REP:
	case RT_CM_SEND_REP:
		return RT_MSG_REP;
	case RT_ICM_SEND_RTU:
	case RT_CM_SEND_RTU:
		return RT_MSG_RTU;
	case RT_ICM_SEND_REJ:
	case RT_ICM_ISSUE_REJ:
	case RT_CM_SEND_REJ:
		return RT_MSG_REJ;
	case RT_ICM_SEND_DREQ:
	case RT_CM_SENT_DREQ:
		return RT_MSG_DREQ;
	case RT_ICM_SEND_DREP:
	case RT_ICM_ISSUE_DREP:
	case RT_CM_SENT_DREP:
		return RT_MSG_DREP;
	case RT_ICM_SEND_SIDR_REQ:
	case RT_CM_SEND_SIDR_REQ:
		return RT_MSG_SIDR_REQ;
	case RT_ICM_SEND_SIDR_REP:
	case RT_CM_SEND_SIDR_REP:
		return RT_MSG_SIDR_REP;
	default:
		return 0;
	}
}

static void put_enum(struct rt_text *text, const char *prefix, const struct rt_names *names,
		     u64 value)
{
	rt_put_str(text, prefix);
	rt_put_name(text, names, value);
}

static void put_number(struct rt_text *text, const char *prefix, u64 value)
{
	rt_put_str(text, prefix);
	rt_put_u64(text, value);
}

static void put_error(struct rt_text *text, s64 err)
{
	if (!err)
		return;
	rt_put_char(text, ' ');
	rt_put_errno(text, err);
}

static void put_reject(struct rt_text *text, const struct rt_cm *cm)
{
	struct rt_consumer_reject reject;

	put_enum(text, "", &rt_cm_issuer_names, cm->issuer);
	rt_put_str(text, " rejects: ");
	if (cm->reason == RT_REJ_CONSUMER_DEFINED && cm->private_data_len &&
	    rt_decode_reject_data(cm->service_id, cm->private_data, RT_PRIVATE_DATA_MAX, &reject))
		rt_put_consumer_reject(text, &reject);
	else
		rt_put_name(text, &rt_rej_reason_names, cm->reason);
}

static bool put_cm_label(struct rt_text *text, const struct rt_event *ev)
{
	const struct rt_cm *cm = &ev->cm;

	switch (ev->kind) {
	case RT_IB_CM_STATE:
		put_enum(text, "", &rt_cm_state_names, cm->old_state);
		put_enum(text, " -> ", &rt_cm_state_names, cm->new_state);
		break;
	case RT_IB_CM_SEND:
		break;
	case RT_IB_CM_RESEND:
		put_number(text, "resend ", cm->retries);
		break;
	case RT_IB_CM_RECV:
		put_enum(text, "", &rt_cm_msg_names, cm->msg);
		rt_put_str(text, " arrives");
		break;
	case RT_IB_CM_CONNECT:
		rt_put_str(text, "connect ");
		rt_put_service_id(text, cm->service_id);
		if (cm->local_id)
			put_number(text, ", id ", cm->local_id);
		break;
	case RT_IB_CM_ACCEPT:
		put_number(text, "accept, QP ", cm->local_qpn);
		put_number(text, " to QP ", cm->remote_qpn);
		break;
	case RT_IB_CM_REJECT:
		put_reject(text, cm);
		break;
	case RT_IB_CM_SIDR_REP:
		put_enum(text, "", &rt_cm_issuer_names, cm->issuer);
		put_enum(text, " answers: ", &rt_sidr_status_names, cm->status);
		break;
	case RT_IB_CM_STALE:
		put_number(text, "QP ", cm->remote_qpn);
		put_number(text, " is held by id ", cm->old_local_id);
		break;
	case RT_IB_CM_DROP:
		put_enum(text, "", &rt_cm_msg_names, cm->msg);
		put_enum(text, " dropped: ", &rt_cm_drop_names, cm->reason);
		break;
	case RT_IB_CM_TIMEOUT:
		put_enum(text, "", &rt_cm_msg_names, cm->msg);
		rt_put_str(text, " times out");
		break;
	case RT_IB_CM_SEND_ERR:
		put_enum(text, "", &rt_cm_msg_names, cm->msg);
		rt_put_str(text, " not sent:");
		put_error(text, cm->err);
		break;
	case RT_IB_CM_DESTROY:
		rt_put_str(text, "id destroyed");
		put_error(text, cm->err);
		break;
	case RT_ICM_SEND_REJ:
		put_enum(text, "reject: ", &rt_rej_reason_names, cm->reason);
		break;
	default:
		return flow_get_sent_message(ev);
	}
	return true;
}

static void put_modification(struct rt_text *text, const struct rt_qp *call)
{
	const struct rt_qp_attr *attr = &call->attr;

	if (attr->state == RT_QP_STATE_NONE)
		rt_put_str(text, "QP modified");
	else
		put_enum(text, "QP -> ", &rt_qp_state_names, attr->state);
	if (call->err) {
		put_enum(text, " fails at ", &rt_qp_step_names, call->step);
		rt_put_char(text, ':');
		put_error(text, call->err);
	}
	if (attr->mask & RT_QP_MASK_DEST_QPN)
		put_number(text, ", to QP ", attr->dest_qpn);
	if (attr->mask & RT_QP_MASK_AV && is_gid_set(call->dgid)) {
		rt_put_str(text, " at ");
		rt_put_gid(text, call->dgid);
	} else if (attr->mask & RT_QP_MASK_AV && attr->dlid) {
		put_number(text, " at LID ", attr->dlid);
	}
	if (attr->mask & RT_QP_MASK_PATH_MTU && attr->path_mtu > 0)
		put_number(text, ", MTU ", attr->path_mtu);
	if (attr->mask & RT_QP_MASK_RETRY_CNT) {
		put_number(text, ", timeout ", attr->timeout);
		put_number(text, ", retry_cnt ", attr->retry_cnt);
		put_number(text, ", rnr_retry ", attr->rnr_retry);
	}
}

static void put_qp_label(struct rt_text *text, const struct rt_event *ev)
{
	const struct rt_qp *fields = &ev->qp;

	switch (ev->kind) {
	case RT_IB_QP_CREATE:
	case RT_IB_QP_DESTROY:
		put_number(text, "QP ", fields->qpn);
		rt_put_str(text, ev->kind == RT_IB_QP_CREATE ? " created" : " destroyed");
		break;
	case RT_IB_QP_MODIFY:
	case RT_IB_QP_MODIFY_ERR:
		put_modification(text, fields);
		break;
	case RT_IB_QP_EVENT:
	case RT_IB_CQ_EVENT:
	case RT_IB_PORT_EVENT:
		put_enum(text, "async event: ", &rt_ib_event_names, fields->event);
		break;
	case RT_IB_CQ_WC_ERR:
		put_enum(text, "completion: ", &rt_wc_status_names, fields->completion.status);
		break;
	case RT_IB_GID_ADD:
	case RT_IB_GID_DEL:
		rt_put_str(text, ev->kind == RT_IB_GID_ADD ? "GID added" : "GID deleted");
		put_number(text, " at index ", fields->gid_index);
		break;
	case RT_CM_REQ_UNMATCHED:
		put_enum(text, "no listener matches: ", &rt_req_reason_names, fields->cma.reason);
		break;
	default:
		rt_put_str(text, rt_get_event_name(ev->kind));
		put_error(text, fields->err);
	}
}

static void put_recorder_label(struct rt_text *text, const struct rt_event *ev)
{
	const struct rt_recorder *fields = &ev->recorder;

	switch (ev->kind) {
	case RT_RDMATRACE_QP:
		if (fields->qp_state == RT_QP_STATE_NONE)
			rt_put_str(text, "poll: the QP no longer exists");
		else
			put_enum(text, "poll: the QP is in state ", &rt_qp_state_names,
				 fields->qp_state);
		break;
	case RT_RDMATRACE_COUNTER:
		rt_put_str(text, "poll: the port's ");
		rt_put_escaped(text, fields->counter,
			       strnlen(fields->counter, sizeof(fields->counter)));
		put_number(text, " +", fields->increase);
		break;
	case RT_RDMATRACE_PORT:
		put_enum(text, "poll: the port is ", &rt_port_state_names, fields->port_state);
		break;
	case RT_RDMATRACE_GID:
		rt_put_str(text, fields->deleted ? "poll: GID deleted" : "poll: GID present");
		put_number(text, " at index ", fields->gid_index);
		break;
	default:
		rt_put_str(text, "open before the capture began");
	}
}

/* Put the fields of @ev that follow sock_id: all with @verbose, else the first few. */
static void put_socket_fields(struct rt_text *text, const struct rt_event *ev, bool verbose)
{
	bool is_setup = ev->kind == RT_SMBDIRECT_QP || ev->kind == RT_SMBDIRECT_NEGOTIATE_REQ ||
			ev->kind == RT_SMBDIRECT_NEGOTIATE_RESP ||
			ev->kind == RT_SMBDIRECT_NEGOTIATED;
	RT_TEXT(fields, RT_EVENT_TEXT_MAX);
	const char *start, *end;

	rt_put_char(&fields, ' ');
	rt_render(&fields, ev);
	start = strstr(rt_text_get_string(&fields), " sock_id=");
	start = start && ev->layer == RT_LAYER_SMBD ? strchrnul(start + 1, ' ') : fields.start;
	end = start;
	for (unsigned int field_count = is_setup ? 1 + (ev->kind == RT_SMBDIRECT_QP) : 4;
	     *end && (verbose || field_count--);)
		end = strchrnul(end + 1, ' ');
	rt_put_mem(text, start, end - start);
}

void flow_put_label(struct rt_text *text, const struct rt_event *ev, bool verbose)
{
	if (ev->layer == RT_LAYER_CM && put_cm_label(text, ev))
		return;
	if (ev->layer == RT_LAYER_QP) {
		put_qp_label(text, ev);
		return;
	}
	if (ev->kind == RT_CM_EVENT_HANDLER || ev->kind == RT_CM_EVENT_ERR) {
		rt_put_str(text, "rdma_cm: ");
		rt_put_str(text,
			   rt_get_name(&rt_cma_event_names, ev->cma.event) ?: "unknown event");
		put_error(text, ev->cma.status);
		return;
	}
	if (ev->layer == RT_LAYER_RECORDER) {
		put_recorder_label(text, ev);
		return;
	}
	if (ev->kind == RT_SMBDIRECT_STATUS) {
		put_enum(text, "smbdirect: ", &rt_smbd_status_names, ev->smbd.new_status);
		return;
	}
	rt_put_str(text, rt_get_event_name(ev->kind));
	if (ev->kind == RT_CM_EVENT_DONE)
		put_error(text, ev->cma.result);
	else if (ev->layer == RT_LAYER_MAD && ev->mad.attr_id)
		put_enum(text, " ", &rt_cm_msg_names, ev->mad.attr_id);
	else if (ev->layer == RT_LAYER_SMBD || ev->layer == RT_LAYER_CIFS)
		put_socket_fields(text, ev, verbose);
}
