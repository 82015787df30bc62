#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A partial capture of a MAD or SMB Direct scenario may lose a cause, but never gains another.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

# remove_events AWK_CONDITION FILE: replace the matching events with ftrace's lost-events line.
# The condition can use n (the event's number), total and cpu.
remove_events() {
	awk -v total="$(wc -l <"$2")" '
		function flush(  c) { for (c in lost) print "CPU:" c " [LOST " lost[c] " EVENTS]"; delete lost }
		BEGIN { srand(1) }
		!match($0, /\[[0-9]+\]/) { next }
		{ n++; cpu = substr($0, RSTART + 1, RLENGTH - 2) + 0 }
		'"$1"' { lost[cpu]++; next }
		{ flush(); print }
		END { flush() }' "$2"
}

# list_causes FILE: the causes of these layers, without those that stand for an unknown cause.
list_causes() {
	list_mad_smb_findings "$1" | awk '$2 !~ /-lost-events$/ { print $2 }' | sort -u
}

# check_partial_capture LABEL: report how $scratch/partial differs from the complete capture.
check_partial_capture() {
	expected_status='[123]' list_causes "$scratch/partial" | comm -23 - "$scratch/complete" | awk -v label="$1" '{ print label ": " $0 }'
}

conditions=('cpu == 0' 'cpu == 1' '/kworker/' '!/kworker/' 'n % 3' 'n % 2' 'rand() < 0.1')
for quarter in 0 1 2 3; do
	conditions+=("int(4 * n / total) == $quarter")
done

# check_text_capture FILE
check_text_capture() {
	local condition event

	list_causes "$1" >"$scratch/complete"
	for condition in "${conditions[@]}"; do
		remove_events "$condition" "$1" >"$scratch/partial"
		! grep -q LOST "$scratch/partial" || check_partial_capture "$condition"
	done
	for event in ib_mad_{post,done,recv,drop,retry,wc_err,send_err,rmpp_abort,recv_done_handler,send_done_handler} \
		ib_umad_{drop,read_send} smbdirect_{connect,teardown,cm_event,wc_err,timeout,invalid,credit_wait_done} smb3_smbd_connect_err; do
		grep -q " $event: " "$1" || continue
		remove_events "/ $event: /" "$1" >"$scratch/partial"
		check_partial_capture "$event"
	done
}

check_truncated_capture() {
	local percent

	list_causes "$1" >"$scratch/complete"
	for percent in 50 70 85 95; do
		head -c $(($(stat -c %s "$1") * percent / 100)) "$1" >"$scratch/partial"
		check_partial_capture "$percent%"
	done
}

for scenario in mad-{dropped,errors,good,rmpp,sa,scan,stuck} smb-{backlog,copy,copy-siw,keepalive,no-server,reconnect,refused,stall}; do
	enter_scenario "$scenario"
	is "$scenario: lost events add no cause" "$(check_text_capture trace.txt)" ""
done
for scenario in mad-{dropped,errors,rmpp,sa,scan,stuck}; do
	enter_scenario "$scenario"
	is "$scenario: truncation adds no cause" "$(check_truncated_capture rdmatrace.data)" ""
done
for scenario in mad-{dropped,sa,scan,stuck}; do
	enter_scenario "$scenario"
	print_stock_mad_events >"$scratch/stock"
	is "$scenario: lost stock events add no cause" "$(check_text_capture "$scratch/stock")" ""
done
done_testing
