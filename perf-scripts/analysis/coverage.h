/* SPDX-License-Identifier: GPL-2.0-only */
/* Whether a capture has the events that would show a failure. */
#ifndef ANALYSIS_COVERAGE_H
#define ANALYSIS_COVERAGE_H

#include "analysis/findings.h"

#define COVERAGE_EVENTS_MAX 16

/* The events of one trace system that together show every failure of a subject. */
struct coverage_rule {
	const char *system;
	enum rt_kind required[COVERAGE_EVENTS_MAX];

	/* If set: must occur in a capture that does not list its enabled events. */
	enum rt_kind must_occur;
};

/* A layer has an array of these, which ends with a NULL @label. */
struct coverage_subject {
	const char *label;
	struct coverage_rule alternatives[2]; /* for a patched kernel, then a stock one */
	bool essential; /* without it, a capture with no activity proves nothing */
};

/**
 * coverage_check() - note what a capture traces
 * @findings: gets a note for each subject, and a limitation for one that lacks required events
 * @subjects: one layer's array
 * @capture: a capture that has ended
 *
 * Return: false if an essential subject is not known to be traced.
 */
bool coverage_check(struct findings *findings, const struct coverage_subject *subjects,
		    const struct capture *capture);

#endif
