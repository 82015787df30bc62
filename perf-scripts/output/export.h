/* SPDX-License-Identifier: GPL-2.0-only */
/* The formats of `export`.  Both write to standard output, and nothing if @count is 0. */
#ifndef OUTPUT_EXPORT_H
#define OUTPUT_EXPORT_H

#include "analysis/metrics.h"
#include "analysis/timeline.h"

/* A capture that could be read, and its host's name, which is not safe to print unescaped. */
struct named_capture {
	const struct capture *capture;
	const char *name;
};

/* The JSON trace event format.  @set is not read before the first item is added. */
struct timeline *perfetto_open(const struct view_set *set, unsigned int capture_count);
void perfetto_close(struct timeline *timeline, const struct named_capture *captures, size_t count);

/* The HELP and TYPE lines of the metric rdmatrace_@name. */
void prometheus_print_header(const char *name, const char *type, const char *help);

/* Prometheus's text format.  @label_hosts adds the label "host" to every sample. */
void prometheus_print(const struct view_set *set, const struct named_capture *captures,
		      size_t count, bool label_hosts);

#endif
