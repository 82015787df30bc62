// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include <tracefs.h>

#include "input/live/host.h"
#include "input/live/selection.h"

static const char *get_module(enum rt_system system)
{
	static const char *const modules[RT_NR_SYSTEMS] = {
		[RT_SYSTEM_IB_CM] = "ib_cm",	     [RT_SYSTEM_IB_CMA] = "ib_cm",
		[RT_SYSTEM_RDMA_CMA] = "rdma_cm",    [RT_SYSTEM_IB_UMAD] = "ib_umad",
		[RT_SYSTEM_SMBDIRECT] = "smbdirect", [RT_SYSTEM_CIFS] = "cifs",
	};

	return modules[system] ?: "ib_core";
}

static bool is_selected(enum rt_kind kind, const struct selection *selection,
			const bool available[RT_NR_KINDS])
{
	switch (rt_schemas[kind]->policy) {
	case RT_POLICY_OPTIONAL:
		return selection->all;
	case RT_POLICY_DATA_PATH:
		return selection->data_path;
	default:
		return selection->all || !rt_is_superseded(kind, available);
	}
}

static bool has_device_field(const struct selected_event *event)
{
	return strstr(event->format, "char[] dev;");
}

static void set_filter(struct selected_event *event, const char *lean_filter, const char *device)
{
	struct rt_text filter = rt_text_init(event->filter, sizeof(event->filter));

	if (lean_filter)
		rt_printf(&filter, "(%s)", lean_filter);
	/* An SMB Direct socket has no device until its address is resolved. */
	if (device && has_device_field(event))
		rt_printf(&filter, "%s(dev == \"none\" || dev == \"%s\")",
			  lean_filter ? " && " : "", device);
	rt_text_get_string(&filter);
}

static void add_event(struct event_set *set, enum rt_kind kind, bool has_iwarp)
{
	const struct probe *probe = set->probes.defined[kind];
	char *format = probe ? probe_set_read_format(&set->probes, kind)
			     : tracefs_event_file_read(NULL, rt_get_system_name(kind),
						       rt_get_event_name(kind), "format", NULL);
	const char *id = format ? strstr(format, "\nID: ") : NULL;
	struct selected_event *event = &set->events[set->count];

	if (!id)
		die("cannot read the format of %s: %m", rt_get_event_name(kind));
	/* A stock kernel's SMI events hold the M_Key, and captures get attached to bug reports. */
	if (strstr(format, " mkey;")) {
		free(format);
		return;
	}
	event->kind = kind;
	event->id = strtoul(id + strlen("\nID: "), NULL, 10);
	event->format = format;
	event->deferred = !has_iwarp && rt_schemas[kind]->policy == RT_POLICY_IWARP;
	/* A probe follows the stock events that it completes, which have no device filter. */
	if (probe)
		set_filter(event, probe->filter, NULL);
	else
		set_filter(event, set->selection.all ? NULL : rt_schemas[kind]->lean_filter,
			   set->selection.device);
	redaction_init(&event->redaction, format);
	set->count++;
}

static void add_systems(struct event_set *set, const bool is_new[RT_NR_SYSTEMS])
{
	bool available[RT_NR_KINDS] = {};
	bool has_iwarp;

	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		available[kind] = !rt_schemas[kind]->is_probe && host_has_event(kind);
	has_iwarp =
		set->selection.all || !rt_allows_lean_filters(available) || host_may_have_iwarp();
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		if (is_new[rt_get_system(kind)] && available[kind] &&
		    is_selected(kind, &set->selection, available))
			add_event(set, kind, has_iwarp);
}

static bool add_probes(struct event_set *set)
{
	struct probe_set before = set->probes;
	bool complete = probe_set_update(&set->probes);

	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		if (set->probes.defined[kind] && !before.defined[kind])
			add_event(set, kind, false);
	return complete;
}

bool event_set_update(struct event_set *set)
{
	bool is_new[RT_NR_SYSTEMS] = {}, any_new = false, complete = add_probes(set);

	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++) {
		enum rt_system system = rt_get_system(kind);

		/* Once for each system. */
		if (set->has_system[system] || rt_schemas[kind]->is_probe ||
		    (kind > RT_NONE + 1 && system == rt_get_system(kind - 1)) ||
		    !tracefs_event_file_exists(NULL, rt_get_system_name(kind), "", "enable"))
			continue;
		/* If its init function failed, the kernel would free events that we have open. */
		is_new[system] = !host_is_module_loading(get_module(system));
		set->has_system[system] = is_new[system];
		any_new |= is_new[system];
		complete &= is_new[system];
	}
	if (any_new)
		add_systems(set, is_new);
	return complete;
}

void event_set_log_limitations(const struct event_set *set)
{
	static const struct {
		const char *name;
		enum rt_kind patched, stock;
	} layers[] = {
		{ "IB CM", RT_IB_CM_STATE, RT_ICM_SEND_REQ },
		{ "rdma_cm", RT_CM_ID_LINK, RT_CM_EVENT_HANDLER },
		{ "MAD", RT_IB_MAD_POST, RT_IB_MAD_IB_SEND_MAD },
		{ "umad", RT_IB_UMAD_SEND, RT_IB_UMAD_WRITE },
		{ "SMB Direct", RT_SMBDIRECT_STATUS, RT_SMB3_SMBD_CONNECT_DONE },
	};
	unsigned int unfiltered_count = 0;

	RT_TEXT(missing, 128);
	RT_TEXT(stock, 128);

	for (size_t i = 0; i < ARRAY_SIZE(layers); i++) {
		struct rt_text *list = host_has_event(layers[i].stock) ? &stock : &missing;

		if (!host_has_event(layers[i].patched))
			rt_printf(list, "%s%s", rt_text_get_length(list) ? ", " : "",
				  layers[i].name);
	}
	if (rt_text_get_length(&missing))
		log_notice("no events yet for %s: they are added if their module is loaded",
			   rt_text_get_string(&missing));
	if (rt_text_get_length(&stock))
		log_notice("only stock events%s for %s: the patches add states and drops",
			   set->probes.defined_count ? " and probes" : "",
			   rt_text_get_string(&stock));
	probes_log_omissions(set->probes.omissions);
	if (set->selection.data_path && !host_has_event(RT_IB_VERBS_COMPLETION))
		log_notice("no verbs events: they need a patched ib_core");
	for (size_t i = 0; set->selection.device && i < set->count; i++)
		unfiltered_count +=
			!set->events[i].deferred && (!has_device_field(&set->events[i]) ||
						     rt_schemas[set->events[i].kind]->is_probe);
	if (unfiltered_count)
		log_notice(
			"%u stock events cannot be filtered by device, and are traced for all devices",
			unfiltered_count);
}

void event_set_free(struct event_set *set)
{
	for (size_t i = 0; i < set->count; i++)
		free(set->events[i].format);
}
