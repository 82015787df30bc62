#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Probes on the unpatched kernel that has the software InfiniBand subnet: SA timeouts, and a consumer
# of the IB CM that has no rdma_cm ID.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"
# shellcheck source=../lib/record.sh
. "$top/checks/guest/lib/record.sh"

# has_counter NODE GROUP/MESSAGE COUNT
has_counter() {
	(($(<"/sys/class/infiniband/ibpair$1/ports/1/$2") >= $3))
}

# A REQ that the device refuses, and then a connection whose first RTU is lost.
make_connections() {
	set_faults 1 match_class=7 refuse=1
	access_ibclient connect=1 || true
	access_ibclient connect=0
	set_faults 1 match_attr=0x14 lose=1
	access_ibclient connect=1
	wait_until has_counter 0 cm_rx_msgs/rtu 1
}

run_workload() {
	load_fabric ibclient
	start_opensm
	start_record --buffer 1024
	access_ibclient timeout_ms=6000000
	access_ibclient resolve=2
	make_connections
	set_faults 1 match_class=3 match_attr=0x35 lose=100000
	access_ibclient timeout_ms=500
	access_ibclient resolve=4
	stop_record
	echo "resolved=$(access_ibclient resolved) timed_out=$(access_ibclient timed_out)" >paths.out
}

kernel=$(get_stock_kernel) || exit
run_guest run_workload "$kernel"

is "the client saw 2 paths and 4 timeouts" "$(<paths.out)" "resolved=2 timed_out=4"
is "the probe fires for each timeout, and for no answer" "$(count_events probe_sa_timeout rdmatrace.data)" 4
is "it has the query's header" \
	"$(count_events probe_sa_timeout rdmatrace.data 'mgmt_class=SubnAdm method=Get .*attr_id=PathRecord.*RESP_TIMEOUT_ERR')" 4

# list_timeouts FILE: the resends of each query that timed out.
list_timeouts() {
	run_rdmatrace mad --format json --outcome timeout "$1" 2>/dev/null | jq -r .retries | xargs
}

is "each timeout is one row, joined to its sends" "$(list_timeouts rdmatrace.data)" "10 10 10 10"
run_rdmatrace events rdmatrace.data 2>/dev/null | sed -n '1,/probe_sa_timeout/p' >"$scratch/cut"
like "a capture that ends at the first timeout has it" "$(list_timeouts "$scratch/cut")" '^10'
like "the REQ was not sent, and the REP was resent" \
	"$(run_rdmatrace conn --format json rdmatrace.data | jq -r '"\(.role)=\(.outcome)/\(.cause)"' | sort | xargs)" \
	'^active=established/(null|resent) active=failed/send-error passive=established/resent$'
is "the refused MAD failed, and is not stuck" \
	"$(run_rdmatrace mad --format json --outcome failed,stuck rdmatrace.data | jq -r '"\(.attr) \(.outcome)"')" "REQ failed"
is "why explains the failures" "$(list_causes rdmatrace.data)" "1 sa-timeout send-error"
done_testing
