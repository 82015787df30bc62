// SPDX-License-Identifier: GPL-2.0-only
/*
 * The libtraceevent plugin: prints RDMA events through the shared decoder.
 *
 * perf 6.1 has its own copy of libtraceevent and exports little of it, so this
 * is not linked with the library, and may call only what that perf exports.
 */
#include <stdlib.h>

#include "decode/decode.h"
#include "plugin_rdma.h"

/* Formats may be read after the plugin is loaded, so an event is bound at its first record. */
struct handler {
	bool bound;
	struct rt_decoder *decoder;
};

/* trace-cmd loads the plugin once for each input file, and the kernels may differ. */
struct instance {
	struct instance *next;
	struct tep_handle *tep;
	struct handler handlers[RT_NR_KINDS];
};

static struct instance *instances;

/* Returns 1, having printed nothing, to make libtraceevent use the kernel's print format. */
static int print_event(struct trace_seq *seq, struct tep_record *record, struct tep_event *event,
		       void *context)
{
	struct handler *handler = context;
	struct rt_event ev;

	RT_TEXT(text, RT_EVENT_TEXT_MAX);

	if (!handler->bound) {
		bool swapped =
			tep_is_file_bigendian(event->tep) != tep_is_local_bigendian(event->tep);

		handler->decoder = rt_bind(event, NULL, swapped);
		handler->bound = true;
	}
	if (!handler->decoder || !rt_knows_every_field(handler->decoder) || record->size < 0 ||
	    !rt_decode(handler->decoder, record->data, record->size, &ev))
		return 1;
	rt_render(&text, &ev);
	trace_seq_puts(seq, rt_text_get_string(&text));
	return 0;
}

int TEP_PLUGIN_LOADER(struct tep_handle *tep)
{
	struct instance *instance = calloc(1, sizeof(*instance));

	if (!instance)
		return -1;
	instance->tep = tep;
	instance->next = instances;
	instances = instance;
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++)
		tep_register_event_handler(tep, -1, rt_get_system_name(kind),
					   rt_get_event_name(kind), print_event,
					   &instance->handlers[kind]);
	return 0;
}

int TEP_PLUGIN_UNLOADER(struct tep_handle *tep)
{
	struct instance **link = &instances, *instance;

	while (*link && (*link)->tep != tep)
		link = &(*link)->next;
	instance = *link;
	if (!instance)
		return 0;
	*link = instance->next;
	for (enum rt_kind kind = RT_NONE + 1; kind < RT_NR_KINDS; kind++) {
		tep_unregister_event_handler(tep, -1, rt_get_system_name(kind),
					     rt_get_event_name(kind), print_event,
					     &instance->handlers[kind]);
		free(instance->handlers[kind].decoder);
	}
	free(instance);
	return 0;
}
