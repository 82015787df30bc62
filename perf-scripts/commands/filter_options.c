// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands/filter_options.h"
#include "decode/decode.h"
#include "decode/text.h"

#define MAPPED_PREFIX 96

enum {
	OPT_DEVICE = 'd',
	OPT_ADDRESS = 'a',
	OPT_PORT = 'p',
	OPT_PID = 0x200,
	OPT_OUTCOME,
};

static const struct argp_option options[] = {
	{ "device", OPT_DEVICE, "NAME", 0, "Only this RDMA device", 0 },
	{ "address", OPT_ADDRESS, "IP[/BITS]", 0,
	  "Only this address, GID or network, at either endpoint", 0 },
	{ "port", OPT_PORT, "PORT", 0, "Only this IP port, at either endpoint", 0 },
	{ "pid", OPT_PID, "PID", 0, "Only this process", 0 },
	{ "outcome", OPT_OUTCOME, "LIST", 0, "Only these outcomes, separated by commas", 0 },
	{}
};

static bool parse_number(const char *text, u32 min, u32 max, u32 *number)
{
	unsigned long long value;
	char *end;

	value = strtoull(text, &end, 10);
	*number = value;
	return isdigit((unsigned char)*text) && !*end && value >= min && value <= max;
}

static bool parse_ip(const char *text, size_t length, struct rt_addr *addr)
{
	*addr = (struct rt_addr){};
	addr->family = rt_parse_ip(text, length, addr->ip);
	return addr->family;
}

bool parse_address(const char *text, struct rt_addr *addr)
{
	const char *colon = strrchr(text, ':');
	size_t bracket = *text == '[';
	u32 port;

	if (parse_ip(text, strlen(text), addr))
		return true;
	if (!colon || !parse_number(colon + 1, 1, UINT16_MAX, &port))
		return false;
	if (bracket && colon[-1] != ']')
		return false;
	if (!parse_ip(text + bracket, colon - text - 2 * bracket, addr))
		return false;
	addr->port = port;
	return true;
}

static bool parse_network(const char *text, struct filter *filter)
{
	const char *slash = strchr(text, '/');
	u32 skip, bits;

	filter->prefix = 128;
	if (!slash)
		return parse_address(text, &filter->address);
	if (!parse_ip(text, slash - text, &filter->address))
		return false;
	skip = filter->address.family == RT_AF_INET ? MAPPED_PREFIX : 0;
	if (!parse_number(slash + 1, 0, 128 - skip, &bits))
		return false;
	filter->prefix = skip + bits;
	return true;
}

static void parse_outcomes(struct argp_state *state, char *list, struct filter *filter)
{
	RT_TEXT(known, 256);
	const char *name;
	size_t i;

	while ((name = strsep(&list, ","))) {
		for (i = 0; filter->outcomes[i] && strcmp(filter->outcomes[i], name) != 0; i++)
			;
		if (filter->outcomes[i]) {
			filter->outcome_mask |= 1U << i;
			continue;
		}
		for (i = 0; filter->outcomes[i]; i++)
			rt_printf(&known, " %s", filter->outcomes[i]);
		argp_error(state, "unknown outcome '%s'; the outcomes are:%s", name,
			   rt_text_get_string(&known));
	}
}

static void describe_option(struct filter *filter, int key, const char *arg)
{
	size_t length = strlen(filter->description);

	for (const struct argp_option *option = options; option->name; option++)
		if (option->key == key)
			snprintf(filter->description + length, sizeof(filter->description) - length,
				 " --%s %s", option->name, arg);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct filter *filter = state->input;
	u32 port;

	describe_option(filter, key, arg);
	switch (key) {
	case OPT_DEVICE:
		filter->device = arg;
		break;
	case OPT_ADDRESS:
		if (!parse_network(arg, filter))
			argp_error(state, "'%s' is not an IP address, GID or network", arg);
		break;
	case OPT_PORT:
		if (!parse_number(arg, 1, UINT16_MAX, &port))
			argp_error(state, "'%s' is not a port from 1 to 65535", arg);
		filter->port = port;
		break;
	case OPT_PID:
		if (!parse_number(arg, 1, INT32_MAX, &filter->pid))
			argp_error(state, "'%s' is not a process ID", arg);
		break;
	case OPT_OUTCOME:
		parse_outcomes(state, arg, filter);
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	filter->active = true;
	return 0;
}

const struct argp filter_argp = { .options = options, .parser = parse_option };
