/* SPDX-License-Identifier: GPL-2.0-only */
/* The monitor's files in its directory: their names, their total size, and which to delete first. */
#ifndef INPUT_LIVE_RETENTION_H
#define INPUT_LIVE_RETENTION_H

#include "decode/types.h"

struct retained_file {
	char name[96];
	u64 sequence, size;
	bool has_failure;
};

struct retention {
	int directory_fd;
	u64 max_size, total_size;
	struct retained_file *files; /* oldest first */
	size_t file_count;
	u64 last_sequence;
};

/* Create the directory @path if necessary, lock it and list its files; or exit with the reason. */
void retention_open(struct retention *retention, const char *path, u64 max_size);
void retention_close(struct retention *retention);

/* Create the file with the next sequence number.  Returns its descriptor, or -1 with errno set. */
int retention_create_file(struct retention *retention);

/* Delete the file that retention_create_file() has just created. */
void retention_discard_file(struct retention *retention);

/**
 * retention_reserve() - account for bytes that are about to be added to the newest file
 * @retention: the directory
 * @size: their number
 *
 * Deletes the oldest files with no failure, and then the oldest others, until they fit.  The
 * file before the newest goes last, since it holds what led to a failure that is still to come.
 *
 * Return: false if they do not fit even with the newest file alone.
 */
bool retention_reserve(struct retention *retention, u64 size);

/* Mark the files from @first_sequence on as holding a failure. */
void retention_mark_failure(struct retention *retention, u64 first_sequence);

#endif
