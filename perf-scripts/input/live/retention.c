// SPDX-License-Identifier: GPL-2.0-only
/*
 * A file's name ends in its own inode number.  That tells the files that the monitor wrote from
 * every other, including a copy of one.  The mode marks a failure, since a rename would race
 * with whoever is reading the history.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "input/live/retention.h"
#include "util/alloc.h"
#include "util/log.h"

#define PREFIX "rdmatrace-"
#define NAME_DATE_SIZE sizeof("20270110T080931Z")
#define HEALTHY_MODE 0600
#define FAILURE_MODE 0400

static void set_name(struct retained_file *file, const char *date, u64 inode)
{
	snprintf(file->name, sizeof(file->name), PREFIX "%010" PRIu64 "-%s-%" PRIu64 ".data",
		 file->sequence, date, inode);
}

static void add_file(struct retention *retention, const struct retained_file *file)
{
	retention->files =
		xreallocarray(retention->files, retention->file_count + 1, sizeof(*file));
	retention->files[retention->file_count++] = *file;
	retention->total_size += file->size;
	retention->last_sequence = MAX(retention->last_sequence, file->sequence);
}

static void add_if_own(struct retention *retention, const char *name)
{
	struct retained_file file = {};
	char date[NAME_DATE_SIZE], *end;
	struct stat st;

	if (strncmp(name, PREFIX, strlen(PREFIX)) != 0 ||
	    fstatat(retention->directory_fd, name, &st, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(st.st_mode) || st.st_uid != geteuid())
		return;
	file.sequence = strtoull(name + strlen(PREFIX), &end, 10);
	snprintf(date, sizeof(date), "%s", end + (*end == '-'));
	set_name(&file, date, st.st_ino);
	file.size = st.st_size;
	file.has_failure = !(st.st_mode & 0200);
	if (!strcmp(name, file.name))
		add_file(retention, &file);
}

/* Returns false, with errno set, if the directory cannot be read. */
static bool list_files(struct retention *retention)
{
	struct dirent **entries;
	int count = scandirat(retention->directory_fd, ".", &entries, NULL, alphasort);

	if (count < 0)
		return false;
	retention->file_count = 0;
	retention->total_size = 0;
	for (int i = 0; i < count; i++) {
		add_if_own(retention, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	return true;
}

void retention_open(struct retention *retention, const char *path, u64 max_size)
{
	*retention = (struct retention){ .max_size = max_size };
	if (mkdir(path, 0700) && errno != EEXIST)
		die("cannot create the directory %s: %m", path);
	retention->directory_fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (retention->directory_fd < 0 || access(path, W_OK) || !list_files(retention))
		die("cannot keep a history in %s: %m", path);
	if (!flock(retention->directory_fd, LOCK_EX | LOCK_NB))
		return;
	if (errno == EWOULDBLOCK)
		die("another monitor is writing to %s", path);
	die("cannot lock %s: %m", path);
}

void retention_close(struct retention *retention)
{
	close(retention->directory_fd);
	free(retention->files);
}

int retention_create_file(struct retention *retention)
{
	int directory_fd = retention->directory_fd, fd, error;
	struct retained_file created = {}, renamed;
	time_t now = time(NULL);
	char date[NAME_DATE_SIZE];
	struct stat st;

	/* An administrator may have moved or deleted some. */
	if (!list_files(retention))
		return -1;
	strftime(date, sizeof(date), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &(struct tm){}));
	created.sequence = retention->last_sequence + 1;
	set_name(&created, date, 0);
	fd = openat(directory_fd, created.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
		    HEALTHY_MODE);
	if (fd < 0)
		return -1;
	renamed = created;
	set_name(&renamed, date, fstat(fd, &st) ? 0 : st.st_ino);
	if (!renameat(directory_fd, created.name, directory_fd, renamed.name)) {
		add_file(retention, &renamed);
		return fd;
	}
	error = errno;
	close(fd);
	unlinkat(directory_fd, created.name, 0);
	errno = error;
	return -1;
}

static void delete_file(struct retention *retention, size_t index)
{
	struct retained_file *file = &retention->files[index];

	if (unlinkat(retention->directory_fd, file->name, 0) && errno != ENOENT)
		log_notice("cannot delete %s: %m", file->name);
	retention->total_size -= file->size;
	memmove(file, file + 1, (--retention->file_count - index) * sizeof(*file));
}

void retention_discard_file(struct retention *retention)
{
	delete_file(retention, retention->file_count - 1);
}

static size_t select_file_to_delete(const struct retention *retention)
{
	for (size_t i = 0; i + 2 < retention->file_count; i++)
		if (!retention->files[i].has_failure)
			return i;
	/* Of the last two closed files, one with a failure outlives a healthy one. */
	return retention->file_count == 3 && !retention->files[1].has_failure;
}

bool retention_reserve(struct retention *retention, u64 size)
{
	if (retention->files[retention->file_count - 1].size + size > retention->max_size)
		return false;
	while (retention->total_size + size > retention->max_size)
		delete_file(retention, select_file_to_delete(retention));
	retention->files[retention->file_count - 1].size += size;
	retention->total_size += size;
	return true;
}

void retention_mark_failure(struct retention *retention, u64 first_sequence)
{
	for (size_t i = retention->file_count;
	     i && retention->files[i - 1].sequence >= first_sequence; i--) {
		struct retained_file *file = &retention->files[i - 1];

		if (!file->has_failure)
			fchmodat(retention->directory_fd, file->name, FAILURE_MODE, 0);
		file->has_failure = true;
	}
}
