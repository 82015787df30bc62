/* SPDX-License-Identifier: GPL-2.0-only */
/* The number of occurrences of each cause on each port, since the monitor started. */
#ifndef ANALYSIS_FINDING_COUNTERS_H
#define ANALYSIS_FINDING_COUNTERS_H

#include "analysis/findings.h"

/* Further ports count as unknown. */
#define COUNTED_PORTS_MAX 256

struct port_counters {
	char device[32]; /* "" if unknown; not safe to print unescaped */
	u8 port;	 /* 0 if unknown */
	bool is_hidden;	 /* added by a finding, so it must be published as 0 first */
	u64 *counts;	 /* indexed like the causes */
};

struct finding_counters {
	const struct cause **causes; /* one for each distinct name and severity */
	size_t cause_count;
	struct port_counters ports[COUNTED_PORTS_MAX];
	size_t port_count;
};

void finding_counters_init(struct finding_counters *counters);
void finding_counters_free(struct finding_counters *counters);

/* Start the counters of @device at 0.  Its ports are 1 to @port_count, which is 0 if unknown. */
void finding_counters_add_device(struct finding_counters *counters, const char *device,
				 unsigned int port_count);
void finding_counters_add(struct finding_counters *counters, const struct finding *finding);

#endif
