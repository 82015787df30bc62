/* SPDX-License-Identifier: GPL-2.0-only */
/* Resource limits for one capture.  docs/captures.md lists them. */
#ifndef INPUT_BOUNDS_H
#define INPUT_BOUNDS_H

#include "input/bytes.h"

#define MAX_CPUS 8192
#define MAX_CPU_BUFFERS 65536	    /* of a trace.dat: CPUs times instances */
#define MAX_TID (4 * MIB)	    /* the kernel's PID_MAX_LIMIT */
#define MAX_HEADER_BYTES (64 * MIB) /* any one section of a header, or compressed block */
#define MAX_FORMAT_BYTES (64 * KIB) /* one event's description */
#define MAX_FORMATS 4096	    /* in the trace systems that we decode */
#define MAX_PERF_EVENTS 65536
#define MAX_PERF_IDS MIB	      /* events times CPUs */
#define MAX_QUEUED_BYTES (1024 * MIB) /* of a pipe or -z file, waiting to be sorted */
#define MAX_QUEUED_RUNS (4 * MIB)
#define MAX_EXPANSION 500 /* decompressed over compressed, after the first... */
#define FREE_EXPANSION_BYTES (16 * MIB)
#define MAX_COPIED_BYTES (2048 * MIB) /* of one pipe or unpacked file */
#define MAX_NESTING 8		      /* layers of compression and archives */
#define MAX_CAPTURES 65536
#define MAX_LINE_BYTES (64 * KIB)

#endif
