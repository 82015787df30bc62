// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/analyzer.h"

const struct coverage_subject smbdirect_coverage[] = {
	{
		.label = "SMB Direct",
		.alternatives = {
			{ "smbdirect",
			  { RT_SMBDIRECT_STATUS, RT_SMBDIRECT_TEARDOWN, RT_SMBDIRECT_CONNECT,
			    RT_SMBDIRECT_ACCEPT, RT_SMBDIRECT_CREDIT_WAIT,
			    RT_SMBDIRECT_CREDIT_WAIT_DONE },
			  RT_NONE },
			{ "cifs", { RT_SMB3_SMBD_CONNECT_DONE, RT_SMB3_SMBD_CONNECT_ERR }, RT_NONE },
		},
	},
	{},
};
