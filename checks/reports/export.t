#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Exports of the scenarios' captures, against the other reports and Prometheus's own checker.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"
# shellcheck source=../lib/prometheus.sh
. "$top/checks/lib/prometheus.sh"

promtool=$(fetch_program prometheus promtool) || exit

captures=("$guest"/{cm-no-listener,mad-good,smb-copy,smb-stall}/perf.data)

# sum_samples REGEX: the sum of the samples in the file "samples" that match.
sum_samples() {
	grep -E "^rdmatrace_$1" samples | awk '{ sum += $NF } END { print sum + 0 }'
}

count_rows() {
	print_columns time "$@" "${captures[@]}" | wc -l
}

run_rdmatrace export --to prometheus "${captures[@]}" >samples
ok "promtool accepts the metrics" "$promtool" check metrics <samples
is "no series is duplicated" "$(grep -v '^#' samples | sed 's/ [^ ]*$//' | sort | uniq -d)" ""
is "the metrics count the rows of conn, mad and smbd" \
	"$(sum_samples 'connections\{') $(sum_samples 'mads\{') $(sum_samples 'smbd_sockets\{')" \
	"$(($(count_rows conn) - $(count_rows smbd --outcome skipped))) $(count_rows mad) $(count_rows smbd)"
is "a mount's skipped attempt is not counted as a fault" "$(sum_samples 'connection_faults.*address-error')" 0
is "the no-listener count equals the rejects that the client logged" "$(sum_samples 'connection_faults.*role="active",cause="no-listener"')" \
	"$(cat "$guest"/cm-no-listener/client-*.log | grep -c 'event=REJECTED')"
is "a latency bucket counts the MADs below its bound" "$(sum_samples 'mad_latency_seconds_bucket.*le="0.016384"')" \
	"$(print_columns latency_us mad "${captures[@]}" | awk '$1 != "null" && $1 < 16384' | wc -l)"

for device in $'a"b\033' $(seq -f dev%g 40); do
	print_event 1 smbdirect_connect "dev=$device sock_id=$((++id)) dst=192.0.2.$id:445"
done >devices
run_rdmatrace export --to prometheus devices >samples
ok "a device's name stays text in a label" "$promtool" check metrics <samples
is "the number of device labels is bounded" "$(grep -c '^rdmatrace_smbd_sockets' samples) $(sum_samples '.*"other"')" "33 9"
ok "a device's name stays text in a timeline" jq -e '.traceEvents[] | select(.args.dev == "a\"b\\x1b")' <(run_rdmatrace export --to perfetto devices)

query_timeline() {
	jq "[.traceEvents[] | $1] | ${2:-length}" timeline
}

# Like Perfetto, jq parses ts and dur as doubles. They are compared in nanoseconds.
count_overlaps() {
	# shellcheck disable=SC2016 # jq's variable
	query_timeline 'select(.ph == "X") | .start = (.ts * 1000 | round) | .length = (.dur * 1000 | round)' \
		'[group_by(.tid)[] | . as $slices | range(1; length) |
			select($slices[.].start - $slices[. - 1].start < $slices[. - 1].length)] | length'
}

# 110 days of uptime, with nanoseconds.
run_rdmatrace events "$guest/cm-good/perf.data" |
	perl -pe 's/ +(\d+)\.(\d{6}): /sprintf " %d.%s%03d: ", $1 + 9504000, $2, $. % 1000/e' >long-uptime
run_rdmatrace export --to perfetto long-uptime >timeline
like "after 110 days of uptime, the timeline has slices" "$(query_timeline 'select(.ph == "X" and .ts > 9.5e12)')" '^[1-9]'
is "after 110 days of uptime, no two slices of a track overlap" "$(count_overlaps)" 0

run_rdmatrace export --to perfetto "${captures[@]}" >timeline
is "each connection endpoint has a track" \
	"$(query_timeline 'select(.name == "thread_name" and .pid % 4 == 1)')" "$(count_rows conn)"
is "each MAD begins and ends" "$(query_timeline 'select(.ph == "b")') $(query_timeline 'select(.ph == "e")')" "$(count_rows mad) $(count_rows mad)"
is "each process has a name" "$(query_timeline . 'map(.pid) - map(select(.name == "process_name").pid) | length')" 0
is "no two slices of a track overlap" "$(count_overlaps)" 0
is "set-up slices are as long as conn says" "$(query_timeline 'select(.name == "setup").dur' 'sort[]')" \
	"$(print_columns setup_us conn --outcome established "${captures[@]}" | sort -n)"
ok "the stall is a slice of over a second" jq -e \
	'.traceEvents[] | select(.name == "SEND credit stall" and .dur > 1e6)' timeline

fleet=("$guest"/cm-fleet/{client,server}/rdmatrace.data)
run_rdmatrace export --to perfetto "${fleet[@]}" >timeline
# shellcheck disable=SC2016
ok "two hosts share a clock: the server's first set-up begins inside the client's" jq -e \
	--argjson error "$(print_columns error_us conn --clocks "${fleet[@]}" | sort -n | tail -n 1)" \
	'[.traceEvents[] | select(.name == "setup")] | group_by(.pid) | map(min_by(.ts)) |
		.[1].ts + $error > .[0].ts and .[1].ts - $error < .[0].ts + .[0].dur' timeline

assert_fails "--to is required" "choose --to" run_rdmatrace export devices
is "a file that cannot be read exports nothing" "$(expected_status=2 run_rdmatrace export --to prometheus missing 2>/dev/null; echo $?)" 2
done_testing
