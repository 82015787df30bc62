/* SPDX-License-Identifier: GPL-2.0-only */
/* The causes of the QP layer's findings, and the text that their messages share. */
#ifndef ANALYSIS_QP_CAUSES_H
#define ANALYSIS_QP_CAUSES_H

#include "analysis/findings.h"
#include "analysis/qp/qp.h"

/* Of the causes of a connected QP's failure, the deepest comes first. */
enum qp_cause {
#define CAUSE(id, ...) QP_CAUSE_##id,
#include "analysis/qp/causes.def"
};

extern const struct cause qp_causes[];
extern const size_t qp_cause_count;

/* A short string, returned by value so that a call can be an argument of printf(). */
struct label {
	char text[160];
};

struct label format_gid(const u8 gid[16]);
struct label format_address(const struct rt_addr *address);
struct label format_errno(s32 err);
struct label format_name(const struct rt_names *names, u64 value);
struct label format_time(u64 time);
struct label format_interval(u64 ns);
struct label format_label(const char *fmt, ...) __attribute__((format(printf, 1, 2)));

#endif
