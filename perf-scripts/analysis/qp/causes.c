// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>

#include "analysis/address.h"
#include "analysis/qp/causes.h"

#define CAUSE(id, name, severity, unit, description, advice) \
	[QP_CAUSE_##id] = { name, severity, unit, advice, description },
const struct cause qp_causes[] = {
#include "analysis/qp/causes.def"
};

const size_t qp_cause_count = ARRAY_SIZE(qp_causes);

struct label format_label(const char *fmt, ...)
{
	struct label label;
	va_list args;

	va_start(args, fmt);
	vsnprintf(label.text, sizeof(label.text), fmt, args);
	va_end(args);
	return label;
}

struct label format_address(const struct rt_addr *address)
{
	struct label label = {};
	struct rt_text text = rt_text_init(label.text, sizeof(label.text));

	put_address(&text, address);
	return label;
}

struct label format_gid(const u8 gid[16])
{
	struct label label = {};
	struct rt_text text = rt_text_init(label.text, sizeof(label.text));

	rt_put_gid(&text, gid);
	return label;
}

struct label format_errno(s32 err)
{
	const char *name = rt_get_errno_name(err);

	return format_label("%s%serrno %u", name ?: "", name ? ", " : "", -(u32)err);
}

struct label format_name(const struct rt_names *names, u64 value)
{
	struct label label = {};
	struct rt_text text = rt_text_init(label.text, sizeof(label.text));

	rt_put_name(&text, names, value);
	return label;
}

struct label format_time(u64 time)
{
	struct label label;

	format_timestamp(label.text, time);
	return label;
}

struct label format_interval(u64 ns)
{
	struct label label;

	format_duration(label.text, ns);
	return label;
}
