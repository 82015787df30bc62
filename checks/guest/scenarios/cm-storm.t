#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# STORM connections at once, with rejects and drops among them: every row and count of rdmatrace
# matches what the programs saw, or the CM's own counters. STOCK=1 uses a stock kernel.
# `make check-storm` runs both kernels with 5,000.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"
# shellcheck source=../../lib/connections.sh
. "$top/checks/lib/connections.sh"

STORM=${STORM:-300}
# One in ten is rejected.
attempts=$((STORM * 112 / 100))
GUEST_VARS=attempts

has_server_received() {
	(($(</sys/class/infiniband/rxe1/ports/1/cm_rx_msgs/req) >= $1))
}

are_servers_idle() {
	! run_on_server rdma resource show cm_id | grep -v LISTEN | grep -q .
}

run_workload() {
	local out=$PWD servers

	setup_two_hosts
	drop_cm_messages server REQ 7044
	start_record
	cd /tmp || exit
	start_server 7004 --count 0 --do reject --every 10 --data 0bad
	start_server 7016 --count 0 --do destroy --every 4
	start_server 7034 --count 0 --backlog 2 --on "LISTEN=$(make_file_wait_command /run/go)"
	servers=("${jobs_started[@]}")
	jobs_started=()

	start_job run_client_unsynchronized 7044 --count 10 --parallel 10
	start_job run_client_unsynchronized 7034 --count 12 --parallel 12
	wait_until has_server_received 12
	start_job run_client_unsynchronized 7004 --count "$attempts" --parallel "$attempts"
	touch /run/go
	start_job run_client_unsynchronized 7016 --count 100 --parallel 20
	start_job run_client_unsynchronized 7026 --count 50 --parallel 10
	wait_for_jobs
	WAIT_LIMIT=300 wait_until are_servers_idle

	cp ./*.log "$out"
	cd "$out" || exit
	grep . /sys/class/infiniband/*/ports/1/cm_*/* >counters
	stop_record
	kill "${servers[@]}"
}

if [[ ${STOCK:-} ]]; then
	run_guest run_workload "$(get_stock_kernel)" "cm-storm-$STORM-stock"
else
	run_guest run_workload "" "cm-storm-$STORM"
fi

# get_counter DEVICE GROUP MESSAGE
get_counter() {
	sed -n "s|.*/$1/ports/1/cm_$2/$3:||p" counters
}

# count_rows JQ-CONDITION: of the rows.
count_rows() {
	jq -s "map(select($1)) | length" rows.json
}

# count_findings CAUSE-REGEX: over the findings.
count_findings() {
	query_findings "$1" .count rdmatrace.data | jq -s 'add // 0'
}

run_rdmatrace conn --format json rdmatrace.data >rows.json 2>conn.err
run_rdmatrace why rdmatrace.data >why.txt
is "why exits with status 1" $? 1
is "no event was lost" "$(count_rows .lost_events) $(<conn.err)" "0 "

ok "at least $STORM connections were open at once" test "$STORM" -le "$(jq -s '
	map(select(.role == "active" and .outcome == "established") |
		[.time, 1], [.time + (.setup_us + .life_us + .close_us) / 1e6, -1]) |
	sort | [foreach .[][1] as $step (0; . + $step)] | max' rows.json)"
assert_same_lines "each client row has the outcome in cmfault's log" \
	"$(query_connections "select(.role == \"active\") | $outcome" rdmatrace.data)" \
	"$(list_client_outcomes client-*.log)"
is "there is one active row for each attempt" "$(count_rows '.role == "active"')" $((attempts + 172))
assert_same_lines "the servers' established rows are those that got ESTABLISHED" \
	"$(query_connections 'select(.role == "passive") | .dst' --outcome established rdmatrace.data)" \
	"$(cat server-*.log | filter_lines event=ESTABLISHED | get_field dst | sort)"

requests=$(cat server-*.log | grep -c CONNECT_REQUEST)
dropped=$(count_rows '.outcome == "dropped"')
no_listener=$(count_rows '.role == "passive" and .cause == "no-listener"')
is "every other passive row is a request that a server got" \
	$(($(count_rows '.role == "passive"') - dropped - no_listener)) "$requests"
is "the CM received a REQ for each passive row, and the duplicates" \
	$((requests + dropped + no_listener + $(get_counter rxe1 rx_duplicates req))) \
	"$(get_counter rxe1 rx_msgs req)"
ok "the full backlog dropped requests" test "$dropped" -ge 10
ok "each request to the port with no listener has a row" test "$no_listener" -ge 50

is "why counts each application's reject" "$(count_findings application-refused)" \
	$(($(grep -c CONNECT_REQUEST server-7004.log) / 10))
is "why counts each request destroyed unanswered" "$(count_findings destroyed-unanswered)" \
	$(($(grep -c CONNECT_REQUEST server-7016.log) / 4))
is "why counts each REQ with no listener" "$(count_findings no-listener)" "$no_listener"
is "why counts each backlog drop" "$(count_findings 'backlog-.*')" "$dropped"
is "why counts each timeout" "$(count_findings '(request|answer)-timeout')" "$(cat client-*.log | grep -c UNREACHABLE)"
is "why counts each DISCONNECTED with no ESTABLISHED" "$(count_findings 'rtu-ignored|disconnected-early')" \
	"$(awk '$1 == "event=DISCONNECTED" && last[$5] == "event=CONNECT_REQUEST" { n++ }
		{ last[$5] = $1 } END { print n + 0 }' server-*.log)"

if [[ -z ${STOCK:-} ]]; then
	is "the rows' retries add up to the CM's counters" "$(jq -s 'map(.retries) | add' rows.json)" \
		$(($(get_counter rxe0 tx_retries req) + $(get_counter rxe0 tx_retries dreq) + \
			$(get_counter rxe1 tx_retries rep) + $(get_counter rxe1 tx_retries dreq)))
fi
is "the summary's counts equal the rows" "$(run_rdmatrace conn --summary --format json rdmatrace.data |
	jq -r 'select(.phase == "setup") | "\(.count) \(.role) \(.outcome)"' | sort)" \
	"$(jq -r '"\(.role) \(.outcome)"' rows.json | sort | uniq -c | sed 's/^ *//' | sort)"
done_testing
