#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# NVMe-oF between interfaces of different MTUs, and across a port that goes down.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"
# shellcheck source=../lib/nvme.sh
. "$top/checks/guest/lib/nvme.sh"
# shellcheck source=../lib/switch.sh
. "$top/checks/guest/lib/switch.sh"
# shellcheck source=../../lib/qp-findings.sh
. "$top/checks/lib/qp-findings.sh"

flap_host_port() {
	disconnect_cable
	WAIT_LIMIT=300 wait_until eval 'dmesg | grep "Reconnecting in"'
	reconnect_cable
	wait_until eval 'dmesg | grep "Successfully reconnected"'
	wait_until has_connected_ids 4
	dmesg -c >"case-$case_name.dmesg.log"
}

# The 4096 bytes of Identify Controller are the first large message.
connect_across_mtus() {
	connect_nvme 192.0.2.2 --host-traddr=192.0.2.1 || true
	dmesg -c >"case-$case_name.dmesg.log"
	wait_until has_connected_ids 0
}

run_workload() {
	setup_switched_hosts shared
	start_nvme_target 192.0.2.2
	connect_nvme 192.0.2.2 --host-traddr=192.0.2.1 --keep-alive-tmo=15 --reconnect-delay=2
	run_case nvme-port-down flap_host_port
	nvme disconnect -n test
	wait_until has_connected_ids 0
	ip link set veth0 mtu 9000
	echo 15 >/sys/module/nvme_core/parameters/admin_timeout
	run_case nvme-mtu connect_across_mtus
}

check_programs() {
	case_name=nvme-port-down assert_logged "the host reconnected" dmesg 'error recovery.*Successfully reconnected'
	case_name=nvme-mtu assert_logged "the first large message stalled" dmesg 'timeout.*Identify Controller failed'
}

check_findings() {
	assert_case nvme-port-down "port-down 2 rxe0 port 1" 'PORT_ACTIVE \S+ later' \
		'as a result, reconnected for 2 connections to 192.0.2.2:4420'
	is "nvme-port-down: there is no other finding" "$(list_failures case-nvme-port-down.data | wc -l)" 1
	# The subject is the destination if a scan found the target's QP failed, and otherwise its interface.
	like "nvme-mtu: one finding has both MTUs" "$(list_failures case-nvme-mtu.data)
		$(query_findings qp-mtu-mismatch .sentence case-nvme-mtu.data)" \
		'^qp-mtu-mismatch 1 192.0.2.[12]\s+The path MTU is 4096, but the interface of 192.0.2.2 has MTU 1500'
}

run_guest run_workload
check_programs
check_findings
done_testing
