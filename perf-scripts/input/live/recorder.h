/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The running kernel's events, as the bytes of a perf.data in pipe form.  `record`
 * writes them to a file, and --live passes them to the perf.data reader.
 */
#ifndef INPUT_LIVE_RECORDER_H
#define INPUT_LIVE_RECORDER_H

#include "input/live/selection.h"
#include "input/live/task_cache.h"
#include "input/perf/format.h"

/* In the file, an event's ID is its tracepoint's.  This is the ID of each ring's dummy event. */
#define RING_OWNER_ID (UINT16_MAX + 1)
#define RECORD_MAX (64 * KIB)

/* A reader delivers an event at the second FINISHED_ROUND record after it. */
#define ROUNDS_TO_FLUSH 2

/* The sample_type of every event in the file. */
#define FILE_SAMPLE_TYPE                                                                 \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | \
	 PERF_SAMPLE_RAW)

/* A sample of FILE_SAMPLE_TYPE, up to the size of the tracepoint's record. */
struct sample_header {
	struct perf_event_header header;
	u64 id;
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
};

/* What FILE_SAMPLE_TYPE appends to every other record. */
struct record_trailer {
	u32 pid, tid;
	u64 time;
	u32 cpu, reserved;
	u64 id;
};

struct comm_body {
	u32 pid, tid;
	char comm[COMM_SIZE];
	struct record_trailer trailer;
};

/* The ring buffer of one CPU, and the events that write to it. */
struct ring {
	struct perf_event_mmap_page *page;
	const u8 *data;
	size_t size;
	u64 head;	 /* a snapshot of the page's data_head */
	u64 fork_cursor; /* ring_scan_forks() has read up to here */
	int cpu;
	int fds[RT_NR_KINDS + 1]; /* fds[0] is the dummy event that owns the buffer */
	bool is_probe_fd[RT_NR_KINDS + 1];
	size_t fd_count;
};

struct recorder {
	struct event_set events;
	struct ring *rings; /* one for each online CPU */
	size_t ring_count, ring_size;
	size_t cpu_count; /* including the offline ones */
	struct pollfd *pollfds;
	u32 *pids; /* by thread ID; NULL in a PID namespace, where the samples carry the pid */
	struct cached_task *task_cache; /* replaces the content of @pids; or NULL */
	struct hash pointer_ids;

	void (*emit)(void *ctx, const void *bytes, size_t size);
	void *ctx;
	u64 start_time;
	u64 sequence;	       /* of the current history file, or 0 */
	u64 heartbeat_time;    /* of the last clock reference */
	u64 drain_time;	       /* every event up to this time has been emitted */
	s64 epoch_offset;      /* CLOCK_REALTIME less CLOCK_MONOTONIC */
	u32 tracing_data_size; /* of all the event formats emitted so far */
	u64 event_count, lost_count;
	u64 pseudo_event_count;
	u64 gap_count;		 /* of rdmatrace_gap events */
	bool lost_uncounted;	 /* a ring overflowed, and the kernel reported no count */
	unsigned int due_rounds; /* FINISHED_ROUND records until a reader can flush every event */

	struct poller *poller; /* NULL until recorder_start() */

	/* For hotplug.c.  Each time is the last at which no change was under way. */
	int uevent_fd;
	int online_cpu_count;
	u64 modules_time, cpus_time, devices_time;

	/* For probes.c */
	u64 probes_time;  /* of the last check for missed hits */
	u64 missed_count; /* included in @lost_count */

	const struct redaction *redactions[UINT16_MAX + 1]; /* by tracepoint ID */
	u64 batch[3 * RECORD_MAX / sizeof(u64)];
	u8 unwrapped[RECORD_MAX];
};

#define for_each_ring(ring, recorder)               \
	for (struct ring *ring = (recorder)->rings; \
	     ring < (recorder)->rings + (recorder)->ring_count; ring++)

/* Enable the events of @selection until the program exits, or exit with the reason. */
struct recorder *recorder_open(const struct selection *selection);

/* Pass the file header and the existing tasks and RDMA objects to @emit, which gets all output. */
void recorder_start(struct recorder *recorder,
		    void (*emit)(void *ctx, const void *bytes, size_t size), void *ctx);

/*
 * Like recorder_start(), for the next file of a history.  A reader joins it to the previous file,
 * and skips this call's output, if all output up to recorder_end_file() reached that file.
 */
void recorder_start_file(struct recorder *recorder,
			 void (*emit)(void *ctx, const void *bytes, size_t size), void *ctx);

/* Emit the end marker of a file.  Call after recorder_poll(). */
void recorder_end_file(struct recorder *recorder);

/* Sleep until a ring is half full, hardware changes, @wake_fd (or -1) is readable or a signal comes. */
void recorder_wait(struct recorder *recorder, int wake_fd, int timeout_ms);

/* Emit the new events, and start tracing new modules, CPUs and devices. */
void recorder_poll(struct recorder *recorder);

/* Whether a signal has arrived, or the recording has lasted @seconds (unless that is 0). */
bool recorder_should_stop(const struct recorder *recorder, double seconds);

/* Emit the last events and the end marker. */
void recorder_stop(struct recorder *recorder);
void recorder_free(struct recorder *recorder);

/* The rest is private to input/live/.  ring.c: */
struct perf_event_attr ring_make_attr(const struct recorder *recorder, u64 id);
void rings_open_missing(struct recorder *recorder);
size_t rings_close_inactive(struct recorder *recorder);
void ring_close(struct ring *ring);
void rings_enable_event(struct recorder *recorder, const struct selected_event *event);

static inline u64 ring_load_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

static inline struct record_trailer make_trailer(int cpu, u64 time)
{
	return (struct record_trailer){ .time = time, .cpu = cpu, .id = RING_OWNER_ID };
}

/* probes.c */
void recorder_open_probes(struct recorder *recorder);
void recorder_close_probes(void);
void recorder_emit_omissions(struct recorder *recorder, const u8 omissions[RT_NR_KINDS]);
void recorder_check_probes(struct recorder *recorder);

/* ring_copy.c */
void ring_scan_forks(struct recorder *recorder, struct ring *ring);
void ring_copy(struct recorder *recorder, const struct ring *ring);

/* hotplug.c */
void hotplug_open(struct recorder *recorder);
void hotplug_poll(struct recorder *recorder, void (*drain)(struct recorder *recorder));

/* recorder.c */
void recorder_drain_rings(struct recorder *recorder);

/* poller.c */
void poller_request_snapshot(struct recorder *recorder);
void poller_sync(struct recorder *recorder);
void poller_emit_events(struct recorder *recorder);
void poller_update_devices(struct recorder *recorder);
void poller_free(struct recorder *recorder);

/* snapshot.c */
void snapshot_emit(struct recorder *recorder, bool devices_only);

/* synthesize.c */
void synthesize_record(struct recorder *recorder, u32 type, const void *body, size_t size);
void synthesize_header(struct recorder *recorder, u64 start_time);
void synthesize_clock(struct recorder *recorder, u64 time);
void synthesize_formats(struct recorder *recorder);
void synthesize_comm(struct recorder *recorder, u32 pid, u32 tid, u64 time);

#endif
