#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Requests time out although the peer answered: the response arrives and is dropped.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

run_workload() {
	setup_two_hosts
	start_trace
	start_mad_agent server nsenter --net=/run/server.net madfault serve rxe1 -n 2
	send_mad_over_roce 2001:0db8 2001:db8::2 -t 60000 >ipv6.out
	send_mad_over_roce ffff:c000:0201 ::ffff:192.0.2.2 -t 8000 >ipv4.out
	stop_job $!

	# This request times out before the server reads it.
	start_mad_agent late-server nsenter --net=/run/server.net madfault serve rxe1 -w /run/go
	send_mad_over_roce 2001:0db8 2001:db8::2 -t 200 -k >late.out &
	wait_until grep -q timeout late.out
	touch /run/go
	wait_until is_traced reason=NO_REQUEST
	stop_trace
}

run_guest run_workload

ok "over IPv6 the response arrives" grep -q ^received ipv6.out
assert_event_count "over IPv6 no MAD is dropped" 0 ib_mad_drop "tid=$(get_tid ipv6)"

tid=$(get_tid ipv4)
ok "over IPv4 the request times out" grep -q ^timeout ipv4.out
ok "over IPv4 the server receives the request" grep -q "^received tid=$tid " server.out
assert_event_count "the response was dropped for its address" 1 ib_mad_drop dev=rxe0 port=1 \
	"hi_tid=${tid%????????}" mgmt_class=0x9 method=0x81 "tid=$tid" attr_id=0xff10 qpn=1 \
	remote_qpn=1 wc_status=SUCCESS reason=ADDR_MISMATCH
assert_event_count "the timeout names the peer" 1 ib_mad_timeout "tid=$tid" dgid=::ffff:192.0.2.2 err=-110

assert_event_count "a late response has no request" 1 ib_mad_drop dev=rxe0 "tid=$(get_tid late)" reason=NO_REQUEST

done_testing
