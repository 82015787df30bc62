// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>
#include <sys/param.h>

#include "analysis/filter.h"

static enum filter_result compare_number(u32 expected, u32 value)
{
	if (!expected || expected == value)
		return ROW_MATCH;
	return value ? ROW_MISMATCH : ROW_UNKNOWN;
}

static enum filter_result compare_device(const char *expected, const char *device)
{
	if (!expected || (device && !strcmp(expected, device)))
		return ROW_MATCH;
	return device && *device && strcmp(device, "none") != 0 ? ROW_MISMATCH : ROW_UNKNOWN;
}

static enum filter_result compare_network(const struct filter *filter, const struct rt_addr *addr)
{
	unsigned int bytes = filter->prefix / 8, bits = filter->prefix % 8;
	const struct rt_addr *net = &filter->address;

	if (!addr)
		return ROW_MISMATCH;
	if (!addr->family)
		return ROW_UNKNOWN;
	if (memcmp(addr->ip, net->ip, bytes) != 0 ||
	    (bits && (addr->ip[bytes] ^ net->ip[bytes]) >> (8 - bits)))
		return ROW_MISMATCH;
	return compare_number(net->port, addr->port);
}

static enum filter_result compare_address(const struct filter *filter, const struct filter_row *row)
{
	if (!filter->address.family)
		return ROW_MATCH;
	return MIN(compare_network(filter, row->src), compare_network(filter, row->dst));
}

static enum filter_result compare_port(u16 expected, const struct filter_row *row)
{
	if (!row->src)
		return expected ? ROW_MISMATCH : ROW_MATCH;
	return MIN(compare_number(expected, row->src->port),
		   compare_number(expected, row->dst->port));
}

enum filter_result filter_compare_fields(const struct filter *filter, const struct filter_row *row)
{
	const enum filter_result results[] = {
		compare_device(filter->device, row->device),
		compare_address(filter, row),
		compare_port(filter->port, row),
		compare_number(filter->pid, row->pid),
	};
	enum filter_result result = ROW_MATCH;

	if (filter->outcome_mask && row->outcome != FILTER_ANY_OUTCOME &&
	    !(filter->outcome_mask & 1U << row->outcome))
		return ROW_MISMATCH;
	for (size_t i = 0; i < ARRAY_SIZE(results); i++)
		result = MAX(result, results[i]);
	return result;
}
