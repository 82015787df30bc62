// SPDX-License-Identifier: GPL-2.0-only
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "input/tracedat/tracedat.h"

#define MIN_PAGE_SIZE 256
#define MAX_PAGE_SIZE (16 * MIB)
#define MAX_SECTIONS 4096
#define FIRST_WINDOW (4 * MIB)
#define LABEL_SIZE 10
#define SECTION_COMPRESSED 1

enum {
	OPTION_DONE = 0,
	OPTION_DATE = 1,
	OPTION_CPUSTAT = 2,
	OPTION_BUFFER = 3,
	OPTION_UNAME = 5,
	OPTION_OFFSET = 7,
	OPTION_PROCMAPS = 10,
	OPTION_TSC2NSEC = 14,
	OPTION_HEADER_INFO = 16,
	OPTION_EVENT_FORMATS = 18,
	OPTION_CMDLINES = 21,
};

struct header {
	struct tracedat *dat;
	u32 page_size, cpus;
	unsigned int section_count;
	u64 end_offset;		   /* of the last data that the header refers to */
	const char *counter_clock; /* a clock in use that does not count nanoseconds */
};

/* Return up to @size bytes at @offset, which are valid until the next call. */
static struct bytes peek_bytes(struct stream *stream, u64 offset, u64 size)
{
	stream_seek(stream, offset);
	stream_fill(stream, MIN(size, MAX_HEADER_BYTES));
	if (!stream_count_available(stream))
		return (struct bytes){ .at = (const u8 *)"" };
	return (struct bytes){ .at = stream->at,
			       .left = MIN(size, stream_count_available(stream)) };
}

static bool consume_label(struct bytes *input, const char label[LABEL_SIZE])
{
	return input->left >= LABEL_SIZE && !memcmp(input->at, label, LABEL_SIZE) &&
	       consume_bytes(input, LABEL_SIZE);
}

static void check_clock(struct header *header, const char *name, size_t size)
{
	static const char *const counters[] = { "counter", "uptime", "x86-tsc", "ppc-tb" };

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		if (size >= strlen(counters[i]) && !memcmp(name, counters[i], strlen(counters[i])))
			header->counter_clock = counters[i];
}

static bool add_cpu(struct tracedat *dat, struct cpu_data data)
{
	if (data.page_size < MIN_PAGE_SIZE || data.page_size > MAX_PAGE_SIZE)
		return false;
	if (dat->cpu_count == MAX_CPU_BUFFERS)
		return reader_stop(dat->reader, "over the limit of %d CPU buffers",
				   MAX_CPU_BUFFERS);
	if (!data.size)
		return true;
	if (powerof2(dat->cpu_count))
		dat->cpus = xreallocarray(dat->cpus, 2 * dat->cpu_count + 1, sizeof(data));
	data.instance = dat->instance_count;
	dat->cpus[dat->cpu_count++] = data;
	return true;
}

/* A 64-bit size, then lines of "tid name". */
static void read_task_names(struct tracedat *dat, struct bytes data)
{
	u64 size = consume_u64(&data);
	char *text = xstrndup((const char *)data.at, MIN(size, data.left)), *rest = text, *line;

	while ((line = strsep(&rest, "\n"))) {
		u32 tid = strtoul(line, &line, 10);

		if (*line == ' ' && strcmp(line + 1, "<...>") != 0)
			tasks_set_name(&dat->reader->tasks, tid, line + 1, COMM_SIZE);
	}
	free(text);
}

static u64 find_statistic(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* The options that both versions share. */
static void read_common_option(struct tracedat *dat, u16 id, struct bytes data)
{
	struct capture *capture = dat->reader->capture;
	char *text = xstrndup((const char *)data.at, data.left);

	switch (id) {
	case OPTION_DATE:
		capture->epoch_offset = strtoull(text, NULL, 0) * 1000;
		break;
	case OPTION_OFFSET:
		dat->time_offset = strtoll(text, NULL, 0);
		break;
	case OPTION_CPUSTAT:
		dat->dropped_count += find_statistic(text, "dropped events: ");
		dat->overrun_count += find_statistic(text, "\noverrun: ");
		dat->commit_overrun_count += find_statistic(text, "commit overrun: ");
		break;
	case OPTION_PROCMAPS: /* --proc-map needs -F or -P */
		capture->loss_reasons |= 1U << LOSS_TASK_SUBSET;
		break;
	case OPTION_UNAME:
		sscanf(text, "%*s %64s %64s", capture->hostname, capture->kernel);
		break;
	case OPTION_TSC2NSEC:
		dat->tsc_multiplier = consume_u32(&data);
		dat->tsc_shift = consume_u32(&data);
		if (dat->tsc_shift > 32)
			dat->tsc_multiplier = 0;
		break;
	}
	free(text);
}

static bool read_v6_buffer(struct header *header, u64 offset)
{
	struct bytes data = peek_bytes(header->dat->stream, offset, MIB);
	const u8 *clock;
	u64 size;

	if (++header->section_count > MAX_SECTIONS || !consume_label(&data, "flyrecord"))
		return false;
	for (u32 cpu = 0; cpu < header->cpus; cpu++) {
		struct cpu_data pages = { .cpu = cpu, .page_size = header->page_size };

		pages.offset = consume_u64(&data);
		pages.size = consume_u64(&data);
		if (data.overrun || !add_cpu(header->dat, pages))
			return false;
		header->end_offset = MAX(header->end_offset, pages.offset + pages.size);
	}
	header->dat->instance_count++;

	/* All clocks, with the one in use in brackets. */
	size = consume_u64(&data);
	clock = memchr(data.at, '[', MIN(size, data.left));
	if (clock)
		check_clock(header, (const char *)clock + 1, data.at + data.left - (clock + 1));
	return true;
}

/* Returns the offset after the options, or 0 if they are damaged. */
static u64 read_v6_options(struct header *header, u64 offset)
{
	for (;;) {
		struct bytes data =
			peek_bytes(header->dat->stream, offset, sizeof(u16) + sizeof(u32));
		u16 id = consume_u16(&data);
		u32 size = consume_u32(&data);

		if (data.overrun || header->section_count > MAX_SECTIONS)
			return 0;
		if (id == OPTION_DONE)
			return offset + sizeof(u16);
		offset += sizeof(u16) + sizeof(u32);
		data = peek_bytes(header->dat->stream, offset, size);
		offset += size;
		/* The other instances are readable even if this one is truncated. */
		if (id != OPTION_BUFFER)
			read_common_option(header->dat, id, data);
		else if (!read_v6_buffer(header, consume_u64(&data)))
			header->dat->instance_missing = true;
	}
}

/* The formats have no total size, so retry with larger windows.  Returns their end, or 0. */
static u64 read_v6_formats(struct tracedat *dat, u64 offset)
{
	for (u64 window = FIRST_WINDOW; window <= MAX_HEADER_BYTES; window *= 4) {
		struct bytes data = peek_bytes(dat->stream, offset, window);
		size_t size = data.left;

		dat->long_size = formats_read_page_layout(&data);
		formats_skip_ftrace(&data);
		if (formats_read_systems(&dat->reader->formats, &data))
			return offset + size - data.left;
		if (!data.overrun || size < window)
			break;
	}
	return 0;
}

static bool read_v6(struct header *header, u64 offset)
{
	struct stream *stream = header->dat->stream;
	struct bytes data;
	u64 size;

	offset = read_v6_formats(header->dat, offset);
	if (!offset)
		return false;
	for (int table = 0; table < 2; table++) { /* kallsyms, and printk formats */
		data = peek_bytes(stream, offset, sizeof(u32));
		offset += sizeof(u32) + consume_u32(&data);
	}
	data = peek_bytes(stream, offset, sizeof(size));
	size = sizeof(size) + consume_u64(&data);
	read_task_names(header->dat, peek_bytes(stream, offset, size));
	offset += size;

	data = peek_bytes(stream, offset, sizeof(u32) + LABEL_SIZE);
	header->cpus = consume_u32(&data);
	offset += sizeof(u32);
	if (consume_label(&data, "options  "))
		offset = read_v6_options(header, offset + LABEL_SIZE);
	return offset && header->cpus <= MAX_CPUS && read_v6_buffer(header, offset);
}

static bool is_compressed(struct stream *stream, u64 section)
{
	struct bytes data = peek_bytes(stream, section, 2 * sizeof(u16));

	consume_u16(&data); /* ID */
	return consume_u16(&data) & SECTION_COMPRESSED;
}

/* Set @content to the section at @offset.  Returns its buffer, to free; NULL if it is damaged. */
static u8 *load_section(struct header *header, u64 offset, struct bytes *content)
{
	struct tracedat *dat = header->dat;
	bool ok, compressed = is_compressed(dat->stream, offset);
	struct bytes data = peek_bytes(dat->stream, offset, 2 * sizeof(u64));
	size_t capacity = 0;
	u8 *copy = NULL;
	u64 size;

	consume_u64(&data); /* ID, flags and description */
	size = consume_u64(&data);
	offset += 2 * sizeof(u64);
	if (data.overrun || size > MIN(dat->stream->size, MAX_HEADER_BYTES) ||
	    ++header->section_count > MAX_SECTIONS)
		return NULL;
	header->end_offset = MAX(header->end_offset, offset + size);
	*content = (struct bytes){ .left = size };
	if (compressed)
		ok = tracedat_inflate(dat, &offset, &copy, &capacity, &content->left);
	else
		ok = tracedat_reserve_buffer(dat, &copy, &capacity, size) &&
		     stream_copy(dat->stream, offset, copy, size) == size;
	dat->buffered_bytes -= capacity;
	content->at = copy;
	if (ok)
		return copy;
	free(copy);
	return NULL;
}

static bool read_v7_buffer(struct header *header, struct bytes data)
{
	struct cpu_data pages = { .compressed =
					  is_compressed(header->dat->stream, consume_u64(&data)) };
	const char *clock;

	consume_string(&data); /* the instance's name */
	clock = consume_string(&data);
	pages.page_size = consume_u32(&data);
	for (u32 cpus = consume_u32(&data); cpus; cpus--) {
		pages.cpu = consume_u32(&data);
		pages.offset = consume_u64(&data);
		pages.size = consume_u64(&data);
		if (data.overrun || !add_cpu(header->dat, pages))
			return false;
		if (pages.size)
			check_clock(header, clock, strlen(clock));
	}
	header->dat->instance_count++;
	return !data.overrun;
}

static bool read_v7_option(struct header *header, u16 id, struct bytes data)
{
	struct tracedat *dat = header->dat;
	bool ok = true;
	u8 *section;

	if (id == OPTION_BUFFER)
		return ++header->section_count <= MAX_SECTIONS && read_v7_buffer(header, data);
	if (id != OPTION_HEADER_INFO && id != OPTION_EVENT_FORMATS && id != OPTION_CMDLINES) {
		read_common_option(dat, id, data);
		return true;
	}
	section = load_section(header, consume_u64(&data), &data);
	if (!section)
		return false;
	if (id == OPTION_HEADER_INFO)
		dat->long_size = formats_read_page_layout(&data);
	else if (id == OPTION_CMDLINES)
		read_task_names(dat, data);
	else
		ok = formats_read_systems(&dat->reader->formats, &data);
	free(section);
	return ok;
}

/* Each section of options ends with the offset of the next, or 0. */
static bool read_v7_options(struct header *header, u64 *offset)
{
	struct bytes options;
	u8 *section = load_section(header, *offset, &options);
	bool ok = section, done = false;

	while (ok && !done) {
		u16 id = consume_u16(&options);
		struct bytes data = { .left = consume_u32(&options) };

		data.at = consume_bytes(&options, data.left);
		ok = data.at && read_v7_option(header, id, data);
		done = id == OPTION_DONE;
		if (ok && done)
			*offset = consume_u64(&data);
	}
	free(section);
	return ok;
}

static bool read_v7(struct header *header, struct bytes data)
{
	const char *compression = consume_string(&data);
	u64 offset;

	consume_string(&data); /* its version */
	offset = consume_u64(&data);
	if (data.overrun)
		return false;
	if (!strcmp(compression, "zstd"))
		header->dat->compression = ZSTD;
	else if (!strcmp(compression, "zlib"))
		header->dat->compression = ZLIB;
	else if (strcmp(compression, "none") != 0)
		return reader_stop(
			header->dat->reader,
			"compressed with '%.16s'; use `trace-cmd convert --compression none`",
			compression);
	while (offset)
		if (!read_v7_options(header, &offset))
			return false;
	return true;
}

/* Whether another capture follows the last data that the header refers to. */
static bool has_trailing_capture(const struct header *header)
{
	static const char *const markers[] = { TRACING_DATA_MAGIC, "PERFILE2",
					       "# tracer: ", " [00" };
	struct bytes data = peek_bytes(header->dat->stream, header->end_offset, MIB);

	for (size_t i = 0; i < ARRAY_SIZE(markers); i++)
		if (memmem(data.at, data.left, markers[i], strlen(markers[i])))
			return true;
	return false;
}

bool tracedat_read_header(struct tracedat *dat)
{
	struct bytes data = peek_bytes(dat->stream, 0, KIB);
	size_t size = data.left;
	struct header header = { .dat = dat };
	const char *version = formats_read_preamble(dat->reader, &data, &header.page_size);
	bool ok = false;

	/* trace-cmd reads an empty version string as the layout of version 6. */
	if (version && (!*version || !strcmp(version, "6")))
		ok = read_v6(&header, size - data.left);
	else if (version && !strcmp(version, "7"))
		ok = read_v7(&header, data);
	else if (version)
		reader_stop(dat->reader, "a trace.dat of version '%.8s', not 6 or 7", version);

	if (!ok || !dat->long_size || !dat->instance_count)
		return reader_stop(
			dat->reader,
			"cut short at byte %" PRIu64
			", or damaged: its event formats or its index of buffers are missing, so nothing can be decoded",
			dat->stream->size);
	if (header.counter_clock && !dat->tsc_multiplier)
		return reader_stop(
			dat->reader,
			"its clock, %s, does not count nanoseconds; record with `trace-cmd record -C mono`",
			header.counter_clock);
	dat->has_trailing_capture = has_trailing_capture(&header);
	return true;
}
