// SPDX-License-Identifier: GPL-2.0-only
/*
 * Polls the ports in a thread of its own, since a driver may wait a minute for its firmware while
 * the rings fill.  The thread queues events, and the recorder emits them.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "input/live/port.h"

#define SYNC_TIMEOUT_NS (30 * NSEC_PER_SEC)
#define SYNC_DRAIN_INTERVAL_NS (10 * NSEC_PER_MSEC)

/* The interval is @cost_ratio times the CPU time of a poll, within these limits. */
struct schedule {
	u64 minimum_ns, maximum_ns, cost_ratio;
};

static const struct schedule default_schedule = { 250 * NSEC_PER_MSEC, NSEC_PER_SEC, 10 };
static const struct schedule low_overhead_schedule = { NSEC_PER_SEC, 10 * NSEC_PER_SEC, 2000 };

struct queued_event {
	STAILQ_ENTRY(queued_event) link;
	u64 time, since;
	enum rt_kind kind;
	size_t size;
	u8 record[];
};

STAILQ_HEAD(event_queue, queued_event);

struct poller {
	/* Constant */
	pthread_t thread;
	const char *selected_device;
	const struct schedule *schedule;

	/* The thread's */
	struct port **ports;
	size_t port_count;

	/* The recorder's */
	u64 event_count, event_time; /* its count of kernel events, and when that last changed */
	u64 queue_time;		     /* of the last event that the thread queued */
	u64 covered_time;	     /* where the window of the last rdmatrace_poll began */

	/* Under @lock */
	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct event_queue queue;
	enum poll_type request; /* POLL_PERIODIC if there is none */
	bool is_polling, has_new_devices, is_stopped;
};

void poller_queue_event(struct poller *poller, const struct pseudo_event *event, u64 since)
{
	struct queued_event *queued = xcalloc(1, sizeof(*queued) + event->size);

	queued->since = since;
	queued->kind = event->kind;
	queued->size = event->size;
	memcpy(queued->record, event->record, event->size);
	/* With the time taken under the lock, no event is older than a round that lacks it. */
	pthread_mutex_lock(&poller->lock);
	queued->time = read_monotonic_ns();
	STAILQ_INSERT_TAIL(&poller->queue, queued, link);
	pthread_mutex_unlock(&poller->lock);
}

static void add_device(void *ctx, const struct nldev_device *device)
{
	struct poller *poller = ctx;
	bool is_known = false;

	for (size_t i = 0; i < poller->port_count; i++) {
		struct port *port = poller->ports[i];

		if (port->device.index == device->index &&
		    !strcmp(port->device.name, device->name)) {
			port->device = *device;
			port->is_present = true;
			is_known = true;
		}
	}
	if (is_known || !nldev_is_selected(device, poller->selected_device))
		return;
	poller->ports = xreallocarray(poller->ports, poller->port_count + device->port_count,
				      sizeof(struct port *));
	for (u32 number = 1; number <= device->port_count; number++) {
		struct port *port = xcalloc(1, sizeof(*port));

		port->poller = poller;
		port->device = *device;
		port->number = number;
		port->is_present = true;
		poller->ports[poller->port_count++] = port;
	}
}

static void update_ports(struct poller *poller)
{
	size_t kept_count = 0;

	for (size_t i = 0; i < poller->port_count; i++)
		poller->ports[i]->is_present = false;
	if (!nldev_visit_devices(add_device, poller))
		return;
	for (size_t i = 0; i < poller->port_count; i++) {
		if (poller->ports[i]->is_present)
			poller->ports[kept_count++] = poller->ports[i];
		else
			port_free(poller->ports[i]);
	}
	poller->port_count = kept_count;
}

static void poll_ports(struct poller *poller, enum poll_type type)
{
	u64 covered_time = read_monotonic_ns();
	struct pseudo_event event;

	for (size_t i = 0; i < poller->port_count; i++) {
		port_poll(poller->ports[i], type);
		covered_time = MIN(covered_time, poller->ports[i]->poll_time);
	}
	pseudo_event_init(&event, RT_RDMATRACE_POLL);
	poller_queue_event(poller, &event, covered_time);
}

/* Wait until @poller->changed is signalled.  Return false at @deadline. */
static bool wait_for_change(struct poller *poller, u64 deadline)
{
	struct timespec time = { deadline / NSEC_PER_SEC, deadline % NSEC_PER_SEC };

	return !pthread_cond_clockwait(&poller->changed, &poller->lock, CLOCK_MONOTONIC, &time);
}

static void *run_thread(void *ctx)
{
	struct poller *poller = ctx;
	u64 cost = 0, previous_cost = 0;

	pthread_mutex_lock(&poller->lock);
	while (!poller->is_stopped) {
		u64 start_cpu_time = read_clock_ns(CLOCK_THREAD_CPUTIME_ID), deadline;
		enum poll_type type = poller->request;
		bool lists_devices = poller->has_new_devices || type == POLL_SNAPSHOT;

		poller->request = POLL_PERIODIC;
		poller->has_new_devices = false;
		poller->is_polling = true;
		pthread_mutex_unlock(&poller->lock);
		if (lists_devices)
			update_ports(poller);
		poll_ports(poller, type);
		/* The lower of two costs is that of an idle poll: one scan must not delay the next. */
		previous_cost = cost;
		cost = read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_time;
		deadline = read_monotonic_ns() +
			   MAX(poller->schedule->minimum_ns,
			       MIN(MIN(cost, previous_cost) * poller->schedule->cost_ratio,
				   poller->schedule->maximum_ns));
		pthread_mutex_lock(&poller->lock);
		poller->is_polling = false;
		pthread_cond_broadcast(&poller->changed);
		while (!poller->request && !poller->has_new_devices && !poller->is_stopped &&
		       wait_for_change(poller, deadline))
			;
	}
	pthread_mutex_unlock(&poller->lock);
	return NULL;
}

static struct poller *start_poller(const struct selection *selection)
{
	struct poller *poller = xcalloc(1, sizeof(*poller));
	sigset_t all_signals, saved_signals;

	poller->selected_device = selection->device;
	poller->schedule = selection->low_overhead ? &low_overhead_schedule : &default_schedule;
	poller->request = POLL_SNAPSHOT;
	STAILQ_INIT(&poller->queue);
	pthread_mutex_init(&poller->lock, NULL);
	pthread_cond_init(&poller->changed, NULL);
	sigfillset(&all_signals);
	pthread_sigmask(SIG_BLOCK, &all_signals, &saved_signals);
	errno = pthread_create(&poller->thread, NULL, run_thread, poller);
	if (errno)
		die("cannot start the thread that polls the RDMA ports: %m");
	pthread_sigmask(SIG_SETMASK, &saved_signals, NULL);
	return poller;
}

/* Emit the queued events.  An rdmatrace_poll is dropped if an earlier one covers every event. */
void poller_emit_events(struct recorder *recorder)
{
	struct event_queue queue = STAILQ_HEAD_INITIALIZER(queue);
	struct poller *poller = recorder->poller;

	if (poller->event_count != recorder->event_count) {
		poller->event_count = recorder->event_count;
		poller->event_time = read_monotonic_ns();
	}
	pthread_mutex_lock(&poller->lock);
	STAILQ_CONCAT(&queue, &poller->queue);
	pthread_mutex_unlock(&poller->lock);
	for (struct queued_event *queued = STAILQ_FIRST(&queue), *next; queued; queued = next) {
		struct pseudo_event event = { .kind = queued->kind, .size = queued->size };
		bool is_poll = queued->kind == RT_RDMATRACE_POLL;

		memcpy(event.record, queued->record, queued->size);
		if (queued->since)
			pseudo_event_set_number(&event, "window_ns", queued->time - queued->since);
		if (!is_poll || poller->covered_time <= poller->event_time)
			pseudo_event_emit(recorder, &event, queued->time);
		if (is_poll && poller->covered_time <= poller->event_time)
			poller->covered_time = queued->since;
		else if (!is_poll)
			poller->event_time = MAX(poller->event_time, queued->time);
		poller->queue_time = queued->time;
		next = STAILQ_NEXT(queued, link);
		free(queued);
	}
}

static void request_poll(struct poller *poller, enum poll_type type)
{
	pthread_mutex_lock(&poller->lock);
	poller->request = type;
	pthread_cond_broadcast(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
}

/* Drain the rings until the requested poll has been emitted, or has made no progress for too long. */
static void wait_for_poll(struct recorder *recorder)
{
	u64 start_time = read_monotonic_ns();
	struct poller *poller = recorder->poller;
	struct pseudo_event event;
	bool is_done = false;

	while (!is_done &&
	       read_monotonic_ns() < MAX(start_time, poller->queue_time) + SYNC_TIMEOUT_NS) {
		pthread_mutex_lock(&poller->lock);
		if (poller->request || poller->is_polling)
			wait_for_change(poller, read_monotonic_ns() + SYNC_DRAIN_INTERVAL_NS);
		is_done = !poller->request && !poller->is_polling;
		pthread_mutex_unlock(&poller->lock);
		recorder_drain_rings(recorder);
		poller_emit_events(recorder);
	}
	if (is_done)
		return;
	log_notice("an RDMA driver has not answered for %llu s, so its ports' state is missing",
		   SYNC_TIMEOUT_NS / (unsigned long long)NSEC_PER_SEC);
	pseudo_event_init(&event, RT_RDMATRACE_POLL);
	pseudo_event_set_number(&event, "timed_out", true);
	pseudo_event_emit(recorder, &event, read_monotonic_ns());
}

/* Have all ports, GIDs and QPs emitted.  The first call waits, since it sets the counters' baseline. */
void poller_request_snapshot(struct recorder *recorder)
{
	if (recorder->poller) {
		request_poll(recorder->poller, POLL_SNAPSHOT);
	} else {
		recorder->poller = start_poller(&recorder->events.selection);
		wait_for_poll(recorder);
	}
}

/* Emit the changes since the last poll. */
void poller_sync(struct recorder *recorder)
{
	request_poll(recorder->poller, POLL_FINAL);
	wait_for_poll(recorder);
}

/* A device was added, renamed or removed. */
void poller_update_devices(struct recorder *recorder)
{
	pthread_mutex_lock(&recorder->poller->lock);
	recorder->poller->has_new_devices = true;
	pthread_cond_broadcast(&recorder->poller->changed);
	pthread_mutex_unlock(&recorder->poller->lock);
}

/* A thread that is in a poll may be blocked in a driver, so it keeps its memory until exit. */
void poller_free(struct recorder *recorder)
{
	struct poller *poller = recorder->poller;
	bool is_polling;

	if (!poller)
		return;
	pthread_mutex_lock(&poller->lock);
	poller->is_stopped = true;
	is_polling = poller->is_polling;
	pthread_cond_broadcast(&poller->changed);
	pthread_mutex_unlock(&poller->lock);
	if (is_polling)
		return;
	pthread_join(poller->thread, NULL);
	for (size_t i = 0; i < poller->port_count; i++)
		port_free(poller->ports[i]);
	for (struct queued_event *queued; (queued = STAILQ_FIRST(&poller->queue)); free(queued))
		STAILQ_REMOVE_HEAD(&poller->queue, link);
	free(poller->ports);
	free(poller);
}
