// SPDX-License-Identifier: GPL-2.0-only
/*
 * RDMA netlink calls ib_query_qp() for each QP that it lists.  A temporary probe copies that QP
 * and its device to this thread alone, and an offset counts only if it is the only one at which
 * the copy has the values of the netlink reply.  The copy is never written to a capture.
 */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <tracefs.h>

#include "input/bytes.h"
#include "input/live/nldev.h"
#include "input/probe/measure.h"
#include "input/probe/probe_set.h"
#include "util/scan.h"

#define EVENT_NAME "measure_offsets"

/* Older kernels drop a record of over 2 KiB. */
#define DEVICE_START 512
#define ARGUMENTS                                                                    \
	"qp=+0($arg1):x64[48] a=+512(+0($arg1)):x64[64] b=+1024(+0($arg1)):x64[64] " \
	"c=+1536(+0($arg1)):x64[64]"

/* The distances from qp_num, in every version of struct ib_qp since Linux 4.14. */
#define QP_TYPE_DISTANCE 12
#define PORT_DISTANCE 32

struct sample {
	struct perf_event_header header;
	u32 size;
	u8 common_fields[8], probe_address[sizeof(long)];
	u8 qp[48 * 8];
	u8 device[3 * 64 * 8];
};

struct reply {
	u32 qpn, type, port;
	bool is_valid;
};

static struct {
	u32 name, qp_num; /* 0 if unknown */
	u64 time;	  /* of the last attempt */
} offsets;

static bool save_first_qp(void *ctx, struct nldev_row row)
{
	*(struct reply *)ctx = (struct reply){
		.qpn = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_LQPN),
		.type = nldev_get_number(row, RDMA_NLDEV_ATTR_RES_TYPE),
		.port = nldev_get_number(row, RDMA_NLDEV_ATTR_PORT_INDEX),
		.is_valid = true,
	};
	return false;
}

/* These two return 0 unless exactly one offset matches. */
static u32 find_qp_num(const struct sample *sample, const struct reply *reply)
{
	u32 result = 0, match_count = 0;

	for (u32 offset = 8; offset + PORT_DISTANCE < sizeof(sample->qp); offset += 8) {
		if (load_u32(sample->qp + offset) == reply->qpn &&
		    load_u32(sample->qp + offset + QP_TYPE_DISTANCE) == reply->type &&
		    sample->qp[offset + PORT_DISTANCE] == reply->port) {
			result = offset;
			match_count++;
		}
	}
	return match_count == 1 ? result : 0;
}

static u32 find_name(const struct sample *sample, const char *name)
{
	const u8 *end = sample->device + sizeof(sample->device);
	size_t size = strlen(name) + 1;
	const u8 *match = memmem(sample->device, sizeof(sample->device), name, size);

	if (!match || memmem(match + 1, end - match - 1, name, size))
		return 0;
	return DEVICE_START + (match - sample->device);
}

/* @ctx points to the ID of the probe's event. */
static void measure_device(void *ctx, const struct nldev_device *device)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
					.size = sizeof(attr),
					.config = *(long long *)ctx,
					.sample_period = 1,
					.sample_type = PERF_SAMPLE_RAW };
	size_t page_size = sysconf(_SC_PAGESIZE);
	struct perf_event_mmap_page *ring;
	struct reply reply = {};
	int fd;

	if (offsets.name && offsets.qp_num)
		return;
	fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return;
	/* A writable ring keeps its first record. */
	ring = mmap(NULL, 2 * page_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring != MAP_FAILED) {
		const struct sample *sample = (void *)((u8 *)ring + page_size);

		nldev_query(NLDEV_QPS, device, 0, save_first_qp, &reply);
		if (reply.is_valid && ring->data_head >= sizeof(*sample) &&
		    sample->header.type == PERF_RECORD_SAMPLE) {
			offsets.name = offsets.name ?: find_name(sample, device->name);
			offsets.qp_num = find_qp_num(sample, &reply);
		}
		munmap(ring, 2 * page_size);
	}
	close(fd);
}

/* A failure is retried when a later module is loaded, but not for each field of one module. */
static void measure_offsets(void)
{
	struct tracefs_dynevent *event;
	char *id_text;
	long long id;

	if (offsets.name || (offsets.time && read_monotonic_ns() - offsets.time < NSEC_PER_SEC))
		return;
	event = tracefs_kprobe_alloc(PROBE_RECORDER_GROUP, EVENT_NAME, "ib_query_qp", ARGUMENTS);
	tracefs_dynevent_create(event);
	id_text = tracefs_event_file_read(NULL, PROBE_RECORDER_GROUP, EVENT_NAME, "id", NULL);
	if (id_text) {
		id = strtoll(id_text, NULL, 10);
		nldev_visit_devices(measure_device, &id);
	}
	free(id_text);
	tracefs_dynevent_destroy(event, false);
	tracefs_dynevent_free(event);
	offsets.time = read_monotonic_ns();
}

/* @name ends with '}'.  Returns 0 if its value is unknown. */
static u32 get_value(const char *name)
{
	static const struct {
		const char *name;
		u32 distance;
	} qp_members[] = {
		{ "ib_qp.qp_num}", 0 },
		{ "ib_qp.qp_type}", QP_TYPE_DISTANCE },
		{ "ib_qp.port}", PORT_DISTANCE },
	};

	if (skip_prefix(&name, "page_size}"))
		return sysconf(_SC_PAGESIZE);
	measure_offsets();
	if (skip_prefix(&name, "ib_device.name}"))
		return offsets.name;
	for (size_t i = 0; offsets.qp_num && i < ARRAY_SIZE(qp_members); i++)
		if (skip_prefix(&name, qp_members[i].name))
			return offsets.qp_num + qp_members[i].distance;
	return 0;
}

bool probe_expand_offsets(char *text, size_t size, const char *abi)
{
	struct rt_text result = rt_text_init(text, size);

	for (; *abi; abi++) {
		u32 value = *abi == '{' ? get_value(abi + 1) : 0;

		if (*abi != '{') {
			rt_put_char(&result, *abi);
		} else if (value) {
			rt_put_u64(&result, value);
			abi = strchr(abi, '}');
		} else {
			return false;
		}
	}
	rt_text_get_string(&result);
	return !result.cut;
}
