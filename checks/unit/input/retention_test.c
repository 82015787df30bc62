// SPDX-License-Identifier: GPL-2.0-only
/* Which files of a history directory are deleted, and in which order. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "input/live/retention.h"
#include "lib/harness.h"
#include "util/log.h"

#define FILE_SIZE 100ULL

static char directory[32] = "/tmp/retention-XXXXXX";
static struct retention retention;

static void add_file(bool has_failure)
{
	int fd = retention_create_file(&retention);

	if (fd < 0 || !retention_reserve(&retention, FILE_SIZE) || ftruncate(fd, FILE_SIZE))
		die("cannot add a file: %m");
	close(fd);
	if (has_failure)
		retention_mark_failure(&retention, retention.last_sequence);
}

static void reopen(u64 max_size)
{
	retention_close(&retention);
	retention_open(&retention, directory, max_size);
}

/* The sequence numbers that a restarted monitor finds, with "F" for a failure. */
static const char *list_sequences(void)
{
	static char buffer[256];
	struct rt_text text = rt_text_init(buffer, sizeof(buffer));

	reopen(retention.max_size);
	for (size_t i = 0; i < retention.file_count; i++)
		rt_printf(&text, "%s%" PRIu64 "%s", i ? " " : "", retention.files[i].sequence,
			  retention.files[i].has_failure ? "F" : "");
	return rt_text_get_string(&text);
}

int main(void)
{
	static const char *const foreign_names[] = {
		"rdmatrace.data", "rdmatrace-", "rdmatrace-1-x", "notes",
		"rdmatrace-0000000001-20270110T080931Z-1.data"
	};
	size_t kept_count = 0;

	if (!mkdtemp(directory) || chdir(directory))
		die("cannot create %s: %m", directory);
	for (size_t i = 0; i < ARRAY_SIZE(foreign_names); i++)
		close(creat(foreign_names[i], 0600));
	retention_open(&retention, directory, 4 * FILE_SIZE);
	for (int sequence = 1; sequence <= 6; sequence++)
		add_file(sequence == 2);
	is(list_sequences(), "2F 4 5 6", "a file with a failure outlives newer healthy ones");
	for (int sequence = 7; sequence <= 11; sequence++)
		add_file(sequence <= 9);
	is(list_sequences(), "8F 9F 10 11", "old failures do not displace the two newest files");
	retention_mark_failure(&retention, 10);
	is(list_sequences(), "8F 9F 10F 11F", "a failure marks each file from its start on");
	ok(!retention_reserve(&retention, 4 * FILE_SIZE) && retention.file_count == 4,
	   "bytes that can never fit delete no file");
	reopen(FILE_SIZE);
	add_file(false);
	is(list_sequences(), "12", "a lower limit applies to the files of an earlier run");

	retention_discard_file(&retention);
	retention_close(&retention);
	for (size_t i = 0; i < ARRAY_SIZE(foreign_names); i++)
		kept_count += !unlink(foreign_names[i]);
	ok(kept_count == ARRAY_SIZE(foreign_names),
	   "no other file is deleted, even under the name of another directory's file");
	ok(!rmdir(directory), "no file is left unaccounted for");
	return done_testing();
}
