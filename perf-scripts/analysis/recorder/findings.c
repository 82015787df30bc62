// SPDX-License-Identifier: GPL-2.0-only
/* The exit status of the command that `record` ran, and `unexplained` if nothing accounts for it. */
#include <stdlib.h>

#include "analysis/analyzer.h"
#include "input/probe/probe.h"

struct command_state {
	struct findings *findings;
	const struct capture *capture;
	struct rt_recorder exit; /* the rdmatrace_command_exit event, or zeros */
	u64 start_time, exit_time;
	u8 omissions[RT_NR_KINDS]; /* enum rt_omission of each probe */
};

static void put_exit_status(struct rt_text *text, const struct rt_recorder *exit)
{
	if (exit->signal)
		rt_printf(text, "was killed by signal %u", exit->signal);
	else
		rt_printf(text, "exited with status %u", exit->exit_status);
}

static void format_unexplained(struct finding *finding, const struct command_state *state)
{
	char duration[DURATION_SIZE];
	RT_TEXT(status, 64);

	put_exit_status(&status, &state->exit);
	finding_set_summary(finding, "%s %s after %s, and no RDMA event says why.",
			    state->exit.command, rt_text_get_string(&status),
			    format_duration(duration, state->exit_time - state->start_time));
	if (!finding->evidence[0])
		finding_add_evidence(finding,
				     "the capture shows no connection or query while it ran");
}

#define CAUSE(id, ...) CAUSE_##id,
enum {
#include "analysis/recorder/causes.def"
};

#undef CAUSE
#define CAUSE(id, name, severity, unit, formatter, description, advice) \
	{ name, severity, unit, advice, description },
const struct cause recorder_causes[] = {
#include "analysis/recorder/causes.def"
};

const size_t recorder_cause_count = ARRAY_SIZE(recorder_causes);

#undef CAUSE
#define CAUSE(id, name, severity, unit, formatter, ...) formatter,
static void (*const formatters[])(struct finding *finding, const struct command_state *state) = {
#include "analysis/recorder/causes.def"
};

static void begin_capture(void *ctx, const struct capture *capture)
{
	struct command_state *state = ctx;

	*state = (struct command_state){ .findings = state->findings, .capture = capture };
}

static bool accepts_event(void *ctx __attribute__((unused)),
			  const struct capture *capture __attribute__((unused)), enum rt_kind kind)
{
	return kind == RT_RDMATRACE_COMMAND_START || kind == RT_RDMATRACE_COMMAND_EXIT ||
	       kind == RT_RDMATRACE_NO_PROBE;
}

static void handle_event(void *ctx, const struct origin *origin, const struct rt_event *event)
{
	struct command_state *state = ctx;

	if (event->kind == RT_RDMATRACE_COMMAND_START) {
		state->start_time = origin->time;
		state->findings->activity =
			findings_get_group(state->findings, &recorder_causes[CAUSE_UNEXPLAINED],
					   event->recorder.command, state->capture->index);
	} else if (event->kind == RT_RDMATRACE_COMMAND_EXIT) {
		state->exit = event->recorder;
		state->exit_time = origin->time;
	} else if (event->kind == RT_RDMATRACE_NO_PROBE) {
		state->omissions[rt_find_kind(event->recorder.probe,
					      strlen(event->recorder.probe))] =
			event->recorder.reason;
	}
}

static void add_omission_notes(const struct command_state *state)
{
	for (enum rt_omission reason = RT_OMISSION_NONE + 1; reason < RT_NR_OMISSIONS; reason++) {
		RT_TEXT(text, 1024);

		if (probe_describe_omissions(&text, state->omissions, reason))
			findings_add_note(state->findings, "The kernel is unpatched, and %s.",
					  rt_text_get_string(&text));
	}
}

static void end_capture(void *ctx, const struct capture *capture)
{
	struct command_state *state = ctx;
	const struct rt_recorder *exit = &state->exit;
	RT_TEXT(status, 64);

	state->findings->activity = NULL;
	add_omission_notes(state);
	if (exit->interrupted)
		findings_add_note(
			state->findings,
			"The recorded command, %s, was still running when the capture ended.",
			exit->command);
	if (!exit->exit_status && !exit->signal)
		return;
	state->start_time = state->start_time ?: capture->first_time;
	if (!capture_overlaps_window(capture, state->start_time, state->exit_time))
		return;
	formatters[CAUSE_UNEXPLAINED](
		findings_add(state->findings, &recorder_causes[CAUSE_UNEXPLAINED], exit->command,
			     capture->index, capture, state->exit_time),
		state);
	put_exit_status(&status, exit);
	findings_add_note(state->findings, "The recorded command, %s, %s.", exit->command,
			  rt_text_get_string(&status));
}

static void *create_state(struct findings *findings)
{
	struct command_state *state = xcalloc(1, sizeof(*state));

	state->findings = findings;
	return state;
}

/* A failure in any capture may be the explanation, so this waits for all of them. */
static void withdraw_if_explained(struct findings *findings)
{
	findings_sort(findings);
	if (!findings->sorted_count || findings->sorted[0]->cause->severity != SEVERITY_FAILED)
		return;
	for (size_t i = 0; i < findings->sorted_count; i++)
		if (findings->sorted[i]->cause == &recorder_causes[CAUSE_UNEXPLAINED])
			findings->sorted[i]->count = 0;
}

static const struct sink sink = {
	.begin = begin_capture,
	.accepts_event = accepts_event,
	.event = handle_event,
	.end = end_capture,
};

const struct analyzer recorder_analyzer = {
	.start = create_state,
	.sink = &sink,
	.finish = free,
	.correlate = withdraw_if_explained,
};
