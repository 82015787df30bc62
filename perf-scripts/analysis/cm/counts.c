// SPDX-License-Identifier: GPL-2.0-only
/*
 * How many connections the endpoints belong to.  Healthy endpoints of different captures are
 * not paired, so each client address counts its clients' or its servers' endpoints, whichever
 * are more.
 */
#include <stdlib.h>
#include <sys/param.h>

#include "analysis/cm/tracker.h"

#define CLIENTS_MAX 65536

struct client_counts {
	struct hash_node node;
	struct conn_counts by_role[2]; /* indexed by conn_is_server() */
};

static struct client_counts *get_client_counts(struct hash *clients, u64 key)
{
	struct client_counts *client =
		hash_entry(hash_find(clients, key), struct client_counts, node);

	if (!client) {
		client = xcalloc(1, sizeof(*client));
		hash_add(clients, &client->node, key);
	}
	return client;
}

static void add_counts(struct conn_counts *sum, const struct conn_counts *counts)
{
	sum->total += counts->total;
	sum->established += counts->established;
	sum->ended += counts->ended;
}

void counts_add_record(struct conn_tracker *tracker, const struct conn *conn)
{
	const struct rt_addr *client = conn_get_client(conn);
	struct conn_counts *counts = &tracker->counts;
	bool has_ended =
		conn_get_close_time(conn) && (!conn->outcome || conn->outcome == CONN_ESTABLISHED);

	/* A client resends a dropped request, and a local pair counts once. */
	if (conn->outcome == CONN_DROPPED ||
	    (conn->peer.serial && conn->peer.outcome != CONN_DROPPED &&
	     conn->peer.serial < conn->serial))
		return;
	if (tracker->join && !conn->peer.serial && client->family &&
	    tracker->client_counts.count < CLIENTS_MAX)
		counts = &get_client_counts(&tracker->client_counts, hash_address_ip(0, client))
				  ->by_role[conn_is_server(conn)];
	counts->total++;
	counts->established += has_ended || conn->outcome == CONN_ESTABLISHED;
	counts->ended += has_ended;
}

void counts_merge(struct conn_tracker *tracker, struct conn_tracker *source)
{
	for (struct hash_node *node = NULL; (node = hash_get_next(&source->client_counts, node));) {
		struct client_counts *client =
			get_client_counts(&tracker->client_counts, node->key);

		for (size_t role = 0; role < ARRAY_SIZE(client->by_role); role++)
			add_counts(&client->by_role[role],
				   &hash_entry(node, struct client_counts, node)->by_role[role]);
	}
	add_counts(&tracker->counts, &source->counts);
	hash_clear(&source->client_counts, free);
	source->counts = (struct conn_counts){};
}

struct conn_counts conn_tracker_get_counts(const struct conn_tracker *tracker)
{
	struct conn_counts sum = tracker->counts;

	for (struct hash_node *node = NULL;
	     (node = hash_get_next(&tracker->client_counts, node));) {
		const struct conn_counts *by_role =
			hash_entry(node, struct client_counts, node)->by_role;

		sum.total += MAX(by_role[0].total, by_role[1].total);
		sum.established += MAX(by_role[0].established, by_role[1].established);
		sum.ended += MAX(by_role[0].ended, by_role[1].ended);
	}
	return sum;
}
