#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What `rdmatrace record` leaves out changes no finding: its capture of each scenario, against
# perf's capture of every event.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"
# shellcheck source=../guest/lib/kernel_addresses.sh
. "$top/checks/guest/lib/kernel_addresses.sh"
export LC_ALL=C

# assert_same_rows SUBJECT COMMAND...: on the two captures.
assert_same_rows() {
	"${@:2}" perf.data | sort >"$scratch/full"
	"${@:2}" "$recorded" | sort >"$scratch/lean"
	is "$name: $1" "$(diff "$scratch/full" "$scratch/lean")" ""
	row_counts[$1]=$((${row_counts[$1]:-0} + $(wc -l <"$scratch/full")))
}

# A slow guest adds warnings, and the captures end a moment apart.
list_findings() {
	print_columns "severity cause count subject peers" why "$1" | grep -vE '^warning|still-waiting'
}

# Only record has the QP layer. A finding of that layer may replace others, or show a QP's failure
# that perf's events do not.
assert_same_incidents() {
	local evidence cause count

	list_findings perf.data | sort >"$scratch/full"
	list_findings "$recorded" | sort >"$scratch/lean"
	evidence=$(print_columns evidence why "$recorded")
	is "$name: each of perf's findings is one of record's, or its evidence" \
		"$(comm -23 "$scratch/full" "$scratch/lean" | while read -r _ cause count _; do
			[[ $evidence == *"as a result, $cause for $count "* ]] || echo "$cause $count"
		done)" ""
	is "$name: record's other findings are of the QP layer" \
		"$(comm -13 "$scratch/full" "$scratch/lean" | grep -vE '^\w+ (qp-|port-down|gid-changed)')" ""
	row_counts[findings]=$((${row_counts[findings]:-0} + $(wc -l <"$scratch/full")))
}

list_client_outcomes() {
	print_columns "role src dst outcome reject_reason" conn "$1" | grep ^active | sort
}

list_owners() {
	print_columns "role src dst local_id pid" conn "$1" | grep -v 'null$' | sort
}

# Those in ftrace's window, which lies within both. A subnet has some traffic of its own.
list_mads() {
	print_columns "tid class attr outcome retries lid gid route cm_local_id pid" mad "$1" |
		grep -wFf <(grep -oP 'tid[= ]\K0x\w+' trace.txt | sort -u)
}

# Without the pointers, which record replaces, and the events that perf was not given.
list_events() {
	print_columns "event cpu pid tid text" events "$1" | grep -vE '^(lost|rdmatrace|\w+:probe_|ib_qp:)' |
		sed -E 's/ (buf|agent_priv|wr_cqe)=0x\w+//' | sort
}

declare -A row_counts
thread_event_count=0
scanned_count=0
for capture in "$guest"/*/rdmatrace.data; do
	[[ -f ${capture%/*}/trace.txt ]] || continue
	name=$(basename "${capture%/*}")
	enter_scenario "$name"
	prefix=$(get_address_prefix perf.data)
	if [[ $prefix ]]; then
		is "$name: no kernel address" "$(count_addresses "$prefix" rdmatrace.data)" 0
		((scanned_count++))
	fi
	# perf's capture of a stock kernel lacks the probes, which make causes more specific.
	recorded=rdmatrace.data
	if [[ $(run_rdmatrace events -e 'probe_*' $recorded 2>/dev/null) == *probe_* ]]; then
		recorded=$scratch/without-probes
		run_rdmatrace events rdmatrace.data 2>/dev/null | grep -v ':probe_' >"$recorded"
		is "$name: the probes change no client's outcome" "$(list_client_outcomes rdmatrace.data)" "$(list_client_outcomes perf.data)"
	fi
	assert_same_incidents
	assert_same_rows "the same connections" print_columns \
		"role src dst dev local_id remote_id local_qpn outcome cause reject_reason retries lost_events" conn
	list_owners perf.data >"$scratch/owners"
	is "$name: each owner that perf's capture can name" "$(comm -23 "$scratch/owners" <(list_owners rdmatrace.data))" ""
	if [[ $name == smb-* ]]; then
		assert_same_rows "the same sockets" print_columns "sock_id role outcome cause" smbd
		continue
	fi
	recorded=rdmatrace.data assert_same_rows "the same MADs" list_mads
	run_rdmatrace events rdmatrace.data >"$scratch/text" 2>/dev/null
	if [[ $name == mad-stuck ]]; then
		is "$name: record has no post of a CM message" "$(grep -c 'ib_mad_post: .*ComMgt' "$scratch/text")" 0
		like "$name: its text, in which none ever completes, still has the hang" \
			"$(list_findings "$scratch/text")" cm-destroy-blocked
	elif [[ $name == mad-errors ]]; then
		is "$name: its text, which lacks the senders of CM messages, gives the same findings" \
			"$(print_columns "severity cause count subject" why "$scratch/text")" \
			"$(print_columns "severity cause count subject" why rdmatrace.data)"
	else
		is "$name: its text gives the same findings" "$(list_findings "$scratch/text")" "$(list_findings rdmatrace.data)"
	fi

	list_events rdmatrace.data >"$scratch/recorded"
	is "$name: perf gives each event the same CPU and task" "$(comm -23 "$scratch/recorded" <(list_events perf.data))" ""
	((thread_event_count += $(awk '$3 != $4' "$scratch/recorded" | wc -l)))
	scenarios+=" $name"
done
like "the comparison covers the CM, MADs and old kernels" "${scenarios:-}" 'cm-timeouts.*mad-stuck.*stock-6.1'
for subject in "${!row_counts[@]}"; do ok "there were rows to compare for $subject" test "${row_counts[$subject]}" -gt 5; done
ok "the three stock kernels' captures were scanned for kernel addresses" test "$scanned_count" -ge 3
ok "some events came from threads" test "$thread_event_count" -gt 0

enter_scenario cm-nvme-reject
is "the NVMe-oF target's rejects are one finding with its failure to create their QPs" \
	"$(list_findings rdmatrace.data | grep -v :700)" "failed qp-create-failed 2 rxe0 null"

enter_scenario mad-errors
is "an error on the MAD layer's CQ is no separate finding" "$(list_findings rdmatrace.data | grep qp-error)" ""

enter_scenario smb-keepalive
cifsd=$(print_columns "comm tid" events rdmatrace.data | sed -n 's/^cifsd //p' | tail -n 1)
is "perf has no name for a new kernel thread" "$(print_columns "tid comm" events perf.data | sed -n "s/^$cifsd //p" | sort -u)" "<kthread>"
is "an unnamed kernel thread may be a worker, so it owns no connection" "$(list_owners perf.data | grep -c " $cifsd$")" 0
ok "record names that thread cifsd, so it owns its connection" grep -q " $cifsd$" <(list_owners rdmatrace.data)

# list_record_offsets FILE: the offset of each record after the event formats.
list_record_offsets() {
	perl -0777 -ne 'for ($offset = 16; $offset < length; $offset += $size) {
		print "$offset\n" if $has_formats;
		($type, $size, $payload) = unpack "Vx2vx4V", substr $_, $offset, 16;
		$size += $payload, $has_formats = 1 if $type == 66 }' "$1"
}

enter_scenario cm-good
assert_exit_status "a healthy capture is complete" 0 '' why rdmatrace.data
mapfile -t offsets < <(list_record_offsets rdmatrace.data)
ok "it has records to cut at" test ${#offsets[@]} -gt 100
last=$((${#offsets[@]} - 1))
for i in $(seq 0 $((last / 12)) $((last - 4))) $(seq $((last - 3)) $last); do
	head -c "${offsets[i]}" rdmatrace.data >"$scratch/cut"
	assert_exit_status "cut before record $i, it is partial and has no failure" 3 'its end is missing' why "$scratch/cut"
done

gzip -dc "$top/checks/reports/record-0.1.0.data.gz" >"$scratch/old"
is "a capture from 0.1.0 opens whole" "$(print_columns event events "$scratch/old" | wc -l) $(<"$scratch/errors")" "16 "
is "the 0.1.0 capture has its finding" "$(list_findings "$scratch/old")" "failed no-listener 1 192.0.2.2:7002 192.0.2.1"
is "the 0.1.0 capture has its MAD" "$(print_columns "attr gid outcome" mad "$scratch/old")" "REQ 192.0.2.2 answered"

old=$top/checks/reports/record-0.2.0.data.gz
is "a capture from 0.2.0 opens whole" "$(print_columns event events "$old" | wc -l) $(<"$scratch/errors")" "36 "
assert_exit_status "the 0.2.0 capture, which has no end marker, is complete" 0 '^$' conn "$old"
is "the 0.2.0 capture has its findings" "$(list_findings "$old")" \
	$'failed no-listener 1 192.0.2.2:7004 192.0.2.1\nfailed no-listener 1 [2001:db8::2]:7006 2001:db8::1'
done_testing
