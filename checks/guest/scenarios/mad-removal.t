#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Devices are removed under load, with every RDMA event on. FLAVOUR=kasan picks that kernel.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

# repeat_until_failure NAME COMMAND...: repeat until it fails, as it will once its device is removed.
repeat_until_failure() {
	while "${@:2}"; do sleep 0.2; done >"$1.out" 2>&1 &
}

run_workload() {
	local unanswered=(-m 3 -n 4 -t 2000 -r 100000)

	setup_two_hosts
	load_fabric ibclient
	start_opensm --sweep 3
	access_ibclient resolve=1
	TRACE_KB=16384 start_trace ib_mad ib_umad ib_cm ib_cma rdma_cma rdma_core ib_verbs
	access_ibclient connect=1

	start_mad_agent server madfault serve ibpair0 -c 0x10 -s 1000 -n 100000
	for device in ibpair1 rxe0; do
		start_mad_agent "$device-writer" madfault ask "$device" -l 1 -w /run/removed
	done
	start_mad_agent ib-retries madfault ask ibpair1 -l 9 "${unanswered[@]}"
	start_mad_agent roce-retries send_mad_over_roce 2001:0db8 2001:db8::2 "${unanswered[@]}"
	repeat_until_failure rmpp madfault ask ibpair1 -c 0x10 -l 1 -s 1000 -t 2000 -r 5
	repeat_until_failure scan ibnetdiscover -C ibpair1
	repeat_until_failure paths access_ibclient resolve=4
	wait_until grep -q ^received rmpp.out

	rdma link delete rxe0
	rmmod ibpair
	touch /run/removed
	wait_until grep -q ^sent ibpair1-writer.out
	wait_until grep -q ^sent rxe0-writer.out
	stop_trace
}

kernel=$("$top/checks/guest/kernel" -f "${FLAVOUR:-debug}") || exit
run_guest run_workload "$kernel" "$scenario${FLAVOUR:+-$FLAVOUR}"

for device in ibpair1 rxe0; do
	assert_event_count "$device: the outstanding sends are flushed" 4 ib_mad_done dev=$device mgmt_class=0x9 \
		wc_status=WR_FLUSH_ERR
	ok "$device: a later write fails with EIO" grep -q 'refused errno=5' $device-writer.out
done
assert_event_count "writes after removal are traced without a device" 2 ib_umad_send_err 'dev=(removed)' mgmt_class=0x9 \
	reason=NO_AGENT err=-5

done_testing
