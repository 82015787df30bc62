/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For the programs that make up captures.  They take SEED EVENTS [SHAPE...], and event
 * N in time order is an ib_cma:icm_issue_rej whose IDs are both N.
 */
#ifndef CHECKS_SHAPES_H
#define CHECKS_SHAPES_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/formats.h"

#define EVENT_TYPE 1234
#define PAGE_BYTES 512

#define PUT(to, type, ...)                             \
	do {                                           \
		const type values[] = { __VA_ARGS__ }; \
		fwrite(values, sizeof(values), 1, to); \
	} while (0)

static const char format[] =
	"name: icm_issue_rej\nID: 1234\nformat:\n"
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n"
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
	"\tfield:unsigned int local_id;\toffset:8;\tsize:4;\tsigned:0;\n"
	"\tfield:unsigned int remote_id;\toffset:12;\tsize:4;\tsigned:0;\n\n"
	"print fmt: \"local_id=%u remote_id=%u\", REC->local_id, REC->remote_id\n";

struct buffer {
	FILE *file;
	char *data;
	size_t size;
};

static char **shapes;

static inline bool has_shape(const char *name)
{
	for (char **each = shapes; *each; each++)
		if (!strcmp(*each, name))
			return true;
	return false;
}

static inline u32 parse_arguments(int argc, char **argv)
{
	if (argc < 3)
		errx(2, "usage: %s SEED EVENTS [SHAPE...]", argv[0]);
	srandom(strtoul(argv[1], NULL, 10));
	shapes = argv + 3;
	return strtoul(argv[2], NULL, 10);
}

static inline FILE *start_capture(struct buffer *b)
{
	b->file = open_memstream(&b->data, &b->size);
	if (!b->file)
		err(2, "open_memstream");
	return b->file;
}

static inline u64 get_event_time(u32 number)
{
	return NSEC_PER_SEC + number * UINT64_C(1000);
}

static inline void put_string(FILE *to, const char *text)
{
	fwrite(text, strlen(text) + 1, 1, to);
}

static inline void put_file(FILE *to, const char *text)
{
	PUT(to, u64, strlen(text));
	fputs(text, to);
}

static inline void put_start(FILE *to, const char *version)
{
	fputs(TRACING_DATA_MAGIC, to);
	put_string(to, version);
	PUT(to, u8, (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__) != has_shape("swapped"), 8);
	PUT(to, u32, PAGE_BYTES);
}

static inline void put_page_layout(FILE *to)
{
	put_string(to, "header_page");
	put_file(to, has_shape("32-bit") ? " commit;\toffset:8;\tsize:4;"
					 : " commit;\toffset:8;\tsize:8;");
	put_string(to, "header_event");
	put_file(to, "");
}

static inline void put_systems(FILE *to)
{
	PUT(to, u32, 1);
	put_string(to, "ib_cma");
	PUT(to, u32, 1);
	put_file(to, format);
}

#endif
