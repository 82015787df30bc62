// SPDX-License-Identifier: GPL-2.0-only
/* The input is "event_name: text", or an event's format, a NUL, and a record. */
#include <assert.h>
#include <stdlib.h>

#include <event-parse.h>

#include "harness.h"

static void check_words(const struct rt_event *event)
{
	RT_TEXT(text, RT_EVENT_TEXT_MAX);
	struct rt_event again;

	rt_render(&text, event);
	assert(!text.cut && strlen(event->dev) == event->dev_len);
	for (const char *c = text.start; c < text.pos; c++)
		assert((u8)*c >= ' ' && *c != 0x7f);
	rt_parse(event->kind, text.start, rt_text_get_length(&text), &again);
}

static void fuzz_text(const char *text, size_t size)
{
	const char *colon = memchr(text, ':', size);
	enum rt_kind kind = colon ? rt_find_kind(text, colon - text) : RT_NONE;
	struct rt_event event;

	if (kind && rt_parse(kind, colon + 1, text + size - (colon + 1), &event))
		check_words(&event);
}

static void fuzz_record(const char *format, const u8 *record, size_t size)
{
	const char *name = strchr(format, ' ') ? strchr(format, ' ') + 1 : "";
	enum rt_kind kind = rt_find_kind(name, strcspn(name, "\n"));
	struct tep_handle *tep;
	struct formats formats = {};
	struct rt_event event;
	u8 *copy;

	if (!kind)
		return;
	/* On its own, so that ASan guards its start too. */
	copy = memcpy(xreallocarray(NULL, size, 1), record, size);
	tep = tep_alloc();
	formats_parse(&formats, tep, rt_get_system_name(kind), format, strlen(format));
	tep_free(tep);
	for (size_t id = 0; id < formats.count; id++)
		if (formats.by_id[id].decoder &&
		    rt_decode(formats.by_id[id].decoder, copy, size, &event))
			check_words(&event);
	formats_free(&formats);
	free(copy);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const u8 *nul = memchr(data, 0, size);

	if (nul)
		fuzz_record((const char *)data, nul + 1, data + size - (nul + 1));
	else
		fuzz_text((const char *)data, size);
	return 0;
}
