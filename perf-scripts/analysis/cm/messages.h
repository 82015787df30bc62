/* SPDX-License-Identifier: GPL-2.0-only */
/* The causes of connection failures, and the text of their findings. */
#ifndef ANALYSIS_CM_MESSAGES_H
#define ANALYSIS_CM_MESSAGES_H

#include "analysis/cm/conn.h"
#include "analysis/findings.h"

extern const struct cause cm_causes[];
extern const size_t cm_cause_count;

/* @cause must not be CAUSE_NONE. */
const struct cause *conn_get_cause(enum conn_cause cause);

/* Return a hash that is equal for two records if conn_describe() gives them the same summary. */
u64 conn_get_variant(const struct conn *conn);

/* Set the summary of the new @finding, and add @conn as its evidence. */
void conn_describe(struct finding *finding, const struct conn_tracker *tracker,
		   const struct conn *conn);

/* The address or service that groups @conn's findings. */
void conn_put_subject(struct rt_text *text, const struct conn *conn);

/* Add one line on what became of @conn to the evidence of @activity. */
void conn_describe_activity(struct finding *activity, const struct conn *conn);

#endif
