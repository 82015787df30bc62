// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>

#include "input/probe/probe.h"
#include "input/probe/translate.h"

/*
 * A record whose return probe was filtered out stays until its task replaces it.  So records are
 * saved in two generations, and the older is freed when the newer has this many.
 */
#define GENERATION_SIZE 32768

struct saved_record {
	struct hash_node node;
	struct rt_event ev;
};

struct probe_context {
	struct reader *reader;
	struct origin origin;
	struct hash generations[2]; /* the newer one first */
	bool has_evicted;
	bool has_loss; /* since the last record */
	struct hash table;
};

/* Every CPU has a task 0, and an interrupt is unrelated to its task. */
static u64 get_saved_key(const struct origin *origin, enum rt_kind kind)
{
	bool is_per_cpu = origin->interrupt || !origin->tid;

	return (u64)kind << 33 | (u64)is_per_cpu << 32 | (is_per_cpu ? origin->cpu : origin->tid);
}

const struct rt_event *probe_get_saved(const struct probe_context *context, enum rt_kind kind)
{
	u64 key = get_saved_key(&context->origin, kind);
	struct hash_node *node = hash_find(&context->generations[0], key)
					 ?: hash_find(&context->generations[1], key);

	return node ? &hash_entry(node, struct saved_record, node)->ev : NULL;
}

void probe_discard_saved(struct probe_context *context, enum rt_kind kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(context->generations); i++) {
		struct hash_node *node =
			hash_find(&context->generations[i], get_saved_key(&context->origin, kind));

		if (node)
			hash_remove(&context->generations[i], node);
		free(node);
	}
}

static void save_record(struct probe_context *context, const struct rt_event *ev)
{
	struct saved_record *record = xreallocarray(NULL, 1, sizeof(*record));

	probe_discard_saved(context, ev->kind);
	if (context->generations[0].count == GENERATION_SIZE) {
		context->has_evicted |= context->generations[1].count;
		hash_clear(&context->generations[1], free);
		context->generations[1] = context->generations[0];
		context->generations[0] = (struct hash){};
	}
	record->ev = *ev;
	hash_add(&context->generations[0], &record->node,
		 get_saved_key(&context->origin, ev->kind));
}

const struct origin *probe_get_origin(const struct probe_context *context)
{
	return &context->origin;
}

const struct capture *probe_get_capture(const struct probe_context *context)
{
	return context->reader->capture;
}

struct hash *probe_get_table(struct probe_context *context)
{
	return &context->table;
}

void probe_emit(struct probe_context *context, const struct rt_event *ev, enum rt_kind kind)
{
	struct reader *reader = context->reader;
	struct rt_event target;

	if (reader->skipped_kinds[kind] || reader->at_limit)
		return;
	target = *ev;
	rt_change_kind(&target, kind);
	reader->sink->event(reader->ctx, &context->origin, &target);
}

/* Returns false if the call began before the capture, or its entry record was lost. */
static bool join_entry(struct probe_context *context, enum rt_kind entry_kind, struct rt_event *ev)
{
	const struct rt_event *entry = probe_get_saved(context, entry_kind);
	struct rt_event joined;

	if (!entry)
		return false;
	joined = *entry;
	rt_merge_event(&joined, ev);
	*ev = joined;
	probe_discard_saved(context, entry_kind);
	return true;
}

static void clear_context(struct probe_context *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(context->generations); i++)
		hash_clear(&context->generations[i], free);
	hash_clear(&context->table, free);
	*context = (struct probe_context){};
}

void probe_translate(struct reader *reader, const struct origin *origin, const struct rt_event *ev)
{
	const struct probe *probe = probe_find(ev->kind);
	struct probe_context *context = reader->probe_context ?: xcalloc(1, sizeof(*context));
	struct rt_event copy = *ev;

	if (context->has_loss)
		clear_context(context);
	reader->probe_context = context;
	context->reader = reader;
	context->origin = *origin;
	context->origin.from_probe = true;
	if (probe->entry && !join_entry(context, probe->entry, &copy)) {
		if (context->has_evicted)
			reader_report_loss(reader, LOSS_UNDECODABLE, origin->time, origin->time, 1);
		return;
	}
	if (probe->is_saved)
		save_record(context, ev);
	if (probe->translate)
		probe->translate(context, &copy);
	else if (!probe->is_saved)
		probe_emit(context, &copy, probe->targets[0]);
}

void probe_enable_targets(struct capture *capture)
{
	for_each_probe(probe) {
		if (!capture->enabled[probe->kind] || probe->is_saved ||
		    probe != probe_find(probe->kind) ||
		    (probe->entry && !capture->enabled[probe->entry]))
			continue;
		for (size_t i = 0; i < PROBE_TARGETS_MAX && probe->targets[i]; i++) {
			capture->probed[probe->targets[i]] |= !capture->enabled[probe->targets[i]];
			capture->enabled[probe->targets[i]] = true;
		}
	}
}

void probe_handle_loss(struct reader *reader)
{
	if (reader->probe_context)
		reader->probe_context->has_loss = true;
}

void probe_free_context(struct reader *reader)
{
	if (reader->probe_context)
		clear_context(reader->probe_context);
	free(reader->probe_context);
}
