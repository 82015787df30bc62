#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# rdmatrace record on Debian's own kernels, which also have seccomp, lockdown and perf_event_paranoid=3.
# shellcheck source=../lib/stock.sh
. "$(dirname "$0")/../lib/stock.sh"
# shellcheck source=../lib/record.sh
. "$top/checks/guest/lib/record.sh"

# run_with_seccomp COMMAND...: perf_event_open (298) fails with EPERM, as under Docker's default profile.
run_with_seccomp() {
	perl -e '$filter = pack "(SCCL)*", 0x20, 0, 0, 0, 0x15, 0, 1, 298, 6, 0, 0, 0x50001, 6, 0, 0, 0x7fff0000;
		$program = pack "Sx6P", 4, $filter;
		syscall(157, 22, 2, $program) == 0 or die "prctl: $!"; exec @ARGV' -- "$@"
}

# perf's kfree events leave kernel addresses in the buffer in which every perf record is built.
record_with_stale_padding() {
	perf record -q -a -B -N --no-bpf-event -o /tmp/perf.data -e ib_mad:ib_mad_ib_send_mad \
		-e kmem:kmalloc --filter 'ptr == 1' -e kmem:kfree --filter 'ptr == 1' -- \
		rdmatrace record --all -d rxe0 -o /tmp/record.data -- cmfault client 192.0.2.2 7002 \
		>client.log 2>record.log
}

run_workload() {
	start_logged early record -o /tmp/early.data --buffer 1024
	modprobe -a rdma_ucm ib_umad
	wait_until grep 'added the ib_umad' early.log
	wait_until grep 'added the rdma_cma' early.log
	setup_one_host
	ip address add 192.0.2.1/24 dev veth0
	grep -l ' mkey;' /sys/kernel/tracing/events/ib_mad/*/format >events-with-keys
	start_held_connection
	record_with_stale_padding

	run_logged seccomp run_with_seccomp rdmatrace record -o /tmp/none -- true
	echo 3 >/proc/sys/kernel/perf_event_paranoid
	run_logged paranoid setpriv --bounding-set -sys_admin rdmatrace record -o /tmp/none -- true
	rdma system set netns exclusive
	unshare --net rdmatrace record -o /tmp/other-namespace.data --duration 0.1
	stop_logged early
	mount -t securityfs none /sys/kernel/security
	echo confidentiality >/sys/kernel/security/lockdown
	run_logged lockdown rdmatrace record -o /tmp/none -- true
	cp /tmp/*.data .
}

for version in 6.1 6.12; do
	kernel=$("$top/checks/guest/debian-kernel" $version) || exit
	run_guest run_workload "$kernel" "input-stock-$version"

	like "record names the unpatched layers" "$(<record.log)" 'only stock events and probes for IB CM, rdma_cm, MAD, umad'
	like "record says that -d cannot filter them" "$(<record.log)" 'cannot be filtered by device'
	is "four events of this kernel hold the M_Key" "$(wc -l <events-with-keys)" 4
	is "--all enables none of them" "$(grep -ac mkey record.data)" 0
	like "the client was rejected" "$(<client.log)" 'event=REJECTED status=8'
	is "why explains the reject" "$(list_causes record.data)" "1 no-listener"
	assert_snapshot record.data
	assert_snapshot other-namespace.data

	assert_result early 0 'lost 0'
	is "the stock events of late modules explain the reject" "$(list_causes early.data)" "1 no-listener"
	is "the probes of late modules record it too" "$(count_events probe_cm_recv_rej early.data)" 1
	assert_perf_reads early.data

	prefix=$(get_address_prefix perf.data)
	ok "the scan finds kernel addresses in perf's capture" test "$(count_addresses "$prefix" perf.data)" -gt 0
	for file in record.data early.data; do
		is "$file has no kernel address" "$(count_addresses "$prefix" $file)" 0
	done
	like "the sends and completions of one agent still join" \
		"$(list_events 'ib_mad:*' record.data | get_field agent_priv | sort -u | xargs)" '^0x[1-9]$'

	assert_result seccomp 2 'has a seccomp filter'
	assert_result paranoid 2 'perf_event_paranoid is 3.*CAP_SYS_ADMIN'
	assert_result lockdown 2 'lockdown is in confidentiality mode'
done
done_testing
