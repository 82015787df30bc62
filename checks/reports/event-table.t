#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# docs/event-table.md lists the series' events, and each fired in the scenario that it names.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/events.sh
. "$top/checks/lib/events.sh"

rows=$(tr -d '`|' <"$top/docs/event-table.md" | awk '$1 ~ /^[a-z_]+:[a-z]/ { print $1, $2, $3 }')
fired=$(list_captured_events)

ok "the table has the series' events (else: make event-table)" \
	diff <(cut -d ' ' -f 1,2 <<<"$rows" | sort) <(list_series_events | sort)
while read -r event _ scenario; do
	requires_hardware "$event" || ok "$event fired in $scenario" grep -q "^${event#*:} $scenario " <(echo "$fired")
done <<<"$rows"

done_testing
