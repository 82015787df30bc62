#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The filters and the time window of why, on the scenarios' captures.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

list_subjects() {
	print_columns subject why "$@" | xargs
}

capture=$top/checks/reports/connections-0.2.0.data.gz
read -r client_pid < <(print_columns pid conn --port 7004 "$capture" | grep -v null)
read -r second_time second_date < <(print_columns "time date" conn --port 7006 "$capture" | sort -n)
while read -r expected options; do
	# shellcheck disable=SC2086 # options
	is "$options selects $expected" "$(list_subjects $options "$capture")" "$expected"
done <<END
192.0.2.2:7004 --port 7004
[2001:db8::2]:7006 --address 2001:db8::/32
192.0.2.2:7004 --pid $client_pid
192.0.2.2:7004 --port 7004 --device rxe0 --outcome rejected
192.0.2.2:7004 --port 7004 --device rxe1
[2001:db8::2]:7006 --since $second_time
[2001:db8::2]:7006 --since $second_date
192.0.2.2:7004 --until $second_date
END
for options in "--port 1" "--device mlx5_0" "--outcome timeout,dropped" "--address 198.51.100.0/24"; do
	# shellcheck disable=SC2086 # an option and its value
	like "$options: the all-clear says that it is filtered" "$(expected_status=0 run_rdmatrace why $options "$capture" | xargs)" \
		"^Nothing that matches the filter failed.* Filtered by $options\\. .*do not match the filter are omitted"
done
assert_exit_status "so does JSON's, on standard error" 0 'Filtered by --port 1' why --port 1 --format json "$capture"
assert_exit_status "a failure whose process is unknown prevents an all-clear" 3 'does not show whether it matches' \
	why --pid 1 --format json "$capture"

fleet=("$guest"/cm-fleet/{client,server}/rdmatrace.data)
read -r client_pid < <(print_columns "pid role" conn --port 7044 "${fleet[0]}" | sed -n 's/ active//p')
is "a client's process selects the finding that the server's capture explains" \
	"$(print_columns "cause subject" why --pid "$client_pid" "${fleet[@]}" | grep 7044)" "destroyed-unanswered 192.0.2.2:7044"

read -r time subject < <(print_columns "cause first subject" why "${fleet[0]}" | sed -n 's/^request-timeout //p')
like "a timeout is in a window that has only a part of its wait" \
	"$(list_subjects --since $((${time%.*} - 3)) --until $((${time%.*} - 2)) "${fleet[0]}")" "$subject"

for scenario in mad-errors smb-refused qp-setup qp-nvme qp-mounts; do
	captures=("$guest/$scenario"/*.data)
	expected=$(print_columns "cause count subject" why "${captures[@]}")
	assert_same_lines "$scenario: a window with every event changes no finding" \
		"$(print_columns "cause count subject" why --since 0 --until 100000 "${captures[@]}")" "$expected"
	is "$scenario: a window before them has no finding" "$(list_subjects --until 0.1 "${captures[@]}")" ""
	is "$scenario: another device has no failure" \
		"$(print_columns cause why --device mlx5_0 "${captures[@]}" | grep -v unexplained)" ""
done
done_testing
