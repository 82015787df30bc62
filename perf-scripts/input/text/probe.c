// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "input/text/line.h"
#include "input/text/line_reader.h"
#include "input/text/probe.h"
#include "util/hash.h"
#include "util/scan.h"

#define MAX_HOSTNAME_LENGTH 64
#define PROBE_LINE_COUNT 64

struct host_text {
	struct hash_node node;
	struct host_text *next; /* in order of first appearance */
	struct extent extent;
	u64 written_size;
	char name[MAX_HOSTNAME_LENGTH + 1];
};

struct splitter {
	struct spill *spill;
	struct hash hosts;
	struct host_text *first_host, **last_link;
	char *launcher_error;
	struct raw_line line;
};

static bool is_trace_line(const char *text, const struct raw_line *raw)
{
	struct line line;

	parse_line(text, raw->text + raw->length - text, &line);
	return line.type == LINE_HEADER || line.type == LINE_MALFORMED || line.kind;
}

bool contains_trace_text(struct stream *stream)
{
	struct raw_line *raw = xcalloc(1, sizeof(*raw));
	struct line_reader lines;
	bool found = false;

	line_reader_init(&lines, stream);
	while (!found && line_reader_read(&lines, raw))
		found = is_trace_line(raw->text, raw);
	free(raw);
	return found;
}

/* Return the text after the prefix of @text and set @name; or NULL.  srun pads its task number. */
static const char *parse_host_prefix(const char *text, struct substring *name)
{
	name->start = text + strspn(text, " ");
	name->end = name->start + strspn(name->start, name->start > text ? DIGITS : WORD ".-");
	if (name->end == name->start || name->end - name->start > MAX_HOSTNAME_LENGTH ||
	    name->end[0] != ':' || (name->end[1] && name->end[1] != ' '))
		return NULL;
	return name->end + 1 + !!name->end[1];
}

bool has_host_prefixes(struct stream *stream)
{
	struct stream buffered = { .at = stream->at, .end = stream->end, .ended = true };
	struct raw_line *raw = xcalloc(1, sizeof(*raw));
	unsigned int prefixed_count = 0, ascending_count = 0;
	unsigned long previous_number = 0;
	struct line_reader lines;

	line_reader_init(&lines, &buffered);
	while (prefixed_count < PROBE_LINE_COUNT && line_reader_read(&lines, raw)) {
		struct substring name;
		const char *rest = parse_host_prefix(raw->text, &name);
		struct line line;

		if (rest && is_trace_line(rest, raw)) {
			unsigned long number = strtoul(name.start, NULL, 10);

			prefixed_count++;
			ascending_count += number > previous_number &&
					   name.start + strspn(name.start, DIGITS) == name.end;
			previous_number = number;
			continue;
		}
		/* trace-cmd also prefixes an instance's lines, but not its first line, "cpus=". */
		parse_line(raw->text, raw->length, &line);
		if (!rest && (line.type == LINE_HEADER || line.has_origin)) {
			prefixed_count = 0;
			break;
		}
	}
	free(raw);
	/* Numbers that always ascend are the line numbers of grep -n. */
	return prefixed_count && (prefixed_count == 1 || ascending_count < prefixed_count);
}

static struct host_text *find_or_add_host(struct splitter *splitter, struct substring name)
{
	size_t length = name.end - name.start;
	u64 key = hash_bytes(0, name.start, length);
	struct host_text *host;

	for (struct hash_node *node = hash_find(&splitter->hosts, key); node;
	     node = hash_find_older(node)) {
		host = hash_entry(node, struct host_text, node);
		if (!strncmp(host->name, name.start, length) && !host->name[length])
			return host;
	}
	if (splitter->hosts.count == MAX_CAPTURES)
		die("over the limit of %d host prefixes", MAX_CAPTURES);
	host = xcalloc(1, sizeof(*host));
	memcpy(host->name, name.start, length);
	hash_add(&splitter->hosts, &host->node, key);
	*splitter->last_link = host;
	splitter->last_link = &host->next;
	return host;
}

/* Whether @text is a message of the parallel shell itself.  Saves the first about a failure. */
static bool check_launcher_message(struct splitter *splitter, const char *text)
{
	const char *rest = text;

	if (!skip_prefix(&rest, "clush: ") && !skip_prefix(&rest, "pdsh@") &&
	    !skip_prefix(&rest, "srun: "))
		return false;
	if (!splitter->launcher_error &&
	    (strstr(rest, "exit") || strstr(rest, "error") || strstr(rest, "timeout")))
		splitter->launcher_error = xasprintf("a host's trace may be missing: %.200s", text);
	return true;
}

/* A host name is not capitalized like "Subject" or "To". */
static bool is_mail_header(struct substring name)
{
	return *name.start >= 'A' && *name.start <= 'Z' && name.start[1] >= 'a' &&
	       name.start + strcspn(name.start, DIGITS ":") == name.end;
}

/* Add up each host's size or, if @writes, copy its lines to its extent. */
static void distribute_lines(struct splitter *splitter, struct stream *stream, bool writes)
{
	struct raw_line *raw = &splitter->line;
	struct host_text *host = NULL;
	struct line_reader lines;

	stream_seek(stream, 0);
	line_reader_init(&lines, stream);
	while (line_reader_read(&lines, raw)) {
		struct substring name;
		const char *rest = parse_host_prefix(raw->text, &name);
		size_t size;

		if (check_launcher_message(splitter, raw->text))
			continue;
		/* A wrapped line continues the previous host's, and may start with "event: ". */
		if (rest && !rt_find_kind(name.start, name.end - name.start) &&
		    (!is_mail_header(name) || is_trace_line(rest, raw) ||
		     hash_find(&splitter->hosts, hash_bytes(0, name.start, name.end - name.start))))
			host = find_or_add_host(splitter, name);
		else
			rest = raw->text;
		if (!host)
			continue;
		raw->text[raw->length] = '\n';
		size = raw->text + raw->length + !raw->unterminated - rest;
		if (!writes) {
			host->extent.size += size;
		} else if (host->written_size + size <= host->extent.size) {
			spill_write(splitter->spill, host->extent.offset + host->written_size, rest,
				    size);
			host->written_size += size;
		}
	}
	if (writes && (lines.too_long || stream->error))
		spill_set_error(splitter->spill, "line %llu is too long or cannot be read",
				(unsigned long long)lines.line_count);
}

void split_by_host(struct stream *stream, struct spill *spill, member_handler *handle_host,
		   void *ctx)
{
	struct splitter *splitter = xcalloc(1, sizeof(*splitter));
	char *error;

	splitter->spill = spill;
	splitter->last_link = &splitter->first_host;
	distribute_lines(splitter, stream, false);
	for (struct host_text *host = splitter->first_host; host; host = host->next)
		host->extent = spill_begin_extent(spill, host->extent.size);
	distribute_lines(splitter, stream, true);

	error = *spill->error ? xasprintf("%s", spill->error) : NULL;
	for (struct host_text *host = splitter->first_host; host; host = host->next)
		handle_host(ctx, host->name, &host->extent, error);
	if (splitter->launcher_error)
		handle_host(ctx, NULL, NULL, splitter->launcher_error);
	hash_clear(&splitter->hosts, free);
	free(splitter->launcher_error);
	free(splitter);
	free(error);
}
