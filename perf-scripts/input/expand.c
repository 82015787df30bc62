// SPDX-License-Identifier: GPL-2.0-only
/* Expand the command line's paths into a list of distinct captures. */
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/bounds.h"
#include "input/history.h"
#include "input/interrupt.h"
#include "input/text/probe.h"
#include "input/unpack.h"
#include "util/hash.h"
#include "util/scan.h"

#define SAMPLE_SIZE (4 * KIB)

struct fingerprint {
	struct hash_node node;
	unsigned int index; /* in sources->entries */
};

struct expansion {
	struct sources *sources;
	struct spill spill;
	struct hash fingerprints;
	u64 file_count; /* captures, duplicates and errors, but not skipped files */
};

/* A file at any level of nesting, which may be a capture, a container or neither. */
struct candidate {
	struct expansion *expansion;
	const char *name;
	const char *hostname;
	struct extent extent;
	char *error; /* why the data after @extent is missing, or NULL */
	struct file_header header;
	unsigned int depth;
	bool is_fragment;   /* see struct source */
	bool is_member;	    /* of a directory or an archive, so not named by the user */
	bool error_claimed; /* by an entry that was unpacked from this one */
};

static void expand_candidate(struct candidate *candidate);

static struct source *add_source(const struct candidate *candidate)
{
	struct sources *sources = candidate->expansion->sources;

	if (sources->count == MAX_CAPTURES)
		die("%s: over the limit of %d captures", candidate->name, MAX_CAPTURES);
	if (powerof2(sources->count))
		sources->entries = xreallocarray(sources->entries, 2 * sources->count + 1,
						 sizeof(*sources->entries));
	candidate->expansion->file_count++;
	sources->entries[sources->count] = (struct source){
		.name = xasprintf("%s", candidate->name),
		.hostname = candidate->hostname ? xasprintf("%s", candidate->hostname) : NULL,
		.extent = candidate->extent,
		.error = candidate->error ? xasprintf("%s", candidate->error) : NULL,
		.header = candidate->header,
		.is_fragment = candidate->is_fragment,
	};
	if (candidate->extent.path)
		sources->entries[sources->count].extent.path =
			sources->entries[sources->count].name;
	return &sources->entries[sources->count++];
}

/* Add an entry with no data, so that read_capture() reports @error in argument order. */
static void add_error(struct expansion *expansion, const char *name, const char *error)
{
	add_source(&(struct candidate){ .expansion = expansion,
					.name = name,
					.error = (char *)error,
					.is_fragment = has_history_name(name) &&
						       !strcmp(error, strerrordesc_np(ENOENT)) });
}

/* Hash the size, the start, the middle and the end of @stream. */
static u64 compute_fingerprint(struct stream *stream)
{
	u64 last_offset = stream->size - MIN(stream->size, SAMPLE_SIZE), key = stream->size;
	u8 sample[SAMPLE_SIZE];

	for (int i = 0; i <= 2; i++)
		key = hash_bytes(key, sample,
				 stream_copy(stream, last_offset * i / 2, sample, sizeof(sample)));
	return key;
}

static bool has_same_content(struct stream *stream, const struct extent *extent)
{
	struct stream other;
	bool equal = extent->size == stream->size;

	extent_open(extent, &other);
	stream_seek(stream, 0);
	while (equal && stream_fill(stream, 1) && stream_fill(&other, 1)) {
		size_t size = MIN(stream_count_available(stream), stream_count_available(&other));

		equal = !memcmp(stream->at, other.at, size);
		stream->at += size;
		other.at += size;
	}
	stream_close(&other);
	return equal && stream_get_offset(stream) == stream->size;
}

static u64 hash_whole_content(u64 key, struct stream *stream)
{
	u8 block[SAMPLE_SIZE];

	for (u64 offset = 0; offset < stream->size; offset += sizeof(block))
		key = hash_bytes(key, block, stream_copy(stream, offset, block, sizeof(block)));
	return key;
}

/* Return the source with fingerprint @key and the content of @stream, or NULL. */
static const struct source *find_original(const struct expansion *expansion, u64 key,
					  struct stream *stream)
{
	for (struct hash_node *node = hash_find(&expansion->fingerprints, key); node;
	     node = hash_find_older(node)) {
		const struct source *original =
			&expansion->sources
				 ->entries[hash_entry(node, struct fingerprint, node)->index];

		if (has_same_content(stream, &original->extent))
			return original;
	}
	return NULL;
}

static void add_unless_duplicate(const struct candidate *candidate, struct stream *stream)
{
	struct expansion *expansion = candidate->expansion;
	u64 key = compute_fingerprint(stream);
	const struct source *original = NULL;
	struct fingerprint *fingerprint;

	/* Two hosts on which nothing happened print the same text. */
	if (candidate->hostname)
		key = hash_bytes(key, candidate->hostname, strlen(candidate->hostname));
	if (!candidate->error && hash_find(&expansion->fingerprints, key)) {
		original = find_original(expansion, key, stream);
		/* Otherwise files that differ only outside the samples are compared pairwise. */
		if (!original) {
			key = hash_whole_content(key, stream);
			original = find_original(expansion, key, stream);
		}
	}
	if (original) {
		log_notice("%s: skipped: it has the same content as %s", candidate->name,
			   original->name);
		spill_discard(&expansion->spill, &candidate->extent);
		expansion->file_count++;
		return;
	}
	fingerprint = xcalloc(1, sizeof(*fingerprint));
	fingerprint->index = expansion->sources->count;
	hash_add(&expansion->fingerprints, &fingerprint->node, key);
	add_source(candidate);
}

/* A member that is named like a capture must be one: a host whose recording failed is an error. */
static bool has_capture_name(const char *path)
{
	const char *name = basename(path), *colon = strrchr(name, ':');

	return !fnmatch("@([!.]*.@(dat|data|trace|tar|tgz)|trace|trace.txt)?(.gz|.xz|.zst|.bz2)",
			colon ? colon + 1 : name, FNM_EXTMATCH);
}

static void expand_member(void *ctx, const char *name, const struct extent *extent,
			  const char *error)
{
	struct candidate *parent = ctx;
	struct candidate member = {
		.expansion = parent->expansion,
		.depth = parent->depth + 1,
		.is_member = parent->is_member || name,
	};
	char *path =
		name ? xasprintf("%s:%s", parent->name, name + (strncmp(name, "./", 2) ? 0 : 2))
		     : NULL;

	member.name = path ?: parent->name;
	if (error || !name) {
		error = parent->error ?: error;
		parent->error_claimed = true;
	}
	member.error = error ? xasprintf("%s", error) : NULL;
	if (extent) {
		member.extent = *extent;
		expand_candidate(&member);
	} else {
		log_notice("%s: skipped: a link or special file", member.name);
	}
	free(member.error);
	free(path);
}

static void expand_host(void *ctx, const char *name, const struct extent *extent, const char *error)
{
	const struct candidate *parent = ctx;
	struct candidate host = { .expansion = parent->expansion, .depth = parent->depth + 1 };
	char *path, *hostname;

	if (!name) {
		add_error(parent->expansion, parent->name, error);
		return;
	}
	/* srun -l prints a task number. */
	hostname = xasprintf("%s%s", name[strspn(name, DIGITS)] ? "" : "task", name);
	path = xasprintf("%s:%s", parent->name, hostname);
	host.name = path;
	host.hostname = hostname;
	host.extent = *extent;
	host.error = parent->error ?: (char *)error;
	expand_candidate(&host);
	free(hostname);
	free(path);
}

static void unpack_candidate(struct candidate *candidate, struct stream *stream,
			     enum content_type type)
{
	struct expansion *expansion = candidate->expansion;

	if (candidate->depth == MAX_NESTING) {
		add_error(expansion, candidate->name, "archives are nested too deeply");
		return;
	}
	if (type == CONTENT_TEXT)
		split_by_host(stream, &expansion->spill, expand_host, candidate);
	else
		unpack_stream(stream, type, &expansion->spill, expand_member, candidate);
	if (candidate->error && !candidate->error_claimed && type != CONTENT_TEXT)
		add_error(expansion, candidate->name, candidate->error);
	spill_discard(&expansion->spill, &candidate->extent);
}

static void expand_candidate(struct candidate *candidate)
{
	struct expansion *expansion = candidate->expansion;
	bool is_capture =
		!candidate->is_member || candidate->error || has_capture_name(candidate->name);
	enum content_type type;
	struct stream stream;

	if (!candidate->depth)
		expansion->spill.quota =
			FREE_EXPANSION_BYTES + MAX_EXPANSION * candidate->extent.size;
	extent_open(&candidate->extent, &stream);
	type = detect_content_type(&stream);
	if (is_packed(type) ||
	    (type == CONTENT_TEXT && !candidate->hostname && has_host_prefixes(&stream))) {
		unpack_candidate(candidate, &stream, type);
		stream_close(&stream);
		return;
	}
	if (type == CONTENT_TEXT)
		is_capture = is_capture || contains_trace_text(&stream);
	else if (type != CONTENT_EMPTY && type != CONTENT_PCAP && type != CONTENT_UNKNOWN)
		is_capture = true;
	if (type == CONTENT_PERF_PIPE)
		perf_peek(&stream, &candidate->header, false);
	candidate->is_fragment = has_history_name(candidate->name) && !candidate->header.recording;
	if (stream.error) {
		add_error(expansion, candidate->name, strerror(stream.error));
	} else if (!is_capture) {
		log_notice("%s: skipped: %s", candidate->name,
			   type == CONTENT_EMPTY ? "the file is empty" : "not a capture");
		spill_discard(&expansion->spill, &candidate->extent);
	} else if (type == CONTENT_EMPTY || candidate->is_fragment) {
		add_source(candidate);
	} else {
		add_unless_duplicate(candidate, &stream);
	}
	stream_close(&stream);
}

/* Whether @pipe is analyzed as it arrives, instead of being copied to the temporary file. */
static bool is_streamed(const struct sources *sources, struct stream *pipe)
{
	enum content_type type = detect_content_type(pipe);

	if (type == CONTENT_UNKNOWN) /* it may be endless, and its first bytes give the error */
		return true;
	if (sources->path_count > 1 || sources->access == ACCESS_REPEATED)
		return false;
	return type == CONTENT_PERF_PIPE ||
	       (type == CONTENT_TEXT && sources->access == ACCESS_STREAMING &&
		!has_host_prefixes(pipe));
}

static void expand_pipe(struct expansion *expansion, const char *name, int fd)
{
	struct candidate candidate = { .expansion = expansion, .name = name };
	struct stream *pipe = xcalloc(1, sizeof(*pipe));
	struct spill *spill = &expansion->spill;

	stream_open_pipe(pipe, fd);
	catch_interrupts();
	if (is_streamed(expansion->sources, pipe)) {
		release_interrupts();
		add_source(&candidate)->pipe = pipe;
		return;
	}
	spill->quota = UINT64_MAX;
	candidate.extent = spill_begin_extent(spill, 0);
	while (stream_fill(pipe, 1) &&
	       spill_append(spill, &candidate.extent, pipe->at, stream_count_available(pipe)))
		pipe->at = pipe->end;
	release_interrupts();
	if (pipe->error)
		spill_set_error(spill, "%s", strerror(pipe->error));
	stream_close(pipe);
	free(pipe);
	candidate.error = *spill->error ? xasprintf("%s", spill->error) : NULL;
	expand_candidate(&candidate);
	free(candidate.error);
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
	return strverscmp((*a)->fts_name, (*b)->fts_name);
}

static void expand_directory(struct expansion *expansion, char *path)
{
	FTS *tree = fts_open((char *[]){ path, NULL }, FTS_LOGICAL, compare_names);
	const FTSENT *entry;

	if (!tree)
		die("%s: %m", path);
	for (errno = 0; (entry = fts_read(tree)); errno = 0) {
		struct candidate member = { .expansion = expansion,
					    .name = entry->fts_path,
					    .is_member = true };

		switch (entry->fts_info) {
		case FTS_F:
			member.extent = (struct extent){ entry->fts_path, -1,
							 .size = entry->fts_statp->st_size };
			expand_candidate(&member);
			break;
		case FTS_DNR:
		case FTS_ERR:
		case FTS_NS:
			add_error(expansion, member.name, strerror(entry->fts_errno));
			break;
		case FTS_SLNONE:
			add_error(expansion, member.name, "a dangling symbolic link");
			break;
		case FTS_DEFAULT:
			log_notice("%s: skipped: a special file", member.name);
			break;
		}
	}
	if (errno)
		add_error(expansion, path, strerror(errno));
	fts_close(tree);
}

static void expand_path(struct expansion *expansion, char *path)
{
	bool is_stdin = !strcmp(path, "-");
	struct candidate candidate = { .expansion = expansion,
				       .name = is_stdin ? "standard input" : path };
	int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	u64 previous_count = expansion->file_count;
	struct stat status;

	if (fd < 0 || fstat(fd, &status)) {
		add_error(expansion, candidate.name, strerror(errno));
	} else if (S_ISDIR(status.st_mode) && !is_stdin) {
		close(fd);
		expand_directory(expansion, path);
	} else if (S_ISREG(status.st_mode) && status.st_size && !lseek(fd, 0, SEEK_CUR)) {
		close(fd);
		candidate.extent =
			(struct extent){ is_stdin ? NULL : path, is_stdin ? STDIN_FILENO : -1,
					 .size = status.st_size };
		expand_candidate(&candidate);
	} else {
		/* The files of tracefs are regular, but have no size and cannot be mapped. */
		expand_pipe(expansion, candidate.name, fd);
	}
	if (expansion->file_count == previous_count)
		add_error(expansion, candidate.name, "contains no capture");
}

void expand_sources(struct sources *sources)
{
	struct expansion expansion = { .sources = sources, .spill.fd = -1 };

	sources->start_time = read_monotonic_ns();
	if (sources->live)
		add_source(&(struct candidate){ .expansion = &expansion, .name = "live" });
	for (unsigned int i = 0; i < sources->path_count; i++)
		expand_path(&expansion, sources->paths[i]);
	hash_clear(&expansion.fingerprints, free);
	group_history_files(sources);
}
