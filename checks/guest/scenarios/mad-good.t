#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# opensm brings a subnet up under an M_Key and an SM_Key, and the diagnostic tools query it.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

m_key=5ec2e7a1b2c3d4e5
sm_key=6b1dde4f1a2b3c4d
GUEST_VARS='m_key sm_key'

# The kernel has no way to send a LAP. This one has the ids at 24, and the LIDs and GIDs at 44.
offer_alternate_path() {
	local gid=fe80000000000000020000000000000

	madfault ask ibpair1 -c 7 -m 3 -a 0x19 -l 1 -p "44=00020001${gid}2${gid}1" \
		-p "24=$(printf %08x "$(access_ibclient client_id)" "$(access_ibclient server_id)")" >/dev/null
	wait_until is_traced LAP_RCVD
}

run_workload() {
	local tool=(-C ibpair1 -t 20000)

	load_fabric ibclient
	printf '%s\n' "m_key 0x$m_key" 'm_key_protection_level 2' "sm_key 0x$sm_key" \
		"sa_key 0x$sm_key" >/run/opensm.conf
	start_trace ib_mad ib_umad ib_cm ib_cma rdma_core ib_verbs
	start_opensm --config /run/opensm.conf
	ibnetdiscover "${tool[@]}" -y "0x$m_key" >ibnetdiscover.out
	smpquery "${tool[@]}" -y "0x$m_key" -K -D portinfo 0,1 >portinfo.out
	smpquery "${tool[@]}" -y "0x$m_key" nodedesc 1 >nodedesc.out
	saquery "${tool[@]}" --smkey "0x$sm_key" NR >nodes.out
	perfquery "${tool[@]}" 1 1 >perfquery.out
	access_ibclient resolve=1
	access_ibclient connect=1
	wait_until grep -q Y /sys/kernel/debug/ibclient/established
	offer_alternate_path
	access_ibclient server_id >server_id.out
	access_ibclient connect=0
	madfault ask ibpair1 -c 4 -a 0x12 -l 1 -t 20000 -T 0x77 >counters.out
	stop_trace
	save_trace_dat
}

run_guest run_workload

is "ibnetdiscover finds both adapters" "$(grep -c '^Ca' ibnetdiscover.out)" 2
ok "smpquery reads the peer's description" grep -q 'ibpair0$' nodedesc.out
is "saquery, which sent the SM_Key, lists both nodes" "$(grep -c 'NodeDescription' nodes.out)" 2
ok "perfquery reads the peer's counters" grep -qE '^PortXmitPkts:\.*[1-9]' perfquery.out

ok "the M_Key was on the wire" grep -q "^Mkey:\.*0x$m_key" portinfo.out
for capture in perf.data trace.txt trace.dat; do
	is "$capture holds neither key" "$(find_keys "$capture" "$m_key" "$sm_key")" ""
done

tid=$(get_tid counters)
like "the process's half of the TID is kept" "$tid" '00000077$'
assert_event_count "ib_umad_send has the TID that the process read back" 1 ib_umad_send \
	dev=ibpair1 port=1 agent_id=0 "hi_tid=${tid%????????}" mgmt_class=0x4 "tid=$tid" attr_id=0x12
buf=$(find_events ib_umad_send "tid=$tid" | get_field buf)
assert_event_count "the posted MAD has the same buffer" 1 ib_mad_post dev=ibpair1 "buf=$buf" "tid=$tid" method=0x1 \
	length=256 timeout_ms=20000 retries=0 remote_qpn=1 dlid=1 dgid=:: path=
assert_event_count "the peer's driver answers" 1 ib_mad_post dev=ibpair0 "tid=$tid" method=0x81 dlid=2 timeout_ms=0
assert_event_count "the response names the request" 1 ib_mad_recv dev=ibpair1 "buf=$buf" "tid=$tid" \
	method=0x81 status=0x0 length=256 slid=1 remote_qpn=1
# Outside the agent's lock, which disables interrupts, the request may already be freed.
like "ib_mad_recv reads the request with interrupts disabled" "$(find_events ib_mad_recv "buf=$buf" "tid=$tid")" \
	'\] d[^ ]* +[0-9.]+: ib_mad_recv: '
is "no two sends have the same buf" "$(find_events ib_mad_post | get_field buf | sort | uniq -d)" ""
assert_event_count "the response is queued for the process" 1 ib_umad_queue "tid=$tid" agent_id=0 status=0 depth=1
like "the request passes through the expected states" "$(list_send_transitions "tid=$tid" dev=ibpair1)" \
	'^post SEND_START (WAIT_RESP DONE recv|EARLY_RESP recv DONE) done$'
is "an SMP for the local port has no states" "$(list_send_transitions dev=ibpair0 path=0 attr_id=0x11)" "post recv done"
assert_event_count "no send reports opensm's retry limit as its retry count" 0 ib_mad_done dev=ibpair0 retries=3
assert_event_count "a directed route reads as smpquery takes it" 1+ ib_mad_post dev=ibpair1 attr_id=0x15 path=0,1
assert_event_count "a LAP, which only InfiniBand has, is received" 1 ib_cm_lap_state dev=ibpair0 \
	"local_id=$(<server_id.out)" old_state=LAP_UNINIT new_state=LAP_RCVD
assert_event_count "nothing times out" 0 ib_mad_timeout
is "every send ends" "$(find_events ib_mad_done | wc -l)" "$(find_events ib_mad_post | wc -l)"

done_testing
