/* SPDX-License-Identifier: GPL-2.0-only */
/* What `why` reports: failures grouped by cause and subject, and notes on the captures. */
#ifndef ANALYSIS_FINDINGS_H
#define ANALYSIS_FINDINGS_H

#include "analysis/filter.h"
#include "analysis/incident.h"
#include "input/capture.h"
#include "util/hash.h"

/* Past this many groups, new subjects share one group for each cause until they recur often. */
#define FINDINGS_MAX 10000
#define FINDING_PEERS 8
#define FINDING_EVIDENCE 6
#define FINDING_OCCURRENCES 1024
#define FINDING_TEXT_MAX 512
#define FINDING_LOCATIONS 64
#define NOTES_MAX 96

/* A failed record that is still open is reported once it has had no event for this long. */
#define FINDING_SETTLE_NS (400 * NSEC_PER_MSEC)

/* What may still end well, such as a wait for a send completion, is reported once it is this old. */
#define FINDING_HUNG_NS (10 * NSEC_PER_SEC)

/* Worst first. */
enum severity {
	SEVERITY_FAILED,
	SEVERITY_DELAYED, /* it succeeded, or may yet, but late or out of order */
	SEVERITY_UNKNOWN, /* the trace does not prove success or failure */
};

static inline const char *get_severity_name(enum severity severity)
{
	static const char *const names[] = { "failed", "warning", "unknown" };

	return names[severity];
}

/* One row of a layer's causes.def. */
struct cause {
	const char *name; /* stable, for scripts: "no-listener" */
	enum severity severity;
	const char *unit;	 /* what is counted, singular: "connection" */
	const char *advice;	 /* what to check */
	const char *description; /* one sentence, for docs/causes.md */
};

/* The occurrences of a finding on one port. */
struct finding_location {
	char device[32];
	u8 port; /* 0 if unknown */
	u64 count;
};

/* A group of occurrences.  Valid until findings_merge().  Strings are not escaped. */
struct finding {
	struct hash_node node;
	const struct cause *cause;
	const struct capture *capture; /* of the first occurrence */
	u64 count;
	u64 first, last;		      /* times in @capture */
	const struct capture *latest_capture; /* of the occurrence with the latest date, or NULL */
	u64 latest;			      /* its time */
	u64 longest; /* set by the analyzer: the longest wait in ns, or 0 */
	char *subject;
	char *summary;
	char *evidence[FINDING_EVIDENCE];
	char *peers[FINDING_PEERS];
	u64 peer_counts[FINDING_PEERS];
	const char *peers_label;	/* a more specific word than "peers": "clients" */
	u64 other_peers;		/* occurrences whose peer is not in @peers */
	struct occurrence *occurrences; /* the first FINDING_OCCURRENCES */
	u16 occurrence_count;
	enum incident_rank rank;
	u8 location_count;
	struct finding_location *locations; /* in a live stream, for each known device */
};

enum note_kind {
	NOTE_EXAMINED, /* @count of @unit were examined */
	NOTE_TRACED,   /* @text is what @count captures trace */
	NOTE_NOT_TRACED,
	NOTE_NOT_SEEN, /* no such event occurs, and the capture does not list the enabled events */
	NOTE_GENERAL,
	NOTE_LIMITATION,
};

/* Printed as "COUNT UNITs TEXT", or as @text alone if @unit is NULL. */
struct note {
	enum note_kind kind;
	u64 count;
	const char *unit;
	char *text;
};

struct findings {
	unsigned int capture_count;
	unsigned int shard_count; /* threads that read them, each with its own findings; or 0 */
	unsigned int read_count;  /* the captures that could be read */
	struct hash groups;
	struct overflow_counter *overflow_counters;
	struct finding **sorted; /* set by findings_sort(): the groups with a count, worst first */
	size_t sorted_count;
	struct note notes[NOTES_MAX];
	size_t note_count;
	bool has_limitation;
	bool is_stream;		  /* delivered in batches, while the trace runs */
	char *filter_description; /* the options that select findings, or NULL */
	struct finding *activity; /* see findings_get_activity() */
};

/* Return the date of the latest occurrence in any capture, or 0 if none has a wall clock. */
static inline u64 finding_get_last_date(const struct finding *finding)
{
	return finding->latest_capture ? capture_get_date(finding->latest_capture, finding->latest)
				       : 0;
}

struct findings *findings_create(unsigned int capture_count);
void findings_free(struct findings *findings);
void findings_sort(struct findings *findings);

/* Remove every group and note. */
void findings_clear(struct findings *findings);

/* Free a group that has been removed from its collection. */
void finding_free(struct finding *finding);

/* Add the occurrences of such a group, @later, to @earlier, and free @later. */
void finding_merge(struct finding *earlier, struct finding *later);

/* Move all of @source, which covers later captures, into @findings, and free @source. */
void findings_merge(struct findings *findings, struct findings *source);

static inline unsigned int findings_get_capture_count(const struct findings *findings)
{
	return findings->capture_count;
}

/*
 * Return whether an occurrence is to be added, given how it compares with the filter of `why`.
 * If not, a note says so, which is a limitation if the occurrence may have matched.
 */
bool findings_accept_result(struct findings *findings, enum filter_result result);

static inline bool findings_accept_row(struct findings *findings, const struct filter_row *row)
{
	return findings_accept_result(findings, filter_compare_row(row->capture->filter, row));
}

/**
 * findings_add() - count one occurrence of a cause
 * @findings: the collection
 * @cause: the row of the cause table
 * @subject: an address, LID or device, as text
 * @variant: a hash of whatever else the summary depends on, or 0
 * @capture: where it occurred
 * @time: when it occurred
 *
 * Return: the group of @cause, @subject and @variant.  If its summary is NULL the group is
 * new, and the caller sets the summary and the evidence.
 */
struct finding *findings_add(struct findings *findings, const struct cause *cause,
			     const char *subject, u64 variant, const struct capture *capture,
			     u64 time);

/* Return the same group without counting.  A group whose count stays 0 is not reported. */
struct finding *findings_get_group(struct findings *findings, const struct cause *cause,
				   const char *subject, u64 variant);

/* Set one sentence that is true of the whole group, with no count in it. */
void finding_set_summary(struct finding *finding, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Add a line of evidence, usually of the first occurrence, up to FINDING_EVIDENCE lines. */
void finding_add_evidence(struct finding *finding, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Store the keys of one occurrence, by which another layer's finding may match it. */
void finding_add_occurrence(struct finding *finding, enum incident_rank rank,
			    const struct occurrence *occurrence);

/* Count the other party of one occurrence: a client, LID or process. */
void finding_add_peer(struct finding *finding, const char *name);

/* Count one occurrence of @finding on @port of @device, which is "" or "none" if unknown. */
void findings_add_location(const struct findings *findings, struct finding *finding,
			   const char *device, u8 port);

/*
 * Return the finding to which an analyzer adds one line of evidence for each record that it
 * completes, to show what RDMA did while a recorded command ran.  NULL if no line is needed.
 */
static inline struct finding *findings_get_activity(const struct findings *findings)
{
	struct finding *activity = findings->activity;

	return activity && !activity->evidence[FINDING_EVIDENCE - 1] ? activity : NULL;
}

/* Add a note that is no failure.  Duplicates are dropped. */
void findings_add_note(struct findings *findings, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Like findings_add_note(), for a reason that a failure could be missing.  `why` cannot exit 0. */
void findings_add_limitation(struct findings *findings, const char *fmt, ...)
	__attribute__((format(printf, 2, 3)));

/* Add @count to the note of the same @kind, @unit (singular) and @text.  0 adds no note. */
void findings_add_count(struct findings *findings, enum note_kind kind, u64 count, const char *unit,
			const char *text);

bool findings_has_note(const struct findings *findings, enum note_kind kind);

/* Count what was examined, for the closing line: 12, "MAD transaction". */
static inline void findings_add_examined(struct findings *findings, u64 count, const char *unit)
{
	findings_add_count(findings, NOTE_EXAMINED, count, unit, "");
}

#endif
