/* SPDX-License-Identifier: GPL-2.0-only */
/* What a file of the recorder says about itself, found without decoding any event. */
#ifndef INPUT_PERF_PEEK_H
#define INPUT_PERF_PEEK_H

#include "input/perf/format.h"
#include "input/stream.h"

struct file_header {
	char hostname[65], boot_id[BOOT_ID_SIZE];
	u64 recording, sequence; /* see FILE_IDENTITY_FORMAT */
	u64 start_time;
	u64 preamble_size;  /* of the header and the initial state */
	s64 epoch_offset;   /* of the last clock reference that was scanned */
	u64 last_time;	    /* likewise, of the last event or heartbeat */
	bool is_scanned;    /* to its end */
	bool has_successor; /* set by the caller: a later file exists, but is unreadable */
};

/*
 * Fill @header from the preamble of the perf pipe @stream or, if @to_end, from all its records.
 * Leaves @header all zeros unless the recorder wrote the file and its preamble is whole.
 */
void perf_peek(struct stream *stream, struct file_header *header, bool to_end);

#endif
