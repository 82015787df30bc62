#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The QP probes report what the programs saw, with module BTF (6.12) and without it (5.10).
# matrix/matrix.t has every case on every kernel.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"

run_workload() {
	# shellcheck source=../matrix/guest.sh
	. "$top/checks/guest/matrix/guest.sh"
	setup_two_hosts
	case_name=all
	start_record 2>record.log
	run_program empty qpfault modify rxe0 --gid-index 9 --dest-gid ::ffff:192.0.2.2
	run_program grh qpfault modify rxe0 --gid-index -1
	run_program neighbor qpfault modify rxe0 --dest-gid ::ffff:192.0.2.77
	run_program memlock prlimit --memlock=65536 setpriv --bounding-set -ipc_lock qpfault register rxe0 40960 30000
	run_program unmapped qpfault register rxe0 8192 --prot-none
	run_program cq qpfault modify rxe0 --cq-size 2000000
	run_program qp qpfault modify rxe0 --send-wr 2000000
	run_program route rping -c -a 198.51.100.1 -p 7000 -C 1
	run_program bind rping -s -a 2001:db8::99 -p 7001
	run_program listen qpfault listen-twice 192.0.2.1 7002
	run_pair qpfault '' '--dest-qpn 999'
	stop_record
}

# assert_finding NAME CAUSE REGEX: a finding has that cause, and its text matches.
assert_finding() {
	like "$version: $1" "$(jq -r "select(.cause == \"$2\") | \"\(.subject) \(.sentence) \(.evidence)\"" "$scratch/findings")" "$3"
}

# get_caller_pattern ROLE: for how the evidence names that run of qpfault.
get_caller_pattern() {
	echo "qpfault\\[$(get_logged "$1" process)\\]"
}

case_name=all
for version in 5.10 6.12; do
	kernel=$("$top/checks/guest/debian-kernel" $version) || exit
	GUEST_CMDLINE='nokaslr no5lvl' run_guest run_workload "$kernel" "qp-probes-$version"
	run_rdmatrace why --format json rdmatrace.data >"$scratch/findings" 2>"$scratch/notes"

	assert_finding "the empty GID index" qp-gid-invalid \
		"ENODATA.*GID index 9 of port 1 is empty.*$(get_caller_pattern empty): QP $(list_qpns empty),"
	assert_finding "the missing GRH" qp-gid-invalid "requires a GRH.*$(get_caller_pattern grh): QP $(list_qpns grh),"
	assert_finding "the silent neighbour" qp-neighbor-timeout 'ETIMEDOUT.* 192.0.2.77 did not answer on veth0'
	assert_finding "the locked memory" mr-memlock-limit "ENOMEM.*$(get_caller_pattern memlock): 30000 bytes requested"
	assert_finding "the inaccessible pages" mr-register-failed 'could not be pinned \(EFAULT.* 8192 bytes'
	assert_finding "the CQ" cq-create-failed EINVAL
	assert_finding "the QP" qp-create-failed EINVAL
	assert_finding "the missing route" address-error '198.51.100.1:7000 .*ENETUNREACH'
	assert_finding "the foreign address" bind-failed '\[2001:db8::99\]:7001 rdma_bind_addr\(\) failed \(EADDRNOTAVAIL'
	assert_finding "the second listener" bind-failed '192.0.2.1:7002 rdma_listen\(\) failed \(EADDRINUSE'
	assert_finding "the wrong destination" qp-peer-mismatch "QP $(list_qpns client) \\(rxe0, $(get_caller_pattern client).*999"
	is "$version: there is no other failure" "$(jq -r 'select(.severity == "failed").cause' "$scratch/findings" | wc -l)" 11
	is "$version: the server's QP has the attributes that it set" \
		"$(run_rdmatrace qp --format json rdmatrace.data | jq -r "select(.pid == $(get_logged server process)) |
			[.dev, .qpn, .dest_qpn, .src, .dst, .path_mtu] | join(\" \")")" \
		"rxe1 $(list_qpns server) $(list_qpns client) 192.0.2.2 192.0.2.1 1024"
	# Without KASLR: the direct map, the stacks and the modules.
	is "$version: the capture has no kernel address" \
		"$(LC_ALL=C grep -caP '\x80\x88\xff\xff|\x00\xc9\xff\xff|[\xa0\xc0]\xff{4}' rdmatrace.data)" 0

	if [[ $version == 5.10 ]]; then
		like "5.10: record says what BTF would add" "$(<record.log)" 'have no BTF, so .*the value of RLIMIT_MEMLOCK'
		like "5.10: why says so too" "$(run_rdmatrace why rdmatrace.data | xargs -d '\n')" \
			'have no BTF, so .*the value of RLIMIT_MEMLOCK'
	else
		is "6.12: no probe is omitted" "$(grep 'probes do not show' record.log)" ""
		assert_finding "the limit and the first MR" mr-memlock-limit 'only 65536 bytes.* 40960 already pinned'
		assert_finding "the depth and its limit" qp-create-failed \
			"max_send_wr is 2000000, and the device allows $(get_logged qp max_qp_wr)\\."
	fi
done
done_testing
