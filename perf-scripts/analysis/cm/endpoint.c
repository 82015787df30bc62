// SPDX-License-Identifier: GPL-2.0-only
/* Allocation and indexing of the tracker's endpoints. */
#include <stdlib.h>
#include <string.h>

#include "analysis/cm/pairing.h"
#include "analysis/cm/tracker.h"
#include "input/tasks.h"

/* One huge page.  With small pages, each lookup in a storm also costs a TLB miss. */
struct slab {
	struct slab *next;
	size_t used;
	struct endpoint endpoints[HUGE_PAGE / sizeof(struct endpoint) - 1];
};

/* The memory stays valid until conn_tracker_free(), because a struct task may still point to it. */
void endpoint_free(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	endpoint->conn.serial = 0;
	SLIST_INSERT_HEAD(&tracker->free_list, endpoint, free_link);
}

static struct endpoint *allocate_endpoint(struct conn_tracker *tracker)
{
	struct endpoint *endpoint = SLIST_FIRST(&tracker->free_list);
	struct slab *slab = tracker->slabs;

	if (endpoint) {
		SLIST_REMOVE_HEAD(&tracker->free_list, free_link);
		return endpoint;
	}
	if (!slab || slab->used == ARRAY_SIZE(slab->endpoints)) {
		slab = xalloc_huge(HUGE_PAGE);
		slab->next = tracker->slabs;
		slab->used = 0;
		tracker->slabs = slab;
	}
	return &slab->endpoints[slab->used++];
}

struct endpoint *endpoint_create(struct conn_tracker *tracker)
{
	struct endpoint *endpoint;

	if (++tracker->count == CONN_MAX_OPEN + 1 && !tracker->is_ending)
		capture_stop_at_limit(tracker->capture, CONN_MAX_OPEN, "connections");
	endpoint = allocate_endpoint(tracker);
	memset(endpoint, 0, sizeof(*endpoint));
	endpoint->conn.capture = tracker->capture;
	endpoint->conn.serial = ++tracker->serial;
	endpoint->conn.state = CONN_NO_STATE;
	endpoint->conn.time.first = tracker->now;
	endpoint->conn.time.last = tracker->now;
	TAILQ_INSERT_TAIL(&tracker->open, endpoint, link);
	return endpoint;
}

void endpoint_unhash_id(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	if (endpoint->has_id || endpoint->has_cm_id_key)
		hash_remove(&tracker->by_id, &endpoint->by_id);
	endpoint->has_id = false;
	endpoint->has_cm_id_key = false;
}

void endpoint_set_id(struct conn_tracker *tracker, struct endpoint *endpoint, u32 local_id)
{
	endpoint_unhash_id(tracker, endpoint);
	endpoint->conn.local_id = local_id;
	endpoint->ib = true;
	endpoint->has_id = true;
	hash_add(&tracker->by_id, &endpoint->by_id, local_id);
}

void endpoint_unhash_address(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	if (endpoint->has_addr)
		hash_remove(&tracker->by_addr, &endpoint->by_addr);
	endpoint->has_addr = false;
}

void endpoint_set_device(struct endpoint *endpoint, const char *dev)
{
	memcpy(endpoint->conn.dev, dev, sizeof(endpoint->conn.dev) - 1);
}

void endpoint_set_owner(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	const char *comm;

	if (endpoint->conn.pid || tracker->origin->interrupt)
		return;
	comm = capture_get_comm(tracker->capture, tracker->origin->tid);
	if (may_be_worker(comm))
		return;
	if (endpoint->has_kernel_owner) {
		endpoint->was_used_by_task = true;
		return;
	}
	endpoint->conn.pid = tracker->origin->pid;
	memcpy(endpoint->conn.comm, comm, strnlen(comm, sizeof(endpoint->conn.comm) - 1));
}

void endpoint_set_local_peer(struct endpoint *passive, struct endpoint *active)
{
	if (active->local_peer) {
		conn_pair(&active->conn, &active->local_peer->conn);
		active->local_peer->local_peer = NULL;
	}
	active->local_peer = passive;
	passive->local_peer = active;
}

void endpoint_find_local_peer(struct conn_tracker *tracker, struct endpoint *passive)
{
	struct endpoint *active =
		passive->local_peer ? NULL : endpoint_find_by_id(tracker, passive->conn.remote_id);

	if (active && active->conn.role == CONN_ACTIVE &&
	    conn_matches_peer(&active->conn, &passive->conn))
		endpoint_set_local_peer(passive, active);
}

/* The same for two endpoints whose setup the capture does not show, so that their roles are unknown. */
void endpoint_find_old_peer(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	u32 remote_id = endpoint->conn.remote_id;
	struct endpoint *peer =
		endpoint_find_by_id(tracker, remote_id) ?: endpoint_find_held(tracker, remote_id);

	if (peer && peer != endpoint && !peer->local_peer &&
	    peer->conn.remote_id == endpoint->conn.local_id)
		endpoint_set_local_peer(endpoint, peer);
}

void endpoint_set_stale(struct conn_tracker *tracker, struct endpoint *endpoint, u32 old_local_id)
{
	struct endpoint *old = endpoint_find_by_id(tracker, old_local_id);

	endpoint->conn.old_local_id = old_local_id;
	if (!old)
		return;
	old->is_stale = true;
	endpoint->conn.old_since =
		old->conn.outcome == CONN_ESTABLISHED ? old->conn.time.outcome : 0;
	endpoint->conn.related_addr = old->conn.dst;
}

void endpoint_unlink(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	struct endpoint_list *list =
		endpoint->destroy_pending ? &tracker->destroy_pending : &tracker->open;

	endpoint_unhash_id(tracker, endpoint);
	endpoint_unhash_address(tracker, endpoint);
	TAILQ_REMOVE(list, endpoint, link);
	tracker->count--;
}

void endpoint_discard(struct conn_tracker *tracker, struct endpoint *endpoint)
{
	if (endpoint->local_peer)
		endpoint->local_peer->local_peer = NULL;
	endpoint_unlink(tracker, endpoint);
	endpoint_free(tracker, endpoint);
}

void endpoint_free_slabs(struct conn_tracker *tracker)
{
	for (struct slab *next; tracker->slabs; tracker->slabs = next) {
		next = tracker->slabs->next;
		free(tracker->slabs);
	}
}
