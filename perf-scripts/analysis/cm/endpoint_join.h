/* SPDX-License-Identifier: GPL-2.0-only */
/* Find each endpoint's peer in the captures of other hosts. */
#ifndef ANALYSIS_CM_ENDPOINT_JOIN_H
#define ANALYSIS_CM_ENDPOINT_JOIN_H

#include "analysis/cm/conn.h"

struct endpoint_join;
struct hosts;

/* Create one of @shard_count joins, which divide a fixed amount of memory. */
struct endpoint_join *endpoint_join_create(size_t shard_count);
void endpoint_join_free(struct endpoint_join *join);

/* Add @conn as a possible peer.  With @is_deferred, also keep it for endpoint_join_emit(). */
void endpoint_join_add(struct endpoint_join *join, const struct conn *conn, bool is_deferred);

/* After the last capture: match the endpoints of all @joins, and align the clocks of @hosts. */
void endpoint_join_match(struct endpoint_join *const joins[], size_t count, struct hosts *hosts);

/* Then call @done for each deferred record of @join, in order, with its peer set. */
void endpoint_join_emit(struct endpoint_join *join, const struct hosts *hosts,
			void (*done)(void *ctx, const struct conn *conn), void *ctx);

#endif
