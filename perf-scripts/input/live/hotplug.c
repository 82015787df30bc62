// SPDX-License-Identifier: GPL-2.0-only
/*
 * Extend the recording to the modules, CPUs and iWARP devices that appear during it.
 * Each can fire events before we have enabled them, so that interval is marked as a gap.
 */
#include <errno.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>

#include "input/live/host.h"
#include "input/live/pseudo_event.h"

#define KERNEL_UEVENT_GROUP 1

struct changes {
	bool cpus;
	bool devices;	 /* an RDMA device was added, renamed or removed */
	bool new_device; /* one was added */
};

void hotplug_open(struct recorder *recorder)
{
	struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENT_GROUP };

	recorder->uevent_fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
				     NETLINK_KOBJECT_UEVENT);
	if (recorder->uevent_fd < 0 ||
	    bind(recorder->uevent_fd, (struct sockaddr *)&address, sizeof(address)))
		die("cannot open a uevent netlink socket: %m");
	recorder->online_cpu_count = get_nprocs();
}

/* Add the pending uevents, each of which starts with "ACTION@PATH", to @changes. */
static void read_uevents(int fd, struct changes *changes)
{
	for (;;) {
		char summary[512] = "";
		bool overflow = recv(fd, summary, sizeof(summary) - 1, 0) < 0;
		bool is_device = overflow || strstr(summary, "/infiniband/");

		if (overflow && errno != ENOBUFS)
			return;
		changes->cpus |= overflow || strstr(summary, "line@/devices/system/cpu/");
		changes->devices |= is_device;
		changes->new_device |= is_device && strncmp(summary, "remove@", strlen("remove@"));
	}
}

static void emit_gap(struct recorder *recorder, enum rt_gap_reason reason, u64 start_time)
{
	struct pseudo_event gap;

	pseudo_event_init(&gap, RT_RDMATRACE_GAP);
	pseudo_event_set_number(&gap, "reason", reason);
	pseudo_event_set_number(&gap, "duration_ns", read_monotonic_ns() - start_time);
	pseudo_event_emit(recorder, &gap, start_time);
	recorder->gap_count++;
}

static void add_modules(struct recorder *recorder, struct changes *changes, u64 now)
{
	struct event_set *set = &recorder->events;
	size_t old_count = set->count;
	u8 omissions[RT_NR_KINDS];
	bool complete;

	memcpy(omissions, set->probes.omissions, sizeof(omissions));
	complete = event_set_update(set);
	for (size_t kind = 0; kind < RT_NR_KINDS; kind++)
		omissions[kind] = omissions[kind] ? RT_OMISSION_NONE : set->probes.omissions[kind];
	probes_log_omissions(omissions);
	recorder_emit_omissions(recorder, omissions);
	if (set->count > old_count) {
		bool may_use_rdma;

		for (size_t i = old_count; i < set->count; i++)
			rings_enable_event(recorder, &set->events[i]);
		synthesize_formats(recorder);
		may_use_rdma = host_may_use_rdma();
		read_uevents(recorder->uevent_fd, changes);
		if (may_use_rdma || changes->devices)
			emit_gap(recorder, RT_GAP_MODULE, recorder->modules_time);
		for (size_t i = old_count; i < set->count; i++)
			if (i == old_count || rt_get_system(set->events[i].kind) !=
						      rt_get_system(set->events[i - 1].kind))
				log_notice("added the %s events",
					   rt_get_system_name(set->events[i].kind));
	}
	probes_unlock();
	if (complete)
		recorder->modules_time = now;
}

static void add_iwarp_events(struct recorder *recorder)
{
	bool enabled_any = false;

	for (size_t i = 0; i < recorder->events.count; i++) {
		struct selected_event *event = &recorder->events.events[i];

		if (!event->deferred)
			continue;
		if (!enabled_any && !host_may_have_iwarp())
			return;
		event->deferred = false;
		rings_enable_event(recorder, event);
		enabled_any = true;
	}
	if (enabled_any)
		emit_gap(recorder, RT_GAP_IWARP_DEVICE, recorder->devices_time);
}

static void replace_rings(struct recorder *recorder)
{
	size_t closed_count = rings_close_inactive(recorder), kept_count = recorder->ring_count;

	recorder->online_cpu_count = get_nprocs();
	rings_open_missing(recorder);
	if (!closed_count && recorder->ring_count == kept_count)
		return;
	emit_gap(recorder, RT_GAP_CPU, recorder->cpus_time);
	log_notice("a CPU went offline or online; now on %zu CPUs", recorder->ring_count);
}

/**
 * hotplug_poll() - enable events for whatever has appeared since the last call
 * @recorder: a started recorder
 * @drain: empties the rings.  Called after new events are enabled, which is urgent, and
 *	before the rings of offline CPUs are closed.
 */
void hotplug_poll(struct recorder *recorder, void (*drain)(struct recorder *recorder))
{
	u64 now = read_monotonic_ns();
	struct changes changes = {};

	read_uevents(recorder->uevent_fd, &changes);
	add_modules(recorder, &changes, now);
	if (changes.new_device) {
		add_iwarp_events(recorder);
		snapshot_emit(recorder, true);
	}
	if (changes.devices)
		poller_update_devices(recorder);
	recorder->devices_time = now;
	drain(recorder);
	if (changes.cpus)
		replace_rings(recorder);
	/* A CPU runs tasks for some time before the uevent that announces it. */
	if (get_nprocs() == recorder->online_cpu_count)
		recorder->cpus_time = now;
}
