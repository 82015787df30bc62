/* SPDX-License-Identifier: GPL-2.0-only */
/* Findings for calls that returned an error: verbs, address resolution and rdma_cm. */
#ifndef ANALYSIS_QP_CALLS_H
#define ANALYSIS_QP_CALLS_H

#include "analysis/qp/causes.h"

#define PENDING_CALLS_MAX 64
#define NEIGHBOR_WAITS_MAX 16

/* The longest time from a failure to the event of its caller. */
#define RETURN_DELAY_MAX_NS (5 * NSEC_PER_SEC)

/* A failure event, and the task that raised it. */
struct call {
	struct origin origin;
	char comm[16];
	struct rt_event event;
};

/* All zeros but @findings is the initial state. */
struct call_analysis {
	struct findings *findings;
	const struct capture *capture;
	struct hash gid_table;
	struct hash listeners; /* bare nodes, by process and port */

	/* Oldest first: inner steps whose call has not returned, and failures that may be probes. */
	struct call pending[PENDING_CALLS_MAX];
	size_t pending_count;

	struct neighbor_wait {
		u8 dst[16], neighbor[16];
	} waits[NEIGHBOR_WAITS_MAX]; /* a ring */
	size_t wait_count;
	struct call last_listen_error;
};

void calls_handle_event(struct call_analysis *analysis, const struct capture *capture,
			const struct origin *origin, const struct rt_event *ev);

/* For a live capture: report the pending failures that nothing has withdrawn or joined by @now. */
void calls_report_expired(struct call_analysis *analysis, u64 now);

/* Report what is pending, and reset the state of the capture. */
void calls_end_capture(struct call_analysis *analysis);

/**
 * report_call() - count a failed call in the finding for its cause
 * @analysis: the state of the capture
 * @call: the outermost failure event
 * @step: the ib_umem_pin_err or ib_addr_resolve_err that made it fail, which may be @call; or NULL
 */
void report_call(struct call_analysis *analysis, const struct call *call, const struct call *step);

#endif
