#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# With no plugin, perf and trace-cmd print every event that the patched kernel's scenarios captured.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

export HOME=/nonexistent TRACEEVENT_PLUGIN_DIR=/nonexistent RDMATRACE_CACHE=$cache
cd "$top/build/guest" || exit

# list_print_errors COMMAND...: the first lines of its output that did not print properly.
list_print_errors() {
	{ "$@" 2>&1 || echo "FAILED TO PARSE: exit status $?"; } | awk '
		/FAILED TO PARSE|INVALID ?IPv|UNKNOWN FORMAT|\[UNKNOWN EVENT\]|CANT FIND FIELD|ARG NOT FIELD/ && found++ < 3
		END { if (!NR) print "no output" }'
}

for version in 6.1 7.3; do
	perf=$("$top/checks/lib/fetch-perf" $version) || exit
	for capture in {cm,mad,qp,smb,verbs}-*/perf.data; do
		[[ $capture == *stock* ]] ||
			is "perf $version prints $capture" "$(list_print_errors "$perf" script -F event,trace -i "$capture")" ""
	done
	like "perf $version cannot print the stock events" \
		"$(list_print_errors "$perf" script -F event,trace -i mad-fixes-stock/perf.data)" 'ib_mad:.*FAILED TO PARSE'
done

is "trace-cmd prints mad-good/trace.dat" "$(list_print_errors trace-cmd report -N -i mad-good/trace.dat)" ""
is "and parses the formats of the MAD events that did not fire there" \
	"$(trace-cmd report -N --check-events -V -i mad-good/trace.dat 2>&1 | grep -E '\[ib_u?mad:')" ""

done_testing
