// SPDX-License-Identifier: GPL-2.0-only
/* Open and close the perf events and the ring buffer of each CPU. */
#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "input/live/host.h"
#include "input/live/recorder.h"

/* Descriptors for everything but perf events. */
#define SPARE_FD_COUNT 64

/* @id: of a tracepoint, or RING_OWNER_ID. */
struct perf_event_attr ring_make_attr(const struct recorder *recorder, u64 id)
{
	bool is_owner = id == RING_OWNER_ID;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = is_owner ? PERF_TYPE_SOFTWARE : PERF_TYPE_TRACEPOINT,
		.config = is_owner ? PERF_COUNT_SW_DUMMY : id,
		.sample_period = 1,
		.sample_type =
			PERF_SAMPLE_TIME | PERF_SAMPLE_RAW | (recorder->pids ? 0 : PERF_SAMPLE_TID),
		.read_format = is_owner ? PERF_FORMAT_TOTAL_TIME_RUNNING : 0,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		/* The owner reports task names, and wakes us when its ring is half full. */
		.comm = is_owner,
		.task = is_owner,
		.watermark = is_owner,
	};
}

static size_t count_needed_fds(const struct recorder *recorder)
{
	return recorder->cpu_count * (recorder->events.count + 1) + SPARE_FD_COUNT;
}

static void raise_fd_limit(const struct recorder *recorder)
{
	rlim_t needed = count_needed_fds(recorder);
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	if (limit.rlim_cur >= needed ||
	    !setrlimit(RLIMIT_NOFILE, &(struct rlimit){ needed, MAX(needed, limit.rlim_max) }))
		return;
	/* @needed counts offline CPUs too, so the hard limit may still be enough. */
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

/* Returns the descriptor, or -1 if the ring's CPU is offline. */
static int open_event(const struct recorder *recorder, struct ring *ring, u64 id, const char *name)
{
	struct perf_event_attr attr = ring_make_attr(recorder, id);
	int fd = syscall(SYS_perf_event_open, &attr, -1, ring->cpu, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0 && errno == ENODEV)
		return -1;
	if (fd < 0 && (errno == EACCES || errno == EPERM || errno == ENOSYS))
		host_die_access_denied("open a perf event");
	if (fd < 0 && errno == EMFILE)
		die("%zu events on %zu CPUs need %zu open files, but the hard limit is %ld and raising it needs CAP_SYS_RESOURCE; see `ulimit -Hn` or LimitNOFILE=",
		    recorder->events.count, recorder->cpu_count, count_needed_fds(recorder),
		    sysconf(_SC_OPEN_MAX));
	if (fd < 0)
		die("cannot enable %s on CPU %d: %m", name, ring->cpu);
	ring->fds[ring->fd_count++] = fd;
	return fd;
}

static void enable_event(const struct recorder *recorder, struct ring *ring,
			 const struct selected_event *event)
{
	const char *name = rt_get_event_name(event->kind);
	int fd = event->deferred ? -1 : open_event(recorder, ring, event->id, name);

	if (fd < 0)
		return;
	ring->is_probe_fd[ring->fd_count - 1] = rt_schemas[event->kind]->is_probe;
	/* The filter comes first, since a probe's may be what keeps keys out of the ring. */
	if ((*event->filter && ioctl(fd, PERF_EVENT_IOC_SET_FILTER, event->filter)) ||
	    ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fds[0]))
		die("cannot configure %s: %m", name);
}

/* Enable @event on every ring, unless it is deferred. */
void rings_enable_event(struct recorder *recorder, const struct selected_event *event)
{
	raise_fd_limit(recorder);
	for_each_ring(ring, recorder)
		enable_event(recorder, ring, event);
}

static void open_ring(struct recorder *recorder, int cpu)
{
	struct ring *ring = &recorder->rings[recorder->ring_count];

	*ring = (struct ring){ .cpu = cpu, .size = recorder->ring_size };
	if (open_event(recorder, ring, RING_OWNER_ID, "perf events") < 0)
		return;
	ring->page = mmap(NULL, getpagesize() + ring->size, PROT_READ | PROT_WRITE, MAP_SHARED,
			  ring->fds[0], 0);
	if (ring->page == MAP_FAILED)
		die("cannot lock a buffer of %zu KiB for CPU %d: %m; give a smaller --buffer",
		    ring->size / KIB, cpu);
	ring->data = (const u8 *)ring->page + ring->page->data_offset;
	for (size_t i = 0; i < recorder->events.count; i++)
		enable_event(recorder, ring, &recorder->events.events[i]);
	recorder->ring_count++;
}

/* Open a ring for each online CPU that has none. */
void rings_open_missing(struct recorder *recorder)
{
	raise_fd_limit(recorder);
	for (int cpu = 0; cpu < (int)recorder->cpu_count; cpu++) {
		bool is_open = false;

		for_each_ring(ring, recorder)
			is_open |= ring->cpu == cpu;
		if (!is_open)
			open_ring(recorder, cpu);
	}
}

/* The kernel stops a CPU's events when it goes offline, and does not restart them. */
static bool is_ring_active(const struct ring *ring)
{
	struct {
		u64 count, time_running;
	} first, second;

	return read(ring->fds[0], &first, sizeof(first)) > 0 &&
	       read(ring->fds[0], &second, sizeof(second)) > 0 &&
	       first.time_running != second.time_running;
}

void ring_close(struct ring *ring)
{
	munmap(ring->page, getpagesize() + ring->size);
	while (ring->fd_count)
		close(ring->fds[--ring->fd_count]);
}

/* Close the rings of the CPUs that have been offline.  Returns how many there were. */
size_t rings_close_inactive(struct recorder *recorder)
{
	size_t old_count = recorder->ring_count;

	for (size_t i = old_count; i--;) {
		struct ring *ring = &recorder->rings[i];

		if (is_ring_active(ring))
			continue;
		ring_close(ring);
		*ring = recorder->rings[--recorder->ring_count];
		recorder->rings[recorder->ring_count].fd_count = 0;
	}
	return old_count - recorder->ring_count;
}
