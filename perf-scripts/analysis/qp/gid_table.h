/* SPDX-License-Identifier: GPL-2.0-only */
/* The entries of the GID tables that a capture shows: those saved, added, deleted or used. */
#ifndef ANALYSIS_QP_GID_TABLE_H
#define ANALYSIS_QP_GID_TABLE_H

#include "analysis/findings.h"

/* Store the source GID of @ev, which is ib_gid_add, ib_gid_del or ib_qp_modify. */
void gid_table_update(struct hash *table, u64 time, const struct rt_event *ev);

/* Set the source of the modification @ev from its port and GID index.  False if that is unknown. */
bool gid_table_fill_source(const struct hash *table, struct rt_event *ev);

/* Add to @finding where the entry of @modify_err went, and the indexes that suit its destination. */
void gid_table_add_evidence(const struct hash *table, struct finding *finding,
			    const struct rt_event *modify_err);

#endif
