#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The bpftrace examples count what a known workload did.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"

# start_bpftrace OUTPUT SCRIPT [ARGUMENT]
start_bpftrace() {
	bpftrace -B line "$top/perf-scripts/ebpf/$2" "${@:3}" >"/tmp/$1" 2>&1 &
	tracers+=($!)
}

is_attached() {
	grep -q 'Ctrl-C ends' "/tmp/$1" || ! kill -0 "${tracers[@]}"
}

# bpftrace can miss a signal, so this is called until no tracer is left.
terminate_tracers() {
	! kill -TERM "${tracers[@]}"
}

run_workload() {
	setup_two_hosts
	start_bpftrace latency cmlatency.bt
	start_bpftrace cm madcount.bt 7
	start_bpftrace sa madcount.bt 3
	for output in latency cm sa; do WAIT_LIMIT=600 wait_until is_attached "$output"; done
	run_on_server cmfault server 192.0.2.2 7000 --count 20 --on 'LISTEN=touch /tmp/listening' >server.log &
	wait_until test -e /tmp/listening
	tc qdisc add dev veth0 root netem delay 20ms
	cmfault client 192.0.2.2 7000 --count 20 >client.log
	wait $!
	cmfault client 192.0.2.2 7001 >refused || true
	wait_until terminate_tracers
	wait "${tracers[@]}"
	cp /tmp/{latency,cm,sa} .
}

# read_histogram NAME: its lines, as "LOWER-BOUND COUNT".
read_histogram() {
	sed -n "/^@$1/,/^$/s/^\[\([0-9KM]*\)[^ ]* *[^ ]*)  *\([0-9]*\) .*/\1 \2/p" latency
}

run_guest run_workload
# Occasionally a DREQ is handled before its RTU, and the server never sees that connection established.
declare -A established=([active]=20 [passive]=$(grep -c event=ESTABLISHED server.log))
for name in 'active_us\[rxe0' 'passive_us\[rxe1'; do
	is "${name%_*}: every connection is timed" "$(read_histogram "$name" | awk '{ n += $2 } END { print n }')" \
		"${established[${name%_*}]}"
	like "${name%_*}: none is faster than the link" "$(read_histogram "$name" | head -n 1)" '^([0-9]{2,}K|[0-9]+M) '
done
ok "the rejected connection is counted separately" grep -qxF '@not_established[rxe0]: 1' latency
# Attributes 16, 18 and 19 are REQ, REJ and REP.
for count in '@sent[rxe0, 7, 16]: 21' '@received[rxe1, 7, 16]: 21' '@sent[rxe1, 7, 19]: 20' '@received[rxe0, 7, 18]: 1'; do
	ok "madcount prints $count" grep -qxF "$count" cm
done
is "a filter for another class counts nothing" "$(grep -c '^@.*\]:' sa)" 0
done_testing
