#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Property: a scenario's capture that holds a failure, made partial in any way, never gives exit
# status 0 or a different cause. ROUNDS is the number of seeds for each way.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"
# shellcheck source=../lib/general_causes.sh
. "$top/checks/lib/general_causes.sh"

# list_violations: the lines of the program's output, on standard input, that break the property.
# *lost-events names no cause, and resent and slow-answer only restate a traced retransmission.
list_violations() {
	awk -v table="$general_causes" '
		NR == 1 {
			for (i = 4; i <= NF; i++) allowed[$i]
			for (row = split(table, rows, "\n"); row; row--)
				for (i = split(rows[row], names, /:? /); i > 1; i--)
					if (index($0 " ", " " names[i] " ")) allowed[names[1]]
		}
		$3 != 1 && $3 != 3 { print; next }
		{ for (i = 4; i <= NF; i++) if (!($i in allowed) && $i !~ /lost-events$|^resent$|^slow-answer$/) { print; next } }'
}

is "the check reports exit status 0 and a different cause" \
	"$(printf '%s\n' 'whole 0 1 handler-failed' 'limit 0 0' 'sampled 0 1 no-listener' 'overflow 0 1 refused' |
		list_violations)" $'limit 0 0\nsampled 0 1 no-listener'

failure_count=0
for capture in "$guest"/*/{perf,rdmatrace}.data; do
	[[ $("$top/build/checks/reports/partial" 0 "$capture") != "whole 0 "[03]* ]] || continue
	"$top/build/checks/reports/partial" "${ROUNDS:-3}" "$capture" >runs 2>errors
	is "${capture#"$guest"/} keeps its causes when it is partial" "$? $(list_violations <runs; grep -v "which is the limit" errors)" "0 "
	((++failure_count))
done
ok "the scenarios left at least 20 captures with a failure" test "$failure_count" -ge 20
done_testing
