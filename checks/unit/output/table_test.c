// SPDX-License-Identifier: GPL-2.0-only
/*
 * With no argument, seeded properties of histograms and durations, as TAP.
 * With a format's name, a table of strings with special characters for table.table.t to read back.
 */
#include <stdlib.h>

#include "lib/harness.h"
#include "output/table.h"
#include "util/histogram.h"

#define SAMPLES 2000
#define ROWS 1500

static int compare_u64(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

static bool matches_sorted_samples(const struct histogram *histogram, const u64 *sorted,
				   size_t count)
{
	bool passed = histogram_get_permille(histogram, 0) == (s64)sorted[0] &&
		      histogram_get_permille(histogram, 1000) == (s64)sorted[count - 1];

	for (unsigned int permille = 1; permille < 1000; permille += 7) {
		s64 expected = sorted[(count * permille + 999) / 1000 - 1] / 1000;

		passed &= llabs(histogram_get_permille(histogram, permille) / 1000 - expected) <=
			  expected / 100;
	}
	for (unsigned int log2 = 0; log2 < 45; log2++) {
		size_t expected = 0;

		while (expected < count && sorted[expected] / 1000 < 1ull << log2)
			expected++;
		passed &= histogram_count_below(histogram, log2) == expected;
	}
	return passed;
}

static void check_histograms(void)
{
	static u64 samples[SAMPLES];
	bool whole_passed = true, merged_passed = true;

	for (int round = 0; round < 40; round++) {
		struct histogram whole = {}, halves[2] = {};
		size_t count = 1 + get_random_u64() % (round % 2 ? SAMPLES : 12);

		for (size_t i = 0; i < count; i++) {
			samples[i] = get_random_u64() >> (12 + round + get_random_u64() % 12);
			histogram_add(&whole, samples[i]);
			histogram_add(&halves[get_random_u64() % 2], samples[i]);
		}
		histogram_merge(&halves[0], &halves[1]);
		qsort(samples, count, sizeof(*samples), compare_u64);
		whole_passed &= matches_sorted_samples(&whole, samples, count);
		merged_passed &= matches_sorted_samples(&halves[0], samples, count) &&
				 halves[0].sum == whole.sum;
		histogram_free(&whole);
		histogram_free(&halves[0]);
		histogram_free(&halves[1]);
	}
	ok(whole_passed, "percentiles are within 1% of a sort's, and bars are exact");
	ok(merged_passed, "percentiles and bars are as accurate after a merge");
	ok(histogram_get_permille(&(struct histogram){}, 500) == -1,
	   "an empty histogram has no percentile");
}

static void check_durations(void)
{
	static const struct {
		u64 ns;
		const char *text;
	} cases[] = {
		{ 0, "0us" },
		{ 999999, "999us" },
		{ 1000000, "1.00ms" },
		{ 12349000, "12.3ms" },
		{ 999999999, "999ms" },
		{ 1050000000, "1.05s" },
		{ 75300000000, "75.3s" },
		{ UINT64_MAX, "18446744073s" },
	};
	char buf[DURATION_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		is(format_duration(buf, cases[i].ns), cases[i].text, cases[i].text);
}

static void put_special_string(struct rt_text *t)
{
	static const char *const pieces[] = {
		"=",
		"+",
		"-",
		"@",
		"\"",
		"\\",
		",",
		";",
		" ",
		"\n",
		"\r",
		"\t",
		"\033[2J",
		"\x7f",
		"\xc2\x9b",
		"\xc3\xa9",
		"\xc3",
		"\xff",
		"\xe2\x80",
		"name",
		"\xed\xa0\x80",
		"\xc0\xaf",
		"\xe2\x80\xae",
		"x41",
	};

	for (u64 count = get_random_u64() % 6; count; count--)
		if (get_random_u64() % 8)
			rt_put_str(t, pieces[get_random_u64() % ARRAY_SIZE(pieces)]);
		else
			rt_put_char(t, (char)get_random_u64());
}

static void print_table(enum format format)
{
	static const struct column columns[] = {
		{ "row", "ROW", COLUMN_RIGHT }, { "hex", "HEX", 0 },	 { "text", "TEXT", 0 },
		{ NULL, "ONLY_TEXT", 0 },	{ "negative", NULL, 0 },
	};
	struct table *t = table_open(format, columns, ARRAY_SIZE(columns));

	for (int row = 0; row < ROWS; row++) {
		RT_TEXT(text, 128);
		RT_TEXT(hex, 256);

		put_special_string(&text);
		rt_put_char(&hex, 'h');
		rt_put_hex_bytes(&hex, (const u8 *)text.start, rt_text_get_length(&text));
		table_put_u64(t, row);
		table_put_str(t, rt_text_get_string(&hex));
		table_put_mem(t, text.start, rt_text_get_length(&text));
		table_put_str(t, "|");
		table_put_s64(t, -row - 1);
		table_end_row(t);
	}
	table_close(t);
}

int main(int argc, char **argv)
{
	if (argc > 1) {
		print_table(argv[1][0] == 'j'	? FORMAT_JSON
			    : argv[1][0] == 'c' ? FORMAT_CSV
						: FORMAT_TEXT);
		return 0;
	}
	check_histograms();
	check_durations();
	return done_testing();
}
