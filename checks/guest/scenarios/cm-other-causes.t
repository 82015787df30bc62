#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The causes that no other scenario produces: a listener on another address or started late, an address with
# no RDMA device, a device removal, and iWARP beside RoCE on a patched kernel.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"
# shellcheck source=../../lib/connections.sh
. "$top/checks/lib/connections.sh"

run_iwarp_cases() {
	rdma link add siw0 type siw netdev veth2
	wait_until eval 'rdmatrace events /tmp/rdmatrace.data | grep "lost events"'
	start_job rping -s -a 198.51.100.1 -p 7054 -C 1
	wait_until eval 'rdma resource show cm_id | grep LISTEN.*:7054'
	rping -c -a 198.51.100.1 -p 7054 -C 1
	# A TCP server that closes the connection on the MPA request.
	start_job busybox nc -l -p 7064 -e busybox head -c 1
	wait_until eval 'ss -ltn | grep :7064'
	rping -c -a 198.51.100.1 -p 7064 -C 1 >rping-7064.log 2>&1 || true
	wait_for_jobs
}

run_workload() {
	setup_two_hosts
	modprobe siw
	ip link add veth2 up type veth peer name veth3
	ip link set veth3 up
	ip address add 198.51.100.1/24 dev veth2
	start_trace

	start_server 7006
	cmfault client 192.0.2.2 7006 >client-elsewhere.log
	run_client 7006
	run_client 7014
	start_server 7014
	run_client 7014
	cmfault client 198.51.100.1 7024 >unrouted.log
	wait_for_jobs

	start_server 7034
	start_job run_client 7034 --do hold
	wait_until grep -q ESTABLISHED server-7034.log
	rdma link delete rxe0
	wait_until grep -q DEVICE_REMOVAL client-7034.log
	kill "${jobs_started[@]}" 2>/dev/null || true
	wait "${jobs_started[@]}" || true
	jobs_started=()
	run_iwarp_cases
	stop_trace
}
run_guest run_workload

grep -vE ' (ib_cm_[a-z_]+|cm_id_link|cm_[a-z_]+_err|cm_req_unmatched): ' trace.txt >stock.txt
others="address-error 1 198.51.100.1:7024
device-removed 1 192.0.2.2:7034
iwarp-refused 1 198.51.100.1:7064
no-listener 1 192.0.2.2:7014"

is "the client saw 28 from a listener on another address" "$(get_logged_field client elsewhere REJECTED status)" 28
is "why reports each injected cause" "$(list_failures perf.data)" "$others"$'\n'"no-listener-on-address 1 192.0.2.2:7006"
is "why reports the causes that stock events prove" "$(list_failures stock.txt)" "$others"$'\n'"refused 1 192.0.2.2:7006"
for view in trace.txt stock.txt; do
	is "$view: a connection older than the capture is reported as device-removed" \
		"$(sed -n '/DEVICE_REMOVAL/,$p' $view | list_failures - | grep removed)" "device-removed 1 192.0.2.2:7034"
done
like "a listener that started after the reject is in the evidence" "$(query_findings no-listener .evidence perf.data)" \
	"a listener started there [0-9.]+m?s after the last reject"
is "the address error is the one that the client got" "$(query_connections .error --port 7024 perf.data)" \
	"$(get_field status <unrouted.log)"
is "the iWARP error is the one that rping got" "$(query_connections .error --port 7064 perf.data)" \
	"$(sed -n 's/.*RDMA_CM_EVENT_REJECTED, error //p' rping-7064.log)"
is "an iWARP connection has two rows, with no IDs" \
	"$(query_connections '"\(.role) \(.dev) \(.outcome) \(.local_id)"' --port 7054 perf.data | xargs)" \
	"active siw0 established null passive siw0 established null"
like "record reports the iWARP device that was added during the capture" "$(<job.log)" "an iWARP device was added"

assert_event_count "the address error has no device" 1 cm_event_err dev=none dst=198.51.100.1:7024 event=ADDR_ERROR \
	"status=$(get_field status <unrouted.log)"
assert_event_count "the reject has the client's device, address and status" 1 cm_event_err dev=rxe0 event=REJECTED \
	"src=$(get_logged_field client elsewhere REJECTED src)" "status=$(get_logged_field client elsewhere REJECTED status)"
assert_event_count "the removal is a failure with no status" 1 cm_event_err dev=rxe0 event=DEVICE_REMOVAL status=0 \
	"src=$(get_logged_field client 7034 DEVICE_REMOVAL src)"
assert_event_count "a successful connection has no cm_event_err" 0 cm_event_err "src=$(get_logged_field client 7006 CONNECT_RESPONSE src)"
done_testing
