#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A manager stops reading, so its umad queue fills up and MADs are lost.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

# The queue takes one more than the kernel's limit of 200000.
capacity=200001
GUEST_VARS=capacity

run_workload() {
	local query=(-c 3 -m 0x12 -a 0x35 -l 1)

	load_fabric
	assign_lids
	start_mad_agent manager madfault serve ibpair0 "${query[@]}" -w /run/never

	# Fill most of the queue untraced. The answer to a later MAD shows that all have been handled.
	set_faults 1 match_attr=0x35 repeat=$((capacity - 21))
	madfault ask ibpair1 "${query[@]}" >/dev/null
	madfault ask ibpair1 -c 4 -a 0x12 -l 1 -t 1000 -r 1000 | grep ^received

	start_trace
	madfault ask ibpair1 "${query[@]}" -n 50 >sender.out
	wait_until is_traced QUEUE_FULL 30
	stop_trace
}

run_guest run_workload

ok "50 more MADs were sent" grep -q 'sent count=50' sender.out
is "20 MADs fill the queue" "$(find_events ib_umad_queue dev=ibpair0 mgmt_class=0x3 agent_id=0 | get_field depth | xargs)" \
	"$(seq $((capacity - 19)) $capacity | xargs)"
assert_event_count "30 MADs are dropped" 30 ib_umad_drop dev=ibpair0 port=1 mgmt_class=0x3 method=0x12 attr_id=0x35 \
	reason=QUEUE_FULL depth=$capacity
is "the dropped MADs are the last 30 sent" "$(find_events ib_umad_drop reason=QUEUE_FULL | get_field tid)" \
	"$(find_events ib_umad_send | get_field tid | tail -n 30)"

done_testing
