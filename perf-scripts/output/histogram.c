// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>

#include "output/histogram.h"

#define BAR_WIDTH 40

static u64 get_bar_count(const struct histogram *histogram, unsigned int log2)
{
	return histogram_count_below(histogram, log2) -
	       (log2 ? histogram_count_below(histogram, log2 - 1) : 0);
}

void histogram_print(const struct histogram *histogram, const char *title)
{
	static const char bar[BAR_WIDTH + 1] = "########################################";
	unsigned int first = get_bit_length(histogram->min / 1000),
		     last = get_bit_length(histogram->max / 1000);
	u64 max_count = 1;

	if (!histogram->count)
		return;
	for (unsigned int i = first; i <= last; i++)
		if (get_bar_count(histogram, i) > max_count)
			max_count = get_bar_count(histogram, i);

	out_put_char('\n');
	out_set_style(STYLE_BOLD);
	out_put_escaped(title);
	out_set_style(STYLE_PLAIN);
	out_put_char('\n');
	for (unsigned int i = first; i <= last; i++) {
		char from[DURATION_SIZE], to[DURATION_SIZE];
		u64 count = get_bar_count(histogram, i);

		/* Rounded up, so that one outlier among millions still shows. */
		out_printf("%8s .. %-8s %9" PRIu64 " |%-*.*s|\n",
			   format_duration(from, (1ull << i) / 2 * 1000),
			   format_duration(to, (1ull << i) * 1000), count, BAR_WIDTH,
			   (int)((count * BAR_WIDTH + max_count - 1) / max_count), bar);
	}
}

void table_put_histogram(struct table *table, const struct histogram *histogram)
{
	static const unsigned int permilles[] = { 0, 500, 900, 990, 1000 };

	for (size_t i = 0; i < ARRAY_SIZE(permilles); i++)
		table_put_duration(table, histogram_get_permille(histogram, permilles[i]));
}
