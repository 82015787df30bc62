// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>

#include <event-parse.h>

#include "input/reader.h"
#include "util/scan.h"

/* libtraceevent's tokenizer keeps its state in global variables. */
static pthread_mutex_t parser_lock = PTHREAD_MUTEX_INITIALIZER;

static u16 find_result_offset(struct tep_event *event, enum rt_kind kind)
{
	const char *name = rt_schemas[kind]->result_field;
	const struct tep_format_field *field = name ? tep_find_field(event, name) : NULL;

	return field && field->size == sizeof(u32) ? field->offset : 0;
}

static void formats_add(struct formats *formats, struct tep_event *event, const char *print_fmt)
{
	enum rt_kind kind = rt_find_kind(event->name, strlen(event->name));
	size_t id = event->id;
	struct rt_decoder *decoder;

	if (!kind || id > UINT16_MAX)
		return;
	decoder = rt_bind(event, print_fmt, false);
	if (!decoder && errno == ENOENT)
		return;
	if (id >= formats->count) {
		size_t count = 2 * id + 1;

		formats->by_id = xreallocarray(formats->by_id, count, sizeof(*formats->by_id));
		memset(formats->by_id + formats->count, 0,
		       (count - formats->count) * sizeof(*formats->by_id));
		formats->count = count;
	}
	free(formats->by_id[id].decoder);
	formats->by_id[id] =
		(struct event_format){ kind, find_result_offset(event, kind), decoder };
}

void formats_free(struct formats *formats)
{
	for (size_t id = 0; id < formats->count; id++)
		free(formats->by_id[id].decoder);
	free(formats->by_id);
}

static bool is_rdma_format(const char *text, size_t size)
{
	static const char label[] = "name: ";
	const char *name = text + strlen(label);
	const char *end = memchr(text, '\n', size);

	return end && end > name && !memcmp(text, label, strlen(label)) &&
	       rt_find_kind(name, end - name);
}

/* @label, then at least one of @chars. */
static bool skip_value(const char **cursor, const char *label, const char *chars)
{
	size_t length = skip_prefix(cursor, label) ? strspn(*cursor, chars) : 0;

	*cursor += length;
	return length;
}

/* "type name", "type name[size]", or "__data_loc type[] name" */
static bool skip_declaration(const char **cursor)
{
	bool dynamic = skip_prefix(cursor, "__data_loc ");
	bool named = false;

	if (!skip_value(cursor, "", WORD))
		return false;
	while (**cursor == ' ') {
		named = (*cursor)[1] != '*';
		if (!skip_value(cursor, " ", named ? WORD : "*"))
			return false;
	}
	if (dynamic)
		return skip_value(cursor, "[] ", WORD);
	/* A kprobe's array has no length. */
	return named && (**cursor != '[' || skip_prefix(cursor, "[]") ||
			 (skip_value(cursor, "[", WORD " ()") && skip_prefix(cursor, "]")));
}

/* libtraceevent leaks memory or crashes on a format that no kernel would write. */
static bool is_well_formed(const char *cursor)
{
	/* Its tokenizer expands three such macros of mac80211, wherever they stand. */
	if (strstr(cursor, "_PR_FMT"))
		return false;
	if (!skip_value(&cursor, "name: ", WORD) || !skip_value(&cursor, "\nID: ", DIGITS) ||
	    !skip_prefix(&cursor, "\nformat:\n"))
		return false;
	for (int group = 0; group < 2; group++) { /* the common fields, then the event's own */
		while (!skip_prefix(&cursor, "\n"))
			if (!skip_prefix(&cursor, "\tfield:") || !skip_declaration(&cursor) ||
			    !skip_value(&cursor, ";\toffset:", DIGITS) ||
			    !skip_value(&cursor, ";\tsize:", DIGITS) ||
			    !skip_value(&cursor, ";\tsigned:", DIGITS) ||
			    !skip_prefix(&cursor, ";\n"))
				return false;
	}
	return skip_prefix(&cursor, "print fmt:");
}

/*
 * libtraceevent gets the fields only.  Its parser for print formats takes most of
 * the time of a small capture, and is not safe on a damaged one.
 */
bool formats_parse(struct formats *formats, struct tep_handle *tep, const char *system,
		   const char *text, size_t size)
{
	static const char label[] = "\nprint fmt:", empty_format[] = " \"\"\n";
	const char *print_fmt = memmem(text, size, label, strlen(label));
	struct tep_event *event = NULL;
	char *fields, *rest;
	size_t length;

	if (!print_fmt || size > MAX_FORMAT_BYTES)
		return false;
	length = print_fmt + strlen(label) - text;
	fields = xcalloc(1, length + sizeof(empty_format));
	memcpy(mempcpy(fields, text, length), empty_format, sizeof(empty_format));
	rest = xstrndup(text + length, size - length);
	pthread_mutex_lock(&parser_lock);
	tep_set_loglevel(TEP_LOG_NONE);
	if (!is_well_formed(fields) ||
	    tep_parse_format(tep, &event, fields, strlen(fields), system))
		event = NULL;
	pthread_mutex_unlock(&parser_lock);
	if (event)
		formats_add(formats, event, rest);
	free(fields);
	free(rest);
	return event;
}

static const char *consume_file(struct bytes *data, size_t *size)
{
	u64 length = consume_u64(data);

	*size = length;
	return (const char *)consume_bytes(data, length);
}

static bool read_systems(struct formats *formats, struct tep_handle *tep, struct bytes *data)
{
	unsigned int parsed = 0;

	for (u32 systems = consume_u32(data); systems && !data->overrun; systems--) {
		const char *system = consume_string(data);

		for (u32 events = consume_u32(data); events && !data->overrun; events--) {
			size_t size;
			const char *text = consume_file(data, &size);

			if (!text || !is_rdma_format(text, size))
				continue;
			if (++parsed > MAX_FORMATS ||
			    !formats_parse(formats, tep, system, text, size))
				return false;
		}
	}
	return !data->overrun;
}

bool formats_read_systems(struct formats *formats, struct bytes *data)
{
	struct tep_handle *tep = tep_alloc();
	bool ok;

	if (!tep)
		die("out of memory");
	ok = read_systems(formats, tep, data);
	tep_free(tep);
	return ok;
}

const char *formats_read_preamble(struct reader *reader, struct bytes *data, u32 *page_size)
{
	const u8 *magic = consume_bytes(data, strlen(TRACING_DATA_MAGIC));
	const char *version = consume_string(data);
	const u8 *machine =
		consume_bytes(data, 2); /* big endian, and the size of user space's long */

	*page_size = consume_u32(data);
	if (!magic || !machine ||
	    memcmp(magic, TRACING_DATA_MAGIC, strlen(TRACING_DATA_MAGIC)) != 0)
		return NULL;
	if (!!machine[0] == tep_is_bigendian())
		return version;
	reader_stop_byte_order(reader);
	return NULL;
}

unsigned int formats_read_page_layout(struct bytes *data)
{
	static const char narrow_commit[] = " commit;\toffset:8;\tsize:4;";
	size_t size, unused;
	const char *page;

	consume_string(data);
	page = consume_file(data, &size);
	consume_string(data);
	consume_file(data, &unused); /* the header of an event, which has never changed */
	if (!page)
		return 0;
	return memmem(page, size, narrow_commit, strlen(narrow_commit)) ? sizeof(u32) : sizeof(u64);
}

void formats_skip_ftrace(struct bytes *data)
{
	size_t size;

	for (u32 count = consume_u32(data); count && !data->overrun; count--)
		consume_file(data, &size);
}

bool formats_read(struct reader *reader, struct bytes data)
{
	u32 page_size;

	if (formats_read_preamble(reader, &data, &page_size)) {
		formats_read_page_layout(&data);
		formats_skip_ftrace(&data);
		if (formats_read_systems(&reader->formats, &data))
			return true;
	}
	return reader_stop(reader, "the event formats are damaged");
}
