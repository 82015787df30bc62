// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/analyzer.h"

const struct coverage_subject cm_coverage[] = {
	{
		.label = "rdma_cm events",
		.alternatives = {
			{ "rdma_cma", { RT_CM_ID_LINK, RT_CM_EVENT_ERR }, RT_CM_ID_LINK },
			{ "rdma_cma", { RT_CM_EVENT_HANDLER }, RT_CM_EVENT_HANDLER },
		},
		.essential = true,
	},
	{
		.label = "IB CM messages",
		.alternatives = {
			{ "ib_cm",
			  { RT_IB_CM_STATE, RT_IB_CM_SEND, RT_IB_CM_RECV, RT_IB_CM_RESEND,
			    RT_IB_CM_SEND_ERR, RT_IB_CM_CONNECT, RT_IB_CM_REJECT, RT_IB_CM_SIDR_REP,
			    RT_IB_CM_STALE, RT_IB_CM_DROP, RT_IB_CM_TIMEOUT, RT_IB_CM_DESTROY },
			  RT_IB_CM_STATE },
			{ "ib_cma",
			  { RT_CM_EVENT_HANDLER, RT_ICM_NO_LISTENER_ERR, RT_ICM_SEND_REJ,
			    RT_ICM_SEND_DREQ, RT_ICM_MAD_SEND_ERR },
			  RT_CM_EVENT_HANDLER },
		},
	},
	{},
};
