// SPDX-License-Identifier: GPL-2.0-only
/* How reports name the parts of a MAD transaction. */
#include <sys/param.h>

#include "analysis/mad/mad.h"

void mad_put_peer(struct rt_text *text, const struct mad_txn *txn)
{
	if (txn->has_route) {
		rt_put_str(text, "route ");
		rt_put_route(text, &txn->route);
	} else if (txn->lid) {
		rt_put_str(text, "LID ");
		rt_put_u64(text, txn->lid);
	} else if (mad_has_gid(txn)) {
		rt_put_gid(text, txn->gid);
	}
}

void mad_put_port(struct rt_text *text, const struct mad_txn *txn)
{
	if (txn->dev[0]) {
		rt_put_str(text, txn->dev);
	} else {
		rt_put_char(text, '#');
		rt_put_u64(text, txn->dev_index);
	}
	rt_put_char(text, ':');
	rt_put_u64(text, txn->port);
}

void mad_put_code(struct rt_text *text, const char *name, unsigned int value)
{
	if (name)
		rt_put_str(text, name);
	else
		rt_put_hex(text, value);
}

void mad_put_operation(struct rt_text *text, u8 mgmt_class, u8 method, u16 attr_id)
{
	if (!rt_get_mad_class_name(mgmt_class))
		rt_put_str(text, "class ");
	mad_put_code(text, rt_get_mad_class_name(mgmt_class), mgmt_class);
	rt_put_char(text, ' ');
	mad_put_code(text, rt_get_mad_method_name(mgmt_class, method), method);
	rt_put_char(text, '(');
	mad_put_code(text, rt_get_mad_attr_name(mgmt_class, attr_id), attr_id);
	rt_put_char(text, ')');
}

void mad_put_detail(struct rt_text *text, const struct mad_txn *txn)
{
	if (txn->outcome == MAD_DROPPED) {
		rt_put_name(text, &rt_mad_drop_names, txn->drop);
	} else if (txn->status && !txn->err && !txn->wc_status && !txn->rmpp_status) {
		rt_put_mad_status(text, txn->mgmt_class, txn->status);
	} else if (txn->rmpp_status) {
		rt_put_str(text, "RMPP ");
		rt_put_name(text, &rt_rmpp_status_names, txn->rmpp_status);
	} else if (txn->err) {
		if (rt_get_errno_name(txn->err))
			rt_put_str(text, rt_get_errno_name(txn->err));
		else
			rt_put_s64(text, txn->err);
	} else if (txn->wc_status) {
		rt_put_name(text, &rt_wc_status_names, txn->wc_status);
	} else if (txn->time.dropped) {
		rt_put_str(text,
			   txn->time.dropped > txn->time.last ? "late answer" : "answer dropped");
		if (txn->drop != MAD_NO_DROP) {
			rt_put_str(text, ": ");
			rt_put_name(text, &rt_mad_drop_names, txn->drop);
		}
	}
}

enum filter_result mad_compare_txn(const struct filter *filter, const struct mad_txn *txn,
				   unsigned int outcome)
{
	struct rt_addr peer = { .family = mad_has_gid(txn) ? RT_AF_INET6 : RT_AF_NONE };

	memcpy(peer.ip, txn->gid, sizeof(peer.ip));
	return filter_compare_row(
		filter,
		&(struct filter_row){ txn->dev, NULL, &peer, txn->pid, outcome, txn->time.first,
				      MAX(txn->time.last, txn->time.first + txn->stalled),
				      txn->capture });
}
