/* SPDX-License-Identifier: GPL-2.0-only */
/* A capture's event formats, bound to the decoder and indexed by the number in each record. */
#ifndef INPUT_FORMATS_H
#define INPUT_FORMATS_H

#include "decode/decode.h"
#include "input/bytes.h"

#define TRACING_DATA_MAGIC "\027\010\104tracing"

struct reader;
struct tep_handle;

struct event_format {
	enum rt_kind kind;
	u16 result_offset;	    /* of the schema's result_field; else 0 */
	struct rt_decoder *decoder; /* NULL if the layout is unknown */
};

struct formats {
	struct event_format *by_id;
	size_t count;
};

/* Return the format with @id, or NULL if that is no RDMA event. */
static inline const struct event_format *formats_find(const struct formats *formats, u64 id)
{
	return id < formats->count && formats->by_id[id].kind ? &formats->by_id[id] : NULL;
}

/* Adds a format from its text.  False if that is damaged. */
bool formats_parse(struct formats *formats, struct tep_handle *tep, const char *system,
		   const char *text, size_t size);

/*
 * The parts of "tracing data", with which a trace.dat starts and which a perf.data
 * holds.  The first returns the version, or NULL; the second the size of the
 * kernel's long, or 0; the last false if a format is damaged.
 */
const char *formats_read_preamble(struct reader *reader, struct bytes *data, u32 *page_size);
unsigned int formats_read_page_layout(struct bytes *data);
void formats_skip_ftrace(struct bytes *data);
bool formats_read_systems(struct formats *formats, struct bytes *data);

/* Read all four parts from @data.  On failure, stops @reader and returns false. */
bool formats_read(struct reader *reader, struct bytes data);

void formats_free(struct formats *formats);

#endif
