/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef ANALYSIS_QP_CORRELATE_H
#define ANALYSIS_QP_CORRELATE_H

#include "analysis/findings.h"
#include "analysis/qp/qp.h"

/* Store the keys by which failures of other layers match @finding, which reports @qp->outage. */
void qp_add_outage_keys(struct finding *finding, const struct qp *qp);

/* Report once each incident that both the QP layer and another layer have a finding for. */
void qp_correlate_findings(struct findings *findings);

#endif
