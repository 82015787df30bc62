/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Rows streamed to standard output as aligned text, JSON lines or CSV.
 * A row is one table_put_*() call for each column, in order, then table_end_row().
 */
#ifndef OUTPUT_TABLE_H
#define OUTPUT_TABLE_H

#include "output/out.h"
#include "util/date.h"

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
};

#define TABLE_COLUMNS_MAX 64

enum column_flags {
	COLUMN_RIGHT = 1 << 0, /* text: align right, as for numbers */
	COLUMN_SPARSE =
		1 << 1, /* text: leave out if the whole table is short and has only 0 or - */
};

struct column {
	const char *key;     /* in JSON and CSV; NULL for a column that only text has */
	const char *heading; /* in text; NULL for a column that only JSON and CSV have */
	unsigned int flags;
};

struct table;

/*
 * Text buffers its first rows to size the columns. After that, a column only widens.
 * A text table with no row prints nothing, and CSV prints its header.
 */
struct table *table_open(enum format format, const struct column *columns, size_t count);

/* Omit from text the column whose key, or else heading, is @name. Call before the first row. */
void table_hide(struct table *table, const char *name);

/* Writes every finished row now: for live output. */
void table_flush(struct table *table);

/* Flushes and frees. Returns the number of rows. */
u64 table_close(struct table *table);

/* Whether the next cell is printed. If not, the caller can skip formatting it and call table_put_null(). */
bool table_is_cell_visible(const struct table *table);

/* Unknown: "-" in text, null in JSON, empty in CSV. */
void table_put_null(struct table *table);

/* Any bytes, written as output/quote.h says. NULL and "" are unknown. */
void table_put_mem(struct table *table, const char *bytes, size_t len);
void table_put_str(struct table *table, const char *str);

void table_put_u64(struct table *table, u64 value);
void table_put_s64(struct table *table, s64 value);
void table_put_bool(struct table *table, bool value);

/* 0x1f; a string in JSON, whose readers round numbers past 53 bits. */
void table_put_hex(struct table *table, u64 value);

/* A timestamp, as seconds with six decimals. */
void table_put_time(struct table *table, u64 ns);

/* A date of util/date.h, in its short form in text. */
void table_put_date(struct table *table, u64 date);

/* A duration: "1.25ms" in text, else whole microseconds. Negative is unknown. */
void table_put_duration(struct table *table, s64 ns);

/* The style of the next cell. */
void table_set_style(struct table *table, enum text_style style);

void table_end_row(struct table *table);

static inline void table_put_u64_if(struct table *table, bool known, u64 value)
{
	if (known)
		table_put_u64(table, value);
	else
		table_put_null(table);
}

#endif
