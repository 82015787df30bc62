// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <sys/param.h>

#include "input/live/recorder.h"
#include "input/perf/peek.h"
#include "input/perf/perf.h"

/* perf writes its features first, and the recorder after one attr. */
#define RECORDS_BEFORE_IDENTITY_MAX 8

static void read_feature(struct file_header *header, struct bytes body, u64 end_offset)
{
	char version[256];
	u64 time;

	switch (consume_u64(&body)) {
	case PERF_FEATURE_HOSTNAME:
		perf_copy_string(header->hostname, sizeof(header->hostname), body);
		break;
	case PERF_FEATURE_VERSION:
		perf_copy_string(version, sizeof(version), body);
		/* NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): any number is valid */
		if (sscanf(version, RECORDER_VERSION_PREFIX "%*s" FILE_IDENTITY_FORMAT,
			   header->boot_id, &header->recording, &header->sequence) != 3)
			header->boot_id[0] = '\0';
		break;
	case PERF_FEATURE_CLOCK_DATA:
		header->epoch_offset = perf_parse_clock(body, &time);
		if (!header->start_time)
			header->start_time = time;
		else if (!header->preamble_size)
			header->preamble_size = end_offset;
		header->last_time = MAX(header->last_time, time);
		break;
	}
}

void perf_peek(struct stream *stream, struct file_header *header, bool to_end)
{
	u64 offset = sizeof(struct perf_pipe_header);

	*header = (struct file_header){ .is_scanned = to_end };
	for (u64 count = 0; header->recording || count < RECORDS_BEFORE_IDENTITY_MAX; count++) {
		size_t size;

		stream_seek(stream, offset);
		if ((header->preamble_size && !to_end) || !stream_fill(stream, PERF_HEADER_SIZE))
			break;
		size = perf_get_record_size(stream->at);
		if (size < PERF_HEADER_SIZE || !stream_fill(stream, size))
			break;
		offset += size + perf_get_payload_size(stream->at);
		if (perf_get_record_type(stream->at) == PERF_RECORD_HEADER_FEATURE)
			read_feature(header, perf_get_record_body(stream->at), offset);
		else if (perf_get_record_type(stream->at) == PERF_RECORD_SAMPLE &&
			 size >= sizeof(struct sample_header))
			header->last_time =
				MAX(header->last_time,
				    load_u64(stream->at + offsetof(struct sample_header, time)));
	}
	if (!header->preamble_size)
		*header = (struct file_header){};
}
