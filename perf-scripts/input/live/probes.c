// SPDX-License-Identifier: GPL-2.0-only
/* Remove a recording's probes at exit, and record the probes and hits that it lacks. */
#include <stdlib.h>
#include <unistd.h>

#include "input/live/pseudo_event.h"

static struct recorder *open_recorder;

void recorder_close_probes(void)
{
	struct recorder *recorder = open_recorder;

	open_recorder = NULL;
	if (!recorder || !recorder->events.probes.defined_count)
		return;
	/* After a fatal error, the ring that was being opened is not counted yet. */
	for (struct ring *ring = recorder->rings; ring < recorder->rings + recorder->cpu_count;
	     ring++)
		for (size_t i = 0; i < ring->fd_count; i++)
			if (ring->is_probe_fd[i])
				close(ring->fds[i]);
	probes_lock();
	probes_remove_unused();
	probes_unlock();
}

/* Remove the probes of killed recorders.  Returns with the lock held. */
void recorder_open_probes(struct recorder *recorder)
{
	open_recorder = recorder;
	atexit(recorder_close_probes);
	probes_lock();
	probes_remove_unused();
}

/* @omissions: an enum rt_omission for each kind. */
void recorder_emit_omissions(struct recorder *recorder, const u8 omissions[RT_NR_KINDS])
{
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++) {
		struct pseudo_event event;

		if (!omissions[kind])
			continue;
		pseudo_event_init(&event, RT_RDMATRACE_NO_PROBE);
		pseudo_event_set_string(&event, "probe", rt_get_event_name(kind));
		pseudo_event_set_number(&event, "reason", omissions[kind]);
		pseudo_event_emit(recorder, &event, recorder->drain_time ?: recorder->start_time);
	}
}

/* The kernel only counts missed hits, so the gap is the whole time since the last check. */
void recorder_check_probes(struct recorder *recorder)
{
	u64 start_time = recorder->probes_time, count;
	struct pseudo_event gap;

	if (!recorder->events.probes.defined_count)
		return;
	recorder->probes_time = read_monotonic_ns();
	count = probe_set_count_missed(&recorder->events.probes);
	if (!count)
		return;
	pseudo_event_init(&gap, RT_RDMATRACE_GAP);
	pseudo_event_set_number(&gap, "reason", RT_GAP_PROBE_MISSED);
	pseudo_event_set_number(&gap, "duration_ns", read_monotonic_ns() - start_time);
	pseudo_event_set_number(&gap, "missed", count);
	pseudo_event_emit(recorder, &gap, start_time);
	recorder->missed_count += count;
	recorder->lost_count += count;
}
