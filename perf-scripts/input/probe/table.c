// SPDX-License-Identifier: GPL-2.0-only
/* The probe tables of all layers, as one sequence. */
#include "input/probe/probe.h"

static const struct probe *const tables[] = { cm_probes, qp_probes };
static const struct probe *probes_by_kind[RT_NR_KINDS];

const struct probe *probe_get_next(const struct probe *probe)
{
	if (!probe)
		return tables[0];
	if (probe[1].kind)
		return probe + 1;
	for (size_t i = 0; i + 1 < ARRAY_SIZE(tables); i++)
		for (const struct probe *row = tables[i]; row->kind; row++)
			if (row == probe)
				return tables[i + 1];
	return NULL;
}

static __attribute__((constructor)) void index_probes(void)
{
	for_each_probe(probe)
		if (!probes_by_kind[probe->kind])
			probes_by_kind[probe->kind] = probe;
}

const struct probe *probe_find(enum rt_kind kind)
{
	return probes_by_kind[kind];
}

bool probe_describe_omissions(struct rt_text *text, const u8 omissions[RT_NR_KINDS],
			      enum rt_omission reason)
{
	static const char *const descriptions[RT_NR_OMISSIONS] = {
		[RT_OMISSION_NO_KPROBES] = "the kernel lacks CONFIG_KPROBE_EVENTS",
		[RT_OMISSION_LOCKDOWN] = "kernel lockdown forbids kprobes",
		[RT_OMISSION_DENIED] = "defining kprobes needs write access to tracefs",
		[RT_OMISSION_DISABLED] =
			"kprobes are disabled by /sys/kernel/debug/kprobes/enabled",
		[RT_OMISSION_NO_BTF] = "the RDMA modules have no BTF",
		[RT_OMISSION_LAYOUT] = "the kernel's structures have an unknown layout",
		[RT_OMISSION_FUNCTION] = "a kernel function is absent or cannot be probed",
	};
	const char *separator = "";

	rt_printf(text, "%s, so probes do not show ", descriptions[reason]);
	for_each_probe(probe) {
		if (omissions[probe->kind] != reason || !probe->purpose ||
		    strstr(rt_text_get_string(text), probe->purpose))
			continue;
		rt_printf(text, "%s%s", separator, probe->purpose);
		separator = "; ";
	}
	return *separator;
}
