/* SPDX-License-Identifier: GPL-2.0-only */
/* The keys by which the findings of different layers are recognised as one incident. */
#ifndef ANALYSIS_INCIDENT_H
#define ANALYSIS_INCIDENT_H

#include <sys/param.h>

#include "input/capture.h"
#include "util/hash.h"

/* Of two findings of one incident, that of the higher rank is reported, with the other as evidence. */
enum incident_rank : u8 {
	RANK_NONE,
	RANK_QP_DETAIL,	  /* the QP layer's view of a failure that another layer may name */
	RANK_CONSEQUENCE, /* a reject or a disconnect, which may have a deeper cause */
	RANK_QP_CAUSE,	  /* such a cause */
	RANK_FINAL,	  /* another layer's cause, to which the QP layer adds only evidence */
};

/* How long after a port came back the loss of a connection may be detected. */
#define PORT_LOSS_DELAY_NS (30 * NSEC_PER_SEC)

/* How long after that an attempt may time out without having been retried. */
#define PORT_RETRY_DELAY_NS (5 * NSEC_PER_SEC)

/*
 * The resources that a failure depended on.  An outage of either explains the failure if it began
 * by @to and lasted until @from.  Times include the capture's epoch_offset.
 */
struct resource_use {
	u64 keys[2];
	u64 from, to;
};

/* Two occurrences are of one incident if they share a key other than 0, and overlap in time. */
struct occurrence {
	u64 keys[2];
	u64 from, to;
	struct resource_use
		ports; /* the local and the remote one, if an outage could be the cause */
	struct resource_use
		service; /* of a failed attempt; for RANK_CONSEQUENCE, when it was lost */
};

static inline u64 hash_device(const struct capture *capture, const char *dev)
{
	return hash_bytes(hash_mix(1, capture->index), dev, strnlen(dev, 31));
}

static inline u64 get_qp_key(const struct capture *capture, const char *dev, u32 qpn)
{
	return hash_mix(hash_device(capture, dev), 1ULL << 32 | qpn);
}

/* For a call on @dev by process @pid, which is 0 for a kernel worker. */
static inline u64 get_caller_key(const struct capture *capture, const char *dev, u32 pid)
{
	return hash_mix(hash_device(capture, dev), 2ULL << 32 | pid);
}

static inline u64 get_request_key(const struct capture *capture, const char *dev, u32 local_id)
{
	return hash_mix(hash_device(capture, dev), 3ULL << 32 | local_id);
}

/* For an address that could not be resolved or bound. */
static inline u64 get_ip_key(const struct capture *capture, const u8 ip[16])
{
	return hash_bytes(hash_mix(2, capture->index), ip, 16);
}

static inline u64 get_port_key(const struct capture *capture, const char *dev, u32 port)
{
	return hash_mix(hash_device(capture, dev), 4ULL << 32 | port);
}

/* For the port that has @ip.  Equal in all captures that have a wall clock. */
static inline u64 get_interface_key(const struct capture *capture, const u8 ip[16])
{
	return hash_bytes(hash_mix(3, capture->epoch_offset ? 0 : capture->index + 1), ip, 16);
}

/* Set the keys of @use for traffic from @src to @dst.  @port of @dev is 0 if unknown. */
static inline void set_port_keys(struct resource_use *use, const struct capture *capture,
				 const char *dev, u32 port, const struct rt_addr *src,
				 const struct rt_addr *dst)
{
	if (port)
		use->keys[0] = get_port_key(capture, dev, port);
	else if (dev[0] && src->family)
		use->keys[0] = get_interface_key(capture, src->ip);
	else
		use->keys[0] = get_ip_key(capture, dst->ip);
	use->keys[1] = dst->family ? get_interface_key(capture, dst->ip) : 0;
}

/* For a failure that any outage between the times @from and @to of @capture explains. */
static inline struct resource_use get_interval_use(const struct capture *capture, u64 from, u64 to)
{
	return (struct resource_use){ .from = from + capture->epoch_offset,
				      .to = to + capture->epoch_offset };
}

/* For a connection that was established at @start, or 0 if unknown, and lost at @end. */
static inline struct resource_use get_loss_use(const struct capture *capture, u64 start, u64 end)
{
	return get_interval_use(capture, MAX(start, end - MIN(end, PORT_LOSS_DELAY_NS)), end);
}

/* For an attempt that had no answer from @start to @end, which a brief outage does not explain. */
static inline struct resource_use get_attempt_use(const struct capture *capture, u64 start, u64 end)
{
	return get_interval_use(capture, MAX(start, end - MIN(end, PORT_RETRY_DELAY_NS)), start);
}

#endif
