#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Service ID resolution for datagrams: udaddy, and a request that is accepted, rejected or has no listener.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

udp=0x111
udaddy_port=7174

run_workload() {
	local v

	setup_two_hosts
	start_trace
	for v in 4 6; do
		start_job run_on_server udaddy -f ip -b "$(get_address server "$v")" -C 0
		wait_until is_traced "ib_cm_listen.*$(get_service_id "$udaddy_port" "$udp")" $((v / 2 - 1))
		udaddy -f ip -s "$(get_address server "$v")" -C 0 >"udaddy-$v.log"

		start_server "701$v" --udp
		run_client "701$v" --udp
		start_server "702$v" --udp --do reject
		run_client "702$v" --udp
		run_client "703$v" --udp
		wait_for_jobs
	done
	stop_trace
}
GUEST_VARS="udp udaddy_port" run_guest run_workload

# assert_sidr_reply NAME PORT ISSUER STATUS [FIELD=VALUE...]
assert_sidr_reply() {
	assert_event_count "$1, at the server" 1 ib_cm_sidr_rep dev=rxe1 "local_id=$(get_local_ids passive "$2" $udp)" \
		"issuer=$3" "status=$4" "service_id=$(get_service_id "$2" $udp)" "${@:5}"
	assert_event_count "$1, at the client" 1 ib_cm_sidr_rep dev=rxe0 "local_id=$(get_local_ids active "$2" $udp)" \
		issuer=peer "status=$4" "service_id=$(get_service_id "$2" $udp)" "${@:5}"
}

for v in 4 6; do
	client=$(get_local_ids active $udaddy_port $udp | sed -n $((v / 2 - 1))p)

	ok "IPv$v: udaddy finished" grep -q 'return status 0' udaddy-$v.log
	assert_event_count "IPv$v: the client's SIDR_REQ has both GIDs" 1 ib_cm_connect msg=SIDR_REQ "local_id=$client" \
		"local_gid=$(get_gid client $v)" "remote_gid=$(get_gid server $v)"
	assert_event_count "IPv$v: the server's SIDR_REQ has the client's ID and both GIDs" 1 ib_cm_connect msg=SIDR_REQ "remote_id=$client" \
		"local_gid=$(get_gid server $v)" "remote_gid=$(get_gid client $v)"
	assert_event_count "IPv$v: the reply is matched to the client's id" 1 ib_cm_recv msg=SIDR_REP "local_id=$client"
	assert_event_count "IPv$v: udaddy's SIDR_REP has status SUCCESS" 1 ib_cm_sidr_rep "local_id=$client" issuer=peer status=SUCCESS
	assert_sidr_reply "IPv$v: an accepting SIDR_REP has the QPN" 701$v consumer SUCCESS "qpn=$(get_logged_field client 701$v ESTABLISHED remote_qpn)"
	is "IPv$v: a reject is status 2" "$(get_logged_field client 702$v UNREACHABLE status)" 2
	assert_sidr_reply "IPv$v: a rejecting SIDR_REP has status REJECT" 702$v consumer REJECT
	is "IPv$v: no listener is status 1" "$(get_logged_field client 703$v UNREACHABLE status)" 1
	assert_sidr_reply "IPv$v: a SIDR_REP for no listener has status UNSUPPORTED" 703$v core UNSUPPORTED
done
done_testing
