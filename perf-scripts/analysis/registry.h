/* SPDX-License-Identifier: GPL-2.0-only */
/* The registry of trace layers. */
#ifndef ANALYSIS_REGISTRY_H
#define ANALYSIS_REGISTRY_H

/* One line for each layer, whose directory defines NAME_analyzer.  Reports keep this order. */
/* clang-format off */
#define FOR_EACH_LAYER(X) \
	X(cm) \
	X(mad) \
	X(smbdirect) \
	X(qp) \
	X(recorder) \
	/* end of list */
/* clang-format on */

#endif
