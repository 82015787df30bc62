// SPDX-License-Identifier: GPL-2.0-only
/* The perf records of a live capture that come from the recorder and not from the kernel. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <tracefs.h>

#include "input/formats.h"
#include "input/live/host.h"
#include "input/live/pseudo_event.h"
#include "input/tasks.h"

void synthesize_record(struct recorder *recorder, u32 type, const void *body, size_t size)
{
	struct perf_event_header header = { .type = type, .size = sizeof(header) + size };

	recorder->emit(recorder->ctx, &header, sizeof(header));
	recorder->emit(recorder->ctx, body, size);
}

static void emit_attr(struct recorder *recorder, u64 id)
{
	struct {
		struct perf_event_attr attr;
		u64 id;
	} body = { ring_make_attr(recorder, id), id };

	body.attr.sample_type = FILE_SAMPLE_TYPE;
	body.attr.read_format = 0;
	synthesize_record(recorder, PERF_RECORD_HEADER_ATTR, &body, sizeof(body));
}

static void emit_string_feature(struct recorder *recorder, u64 feature, const char *text)
{
	struct {
		u64 feature;
		u32 size;
		char text[196];
	} body = { feature, sizeof(body.text), "" };

	snprintf(body.text, sizeof(body.text), "%s", text);
	synthesize_record(recorder, PERF_RECORD_HEADER_FEATURE, &body, sizeof(body));
}

/* Emit a clock reference for the CLOCK_MONOTONIC @time: see struct perf_clock_body. */
void synthesize_clock(struct recorder *recorder, u64 time)
{
	s64 before = read_monotonic_ns(), time_of_day = read_clock_ns(CLOCK_REALTIME);
	s64 after = read_monotonic_ns(), measured = time_of_day - (before + after) / 2;
	struct perf_clock_body body = { PERF_FEATURE_CLOCK_DATA, 1, CLOCK_MONOTONIC, .time = time };

	/* Only a step changes the offset, so an event has the same date in every file. */
	if (!recorder->epoch_offset ||
	    imaxabs(measured - recorder->epoch_offset) > after - before + (s64)NSEC_PER_MSEC)
		recorder->epoch_offset = measured;
	body.time_of_day = time + recorder->epoch_offset;
	recorder->heartbeat_time = time;
	synthesize_record(recorder, PERF_RECORD_HEADER_FEATURE, &body, sizeof(body));
}

static void emit_features(struct recorder *recorder)
{
	char boot_id[BOOT_ID_SIZE], *version;
	struct utsname names;

	uname(&names);
	host_read_line(boot_id, sizeof(boot_id), "/proc/sys/kernel/random/boot_id");
	version =
		xasprintf(RECORDER_VERSION_PREFIX VERSION FILE_IDENTITY_FORMAT,
			  *boot_id ? boot_id : "unknown", recorder->start_time, recorder->sequence);
	emit_string_feature(recorder, PERF_FEATURE_HOSTNAME, names.nodename);
	emit_string_feature(recorder, PERF_FEATURE_OSRELEASE, names.release);
	emit_string_feature(recorder, PERF_FEATURE_VERSION, version);
	emit_string_feature(recorder, PERF_FEATURE_ARCH, names.machine);
	free(version);
}

static void put_u32(FILE *to, u32 value)
{
	fwrite(&value, sizeof(value), 1, to);
}

static void put_string(FILE *to, const char *text)
{
	fwrite(text, strlen(text) + 1, 1, to);
}

static void put_file(FILE *to, const char *text)
{
	u64 size = strlen(text);

	fwrite(&size, sizeof(size), 1, to);
	fputs(text, to);
}

static void put_header_file(FILE *to, const char *path)
{
	char *text = tracefs_instance_file_read(NULL, path, NULL);

	if (!text)
		die("cannot read tracefs's %s: %m", path);
	put_string(to, basename(path));
	put_file(to, text);
	free(text);
}

/* A system may be listed once for each of its events. */
static void put_event(struct recorder *recorder, FILE *to, enum rt_kind kind, u64 id,
		      const char *format)
{
	emit_attr(recorder, id);
	put_string(to, rt_get_system_name(kind));
	put_u32(to, 1);
	put_file(to, format);
}

static void put_tracing_data(struct recorder *recorder, FILE *to)
{
	const struct event_set *set = &recorder->events;

	put_string(to, TRACING_DATA_MAGIC "0.6");
	fputc(tep_is_bigendian(), to);
	fputc(sizeof(long), to);
	put_u32(to, getpagesize());
	put_header_file(to, "events/header_page");
	put_header_file(to, "events/header_event");
	put_u32(to, 0); /* ftrace's own formats */
	put_u32(to, set->count + pseudo_event_get_id(RT_NR_KINDS - 1));
	for (size_t i = 0; i < set->count; i++) {
		const struct selected_event *event = &set->events[i];

		put_event(recorder, to, event->kind, event->id, event->format);
		recorder->redactions[event->id] = &event->redaction;
	}
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++) {
		if (rt_get_layer(kind) == RT_LAYER_RECORDER) {
			char *format = pseudo_event_make_format(kind);

			put_event(recorder, to, kind, pseudo_event_get_id(kind), format);
			free(format);
		}
	}
	put_u32(to, 0); /* kallsyms */
	put_u32(to, 0); /* printk formats */
	/* The saved command lines: only as many empty ones as make the size a multiple of 8. */
	put_file(to, &"\n\n\n\n\n\n\n"[(ftell(to) - 1) % sizeof(u64)]);
}

/*
 * Emit the attr and format of every event.  When events are added, the earlier ones are
 * declared again too, since perf 7.3 frees their formats on reading a new set.
 */
void synthesize_formats(struct recorder *recorder)
{
	struct perf_tracing_data_body body;
	size_t size;
	char *data;
	FILE *to = open_memstream(&data, &size);

	if (to)
		put_tracing_data(recorder, to);
	if (!to || fclose(to))
		die("out of memory");
	recorder->tracing_data_size += size;
	body = (struct perf_tracing_data_body){ recorder->tracing_data_size, size };
	synthesize_record(recorder, PERF_RECORD_HEADER_TRACING_DATA, &body, sizeof(body));
	recorder->emit(recorder->ctx, data, size);
	free(data);
}

/* Emit the current name of task @tid in process @pid. */
void synthesize_comm(struct recorder *recorder, u32 pid, u32 tid, u64 time)
{
	struct comm_body body = { pid, tid, "", make_trailer(recorder->rings->cpu, time) };

	if (recorder->pids)
		recorder->pids[tid % MAX_TID] = pid;
	if (*host_read_line(body.comm, sizeof(body.comm), "/proc/%u/task/%u/comm", pid, tid))
		synthesize_record(recorder, PERF_RECORD_COMM, &body, sizeof(body));
}

static void emit_running_tasks(struct recorder *recorder)
{
	glob_t tasks = {};

	glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &tasks);
	for (size_t i = 0; i < tasks.gl_pathc; i++)
		synthesize_comm(recorder, strtoul(tasks.gl_pathv[i] + strlen("/proc/"), NULL, 10),
				strtoul(basename(tasks.gl_pathv[i]), NULL, 10), 0);
	globfree(&tasks);
}

void synthesize_header(struct recorder *recorder, u64 start_time)
{
	static const struct perf_pipe_header header = { PERF_MAGIC, sizeof(header) };

	recorder->emit(recorder->ctx, &header, sizeof(header));
	emit_attr(recorder, RING_OWNER_ID);
	emit_features(recorder);
	synthesize_clock(recorder, start_time);
	recorder->tracing_data_size = 0;
	synthesize_formats(recorder);
	if (!recorder->task_cache)
		emit_running_tasks(recorder);
	synthesize_comm(recorder, getpid(), getpid(), start_time);
}
