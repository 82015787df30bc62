#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The exit status of every report on a complete and on a partial capture.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

zcat "$top/checks/reports/record-0.1.0.data.gz" >complete
head -c -100 complete >truncated
run_rdmatrace events complete >text
{ head -n 5 text && print_lost_events && tail -n +6 text; } >overflowed
run_rdmatrace events truncated >truncated-text 2>/dev/null
run_rdmatrace events overflowed >overflowed-text 2>/dev/null

for report in conn qp mad smbd events "flow first" "export --to "{perfetto,prometheus}; do
	statuses=
	for captures in complete text truncated overflowed {truncated,overflowed}-text "text overflowed"; do
		# shellcheck disable=SC2086 # a command with its options, and a list of files
		run_rdmatrace $report $captures &>/dev/null
		statuses+=" $?"
	done
	is "$report exits with 3 if any capture is partial, also after conversion to text" \
		"$statuses" " 0 0 3 3 3 3 3"
done
is "the metrics mark a partial capture" \
	"$(run_rdmatrace export --to prometheus complete truncated 2>/dev/null | grep ^rdmatrace_capture_complete |
		cut -d' ' -f2 | xargs)" "1 0"
done_testing
