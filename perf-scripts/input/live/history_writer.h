/* SPDX-License-Identifier: GPL-2.0-only */
/* Write a recording to consecutive files of a directory.  No failed write stops the recording. */
#ifndef INPUT_LIVE_HISTORY_WRITER_H
#define INPUT_LIVE_HISTORY_WRITER_H

#include <aio.h>
#include <stdio.h>

#include "input/live/retention.h"

#define RECENT_FILE_COUNT 64

struct recorder;

/* Starts as zeros, with @retention opened. */
struct history_writer {
	struct retention retention;
	FILE *file;	 /* NULL while the history cannot be written */
	u64 error_count; /* files that could not be created or completed */

	/* Private. */
	int error; /* the errno that ends @file, or 0 */
	bool is_error_logged;
	u64 size, preamble_size;
	u64 start_time, start_event_count;
	u64 start_times[RECENT_FILE_COUNT]; /* by sequence number; 0 for an earlier run's file */
	struct aiocb sync;
	bool is_syncing;
	u64 sync_time, synced_event_count;
	char buffer[65536];
};

/* Append the recorder's output. */
void history_writer_append(struct history_writer *writer, const void *bytes, size_t size);

/* Write out what was appended, and start the next file if it is due.  Call after recorder_poll(). */
void history_writer_update(struct history_writer *writer, struct recorder *recorder);

/* Write out and close the current file.  Call after recorder_stop(). */
void history_writer_close_file(struct history_writer *writer);

/* Let the files that cover the trace from @time on outlive the others. */
void history_writer_mark_failure(struct history_writer *writer, u64 time);

#endif
