#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# QPs whose two ends are in different guests, each with its own capture of each case.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/fleet.sh
. "$top/checks/guest/lib/fleet.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"
# shellcheck source=../../lib/qp-findings.sh
. "$top/checks/lib/qp-findings.sh"

# Both guests name their device rxe0, and have the same QPNs. Either may be descheduled, so a rank's QP
# fails only after 2 tries of 4.3 s.
endless_writes=(--timeout 20 --retry-cnt 1 --write --access 3 --count 1000000 --interval 200)

# Return once the other guest has called this too.
wait_for_other_host() {
	barrier_port=$((${barrier_port:-20000} + 1))
	if [[ $host_role == server ]]; then
		busybox nc -l -p "$barrier_port" -e true
	else
		wait_until eval ": </dev/tcp/192.0.2.2/$barrier_port"
	fi
}

# run_on_both_hosts FUNCTION: FUNCTION_on_server or FUNCTION_on_client, while both guests record.
run_on_both_hosts() {
	wait_for_other_host
	"$1_on_$host_role"
	wait_for_other_host
}

run_mtu_mismatch_on_server() {
	start_tcp_server ibv_rc_pingpong -d rxe0 -e -g 1 -m 512
	wait_for_other_host
	wait_for_other_host
	kill_program server
}

run_mtu_mismatch_on_client() {
	wait_for_other_host
	run_program client ibv_rc_pingpong -d rxe0 -e -g 1 -m 1024 192.0.2.2
	wait_for_other_host
}

run_wrong_qpn_on_server() {
	run_program server qpfault server rxe0
}

run_wrong_qpn_on_client() {
	run_program client qpfault client rxe0 192.0.2.2 --dest-qpn 999
}

# Rank N writes to rank N - 1, which is in the other guest, and exits if that fails. Rank 0 is killed.
run_collapse_on_server() {
	start_program rank0 qpfault server rxe0 --port 18520 "${endless_writes[@]}"
	start_program rank2 qpfault relay rxe0 192.0.2.1 --port 18521 "${endless_writes[@]}"
	wait_for_other_host
	kill_program rank0
	wait_for_program rank2
}

run_collapse_on_client() {
	start_program rank1 qpfault relay rxe0 192.0.2.2 --port 18520 "${endless_writes[@]}"
	start_program rank3 qpfault client rxe0 192.0.2.2 --port 18522 "${endless_writes[@]}"
	wait_until grep 'completion status=0' "case-$case_name.rank3.log"
	wait_for_other_host
	wait_for_program rank1
	wait_for_program rank3
}

# run_cases server|client HOSTNAME ADDRESS
run_cases() {
	local name

	host_role=$1
	# Soft-RoCE frees the packets of a failed QP with interrupts off, which lockdep forbids for virtio_net's.
	modprobe -q nolockdep || true
	setup_host "$2"
	wait_until synchronize_clock
	ip address add "$3/24" dev veth0
	ln -s /proc/$$/ns/net /run/server.net
	: >listening
	for name in mtu-mismatch wrong-qpn collapse; do
		run_case "$name" run_on_both_hosts "run_${name//-/_}"
	done
}

# select_captures CASE GUEST...
select_captures() {
	case_name=$1
	shift
	captures=("${@/%//case-$case_name.data}")
}

check_programs() {
	local rank

	case_name=mtu-mismatch assert_logged "the client got status 9" client 'Failed status .* \(9\)'
	case_name=wrong-qpn assert_logged "the first message got status 12" client $'qpn=[0-9]+\ncompletion status=12'
	for rank in rank{1,2,3}; do
		case_name=collapse assert_logged "$rank got status 12 in mid-run" "$rank" $'status=0\ncompletion status=12'
	done
}

check_findings() {
	local guest missing_host='record on the host that has 192.0.2.2'

	select_captures mtu-mismatch client server
	like "mtu-mismatch: one finding, with both MTUs" "$(query_findings '.*' '"\(.cause) \(.sentence)"' "${captures[@]}")" \
		'^qp-mtu-mismatch The path MTU is (512 at one end and 1024|1024 at one end and 512) at the other[^.]*\.$'

	select_captures wrong-qpn client server
	assert_findings wrong-qpn "qp-peer-mismatch 1 192.0.2.2" 'to QP 999' "other end, $(get_qp_pattern wrong-qpn server nas)"

	for guest in "client server" "server client"; do
		# shellcheck disable=SC2086 # two names
		select_captures collapse $guest
		assert_findings "collapse, $guest" "qp-peer-gone 3 192.0.2.2" "first to go was $(get_qp_pattern collapse rank0 nas)"
	done
	assert_same_lines "collapse: the finding lists the other ranks" \
		"$(query_findings qp-peer-gone .peers "${captures[@]}" | grep -oP '\[\d+\] on \w+' | sort)" \
		"$(printf '[%s] on %s\n' "$(get_logged rank1 process)" node1 "$(get_logged rank2 process)" nas \
			"$(get_logged rank3 process)" node1 | sort)"
	is "collapse: flow shows that rank 0's QP was destroyed before rank 1's" \
		"$(run_rdmatrace flow --qp "$(list_qpns rank0)" --pid "$(get_logged rank0 process)" --format json "${captures[@]}" |
			jq -r 'select(.event | test("destroy")) | "\(.host) \(.pid)"' | xargs)" \
		"nas $(get_logged rank0 process) node1 $(get_logged rank1 process)"

	# Soft-RoCE does not count status 9, so the client's capture of mtu-mismatch has no failure.
	for case_name in wrong-qpn collapse; do
		select_captures "$case_name" client
		like "$case_name: with one capture, why names the host to record" \
			"$(query_findings '.*' .evidence "${captures[@]}")" "$missing_host"
		is "$case_name: with one capture, why claims nothing about the peer" \
			"$(query_findings 'qp-(mtu|peer)-.*' .cause "${captures[@]}")" ""
	done
}

GUEST_VARS=endless_writes
run_two_guests 'run_cases server nas 192.0.2.2' 'run_cases client node1 192.0.2.1'
ln -sf {client,server}/case-*.log .
check_programs
check_findings
done_testing
