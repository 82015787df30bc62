// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "analysis/cm/listeners.h"

#define LISTENERS_MAX 8192

/* The last time that a host began to listen for a service on a device. */
struct listener {
	struct hash_node node;
	u64 time;
	char dev[32];
};

static struct listener *get_listener(struct hash_node *node)
{
	return hash_entry(node, struct listener, node);
}

static u64 get_listener_key(const struct capture *capture, u64 service_id)
{
	return hash_mix(hash_mix(0, capture->index), service_id);
}

void listeners_add(struct hash *listeners, const struct capture *capture, u64 time,
		   const struct rt_event *ev)
{
	u64 key = get_listener_key(capture, ev->cm.service_id);
	struct listener *listener = get_listener(hash_find(listeners, key));

	while (listener && strncmp(listener->dev, ev->dev, sizeof(listener->dev) - 1) != 0)
		listener = get_listener(hash_find_older(&listener->node));
	if (!listener) {
		if (listeners->count == LISTENERS_MAX)
			return;
		listener = xcalloc(1, sizeof(*listener));
		memcpy(listener->dev, ev->dev, sizeof(listener->dev) - 1);
		hash_add(listeners, &listener->node, key);
	}
	listener->time = time;
}

void listeners_add_evidence(const struct hash *listeners, struct finding *finding,
			    const struct conn *request)
{
	struct hash_node *node =
		hash_find(listeners, get_listener_key(request->capture, request->service_id));
	char duration[DURATION_SIZE];

	for (; node; node = hash_find_older(node)) {
		const struct listener *listener = get_listener(node);
		bool is_other_device = strcmp(listener->dev, request->dev) != 0;

		if (is_other_device && listener->time > finding->last)
			continue;
		if (is_other_device)
			finding_add_evidence(finding,
					     "that port had a listener on another device, %s",
					     listener->dev);
		else if (listener->time > finding->last)
			finding_add_evidence(
				finding, "a listener started there %s after the last reject",
				format_duration(duration, listener->time - finding->last));
		else if (listener->time < request->time.request && listener->time < finding->first)
			finding_add_evidence(
				finding, "a listener had started there %s earlier, and closed",
				format_duration(duration, finding->first - listener->time));
	}
}
