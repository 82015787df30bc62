/* SPDX-License-Identifier: GPL-2.0-only */
/* The parts of perf.data that are perf's and not the kernel's: see perf.data-file-format.txt. */
#ifndef INPUT_PERF_FORMAT_H
#define INPUT_PERF_FORMAT_H

#include <inttypes.h>
#include <linux/perf_event.h>

#include "input/bytes.h"

#define PERF_MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on little endian */

struct perf_section {
	u64 offset;
	u64 size;
};

struct perf_pipe_header {
	u64 magic;
	u64 size;
};

struct perf_file_header {
	struct perf_pipe_header start;
	u64 attr_size; /* a perf_event_attr, then the section of its IDs */
	struct perf_section attrs, data, unused;
	u64 features[4]; /* a bit for each section in the table that follows the data */
};

enum {
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_HEADER_TRACING_DATA = 66,
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_AUXTRACE = 71,
	PERF_RECORD_THREAD_MAP = 73,
	PERF_RECORD_HEADER_FEATURE = 80,
	PERF_RECORD_COMPRESSED = 81,
	PERF_RECORD_COMPRESSED2 = 83,
};

enum {
	PERF_FEATURE_TRACING_DATA = 1,
	PERF_FEATURE_HOSTNAME = 3,
	PERF_FEATURE_OSRELEASE = 4,
	PERF_FEATURE_VERSION = 5,
	PERF_FEATURE_ARCH = 6,
	PERF_FEATURE_NRCPUS = 7,
	PERF_FEATURE_CMDLINE = 11,
	PERF_FEATURE_DIR_FORMAT = 24,
	PERF_FEATURE_CLOCK_DATA = 29,
};

/*
 * The body of PERF_RECORD_HEADER_TRACING_DATA, which the event formats follow.  perf requires
 * @total_size to include every earlier such record's formats.  So the recorder, which writes
 * several, stores each one's @own_size in what is padding to perf.
 */
struct perf_tracing_data_body {
	u32 total_size;
	u32 own_size; /* 0 or absent in perf's files and in those of 0.2.0 */
};

/* How PERF_FEATURE_VERSION begins in the captures that we write. */
#define RECORDER_VERSION_PREFIX "rdmatrace "

/*
 * How it ends, since perf rejects a feature that it does not know.  The recording's ID is its
 * start time.  The files of a history count from 1, and any other capture has sequence 0.
 */
#define FILE_IDENTITY_FORMAT " boot_id=%36s recording=%" PRIu64 " sequence=%" PRIu64
#define BOOT_ID_SIZE 37

/*
 * The body of the PERF_FEATURE_CLOCK_DATA record.  The recorder writes one in the header, with
 * the file's start time, and one after the initial state.  It then repeats it as a heartbeat,
 * which follows steps of the wall clock and states that every event up to @time was written.
 */
struct perf_clock_body {
	u64 feature;
	u32 version, clock;
	u64 time_of_day, time;
};

/* A LOST_SAMPLES record that counts what a BPF filter left out on purpose. */
#define PERF_MISC_FILTERED_SAMPLES (1 << 15)

#define PERF_HEADER_SIZE sizeof(struct perf_event_header)

static inline u32 perf_get_record_type(const u8 *record)
{
	return load_u32(record + offsetof(struct perf_event_header, type));
}

static inline size_t perf_get_record_size(const u8 *record)
{
	return load_u16(record + offsetof(struct perf_event_header, size));
}

static inline struct bytes perf_get_record_body(const u8 *record)
{
	return (struct bytes){ .at = record + PERF_HEADER_SIZE,
			       .left = perf_get_record_size(record) - PERF_HEADER_SIZE };
}

#endif
