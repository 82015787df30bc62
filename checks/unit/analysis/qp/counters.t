#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What the QP layer concludes from the recorder's ports, GIDs, counters and scans, on synthetic traces.
# shellcheck source=../../../lib/qp-trace.sh
. "$(dirname "$0")/../../../lib/qp-trace.sh"

# A poll covers one second.
window=1000000000

# print_port TIME HOST STATE; $link_layer, $lid, $lmc and $counted are optional.
print_port() {
	print_event "$1" rdmatrace_port "dev=rxe$2 port=1 state=$3 link_layer=${link_layer:-ROCE} lid=${lid:-0} lmc=${lmc:-0}" \
		"netdev=eth0 netdev_mtu=9000 counted_errors=${counted:-RETRIES} window_ns=$((${1%.*} ? window : 0))"
}
# print_gid TIME INDEX DELETED [MTU]: the GID of host 1.
print_gid() {
	print_event "$1" rdmatrace_gid "dev=rxe1 port=1 gid_index=$2 gid_type=ROCE_V2 gid=::ffff:192.0.2.1 netdev=eth0" \
		"netdev_mtu=${4:-9000} netns=1 deleted=$3 window_ns=$((${1%.*} ? window : 0))"
}
# print_ready TIME HOST QPN PEER-HOST PEER-QPN
print_ready() {
	print_connect "$@"
	print_attributes "$1" modify "$2" "$3" RTS
}
# print_start QPN...: host 1 connects each QP to that of host 2 whose number is 10 higher.
print_start() {
	local qpn

	print_port 0.5 1 ACTIVE
	for qpn; do
		print_ready 1 1 "$qpn" 2 $((qpn + 10))
		print_ready 1 2 $((qpn + 10)) 1 "$qpn"
	done
	print_object 1 destroy 9 9
}
# print_retry_failure [INCREASE [RESULT]]: the poll of host 1 at 10 s finds it.
print_retry_failure() {
	print_counter 10 1 req_transport_retries_exceeded "${1:-1}"
	[[ -z ${listed:-} ]] || for row in $listed; do print_listed 10 1 "${row%:*}" "${row#*:}"; done
	print_scan 10 1 "${2:-}"
}
# assert_outcomes NAME EXPECTED FILE: "QPN:OUTCOME" of each QP of host 1.
assert_outcomes() {
	is "$1" "$(print_columns "qpn outcome" qp --device rxe1 "$3" | tr ' ' : | LC_ALL=C sort | xargs)" "$2"
}
# assert_report NAME REGEX FILE
assert_report() {
	like "$1" "$(run_rdmatrace why "$3" 2>&1 | tr -s ' \n' ' ')" "$2"
}

{ print_start 11 12; print_object 9.5 destroy 1 11; listed=12:RTS print_retry_failure; } >sole
assert_findings "a counter names the status" "failed qp-retry-exceeded 1" sole
assert_outcomes "the only QP that the scan did not find healthy is named" "11:failed 12:open" sole
{ counted=ALL print_start 11; print_object 9.5 destroy 1 11; print_retry_failure; } >devx
assert_outcomes "where DEVX QPs are counted too, elimination names no QP" "11:unknown null:failed" devx
assert_report "that QP is a candidate" 'of QP 11 \(rank\[1\]\) \(a DEVX QP would not be listed' devx
assert_outcomes "a QP that was closed before the window is no candidate" "11:closed 12:failed" \
	<(print_start 11 12; print_object 8.5 destroy 1 11; print_object 9.5 destroy 1 12; print_retry_failure)
assert_outcomes "a QP that never reached RTS is no candidate" "11:failed 12:closed" \
	<(print_start 11; print_connect 1 1 12 2 22; print_object 9.5 destroy 1 11; print_object 9.5 destroy 1 12; print_retry_failure)
{ print_start 11 12; print_object 9.5 destroy 1 11; print_object 9.5 destroy 1 12; } >closed
{ cat closed; print_retry_failure; } >ambiguous
assert_findings "two candidates for one failure are one finding" "failed qp-retry-exceeded 1" ambiguous
assert_outcomes "neither of two candidates is named" "11:unknown 12:unknown null:failed" ambiguous
assert_report "both candidates are listed" 'which one is unknown, of QP 11 \(rank\[1\]\), QP 12 \(rank\[1\]\) the port' ambiguous
assert_outcomes "two candidates for two failures are both named" "11:failed 12:failed" <(cat closed; print_retry_failure 2)
assert_findings "more failures than candidates are all counted" "failed qp-retry-exceeded 3" <(cat closed; print_retry_failure 3)
assert_outcomes "a QP in the error state is named, whatever else was closed" "11:closed 12:failed" \
	<(print_start 11 12; print_object 9.5 destroy 1 11; listed=12:ERR print_retry_failure)
{ print_start 11; print_object 9.5 destroy 1 11; print_retry_failure 1 TRUNCATED; } >truncated
assert_outcomes "a truncated scan names no closed QP" "11:unknown null:failed" truncated
assert_report "a truncated scan is reported" 'QPs was cut short.* The list of the QPs of rxe1 port 1 was cut short' truncated
assert_outcomes "a loss in the window names no closed QP" "11:unknown null:failed" \
	<(print_start 11; print_lost_events; print_object 9.5 destroy 1 11; print_retry_failure)
assert_findings "a capture that is cut after the counter has the failure" "failed qp-retry-exceeded 1" \
	<(print_start 11; print_counter 10 1 retry_exceeded_err)
assert_findings "a kernel QP's completion and its counter are one failure" "failed qp-retry-exceeded 1" \
	<(print_start 11 12; print_completion 9.2 RETRY_EXC_ERR; print_object 9.5 destroy 1 12; print_retry_failure)
assert_findings "QPs that fail during a scan get their status from the next poll" "failed qp-retry-exceeded 2" \
	<(print_start 11 12; listed='11:ERR 12:ERR' print_retry_failure
		print_counter 10.9 1 req_transport_retries_exceeded; print_scan 10.9 1)

{ print_port 0.5 1 ACTIVE; print_listed 0.5 1 11 RTS; print_listed 0.5 1 12 RTS; print_scan 0.5 1; } >snapshot
{ cat snapshot; listed=11:ERR print_retry_failure; } >stock
assert_findings "a counter is a finding without any QP event" "failed qp-retry-exceeded 1" stock
assert_report "without QP events, a QP in the error state is only a candidate" 'of QP 11 \(rank\[1\]\) \(the capture may lack others' stock
assert_findings "without QP events, the error state alone is no failure" "" <(cat snapshot; print_listed 9 1 11 ERR; print_scan 9 1)

assert_findings "an error state that nobody requested is a failure" "failed qp-error 1" <(print_start 11; print_listed 9 1 11 ERR)
assert_findings "an error state that a scan found during the request for it is no failure" "" \
	<(print_start 11; print_listed 9 1 11 ERR; print_attributes 9.01 modify 1 11 ERR)
assert_findings "an error state on iWARP is no failure" "" <(link_layer=IWARP print_start 11; print_listed 9 1 11 ERR)
assert_findings "an error state from before the capture is no failure" "" \
	<(print_listed 0.1 1 5 ERR; print_start; print_pair; print_object 9 destroy 1 5)
assert_outcomes "a row that is older than the QP's destruction adds no QP" "11:closed" \
	<(print_start 11; print_object 9 destroy 1 11; print_listed 9.01 1 11 RTS; print_scan 9.01 1)

# print_increases COUNTER[:INCREASE]...: in one poll, after host 1 closed its only QP.
print_increases() {
	local counter

	print_start 11
	print_object 9.5 destroy 1 11
	for counter; do print_counter 10 1 "${counter%:*}" "$([[ $counter == *:* ]] && echo "${counter#*:}")"; done
	print_scan 10 1
}
while read -r expected counters; do
	# shellcheck disable=SC2086 # a list
	assert_findings "$counters gives '$expected'" "$([[ $expected == none ]] || echo "failed $expected 1")" <(print_increases $counters)
done <<-CASES
	qp-retry-exceeded req_transport_retries_exceeded req_cqe_error:9 req_cqe_flush_error:8
	qp-rnr-retry-exceeded req_rnr_retries_exceeded rnr_nak_retry_err:7
	qp-access-error req_remote_access_errors req_cqe_error
	qp-error req_cqe_error:9 req_cqe_flush_error:8
	none req_cqe_error:9 req_cqe_flush_error:9 resp_cqe_error:500 resp_cqe_flush_error:500
	none local_ack_timeout_err:5 rnr_nak_retry_err packet_seq_err out_of_buffer symbol_error
	qp-retry-exceeded max_retry_exceeded unrecoverable_err
	qp-access-error resp_remote_access_errors res_rx_no_perm
	none RTO RetransSegs unresponsive_remote_events completer_retry_err
CASES
assert_report "an unknown driver's counter is shown by name" 'Nothing failed.* rose on rxe1 port 1: widget_err \+3\.' \
	<(print_increases widget_err:3)
assert_report "retransmissions are evidence" 'counters: retry_exceeded_err \+1, completer_retry_err \+6' \
	<(print_increases completer_retry_err:6 retry_exceeded_err)

# print_exit PEER-QPN...: host 2 closes those QPs at 5 s, and host 1 fails and closes both of its own.
print_exit() {
	local qpn

	print_start 11 12
	for qpn; do print_object 5 destroy 2 "$qpn"; done
	tail -n 2 closed
	print_retry_failure
}
assert_findings "a cause that every candidate would have is the cause" "failed qp-peer-gone 1" <(print_exit 21 22)
assert_findings "a cause that one candidate would have is not" "failed qp-retry-exceeded 1" <(print_exit 22)
assert_report "that cause is evidence" 'if it was QP 12, the cause is qp-peer-gone.* QP 22 \(rxe2, rank\[2\]\), was closed at 5' <(print_exit 22)
assert_findings "a candidate whose peer was closed just before is the one that failed" "failed qp-peer-gone 1" \
	<(print_start 11 12; print_object 8.5 destroy 2 22; tail -n 2 closed; print_retry_failure)
assert_findings "one such candidate does not explain two failures" "failed qp-retry-exceeded 2" \
	<(print_start 11 12 13; print_object 8.5 destroy 2 22; tail -n 2 closed; print_object 9.5 destroy 1 13; print_retry_failure 2)
assert_findings "a peer that was closed within the window may have gone second" "failed qp-retry-exceeded 1" \
	<(print_start 11; print_object 9.1 destroy 2 21; print_object 9.9 destroy 1 11; print_retry_failure)

assert_findings "path MTUs that differ are a warning without a failure" "warning qp-mtu-mismatch 1" \
	<(print_connect 1 1 11 2 22; mtu=512 print_connect 1 2 22 1 11)
assert_findings "two pairs with different path MTUs are no finding" "" <(print_pair; mtu=512 print_start 12)

{ cat snapshot; print_port 5 1 DOWN; } >down
assert_findings "a polled port state is an outage" "warning port-down 2" down
assert_findings "a polled outage explains a counter" "failed port-down 1" <(cat down; print_retry_failure)
assert_findings "a port that was down from the start explains a counter" "failed port-down 1" \
	<(print_port 0.5 1 DOWN; print_ready 1 1 11 2 21; print_object 9.5 destroy 1 11; print_retry_failure)
is "an unused port that is down is not mentioned" "$(run_rdmatrace why <(print_port 0.5 1 DOWN) | grep -c rxe1)" 0
assert_findings "a flap between two polls is an outage" "warning port-down 2" <(cat snapshot; print_counter 5 1 link_downed)
assert_report "a kernel event and a poll are one outage, with the event's times" 'PORT_ERR at 4.500000, and PORT_ACTIVE 2(\.0+)?s later' \
	<(cat snapshot; print_port_event 4.5 PORT_ERR; print_port 5 1 DOWN; print_port_event 6.5 PORT_ACTIVE; print_port 7 1 ACTIVE)
assert_report "a polled GID table shows a move" 'gid-changed.* index 1 was deleted by 5.0.* at index 3' \
	<(print_gid 0.5 1 0; print_start 11; print_gid 5 1 1; print_gid 5 3 0)
is "a modification without a source gets it from the GID table" \
	"$(print_columns "src gid_type netdev_mtu" qp <(print_gid 0.5 1 0 1500
		gid_type=NONE netdev_mtu=0 print_connect 1 1 11 2 22 | sed 's/sgid=[^ ]*/sgid=::/'))" "192.0.2.1 ROCE_V2 1500"

# print_lid_end HOST LID QPN PEER-LID PEER-QPN: an InfiniBand QP without a GRH.
print_lid_end() {
	link_layer=IB lid=$2 print_port 0.5 "$1" ACTIVE
	gid_type=NONE print_ready 1 "$1" "$3" 9 "$5" | sed -E "s/([sd]gid)=[^ ]*/\\1=::/g; s/dlid=0/dlid=$4/"
}
{ print_lid_end 1 4 11 8 22; print_object 9.5 destroy 1 11; print_retry_failure; } >lid
like "one end alone names the LID to record" "$(get_explanation qp-retry-exceeded lid)" 'host that has LID 8'
assert_findings "QPs are paired by LID" "failed qp-mtu-mismatch 1" lid <(mtu=512 print_lid_end 2 8 22 4 11)
assert_findings "a wrong QPN is found by LID" "failed qp-peer-mismatch 1" lid <(print_lid_end 2 8 23 4 11)
assert_findings "a QP with that LID and QPN that sends elsewhere is not the peer" "failed qp-retry-exceeded 1" \
	lid <(print_lid_end 2 8 22 5 11)
assert_findings "the LMC gives a port several LIDs" "failed qp-mtu-mismatch 1" \
	<(sed 's/lmc=0/lmc=1/' lid) <(lmc=1 mtu=512 print_lid_end 2 8 22 5 11)

assert_report "a capture without counters says so" 'Not traced: user QP errors' <(print_pair)
assert_report "counters of all errors are traced" 'Traced: [^.]*user QP errors\.' <(sed s,=RETRIES,=ALL, snapshot)
assert_report "counters of retries only say so" 'Not traced: other user QP errors' <(sed s/=ALL/=RETRIES/ snapshot)
assert_report "a device without such counters is named" 'counters of rxe2 show no errors' <(cat snapshot; counted=NONE print_port 0.6 2 ACTIVE)
assert_exit_status "a poll that timed out prevents an all-clear" 3 '' why \
	<(cat snapshot; print_event 9 rdmatrace_poll timed_out=1 window_ns=0)
done_testing
