/* SPDX-License-Identifier: GPL-2.0-only */
/* The program's exit statuses. */
#ifndef UTIL_EXIT_STATUS_H
#define UTIL_EXIT_STATUS_H

enum status {
	STATUS_OK = 0,
	STATUS_FINDINGS = 1,   /* the trace shows a failure */
	STATUS_ERROR = 2,      /* usage, unreadable input, or unwritable output */
	STATUS_INCOMPLETE = 3, /* the report covers only part of what happened */
};

/* Return the more severe of @a and @b: an error, then findings, then an incomplete capture. */
static inline enum status get_worst_status(enum status a, enum status b)
{
	static const int severity[] = {
		[STATUS_INCOMPLETE] = 1,
		[STATUS_FINDINGS] = 2,
		[STATUS_ERROR] = 3,
	};

	return severity[a] > severity[b] ? a : b;
}

#endif
