/* SPDX-License-Identifier: GPL-2.0-only */
/* What the error counters of RDMA ports mean.  The recorder and the analysis share this table. */
#ifndef INPUT_COUNTERS_H
#define INPUT_COUNTERS_H

#include "decode/types.h"

enum counter_role : u8 {
	COUNTER_IGNORED,     /* counts traffic, not errors */
	COUNTER_EVIDENCE,    /* rises in healthy runs too, or its meaning is unknown */
	COUNTER_LINK_DOWN,   /* rises when the link goes down */
	COUNTER_FLUSHES,     /* the flushed completions among COUNTER_COMPLETIONS */
	COUNTER_COMPLETIONS, /* completions with any status but success */
	COUNTER_FATAL,	     /* rises once for each QP that fails with one status */
};

struct counter_type {
	enum counter_role role;
	u8 status; /* COUNTER_FATAL: the enum rt_wc_status of that failure */
};

/* @name is a file in a port's hw_counters or counters directory, with '_' for each space. */
struct counter_type get_counter_type(const char *name);

/* What one count of @role adds to the number of error completions that are no flushes. */
static inline int get_completion_weight(enum counter_role role)
{
	return (role == COUNTER_COMPLETIONS) - (role == COUNTER_FLUSHES);
}

#endif
