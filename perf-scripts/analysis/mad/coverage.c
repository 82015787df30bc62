// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/analyzer.h"

const struct coverage_subject mad_coverage[] = {
	{
		.label = "MADs",
		.alternatives = {
			{ "ib_mad",
			  { RT_IB_MAD_POST, RT_IB_MAD_POST_ERR, RT_IB_MAD_SEND_ERR, RT_IB_MAD_WC_ERR,
			    RT_IB_MAD_RETRY, RT_IB_MAD_TIMEOUT, RT_IB_MAD_DONE, RT_IB_MAD_RECV,
			    RT_IB_MAD_DROP },
			  RT_NONE },
			{ "ib_mad",
			  { RT_IB_MAD_IB_SEND_MAD, RT_IB_MAD_SEND_DONE_HANDLER,
			    RT_IB_MAD_RECV_DONE_HANDLER },
			  RT_NONE },
		},
	},
	{},
};
