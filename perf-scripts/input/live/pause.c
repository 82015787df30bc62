// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/live/pause.h"
#include "util/log.h"

#define POLL_INTERVAL_MS 50

/* A directory takes only read locks.  Each process locks one byte, and tests the other. */
enum lock_offset {
	OFFSET_REQUEST,
	OFFSET_TRACING,
};

/* Return the lock that another process has on @offset; its type is F_UNLCK if there is none. */
static struct flock get_lock(int fd, enum lock_offset offset)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = offset, .l_len = 1 };

	if (fcntl(fd, F_OFD_GETLK, &lock))
		lock.l_type = F_UNLCK;
	return lock;
}

static void set_lock(int fd, int command, enum lock_offset offset, short type)
{
	struct flock lock = { .l_type = type, .l_start = offset, .l_len = 1 };

	if (fcntl(fd, command, &lock))
		die("cannot lock the history's directory: %m");
}

void pause_set_tracing(int directory_fd, bool is_tracing)
{
	set_lock(directory_fd, F_OFD_SETLK, OFFSET_TRACING, is_tracing ? F_RDLCK : F_UNLCK);
}

bool pause_is_requested(int directory_fd)
{
	struct flock lock = get_lock(directory_fd, OFFSET_REQUEST);
	char path[32];
	struct stat st;

	if (lock.l_type == F_UNLCK)
		return false;
	/* Whoever can read the directory can lock it, but only the monitor's user may pause. */
	if (!fstat(directory_fd, &st) && !(st.st_mode & 0044))
		return true;
	snprintf(path, sizeof(path), "/proc/%d", lock.l_pid);
	return !stat(path, &st) && st.st_uid == geteuid();
}

void pause_request(const char *directory)
{
	/* A process's lock survives exec, and no daemon that the command starts inherits it. */
	int fd = open(directory, O_RDONLY | O_DIRECTORY);

	if (fd < 0)
		die("cannot open the monitor's directory, %s: %m", directory);
	set_lock(fd, F_SETLK, OFFSET_REQUEST, F_RDLCK);
	if (get_lock(fd, OFFSET_TRACING).l_type == F_UNLCK)
		log_notice("no monitor is tracing to %s", directory);
	while (get_lock(fd, OFFSET_TRACING).l_type != F_UNLCK)
		poll(NULL, 0, POLL_INTERVAL_MS);
}
