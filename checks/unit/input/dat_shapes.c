// SPDX-License-Identifier: GPL-2.0-only
/* Writes a small trace.dat with every kind of ring buffer entry, for a little-endian machine. */
#include <zlib.h>
#include <zstd.h>

#include "shapes.h"

#define CPUS 3
#define EVENTS_PER_PAGE 8

static struct buffer file, cpus[CPUS];

static void put_entry(FILE *to, u32 type, u32 delta)
{
	PUT(to, u32, delta << 5 | type);
}

static void put_event(FILE *to, u32 number, u64 *clock)
{
	u64 delta = get_event_time(number) - *clock;

	*clock = get_event_time(number);
	switch (random() % 4) {
	case 0: /* a time extension */
		put_entry(to, 30, delta % (1 << 27));
		PUT(to, u32, delta >> 27);
		delta = 0;
		break;
	case 1: /* an absolute time */
		put_entry(to, 31, *clock % (1 << 27));
		PUT(to, u32, *clock >> 27);
		delta = 0;
		break;
	case 2: /* an event that a filter discarded */
		put_entry(to, 29, 1);
		PUT(to, u32, 8, 0);
		delta--;
		break;
	}
	if (random() % 2) {
		put_entry(to, 4, delta);
	} else {
		put_entry(to, 0, delta);
		PUT(to, u32, 20);
	}
	PUT(to, u32, EVENT_TYPE, 42, number, number);
}

/* A CPU has every third event.  Returns the number of the next page's first. */
static u32 put_page(FILE *to, u32 number, u32 last)
{
	u32 flags = has_shape("loss") && number == 1 + CPUS * EVENTS_PER_PAGE ? 3U << 30 : 0;
	u64 first = get_event_time(number) - 10, clock = first;
	struct buffer events;

	start_capture(&events);
	for (int i = 0; i < EVENTS_PER_PAGE && number <= last; i++, number += CPUS)
		put_event(events.file, number, &clock);
	fclose(events.file);
	PUT(to, u64, first);
	PUT(to, u32, events.size | flags);
	if (!has_shape("32-bit"))
		PUT(to, u32, 0);
	fwrite(events.data, events.size, 1, to);
	PUT(to, u64, 5); /* missed, if the flags say so */
	while (ftell(to) % PAGE_BYTES)
		fputc(0, to);
	free(events.data);
	return number;
}

static bool is_compressed(void)
{
	return has_shape("zstd") || has_shape("zlib");
}

static void put_block(FILE *to, struct buffer *block)
{
	uLongf size = 2 * block->size + KIB;
	u8 *packed = malloc(size);

	if (has_shape("zlib"))
		compress(packed, &size, (u8 *)block->data, block->size);
	else
		size = ZSTD_compress(packed, size, block->data, block->size, 1);
	if (is_compressed()) {
		PUT(to, u32, size, has_shape("bomb") ? UINT32_MAX : block->size);
		fwrite(packed, size, 1, to);
	} else {
		fwrite(block->data, block->size, 1, to);
	}
	free(packed);
	free(block->data);
}

static u64 end_section(struct buffer *content)
{
	u64 offset = ftell(file.file);

	fclose(content->file);
	PUT(file.file, u16, 0, is_compressed(), 0, 0);
	PUT(file.file, u64, is_compressed() ? 0 : content->size);
	put_block(file.file, content);
	return offset;
}

static void put_option(FILE *to, u16 id, const void *data, u32 size)
{
	PUT(to, u16, id);
	PUT(to, u32, size);
	fwrite(data, size, 1, to);
}

static void put_facts(FILE *to)
{
	static const char uname[] = "Linux node1 7.3.0 x86_64", stats[] = "dropped events: 9\n";
	static const char overrun[] = "CPU: 0\noverrun: 4\ncommit overrun: 0\n";
	static const char commit_overrun[] = "CPU: 0\noverrun: 0\ncommit overrun: 2\n";
	static const u32 half[4] = { 1 << 9, 10 };

	put_option(to, 5, uname, sizeof(uname));
	if (has_shape("dropped"))
		put_option(to, 2, stats, sizeof(stats));
	if (has_shape("overrun"))
		put_option(to, 2, overrun, sizeof(overrun));
	if (has_shape("commit-overrun"))
		put_option(to, 2, commit_overrun, sizeof(commit_overrun));
	if (has_shape("tsc2nsec"))
		put_option(to, 14, half, sizeof(half));
}

static void write_v6(FILE *to)
{
	const char *clocks = has_shape("tsc") ? "local [x86-tsc]" : "[local] x86-tsc";
	u64 offset;

	put_start(to, has_shape("no-version") ? "" : "6");
	put_page_layout(to);
	PUT(to, u32, 0);
	put_systems(to);
	PUT(to, u32, 0, 0);
	put_file(to, "42 cmfault\n");
	PUT(to, u32, CPUS);
	put_string(to, "options  ");
	put_facts(to);
	PUT(to, u16, 0);
	put_string(to, "flyrecord");
	offset = ftell(to) + (2 * CPUS + 1) * sizeof(u64) + strlen(clocks);
	for (int cpu = 0; cpu < CPUS; offset += cpus[cpu++].size)
		PUT(to, u64, offset, cpus[cpu].size);
	put_file(to, clocks);
	for (int cpu = 0; cpu < CPUS; cpu++)
		put_block(to, &cpus[cpu]);
}

/* Returns where in the file the offset of the options goes, and that offset. */
static long write_v7(FILE *to, u64 *options_at)
{
	struct buffer options, section, buffer;
	long hole;

	put_start(to, "7");
	put_string(to, has_shape("zstd") ? "zstd" : has_shape("zlib") ? "zlib" : "none");
	put_string(to, "");
	hole = ftell(to);
	PUT(to, u64, 0);

	put_facts(start_capture(&options));
	put_page_layout(start_capture(&section));
	put_option(options.file, 16, &(u64){ end_section(&section) }, sizeof(u64));
	put_systems(start_capture(&section));
	put_option(options.file, 18, &(u64){ end_section(&section) }, sizeof(u64));
	put_file(start_capture(&section), "42 cmfault\n");
	put_option(options.file, 21, &(u64){ end_section(&section) }, sizeof(u64));

	start_capture(&section);
	start_capture(&buffer);
	PUT(buffer.file, u64, end_section(&section));
	put_string(buffer.file, "");
	put_string(buffer.file, has_shape("tsc") ? "x86-tsc" : "local");
	PUT(buffer.file, u32, PAGE_BYTES, CPUS);
	for (int cpu = 0; cpu < CPUS; cpu++) {
		PUT(buffer.file, u32, cpu);
		PUT(buffer.file, u64, ftell(to), cpus[cpu].size);
		if (is_compressed())
			PUT(to, u32, 1);
		put_block(to, &cpus[cpu]);
	}
	fclose(buffer.file);
	put_option(options.file, 3, buffer.data, buffer.size);
	free(buffer.data);
	put_option(options.file, 0, &(u64){ 0 }, sizeof(u64));
	*options_at = end_section(&options);
	return hole;
}

int main(int argc, char **argv)
{
	u32 events = parse_arguments(argc, argv);
	u64 options_at;
	long hole = 0;

	for (u32 cpu = 0; cpu < CPUS; cpu++) {
		start_capture(&cpus[cpu]);
		for (u32 number = cpu + 1; number <= events;)
			number = put_page(cpus[cpu].file, number, events);
		fclose(cpus[cpu].file);
	}
	if (has_shape("v6"))
		write_v6(start_capture(&file));
	else
		hole = write_v7(start_capture(&file), &options_at);
	fclose(file.file);
	if (hole)
		memcpy(file.data + hole, &options_at, sizeof(options_at));
	fwrite(file.data, file.size, 1, stdout);
	return !!fflush(stdout);
}
