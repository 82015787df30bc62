/* SPDX-License-Identifier: GPL-2.0-only */
/* The causes of MAD findings: classify.c selects one, and messages.c describes it. */
#ifndef ANALYSIS_MAD_CAUSES_H
#define ANALYSIS_MAD_CAUSES_H

#include "analysis/findings.h"
#include "analysis/mad/mad.h"

enum mad_cause {
#define CAUSE(id, ...) MAD_CAUSE_##id,
#include "analysis/mad/causes.def"
#undef CAUSE
	MAD_CAUSE_NONE
};

extern const struct cause mad_causes[];
extern const size_t mad_cause_count;

/* One occurrence of a cause. */
struct mad_incident {
	enum mad_cause cause;
	const struct mad_txn *txn;    /* with @event, only what mad_init_txn() sets */
	const struct rt_event *event; /* the agent event, or NULL for a transaction */
	const char *agent_owner;      /* with @event: the process, or NULL if unknown */
	bool has_peer;		      /* the trace has its address */
	char operation[96], port[64], peer[320], detail[96];
};

/* @cm_traced: the CM layer has the events that it needs to report a failed CM message. */
enum mad_cause mad_classify_txn(const struct mad_txn *txn, bool cm_traced);

/* @sends_traced: a post that fails has a transaction, which reports it. */
enum mad_cause mad_classify_event(const struct rt_event *event, bool sends_traced);

/* Returns @cause, or a mad-lost-events cause if the events that @txn lost could change it. */
enum mad_cause mad_get_proven_cause(const struct mad_txn *txn, enum mad_cause cause);

/* Sets the summary and evidence of the new @finding, whose first occurrence is @incident. */
void mad_format_finding(struct finding *finding, const struct mad_incident *incident);

#endif
