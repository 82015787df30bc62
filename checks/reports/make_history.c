// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cut a capture of `rdmatrace record` into the files that `monitor` would have written, between
 * any two rounds.  Each repeats the capture's preamble.  Prints each file's name and start time.
 * The environment may set HOST, BOOT_ID, RECORDING, START_DATE (in seconds since 1970), and
 * CLOCK_STEP: seconds by which the wall clock is stepped in the last file.
 */
#include <sys/param.h>

#include "input/live/pseudo_event.h"
#include "input/perf/perf.h"
#include "unit/input/shapes.h"

#define for_each_record(record, start, end) \
	for (u8 *record = (start); record < (end); record += get_total_size(record))

static u8 input[16 * MIB];
static s64 epoch_offset;
static FILE *output;

static size_t get_total_size(const u8 *record)
{
	return perf_get_record_size(record) + perf_get_payload_size(record);
}

static struct sample_header *get_sample(u8 *record)
{
	return perf_get_record_type(record) == PERF_RECORD_SAMPLE ? (void *)record : NULL;
}

static u64 get_feature(const u8 *record)
{
	return perf_get_record_type(record) == PERF_RECORD_HEADER_FEATURE
		       ? load_u64(record + PERF_HEADER_SIZE)
		       : 0;
}

static const char *get_setting(const char *name, const char *default_value)
{
	return getenv(name) ?: default_value;
}

static void write_output(void *ctx __attribute__((unused)), const void *bytes, size_t size)
{
	fwrite(bytes, size, 1, output);
}

static struct recorder recorder = { .emit = write_output };

static void write_clock(u64 time)
{
	struct perf_clock_body body = { PERF_FEATURE_CLOCK_DATA, 1, CLOCK_MONOTONIC,
					time + epoch_offset, time };

	synthesize_record(&recorder, PERF_RECORD_HEADER_FEATURE, &body, sizeof(body));
}

static void write_string(u64 feature, char *text)
{
	u8 body[256] = {};

	memcpy(body, &feature, sizeof(feature));
	memcpy(body + sizeof(feature), &(u32){ strlen(text) + 1 }, sizeof(u32));
	strcpy((char *)body + sizeof(feature) + sizeof(u32), text);
	synthesize_record(&recorder, PERF_RECORD_HEADER_FEATURE, body, sizeof(body));
	free(text);
}

/* Return the time field of a sample or of a task's name; or NULL if there is none, or it is 0. */
static u64 *find_time(u8 *record)
{
	struct record_trailer *trailer = (void *)(record + perf_get_record_size(record));

	if (get_sample(record))
		return &get_sample(record)->time;
	return perf_get_record_type(record) == PERF_RECORD_COMM && trailer[-1].time
		       ? &trailer[-1].time
		       : NULL;
}

/* The captures of 0.2.0 lack the format of the end marker. */
static void write_end_format(void)
{
	char *text = pseudo_event_make_format(RT_RDMATRACE_END);
	u64 id = pseudo_event_get_id(RT_RDMATRACE_END);
	struct {
		struct perf_event_attr attr;
		u64 id;
	} attr = { { PERF_TYPE_TRACEPOINT, sizeof(attr.attr), id, .sample_period = 1,
		     .sample_type = FILE_SAMPLE_TYPE, .sample_id_all = true },
		   id };
	struct buffer data;
	FILE *to = start_capture(&data);

	put_start(to, "0.6");
	put_page_layout(to);
	PUT(to, u32, 0, 1);
	put_string(to, "rdmatrace");
	PUT(to, u32, 1);
	put_file(to, text);
	while (ftell(to) % sizeof(u64))
		fputc(0, to);
	fclose(to);
	synthesize_record(&recorder, PERF_RECORD_HEADER_ATTR, &attr, sizeof(attr));
	synthesize_record(&recorder, PERF_RECORD_HEADER_TRACING_DATA,
			  &(struct perf_tracing_data_body){ data.size, data.size },
			  sizeof(struct perf_tracing_data_body));
	fwrite(data.data, data.size, 1, output);
	free(data.data);
	free(text);
}

static void end_file(u64 time)
{
	struct pseudo_event event;

	write_clock(time);
	pseudo_event_init(&event, RT_RDMATRACE_END);
	pseudo_event_emit(&recorder, &event, time);
	if (fclose(output))
		err(2, "cannot write");
	output = NULL;
}

static void write_preamble(u8 *end, u64 sequence, u64 time)
{
	fwrite(input, sizeof(struct perf_pipe_header), 1, output);
	write_string(PERF_FEATURE_HOSTNAME, xasprintf("%s", get_setting("HOST", "node1")));
	write_string(PERF_FEATURE_VERSION,
		     xasprintf(RECORDER_VERSION_PREFIX "0" FILE_IDENTITY_FORMAT,
			       get_setting("BOOT_ID", get_setting("HOST", "first")),
			       (u64)strtoull(get_setting("RECORDING", "1"), NULL, 10), sequence));
	write_clock(time);
	for_each_record(record, input + sizeof(struct perf_pipe_header), end) {
		if (sequence > 1 && find_time(record))
			*find_time(record) = time;
		if (!get_feature(record))
			fwrite(record, get_total_size(record), 1, output);
	}
	write_end_format();
	write_clock(time);
}

/* Return the first record after the preamble, and set @start_time. */
static u8 *find_body(u8 *end, u64 *start_time)
{
	for_each_record(record, input + sizeof(struct perf_pipe_header), end) {
		u32 type = perf_get_record_type(record);

		if (get_feature(record) == PERF_FEATURE_CLOCK_DATA && *start_time)
			return record;
		if (get_feature(record) == PERF_FEATURE_CLOCK_DATA)
			*start_time = load_u64(record + perf_get_record_size(record) - sizeof(u64));
		if (type == PERF_RECORD_FINISHED_ROUND ||
		    (get_sample(record) &&
		     get_sample(record)->id > pseudo_event_get_id(RT_NR_KINDS - 1)))
			return record;
	}
	errx(2, "the capture has no round");
}

int main(int argc, char **argv)
{
	u8 *end = input + fread(input, 1, sizeof(input), stdin);
	u64 time = 0, sequence = 0, end_time = 0, min_size;
	u8 *body = find_body(end, &time), *file_start = body;
	char timestamp[TIMESTAMP_SIZE];

	if (argc != 3)
		errx(2, "usage: make_history PREFIX MAX_FILE_COUNT <CAPTURE");
	shapes = argv + argc;
	epoch_offset =
		strtoll(get_setting("START_DATE", "1700000000"), NULL, 10) * NSEC_PER_SEC - time;
	min_size = (end - body) / strtoul(argv[2], NULL, 10);

	for_each_record(record, body, end) {
		bool is_last = record + get_total_size(record) == end;

		if (!output) {
			char *path = xasprintf("%s%04" PRIu64 "-x.data", argv[1], ++sequence);

			output = fopen(path, "w");
			if (!output)
				err(2, "%s", path);
			printf("%s %s\n", path, format_timestamp(timestamp, time));
			write_preamble(body, sequence, time);
			file_start = record;
			free(path);
		}
		if (!get_feature(record) && !(is_last && get_sample(record)))
			fwrite(record, get_total_size(record), 1, output);
		if (find_time(record))
			end_time = MAX(end_time, *find_time(record));
		if (is_last) {
			epoch_offset +=
				strtoll(get_setting("CLOCK_STEP", "0"), NULL, 10) * NSEC_PER_SEC;
			end_file(MAX(end_time, time));
		} else if (perf_get_record_type(record) == PERF_RECORD_FINISHED_ROUND &&
			   (u64)(record - file_start) > min_size) {
			time = MAX(time, roundup(end_time + 1, 1000));
			end_file(time);
		}
	}
	return 0;
}
