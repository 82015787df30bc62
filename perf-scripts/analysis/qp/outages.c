// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/qp/outages.h"
#include "analysis/incident.h"

#define OUTAGES_MAX 100000

/* How many of a resource's latest outages are compared with a QP. */
#define SCAN_MAX 64

/* @id is a port or a CQ, and @gid NULL unless @type is OUTAGE_GID. */
static u64 hash_resource(const struct capture *capture, const char *dev, enum outage_type type,
			 u32 id, const u8 *gid)
{
	u64 key = hash_mix(hash_device(capture, dev), (u64)type << 32 | id);

	return gid ? hash_bytes(key, gid, 16) : key;
}

static struct outage *get_outage(struct hash_node *node)
{
	return hash_entry(node, struct outage, node);
}

static struct outage *find_latest_outage(const struct hash *outages, u64 key, u16 gid_type)
{
	struct hash_node *node = hash_find(outages, key);

	for (int i = 0; node && i < SCAN_MAX; i++, node = hash_find_older(node))
		if (get_outage(node)->gid_type == gid_type)
			return get_outage(node);
	return NULL;
}

/* Apply @ev to the open @outage.  A kernel event has a more exact time than a poll. */
static void update_outage(struct outage *outage, u64 time, bool is_polled, bool is_end,
			  const struct rt_event *ev)
{
	if (is_end && (!is_polled || outage->is_polled || !outage->capture->enabled[ev->kind])) {
		outage->to = time;
		outage->new_gid_index = ev->qp.gid_index;
	} else if (!is_end && !is_polled && outage->is_polled) {
		outage->from = time;
		outage->is_polled = false;
	}
}

struct outage *outages_handle_event(struct hash *outages, const struct capture *capture, u64 time,
				    u64 window_start, const struct rt_event *ev)
{
	const struct rt_qp *fields = &ev->qp;
	enum outage_type type = OUTAGE_PORT;
	bool is_end = false;
	u32 id = fields->port;
	struct outage *outage;
	u64 key;

	if (ev->kind == RT_IB_CQ_EVENT) {
		type = OUTAGE_CQ;
		id = fields->cq_id;
	} else if (ev->kind != RT_IB_PORT_EVENT) {
		/* On InfiniBand, each refresh of the table deletes and adds every entry. */
		if (fields->gid_type == RT_GID_TYPE_IB)
			return NULL;
		type = OUTAGE_GID;
		is_end = ev->kind == RT_IB_GID_ADD;
	} else if (fields->event == RT_IB_EVENT_DEVICE_FATAL) {
		type = OUTAGE_DEVICE;
		id = 0;
	} else if (fields->event == RT_IB_EVENT_PORT_ACTIVE) {
		is_end = true;
	} else if (fields->event != RT_IB_EVENT_PORT_ERR) {
		return NULL;
	}

	key = hash_resource(capture, ev->dev, type, id, type == OUTAGE_GID ? fields->sgid : NULL);
	outage = find_latest_outage(outages, key, fields->gid_type);
	if (outage && !outage->to) {
		update_outage(outage, time, window_start, is_end, ev);
		return NULL;
	}
	/* A poll may find an outage that the kernel has reported, and that has ended meanwhile. */
	if (is_end || (outage && window_start && !outage->is_polled && outage->to >= window_start))
		return NULL;
	if (outages->count >= OUTAGES_MAX) {
		capture_stop_at_limit(capture, OUTAGES_MAX, "port and GID outages");
		return NULL;
	}
	outage = xcalloc(1, sizeof(*outage));
	*outage = (struct outage){ .capture = capture,
				   .from = time,
				   .earliest = window_start ?: time,
				   .type = type,
				   .is_polled = window_start,
				   .id = id,
				   .gid_index = fields->gid_index,
				   .gid_type = fields->gid_type };
	memcpy(outage->gid, fields->sgid, sizeof(outage->gid));
	memcpy(outage->dev, ev->dev, strnlen(ev->dev, QP_DEV_MAX - 1));
	hash_add(outages, &outage->node, key);
	return outage;
}

/* Return the latest outage of one resource of @qp that overlaps its use until @end_time. */
static struct outage *find_overlap(const struct hash *outages, const struct qp *qp,
				   enum outage_type type, u32 id, u64 end_time)
{
	struct hash_node *node =
		hash_find(outages, hash_resource(qp->capture, qp->dev, type, id,
						 type == OUTAGE_GID ? qp->sgid : NULL));
	u64 start_time = qp->time.connect ?: qp->predates_capture ? 0 : qp->time.first;

	for (int i = 0; node && i < SCAN_MAX; i++, node = hash_find_older(node)) {
		struct outage *outage = get_outage(node);

		if (outage->earliest > end_time ||
		    (type == OUTAGE_GID && outage->gid_type != qp->gid_type))
			continue;
		if (type == OUTAGE_PORT)
			return !outage->to || outage->to >= start_time ? outage : NULL;
		return outage->from >= start_time ? outage : NULL;
	}
	return NULL;
}

struct outage *outages_find_for_qp(const struct hash *outages, const struct qp *qp, u64 end_time)
{
	struct outage *outage = find_overlap(outages, qp, OUTAGE_DEVICE, 0, end_time), *port_outage;

	/* The CQ's event and that of its QP come in either order. */
	if (!outage && qp->has_cq_ids)
		outage = find_overlap(outages, qp, OUTAGE_CQ, qp->send_cq_id,
				      end_time + NSEC_PER_SEC)
				 ?: find_overlap(outages, qp, OUTAGE_CQ, qp->recv_cq_id,
						 end_time + NSEC_PER_SEC);
	if (outage)
		return outage;
	port_outage = find_overlap(outages, qp, OUTAGE_PORT, qp->port, end_time);
	if (port_outage && end_time <= outage_get_deadline(port_outage))
		return port_outage;
	return find_overlap(outages, qp, OUTAGE_GID, qp->port, end_time) ?: port_outage;
}
