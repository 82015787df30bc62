/* SPDX-License-Identifier: GPL-2.0-only */
/* The text of the findings for failed QPs and for outages. */
#ifndef ANALYSIS_QP_MESSAGES_H
#define ANALYSIS_QP_MESSAGES_H

#include "analysis/qp/pairing.h"

/* " on HOST" if @findings covers several captures, else "". */
struct label qp_format_host(const struct findings *findings, const struct capture *capture);

/* "ib_write_bw[271]" or "nvme_rdma", with the host if @findings covers several. */
struct label qp_format_owner(const struct findings *findings, const struct qp *qp);

/* "rxe0 port 1" */
struct label qp_format_resource(const struct findings *findings, const struct outage *outage);

void qp_describe_outage(struct finding *finding, const struct outage *outage);

/* Add the evidence of @failure to @finding, and the summary unless the cause is an outage. */
void qp_describe_failure(const struct findings *findings, struct finding *finding,
			 const struct qp_failure *failure);

/* For @qp, whose path MTU exceeds the MTU of its interface. */
void qp_describe_oversized_mtu(const struct findings *findings, struct finding *finding,
			       const struct qp *qp);

#endif
