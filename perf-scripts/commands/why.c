// SPDX-License-Identifier: GPL-2.0-only
/* rdmatrace why: every layer's findings, worst first. */
#include "analysis/cm/conn.h"
#include "analysis/diagnosis.h"
#include "commands/command.h"
#include "commands/filter_options.h"
#include "output/finding_log.h"
#include "output/findings.h"

static void log_batch(void *log, struct findings *batch, u64 now)
{
	finding_log_update(log, batch, now);
}

static struct filter filter = { .outcomes = conn_outcome_names };

static int run_why(const struct invocation *invocation)
{
	/* In JSON and CSV, standard output has only the final report's row for each group. */
	struct finding_log log = { .uses_stderr = invocation->format != FORMAT_TEXT };
	struct finding_stream stream = { .deliver = log_batch, .ctx = &log };
	struct sources sources = invocation->sources;
	struct findings *findings;
	enum status status;

	sources.window.needs_coverage = window_is_bounded(&sources.window);
	if (filter.active || window_is_bounded(&sources.window))
		sources.filter = &filter;
	status = diagnose_captures(&sources, sources.live ? &stream : NULL, &findings);
	if (log.line_count && !log.uses_stderr)
		out_put_char('\n');
	finding_log_free(&log);
	if (findings->read_count)
		print_findings(findings, invocation->format);
	findings_free(findings);
	return status;
}

static const struct argp_child children[] = { { &filter_argp, 0, "Filters:", 1 }, {} };

static const struct command why_command = {
	.name = "why",
	.summary = "Say what failed, who caused it, and what to check",
	.rank = 20,
	.flags = TAKES_FILES | TAKES_FORMAT | TAKES_WINDOW,
	.settings = &filter,
	.argp.parser = command_forward_settings,
	.argp.children = children,
	.argp.doc =
		"Group the failures in the captures by cause and peer, worst first, each with its "
		"evidence and the next thing to check. Given a capture from each host, it pairs "
		"the two ends of each connection and says which message went missing.\v"
		"Exit status: 0 the capture is complete and nothing in it failed; 1 a failure or a "
		"warning; 2 an error; 3 unknown: no failure was found, but the capture is partial or "
		"the recorded command failed.\n\n"
		"Examples:\n"
		"  rdmatrace why rdmatrace.data\n"
		"  rdmatrace why client.data server.data\n"
		"  sudo rdmatrace why --since 10m /var/lib/rdmatrace\n"
		"  sudo rdmatrace why --live --duration 30\n"
		"  sudo rdmatrace why --live -- ib_write_bw server",
	.run = run_why,
};

COMMAND(why_command)
