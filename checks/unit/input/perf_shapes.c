// SPDX-License-Identifier: GPL-2.0-only
/*
 * Writes a perf.data that no test guest could produce: many CPUs, unusual layouts, or damage.
 */
#include <zstd.h>

#include "input/perf/format.h"
#include "shapes.h"

#define OUR_ID 7
#define OTHER_ID 8
#define CPUS_MAX 256

static FILE *out; /* the records */
static u64 sample_type;
static ZSTD_CCtx *zstd;

static void put_header(FILE *to, u32 type, size_t body)
{
	PUT(to, struct perf_event_header, { type, 0, PERF_HEADER_SIZE + body });
}

static void end_record(FILE *to, u32 type, struct buffer *body)
{
	fclose(body->file);
	put_header(to, type, body->size);
	fwrite(body->data, body->size, 1, to);
	free(body->data);
}

static struct perf_event_attr make_attr(u64 id)
{
	bool is_rdma = id == OUR_ID && !has_shape("not-rdma");

	return (struct perf_event_attr){
		.type = is_rdma ? PERF_TYPE_TRACEPOINT : PERF_TYPE_HARDWARE,
		.size = sizeof(struct perf_event_attr),
		.config = EVENT_TYPE,
		.sample_period = has_shape("period") ? 3 : 1,
		.freq = has_shape("frequency"),
		.exclude_kernel = has_shape("user-only"),
		.write_backward = has_shape("overwrite"),
		.sample_type =
			id == OUR_ID ? sample_type : PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME,
		.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | PERF_FORMAT_TOTAL_TIME_ENABLED,
		.sample_id_all = 1,
	};
}

static void write_pipe(const struct buffer *formats, const struct buffer *records)
{
	PUT(stdout, u64, has_shape("swapped") ? __builtin_bswap64(PERF_MAGIC) : PERF_MAGIC, 16);
	for (u64 id = OUR_ID; id <= OTHER_ID; id++) {
		put_header(stdout, PERF_RECORD_HEADER_ATTR,
			   sizeof(struct perf_event_attr) + sizeof(id));
		PUT(stdout, struct perf_event_attr, make_attr(id));
		PUT(stdout, u64, id);
	}
	put_header(stdout, PERF_RECORD_HEADER_TRACING_DATA, 2 * sizeof(u32));
	PUT(stdout, u32, has_shape("huge-formats") ? 0x7fffffff : formats->size, 0);
	fwrite(formats->data, formats->size, 1, stdout);
	fwrite(records->data, records->size, 1, stdout);
}

static void write_file(const struct buffer *formats, const struct buffer *records)
{
	static const char host[] = "node1";
	const u64 ids = sizeof(struct perf_file_header), attrs = ids + 2 * sizeof(u64);
	const u64 attr_size = sizeof(struct perf_event_attr) + sizeof(struct perf_section);
	const u64 data = attrs + 2 * attr_size;
	const u64 sections = data + records->size + 2 * sizeof(struct perf_section);
	struct perf_file_header header = {
		.start = { PERF_MAGIC, sizeof(header) },
		.attr_size = attr_size,
		.attrs = { attrs, 2 * attr_size },
		.data = { data, has_shape("killed") ? 0 : records->size },
		.features = { 1 << PERF_FEATURE_TRACING_DATA |
			      1 << (has_shape("threads") ? PERF_FEATURE_DIR_FORMAT
							 : PERF_FEATURE_HOSTNAME) },
	};

	fwrite(&header, sizeof(header), 1, stdout);
	PUT(stdout, u64, OUR_ID, OTHER_ID);
	for (u64 id = OUR_ID; id <= OTHER_ID; id++) {
		PUT(stdout, struct perf_event_attr, make_attr(id));
		PUT(stdout, u64, ids + (id - OUR_ID) * sizeof(id), sizeof(id));
	}
	fwrite(records->data, records->size, 1, stdout);
	PUT(stdout, u64, sections, formats->size, sections + formats->size, 4 + sizeof(host));
	fwrite(formats->data, formats->size, 1, stdout);
	PUT(stdout, u32, sizeof(host));
	fwrite(host, sizeof(host), 1, stdout);
}

static void put_sample(FILE *ring, u32 number, u32 cpu)
{
	bool rich = sample_type & PERF_SAMPLE_READ;
	u32 frames = random() % 4;

	put_header(ring, PERF_RECORD_SAMPLE, 56 + (rich ? 8 * (9 + frames) : 0));
	PUT(ring, u64, OUR_ID);
	PUT(ring, u32, 42, 42);
	PUT(ring, u64, get_event_time(number));
	PUT(ring, u32, cpu, 0);
	if (rich) {
		PUT(ring, u64, 1, /* period */ 2, 9, 9, 9, 9, 9, /* a group of two */ frames);
		while (frames--)
			PUT(ring, u64, 0xffff);
	}
	PUT(ring, u32, rich ? 28 : 20);
	PUT(ring, u16, EVENT_TYPE, 0);
	PUT(ring, u32, 42, number, number, 0);
	if (rich)
		PUT(ring, u64, 0);
}

static void put_loss(FILE *ring, u32 number, u32 cpu)
{
	put_header(ring, PERF_RECORD_LOST, 48);
	PUT(ring, u64, OUR_ID, 5, 0, get_event_time(number));
	PUT(ring, u32, cpu, 0);
	PUT(ring, u64, OUR_ID);
}

/* Cut at random places, as perf's own records are cut at 64 KiB. */
static void put_compressed(const void *data, size_t size)
{
	ZSTD_inBuffer in = { data, size, 0 };

	for (size_t pending = 1; pending;) {
		char compressed[4096];
		ZSTD_outBuffer output = { compressed, 1 + random() % sizeof(compressed), 0 };
		struct buffer body;
		FILE *to = start_capture(&body);

		pending = ZSTD_compressStream2(zstd, &output, &in, ZSTD_e_flush);
		if (has_shape("zstd2"))
			PUT(to, u64, output.pos);
		fwrite(compressed, output.pos, 1, to);
		while (has_shape("zstd2") && ftell(to) % 8)
			fputc(0, to);
		end_record(out,
			   has_shape("zstd2") ? PERF_RECORD_COMPRESSED2 : PERF_RECORD_COMPRESSED,
			   &body);
	}
}

static void drain_ring(struct buffer *ring)
{
	fclose(ring->file);
	if (zstd)
		put_compressed(ring->data, ring->size);
	else
		fwrite(ring->data, ring->size, 1, out);
	free(ring->data);
	start_capture(ring);
}

/* The rings are emptied one by one while events keep coming, as under perf. */
static void put_events(u32 events)
{
	static struct buffer rings[CPUS_MAX];
	u32 cpus = has_shape("two-cpus") || has_shape("loss") ? 2 : 1 + random() % CPUS_MAX;
	u32 drain_interval = 1 + random() % 40, next = 0;
	bool loss = has_shape("loss"), noise = has_shape("noise"), rounds = !has_shape("no-rounds");

	for (u32 cpu = 0; cpu < cpus; cpu++)
		start_capture(&rings[cpu]);
	for (u32 number = 1; number <= events; number++) {
		u32 cpu = loss ? number % 2 : random() % cpus;

		if (loss && number == 21)
			put_loss(rings[cpu].file, number, cpu);
		/* An interrupt's event can reach the ring before the event that it interrupted. */
		if (!loss && number < events && random() % 50 == 0) {
			put_sample(rings[cpu].file, number + 1, cpu);
			put_sample(rings[cpu].file, number++, cpu);
		} else if (!loss || !cpu || number < 11 || number > 19) {
			put_sample(rings[cpu].file, number, cpu);
		}
		if (noise) {
			put_header(rings[cpu].file, PERF_RECORD_SAMPLE, 16);
			PUT(rings[cpu].file, u64, OTHER_ID, get_event_time(number));
		}
		if (!rounds || loss || random() % drain_interval)
			continue;
		drain_ring(&rings[next++ % cpus]);
		if (next % cpus == 0)
			put_header(out, PERF_RECORD_FINISHED_ROUND, 0);
	}
	for (u32 cpu = 0; cpu < cpus; cpu++)
		drain_ring(&rings[cpu]);
	if (rounds && !has_shape("unfinished-round"))
		put_header(out, PERF_RECORD_FINISHED_ROUND, 0);
}

static void put_bomb(void)
{
	static struct perf_event_header rounds[MIB];

	for (size_t i = 0; i < MIB; i++)
		rounds[i] = (struct perf_event_header){ PERF_RECORD_FINISHED_ROUND, 0, 8 };
	for (int i = 0; i < 16; i++)
		put_compressed(rounds, sizeof(rounds));
}

int main(int argc, char **argv)
{
	struct buffer formats, records;
	u32 events = parse_arguments(argc, argv);

	if (has_shape("zstd") || has_shape("zstd2"))
		zstd = ZSTD_createCCtx();
	sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		      PERF_SAMPLE_CPU | (has_shape("no-raw") ? 0 : PERF_SAMPLE_RAW);
	if (has_shape("rich"))
		sample_type |= PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN;

	put_start(start_capture(&formats), "0.6");
	put_page_layout(formats.file);
	PUT(formats.file, u32, 0);
	put_systems(formats.file);
	fclose(formats.file);
	out = start_capture(&records);
	if (has_shape("aux")) {
		put_header(out, PERF_RECORD_AUXTRACE, 8);
		PUT(out, u64, 16, /* the hardware's bytes: */ 0, 0);
	}
	if (has_shape("bomb"))
		put_bomb();
	if (has_shape("one-task") || has_shape("all-tasks")) {
		put_header(out, PERF_RECORD_THREAD_MAP, 32);
		PUT(out, u64, 1, has_shape("one-task") ? 42 : -1, /* comm */ 0, 0);
	}
	if (has_shape("throttle") || has_shape("throttle-other")) {
		put_header(out, PERF_RECORD_THROTTLE, 24);
		PUT(out, u64, get_event_time(5), has_shape("throttle") ? OUR_ID : OTHER_ID, 0);
	}
	put_events(events);
	if (has_shape("bpf-filter")) {
		PUT(out, struct perf_event_header,
		    { PERF_RECORD_LOST_SAMPLES, PERF_MISC_FILTERED_SAMPLES, 16 });
		PUT(out, u64, 12);
	}
	if (has_shape("totals")) {
		put_header(out, PERF_RECORD_LOST_SAMPLES, 8);
		PUT(out, u64, 12);
	}
	if (has_shape("empty-record"))
		PUT(out, struct perf_event_header, { PERF_RECORD_SAMPLE, 0, 0 });
	fclose(out);
	(has_shape("file") ? write_file : write_pipe)(&formats, &records);
	free(formats.data);
	free(records.data);
	return !!fflush(stdout);
}
