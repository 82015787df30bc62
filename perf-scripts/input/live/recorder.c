// SPDX-License-Identifier: GPL-2.0-only
/* The life cycle of a recording, and the draining of its rings. */
#include <sched.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "input/interrupt.h"
#include "input/live/host.h"
#include "input/live/pseudo_event.h"
#include "input/tasks.h"

/* A ring of 16 MiB holds some 5,000 whole connections. */
#define RING_SIZE_MAX (16 * MIB)
#define RING_SIZE_MIN MIB
#define TOTAL_RING_SIZE (256 * MIB)

/* With fewer free bytes than this, a ring may have dropped a record. */
#define RING_MARGIN KIB

#define HEARTBEAT_INTERVAL_NS (900 * NSEC_PER_MSEC)

/* The kernel's PROC_PID_INIT_INO. */
#define INITIAL_PID_NAMESPACE 0xeffffffcU

static size_t choose_ring_size(const struct selection *selection)
{
	size_t limit =
		selection->buffer
			?: MAX(RING_SIZE_MIN, MIN(RING_SIZE_MAX, TOTAL_RING_SIZE / get_nprocs()));
	size_t size = getpagesize();

	while (2 * size <= limit)
		size *= 2;
	return size;
}

/* A tracepoint's record has its task's ID in the initial PID namespace. */
static bool is_in_initial_pid_namespace(void)
{
	struct stat st;

	return stat("/proc/self/ns/pid", &st) || st.st_ino == INITIAL_PID_NAMESPACE;
}

/* All at once, so that no CPU's part of the capture starts or ends before another's. */
static void load_heads(struct recorder *recorder)
{
	for_each_ring(ring, recorder)
		ring->head = ring_load_head(ring);
}

static void advance_tail(struct ring *ring)
{
	__atomic_store_n(&ring->page->data_tail, ring->head, __ATOMIC_RELEASE);
}

struct recorder *recorder_open(const struct selection *selection)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	host_check_access(selection->device);
	recorder->events.selection = *selection;
	recorder->ring_size = choose_ring_size(selection);
	recorder->cpu_count = get_nprocs_conf();
	recorder->rings = xcalloc(recorder->cpu_count, sizeof(*recorder->rings));
	recorder->pollfds = xcalloc(recorder->cpu_count + 2, sizeof(*recorder->pollfds));
	if (is_in_initial_pid_namespace())
		recorder->pids = xcalloc(MAX_TID, sizeof(*recorder->pids));
	if (selection->low_overhead)
		recorder->task_cache = xcalloc(TASK_CACHE_SIZE, sizeof(*recorder->task_cache));
	hotplug_open(recorder);
	recorder_open_probes(recorder);
	event_set_update(&recorder->events);
	rings_open_missing(recorder);
	probes_unlock();
	event_set_log_limitations(&recorder->events);

	/* Discard what was recorded while only some of the events were enabled. */
	load_heads(recorder);
	for_each_ring(ring, recorder) {
		ring->fork_cursor = ring->head;
		advance_tail(ring);
	}
	recorder->start_time = read_monotonic_ns();
	recorder->modules_time = recorder->start_time;
	recorder->probes_time = recorder->start_time;
	recorder->cpus_time = recorder->start_time;
	recorder->devices_time = recorder->start_time;
	return recorder;
}

void recorder_start(struct recorder *recorder,
		    void (*emit)(void *ctx, const void *bytes, size_t size), void *ctx)
{
	u64 start_time = recorder->drain_time ? read_monotonic_ns() : recorder->start_time;

	recorder->emit = emit;
	recorder->ctx = ctx;
	synthesize_header(recorder, start_time);
	recorder_emit_omissions(recorder, recorder->events.probes.omissions);
	snapshot_emit(recorder, false);
	synthesize_clock(recorder, start_time);
	poller_request_snapshot(recorder);
}

void recorder_start_file(struct recorder *recorder,
			 void (*emit)(void *ctx, const void *bytes, size_t size), void *ctx)
{
	recorder->sequence++;
	recorder_start(recorder, emit, ctx);
}

bool recorder_should_stop(const struct recorder *recorder, double seconds)
{
	double elapsed = (double)(read_monotonic_ns() - recorder->start_time) / NSEC_PER_SEC;

	return is_interrupted() || (seconds && elapsed >= seconds);
}

void recorder_wait(struct recorder *recorder, int wake_fd, int timeout_ms)
{
	struct pollfd *pollfds = recorder->pollfds;
	size_t count = 0;

	pollfds[count++] = (struct pollfd){ wake_fd, POLLIN, 0 };
	pollfds[count++] = (struct pollfd){ recorder->uevent_fd, POLLIN, 0 };
	for_each_ring(ring, recorder)
		pollfds[count++] = (struct pollfd){ ring->fds[0], POLLIN, 0 };
	poll_interruptibly(pollfds, count, timeout_ms);
}

/* Call after loading the heads, so that a fork on any CPU is known before the child's events. */
static void scan_forks(struct recorder *recorder)
{
	for_each_ring(ring, recorder)
		ring_scan_forks(recorder, ring);
}

/* Returns whether the ring may have overflowed. */
static bool drain_ring(struct recorder *recorder, struct ring *ring)
{
	u64 tail = ring->page->data_tail;

	ring_copy(recorder, ring);
	advance_tail(ring);
	return ring_load_head(ring) - tail > ring->size - RING_MARGIN;
}

static void reload_and_drain_ring(struct recorder *recorder, struct ring *ring)
{
	ring->head = ring_load_head(ring);
	scan_forks(recorder);
	drain_ring(recorder, ring);
}

/*
 * The kernel reports a loss only with the next record on that CPU, which may never
 * come.  Setting our own name while running there generates one.
 */
static bool trigger_lost_record(int cpu)
{
	cpu_set_t saved[MAX_CPUS / CPU_SETSIZE], target[MAX_CPUS / CPU_SETSIZE] = {};
	char name[COMM_SIZE];

	CPU_SET_S(cpu, sizeof(target), target);
	if (sched_getaffinity(0, sizeof(saved), saved) ||
	    sched_setaffinity(0, sizeof(target), target))
		return false;
	prctl(PR_GET_NAME, name);
	prctl(PR_SET_NAME, name);
	sched_setaffinity(0, sizeof(saved), saved);
	return true;
}

static void report_overflow(struct recorder *recorder, struct ring *ring)
{
	struct {
		u64 id, count;
		struct record_trailer trailer;
	} lost = { .id = RING_OWNER_ID };

	/* The ring may have filled again during the copy, and the record needs space. */
	reload_and_drain_ring(recorder, ring);
	if (trigger_lost_record(ring->cpu)) {
		reload_and_drain_ring(recorder, ring);
		return;
	}
	recorder->lost_uncounted = true;
	lost.trailer = make_trailer(ring->cpu, read_monotonic_ns());
	synthesize_record(recorder, PERF_RECORD_LOST, &lost, sizeof(lost));
}

void recorder_drain_rings(struct recorder *recorder)
{
	recorder->drain_time = read_monotonic_ns();
	load_heads(recorder);
	scan_forks(recorder);
	for_each_ring(ring, recorder) {
		if (ring->head == ring->page->data_tail)
			continue;
		recorder->due_rounds = ROUNDS_TO_FLUSH;
		if (drain_ring(recorder, ring))
			report_overflow(recorder, ring);
	}
}

static void finish_round(struct recorder *recorder)
{
	if (!recorder->due_rounds)
		return;
	recorder->due_rounds--;
	synthesize_record(recorder, PERF_RECORD_FINISHED_ROUND, "", 0);
}

void recorder_poll(struct recorder *recorder)
{
	hotplug_poll(recorder, recorder_drain_rings);
	recorder_check_probes(recorder);
	poller_emit_events(recorder);
	finish_round(recorder);
	if (recorder->drain_time >= recorder->heartbeat_time + HEARTBEAT_INTERVAL_NS)
		synthesize_clock(recorder, recorder->drain_time);
}

void recorder_end_file(struct recorder *recorder)
{
	struct pseudo_event end;

	if (recorder->drain_time > recorder->heartbeat_time)
		synthesize_clock(recorder, recorder->drain_time);
	pseudo_event_init(&end, RT_RDMATRACE_END);
	pseudo_event_set_number(&end, "lost", recorder->lost_count);
	pseudo_event_emit(recorder, &end, read_monotonic_ns());
}

void recorder_stop(struct recorder *recorder)
{
	poller_sync(recorder);
	/* With the one in the header, this shows how long tracing was on. */
	synthesize_comm(recorder, getpid(), getpid(), read_monotonic_ns());
	recorder->due_rounds = ROUNDS_TO_FLUSH;
	recorder_poll(recorder);
	recorder_end_file(recorder);
}

/* Closing the tracepoints waits for RCU, seconds in all.  Only the monitor does so before it exits. */
void recorder_free(struct recorder *recorder)
{
	if (recorder->events.selection.low_overhead)
		for_each_ring(ring, recorder)
			ring_close(ring);
	recorder_close_probes();
	poller_free(recorder);
	event_set_free(&recorder->events);
	hash_clear(&recorder->pointer_ids, free);
	close(recorder->uevent_fd);
	free(recorder->rings);
	free(recorder->pollfds);
	free(recorder->pids);
	free(recorder->task_cache);
	free(recorder);
}
