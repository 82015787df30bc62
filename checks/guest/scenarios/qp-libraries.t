#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# UCX and libfabric, which try many calls that may fail: healthy, and with a fault that they report.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"
# shellcheck source=../../lib/qp-findings.sh
. "$top/checks/lib/qp-findings.sh"

# run_ucx CLIENT-GID-INDEX: the server uses the device that its client names, so both run on rxe1. UCP's
# connection set-up, over UD, times out on Soft-RoCE, so this tests the transport layer.
run_ucx() {
	local -a command=(ucx_perftest -p 18515 -x rc_verbs -d rxe1:1 -t am_lat -n 5 -w 0)

	export UCX_IB_RX_QUEUE_LEN=128 UCX_IB_{RX,TX}_BUFS_GROW=128
	start_tcp_server env UCX_IB_GID_INDEX=1 "${command[@]}"
	run_program server-client env "UCX_IB_GID_INDEX=$1" "${command[@]}" 192.0.2.2
	wait_for_program server
}

# start_libfabric SIZE [CLIENT-LAUNCHER...]
start_libfabric() {
	local -a command=(fi_pingpong -p verbs -e msg -I 5 -S "$1")

	export FI_PROVIDER=verbs
	start_tcp_server "${command[@]}" -d rxe1 -B 18515
	start_program client "${@:2}" "${command[@]}" -d rxe0 -P 18515 192.0.2.2
}

run_libfabric() {
	start_libfabric 4096
	wait_for_program client
	wait_for_program server
}

# The server waits forever for a client that has failed.
run_libfabric_with_low_memlock() {
	start_libfabric 1048576 prlimit --memlock=65536 setpriv --bounding-set -ipc_lock
	wait_for_program client
	kill_program server
}

run_workload() {
	setup_two_hosts rxe
	run_case healthy-ucx run_ucx 1
	run_case ucx-gid run_ucx 0
	run_case healthy-libfabric run_libfabric
	run_case libfabric-memlock run_libfabric_with_low_memlock
}

check_programs() {
	local role

	is "every healthy program succeeded" "$(cat case-healthy-*.log | get_field exit | xargs)" "0 0 0 0"
	for role in server{,-client}; do
		case_name=ucx-gid assert_logged "the $role got EINVAL" "$role" 'error modifying QP to RTR: Invalid argument'
	done
	case_name=libfabric-memlock assert_logged "the client got ENOMEM" client 'fi_mr_reg\(\).* ret=-12'
}

check_findings() {
	assert_healthy_case healthy-ucx
	assert_healthy_case healthy-libfabric
	assert_case ucx-gid "qp-gid-invalid 2 rxe1" 'to RTR failed \(EINVAL.* different address families'
	assert_case libfabric-memlock "mr-memlock-limit 1 rxe0" 'only 65536 bytes .*\(ENOMEM, errno 12\)'
}

run_guest run_workload
check_programs
check_findings
done_testing
