#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A fabric scan is slow and then fails: one directed route, and one LID, do not answer.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

# send_directed_route_smp HOPS OPTION...: a directed-route SMP, with permissive LIDs and a hex byte for each hop.
send_directed_route_smp() {
	madfault ask ibpair1 -c 0x81 -l 0xffff -p "7=0$((${#1} / 2))" -p 32=ffffffff -p "129=$1" "${@:2}"
}

run_workload() {
	load_fabric
	assign_lids
	start_trace

	set_faults 1 match_class=0x81 match_attr=0x10 lose=1
	send_directed_route_smp 01 -a 0x10 -t 500 -r 100 >slow.out
	set_faults 1 match_attr=0x15 lose=1000
	ibnetdiscover -C ibpair1 -t 1000 >scan.out 2>&1 || true
	set_faults 1 lose=0
	madfault ask ibpair1 -c 1 -a 0x11 -l 9 -t 100 -r 2 >lid.out
	send_directed_route_smp 010311 -a 0x11 -t 100 >far.out
	wait_until is_traced BAD_ROUTE
	stop_trace
}

run_guest run_workload

ok "a query that lost one MAD succeeds" grep -q ^received slow.out
assert_event_count "the lost MAD is retried once" 1 ib_mad_retry dev=ibpair1 "tid=$(get_tid slow)" retries=1 timeout_ms=500

ok "ibnetdiscover reports status 110" grep -q 'DR path.* 0,1 Attr 0x15.* 110' scan.out
assert_event_count "the timeout names its route and attribute" 1 ib_mad_timeout dev=ibpair1 port=1 \
	mgmt_class=0x81 method=0x1 attr_id=0x15 attr_mod=0x1 timeout_ms=1000 err=-110 dlid=65535 path=0,1

tid=$(get_tid lid)
assert_event_count "a request to an unassigned LID times out" 1 ib_mad_timeout "tid=$tid" mgmt_class=0x1 attr_id=0x11 \
	retries=2 timeout_ms=100 dlid=9 path=
is "the unassigned LID's retries are numbered 1 and 2" "$(find_events ib_mad_retry "tid=$tid" timeout_ms=100 | get_field retries | xargs)" "1 2"
is "a timed-out request passes through the expected states" "$(list_send_transitions "tid=$tid")" \
	"post SEND_START WAIT_RESP retry SEND_START WAIT_RESP retry SEND_START WAIT_RESP timeout DONE done"
assert_event_count "the client gets a timeout" 1 ib_mad_done "tid=$tid" wc_status=RESP_TIMEOUT_ERR retries=2
assert_event_count "the process gets status 110" 1 ib_umad_queue "tid=$tid" status=110

assert_event_count "a route through a node that is not a switch times out" 1 ib_mad_timeout "tid=$(get_tid far)" path=0,1,3,17
assert_event_count "the node that is not a switch drops the SMP as BAD_ROUTE" 1 ib_mad_drop dev=ibpair0 "tid=$(get_tid far)" qpn=0 reason=BAD_ROUTE

done_testing
