/* SPDX-License-Identifier: GPL-2.0-only */
/* For the decoder's unit tests: TAP, seeded numbers, and events built from a description. */
#ifndef LIB_HARNESS_H
#define LIB_HARNESS_H

#include <stdio.h>
#include <traceevent/event-parse.h>

#include "decode/decode.h"

bool ok(bool passed, const char *name);
bool is(const char *actual, const char *expected, const char *name);
int done_testing(void);

u64 get_random_u64(void);
void get_random_bytes(void *buf, size_t len);

/* A synthetic event format, and one record of it. */
struct sample {
	bool big_endian;
	size_t size;
	u8 record[1024];
	char fields[8192];
	/* The strings go after the last fixed field. */
	size_t nr_strings;
	struct {
		size_t offset;
		char text[256];
	} strings[4];
};

void sample_init(struct sample *sample, bool big_endian);
/* Each declares a field, such as "u32 local_id", after the last one. */
void sample_add_number(struct sample *sample, const char *declaration, size_t size, u64 value);
void sample_add_bytes(struct sample *sample, const char *declaration, size_t size,
		      const void *bytes);
void sample_add_string(struct sample *sample, const char *name, const char *text);
/* Complete the record, and give its format to @tep. */
struct tep_event *sample_create_event(struct sample *sample, struct tep_handle *tep,
				      const char *system, const char *name, const char *print_fmt);

/* The text of @ev; valid until the next call. */
const char *render_event(const struct rt_event *ev);

#endif
