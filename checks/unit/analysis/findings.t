#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What why concludes across layers: its exit status, coverage, the recorded command, and grouping.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

# print_rejects FIRST_PORT PORT_COUNT COUNT: COUNT rejected connects to each of those ports.
print_rejects() {
	awk -v first="$1" -v ports="$2" -v count="$3" 'BEGIN {
		for (port = first; port < first + ports; port++)
			for (i = 1; i <= count; i++) {
				id = sprintf("cm.id=%d src=192.0.2.1:%d dst=192.0.2.2:%d tos=0", port + i, 1000 + i, port)
				line = sprintf("app-7 [000] ..... %d.%06d:", port, i)
				print line, "cm_send_req:", id, "qp_num=9"
				print line, "cm_event_handler:", id, "rejected (8/8)"
				print line, "cm_id_destroy:", id
			}
	}'
}

print_connection() {
	local id="cm.id=1 src=192.0.2.1:5000 dst=192.0.2.2:4420 tos=0"

	print_event 2 cm_send_req "$id" qp_num=9
	print_event 2.1 cm_event_handler "$id" "established (9/0)"
}

# print_command EXIT_STATUS SIGNAL INTERRUPTED COMMAND...: a recorded command, around COMMAND's events.
print_command() {
	print_event 1 rdmatrace_command_start command=nvme pid=100
	"${@:4}"
	print_event 9000 rdmatrace_command_exit command=nvme exit_status="$1" signal="$2" interrupted="$3"
}

# assert_report NAME STATUS REGEX FILE...: why's exit status, and its text as one line.
assert_report() {
	like "$1" "$(expected_status=$2 run_rdmatrace why "${@:4}" 2>/dev/null | tr -s '\n ' ' ')" "$3"
}

print_connection >healthy
assert_report "an all-clear says what was and was not traced" 0 \
	'^Nothing failed\. Examined 1 connection.* Traced: rdma_cm events\. Not traced: user QP errors\. Not traced, or idle: IB CM messages, MADs' healthy
grep -v cm_event_handler healthy >no-outcomes
assert_report "a trace without the deciding event names it" 3 '^Unknown.*lacks the event rdma_cma:cm_event_handler' no-outcomes
print_event 1 ib_mad_create_agent "0:1 mad agent : hi_tid 0x00000001 class 0x07 class_ver 0x02" >idle
assert_report "a trace with no activity and no rdma_cm event is no all-clear" 3 '^Unknown.*does not show that rdma_cm was traced' idle
{ print_connection && print_lost_events; } >lossy
assert_report "a partial capture gives its reason" 3 '^Unknown.*The capture is partial: the tracer lost events' lossy
assert_report "an unreadable file beside a healthy one is no all-clear" 2 '^Unknown.*could not be read' healthy missing

print_command 0 0 0 print_connection >succeeded
assert_report "a command that succeeded is no finding" 0 '^Nothing failed' succeeded
print_command 1 0 0 print_connection >failed
assert_report "a failed command is unexplained, with what RDMA did" 3 \
	'^UNKNOWN unexplained: 1 command, nvme nvme exited with status 1 after .* evidence .*192\.0\.2\.2:4420' failed
print_command 0 11 0 print_connection >crashed
assert_report "a command that a signal killed is unexplained" 3 'unexplained.*nvme was killed by signal 11' crashed
print_command 0 0 1 print_connection >interrupted
assert_report "a command that outlived the capture is noted" 0 'nvme, was still running' interrupted
print_command 1 0 0 print_rejects 4420 1 1 >explained
is "a failure in the capture explains the command" "$(print_columns cause why explained)" no-listener
print_rejects 4420 1 1 >rejected
is "a failure in another host's capture explains the command" "$(print_columns cause why failed rejected)" no-listener

{ print_rejects 1 10100 1 && print_rejects 20000 1 500; } >many
print_columns "count subject" why many >groups
is "the largest group keeps its address past the group limit" "$(head -n 1 groups)" "500 192.0.2.2:20000"
is "the group limit loses no occurrence" "$(awk '{ sum += $1 } END { print sum }' groups)" 10600

for count in 1 2 3 4 5; do print_rejects 4420 1 $count >"host$count"; done
is "the findings of parallel readers merge, with the first capture as their example" \
	"$(print_columns "count file peers" why host{1..5})" "15 host1 192.0.2.1"
done_testing
