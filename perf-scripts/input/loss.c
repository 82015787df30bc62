// SPDX-License-Identifier: GPL-2.0-only
#include "input/loss.h"

const char *loss_get_description(enum loss_reason reason)
{
	switch (reason) {
	case LOSS_OVERFLOW:
		return "the tracer lost events; record with a larger buffer";
	case LOSS_UNDECODABLE:
		return "some of its RDMA events cannot be decoded";
	case LOSS_SKIPPED_LINES:
		return "some of its lines cannot be parsed";
	case LOSS_FAILED_TO_PARSE:
		return "its MAD events are printed as [FAILED TO PARSE]; give the perf.data or trace.dat itself";
	case LOSS_PERF_TRACE_DEFAULT:
		return "perf trace's default form has no addresses, and only its ib_cma events are usable; give perf trace --libtraceevent_print";
	case LOSS_TRUNCATED:
		return "its end is missing or cannot be read";
	case LOSS_TASK_SUBSET:
		return "it covers only some tasks, but kernel workers handle most RDMA events; give perf record -a";
	case LOSS_CPU_SUBSET:
		return "it covers only some CPUs; give perf record -a, without -C";
	case LOSS_SAMPLED:
		return "it may hold only a sample of the events; run perf record without -c and -F";
	case LOSS_THROTTLED:
		return "the kernel throttled RDMA events; run perf record without -c and -F";
	case LOSS_FILTERED:
		return "a filter may have dropped RDMA events; run perf record without --filter and --all-user";
	case LOSS_OVERWRITTEN:
		return "newer events may have overwritten older ones";
	case LOSS_LATE_CPU:
		return "a CPU went offline or online during the capture, and some of its events may be missing";
	case LOSS_LATE_MODULE:
		return "an RDMA module was loaded during the capture, and its first events may be missing";
	case LOSS_LATE_DEVICE:
		return "an iWARP device was added during the capture, and its first events may be missing";
	case LOSS_PROBE_MISSED:
		return "the kernel missed hits of a probe, which were nested in another probe or too many at once";
	case LOSS_LIMIT:
		return "it exceeds a limit of rdmatrace, so the rest was not analyzed";
	case LOSS_NOT_COVERED:
		return "it does not cover the whole time";
	case LOSS_REASON_COUNT:
		break;
	}
	return NULL;
}
