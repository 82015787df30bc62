// SPDX-License-Identifier: GPL-2.0-only
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "analysis/findings.h"

#define OVERFLOW_COUNTERS 4096

/* The count at which a subject past FINDINGS_MAX gets a group.  Doubles every PROMOTION_BATCH. */
#define PROMOTION_COUNT 4ULL
#define PROMOTION_BATCH 512

/* A Misra-Gries counter, which finds a frequent subject among those past FINDINGS_MAX. */
struct overflow_counter {
	u64 key;
	u64 weight;
	u64 count; /* occurrences of @key since it took this counter */
	const struct capture *capture;
	u64 first;
};

#define FORMAT_ARGUMENTS(text, fmt)                       \
	do {                                              \
		va_list args;                             \
		va_start(args, fmt);                      \
		vsnprintf(text, sizeof(text), fmt, args); \
		va_end(args);                             \
	} while (0)

struct findings *findings_create(unsigned int capture_count)
{
	struct findings *findings = xcalloc(1, sizeof(*findings));

	findings->capture_count = capture_count;
	return findings;
}

void finding_free(struct finding *finding)
{
	for (size_t i = 0; i < FINDING_EVIDENCE; i++)
		free(finding->evidence[i]);
	for (size_t i = 0; i < FINDING_PEERS; i++)
		free(finding->peers[i]);
	free(finding->occurrences);
	free(finding->locations);
	free(finding->subject);
	free(finding->summary);
	free(finding);
}

static void free_finding(void *node)
{
	finding_free(hash_entry(node, struct finding, node));
}

void findings_clear(struct findings *findings)
{
	hash_clear(&findings->groups, free_finding);
	while (findings->note_count)
		free(findings->notes[--findings->note_count].text);
	free(findings->overflow_counters);
	findings->overflow_counters = NULL;
	findings->sorted_count = 0;
	findings->has_limitation = false;
	findings->activity = NULL;
}

void findings_free(struct findings *findings)
{
	findings_clear(findings);
	free(findings->sorted);
	free(findings->filter_description);
	free(findings);
}

static u64 hash_group(const struct cause *cause, const char *subject, u64 variant)
{
	return hash_bytes(hash_mix(hash_mix(0, (uintptr_t)cause), variant), subject,
			  strlen(subject));
}

static struct finding *find_group(const struct findings *findings, u64 key)
{
	return hash_entry(hash_find(&findings->groups, key), struct finding, node);
}

static struct finding *create_group(struct findings *findings, const struct cause *cause,
				    const char *subject, u64 key)
{
	struct finding *finding = xcalloc(1, sizeof(*finding));

	finding->cause = cause;
	finding->subject = xstrndup(subject, strlen(subject));
	hash_add(&findings->groups, &finding->node, key);
	return finding;
}

static struct finding *get_overflow_group(struct findings *findings, const struct cause *cause)
{
	u64 key = hash_group(cause, "others", 0);
	struct finding *finding = find_group(findings, key);

	if (!finding) {
		finding = create_group(findings, cause, "others", key);
		finding_set_summary(finding, "More of the same, past the limit of %d groups.",
				    FINDINGS_MAX);
	}
	return finding;
}

struct finding *findings_get_group(struct findings *findings, const struct cause *cause,
				   const char *subject, u64 variant)
{
	u64 key = hash_group(cause, subject, variant);
	struct finding *finding = find_group(findings, key);

	if (finding)
		return finding;
	return findings->groups.count < FINDINGS_MAX ? create_group(findings, cause, subject, key)
						     : get_overflow_group(findings, cause);
}

/* Return the overflow group of @cause, or a new group for @subject once it has recurred enough. */
static struct finding *count_overflow(struct findings *findings, const struct cause *cause,
				      const char *subject, u64 key, const struct capture *capture,
				      u64 time)
{
	struct finding *others = get_overflow_group(findings, cause), *finding;
	size_t doublings = (findings->groups.count - FINDINGS_MAX) / PROMOTION_BATCH;
	struct overflow_counter *counter;

	if (!findings->overflow_counters)
		findings->overflow_counters = xcalloc(OVERFLOW_COUNTERS, sizeof(*counter));
	counter = &findings->overflow_counters[key % OVERFLOW_COUNTERS];
	if (counter->key != key && counter->weight > 1) {
		counter->weight--;
		return others;
	}
	if (counter->key != key)
		*counter = (struct overflow_counter){ key, .capture = capture, .first = time };
	if (counter->count < PROMOTION_COUNT << doublings) {
		counter->weight++;
		counter->count++;
		return others;
	}
	finding = create_group(findings, cause, subject, key);
	finding->capture = counter->capture;
	finding->first = counter->first;
	finding->count = counter->count;
	finding->other_peers = counter->count;
	others->count -= counter->count;
	*counter = (struct overflow_counter){};
	return finding;
}

static void update_latest(struct finding *finding, const struct capture *capture, u64 time)
{
	if (capture && capture_get_date(capture, time) > finding_get_last_date(finding)) {
		finding->latest_capture = capture;
		finding->latest = time;
	}
}

struct finding *findings_add(struct findings *findings, const struct cause *cause,
			     const char *subject, u64 variant, const struct capture *capture,
			     u64 time)
{
	u64 key = hash_group(cause, subject, variant);
	struct finding *finding = find_group(findings, key);

	if (!finding && findings->groups.count < FINDINGS_MAX)
		finding = create_group(findings, cause, subject, key);
	else if (!finding)
		finding = count_overflow(findings, cause, subject, key, capture, time);
	if (!finding->count++) {
		finding->capture = capture;
		finding->first = time;
	}
	if (capture == finding->capture) {
		finding->first = MIN(finding->first, time);
		finding->last = MAX(finding->last, time);
	}
	update_latest(finding, capture, time);
	return finding;
}

void finding_set_summary(struct finding *finding, const char *fmt, ...)
{
	char text[FINDING_TEXT_MAX];

	FORMAT_ARGUMENTS(text, fmt);
	free(finding->summary);
	finding->summary = xstrndup(text, sizeof(text));
}

void finding_add_evidence(struct finding *finding, const char *fmt, ...)
{
	char text[FINDING_TEXT_MAX];

	for (size_t i = 0; i < FINDING_EVIDENCE; i++) {
		if (finding->evidence[i])
			continue;
		FORMAT_ARGUMENTS(text, fmt);
		finding->evidence[i] = xstrndup(text, sizeof(text));
		return;
	}
}

void finding_add_occurrence(struct finding *finding, enum incident_rank rank,
			    const struct occurrence *occurrence)
{
	size_t count = finding->occurrence_count;

	if (count == FINDING_OCCURRENCES)
		return;
	if (powerof2(count))
		finding->occurrences = xreallocarray(finding->occurrences, count ? 2 * count : 1,
						     sizeof(*occurrence));
	finding->occurrences[finding->occurrence_count++] = *occurrence;
	finding->rank = rank;
}

static void count_peer(struct finding *finding, const char *name, u64 count)
{
	for (size_t i = 0; i < FINDING_PEERS; i++) {
		if (!finding->peers[i])
			finding->peers[i] = xstrndup(name, FINDING_TEXT_MAX);
		if (!strcmp(finding->peers[i], name)) {
			finding->peer_counts[i] += count;
			return;
		}
	}
	finding->other_peers += count;
}

void finding_add_peer(struct finding *finding, const char *name)
{
	count_peer(finding, name, 1);
}

static void count_location(struct finding *finding, const struct finding_location *location)
{
	for (size_t i = 0; i < finding->location_count; i++) {
		struct finding_location *known = &finding->locations[i];

		if (known->port == location->port && !strcmp(known->device, location->device)) {
			known->count += location->count;
			return;
		}
	}
	if (finding->location_count == FINDING_LOCATIONS)
		return;
	finding->locations =
		xreallocarray(finding->locations, finding->location_count + 1, sizeof(*location));
	finding->locations[finding->location_count++] = *location;
}

void findings_add_location(const struct findings *findings, struct finding *finding,
			   const char *device, u8 port)
{
	struct finding_location location = { .port = port, .count = 1 };

	if (!findings->is_stream || !*device || !strcmp(device, "none"))
		return;
	memccpy(location.device, device, '\0', sizeof(location.device) - 1);
	count_location(finding, &location);
}

static void add_note(struct findings *findings, enum note_kind kind, u64 count, const char *unit,
		     const char *text)
{
	struct note *note, *end = findings->notes + findings->note_count;

	findings->has_limitation |= kind == NOTE_LIMITATION;
	/* Notes with a unit have constant text, and fit in the other half. */
	if (findings->note_count >= NOTES_MAX / 2 && !unit)
		text = "Further notes are omitted.";
	for (note = findings->notes; note < end; note++)
		if (note->kind == kind && !strcmp(note->text, text) &&
		    !strcmp(note->unit ?: "", unit ?: ""))
			break;
	if (note == findings->notes + NOTES_MAX)
		return;
	if (note == end)
		findings->notes[findings->note_count++] =
			(struct note){ kind, 0, unit, xstrndup(text, FINDING_TEXT_MAX) };
	note->count += count;
}

void findings_add_note(struct findings *findings, const char *fmt, ...)
{
	char text[FINDING_TEXT_MAX];

	FORMAT_ARGUMENTS(text, fmt);
	add_note(findings, NOTE_GENERAL, 0, NULL, text);
}

void findings_add_limitation(struct findings *findings, const char *fmt, ...)
{
	char text[FINDING_TEXT_MAX];

	FORMAT_ARGUMENTS(text, fmt);
	add_note(findings, NOTE_LIMITATION, 0, NULL, text);
}

void findings_add_count(struct findings *findings, enum note_kind kind, u64 count, const char *unit,
			const char *text)
{
	if (count)
		add_note(findings, kind, count, unit, text);
}

bool findings_accept_result(struct findings *findings, enum filter_result result)
{
	if (result == ROW_MISMATCH)
		add_note(findings, NOTE_GENERAL, 0, NULL,
			 "Findings that do not match the filter are omitted.");
	else if (result == ROW_UNKNOWN)
		add_note(
			findings, NOTE_LIMITATION, 0, NULL,
			"A finding is omitted because the trace does not show whether it matches the filter. Ask again with only --since and --until.");
	return result == ROW_MATCH;
}

bool findings_has_note(const struct findings *findings, enum note_kind kind)
{
	for (size_t i = 0; i < findings->note_count; i++)
		if (findings->notes[i].kind == kind)
			return true;
	return false;
}

void finding_merge(struct finding *earlier, struct finding *later)
{
	earlier->count += later->count;
	if (later->capture == earlier->capture) {
		earlier->first = MIN(earlier->first, later->first);
		earlier->last = MAX(earlier->last, later->last);
	}
	earlier->longest = MAX(earlier->longest, later->longest);
	update_latest(earlier, later->latest_capture, later->latest);
	earlier->other_peers += later->other_peers;
	earlier->peers_label = earlier->peers_label ?: later->peers_label;
	for (size_t i = 0; i < FINDING_PEERS && later->peers[i]; i++)
		count_peer(earlier, later->peers[i], later->peer_counts[i]);
	for (size_t i = 0; i < later->occurrence_count; i++)
		finding_add_occurrence(earlier, later->rank, &later->occurrences[i]);
	for (size_t i = 0; i < later->location_count; i++)
		count_location(earlier, &later->locations[i]);
	finding_free(later);
}

static void merge_group(struct findings *findings, struct finding *later)
{
	struct finding *earlier = find_group(findings, later->node.key);

	if (earlier && earlier->count) {
		finding_merge(earlier, later);
		return;
	}
	if (earlier) {
		later->longest = MAX(earlier->longest, later->longest);
		hash_remove(&findings->groups, &earlier->node);
		free_finding(&earlier->node);
	}
	hash_add(&findings->groups, &later->node, later->node.key);
}

void findings_merge(struct findings *findings, struct findings *source)
{
	for (struct hash_node *node = hash_get_next(&source->groups, NULL), *next; node;
	     node = next) {
		next = hash_get_next(&source->groups, node);
		hash_remove(&source->groups, node);
		merge_group(findings, hash_entry(node, struct finding, node));
	}
	for (struct note *note = source->notes; note < source->notes + source->note_count; note++)
		add_note(findings, note->kind, note->count, note->unit, note->text);
	findings->has_limitation |= source->has_limitation;
	findings->read_count += source->read_count;
	findings_free(source);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = *(struct finding *const *)left;
	const struct finding *b = *(struct finding *const *)right;

	if (a->cause->severity != b->cause->severity)
		return a->cause->severity < b->cause->severity ? -1 : 1;
	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return strcmp(a->cause->name, b->cause->name) ?: strcmp(a->subject, b->subject) ?:
		       (a->first > b->first) - (a->first < b->first);
}

void findings_sort(struct findings *findings)
{
	struct hash_node *node = NULL;

	findings->sorted =
		xreallocarray(findings->sorted, findings->groups.count, sizeof(struct finding *));
	for (findings->sorted_count = 0; (node = hash_get_next(&findings->groups, node));) {
		struct finding *finding = hash_entry(node, struct finding, node);

		if (finding->count)
			findings->sorted[findings->sorted_count++] = finding;
	}
	qsort(findings->sorted, findings->sorted_count, sizeof(struct finding *), compare_findings);
}
