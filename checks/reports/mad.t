#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# mad and why on the MAD scenarios' captures, against what the programs in them saw.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"
# shellcheck source=../lib/madfault.sh
. "$top/checks/lib/madfault.sh"

# print_request TID KEYS: those keys of the request with that TID.
print_request() {
	print_columns "tid method $2" mad perf.data | awk -v tid="$1" '$1 == tid && $2 !~ /Resp/ && $3 != "dropped"' |
		cut -d' ' -f3-
}

list_stock_failures() {
	print_stock_mad_events >"$scratch/stock"
	capture=$scratch/stock list_mad_smb_failures
}

enter_scenario mad-good
is "a healthy subnet has no failure" "$(list_mad_smb_failures)" ""
is "a healthy subnet has no failure in the stock events" "$(list_stock_failures)" ""
outcomes=$(print_columns outcome mad perf.data)
is "every request of opensm and the tools was answered" "$(sort -u <<<"$outcomes" | xargs)" "answered sent"
is "there is a row for each post" "$(wc -l <<<"$outcomes")" "$(grep -c ' ib_mad_post: ' trace.txt)"
like "the scan's rows have its process and route" "$(print_columns "comm attr route" mad perf.data)" "ibnetdiscover NodeInfo 0,1"
assert_same_rows_in_each_format "tid attr outcome retries route lid" mad

enter_scenario mad-stuck
is "a send with no completion and a request with no response have different causes" "$(list_mad_smb_failures | cut -d' ' -f1,3-)" \
	$'mad-never-completed ibpair1:1\nmad-timeout LID 1'
like "the hung task is joined to its connection's REQ" "$(get_explanation mad-never-completed perf.data)" \
	"hung in cm_destroy_id on local ID $(<client_id.out), waiting for its ComMgt Send\(REQ\)"
is "the timeout is the request that its program saw time out" "$(print_request "$(get_tid unanswered)" outcome)" timeout

enter_scenario mad-dropped
is "both timeouts had an answer" "$(list_mad_smb_failures)" $'mad-response-dropped 1 192.0.2.2\nmad-response-late 1 2001:db8::2'
is "the IPv6 response was delivered" "$(print_request "$(get_tid ipv6)" "outcome drop_reason")" "answered null"
is "the IPv4 response was dropped for its address" "$(print_request "$(get_tid ipv4)" "outcome drop_reason")" \
	"timeout ADDR_MISMATCH"
is "the late response matched no request" "$(print_request "$(get_tid late)" "outcome drop_reason")" "timeout NO_REQUEST"
is "the stock events prove a drop too" "$(list_stock_failures | grep 192)" "mad-response-dropped 1 192.0.2.2"

enter_scenario mad-scan
is "each route and LID that timed out is named" "$(list_mad_smb_failures | sed -n 's/^mad-timeout 1 //p')" \
	$'LID 9\nroute 0,1\nroute 0,1,3,17'
is "ibnetdiscover's error 110 has its route and attribute" \
	"$(print_columns "comm route attr" mad --outcome timeout perf.data | grep -c '^ibnetdiscover 0,1 PortInfo')" \
	"$(grep -c 'DR path.* 0,1 Attr 0x15.* 110' scan.out)"
is "the LID's request has its resends" "$(print_request "$(get_tid lid)" "outcome retries lid")" "timeout 2 9"
is "the stock events name the same routes and LID" "$(list_stock_failures)" "$(list_mad_smb_failures | grep ^mad-timeout)"
like "the slow query is a warning" "$(list_mad_smb_findings perf.data)" "warning mad-resent 1 route 0,1"
assert_same_rows_in_each_format "tid attr outcome retries route lid" mad

enter_scenario mad-sa
read -r answered timeouts <<<"$(tr -dc '0-9 ' <paths.out)"
is "the summary has the client's paths and timeouts, and the backlog" \
	"$(print_columns "method attr answered timeout retries max_backlog" mad --summary --class SubnAdm perf.data | grep '^Get Path')" \
	"Get PathRecord $answered $timeouts $((timeouts * 10)) 24"
is "the finding counts the timeouts" "$(list_mad_smb_failures)" "sa-timeout $timeouts LID 1"
like "the finding has the latency, resends and queue depth" "$(get_explanation sa-timeout perf.data)" \
	"$answered answered; resends: $((timeouts * 10)); answers took .* at the median.* up to 24 queries waited"

enter_scenario mad-no-qp0
is "smpquery's refusal is explained" "$(print_columns "cause subject peers" why perf.data)" "mad-no-qp0 rxe0:1 smpquery"

enter_scenario mad-overflow
is "an overflow counts its drops" "$(list_mad_smb_findings perf.data)" "failed umad-overflow 30 ibpair0:1"
like "an overflow gives the queue depth" "$(get_explanation umad-overflow perf.data)" "200001 MADs were waiting"

enter_scenario mad-errors
is "a refused post has the errno that its program got" \
	"$(print_columns "attr outcome err" mad perf.data | grep '^0xa1 ')" "0xa1 failed -$(grep -oP 'errno=\K\d+' 0xa1.out)"
is "a refused resend is a send failure, not a timeout" "$(print_request "$(get_tid 0xa2)" "outcome err")" "failed -12"
is "each kind of fault has its cause" "$(list_mad_smb_failures | cut -d' ' -f1 | uniq | xargs)" \
	"mad-agent-refused mad-dropped mad-response-dropped mad-send-failed umad-write-refused"

enter_scenario mad-rmpp
like "a transfer in segments is one answered request" "$(print_request "$(get_tid client)" outcome)" answered
is "each abort has its cause" "$(list_mad_smb_failures | cut -d' ' -f1 | uniq | grep rmpp | xargs)" "rmpp-aborted rmpp-refused"

enter_scenario cm-timeouts
is "a CM timeout gets no second finding" "$(list_mad_smb_findings perf.data)" ""

for version in 6.1 6.12 7.3; do
	enter_scenario "stock-$version"
	is "$version: the answered request" "$(print_request "$(get_tid mad-answered)" "outcome comm")" "answered madfault"
	is "$version: the unanswered request is the only finding" "$(list_mad_smb_failures)" "sa-timeout 1 2001:db8::9"
	assert_same_rows_in_each_format "tid attr outcome retries" mad
done
done_testing
