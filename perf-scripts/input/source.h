/* SPDX-License-Identifier: GPL-2.0-only */
/* The entries that expand_sources() makes of the command line's paths.  Private to input/. */
#ifndef INPUT_SOURCE_H
#define INPUT_SOURCE_H

#include "input/capture.h"
#include "input/content.h"
#include "input/perf/peek.h"

/* Bytes that can be opened repeatedly: a range of @fd or, if @fd is -1, of the file at @path. */
struct extent {
	const char *path;
	int fd;
	u64 offset, size;
};

struct source {
	char *name;	      /* for messages */
	const char *hostname; /* from a line prefix, or NULL */
	struct extent extent;
	struct stream *pipe;	       /* if set, replaces @extent and can be read once */
	char *error;		       /* why the data after @extent is missing, or NULL */
	struct capture_node *captures; /* one for each read_capture() call */
	struct file_header header;
	bool is_fragment; /* named like a history file, but its header is missing */
	const struct recording *recording; /* if set, replaces @extent but for its size */
};

/* Open @stream on @extent.  Sets @stream->error on failure. */
void extent_open(const struct extent *extent, struct stream *stream);

/* Likewise for an open @stream, whose blocks stay valid. */
void extent_reopen(const struct extent *extent, struct stream *stream);

/* Update @source->header from all the records of its file, if the recorder wrote that. */
void source_scan_to_end(struct source *source);

#endif
