// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cells are formatted into one buffer. For JSON and CSV it holds the row as it
 * will be written; for text, the bare cells of the rows not yet laid out.
 */
#include <assert.h>
#include <stdlib.h>
#include <sys/param.h>

#include "output/quote.h"
#include "output/table.h"
#include "util/alloc.h"

#define SIZING_ROWS 500
#define GUTTER 2
#define PREFIX_SIZE 32
#define CELL_SIZE_MAX (PREFIX_SIZE + QUOTED_SIZE)

struct column_state {
	char prefix[PREFIX_SIZE]; /* JSON and CSV: what comes before the value */
	unsigned int prefix_len;
	unsigned int width;
	unsigned int flags;
	bool visible;
	bool has_value;
};

struct cell {
	u16 len;
	u16 width;
	u8 style;
};

struct table {
	enum format format;
	const struct column *columns;
	size_t count;
	size_t next_column; /* the column that the next cell goes in */
	u64 row_count;
	bool sized;
	bool has_color;
	enum text_style style;
	struct rt_text text;
	size_t text_size;
	struct cell *cells; /* text: count for each buffered row */
	size_t buffered_rows;
	struct column_state column_states[TABLE_COLUMNS_MAX];
};

static void set_column_prefix(struct column_state *state, enum format format, const char *key,
			      bool first)
{
	struct rt_text prefix = rt_text_init(state->prefix, PREFIX_SIZE);

	if (format == FORMAT_JSON) {
		rt_put_str(&prefix, first ? "{\"" : ",\"");
		rt_put_str(&prefix, key);
		rt_put_str(&prefix, "\":");
	} else if (!first) {
		rt_put_char(&prefix, ',');
	}
	assert(!prefix.cut);
	state->prefix_len = rt_text_get_length(&prefix);
}

struct table *table_open(enum format format, const struct column *columns, size_t count)
{
	struct table *table = xcalloc(1, sizeof(*table));
	bool first = true;

	assert(count <= TABLE_COLUMNS_MAX);
	table->format = format;
	table->columns = columns;
	table->count = count;
	table->text_size = 4 * CELL_SIZE_MAX;
	table->text = rt_text_init(xcalloc(table->text_size, 1), table->text_size);
	if (format == FORMAT_TEXT) {
		table->has_color = out_has_color();
		table->cells = xcalloc(SIZING_ROWS * count, sizeof(*table->cells));
	}

	for (size_t i = 0; i < count; i++) {
		struct column_state *state = &table->column_states[i];

		state->flags = columns[i].flags;
		state->visible = format == FORMAT_TEXT ? columns[i].heading : columns[i].key;
		if (!state->visible || format == FORMAT_TEXT)
			continue;
		set_column_prefix(state, format, columns[i].key, first);
		first = false;
		if (format == FORMAT_CSV) {
			out_put_mem(state->prefix, state->prefix_len);
			out_put_str(columns[i].key);
		}
	}
	if (format == FORMAT_CSV)
		out_put_char('\n');
	return table;
}

void table_hide(struct table *table, const char *name)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->format == FORMAT_TEXT &&
		    !strcmp(table->columns[i].key ?: table->columns[i].heading, name))
			table->column_states[i].visible = false;
}

/* Lays out one row of text, and returns where the next one's cells start. */
static const char *print_row(const struct table *table, const struct cell *cells, const char *bytes)
{
	size_t space_count = 0;

	for (size_t i = 0; i < table->count; bytes += cells[i++].len) {
		const struct column_state *state = &table->column_states[i];
		size_t padding = state->width - cells[i].width;
		char *pos;

		if (!state->visible)
			continue;
		if (state->flags & COLUMN_RIGHT) {
			space_count += padding;
			padding = 0;
		}
		if (cells[i].style) {
			out_put_spaces(space_count);
			out_set_style(cells[i].style);
			out_put_mem(bytes, cells[i].len);
			out_set_style(STYLE_PLAIN);
		} else {
			pos = memset(out_reserve(space_count + cells[i].len), ' ', space_count);
			out_commit(mempcpy(pos + space_count, bytes, cells[i].len));
		}
		space_count = padding + GUTTER;
	}
	out_put_char('\n');
	return bytes;
}

static void print_headings(struct table *table, bool complete)
{
	struct cell cells[TABLE_COLUMNS_MAX] = {};
	RT_TEXT(headings, TABLE_COLUMNS_MAX * PREFIX_SIZE);

	for (size_t i = 0; i < table->count; i++) {
		struct column_state *state = &table->column_states[i];

		if (complete && (state->flags & COLUMN_SPARSE) && !state->has_value)
			state->visible = false;
		if (!state->visible)
			continue;
		cells[i].len = strlen(table->columns[i].heading);
		cells[i].width = cells[i].len;
		cells[i].style = STYLE_BOLD;
		if (state->width < cells[i].width)
			state->width = cells[i].width;
		rt_put_str(&headings, table->columns[i].heading);
	}
	print_row(table, cells, headings.start);
	table->sized = true;
}

static void print_buffered_rows(struct table *table, bool complete)
{
	const char *bytes = table->text.start;

	if (table->buffered_rows && !table->sized)
		print_headings(table, complete);
	for (size_t row = 0; row < table->buffered_rows; row++)
		bytes = print_row(table, &table->cells[row * table->count], bytes);
	table->buffered_rows = 0;
	table->text.pos = table->text.start;
}

void table_flush(struct table *table)
{
	print_buffered_rows(table, false);
	out_flush();
}

u64 table_close(struct table *table)
{
	u64 rows = table->row_count;

	print_buffered_rows(table, true);
	out_flush();
	free(table->text.start);
	free(table->cells);
	free(table);
	return rows;
}

void table_end_row(struct table *table)
{
	assert(table->next_column == table->count);
	table->next_column = 0;
	table->row_count++;
	if (table->format == FORMAT_TEXT) {
		if (++table->buffered_rows == SIZING_ROWS || table->sized)
			print_buffered_rows(table, false);
		return;
	}
	if (table->format == FORMAT_JSON)
		rt_put_char(&table->text, '}');
	rt_put_char(&table->text, '\n');
	out_put_mem(table->text.start, rt_text_get_length(&table->text));
	table->text.pos = table->text.start;
}

bool table_is_cell_visible(const struct table *table)
{
	return table->column_states[table->next_column].visible;
}

void table_set_style(struct table *table, enum text_style style)
{
	if (table->has_color && table_is_cell_visible(table))
		table->style = style;
}

static void grow_buffer(struct table *table)
{
	size_t len = rt_text_get_length(&table->text);

	table->text_size *= 2;
	table->text = rt_text_init(xreallocarray(table->text.start, table->text_size, 1),
				   table->text_size);
	table->text.pos += len;
}

/* Return where to write the next cell, which may take CELL_SIZE_MAX bytes; NULL if it is hidden. */
static inline char *begin_cell(struct table *table)
{
	const struct column_state *state = &table->column_states[table->next_column++];

	if (!state->visible)
		return NULL;
	if (table->text.end - table->text.pos < CELL_SIZE_MAX)
		grow_buffer(table);
	memcpy(table->text.pos, state->prefix, PREFIX_SIZE);
	table->text.pos += state->prefix_len;
	return table->text.pos;
}

/* Record a text cell that began at @start, of whose bytes @extra have no display width. */
static inline void end_cell(struct table *table, const char *start, size_t extra, bool value)
{
	struct column_state *state = &table->column_states[table->next_column - 1];
	size_t len = table->text.pos - start, width = len - extra;

	if (table->format != FORMAT_TEXT)
		return;
	table->cells[table->buffered_rows * table->count + table->next_column - 1] =
		(struct cell){ len, width, table->style };
	table->style = STYLE_PLAIN;
	state->has_value |= value;
	if (state->width < width)
		state->width = width;
}

static inline void put_json_quote(struct table *table)
{
	if (table->format == FORMAT_JSON)
		*table->text.pos++ = '"';
}

void table_put_null(struct table *table)
{
	const char *start = begin_cell(table);

	if (!start)
		return;
	if (table->format == FORMAT_JSON)
		rt_put_str(&table->text, "null");
	else if (table->format == FORMAT_TEXT)
		rt_put_char(&table->text, '-');
	end_cell(table, start, 0, false);
}

/* For one signed byte, or for each of a vector. */
#define IS_SPECIAL(c) \
	(((c) < ' ') | ((c) == 0x7f) | ((c) == '"') | ((c) == ',') | ((c) == ';') | ((c) == '\\'))

/* Whether no format needs to escape or quote these bytes. */
static inline bool is_plain(const char *bytes, size_t len)
{
	s8 __attribute__((vector_size(16))) chunk, special;
	u64 halves[2];

	if (len < sizeof(chunk)) {
		while (len && !IS_SPECIAL((s8)bytes[len - 1]))
			len--;
		return !len;
	}
	memset(&special, 0, sizeof(special));
	for (size_t offset = 0; offset < len; offset += sizeof(chunk)) {
		memcpy(&chunk, bytes + MIN(offset, len - sizeof(chunk)), sizeof(chunk));
		special |= IS_SPECIAL(chunk);
	}
	memcpy(halves, &special, sizeof(halves));
	return len <= QUOTE_MAX && !(halves[0] | halves[1]);
}

void table_put_mem(struct table *table, const char *bytes, size_t len)
{
	const char *start;
	size_t extra = 0;

	if (!len) {
		table_put_null(table);
		return;
	}
	start = begin_cell(table);
	if (!start)
		return;
	if (is_plain(bytes, len) && !(table->format == FORMAT_CSV && is_formula(bytes, len))) {
		put_json_quote(table);
		table->text.pos = mempcpy(table->text.pos, bytes, len);
		put_json_quote(table);
	} else if (table->format == FORMAT_JSON) {
		quote_json(&table->text, bytes, len);
	} else if (table->format == FORMAT_CSV) {
		quote_csv(&table->text, bytes, len);
	} else {
		quote_terminal(&table->text, bytes, len);
		extra = table->text.pos - start - get_text_width(start, table->text.pos - start);
	}
	end_cell(table, start, extra, true);
}

void table_put_str(struct table *table, const char *str)
{
	table_put_mem(table, str, str && table_is_cell_visible(table) ? strlen(str) : 0);
}

void table_put_u64(struct table *table, u64 value)
{
	const char *start = begin_cell(table);

	if (!start)
		return;
	rt_put_u64(&table->text, value);
	end_cell(table, start, 0, value);
}

void table_put_s64(struct table *table, s64 value)
{
	const char *start = begin_cell(table);

	if (!start)
		return;
	rt_put_s64(&table->text, value);
	end_cell(table, start, 0, true);
}

void table_put_bool(struct table *table, bool value)
{
	static const char *const labels[2][2] = { { "false", "true" }, { "no", "yes" } };
	const char *start = begin_cell(table);

	if (!start)
		return;
	rt_put_str(&table->text, labels[table->format == FORMAT_TEXT][value]);
	end_cell(table, start, 0, true);
}

void table_put_hex(struct table *table, u64 value)
{
	const char *start = begin_cell(table);

	if (!start)
		return;
	put_json_quote(table);
	rt_put_hex(&table->text, value);
	put_json_quote(table);
	end_cell(table, start, 0, true);
}

void table_put_time(struct table *table, u64 ns)
{
	const char *start = begin_cell(table);

	if (!start)
		return;
	put_timestamp(&table->text, ns);
	end_cell(table, start, 0, true);
}

void table_put_date(struct table *table, u64 date)
{
	const char *start;

	if (!date) {
		table_put_null(table);
		return;
	}
	start = begin_cell(table);
	if (!start)
		return;
	put_json_quote(table);
	if (table->format == FORMAT_TEXT)
		put_short_date(&table->text, date);
	else
		put_date(&table->text, date);
	put_json_quote(table);
	end_cell(table, start, 0, true);
}

void table_put_duration(struct table *table, s64 ns)
{
	const char *start;

	if (ns < 0) {
		table_put_null(table);
		return;
	}
	start = begin_cell(table);
	if (!start)
		return;
	if (table->format == FORMAT_TEXT)
		put_duration(&table->text, ns);
	else
		rt_put_u64(&table->text, ns / 1000);
	end_cell(table, start, 0, true);
}
