// SPDX-License-Identifier: GPL-2.0-only
/* Detect the ways in which a perf.data is partial, and report each over its interval. */
#include <sys/param.h>

#include "input/perf/perf.h"

/* The kernel unthrottles an event at the next timer tick, and HZ is at least 100. */
#define THROTTLE_NS (10 * NSEC_PER_MSEC)

/* No record or attr shows these options of perf record. */
static const struct {
	const char *prefix;
	enum loss_reason reason;
} partial_options[] = {
	{ "--filter", LOSS_FILTERED },
	{ "--cgroup", LOSS_TASK_SUBSET },
	{ "-G", LOSS_TASK_SUBSET },
	{ "--uid", LOSS_TASK_SUBSET },
};

/* @cmdline: a count, and that many strings, each after its size. */
void perf_check_cmdline(struct perf *perf, struct bytes cmdline)
{
	for (u32 count = consume_u32(&cmdline); count; count--) {
		struct bytes bytes = { .left = consume_u32(&cmdline) };
		const char *argument;

		bytes.at = consume_bytes(&cmdline, bytes.left);
		argument = bytes.at ? consume_string(&bytes) : "--";
		if (!strcmp(argument, "--"))
			return;
		for (size_t i = 0; i < ARRAY_SIZE(partial_options); i++)
			if (!strncmp(argument, partial_options[i].prefix,
				     strlen(partial_options[i].prefix)))
				perf->loss_reasons |= 1U << partial_options[i].reason;
	}
}

/* @thread_map: a count, and the first thread's ID, which is -1 in a system-wide recording. */
void perf_check_thread_map(struct perf *perf, struct bytes thread_map)
{
	if (consume_u64(&thread_map) && (s32)consume_u64(&thread_map) != -1)
		perf->loss_reasons |= 1U << LOSS_TASK_SUBSET;
}

/* @layout: of an RDMA event. */
void perf_check_layout(struct perf *perf, const struct perf_layout *layout)
{
	perf->loss_reasons |= layout->sampled << LOSS_SAMPLED | layout->user_only << LOSS_FILTERED;
	if (layout->id_count < perf->online_cpu_count &&
	    !(perf->loss_reasons & 1U << LOSS_TASK_SUBSET))
		perf->loss_reasons |= 1U << LOSS_CPU_SUBSET;
}

/* Report each reason that holds for the whole capture, once. */
void perf_report_header_losses(struct perf *perf)
{
	for (enum loss_reason reason = 0; reason < LOSS_REASON_COUNT; reason++)
		if (perf->loss_reasons & ~perf->reader->capture->loss_reasons & 1U << reason)
			reader_report_loss(perf->reader, reason, 0, LOSS_TO_THE_END, 0);
}

/* The kind of the event that has the sample ID @id, or RT_NONE. */
static enum rt_kind find_kind(const struct perf *perf, u64 id)
{
	const struct perf_layout *layout = perf_find_id_slot(&perf->layouts, id)->layout;
	const struct event_format *format =
		layout && layout->tracepoint ? formats_find(&perf->reader->formats, layout->config)
					     : NULL;

	return format ? format->kind : RT_NONE;
}

/* @record: a PERF_RECORD_THROTTLE or UNTHROTTLE, which has a time and then an event's ID. */
void perf_report_throttle(struct perf *perf, const u8 *record, u64 time)
{
	struct bytes body = perf_get_record_body(record);

	consume_u64(&body);
	if (!find_kind(perf, consume_u64(&body)))
		return;
	if (perf_get_record_type(record) == PERF_RECORD_THROTTLE) {
		perf->throttle_time = time;
		reader_report_loss(perf->reader, LOSS_THROTTLED, time, time + THROTTLE_NS, 0);
	} else if (time > perf->throttle_time + THROTTLE_NS) {
		reader_report_loss(perf->reader, LOSS_THROTTLED, perf->throttle_time, time, 0);
	}
}

bool perf_has_end_marker(const struct perf *perf)
{
	return find_kind(perf, perf->last_run_id) == RT_RDMATRACE_END;
}

static bool is_truncated(const struct perf *perf)
{
	const struct capture *capture = perf->reader->capture;

	if (perf->reader->at_limit || capture->recording)
		return false;
	if (capture->enabled[RT_RDMATRACE_END] && !perf_has_end_marker(perf))
		return true;
	if (reader_is_stopped(perf->reader))
		return !perf->has_second_capture;
	/* perf ends every round, the last one too, with a FINISHED_ROUND record. */
	return perf->is_pipe && !capture->from_recorder && perf->last_round_max_time &&
	       perf->max_time > perf->last_round_max_time;
}

/* Report what only the end of the file shows.  Call before delivering the queued records. */
void perf_report_final_losses(struct perf *perf)
{
	u64 earliest = perf->max_time, latest = 0;

	for (size_t cpu = 0; cpu < MAX_CPUS; cpu++) {
		earliest = MIN(earliest, perf->cpu_times[cpu] ?: earliest);
		latest = MAX(latest, perf->cpu_times[cpu]);
	}
	perf_report_header_losses(perf);
	/* The capture is whole from the time that every CPU's ring reaches back to. */
	if (perf->overwrite)
		reader_report_loss(perf->reader, LOSS_OVERWRITTEN, 0, latest ?: LOSS_TO_THE_END, 0);
	/* A ring that was still full at the end wrote no LOST record, but perf's totals count it. */
	if (perf->total_lost_count > perf->ring_lost_count)
		reader_report_loss(perf->reader, LOSS_OVERFLOW, earliest, perf->max_time,
				   perf->total_lost_count - perf->ring_lost_count);
	/* The unfinished round lacks events of the other CPUs too. */
	if (is_truncated(perf))
		reader_report_loss(perf->reader, LOSS_TRUNCATED, perf->complete_until,
				   LOSS_TO_THE_END, 0);
}
