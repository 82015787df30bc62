/* SPDX-License-Identifier: GPL-2.0-only */
/* The report of `why`. */
#ifndef OUTPUT_FINDINGS_H
#define OUTPUT_FINDINGS_H

#include "analysis/findings.h"
#include "output/table.h"

/* Print the sorted @findings and their notes.  With JSON and CSV, notes go to standard error. */
void print_findings(const struct findings *findings, enum format format);

/* The forms of a finding in a log.  With @is_repeat, it counts the occurrences since its last entry. */
struct table *findings_open_log_table(enum format format);
void findings_put_log_row(struct table *table, const struct finding *finding, bool is_repeat);

/* Neither escapes its text. */
void finding_put_line(struct rt_text *text, const struct finding *finding, bool is_repeat);
void note_put_text(struct rt_text *text, const struct note *note);

#endif
