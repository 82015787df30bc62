// SPDX-License-Identifier: GPL-2.0-only
/* Folding: an hour of failures gives few lines, whose counts add up. */
#include <stdlib.h>
#include <unistd.h>

#include "lib/harness.h"
#include "output/finding_log.h"

static const struct cause cause = { "test-cause", SEVERITY_FAILED, "connection", "Advice.", "" };
static const struct capture capture = { .epoch_offset = 1 };

/* One failure each @interval seconds for an hour, on @subject_count subjects in turn. */
struct storm {
	unsigned int interval, subject_count;
	unsigned long line_count, logged_count, escape_count;
};

static void print_storm(void *ctx)
{
	const struct storm *storm = ctx;
	struct findings *batch = findings_create(1);
	struct finding_log log = {};

	for (unsigned int second = 0; second < 3600; second++) {
		u64 now = second * NSEC_PER_SEC;
		char subject[32];

		snprintf(subject, sizeof(subject), "host\n%u", second % storm->subject_count);
		if (!(second % storm->interval))
			finding_set_summary(findings_add(batch, &cause, subject, 0, &capture, now),
					    "It failed.");
		findings_sort(batch);
		finding_log_update(&log, batch, now);
		findings_clear(batch);
	}
	finding_log_flush(&log);
	findings_free(batch);
}

static struct storm run_storm(unsigned int interval, unsigned int subject_count)
{
	struct storm storm = { .interval = interval, .subject_count = subject_count };
	FILE *file = tmpfile();
	char line[256];

	if (!file || out_print_to_fd(fileno(file), print_storm, &storm))
		die("cannot write a temporary file");
	for (rewind(file); fgets(line, sizeof(line), file); storm.line_count++) {
		storm.logged_count += strtoul(strstr(line, ": ") + 1, NULL, 10);
		storm.escape_count += !!strstr(line, "host\\x0a");
	}
	fclose(file);
	return storm;
}

int main(void)
{
	struct storm storm = run_storm(60, 1);

	ok(storm.line_count == 60 && storm.logged_count == 60,
	   "a rare failure is logged each time");
	ok(storm.escape_count == 60, "a newline in a subject is escaped");
	storm = run_storm(1, 1);
	ok(storm.line_count <= 20 && storm.logged_count == 3600,
	   "a failure that keeps repeating is folded, and fully counted");
	storm = run_storm(1, 3600);
	ok(storm.line_count <= 250 && storm.logged_count == 3600,
	   "so are failures that each have a new subject");
	return done_testing();
}
