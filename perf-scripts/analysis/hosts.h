/* SPDX-License-Identifier: GPL-2.0-only */
/* What is known of each capture's host: its name, its addresses and its clock. */
#ifndef ANALYSIS_HOSTS_H
#define ANALYSIS_HOSTS_H

#include "analysis/gaps.h"
#include "util/hash.h"

struct host {
	struct hash_node by_name;
	const struct capture *capture;
	const char *name;
	struct gaps gaps;
	bool patched;
	bool sees_requests; /* every REQ that reached its CM left an event */

	/* A time here, plus @offset, is within @error of the time on @reference. */
	const struct capture *reference;
	s64 offset;
	u64 error;

	struct clock_link *links;
	bool aligned;
};

struct hosts;

struct hosts *hosts_create(void);
void hosts_free(struct hosts *hosts);

/* Move @source, whose captures come later, into @hosts.  Return a new reference to @hosts. */
struct hosts *hosts_merge(struct hosts *hosts, struct hosts *source);

void hosts_begin(struct hosts *hosts, const struct capture *capture);
void hosts_end(struct hosts *hosts, const struct capture *capture, bool patched, bool sees_requests,
	       const struct gaps *gaps);
const struct host *hosts_get(const struct hosts *hosts, const struct capture *capture);
void hosts_for_each(const struct hosts *hosts,
		    void (*visit)(void *ctx, const struct capture *capture), void *ctx);

/* Record that the current capture has @addr, on @dev if that is not NULL. */
void hosts_add_address(struct hosts *hosts, const struct rt_addr *addr, const char *dev);

/* Return the device or the host that has @addr, or NULL unless there is exactly one. */
const char *hosts_find_device(const struct hosts *hosts, const struct rt_addr *addr);
const struct host *hosts_find_owner(const struct hosts *hosts, const struct rt_addr *addr);

/* A request and its response.  Differences of times are modulo 2^64. */
struct clock_exchange {
	const struct capture *requester, *responder;
	u64 min_offset; /* the request's send time less its receive time */
	u64 round_trip; /* without the time that @responder took */
};

/* Thread-safe. */
void hosts_add_exchange(struct hosts *hosts, const struct clock_exchange *exchange);

/* Compute each host's offset from the exchanges. */
void hosts_align_clocks(struct hosts *hosts);

/* Equal for one endpoint's (src, dst) and the other's (dst, src). */
static inline u64 hash_address_pair(const struct rt_addr *from, const struct rt_addr *to)
{
	u64 words[4];

	__builtin_memcpy(words, from->ip, sizeof(from->ip));
	__builtin_memcpy(words + 2, to->ip, sizeof(to->ip));
	return hash_mix(hash_mix(hash_mix(0, words[0]), words[1]),
			(u64)from->port << 16 | to->port) +
	       hash_mix(hash_mix(1, words[2]), words[3]);
}

#endif
