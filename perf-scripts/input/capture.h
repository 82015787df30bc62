/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Captures as the commands see them: decoded events in time order, whatever the
 * file format.  Times are nanoseconds on the capture's own clock.
 */
#ifndef INPUT_CAPTURE_H
#define INPUT_CAPTURE_H

#include "decode/decode.h"
#include "input/loss.h"
#include "input/window.h"
#include "util/alloc.h"
#include "util/exit_status.h"
#include "util/log.h"
#include "util/date.h"

#define GAP_MESSAGES_MAX 8

struct filter;
struct reader;

/* Strings come from the file: never NULL, but not safe to print unescaped. */
struct capture {
	unsigned int index; /* 0 for the first file */
	const char *path;   /* as the user gave it */
	char hostname[65];  /* "" if not recorded */
	char kernel[65];    /* the release; "" if not recorded */
	bool live;
	s64 epoch_offset;    /* add to a time to get ns since 1970; 0 if not recorded */
	bool has_clock_step; /* the wall clock was stepped, and @epoch_offset follows the last step */
	const char *machine; /* equal for the recordings of one history; NULL for other captures */

	/* From struct sources. */
	struct time_window window;
	const struct filter *filter;

	/*
	 * Which events were enabled.  perf.data and live capture say so, and set
	 * @enabled_known.  Elsewhere these are the events found by looking ahead
	 * before begin(), and any that occur later.
	 */
	bool enabled[RT_NR_KINDS];
	bool enabled_known;
	bool probed[RT_NR_KINDS]; /* of @enabled, those that are translated from probes */
	bool from_recorder;	  /* so the events had no filters but those of selection.c */

	/* So far; final in end(). */
	u64 events;
	u64 first_time, last_time;	   /* of those events */
	u64 recorded_from, recorded_until; /* tracing was on at least this long; set for end() */
	u64 lost;			   /* events known to be missing */
	u64 gaps;			   /* calls to loss(); not every gap has a count */
	u32 loss_reasons; /* a bit for each enum loss_reason; 0 if the capture is complete */

	/* Each interval that is LOSS_NOT_COVERED, as a sentence without its full stop. */
	char *gap_messages[GAP_MESSAGES_MAX];
	size_t gap_message_count;
	bool is_outside_window; /* so nothing was read */

	const struct recording *recording; /* private to input/ */
	struct reader *reader;		   /* private to input/; NULL after end() */
};

/* "(none)" is the kernel's default. */
static inline bool capture_has_hostname(const struct capture *capture)
{
	return capture->hostname[0] && strcmp(capture->hostname, "(none)") != 0;
}

/* Return the date of @time in @capture, or 0 if that has no wall clock. */
static inline u64 capture_get_date(const struct capture *capture, u64 time)
{
	return capture->epoch_offset ? time + capture->epoch_offset : 0;
}

/* Whether the interval from @first to @last, which may be UINT64_MAX, is in the time window. */
static inline bool capture_overlaps_window(const struct capture *capture, u64 first, u64 last)
{
	struct time_range range;

	if (!window_is_bounded(&capture->window))
		return true;
	range = window_resolve(&capture->window, capture->epoch_offset);
	return (s64)first <= range.until && (last > INT64_MAX || (s64)last >= range.since);
}

/* Return the name of the file that has @time: @capture->path, unless @capture is a history. */
const char *capture_get_path(const struct capture *capture, u64 time);

/* Where and when an event fired. */
struct origin {
	u64 time; /* never less than that of the event before */
	u32 cpu;
	u32 tid;
	u32 pid;	 /* equal to @tid where the capture does not say */
	bool interrupt;	 /* in an IRQ or softirq, so unrelated to the task */
	bool from_probe; /* the event was translated from a probe's record */
};

/*
 * Files are read one after another, each from begin() to end(), because hosts
 * share no clock.  Any callback but event() may be NULL.  @at, @event and @loss
 * last for the call; a struct capture lasts until the program exits.
 */
struct sink {
	void (*begin)(void *ctx, const struct capture *capture);
	void (*event)(void *ctx, const struct origin *at, const struct rt_event *event);
	void (*loss)(void *ctx, const struct loss *loss);
	void (*end)(void *ctx, const struct capture *capture);

	/*
	 * For speed: events of a kind that this refuses may be counted, but neither
	 * decoded nor delivered.  Asked after begin(), and only if @enabled_known.
	 * Asked again when @enabled grows, because a module was loaded during a recording.
	 */
	bool (*accepts_event)(void *ctx, const struct capture *capture, enum rt_kind kind);
	bool skips_successes; /* likewise for each record whose schema's result_field is 0 */

	/*
	 * Live only: every 100 ms, and as soon as @wake_fd can be read.  All events
	 * up to @now have been delivered.  Return false to stop.
	 */
	bool (*tick)(void *ctx, u64 now);
	const int *wake_fd;
	int tick_ms; /* if not 0, the interval instead */

	/*
	 * For a command that needs no look-ahead: a pipe is then read as it comes, and
	 * this is called before each wait for more.
	 */
	void (*idle)(void);

	bool accepts_probe_records; /* deliver them untranslated */
	bool quiet; /* a full-screen command: no progress or summary on standard error */
};

/* Which events to turn on, for live capture and for recording. */
struct selection {
	const char *device; /* NULL: all */
	bool all;	    /* also the events that the reports can do without */
	bool data_path;	    /* also the events that fire for each I/O */
	bool low_overhead;  /* poll the ports less often, for a permanent recording */
	size_t buffer;	    /* bytes for each CPU; 0: enough for a storm */
};

/* How a command reads its captures, which decides whether a pipe is copied to a file. */
enum source_access {
	ACCESS_ONCE,
	ACCESS_STREAMING, /* once, and without look-ahead in text; see sink.idle */
	ACCESS_REPEATED,
};

struct sources {
	char **paths; /* files, archives, directories, or "-" */
	unsigned int path_count;
	enum source_access access;
	bool live;
	double duration; /* seconds of live capture; 0: until interrupted */
	char **program;	 /* the argv of a command that ends the live capture, or NULL */
	struct selection selection;
	struct history_writer *history; /* if not NULL, also gets a live capture */
	struct time_window window;	/* losses outside it do not make a capture partial */
	const struct filter *filter;	/* for the analyzers of `why`; may be NULL */

	/* Set by expand_sources(). */
	struct source *entries;
	unsigned int count; /* of captures, including unreadable ones; 1 if @live */
	u64 start_time;
	struct source *files; /* of the histories */
	struct recording *recordings;
};

/**
 * expand_sources() - build the list of captures
 * @sources: its @paths are the input; its @entries and @count the output
 *
 * Walks directories, unpacks archives and compressed files into one temporary file, and splits
 * text by host prefix.  Logs and skips duplicates, and members that are no capture.  The files of
 * one run of `monitor` become one capture, without those that precede @sources->window.
 */
void expand_sources(struct sources *sources);

/* Return the size in bytes of entry @index, or 0 if it is unknown. */
u64 sources_get_size(const struct sources *sources, unsigned int index);

/**
 * read_capture() - feed one capture to a sink
 * @sources: the expanded list
 * @index: the entry to read.  Threads may read different entries concurrently.
 * @sink: the callbacks
 * @ctx: their first argument
 *
 * Logs what is unreadable or missing.  SIGINT ends a live capture or a pipe like an end of file.
 *
 * Return: STATUS_ERROR if no event could be read, STATUS_INCOMPLETE if the capture is partial,
 * else STATUS_OK.
 */
enum status read_capture(const struct sources *sources, unsigned int index, const struct sink *sink,
			 void *ctx);

/* Call read_capture() for each entry in order, and return the worst status. */
enum status read_captures(const struct sources *sources, const struct sink *sink, void *ctx);

/* The name that task @tid has at the current event: at most 15 bytes, "" if unknown. */
const char *capture_get_comm(const struct capture *capture, u32 tid);

/* For speed: the kernel's events before @from or after @until need not be decoded or delivered. */
void capture_set_time_range(const struct capture *capture, u64 from, u64 until);

/* Stop reading @capture after the current event: over @limit @objects ("connections") are open. */
void capture_stop_at_limit(const struct capture *capture, unsigned int limit, const char *objects);

#endif
