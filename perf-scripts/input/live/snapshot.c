// SPDX-License-Identifier: GPL-2.0-only
/* Store the devices and rdma_cm IDs that already exist, which no tracepoint describes. */
#include "input/live/nldev.h"
#include "input/live/pseudo_event.h"

struct snapshot {
	struct recorder *recorder;
	const char *device_name;
	bool devices_only;
};

static bool emit_cm_id(void *ctx, struct nldev_row row)
{
	static const struct {
		u16 attribute;
		const char *field;
	} columns[] = {
		{ RDMA_NLDEV_ATTR_RES_CM_IDN, "cm_id" }, { RDMA_NLDEV_ATTR_RES_SRC_ADDR, "src" },
		{ RDMA_NLDEV_ATTR_RES_DST_ADDR, "dst" }, { RDMA_NLDEV_ATTR_RES_LQPN, "qp_num" },
		{ RDMA_NLDEV_ATTR_RES_STATE, "state" },	 { RDMA_NLDEV_ATTR_RES_PID, "pid" },
	};
	const struct snapshot *snapshot = ctx;
	char owner[RT_RECORDER_NAME_MAX];
	struct pseudo_event event;

	pseudo_event_init(&event, RT_RDMATRACE_CM_ID);
	pseudo_event_set_string(&event, "dev", snapshot->device_name);
	for (size_t i = 0; i < ARRAY_SIZE(columns); i++) {
		const struct nlattr *attr = nldev_find_attribute(row, columns[i].attribute);

		if (attr)
			pseudo_event_set(&event, columns[i].field, mnl_attr_get_payload(attr),
					 mnl_attr_get_payload_len(attr));
	}
	pseudo_event_set_string(&event, "owner", nldev_get_owner(row, owner, sizeof(owner)));
	pseudo_event_emit(snapshot->recorder, &event, read_monotonic_ns());
	return true;
}

static void emit_device(void *ctx, const struct nldev_device *device)
{
	struct snapshot *snapshot = ctx;
	struct pseudo_event event;

	pseudo_event_init(&event, RT_RDMATRACE_DEVICE);
	pseudo_event_set_string(&event, "dev", device->name);
	pseudo_event_set_number(&event, "dev_index", device->index);
	pseudo_event_emit(snapshot->recorder, &event, read_monotonic_ns());
	if (snapshot->devices_only ||
	    !nldev_is_selected(device, snapshot->recorder->events.selection.device))
		return;
	snapshot->device_name = device->name;
	if (!nldev_query(NLDEV_CM_IDS, device, 0, emit_cm_id, snapshot))
		log_notice("cannot list the rdma_cm IDs of %s: RDMA netlink: %m", device->name);
}

/* Emit an event for each device and, unless @devices_only, for each of its rdma_cm IDs. */
void snapshot_emit(struct recorder *recorder, bool devices_only)
{
	struct snapshot snapshot = { .recorder = recorder, .devices_only = devices_only };

	if (!nldev_visit_devices(emit_device, &snapshot))
		log_notice("cannot list the RDMA devices: RDMA netlink: %m");
}
