// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>
#include <fcntl.h>

#include "input/live/history_writer.h"
#include "input/live/recorder.h"

/* A file is complete once it has this fraction of the directory's limit after its preamble. */
#define FILES_PER_LIMIT 16

/* Small files make it cheap to collect the last minutes.  An idle host needs fewer. */
#define ACTIVE_FILE_DURATION_NS (600 * NSEC_PER_SEC)
#define IDLE_FILE_DURATION_NS (3600 * NSEC_PER_SEC)

#define RETRY_INTERVAL_NS (2 * NSEC_PER_SEC)
#define SYNC_INTERVAL_NS (500 * NSEC_PER_MSEC)

void history_writer_append(struct history_writer *writer, const void *bytes, size_t size)
{
	if (!writer->file || writer->error)
		return;
	if (!retention_reserve(&writer->retention, size))
		writer->error = EFBIG;
	else if (fwrite_unlocked(bytes, 1, size, writer->file) != size)
		writer->error = errno;
	writer->size += size;
}

static void append_to_file(void *writer, const void *bytes, size_t size)
{
	history_writer_append(writer, bytes, size);
}

static void flush_file(struct history_writer *writer)
{
	if (!writer->error && fflush_unlocked(writer->file))
		writer->error = errno;
}

/* Collect the result of the last aio_fsync(), if it has one. */
static void poll_sync(struct history_writer *writer)
{
	int error = writer->is_syncing ? aio_error(&writer->sync) : 0;

	writer->is_syncing = error == EINPROGRESS;
	if (!writer->is_syncing)
		writer->error = writer->error ?: error;
}

/* In the background, since the rings fill while a slow disk blocks.  Heartbeats wake no disk. */
static void sync_events(struct history_writer *writer, const struct recorder *recorder, u64 now)
{
	u64 event_count = recorder->event_count + recorder->pseudo_event_count;

	if (writer->is_syncing || writer->synced_event_count == event_count ||
	    now < writer->sync_time + SYNC_INTERVAL_NS)
		return;
	writer->sync = (struct aiocb){ .aio_fildes = fileno(writer->file),
				       .aio_sigevent.sigev_notify = SIGEV_NONE };
	writer->is_syncing = !aio_fsync(O_DSYNC, &writer->sync);
	if (!writer->is_syncing)
		writer->error = errno;
	writer->sync_time = now;
	writer->synced_event_count = event_count;
}

static void count_error(struct history_writer *writer, int error)
{
	writer->error_count++;
	if (!writer->is_error_logged)
		log_notice(
			"cannot write the history: %s; it has a gap, but findings are still logged",
			error == EFBIG ? "one file exceeds --max-size or the file size limit"
				       : strerror(error));
	writer->is_error_logged = true;
}

void history_writer_close_file(struct history_writer *writer)
{
	if (!writer->file)
		return;
	flush_file(writer);
	for (poll_sync(writer); writer->is_syncing; poll_sync(writer))
		aio_suspend((const struct aiocb *[]){ &writer->sync }, 1, NULL);
	if (fdatasync(fileno(writer->file)))
		writer->error = writer->error ?: errno;
	/* Bytes that follow a failed write would be read as a record. */
	__fpurge(writer->file);
	fclose(writer->file);
	writer->file = NULL;
	if (writer->error)
		count_error(writer, writer->error);
}

static void start_file(struct history_writer *writer, struct recorder *recorder, u64 now)
{
	struct retention *retention = &writer->retention;
	int fd = retention_create_file(retention);

	writer->start_time = now;
	writer->start_event_count = recorder->event_count;
	writer->size = 0;
	writer->error = 0;
	if (fd < 0) {
		count_error(writer, errno);
		recorder->sequence++; /* so that a reader does not join the files around it */
		return;
	}
	writer->file = fdopen(fd, "w");
	if (!writer->file)
		die("out of memory");
	setvbuf(writer->file, writer->buffer, _IOFBF, sizeof(writer->buffer));
	writer->start_times[retention->last_sequence % RECENT_FILE_COUNT] = now;
	recorder_start_file(recorder, append_to_file, writer);
	writer->preamble_size = writer->size;
	flush_file(writer);
	/* The file and its name survive a reset from here on. */
	if (!writer->error && (fdatasync(fd) || fsync(retention->directory_fd)))
		writer->error = errno;
	if (writer->error) {
		history_writer_close_file(writer);
		retention_discard_file(retention);
	} else if (writer->is_error_logged) {
		log_notice("writing the history again");
		writer->is_error_logged = false;
	}
}

static bool is_file_complete(const struct history_writer *writer, const struct recorder *recorder,
			     u64 now)
{
	u64 event_size = writer->size - writer->preamble_size;
	struct stat st;

	if (event_size >= writer->retention.max_size / FILES_PER_LIMIT &&
	    event_size >= writer->preamble_size)
		return true;
	if (!fstat(fileno(writer->file), &st) && !st.st_nlink)
		return true;
	return now - writer->start_time >= (recorder->event_count > writer->start_event_count
						    ? ACTIVE_FILE_DURATION_NS
						    : IDLE_FILE_DURATION_NS);
}

/* The end marker and the next preamble go to the files alone. */
static void rotate_file(struct history_writer *writer, struct recorder *recorder, u64 now)
{
	void (*emit)(void *ctx, const void *bytes, size_t size) = recorder->emit;
	void *ctx = recorder->ctx;

	if (writer->file) {
		recorder->emit = append_to_file;
		recorder->ctx = writer;
		recorder_end_file(recorder);
		history_writer_close_file(writer);
	}
	start_file(writer, recorder, now);
	recorder->emit = emit;
	recorder->ctx = ctx;
}

void history_writer_update(struct history_writer *writer, struct recorder *recorder)
{
	u64 now = read_monotonic_ns();

	if (writer->file) {
		flush_file(writer);
		poll_sync(writer);
		if (writer->error)
			history_writer_close_file(writer);
	}
	if (writer->file ? is_file_complete(writer, recorder, now)
			 : !recorder->sequence || now >= writer->start_time + RETRY_INTERVAL_NS)
		rotate_file(writer, recorder, now);
	else if (writer->file)
		sync_events(writer, recorder, now);
}

void history_writer_mark_failure(struct history_writer *writer, u64 time)
{
	u64 last_sequence = writer->retention.last_sequence, sequence = last_sequence;

	while (last_sequence - sequence + 1 < RECENT_FILE_COUNT &&
	       writer->start_times[sequence % RECENT_FILE_COUNT] > time &&
	       writer->start_times[(sequence - 1) % RECENT_FILE_COUNT])
		sequence--;
	retention_mark_failure(&writer->retention, sequence);
}
