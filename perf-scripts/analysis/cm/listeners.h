/* SPDX-License-Identifier: GPL-2.0-only */
/* When each listener started, as evidence for a no-listener finding. */
#ifndef ANALYSIS_CM_LISTENERS_H
#define ANALYSIS_CM_LISTENERS_H

#include "analysis/cm/conn.h"
#include "analysis/findings.h"

/* Add an ib_cm_listen event to @listeners, a table whose nodes free() releases. */
void listeners_add(struct hash *listeners, const struct capture *capture, u64 time,
		   const struct rt_event *ev);

/* After the last capture: say if the listener that @request missed came later, or was elsewhere. */
void listeners_add_evidence(const struct hash *listeners, struct finding *finding,
			    const struct conn *request);

#endif
