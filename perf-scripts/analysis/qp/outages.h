/* SPDX-License-Identifier: GPL-2.0-only */
/* The tracker's table of outages: ports that went down, deleted GIDs, failed devices and CQs. */
#ifndef ANALYSIS_QP_OUTAGES_H
#define ANALYSIS_QP_OUTAGES_H

#include "analysis/qp/qp.h"

/**
 * outages_handle_event() - update @outages with a port, GID or CQ event
 * @outages: the table
 * @capture: where it occurred
 * @time: when it fired, or when a poll found the change
 * @window_start: 0 for a kernel event; else the earliest time of the change
 * @ev: the event
 *
 * Return: the outage that it begins, or NULL.
 */
struct outage *outages_handle_event(struct hash *outages, const struct capture *capture, u64 time,
				    u64 window_start, const struct rt_event *ev);

/* Return the outage that best explains a failure of @qp at @end_time, or NULL if it had none. */
struct outage *outages_find_for_qp(const struct hash *outages, const struct qp *qp, u64 end_time);

#endif
