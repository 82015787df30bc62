// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/qp/gid_table.h"
#include "analysis/qp/causes.h"

#define ENTRIES_MAX 65536

/* struct ib_global_route has 8 bits for the index. */
#define GID_INDEX_COUNT 256

struct gid_entry {
	struct hash_node node;
	u64 delete_time;       /* 0 if it exists */
	u32 netns, netdev_mtu; /* 0 is unknown */
	u16 type;
	u8 gid[16];
	char netdev[RT_QP_NETDEV_MAX];
};

static u64 hash_entry_index(const struct rt_event *ev, u16 index)
{
	return hash_bytes(hash_mix(0, (u64)ev->qp.port << 16 | index), ev->dev, ev->dev_len);
}

static struct gid_entry *find_entry(const struct hash *table, u64 key)
{
	return hash_entry(hash_find(table, key), struct gid_entry, node);
}

void gid_table_update(struct hash *table, u64 time, const struct rt_event *ev)
{
	u64 key = hash_entry_index(ev, ev->qp.gid_index);
	struct gid_entry *entry = find_entry(table, key);

	if (!entry) {
		if (table->count >= ENTRIES_MAX)
			return;
		entry = xcalloc(1, sizeof(*entry));
		hash_add(table, &entry->node, key);
	}
	if (ev->kind != RT_IB_GID_DEL)
		entry->delete_time = 0;
	else if (!entry->delete_time)
		entry->delete_time = time;
	if (ev->qp.netns || memcmp(entry->gid, ev->qp.sgid, sizeof(entry->gid)) != 0)
		entry->netns = ev->qp.netns;
	entry->netdev_mtu = ev->qp.attr.netdev_mtu;
	entry->type = ev->qp.gid_type;
	memcpy(entry->gid, ev->qp.sgid, sizeof(entry->gid));
	memcpy(entry->netdev, ev->qp.netdev, sizeof(entry->netdev));
}

bool gid_table_fill_source(const struct hash *table, struct rt_event *ev)
{
	const struct gid_entry *entry = find_entry(table, hash_entry_index(ev, ev->qp.gid_index));

	if (!entry || entry->delete_time ||
	    (is_gid_set(ev->qp.sgid) && memcmp(entry->gid, ev->qp.sgid, sizeof(entry->gid)) != 0))
		return false;
	ev->qp.gid_type = entry->type;
	ev->qp.netns = entry->netns;
	ev->qp.attr.netdev_mtu = entry->netdev_mtu;
	memcpy(ev->qp.sgid, entry->gid, sizeof(entry->gid));
	memcpy(ev->qp.netdev, entry->netdev, sizeof(entry->netdev));
	return true;
}

static bool is_link_local(const u8 gid[16])
{
	return gid[0] == 0xfe && gid[1] == 0x80;
}

static bool suits_destination(const struct gid_entry *entry, const struct rt_qp *call)
{
	if (entry->delete_time ||
	    (entry->netns && call->attr.task_netns && entry->netns != call->attr.task_netns))
		return false;
	return !is_gid_set(call->dgid) || (is_ipv4_gid(entry->gid) == is_ipv4_gid(call->dgid) &&
					   is_link_local(entry->gid) == is_link_local(call->dgid));
}

void gid_table_add_evidence(const struct hash *table, struct finding *finding,
			    const struct rt_event *modify_err)
{
	const struct rt_qp *call = &modify_err->qp;
	const struct gid_entry *entry =
		find_entry(table, hash_entry_index(modify_err, call->gid_index));
	RT_TEXT(indexes, 400);

	if (call->step == RT_QP_STEP_SGID && entry && entry->delete_time)
		finding_add_evidence(finding, "index %u held %s until it was deleted at %s",
				     call->gid_index, format_gid(entry->gid).text,
				     format_time(entry->delete_time).text);
	for (u16 index = 0; index < GID_INDEX_COUNT; index++) {
		entry = find_entry(table, hash_entry_index(modify_err, index));
		if (entry && suits_destination(entry, call))
			rt_printf(&indexes, "%s%u (%s, %s)",
				  rt_text_get_length(&indexes) ? ", " : "", index,
				  format_gid(entry->gid).text,
				  format_name(&rt_gid_type_names, entry->type).text);
	}
	if (rt_text_get_length(&indexes))
		finding_add_evidence(finding,
				     "indexes in the capture that suit the destination: %s",
				     rt_text_get_string(&indexes));
}
