// SPDX-License-Identifier: GPL-2.0-only
/* Look names up, and name errnos and service IDs. */
#include "decode/schema.h"

/* Return the length of the common prefix of @known and the @len bytes at @name, in any case. */
static inline size_t count_matching(const char *known, const char *name, size_t len)
{
	size_t i = 0;

	while (i < len && known[i] && !((known[i] ^ name[i]) & ~0x20))
		i++;
	return i;
}

int rt_find_value(const struct rt_names *names, const char *name, size_t len)
{
	size_t prefix = names->prefix ? count_matching(names->prefix, name, len) : 0;

	if (prefix && prefix < len && !names->prefix[prefix]) {
		name += prefix;
		len -= prefix;
	}
	for (int value = 0; len && value < names->count; value++) {
		const char *candidate = names->name[value];

		if (candidate && !((*candidate ^ *name) & ~0x20) &&
		    count_matching(candidate, name, len) == len && !candidate[len])
			return value;
	}
	return -1;
}

void rt_put_name(struct rt_text *text, const struct rt_names *names, u64 value)
{
	const char *name = rt_get_name(names, value);

	if (!name) {
		bool flagged = names->private_numbers && rt_get_name(names, value ^ RT_UNNAMED);

		rt_put_u64(text, flagged ? value ^ RT_UNNAMED : value);
		return;
	}
	rt_put_str(text, name);
	if (names->show_number) {
		rt_put_char(text, '(');
		rt_put_u64(text, value);
		rt_put_char(text, ')');
	}
}

void rt_put_errno(struct rt_text *text, s64 err)
{
	const char *name = rt_get_errno_name(err);

	rt_put_s64(text, err);
	if (name) {
		rt_put_char(text, '(');
		rt_put_str(text, name);
		rt_put_char(text, ')');
	}
}

#define PORT_MASK 0xffff

const struct rt_port_space rt_port_spaces[] = {
	{ "tcp:", RT_TCP_SERVICE_BASE, PORT_MASK },
	{ "udp:", 0x01110000, PORT_MASK },
	{ "ib:", 0x013f0000, PORT_MASK },
	{ "ipoib:", 0x00020000, PORT_MASK },
	{ "ipoib-cm:", 0x1000000000000000, 0xffffff },
	{},
};

static const struct rt_port_space *find_port_space(u64 service_id)
{
	for (const struct rt_port_space *space = rt_port_spaces; space->label; space++)
		if ((service_id & ~(u64)space->mask) == space->base)
			return space;
	return NULL;
}

int rt_get_service_port(u64 service_id)
{
	const struct rt_port_space *space = find_port_space(service_id);

	return space && space->mask == PORT_MASK ? (int)(service_id & PORT_MASK) : -1;
}

void rt_put_service_id(struct rt_text *text, u64 service_id)
{
	const struct rt_port_space *space = find_port_space(service_id);

	if (!space) {
		rt_put_hex(text, service_id);
		return;
	}
	rt_put_str(text, space->label);
	if (space->mask == PORT_MASK)
		rt_put_u64(text, service_id & PORT_MASK);
	else
		rt_put_hex(text, service_id & space->mask);
}
