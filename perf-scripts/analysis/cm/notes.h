/* SPDX-License-Identifier: GPL-2.0-only */
/* What `why` says about connections besides its findings. */
#ifndef ANALYSIS_CM_NOTES_H
#define ANALYSIS_CM_NOTES_H

#include "analysis/cm/conn.h"
#include "analysis/findings.h"

/* All zeros is empty. */
struct conn_notes {
	struct hash services; /* of struct storage_service */
	u64 undecided_count, unpaired_count;
	u64 dreq_counts[CONN_DREQ_UNANSWERED + 1];
	bool needs_probes;
	char succeeded_command[16]; /* the recorded command, if it exited with status 0 */
};

void conn_notes_add_record(struct conn_notes *notes, const struct conn *conn);

void conn_notes_set_exit(struct conn_notes *notes, const struct rt_recorder *exit);

/* @conn is counted in a finding. */
void conn_notes_add_failure(struct conn_notes *notes, const struct conn *conn);

/* Add the notes to @findings, and empty @notes. */
void conn_notes_finish(struct conn_notes *notes, const struct conn_tracker *tracker,
		       struct findings *findings);

#endif
