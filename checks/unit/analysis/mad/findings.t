#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The MAD tracker and its findings, on traces that a guest cannot produce on demand.
# shellcheck source=../../../lib/report.sh
. "$(dirname "$0")/../../../lib/report.sh"

for seed in 1 2 3; do
	"$top/checks/unit/analysis/mad/mad-storm" $seed 2000 expected >storm
	is "storm $seed: each transaction has its outcome and resends" \
		"$(print_columns "tid outcome retries" mad storm | sort)" "$(sort expected)"
	is "storm $seed: the summary has the same counts" "$(print_columns "timeout stuck" mad --summary storm)" \
		"$(grep -c timeout expected) $(grep -c stuck expected)"

	"$top/checks/unit/analysis/mad/mad-storm" $seed 2000 expected lossy >storm
	is "storm $seed: lost events make no outcome wrong" \
		"$(print_columns "tid outcome" mad storm | grep -v unknown | grep -vxFf <(cut -d' ' -f1,2 expected))" ""
	is "storm $seed: a lost completion is no stuck send" "$(list_mad_smb_findings storm | grep -c complete)" 0
done

class=0x4 attr=0x12
# print_send_event TIME EVENT FIELD...
print_send_event() {
	print_event "$1" "ib_mad_$2" "dev=ib0 port=1 hi_tid=0x1 buf=${buf:-00000000000000aa} mgmt_class=$class" \
		"method=${method:-0x1} tid=0x100000007 attr_id=$attr" "${@:3}"
}
# print_post TIME TIMEOUT_MS
print_post() {
	print_send_event "$1" post "attr_mod=0x0 status=0x0 length=256 timeout_ms=$2 retries=0 remote_qpn=1 dlid=5 dgid=:: path="
}
# print_done TIME STATUS [RETRIES]
print_done() {
	print_send_event "$1" "done" "wc_status=$2" "retries=${3:-0}"
}
print_timeout() {
	print_send_event "$1" timeout "attr_mod=0x0 retries=0 timeout_ms=100 err=-110 dlid=5 dgid=:: path="
	print_done "$1" RESP_TIMEOUT_ERR
}
print_retry() {
	print_send_event "$1" retry retries=1 timeout_ms=100
}
# print_wc_error TIME STATUS
print_wc_error() {
	print_send_event "$1" wc_err "wc_status=$2" vendor_err=0x0
}
# print_response TIME STATUS
print_response() {
	method=0x81 print_send_event "$1" recv "attr_mod=0x0 status=$2 length=256 slid=5 remote_qpn=1"
	print_done "${1}5" SUCCESS
}
# print_drop TIME METHOD REASON
print_drop() {
	print_event "$1" ib_mad_drop "dev=ib0 port=1 hi_tid=0x1 mgmt_class=$class method=$2 tid=0x100000007" \
		"attr_id=$attr qpn=1 slid=5 remote_qpn=1 wc_status=SUCCESS reason=$3"
}
# Also extends the capture to TIME.
print_create_agent() {
	print_event "$1" ib_mad_create_agent "0:1 mad agent : hi_tid 0x00000001 class 0x03 class_ver 0x01"
}
# assert_findings NAME EXPECTED FILE
assert_findings() {
	is "$1" "$(list_mad_smb_findings "$3")" "$2"
}
# assert_rows NAME KEYS EXPECTED FILE
assert_rows() {
	is "$1" "$(print_columns "$2" mad "$4")" "$3"
}

assert_findings "a request with no response" "failed mad-timeout 1 LID 5" <(print_post 1 100; print_timeout 1.1)
assert_findings "a timeout whose post predates the capture" "failed mad-timeout 1 LID 5" <(print_timeout 1.1)
assert_findings "a timeout whose ib_mad_done follows the capture" "failed mad-timeout 1 LID 5" \
	<(print_post 1 100; print_timeout 1.1 | sed 2d)
assert_findings "a late response" "failed mad-response-late 1 LID 5" \
	<(print_post 1 100; print_timeout 1.1; print_drop 2 0x81 NO_REQUEST)
assert_findings "a timeout with lost events has an unknown cause" "failed mad-lost-events 1 LID 5" \
	<(print_post 1 100; print_lost_events; print_timeout 1.1)
assert_findings "a timeout whose late response may be lost has an unknown cause" "failed mad-lost-events 1 LID 5" \
	<(print_post 1 100; print_timeout 1.1; print_create_agent 1.5; print_lost_events; print_create_agent 2)
assert_findings "a timeout whose post may be lost has an unknown cause" "failed mad-lost-events 1 LID 5" \
	<(print_create_agent 1; print_lost_events; print_create_agent 2; print_timeout 3)
assert_findings "a resent request that is open at the end" "unknown mad-unanswered 1 LID 5" <(print_post 1 100; print_retry 1.1)
assert_findings "a resent request that is cancelled" "unknown mad-unanswered 1 LID 5" \
	<(print_post 1 100; print_retry 1.1; print_done 1.15 WR_FLUSH_ERR 1)
assert_findings "a duplicate response or a probe is no finding" "" \
	<(print_drop 1 0x81 NO_REQUEST; print_drop 2 0x1 NO_AGENT; print_drop 3 0x1 CONSUMED)
assert_findings "a malformed MAD" "failed mad-dropped 1 ib0:1" <(print_drop 1 0x1 INVALID)
assert_findings "a drop with an unknown reason" "failed mad-dropped 1 ib0:1" <(print_drop 1 0x1 99)
assert_findings "a dropped response whose request may be lost has an unknown cause" "failed mad-lost-events 1 ib0:1" \
	<(print_create_agent 1; print_lost_events; print_create_agent 2; print_drop 3 0x81 ADDR_MISMATCH)

assert_rows "latency runs from the post to the response" "latency_us total_us" "200000 250000" \
	<(print_post 1 100; print_response 1.2 0x0)
assert_findings "an unsupported attribute is no finding" "" <(print_post 1 100; print_response 1.2 0xc)
assert_findings "the status Busy" "failed mad-busy 1 LID 5" <(print_post 1 100; print_response 1.2 0x1)
assert_findings "an unknown status" "failed mad-error-status 1 LID 5" <(print_post 1 100; print_response 1.2 0x4100)
assert_findings "an error status whose request predates the capture" "failed mad-error-status 1 LID 5" <(print_response 1.2 0x1c)

assert_rows "a request that is flushed and then cancelled has failed" "outcome wc_status" "failed WR_FLUSH_ERR" \
	<(print_post 1 100; print_wc_error 1.01 WR_FLUSH_ERR; print_done 1.05 WR_FLUSH_ERR)
assert_findings "a request that is flushed and then times out is a send failure" "failed mad-send-failed 1 ib0:1" \
	<(print_post 1 100; print_wc_error 1.01 WR_FLUSH_ERR; print_timeout 1.1)
assert_findings "a send error is reported if the capture ends before ib_mad_done" "failed mad-send-failed 1 ib0:1" \
	<(print_post 1 100; print_wc_error 1.01 LOC_QP_OP_ERR)
like "a send failure names the resend that succeeded" \
	"$(get_explanation mad-send-failed <(print_post 1 100; print_wc_error 1.01 GENERAL_ERR; print_retry 1.1; print_response 1.2 0x0))" \
	"GENERAL_ERR.*a resend then succeeded"
assert_rows "a send that another's error flushed is reposted, and has not failed" outcome $'failed\nsent' \
	<(print_post 1 0; buf=bb print_post 1 0; print_wc_error 1.01 GENERAL_ERR; print_done 1.01 GENERAL_ERR
		buf=bb; print_wc_error 1.02 WR_FLUSH_ERR; print_done 1.03 SUCCESS)
assert_findings "a reposted send that times out is a timeout" $'failed mad-send-failed 1 ib0:1\nfailed mad-timeout 1 LID 5' \
	<(print_post 1 0; buf=bb print_post 1 100; print_wc_error 1.01 GENERAL_ERR; print_done 1.01 GENERAL_ERR
		buf=bb; print_wc_error 1.02 WR_FLUSH_ERR; print_timeout 1.2)

print_send_start() {
	print_post 1 100
	print_send_event 1 state old_state=INIT new_state=SEND_START
}
assert_findings "a send that is 0.5 s old at the end is no finding" "" <(print_send_start; print_create_agent 1.5)
assert_findings "a send that is 8 s old at the end" "failed mad-never-completed 1 ib0:1" <(print_send_start; print_create_agent 9)
assert_findings "a send whose completion may be lost" "unknown mad-lost-events 1 ib0:1" \
	<(print_send_start; print_lost_events; print_create_agent 9)
assert_findings "a completion after 8 s is a warning" "warning mad-completed-late 1 ib0:1" \
	<(print_send_start; print_send_event 9 state old_state=SEND_START new_state=DONE; print_done 9 SUCCESS)

class=0x7 attr=0x10 method=0x3
# print_cm_event TIME EVENT MESSAGE TID [FIELD]
print_cm_event() {
	print_event "$1" "ib_cm_$2" dev=ib0 local_id=77 remote_id=0 port=1 "msg=$3" "tid=$4" "${@:5}"
}
print_cm_request() {
	print_cm_event 1 send REQ 0x100000007
	print_post 1 4000
}
print_destroy_timeout() {
	print_event 20 ib_cm_destroy_timeout dev=ib0 local_id=77 remote_id=0 refcount=1 timeout_ms=10000
}
assert_findings "the CM layer reports a CM timeout" "" <(print_cm_request; print_timeout 1.1)
assert_rows "a CM timeout is a row" outcome timeout <(print_cm_request; print_timeout 1.1)
assert_findings "a CM timeout with no CM events" "failed mad-lost-events 1 ib0:1" <(print_post 1 100; print_timeout 1.1)
assert_findings "a sent REJ with no CM events" "failed mad-lost-events 1 ib0:1" <(attr=0x12; print_post 1 0; print_done 1 SUCCESS)
assert_findings "a received REJ with no CM events" "failed mad-lost-events 1 ib0:1" \
	<(print_post 1 100; attr=0x12 print_send_event 1.01 recv "attr_mod=0x0 status=0x0 length=256 slid=5 remote_qpn=1"
		print_done 1.02 WR_FLUSH_ERR)
assert_exit_status "a CM message with no CM events is a limitation" 3 "CM messages but no CM events" \
	why --format json <(attr=0x14; print_post 1 0; print_done 1 SUCCESS)
assert_findings "an RTU that fails, which the CM ignores" "failed mad-send-failed 1 ib0:1" \
	<(attr=0x14; print_cm_event 1 send RTU 0x100000007; print_post 1 0; print_wc_error 1 WR_FLUSH_ERR; print_done 1 WR_FLUSH_ERR)
assert_rows "ib_cm_recv is the response to a CM message" "outcome latency_us" "answered 1000000" \
	<(print_post 1 4000; print_cm_event 1.5 recv MRA 0x100000007; print_cm_event 2 recv REP 0x100000007; print_done 2 WR_FLUSH_ERR)
assert_findings "a destroy timeout is joined to its MAD without state events" "failed mad-never-completed 1 ib0:1" \
	<(print_cm_request; print_destroy_timeout)
assert_findings "a destroy timeout without its MAD" "failed cm-destroy-blocked 1 ib0" <(print_destroy_timeout)
assert_findings "a destroy timeout whose MAD may be lost has an unknown cause" "failed mad-lost-events 1 ib0" \
	<(print_create_agent 1; print_lost_events; print_destroy_timeout)

# CM messages with no ib_mad_post, as `rdmatrace record` filters them.
print_filtered_cm_messages() {
	attr=0x14 print_done 0.05 SUCCESS
	print_cm_event 0.1 send REQ 0x100000007 timeout_ms=100
	print_event 0.15 ib_cm_recv dev=ib0 local_id=5 remote_id=6 port=1 msg=RTU tid=0x9
	print_retry 0.2
	print_done 0.3 WR_FLUSH_ERR 1
	print_cm_event 1 send REQ 0x100000008 "timeout_ms=${1:-4000}"
}
assert_rows "ib_cm_send replaces the post" "outcome retries total_us cm_local_id" \
	$'unknown 0 null null\ncancelled 1 200000 77\nunknown 0 null 77' <(print_filtered_cm_messages; print_create_agent 5)
assert_findings "a send whose timer never fired is stuck" "failed mad-never-completed 1 ib0:1" \
	<(print_filtered_cm_messages; print_create_agent 9)
assert_findings "a send whose timeout an MRA extended is not stuck" "" \
	<(print_filtered_cm_messages; print_cm_event 2 recv MRA 0x100000008; print_create_agent 9)
assert_findings "a send whose timer is within the timer wheel's error is not stuck" "" \
	<(print_filtered_cm_messages 65000; print_create_agent 74)
assert_findings "a lost completion does not make a later copy of the message stuck" "unknown mad-lost-events 1 ib0:1" \
	<(attr=0x14 print_done 0.05 SUCCESS; print_cm_event 1 send REJ 0x100000007 timeout_ms=0; print_lost_events
		print_create_agent 2; print_cm_event 3 send REJ 0x100000007 timeout_ms=0; attr=0x12 print_done 3.1 SUCCESS; print_create_agent 9)
assert_findings "no send is stuck if successful completions were filtered out" "" \
	<(print_filtered_cm_messages | sed 1d; print_create_agent 9)
assert_findings "no send is stuck if the capture has no completion of a CM message" "" \
	<(print_cm_event 1 send REQ 0x100000008 timeout_ms=0; class=0x4; print_post 2 0; print_done 2 SUCCESS; print_create_agent 9)

class=0x3 attr=0x35 method=0x1
# print_umad_event TIME EVENT FIELD...
print_umad_event() {
	print_event "$1" "ib_umad_$2" dev=ib0 port=1 hi_tid=0x1 mgmt_class=0x3 method=0x1 tid=0x9 attr_id=0x35 "${@:3}"
}
assert_findings "a path query that takes 3 s is a warning" "warning sa-slow 1 LID 5" <(print_post 1 9000; print_response 4.0 0x0)
assert_findings "a path query with no record" "failed mad-error-status 1 LID 5" <(print_post 1 100; print_response 1.0 0x300)
assert_findings "another SA query with no record is no finding" "" <(attr=0x11; print_post 1 100; print_response 1.0 0x300)
is "each of 40 SA findings has the SA statistics" \
	"$(get_explanation sa-timeout <(for lid in {1..40}; do print_timeout 1 | sed "s/dlid=5/dlid=$lid/"; done) | grep -c 'SA queries')" 40
assert_findings "a MAD that umad has no memory for" "failed umad-dropped 1 ib0:1" <(print_umad_event 1 drop reason=NO_MEMORY depth=0)
assert_findings "a long umad queue is a warning" "warning umad-backlog 1 ib0:1" \
	<(print_umad_event 1 queue agent_id=0 status=0 depth=50000)
assert_findings "a long umad queue whose drops may be lost has an unknown cause" "unknown mad-lost-events 1 ib0:1" \
	<(print_umad_event 1 queue agent_id=0 status=0 depth=50000; print_lost_events; print_create_agent 2)
like "an overflow names the agent's process" \
	"$(get_explanation umad-overflow <(task=opensm print_create_agent 1; print_umad_event 2 drop reason=QUEUE_FULL depth=200001))" \
	'^MADs for opensm\[100\]'

# print_stock_send TIME RETRIES_LEFT [WC_STATUS]: with its completion.
print_stock_send() {
	local work_request="agent 00000000000000aa: wrtid ${tid:-0x100000007}"

	print_event "$1" ib_mad_ib_send_mad "0:1 QP1 $work_request; $2/1 retries(0); timeout 50 length 256 : hdr : base_ver 0x1" \
		"class 0x3 class_ver 0x2 method 0x1 status 0x0 class_specific 0x0 tid ${tid:-0x100000007} attr_id 0x35" \
		"attr_mod 0x0  => dlid 0x00000005 sl 0 rqpn 0x1 rqkey 0x80010000"
	print_event "$1" ib_mad_send_done_handler "0:1 QP1 : SEND WC Status ${3:-0} : $work_request $2/1 retries(0) timeout 50" \
		"length 0: hdr : base_ver 0x1 class 0x3 class_ver 0x2 method 0x1 status 0x0"
}
# print_stock_recv TIME TID
print_stock_recv() {
	print_event "$1" ib_mad_recv_done_handler "0:1 QP1 : RECV WC Status 0 : length 296 : hdr : base_ver 0x01" \
		"class 0x03 class_ver 0x02 method 0x81 status 0x0000 class_specific 0x0000 tid $2" \
		"attr_id 0x0035 attr_mod 0x00000000 slid 0x00000005 src QP1, sl 0"
}
# print_stock_umad_event TIME EVENT
print_stock_umad_event() {
	print_event "$1" "ib_umad_$2" "0:1 umad_hdr: id 0x00000000 status 0x0000006e ms 200 ret 1 len 256 QP1 qkey 0x80010000" \
		"lid 0x0005 sl 0 path_bits 0x0 grh 0x0 gidi 0 hop_lim 0 traf_cl 0 gid 0000:0000:0000:0000:0000:0000:0000:0000" \
		"flow 0x00000000 pkeyi 0  MAD: base_ver 0x1 class 0x3 class_ver 0x2 method 0x1 status 0x0000" \
		"class_specific 0x0000 tid 0x0000000000000007 attr_id 0x0035 attr_mod 0x00000000 "
}
print_stock_resend() {
	print_stock_send 1 1 "$@"
	print_stock_send 1.2 0 "$@"
}
keys="outcome retries latency_us"
assert_rows "stock: a response after a resend" "$keys" "answered 1 250000" <(print_stock_resend; print_stock_recv 1.25 0x100000007)
assert_rows "stock: no response to the last resend is a timeout" "$keys" "timeout 1 null" \
	<(print_stock_resend; print_stock_recv 9 0x200000007)
assert_rows "stock: no timeout if the capture ends before it" "$keys" "unknown 1 null" \
	<(print_stock_resend; print_stock_recv 1.3 0x200000007)
assert_rows "stock: no timeout if events were lost" "$keys" "unknown 1 null" \
	<(print_stock_resend; print_lost_events; print_stock_recv 9 0x200000007)
assert_rows "stock: no timeout if resends remain, as after a cancel" "$keys" "unknown 0 null" \
	<(print_stock_send 1 1; print_stock_recv 9 0x200000007)
assert_rows "stock: a request whose sends are flushed is one failed transaction" "outcome retries wc_status" \
	"failed 1 WR_FLUSH_ERR" <(print_stock_resend 5; print_stock_recv 9 0x200000007)
like "stock: a send with no completion may have been refused" \
	"$(run_rdmatrace why --format json <(print_stock_resend | sed '$d'; print_stock_recv 9 0x200000007) 2>/dev/null)" 'either refused a send or'
assert_findings "stock: a failed completion whose send predates the capture" "failed mad-send-failed 1 #0:1" \
	<(print_stock_send 1 1 2 | sed 1d)
assert_findings "stock: a umad timeout whose send predates the capture" "failed sa-timeout 1 LID 5" \
	<(print_stock_umad_event 1 read_send)
assert_findings "stock: a umad timeout that is read late counts once" "failed sa-timeout 1 LID 5" \
	<(print_stock_umad_event 1 write; print_stock_resend; print_stock_recv 9 0x200000007; print_stock_umad_event 10 read_send)
assert_exit_status "stock: more requests with one TID than the index holds is a limitation" 3 "the same TID" \
	why --format json <(for agent in {1..129}; do tid=0x${agent}00000007 print_stock_send 1 1; done)
is "stock: the recorder's event names a device for --device" \
	"$(print_columns "dev dev_index" mad --device mlx5_3 <(print_event 1 rdmatrace_device dev=mlx5_3 dev_index=0
		print_event 1 rdmatrace_device dev=mlx5_4 dev_index=1; print_stock_send 1 1))" "mlx5_3 0"

{ task='=cmd|x' print_post 1 100 && print_timeout 1.1; } >timeout.txt
like "a task's name stays text in CSV" "$(run_rdmatrace mad --format csv timeout.txt)" ",\"'=cmd\|x\","
for filter in "--lid 5" "--class subnadm" "--class 3" "--device ib0" "--pid 100" "--outcome sent,timeout" "--since 1.05"; do
	# shellcheck disable=SC2086 # an option and its value
	is "$filter matches" "$(print_columns lid mad $filter timeout.txt)" 5
done
for filter in "--lid 6" "--class 4" "--device ib1" "--pid 7" "--outcome sent" "--since 2" "--address 192.0.2.1"; do
	# shellcheck disable=SC2086
	is "$filter does not match" "$(run_rdmatrace mad $filter timeout.txt 2>&1)" "rdmatrace: no MAD matches the options"
done
assert_fails "an unknown class is refused" "class takes a number" run_rdmatrace mad --class nonesuch timeout.txt
assert_fails "an IP port is refused" "no IP port" run_rdmatrace mad --port 1 timeout.txt
done_testing
