// SPDX-License-Identifier: GPL-2.0-only
/* For each client and service that had a failure, whether a later connection was established. */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/cm/tracker.h"

#define RECOVERIES_MAX 65536

struct recovery {
	struct hash_node node;
	u64 failure_time; /* of the last failure */
	u64 success_time; /* of the first connection after it, or 0 */
};

/* A client is its capture, since an ID whose resolution failed has no source address. */
static u64 get_recovery_key(const struct conn *conn, bool is_server)
{
	struct rt_addr client = {};

	if (is_server)
		memcpy(client.ip, conn_get_client(conn)->ip, sizeof(client.ip));
	return hash_address_pair(&client, conn_get_server(conn)) + conn->capture->index;
}

static struct recovery *find_recovery(const struct conn_tracker *tracker, u64 key)
{
	return hash_entry(hash_find(&tracker->recoveries, key), struct recovery, node);
}

void recoveries_add_failure(struct conn_tracker *tracker, const struct conn *conn)
{
	u64 key = get_recovery_key(conn, conn_is_server(conn));
	struct recovery *recovery = find_recovery(tracker, key);

	if (!recovery) {
		if (!conn_has_ip(conn_get_server(conn)) ||
		    tracker->recoveries.count == RECOVERIES_MAX)
			return;
		recovery = xcalloc(1, sizeof(*recovery));
		hash_add(&tracker->recoveries, &recovery->node, key);
	}
	recovery->failure_time = MAX(recovery->failure_time, conn->time.fault);
	if (recovery->success_time <= recovery->failure_time)
		recovery->success_time = 0;
}

void recoveries_add_success(struct conn_tracker *tracker, const struct conn *conn)
{
	struct recovery *recovery =
		find_recovery(tracker, get_recovery_key(conn, conn_is_server(conn)));

	if (recovery && (conn->time.request ?: conn->time.first) >= recovery->failure_time)
		set_time_once(&recovery->success_time, conn->time.outcome);
}

s64 conn_tracker_get_recovery_time(const struct conn_tracker *tracker, const struct conn *conn)
{
	/* A stock kernel's server has no addresses for a request that it rejects; a local client has. */
	bool uses_client =
		!conn->has_cm_id && conn->peer.serial && conn->peer.capture == conn->capture;
	const struct recovery *recovery = find_recovery(
		tracker, get_recovery_key(conn, conn_is_server(conn) && !uses_client));

	if (conn->time.reconnect)
		return get_interval(conn->time.fault, conn->time.reconnect);
	return recovery ? get_interval(recovery->failure_time, recovery->success_time) : -1;
}
