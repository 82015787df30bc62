// SPDX-License-Identifier: GPL-2.0-only
/*
 * replicate FILE FIRST COUNT [DEVICE]: a perf.data whose samples are COUNT copies of those of
 * FILE, one after another in time.  Copy N has its own communication IDs and QPNs, from N = FIRST on.
 * With DEVICE, only the samples that name it are kept.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "input/perf/layout.h"

#define ID_FIELDS 4

static const char *const id_fields[ID_FIELDS] = { " local_id;\toffset:", " remote_id;\toffset:",
						  " qpn;\toffset:", " dest_qpn;\toffset:" };
static u16 id_offsets[UINT16_MAX + 1][ID_FIELDS];
static bool is_recorder_event[UINT16_MAX + 1];
static struct perf_layouts layouts;
static const char *device;

static u8 *map_file(const char *path, size_t *size)
{
	int fd = open(path, O_RDONLY);
	struct stat st;
	u8 *file;

	if (fd < 0 || fstat(fd, &st))
		err(2, "%s", path);
	file = mmap(NULL, st.st_size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
	if (file == MAP_FAILED)
		err(2, "%s", path);
	*size = st.st_size;
	return file;
}

static void read_attrs(const u8 *file, const struct perf_file_header *header)
{
	for (u64 offset = 0; offset < header->attrs.size; offset += header->attr_size) {
		const u8 *attr = file + header->attrs.offset + offset;
		const u8 *ids = attr + header->attr_size - sizeof(struct perf_section);

		perf_layouts_add(
			&layouts, (struct bytes){ .at = attr, .left = ids - attr },
			(struct bytes){ .at = file + load_u64(ids), .left = load_u64(ids + 8) });
	}
}

static void find_id_fields(const char *text, const char *end)
{
	while ((text = memmem(text, end - text, "\nID: ", 5))) {
		const char *format_end = strstr(text, "print fmt");
		u16 id = strtoul(text + 5, NULL, 10);
		const char *name = text;

		while (name[-1] != ' ')
			name--;
		is_recorder_event[id] = !strncmp(name, "rdmatrace_", strlen("rdmatrace_"));
		for (int i = 0; i < ID_FIELDS; i++) {
			const char *field =
				memmem(text, format_end - text, id_fields[i], strlen(id_fields[i]));

			if (field)
				id_offsets[id][i] = strtoul(field + strlen(id_fields[i]), NULL, 10);
		}
		text = format_end;
	}
}

static void write_sample(const u8 *sample, u64 delay, u32 copy)
{
	size_t size = perf_get_record_size(sample);
	const struct perf_layout *layout = perf_find_sample_layout(&layouts, sample, size);
	u64 time = load_u64(sample + layout->time_offset) + delay;
	static u8 buffer[UINT16_MAX];
	u8 *raw = buffer + layout->fixed_size + sizeof(u32);

	memcpy(buffer, sample, size);
	memcpy(buffer + layout->time_offset, &time, sizeof(time));
	for (int i = 0; i < ID_FIELDS; i++) {
		u16 offset = id_offsets[load_u16(raw)][i];
		u32 id = load_u32(raw + offset) ^ (copy * 2654435761U);

		if (offset && load_u32(raw + offset))
			memcpy(raw + offset, &id, sizeof(id));
	}
	fwrite(buffer, size, 1, stdout);
}

static bool is_repeated(const u8 *record)
{
	return perf_get_record_type(record) == PERF_RECORD_SAMPLE ||
	       perf_get_record_type(record) == PERF_RECORD_FINISHED_ROUND;
}

static bool is_selected(const u8 *record)
{
	size_t size = perf_get_record_size(record);

	if (!device || perf_get_record_type(record) != PERF_RECORD_SAMPLE ||
	    memmem(record, size, device, strlen(device) + 1))
		return true;
	/* The end marker names no device. */
	record += perf_find_sample_layout(&layouts, record, size)->fixed_size + sizeof(u32);
	return is_recorder_event[load_u16(record)];
}

/* Reads the records that describe the events, and returns the first one after them. */
static u8 *read_pipe_header(u8 *cursor)
{
	for (cursor += sizeof(struct perf_pipe_header);; cursor += perf_get_record_size(cursor)) {
		struct bytes body = perf_get_record_body(cursor), attr = body;

		if (perf_get_record_type(cursor) == PERF_RECORD_HEADER_ATTR) {
			attr.left = load_u32(body.at + offsetof(struct perf_event_attr, size));
			consume_bytes(&body, attr.left);
			perf_layouts_add(&layouts, attr, body);
		} else if (perf_get_record_type(cursor) == PERF_RECORD_HEADER_TRACING_DATA) {
			cursor += perf_get_record_size(cursor);
			find_id_fields((char *)cursor, (char *)cursor + load_u32(body.at));
			return cursor + load_u32(body.at);
		}
	}
}

/* Grow the data section by @added bytes, and adjust the offsets of the feature @sections. */
static void extend_data_section(struct perf_file_header *header, u8 *sections, u64 added)
{
	header->data.size += added;
	for (int i = 0; i < __builtin_popcountll(header->features[0]); i++) {
		u8 *entry = sections + i * sizeof(struct perf_section);

		memcpy(entry, &(u64){ load_u64(entry) + added }, sizeof(u64));
	}
}

int main(int argc, char **argv)
{
	u64 earliest = UINT64_MAX, latest = 0, added = 0;
	struct perf_file_header *header;
	u8 *file, *data, *end, *cursor;
	u32 first, count;
	size_t size;
	bool pipe;

	if (argc != 4 && argc != 5)
		errx(2, "usage: replicate FILE FIRST COUNT [DEVICE]");
	device = argv[4];
	file = map_file(argv[1], &size);
	first = strtoul(argv[2], NULL, 10);
	count = strtoul(argv[3], NULL, 10);
	header = (struct perf_file_header *)file;
	pipe = header->start.size == sizeof(header->start);
	if (pipe) {
		data = read_pipe_header(file);
		end = file + size;
	} else {
		data = file + header->data.offset;
		end = data + header->data.size;
		read_attrs(file, header);
		find_id_fields((char *)end, (char *)file + size);
	}

	for (cursor = data; cursor < end; cursor += perf_get_record_size(cursor)) {
		if (is_repeated(cursor))
			added += ((is_selected(cursor) ? count : 0) - 1ULL) *
				 perf_get_record_size(cursor);
		if (perf_get_record_type(cursor) == PERF_RECORD_SAMPLE) {
			u64 time = load_u64(cursor + layouts.all[0]->time_offset);

			earliest = MIN(earliest, time);
			latest = MAX(latest, time);
		}
	}
	if (!pipe)
		extend_data_section(header, end, added);

	fwrite(file, data - file, 1, stdout);
	for (u32 copy = 0; copy < count; copy++)
		for (cursor = data; cursor < end; cursor += perf_get_record_size(cursor)) {
			if (perf_get_record_type(cursor) != PERF_RECORD_SAMPLE) {
				if (!copy || is_repeated(cursor))
					fwrite(cursor, perf_get_record_size(cursor), 1, stdout);
			} else if (is_selected(cursor)) {
				write_sample(cursor, copy * (latest - earliest + NSEC_PER_MSEC),
					     first + copy);
			}
		}
	fwrite(end, file + size - end, 1, stdout);
	if (fflush(stdout) || ferror(stdout))
		err(2, "standard output");
	return 0;
}
