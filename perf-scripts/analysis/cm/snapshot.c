// SPDX-License-Identifier: GPL-2.0-only
/* The rdma_cm IDs that existed when `record` started, which name the owners of old connections. */
#include <stdlib.h>
#include <string.h>

#include "analysis/cm/tracker.h"

struct existing_id {
	struct hash_node node;
	u32 qp_num, pid;
	char dev[32];
	char owner[16];
};

static u64 get_id_key(u32 cm_id, const struct rt_addr *src, const struct rt_addr *dst)
{
	return hash_mix(hash_address_pair(src, dst), cm_id);
}

/* A listener is hashed by its port alone, as it may be bound to the wildcard. */
void snapshot_add_id(struct conn_tracker *tracker, const struct rt_event *ev)
{
	const struct rt_recorder *id = &ev->recorder;
	struct existing_id *existing;

	if (tracker->snapshot.count == CONN_MAX_OPEN)
		return;
	existing = xcalloc(1, sizeof(*existing));
	existing->qp_num = id->qp_num;
	existing->pid = id->pid;
	memcpy(existing->dev, ev->dev, strnlen(ev->dev, sizeof(existing->dev) - 1));
	memcpy(existing->owner, id->owner, strnlen(id->owner, sizeof(existing->owner) - 1));
	hash_add(&tracker->snapshot, &existing->node,
		 id->state == RT_CMA_STATE_LISTEN ? id->src.port
						  : get_id_key(id->cm_id, &id->src, &id->dst));
}

void snapshot_apply(const struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct conn *conn = &endpoint->conn;
	const struct existing_id *existing = hash_entry(
		hash_find(&tracker->snapshot, get_id_key(conn->cm_id, &conn->src, &conn->dst)),
		struct existing_id, node);

	if (!existing)
		return;
	endpoint_set_device(endpoint, existing->dev);
	conn->local_qpn = existing->qp_num;
	endpoint->has_kernel_owner = !existing->pid;
	endpoint->was_used_by_task = conn->pid;
	conn->pid = existing->pid;
	memcpy(conn->comm, existing->owner, sizeof(conn->comm));
	if (!conn->role && conn->src.port && hash_find(&tracker->snapshot, conn->src.port))
		conn->role = CONN_PASSIVE;
}
