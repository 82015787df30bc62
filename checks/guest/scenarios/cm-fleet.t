#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Two guests with different clocks, each with its own capture.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"
# shellcheck source=../lib/fleet.sh
. "$top/checks/guest/lib/fleet.sh"
# shellcheck source=../../lib/connections.sh
. "$top/checks/lib/connections.sh"

are_servers_listening() {
	(($(cat server-*.log | grep -c LISTEN) == 5))
}

run_server_host() {
	local port

	setup_host nas
	drop_cm_messages client REQ 7014
	start_record --all
	for port in 7004 7024 7034; do
		cmfault server 0.0.0.0 "$port" --count 0 >"server-$port.log" &
	done
	cmfault server 0.0.0.0 7044 --count 0 --do destroy >server-7044.log &
	cmfault server 0.0.0.0 7994 --do reject >server-7994.log &
	wait_until are_servers_listening
	ip address add 192.0.2.2/24 dev veth0
	: >listening
	wait $!
	stop_record
}

run_client_host() {
	setup_host node1
	ip address add 192.0.2.1/24 dev veth0
	start_record --all
	wait_until busybox ping -c 1 -W 1 192.0.2.2
	run_client_unsynchronized 7004 --count 20
	run_client_unsynchronized 7044
	run_client_unsynchronized 7054

	drop_cm_messages client DREP
	start_job run_client_unsynchronized 7034
	wait_until grep -q CONNECT_RESPONSE client-7034.log
	drop_cm_messages client REP
	start_job run_client_unsynchronized 7024
	start_job run_client_unsynchronized 7014
	wait_for_jobs
	sleep 2 # so that the server's capture outlasts the timeouts by more than the clocks' error
	run_client_unsynchronized 7994
	stop_record
}

run_two_guests run_server_host run_client_host
both=(client/rdmatrace.data server/rdmatrace.data)

assert_same_lines "each client row has the outcome in cmfault's log" \
	"$(query_connections "select(.role == \"active\") | $outcome" "${both[@]}")" \
	"$(list_client_outcomes client/client-*.log)"
is "every endpoint has a peer, except the one whose REQ was dropped" \
	"$(query_connections '"\(.host)>\(.peer_host // .dst)"' "${both[@]}" | uniq | xargs)" \
	"nas>node1 node1>192.0.2.2:7014 node1>nas"

read -r offset error < <(run_rdmatrace conn --clocks --format json "${both[@]}" |
	jq -r 'select(.host == "nas" and .reference == "node1") | "\(.offset_us) \(.error_us)"')
# Each guest took the time of day from this machine, to the second.
boot_delta_us=$(($(<server/booted_us) - $(<client/booted_us)))
ok "the clocks differ by more than 2 s" test "$offset" -lt -2000000
ok "the clock offset equals the difference in boot times" test $(((offset - boot_delta_us) ** 2)) -lt $((3000000 ** 2))
# shellcheck disable=SC2016 # for jq
ok "with the clock offset applied, every REQ arrives after it was sent and before its reply" jq -es --argjson o "$offset" \
	--argjson e "$error" 'map(select(.outcome == "established")) | group_by([.local_id, .remote_id] | sort) |
	map(select(length == 2) | sort_by(.role) | ((.[1].time - .[0].time) * 1e6 + $o) as $flight |
		$flight + $e > 0 and $flight - $e < .[0].reply_us) | length > 20 and all' \
	<(run_rdmatrace conn --format json "${both[@]}")

get_sentence() {
	query_findings "$1" "select(.subject == \"192.0.2.2:$2\").sentence" "${@:3}"
}

like "a dropped REQ is reported as never received" "$(get_sentence request-timeout 7014 "${both[@]}")" \
	"REQ had no answer.* It was sent by node1, never seen by nas\.$"
like "a dropped REP is reported as never received" "$(get_sentence '(request|answer)-timeout' 7024 "${both[@]}")" \
	"It arrived; the REP was sent by nas, never seen by node1\.$"
like "a dropped DREP is reported as never received" "$(get_sentence disconnect-timeout 7034 "${both[@]}")" \
	"It arrived; the DREP was sent by nas, never seen by node1\.$"
is "the client's capture alone does not identify who rejected" "$(list_findings "${both[0]}" | grep :7044)" \
	"refused 1 192.0.2.2:7044"
is "both captures identify who rejected, in one finding" "$(list_findings "${both[@]}" | grep :7044)" \
	"destroyed-unanswered 1 192.0.2.2:7044"
is "the client's capture alone claims nothing about the server" \
	"$(run_rdmatrace why --format json "${both[0]}" 2>/dev/null | grep -c 'never seen')" 0
is "the order of the files changes no finding" "$(list_findings "${both[1]}" "${both[0]}")" \
	"$(list_findings "${both[@]}")"
is "flow interleaves the two hosts in causal order" \
	"$(run_rdmatrace flow 7004 --format json "${both[@]}" 2>/dev/null |
		jq -r 'select(.event | test("ib_cm_(send|recv)$")) | .host' | head -n 4 | xargs)" \
	"node1 nas nas node1"

# What stock kernels would have captured, as text.
for host in client server; do
	perf script -i $host/rdmatrace.data 2>/dev/null | grep -E ' (ib_cma|rdma_cma):' |
		grep -vE 'cm_id_link|cm_event_err' >$host.txt
done
for files in "client.txt server.txt" "${both[0]} server.txt" "client.txt ${both[1]}"; do
	read -ra mix <<<"$files"
	is "$files: the same endpoints are paired" \
		"$(query_connections 'select(.peer_host).src' "${mix[@]}")" "$(query_connections 'select(.peer_host).src' "${both[@]}")"
	is "$files: the cause of each reject is identified" "$(list_findings "${mix[@]}" | grep ':70[45]4' | xargs)" \
		"destroyed-unanswered 1 192.0.2.2:7044 no-listener 1 192.0.2.2:7054"
	like "$files: the dropped REQ is reported" "$(get_sentence request-timeout 7014 "${mix[@]}")" "never seen by"
done
done_testing
