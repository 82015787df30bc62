// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turn "event: the kernel's text" lines into "event: the plugin's text". The
 * kernel's printf and this parser share nothing with the plugin's reading of
 * the raw record, so each path checks the other.
 */
#include <stdlib.h>

#include "lib/harness.h"

int main(void)
{
	char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, stdin) > 0) {
		size_t len = strcspn(line, ":");
		enum rt_kind kind = line[len] ? rt_find_kind(line, len) : RT_NONE;
		struct rt_event ev;

		if (kind && rt_parse(kind, line + len + 1, strlen(line + len + 1), &ev))
			printf("%s: %s\n", rt_get_event_name(kind), render_event(&ev));
		else
			printf("UNREAD %s", line);
	}
	free(line);
	return 0;
}
