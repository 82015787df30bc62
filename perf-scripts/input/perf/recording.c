// SPDX-License-Identifier: GPL-2.0-only
/*
 * Read the files of one recording as the one stream that they were cut from, so that events are
 * sorted across a boundary too.  A file's preamble is read only if something before it is missing.
 */
#include <sys/param.h>

#include "input/history.h"
#include "input/perf/perf.h"

struct cursor {
	struct perf *perf;
	struct stream stream;
	const struct source *file; /* the last one that was opened, or NULL */
	bool is_complete;	   /* @file has its end marker */
	bool is_cut;		   /* @file ends within a round, so some CPUs' events are missing */
};

static void check_start(struct capture *capture, const struct recording *recording,
			const struct source *file)
{
	if (!recording->has_predecessor)
		capture_check_start(capture, file->header.start_time);
	if (file != recording->files)
		capture_add_gap(capture, recording->files->header.start_time,
				file->header.start_time, "a file cannot be read");
}

/* Report the gap between the previous file and @file, and deliver the events before it. */
static void report_gap(struct cursor *cursor, const struct source *file)
{
	struct perf *perf = cursor->perf;
	u64 from = MAX(perf->heartbeat_time, perf->complete_until);

	capture_add_gap(perf->reader->capture, from, file->header.start_time,
			cursor->is_complete ? "files are missing" : "a file is cut short");
	reader_report_loss(perf->reader, LOSS_NOT_COVERED, from, file->header.start_time, 0);
	perf_deliver(perf, UINT64_MAX);
}

/* Returns false if no later file can be read either. */
static bool scan_file(struct cursor *cursor, u64 offset)
{
	struct perf *perf = cursor->perf;
	struct reader *reader = perf->reader;

	stream_seek(&cursor->stream, offset);
	perf->last_run_id = 0;
	perf_scan_to_end(perf, &cursor->stream);
	perf_deliver(perf, 0);
	if (reader->at_limit || !perf->usable)
		return false;
	cursor->is_complete = !reader_is_stopped(reader) && perf_has_end_marker(perf);
	cursor->is_cut = !cursor->is_complete &&
			 (reader_is_stopped(reader) || perf->max_time > perf->last_round_max_time);
	if (reader_is_stopped(reader) && !reader->sink->quiet)
		log_notice("%s: %s", cursor->file->name, reader->stop_reason);
	reader->stop_reason[0] = '\0';
	return true;
}

/* Returns false if reading has stopped. */
static bool read_files(struct cursor *cursor, const struct recording *recording)
{
	struct reader *reader = cursor->perf->reader;
	s64 until = window_resolve(&reader->capture->window, recording->epoch_offset).until;

	for (const struct source *file = recording->files;
	     file < recording->files + recording->file_count; file++) {
		bool is_contiguous = cursor->is_complete &&
				     file->header.sequence == cursor->file->header.sequence + 1;

		if ((s64)(is_contiguous ? cursor->perf->heartbeat_time : file->header.start_time) >
		    until)
			break;
		extent_reopen(&file->extent, &cursor->stream);
		if (cursor->stream.error) {
			log_notice("%s: %s", file->name, strerror(cursor->stream.error));
			continue;
		}
		if (!cursor->file)
			check_start(reader->capture, recording, file);
		else if (!is_contiguous)
			report_gap(cursor, file);
		cursor->file = file;
		if (!scan_file(cursor, is_contiguous ? file->header.preamble_size
						     : sizeof(struct perf_pipe_header)))
			return false;
	}
	return true;
}

static void check_end(const struct cursor *cursor, const struct recording *recording)
{
	const struct source *last = &recording->files[recording->file_count - 1];
	const struct recording *next = recording->successor;
	struct perf *perf = cursor->perf;
	struct capture *capture = perf->reader->capture;
	u64 end_time = perf->heartbeat_time;
	s64 next_time;

	if (cursor->is_cut)
		reader_report_loss(perf->reader, LOSS_TRUNCATED,
				   MAX(end_time, perf->complete_until), LOSS_TO_THE_END, 0);
	if (cursor->file != last)
		capture_add_gap(capture, end_time, last->header.last_time, "files are missing");
	if (!next) {
		if (cursor->file == last)
			capture_check_end(capture, end_time,
					  !cursor->is_complete || last->header.has_successor);
		return;
	}
	next_time =
		(s64)(next->files->header.start_time + next->epoch_offset - capture->epoch_offset);
	capture_add_gap(capture, end_time, MAX(next_time, (s64)end_time),
			strcmp(next->files->header.boot_id, last->header.boot_id) != 0
				? "the host was rebooted"
				: "the monitor was restarted or paused");
}

static void report_empty_window(struct capture *capture, const struct recording *recording)
{
	const struct file_header *header = &recording->files->header;
	struct time_range range = window_resolve(&capture->window, recording->epoch_offset);

	capture->is_outside_window = true;
	if ((s64)header->start_time <= range.until)
		capture_check_end(capture, header->last_time, false);
	else
		capture_add_gap(capture, capture->window.since.type ? range.since : range.until,
				range.until, "nothing was recorded or kept");
}

void read_recording(struct reader *reader, const struct recording *recording, size_t pool_limit)
{
	struct capture *capture = reader->capture;
	struct cursor cursor = { .stream = { .fd = -1, .pool_limit = pool_limit } };

	capture->recording = recording;
	capture->machine = recording->machine;
	reader_pin_clock(reader, recording->epoch_offset);
	if (recording->is_outside_window) {
		report_empty_window(capture, recording);
		return;
	}
	cursor.perf = perf_create(reader);
	if (read_files(&cursor, recording) && cursor.file)
		check_end(&cursor, recording);
	else if (!cursor.file)
		reader_stop(reader, "none of the files of its recording can be read");
	perf_finish(cursor.perf);
	stream_close(&cursor.stream);
}

const char *capture_get_path(const struct capture *capture, u64 time)
{
	const struct recording *recording = capture->recording;
	size_t index = recording ? recording->file_count - 1 : 0;

	while (index && recording->files[index].header.start_time > time)
		index--;
	return recording ? recording->files[index].name : capture->path;
}
