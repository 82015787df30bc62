// SPDX-License-Identifier: GPL-2.0-only
/* The names and addresses by which every report shows a QP. */
#include "analysis/qp/qp.h"

const char *const qp_outcome_names[QP_OUTCOMES + 1] = {
	[QP_UNKNOWN] = "unknown",
	[QP_OPEN] = "open",
	[QP_CLOSED] = "closed",
	[QP_FAILED] = "failed",
};

struct rt_addr convert_gid_to_address(const u8 gid[16])
{
	struct rt_addr address = {};

	memcpy(address.ip, gid, sizeof(address.ip));
	if (is_gid_set(gid))
		address.family = is_ipv4_gid(gid) ? RT_AF_INET : RT_AF_INET6;
	return address;
}

const char *qp_get_error_name(const struct qp *qp)
{
	switch (qp->error) {
	case QP_ERROR_STATE:
		return "ERROR_STATE";
	case QP_ERROR_COUNTER:
	case QP_ERROR_COMPLETION:
		return rt_get_name(&rt_wc_status_names, qp->error_code) ?: "UNKNOWN_STATUS";
	case QP_ERROR_EVENT:
		return rt_get_name(&rt_ib_event_names, qp->error_code) ?: "UNKNOWN_EVENT";
	case QP_ERROR_MODIFY:
		return "MODIFY_FAILED";
	default:
		return NULL;
	}
}
