/* SPDX-License-Identifier: GPL-2.0-only */
/* For scanning terminated text. */
#ifndef UTIL_SCAN_H
#define UTIL_SCAN_H

#include <string.h>

#define DIGITS "0123456789"
#define WORD DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

static inline bool skip_prefix(const char **cursor, const char *prefix)
{
	if (strncmp(*cursor, prefix, strlen(prefix)))
		return false;
	*cursor += strlen(prefix);
	return true;
}

#endif
