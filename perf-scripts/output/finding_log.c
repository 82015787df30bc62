// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/param.h>

#include "output/finding_log.h"
#include "output/findings.h"

/* A finding or a note that was logged recently. */
struct log_entry {
	struct hash_node node;
	const struct cause *cause; /* NULL for a note */
	struct finding *repeats;   /* not yet logged, or NULL */
	u64 interval; /* 0 once one had no repeat: the next occurrence is then logged at once */
	u64 due_time;
};

static struct log_entry *get_entry(struct hash_node *node)
{
	return hash_entry(node, struct log_entry, node);
}

static struct log_entry *add_entry(struct finding_log *log, u64 key, const struct cause *cause)
{
	struct log_entry *entry = xcalloc(1, sizeof(*entry));

	entry->cause = cause;
	hash_add(&log->entries, &entry->node, key);
	return entry;
}

static void set_interval(struct log_entry *entry, u64 interval, u64 now)
{
	entry->interval = MIN(interval, LOG_INTERVAL_MAX_NS);
	entry->due_time = now + (entry->interval ?: LOG_INTERVAL_MAX_NS);
}

static size_t count_entries(const struct finding_log *log, const struct cause *cause)
{
	size_t count = 0;

	for (struct hash_node *node = NULL; (node = hash_get_next(&log->entries, node));)
		count += get_entry(node)->cause == cause;
	return count;
}

/* Frees @finding. */
static void print_entry(struct finding_log *log, struct finding *finding, bool is_repeat)
{
	RT_TEXT(line, 8192);

	if (log->table) {
		findings_put_log_row(log->table, finding, is_repeat);
		table_flush(log->table);
	} else if (log->uses_stderr) {
		finding_put_line(&line, finding, is_repeat);
		log_notice("%s", rt_text_get_string(&line));
	} else {
		finding_put_line(&line, finding, is_repeat);
		out_put_escaped(rt_text_get_string(&line));
		out_put_char('\n');
	}
	log->line_count++;
	finding_free(finding);
}

static void replace_subject(struct finding *finding)
{
	free(finding->subject);
	finding->subject = xasprintf("others");
	finding_set_summary(finding, "More of the same, past the limit of %d subjects.",
			    LOG_SUBJECTS_MAX);
}

/* Takes over @finding. */
static void add_finding(struct finding_log *log, struct finding *finding, u64 now)
{
	/* Correlation may have changed the cause since the group's key was computed. */
	u64 others_key = hash_mix(0, (uintptr_t)finding->cause);
	u64 key = hash_mix(others_key, finding->node.key);
	struct log_entry *entry = get_entry(hash_find(&log->entries, key));

	if (!entry && count_entries(log, finding->cause) >= LOG_SUBJECTS_MAX) {
		replace_subject(finding);
		key = others_key;
		entry = get_entry(hash_find(&log->entries, key));
	}
	if (!entry || !entry->interval) {
		set_interval(entry ?: add_entry(log, key, finding->cause), LOG_INTERVAL_MIN_NS,
			     now);
		print_entry(log, finding, false);
	} else if (entry->repeats) {
		finding_merge(entry->repeats, finding);
	} else {
		entry->repeats = finding;
	}
}

static void add_note(struct finding_log *log, const struct note *note, u64 now)
{
	u64 key = hash_bytes(0, note->text, strlen(note->text));
	RT_TEXT(text, 2 * FINDING_TEXT_MAX);

	if ((note->kind != NOTE_GENERAL && note->kind != NOTE_LIMITATION) ||
	    hash_find(&log->entries, key) || count_entries(log, NULL) >= NOTES_MAX)
		return;
	set_interval(add_entry(log, key, NULL), 0, now);
	note_put_text(&text, note);
	log_notice("%s", rt_text_get_string(&text));
}

static void print_due_repeats(struct finding_log *log, u64 now)
{
	for (struct hash_node *next, *node = hash_get_next(&log->entries, NULL); node;
	     node = next) {
		struct log_entry *entry = get_entry(node);

		next = hash_get_next(&log->entries, node);
		if (now < entry->due_time)
			continue;
		if (entry->repeats) {
			print_entry(log, entry->repeats, true);
			entry->repeats = NULL;
			set_interval(entry, 2 * entry->interval, now);
		} else if (entry->interval) {
			set_interval(entry, 0, now);
		} else {
			hash_remove(&log->entries, node);
			free(entry);
		}
	}
}

void finding_log_update(struct finding_log *log, struct findings *batch, u64 now)
{
	print_due_repeats(log, now);
	for (size_t i = 0; batch && i < batch->sorted_count; i++) {
		hash_remove(&batch->groups, &batch->sorted[i]->node);
		add_finding(log, batch->sorted[i], now);
	}
	for (size_t i = 0; batch && !log->omits_notes && i < batch->note_count; i++)
		add_note(log, &batch->notes[i], now);
	out_flush();
}

static void free_entry(void *node)
{
	if (get_entry(node)->repeats)
		finding_free(get_entry(node)->repeats);
	free(node);
}

void finding_log_free(struct finding_log *log)
{
	hash_clear(&log->entries, free_entry);
}

void finding_log_flush(struct finding_log *log)
{
	print_due_repeats(log, INT64_MAX);
	finding_log_free(log);
	out_flush();
}
