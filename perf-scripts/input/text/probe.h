/* SPDX-License-Identifier: GPL-2.0-only */
/* Inspect a text file before it is read as a capture, and split it by host prefix. */
#ifndef INPUT_TEXT_PROBE_H
#define INPUT_TEXT_PROBE_H

#include "input/unpack.h"

/* Whether any line of the seekable @stream is a tracer's header or names an RDMA event. */
bool contains_trace_text(struct stream *stream);

/*
 * Whether the trace lines at the start of @stream begin with "HOST: ", as clush, pdsh and
 * srun -l print them.  Consumes nothing, and does not wait for a pipe.
 */
bool has_host_prefixes(struct stream *stream);

/* Copy each host's lines of the seekable @stream to an extent, and pass that to @handle_host. */
void split_by_host(struct stream *stream, struct spill *spill, member_handler *handle_host,
		   void *ctx);

#endif
