/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The reader of perf's records, from a file, a pipe or the recorder.  scan.c splits them into
 * time-ordered runs, and deliver.c merges the runs once no earlier record can arrive.
 */
#ifndef INPUT_PERF_PERF_H
#define INPUT_PERF_PERF_H

#include <zstd.h>

#include "input/perf/layout.h"
#include "input/queue.h"
#include "input/reader.h"

struct perf {
	struct reader *reader;
	struct perf_layouts layouts;
	bool has_formats;
	size_t checked_count; /* of @layouts, which grow when `record` adds a module's events */
	bool checked, usable; /* check_new_layouts() has run, and its result */

	struct queue queue; /* a run's owner is its struct block */
	u64 max_time;	    /* of all records so far */
	u64 last_round_max_time;
	u64 complete_until;	 /* every record up to this time has been scanned */
	u64 cpu_times[MAX_CPUS]; /* of the last record scanned: in an overwrite ring, the oldest */
	u64 heartbeat_time;	 /* of the last clock reference */
	u64 last_run_id;	 /* PERF_SAMPLE_IDENTIFIER of the last run's first record */

	u32 online_cpu_count;
	u32 loss_reasons; /* a bit for each enum loss_reason that holds for the whole capture */
	bool is_pipe;
	bool overwrite; /* some event has an overwrite ring */
	bool has_second_capture;
	u64 throttle_time;

	u64 ring_lost_count;  /* the sum of the LOST records */
	u64 total_lost_count; /* the sum of the LOST_SAMPLES records */

	u64 aux_bytes_left; /* of an AUXTRACE payload, which is skipped */

	ZSTD_DStream *zstd;
	struct stream decompressed;
	u64 compressed_bytes;
};

struct perf *perf_create(struct reader *reader);

/**
 * perf_scan() - consume and queue every complete record that @stream has available
 * @perf: the reader's state
 * @stream: positioned at a record
 *
 * Return: the number of bytes that the next record needs, or 0 if reading has stopped.
 */
size_t perf_scan(struct perf *perf, struct stream *stream);

/* Call perf_scan() until @stream ends, and stop reading if that is within a record. */
void perf_scan_to_end(struct perf *perf, struct stream *stream);

/* The event formats of a pipe follow their @record, whose size leaves them out.  Return theirs. */
size_t perf_get_payload_size(const u8 *record);

/* Parse a string feature, and PERF_FEATURE_CLOCK_DATA, whose epoch offset is returned. */
void perf_copy_string(char *to, size_t size, struct bytes from);
s64 perf_parse_clock(struct bytes data, u64 *time);

/* The file is a concatenation: stop reading at @offset.  Returns false. */
bool perf_stop_at_second_capture(struct perf *perf, u64 offset);

/* Both return false if reading has stopped. */
bool perf_read_feature(struct perf *perf, u64 feature, struct bytes data);
bool perf_add_attr(struct perf *perf, struct bytes attr, struct bytes ids);

/* partial.c: the ways in which a perf.data shows that it lacks events. */
void perf_check_cmdline(struct perf *perf, struct bytes cmdline);
void perf_check_thread_map(struct perf *perf, struct bytes thread_map);
void perf_check_layout(struct perf *perf, const struct perf_layout *layout);
void perf_report_header_losses(struct perf *perf);
void perf_report_throttle(struct perf *perf, const u8 *record, u64 time);
bool perf_has_end_marker(const struct perf *perf);
void perf_report_final_losses(struct perf *perf);

/* Deliver the queued records whose timestamp is at most @time. */
void perf_deliver(struct perf *perf, u64 time);

/* Deliver the remaining records, and free @perf. */
void perf_finish(struct perf *perf);

#endif
