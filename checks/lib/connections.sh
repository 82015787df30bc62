# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For comparing the reports with cmfault's logs.

export LC_ALL=C

# query_connections JQ-FILTER ARGUMENT...: apply JQ-FILTER to each row of `rdmatrace conn`, sorted.
query_connections() {
	run_rdmatrace conn --format json "${@:2}" | jq -r "$1" | sort
}

# list_findings FILE...: "CAUSE COUNT SUBJECT" for each finding of `rdmatrace why`, sorted.
list_findings() {
	run_rdmatrace why --format json "$@" 2>/dev/null | jq -r '"\(.cause) \(.count) \(.subject)"' | sort
}

# list_failures FILE...: list_findings, without the delays that a slow guest may add to any scenario.
list_failures() {
	list_findings "$@" | grep -vE '^(resent|slow-[a-z]*|mad-completed-late) '
}

# query_findings CAUSE-REGEX JQ-FILTER FILE...: apply JQ-FILTER to each finding whose cause matches.
query_findings() {
	run_rdmatrace why --format json "${@:3}" 2>/dev/null | jq -r "select(.cause | test(\"^($1)$\")) | $2"
}

# A jq filter that prints a row as list_client_outcomes does: "SRC DST OUTCOME REASON".
# shellcheck disable=SC2034
outcome='"\(.src) \(.dst) \(.outcome) \(if .outcome == "rejected" then .reject_reason else null end)"'

# list_client_outcomes LOG...: print each connection's outcome, from its first event.
list_client_outcomes() {
	awk '{ sub(/^status=/, "", $2); sub(/^src=/, "", $3); sub(/^dst=/, "", $4) }
		$1 == "event=CONNECT_RESPONSE" { print $3, $4, "established", "null" }
		$1 == "event=REJECTED" && !done[$3, $5] { print $3, $4, "rejected", $2 }
		$1 == "event=UNREACHABLE" { print $3, $4, "timeout", "null" }
		{ done[$3, $5] = $1 == "event=CONNECT_RESPONSE" }' "$@" | sort
}
