// SPDX-License-Identifier: GPL-2.0-only
/* Synthetic connections among several hosts, whose true pairs are known. */
#include <stdlib.h>

#include "analysis/cm/endpoint_join.h"
#include "analysis/hosts.h"
#include "properties.h"
#include "util/alloc.h"

#define HOSTS 5
#define SHARDS 2

/* Enough to overflow into the temporary file. */
#define CONNECTIONS 60000

/* What the captures have of a connection. */
enum shape {
	BOTH_ENDS,
	NO_IDS,		/* iWARP */
	NO_SERVER_ID,	/* a stock server that dropped the request */
	DROPPED_FIRST,	/* the server has an endpoint for each of two REQs */
	DROPPED_STOCK,	/* likewise, and the first has no ID */
	DROPPED_NO_IDS, /* likewise, and only rdma_cma was recorded */
	CLIENT_ALONE,
	CLIENT_TWICE, /* as when a capture is given twice */
	SHAPES
};

struct expected_endpoint {
	struct conn conn;
	bool is_deferred;
	u64 peer;
	enum conn_cause dropped;
	bool ambiguous;
};

struct fixture {
	struct capture hosts[HOSTS];
	struct expected_endpoint *endpoints; /* by serial, less one */
	size_t count, deferred_count, last_host, last_serial;
	bool passed;
};

static struct expected_endpoint *add_endpoint(struct fixture *fixture, struct conn conn)
{
	struct expected_endpoint *endpoint = &fixture->endpoints[fixture->count++];

	conn.serial = fixture->count;
	*endpoint = (struct expected_endpoint){ .conn = conn, .is_deferred = pick_random(4) };
	fixture->deferred_count += endpoint->is_deferred;
	return endpoint;
}

static void add_connection(struct fixture *fixture, u32 number)
{
	enum shape shape = pick_random(SHAPES);
	size_t client_host = pick_random(HOSTS),
	       server_host = (client_host + 1 + pick_random(HOSTS - 1)) % HOSTS;
	struct conn client = {
		.capture = &fixture->hosts[client_host],
		.role = CONN_ACTIVE,
		.has_cm_id = true,
		/* Few enough that many connections share one. */
		.local_id = shape == NO_IDS || shape == DROPPED_NO_IDS
				    ? 0
				    : 1 + pick_random(CONNECTIONS / 2),
		.src = { .ip[15] = 1 + client_host, .port = 1 + number },
		.dst = { .ip[15] = 1 + server_host, .port = 4420 },
	};
	struct conn server = {
		.capture = &fixture->hosts[server_host],
		.role = CONN_PASSIVE,
		.has_cm_id = true,
		.remote_id = client.local_id,
		.src = client.dst,
		.dst = client.src,
	};
	struct conn dropped = server;
	struct expected_endpoint *active = add_endpoint(fixture, client);

	dropped.outcome = CONN_DROPPED;
	dropped.cause = CAUSE_BACKLOG;
	if (shape != DROPPED_FIRST)
		dropped.remote_id = 0;
	if (shape >= NO_SERVER_ID && shape <= DROPPED_NO_IDS) {
		add_endpoint(fixture, dropped)->peer = active->conn.serial;
		active->peer = fixture->count;
		active->dropped = CAUSE_BACKLOG;
	}
	if (shape == CLIENT_TWICE) {
		add_endpoint(fixture, client)->ambiguous = active->ambiguous = true;
		add_endpoint(fixture, server);
	} else if (shape != NO_SERVER_ID && shape != CLIENT_ALONE) {
		add_endpoint(fixture, server)->peer = active->conn.serial;
		active->peer = fixture->count;
	}
}

static void check_endpoint(void *ctx, const struct conn *conn)
{
	struct fixture *fixture = ctx;
	const struct expected_endpoint *endpoint = &fixture->endpoints[conn->serial - 1];

	fixture->passed &= endpoint->is_deferred && conn->peer.serial == endpoint->peer &&
			   conn->peer.dropped == endpoint->dropped &&
			   conn->peer.ambiguous == endpoint->ambiguous;
	fixture->passed &=
		conn->capture->index > fixture->last_host ||
		(conn->capture->index == fixture->last_host && conn->serial > fixture->last_serial);
	fixture->last_host = conn->capture->index;
	fixture->last_serial = conn->serial;
	fixture->deferred_count--;
}

bool ends_find_their_peers(void)
{
	struct fixture fixture = { .endpoints = xcalloc(3UL * CONNECTIONS,
							sizeof(struct expected_endpoint)),
				   .passed = true };
	struct hosts *hosts = hosts_create();
	struct endpoint_join *joins[SHARDS];

	for (size_t i = 0; i < SHARDS; i++)
		joins[i] = endpoint_join_create(SHARDS);
	for (u32 number = 0; number < CONNECTIONS; number++)
		add_connection(&fixture, number);
	for (unsigned int host = 0; host < HOSTS; host++) {
		fixture.hosts[host] = (struct capture){ .index = host, .path = "" };
		hosts_begin(hosts, &fixture.hosts[host]);
		for (const struct expected_endpoint *endpoint = fixture.endpoints;
		     endpoint < fixture.endpoints + fixture.count; endpoint++)
			if (endpoint->conn.capture == &fixture.hosts[host])
				endpoint_join_add(joins[host * SHARDS / HOSTS], &endpoint->conn,
						  endpoint->is_deferred);
	}
	endpoint_join_match(joins, SHARDS, hosts);
	for (size_t i = 0; i < SHARDS; i++) {
		endpoint_join_emit(joins[i], hosts, check_endpoint, &fixture);
		endpoint_join_free(joins[i]);
	}
	hosts_free(hosts);
	free(fixture.endpoints);
	return fixture.passed && !fixture.deferred_count;
}
