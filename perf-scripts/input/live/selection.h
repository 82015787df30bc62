/* SPDX-License-Identifier: GPL-2.0-only */
/* Which of the running kernel's events to enable. */
#ifndef INPUT_LIVE_SELECTION_H
#define INPUT_LIVE_SELECTION_H

#include "input/capture.h"
#include "input/live/redaction.h"
#include "input/probe/probe_set.h"

struct selected_event {
	enum rt_kind kind;
	u16 id;
	char *format;
	char filter[256]; /* in the kernel's syntax; "" for none */
	bool deferred; /* described in the capture, but disabled until there is an iWARP device */
	struct redaction redaction;
};

struct event_set {
	struct selection selection;
	struct selected_event events[RT_NR_KINDS];
	size_t count;
	bool has_system[RT_NR_SYSTEMS];
	struct probe_set probes;
};

/**
 * event_set_update() - append the events of each trace system that is new since the last call
 * @set: its @selection says which events to take
 *
 * Also defines probes for the events that the kernel lacks.  Call probes_unlock() once those are
 * enabled.
 *
 * Return: false if a module is still initializing, so that its events were left for a later call.
 */
bool event_set_update(struct event_set *set);

/* Log the layers that the kernel lacks, and the events that ignore the device filter. */
void event_set_log_limitations(const struct event_set *set);
void event_set_free(struct event_set *set);

#endif
