#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# why, conn and flow on the CM scenarios' captures, against what the workloads saw.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"
# shellcheck source=../lib/connections.sh
. "$top/checks/lib/connections.sh"

# enter_with_views SCENARIO: also makes views of its text: as without the ib_cm patches, and ib_cm alone.
enter_with_views() {
	cd "$top/build/guest/$1" || die "run checks/guest/scenarios/$1.t first"
	grep -E ' (ib_cm_|icm_|cm_)[a-z_]+: ' trace.txt >"$scratch/text"
	grep -vE ' (ib_cm_[a-z_]+|cm_id_link|cm_backlog_full|cm_[a-z_]+_err|cm_req_unmatched): ' "$scratch/text" >"$scratch/stock"
	grep -E ' ib_cm_[a-z_]+: ' "$scratch/text" >"$scratch/ib_cm"
}

# print_for_each_family CAUSE [COUNT [PORT-PREFIX]]: a finding for the IPv4 server, and one for the IPv6 server.
print_for_each_family() {
	echo "$1 ${2:-1} 192.0.2.2:${3:-700}4"
	echo "$1 ${2:-1} [2001:db8::2]:${3:-700}6"
}

# assert_findings NAME PATCHED STOCK: the findings of each view, and the clients' outcomes.
assert_findings() {
	is "$1: the findings" "$(list_failures perf.data)" "$(sort <<<"$2")"
	is "$1: the same from text" "$(list_failures "$scratch/text")" "$(sort <<<"$2")"
	is "$1: what stock events prove" "$(list_failures "$scratch/stock")" "$(sort <<<"${3-$2}")"
}

assert_client_outcomes() {
	local view

	for view in perf.data "$scratch/stock"; do
		is "$1: ${view##*/} has each client's outcome" "$(comm -23 \
			<(list_client_outcomes client-*.log) <(query_connections "$outcome" "$view"))" ""
	done
}

# assert_finding_text NAME CAUSE REGEX [FILE]: the IPv4 finding's sentence and evidence.
assert_finding_text() {
	like "$1" "$(query_findings "$2" 'select(.subject | test("^192")) | "\(.sentence) \(.evidence)"' \
		"${4:-perf.data}")" "$3"
}

# The first value of FIELD in the lines of FILE that match REGEX.
get_first_field() {
	grep -E "$2" "$3" | sed -n "1s/.* $1=\([^ ]*\).*/\1/p"
}

enter_with_views cm-good
assert_client_outcomes healthy
for view in perf.data "$scratch"/{text,stock,ib_cm}; do
	is "healthy: ${view##*/} has two established endpoints for each of 10 connections" \
		"$(query_connections '"\(.role) \(.outcome)"' "$view" | uniq -c | xargs)" \
		"10 active established 10 passive established"
	is "healthy: ${view##*/} has no finding" "$(list_failures "$view")" ""
done
like "healthy: why gives the all-clear, and counts connections" "$(grep -v ib_cm_resend "$scratch/text" | run_rdmatrace why -; echo "status $?")" \
	'^Nothing failed\. Examined 10 connections \(10 established, 10 of those.*status 0$'
is "each row names its program" "$(query_connections .comm perf.data | uniq -c | xargs)" \
	"4 cmfault 4 rping 12 ucmatose"
is "stock events give the same addresses, IDs and devices" \
	"$(query_connections '[.role, .src, .dst, .local_id, .remote_id, .dev] | @tsv' "$scratch/stock")" \
	"$(query_connections '[.role, .src, .dst, .local_id, .remote_id, .dev] | @tsv' perf.data)"
is "the phases add up" "$(query_connections '(.reply_us + .ready_us - .setup_us | fabs) <= 2' perf.data | uniq)" true
ok "setup took no longer than the client saw" test "$(query_connections 'select(.role == "active").setup_us' \
	--port 7004 perf.data)" -le $((($(get_first_field ms RESPONSE client-7004.log) + 1000) * 1000))

pid=$(query_connections 'select(.role == "active").pid' --port 7004 perf.data)
from=$(query_connections 'select(.role == "active").time' --port 7006 perf.data)
while read -r expected options; do
	# shellcheck disable=SC2086 # a list of options
	is "conn $options" "$(query_connections .src $options perf.data 2>/dev/null | wc -l)" "$expected"
done <<E2
10 --device rxe1
0 --device rxe
10 --address 2001:db8::1
10 --address 192.0.2.0/30
0 --address 192.0.2.4/30
6 --address 192.0.2.2:7024
2 --port 7016
1 --pid $pid
20 --outcome timeout,established
0 --outcome rejected
10 --since $from
3 --device rxe0 --port 7026
0 --until 0.001
E2
assert_fails "an unknown outcome is named" "unknown outcome 'lost'" \
	run_rdmatrace conn --outcome lost perf.data

for view in perf.data "$scratch/stock"; do
	is "flow: ${view##*/} has the five messages in order" "$(run_rdmatrace flow 7004 "$view" |
		grep -oE '(<-|--) [A-Z]+ -*>?' | tr -d ' -' | xargs)" "REQ> <REP RTU> DREQ> <DREP"
done
id=$(query_connections 'select(.role == "passive").local_id' --port 7006 perf.data)
is "flow: an ID, an address and a pipe select the same" \
	"$(run_rdmatrace flow "$id" - < <(cat "$scratch/text"))" \
	"$(run_rdmatrace flow '[2001:db8::2]:7006' "$scratch/text")"
is "flow: it has every ib_cm event of the two IDs" \
	"$(run_rdmatrace flow "$id" --format json perf.data | grep -c '"system":"ib_cm"')" \
	"$(grep -cE "(local|remote)_id=($id|$(query_connections 'select(.role == "active").local_id' \
		--port 7006 perf.data)) " "$scratch/ib_cm")"
assert_fails "flow: a healthy capture has no failed connection to draw" "no connection or QP matches 'failed'" run_rdmatrace flow failed perf.data

enter_with_views cm-no-listener
assert_client_outcomes "no listener"
assert_findings "no listener" "$(print_for_each_family no-listener)"
assert_finding_text "no listener: the device is named" no-listener 'port of device rxe1.*status 8'
is "no listener: ib_cm alone gives the same findings" "$(list_failures "$scratch/ib_cm")" "$(print_for_each_family no-listener | sort)"
is "no listener: the client's events alone give the same findings" "$(list_failures <(grep -v dev=rxe1 "$scratch/ib_cm"))" \
	"$(print_for_each_family no-listener | sort)"

enter_with_views cm-nvme-reject
assert_client_outcomes rejected
assert_findings rejected "$(print_for_each_family application-refused)
application-refused 1 192.0.2.1:4420
application-refused 1 [2001:db8::1]:4420"
assert_finding_text "NVMe-oF's own code is decoded" application-refused 'NVMe-oF status 6: no resources.*00000600'
is "the row has the data that the client got" "$(query_connections .private_data --port 7004 perf.data | uniq)" \
	"$(get_first_field data REJECTED client-7004.log | cut -c -64)"

enter_with_views cm-unanswered
assert_client_outcomes unanswered
assert_findings unanswered "$(print_for_each_family destroyed-unanswered)"
is "the client alone cannot tell who rejected" "$(list_failures <(grep -v dev=rxe1 "$scratch/ib_cm"))" \
	"$(print_for_each_family refused | sort)"

enter_with_views cm-backlog
assert_client_outcomes backlog
for v in 4 6; do
	drops[v]=$(grep -c "cm_backlog_full:.*:700$v " trace.txt)
done
full="backlog-full ${drops[4]} 192.0.2.2:7004
backlog-full ${drops[6]} [2001:db8::2]:7006"
assert_findings backlog "$full" "${full//-full/-or-memory}"
ok "backlog: the finding has the client's wait" test "$(query_findings backlog-full .longest_us perf.data |
	head -n 1)" -ge 4000000

enter_with_views cm-timeouts
timeouts="$(print_for_each_family request-timeout && print_for_each_family disconnect-timeout 1 701)"
assert_client_outcomes timeouts
assert_findings timeouts "$timeouts"
assert_finding_text "timeouts: the REQs are counted" request-timeout 'REQ sent 16 times'
assert_finding_text "timeouts: the DREQ never arrived" disconnect-timeout 'never seen by the server.*DREQ sent 16 times'
is "timeouts: a capture that ends first says that they wait" \
	"$(sed '/ib_cm_resend:.*retries=14/q' "$scratch/text" | list_failures - | cut -d ' ' -f 1 | uniq)" still-waiting
is "timeouts: a capture that starts late still names the peers" \
	"$(sed -n '/ib_cm_timeout:/,$p' "$scratch/text" | list_failures - | tr -d '[]' | sed 's/ service tcp//' | sort)" \
	"$(tr -d '[]' <<<"$timeouts" | sort)"

# No test device fails 16 completions in a row, so add the MAD layer's line after each DREQ.
sed -E '/ib_cm_(re)?send: .*msg=DREQ/ { p; s/ib_cm_(re)?send: (dev=[^ ]*) .* (tid=[^ ]*).*/ib_mad_wc_err: \2 port=1 hi_tid=0x1 buf=0000000000000001 mgmt_class=0x7 method=0x3 \3 attr_id=0x15 wc_status=LOC_QP_OP_ERR vendor_err=0x0/; }' \
	"$scratch/text" >"$scratch/unsent"
is "timeouts: a DREQ that never left the host is a send error" "$(list_failures "$scratch/unsent" | grep :701)" \
	"$(print_for_each_family send-error 1 701)"

enter_with_views cm-stale
assert_client_outcomes stale
# The killed client's DREQ was dropped, which only the MAD events show on a stock kernel.
assert_findings stale "$(print_for_each_family stale-connection && print_for_each_family connection-lost)" \
	"$(print_for_each_family stale-connection)"
old=$(query_connections "select(.dst == \"$(get_first_field dst ESTABLISHED server-7004.log)\").local_id" perf.data)
for view in perf.data "$scratch/stock"; do
	assert_finding_text "stale: ${view##*/} names the old connection" stale-connection \
		"held by local_id=$old, peer $(get_first_field dst ESTABLISHED server-7004.log)" "$view"
done

enter_with_views cm-late-rtu
assert_findings "late RTU" "$(print_for_each_family rtu-ignored)" "$(print_for_each_family disconnected-early)"
assert_finding_text "late RTU: the state is named" rtu-ignored 'RTU dropped in state DREQ_RCVD'
# On a stock kernel the finding rests on a missing ESTABLISHED.
sed '/cm_event_handler:.*DISCONNECTED/i CPU:0 [LOST 2 EVENTS]' "$scratch/stock" >"$scratch/lossy"
is "late RTU: lost events make it unknown" "$(list_failures "$scratch/lossy")" "$(print_for_each_family lost-events | sort)"
# Without the REQs, a slow guest cannot add a warning.
like "late RTU: the loss is reported" "$(grep -v cm_send_req: "$scratch/lossy" |
	run_rdmatrace why - 2>/dev/null; echo "status $?")" 'UNKNOWN lost-events.*capture is partial.*status 3$'

enter_with_views cm-sidr
assert_findings SIDR "$(print_for_each_family application-refused 1 702 && print_for_each_family no-listener 1 703)" \
	"$(print_for_each_family refused 1 702 && print_for_each_family no-listener 1 703)"

enter_with_views cm-local-faults
assert_findings "local faults" "$(print_for_each_family abandoned && print_for_each_family send-error 1 701)" "$(print_for_each_family abandoned)"

for kernel in 6.1 6.12 7.3; do
	enter_with_views stock-$kernel
	for view in perf.data trace.dat trace.txt; do
		is "$kernel: the findings from $view" "$(list_failures $view | grep :70)" "$(
			{
				print_for_each_family no-listener 1 702
				print_for_each_family application-refused 1 703
				print_for_each_family destroyed-unanswered 1 704
				echo "request-timeout 1 192.0.2.9:7064"
			} | sort
		)"
	done
	assert_client_outcomes $kernel
	is "$kernel: each request that a server got is a row" "$(comm -23 \
		<(cat server-*.log | sed -n 's/^event=CONNECT_REQUEST .* dst=\([^ ]*\) .*/\1/p' | sort) \
		<(query_connections 'select(.role == "passive").dst' perf.data))" ""
	is "$kernel: both endpoints of rping have the same two IDs" \
		"$(query_connections '[.local_id, .remote_id] | sort | @text' --port 7074 perf.data | uniq -c | grep -cE ' 2 \[[0-9]+,')" 1
	like "$kernel: why says what the probes add" "$(run_rdmatrace why perf.data | xargs -d '\n')" \
		'record. would narrow this down'
done
is "7.3: iWARP has rows" "$(query_connections '"\(.role) \(.outcome)"' --device siw0 perf.data | xargs)" \
	"active established passive established"
like "7.3: a connect that siw refused at once has a note" \
	"$(run_rdmatrace why perf.data | xargs -d '\n')" '1 rdma_cm ID resolved a route and showed no attempt'

for capture in "$top"/build/guest/{cm,smb,stock}-*/perf.data; do
	grep -q ' cm_event_handler: ' "${capture%/*}/trace.txt" || continue
	ok "${capture#*/guest/}: cuts and losses change no outcome or cause" \
		"$top/build/checks/reports/damage" 100 "$capture"
done
ok "probes: cuts and losses change no outcome or cause" \
	"$top/build/checks/reports/damage" 100 "$top/build/guest/probes-cm-5.10/rdmatrace.data"
done_testing
