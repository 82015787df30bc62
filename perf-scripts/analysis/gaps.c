// SPDX-License-Identifier: GPL-2.0-only
#include <sys/param.h>

#include "analysis/gaps.h"

void gaps_add(struct gaps *gaps, const struct loss *loss)
{
	u64 from = loss->from, to = loss->to;

	while (gaps->count &&
	       (gaps->count == GAPS_MAX || from <= gaps->spans[gaps->count - 1].to)) {
		gaps->count--;
		from = MIN(from, gaps->spans[gaps->count].from);
		to = MAX(to, gaps->spans[gaps->count].to);
	}
	gaps->spans[gaps->count].from = from;
	gaps->spans[gaps->count++].to = to;
}

bool gaps_overlap(const struct gaps *gaps, u64 from, u64 to)
{
	for (unsigned int i = gaps->count; i && gaps->spans[i - 1].to >= from; i--)
		if (gaps->spans[i - 1].from <= to)
			return true;
	return false;
}
