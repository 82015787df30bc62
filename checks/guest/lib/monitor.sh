# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For the monitor's scenarios. Run NAME leaves its log in NAME.json and its messages in NAME.log.

# shellcheck source=record.sh
. "$(dirname "${BASH_SOURCE[0]}")/record.sh"
# shellcheck source=cm.sh
. "$top/checks/guest/lib/cm.sh"

# In the guest

# start_monitor NAME DIRECTORY [OPTION...]
start_monitor() {
	rdmatrace monitor --format json --directory "${@:2}" >"$1.json" 2>"$1.log" &
	monitor_pid=$!
	wait_until grep 'tracing;' "$1.log"
}

# stop_monitor NAME [SIGNAL]
stop_monitor() {
	kill "-${2:-TERM}" "$monitor_pid"
	run_logged "$1" wait "$monitor_pid"
}

# cause_failure NAME PORT: connect to a port with no listener, and wait until run NAME has logged that.
cause_failure() {
	cmfault client 192.0.2.2 "$2" >>rejected.log
	wait_until grep "no-listener.*192.0.2.2:$2" "$1.json"
}

# On the host

# sum_logged NAME CAUSE [SUBJECT-REGEX]: the occurrences in the log of run NAME.
sum_logged() {
	jq -s --arg cause "$2" --arg subject "${3:-.}" \
		'map(select(.cause == $cause and (.subject | test($subject))).count) | add // 0' "$1.json"
}

# sum_metric FILE REGEX: the sum of the matching samples.
sum_metric() {
	awk -v pattern="^rdmatrace_$2" '$0 ~ pattern { sum += $NF; found = 1 } END { print found ? sum : "none" }' "$1"
}

# list_rejected_ports FILE|DIRECTORY...: why's exit status, and the port of each no-listener finding.
list_rejected_ports() {
	run_rdmatrace why --format json "$@" >"$scratch/findings" 2>"$scratch/errors"
	echo $? "$(jq -r 'select(.cause == "no-listener").subject | sub(".*:"; "")' "$scratch/findings" | sort | xargs)"
}
