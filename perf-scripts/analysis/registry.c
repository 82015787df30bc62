// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/analyzer.h"

#define ANALYZER_ADDRESS(name) &name##_analyzer,

const struct analyzer *const analyzers[] = { FOR_EACH_LAYER(ANALYZER_ADDRESS) };
const size_t analyzer_count = ARRAY_SIZE(analyzers);

void correlate_findings(struct findings *findings)
{
	for (size_t i = 0; i < analyzer_count; i++)
		if (analyzers[i]->correlate)
			analyzers[i]->correlate(findings);
	findings_sort(findings);
}
