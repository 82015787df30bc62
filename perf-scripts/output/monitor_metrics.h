/* SPDX-License-Identifier: GPL-2.0-only */
/* The monitor's file for node_exporter's textfile collector. */
#ifndef OUTPUT_MONITOR_METRICS_H
#define OUTPUT_MONITOR_METRICS_H

#include "analysis/finding_counters.h"

struct monitor_metrics {
	struct finding_counters counters;
	const struct capture *capture; /* NULL while nothing is traced */
	u64 start_date;
	u64 lost_count, gap_count;
	u64 history_size, history_error_count;
	bool is_history_writable;
};

/* Replace the file at @path atomically.  Returns 0, or an errno if it is unchanged. */
int monitor_metrics_write(struct monitor_metrics *metrics, const char *path);

#endif
