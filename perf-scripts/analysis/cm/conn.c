// SPDX-License-Identifier: GPL-2.0-only
/* Accessors for a connection record. */
#include <errno.h>

#include "analysis/cm/conn.h"

#define SMBD_IWARP_PORT 5445
#define SMBD_IB_PORT 445

const char *const conn_outcome_names[CONN_OUTCOMES + 1] = {
	"unknown", "established", "rejected", "timeout", "abandoned", "dropped", "failed",
};

const char *conn_get_role_name(enum conn_role role)
{
	static const char *const names[] = { NULL, "active", "passive" };

	return names[role];
}

const char *conn_get_outcome_name(enum conn_outcome outcome)
{
	return conn_outcome_names[outcome];
}

const char *conn_get_issuer_name(enum conn_issuer issuer)
{
	static const char *const names[] = { NULL, "consumer", "core", "peer" };

	return names[issuer];
}

static struct filter_row get_filter_row(const struct conn *conn)
{
	return (struct filter_row){
		.device = conn->dev,
		.src = &conn->src,
		.dst = &conn->dst,
		.pid = conn->pid,
		.outcome = conn->outcome,
		.first = conn->time.first,
		.last = conn->open ? UINT64_MAX : conn->time.last,
		.capture = conn->capture,
	};
}

bool conn_matches_filter(const struct filter *filter, const struct conn *conn)
{
	struct filter_row row = get_filter_row(conn);

	return filter_matches_row(filter, &row);
}

enum filter_result conn_compare_fields(const struct conn *conn)
{
	struct filter_row row = get_filter_row(conn);

	row.outcome = FILTER_ANY_OUTCOME;
	return conn->capture->filter ? filter_compare_fields(conn->capture->filter, &row)
				     : ROW_MATCH;
}

bool conn_has_ip(const struct rt_addr *addr)
{
	static const u8 any_ipv4[16] = { [10] = 0xff, 0xff }, any_ipv6[16];

	return memcmp(addr->ip, any_ipv4, 16) != 0 && memcmp(addr->ip, any_ipv6, 16) != 0;
}

bool conn_is_smbd(const struct conn *conn)
{
	return conn_get_server(conn)->port == SMBD_IWARP_PORT ||
	       conn_get_server(conn)->port == SMBD_IB_PORT;
}

bool conn_is_smbd_probe(const struct conn *conn)
{
	return conn->cause == CAUSE_ADDR_ERROR && (conn->err == -ENODEV || !conn->err) &&
	       (conn->dst.port == SMBD_IWARP_PORT || (conn->dst.port == SMBD_IB_PORT && conn->err));
}

u64 conn_get_unanswered_time(const struct conn *conn)
{
	switch (conn->msg) {
	case RT_MSG_REQ:
	case RT_MSG_SIDR_REQ:
		return conn->role == CONN_ACTIVE ? conn->time.request : 0;
	case RT_MSG_REP:
		return conn->role == CONN_PASSIVE ? conn->time.reply : 0;
	case RT_MSG_DREQ:
		return conn->time.disconnect;
	default:
		return 0;
	}
}

s64 conn_get_wait(const struct conn *conn)
{
	u64 until = conn->time.fault;

	if (conn_is_loss_cause(conn->cause))
		return get_interval(conn->time.fault, conn->time.reconnect);
	if (conn_was_delayed(conn))
		until = conn->msg == RT_MSG_DREQ ? conn->time.closed : conn->time.outcome;
	return get_interval(conn_get_unanswered_time(conn), until);
}
