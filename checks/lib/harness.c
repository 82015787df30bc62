// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>

#include "lib/harness.h"

#define SAMPLE_ID 77

static unsigned int tests, failures;

bool ok(bool passed, const char *name)
{
	printf("%sok %u - %s\n", passed ? "" : "not ", ++tests, name);
	failures += !passed;
	return passed;
}

bool is(const char *actual, const char *expected, const char *name)
{
	if (ok(actual && expected ? !strcmp(actual, expected) : actual == expected, name))
		return true;
	fprintf(stderr, "# %s\n#  got: %s\n# want: %s\n", name, actual ?: "NULL",
		expected ?: "NULL");
	return false;
}

int done_testing(void)
{
	printf("1..%u\n", tests);
	return failures || !tests;
}

u64 get_random_u64(void)
{
	static unsigned short seed[3] = { 4791, 445, 4420 };

	return (u64)jrand48(seed) << 32 | (u32)jrand48(seed);
}

void get_random_bytes(void *buf, size_t len)
{
	for (u8 *p = buf; len--; p++)
		*p = get_random_u64();
}

static void store_number(const struct sample *sample, u8 *p, size_t size, u64 value)
{
	for (size_t i = 0; i < size; i++, value >>= 8)
		p[sample->big_endian ? size - 1 - i : i] = value;
}

void sample_init(struct sample *sample, bool big_endian)
{
	memset(sample, 0, sizeof(*sample));
	sample->big_endian = big_endian;
	store_number(sample, sample->record, 2, SAMPLE_ID);
	sample->size = 8;
}

void sample_add_bytes(struct sample *sample, const char *declaration, size_t size,
		      const void *bytes)
{
	size_t used = strlen(sample->fields);

	snprintf(sample->fields + used, sizeof(sample->fields) - used,
		 "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:0;\n", declaration, sample->size,
		 size);
	memcpy(sample->record + sample->size, bytes, size);
	sample->size += size;
}

void sample_add_number(struct sample *sample, const char *declaration, size_t size, u64 value)
{
	u8 bytes[8];

	store_number(sample, bytes, size, value);
	sample_add_bytes(sample, declaration, size, bytes);
}

void sample_add_string(struct sample *sample, const char *name, const char *text)
{
	char declaration[64];

	sample->strings[sample->nr_strings].offset = sample->size;
	snprintf(sample->strings[sample->nr_strings++].text, sizeof(sample->strings[0].text), "%s",
		 text);
	snprintf(declaration, sizeof(declaration), "__data_loc char[] %s", name);
	sample_add_number(sample, declaration, 4, 0);
}

struct tep_event *sample_create_event(struct sample *sample, struct tep_handle *tep,
				      const char *system, const char *name, const char *print_fmt)
{
	struct tep_event *event = NULL;
	char *format;
	int len;

	for (size_t i = 0; i < sample->nr_strings; i++) {
		size_t size = strlen(sample->strings[i].text) + 1;

		store_number(sample, sample->record + sample->strings[i].offset, 4,
			     size << 16 | sample->size);
		memcpy(sample->record + sample->size, sample->strings[i].text, size);
		sample->size += size;
	}
	len = asprintf(&format,
		       "name: %s\nID: %d\nformat:\n"
		       "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
		       "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
		       "%s\nprint fmt: %s\n",
		       name, SAMPLE_ID, sample->fields, print_fmt);
	tep_set_file_bigendian(tep, sample->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	if (len < 0 || tep_parse_format(tep, &event, format, len, system))
		errx(1, "libtraceevent refuses the made-up format of %s", name);
	free(format);
	return event;
}

const char *render_event(const struct rt_event *ev)
{
	static char buf[RT_EVENT_TEXT_MAX];
	struct rt_text text = rt_text_init(buf, sizeof(buf));

	rt_render(&text, ev);
	return text.cut ? "(cut)" : rt_text_get_string(&text);
}
