/* SPDX-License-Identifier: GPL-2.0-only */
/* Run every registered analyzer over the captures. */
#ifndef ANALYSIS_DIAGNOSIS_H
#define ANALYSIS_DIAGNOSIS_H

#include "analysis/finding_stream.h"

/**
 * diagnose_captures() - collect the findings of every layer
 * @sources: the expanded list of captures
 * @stream: for a live capture, gets the findings as they happen; or NULL
 * @findings: receives the sorted findings, which the caller frees
 *
 * Return: the exit status of `why`.  STATUS_OK only if every capture is complete, has the events
 * that would show a failure, and shows none.
 */
enum status diagnose_captures(const struct sources *sources, struct finding_stream *stream,
			      struct findings **findings);

#endif
