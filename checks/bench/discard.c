// SPDX-License-Identifier: GPL-2.0-only
/* A dlfilter that drops every sample, which leaves perf script its bare read loop. */
#include <perf/perf_dlfilter.h>

int filter_event_early(void *data __attribute__((unused)),
		       const struct perf_dlfilter_sample *sample __attribute__((unused)),
		       void *ctx __attribute__((unused)))
{
	return 1;
}
