/* SPDX-License-Identifier: GPL-2.0-only */
/* A histogram as bars, and as table cells. */
#ifndef OUTPUT_HISTOGRAM_H
#define OUTPUT_HISTOGRAM_H

#include "output/table.h"
#include "util/histogram.h"

/* Bars, one for each power of two from the least sample to the greatest. */
void histogram_print(const struct histogram *histogram, const char *title);

/* The columns that table_put_histogram() fills. */
/* clang-format off */
#define HISTOGRAM_COLUMNS			\
	{ "min_us", "MIN", COLUMN_RIGHT },	\
	{ "p50_us", "P50", COLUMN_RIGHT },	\
	{ "p90_us", "P90", COLUMN_RIGHT },	\
	{ "p99_us", "P99", COLUMN_RIGHT },	\
	{ "max_us", "MAX", COLUMN_RIGHT }
/* clang-format on */

void table_put_histogram(struct table *table, const struct histogram *histogram);

#endif
