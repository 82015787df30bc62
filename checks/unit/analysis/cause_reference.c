// SPDX-License-Identifier: GPL-2.0-only
/* Print docs/causes.md from each registered layer's table of causes. */
#include <stdio.h>

#include "analysis/analyzer.h"

static void print_layer(const char *layer, const struct cause *causes, size_t count)
{
	printf("\n## %s\n\n| Cause | Severity | Means | Check |\n|---|---|---|---|\n", layer);
	for (const struct cause *cause = causes; cause < causes + count; cause++)
		printf("| `%s` | %s | %s | %s |\n", cause->name, get_severity_name(cause->severity),
		       cause->description, cause->advice);
}

#define PRINT_LAYER(name) print_layer(#name, name##_causes, name##_cause_count);

int main(void)
{
	puts("# Causes\n\n"
	     "Every cause that [`rdmatrace why`](why.md) reports, by trace layer. A name has several rows\n"
	     "where its severity or advice varies. `make cause-reference` generates this page from\n"
	     "`perf-scripts/analysis/*/causes.def`.");
	FOR_EACH_LAYER(PRINT_LAYER)
	return fflush(stdout) != 0;
}
