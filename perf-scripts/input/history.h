/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The files that `monitor` wrote.  Those of one recording are read as one capture.  A restart or a
 * reboot begins another, since IDs, the enabled events and the trace clock may all change.
 * Private to input/.
 */
#ifndef INPUT_HISTORY_H
#define INPUT_HISTORY_H

#include "input/source.h"

struct recording {
	struct source *files; /* in sequence */
	size_t file_count;
	char *machine;	  /* the directory and the host name, which a reboot keeps */
	s64 epoch_offset; /* the latest of its boot */
	bool is_outside_window;
	bool has_predecessor;		   /* an earlier recording of @machine is read too */
	const struct recording *successor; /* likewise, the next one; or NULL */
};

/* Whether `monitor` gives its files such a name. */
bool has_history_name(const char *path);

/* Replace the entries that are history files by one for each recording in the time window. */
void group_history_files(struct sources *sources);

void read_recording(struct reader *reader, const struct recording *recording, size_t pool_limit);

#endif
