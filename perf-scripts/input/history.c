// SPDX-License-Identifier: GPL-2.0-only
/* Group history files into recordings, and select those of the time window from their headers. */
#include <fnmatch.h>
#include <stdlib.h>

#include "input/history.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The length of the directory or archive at the start of @path, with its separator. */
static size_t get_directory_length(const char *path)
{
	size_t length = strlen(path);

	while (length && path[length - 1] != '/' && path[length - 1] != ':')
		length--;
	return length;
}

bool has_history_name(const char *path)
{
	return !fnmatch("rdmatrace-[0-9]*-*.data*", path + get_directory_length(path), 0);
}

static bool is_in_same_directory(const struct source *a, const struct source *b)
{
	size_t length = get_directory_length(a->name);

	return length == get_directory_length(b->name) && !memcmp(a->name, b->name, length);
}

/*
 * A reset can leave a file without its whole header, and the monitor can delete one meanwhile.
 * Return true if entry @index is such a file beside others, whose sequence numbers show the gap.
 */
static bool skip_fragment(struct sources *sources, size_t index)
{
	struct source *fragment = &sources->entries[index],
		      *end = sources->entries + sources->count;
	bool has_sibling = false;

	if (!fragment->is_fragment)
		return false;
	for (struct source *other = sources->entries; other < end; other++) {
		if (!other->header.sequence || !is_in_same_directory(fragment, other))
			continue;
		has_sibling = true;
		other->header.has_successor |= strverscmp(other->name, fragment->name) < 0;
	}
	if (has_sibling)
		log_notice("%s: skipped: %s", fragment->name,
			   fragment->error ?: "cut short in its header");
	return has_sibling;
}

static int compare_recording_ids(const struct file_header *a, const struct file_header *b)
{
	return strcmp(a->boot_id, b->boot_id) ?: COMPARE(a->recording, b->recording);
}

/* Of two copies of one file, the larger comes first. */
static int compare_files(const void *left, const void *right)
{
	const struct source *a = left, *b = right;

	return compare_recording_ids(&a->header, &b->header) ?:
		       COMPARE(a->header.sequence, b->header.sequence) ?:
		       COMPARE(b->extent.size, a->extent.size);
}

static u64 get_start_date(const struct recording *recording)
{
	return recording->files->header.start_time + recording->epoch_offset;
}

static int compare_recordings(const void *left, const void *right)
{
	const struct recording *a = left, *b = right;

	return strverscmp(a->machine, b->machine) ?: COMPARE(get_start_date(a), get_start_date(b));
}

/* Split the sorted @files into @recordings, without duplicates, and return how many those are. */
static size_t split_recordings(struct source *files, size_t file_count,
			       struct recording *recordings)
{
	struct source *last = NULL;
	size_t count = 0;

	for (struct source *file = files; file < files + file_count; file++) {
		if (!last || compare_recording_ids(&last->header, &file->header)) {
			last = file;
			recordings[count++] = (struct recording){ .files = file, .file_count = 1 };
		} else if (last->header.sequence == file->header.sequence) {
			log_notice("%s: skipped: %s is a copy that is at least as long", file->name,
				   last->name);
		} else {
			struct source duplicate = *++last;

			*last = *file;
			*file = last == file ? *last : duplicate;
			recordings[count - 1].file_count++;
		}
	}
	return count;
}

/* A step of the wall clock corrects it, so the latest clock reference dates the whole boot. */
static void identify_recordings(struct recording *recordings, size_t count)
{
	for (size_t i = count; i--;) {
		struct recording *recording = &recordings[i], *next = recording + 1;
		struct source *last = &recording->files[recording->file_count - 1];

		source_scan_to_end(last);
		recording->epoch_offset = last->header.epoch_offset;
		if (i + 1 < count && !strcmp(next->files->header.boot_id, last->header.boot_id))
			recording->epoch_offset = next->epoch_offset;
		recording->machine = xasprintf("%.*s%s", (int)get_directory_length(last->name),
					       last->name, last->header.hostname);
	}
}

static bool is_continued(const struct recording *recording, size_t index)
{
	return index + 1 < recording->file_count &&
	       recording->files[index + 1].header.sequence ==
		       recording->files[index].header.sequence + 1;
}

/* Whether all events of the first file of @recording precede @since. */
static bool ends_before(struct recording *recording, s64 since)
{
	struct source *file = recording->files;

	if (recording->file_count > 1 && (s64)file[1].header.start_time <= since)
		return true;
	if (is_continued(recording, 0) || (s64)file->header.start_time >= since)
		return false;
	source_scan_to_end(file);
	return (s64)file->header.last_time < since;
}

/* Drop the files before @window.  read_recording() stops at its end. */
static void apply_window(struct recording *recording, const struct time_window *window)
{
	struct time_range range = window_resolve(window, recording->epoch_offset);

	while (recording->file_count > 1 && ends_before(recording, range.since)) {
		recording->files++;
		recording->file_count--;
	}
	recording->is_outside_window = ends_before(recording, range.since) ||
				       (s64)recording->files->header.start_time > range.until;
}

static void add_recording(struct sources *sources, const struct recording *recording)
{
	struct source *entry = &sources->entries[sources->count++];

	*entry = (struct source){
		.name = recording->files->name,
		.hostname = recording->files[recording->file_count - 1].header.hostname,
		.recording = recording
	};
	for (size_t i = 0; i < recording->file_count && !recording->is_outside_window; i++)
		entry->extent.size += recording->files[i].extent.size;
}

/* A machine with nothing in the window keeps its last recording, which reports that. */
static void add_recordings(struct sources *sources, struct recording *recordings, size_t count)
{
	struct recording *previous = NULL;

	for (struct recording *each = recordings; each < recordings + count; each++) {
		bool is_last = each + 1 == recordings + count ||
			       strcmp(each->machine, each[1].machine) != 0;

		apply_window(each, &sources->window);
		if (!each->is_outside_window || (is_last && !previous)) {
			add_recording(sources, each);
			each->has_predecessor = previous;
			if (previous)
				previous->successor = each;
			previous = each;
		}
		if (is_last)
			previous = NULL;
	}
}

void group_history_files(struct sources *sources)
{
	size_t entry_count = sources->count, file_count = 0, count;

	sources->files = xcalloc(entry_count + 1, sizeof(*sources->files));
	for (size_t i = 0; i < entry_count; i++)
		sources->entries[i].is_fragment = skip_fragment(sources, i);
	sources->count = 0;
	for (struct source *entry = sources->entries; entry < sources->entries + entry_count;
	     entry++) {
		if (entry->header.sequence) {
			sources->files[file_count++] = *entry;
		} else if (entry->is_fragment) {
			free(entry->name);
			free(entry->error);
		} else {
			sources->entries[sources->count++] = *entry;
		}
	}
	qsort(sources->files, file_count, sizeof(*sources->files), compare_files);
	sources->recordings = xcalloc(file_count + 1, sizeof(*sources->recordings));
	count = split_recordings(sources->files, file_count, sources->recordings);
	identify_recordings(sources->recordings, count);
	qsort(sources->recordings, count, sizeof(*sources->recordings), compare_recordings);
	add_recordings(sources, sources->recordings, count);
}
