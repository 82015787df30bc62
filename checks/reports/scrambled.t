#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Real MAD, SMB Direct and QP events in orders and with values that no kernel gives, under the sanitizers.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

# scramble_trace SEED: lines of standard input are repeated, left out and moved, and some of their numbers replaced.
scramble_trace() {
	perl -e 'srand shift; my @lines = <>; my ($at, $time) = (0, 1);
		my @odd = (0, 1, 2, 7, 255, 65535, 2147483647);
		for (1 .. 20000) {
			$at = rand() < 0.05 ? rand @lines : ($at + rand 3) % @lines;
			$time += rand() < 0.002 ? rand 40 : rand 0.001;
			$_ = $lines[$at] =~ s/^.*? \d+\.\d+: /sprintf "t-1 [000] ..... %.6f: ", $time/er;
			s/=\K\d+(?= |$)/rand() < 0.03 ? $odd[rand @odd] : $&/ge;
			print rand() < 0.0005 ? "CPU:0 [LOST 1 EVENTS]\n" : $_;
		}' "$1"
}

grep -hE ' (ib_u?mad|ib_cm|smb)\w+: ' "$guest"/{mad-scan,mad-stuck,smb-refused,smb-stall,stock-6.12}/trace.txt >events
for seed in 1 2 3; do
	scramble_trace $seed <events >trace
	for report in why mad smbd "mad --summary" "smbd --summary"; do
		# shellcheck disable=SC2086 # a command and its option
		like "seed $seed: $report gives rows" "$(print_columns lost_events $report trace | sort -u | xargs)" '^(false|true|null| )+$'
	done
	run_rdmatrace export --to perfetto trace >timeline 2>/dev/null
	is "seed $seed: export gives a timeline, and reports the lost events" "$? $(jq '.traceEvents | length > 1000' timeline)" "3 true"
	like "seed $seed: export gives metrics, and reports the lost events" \
		"$(expected_status=3 run_rdmatrace export --to prometheus trace 2>/dev/null)" 'rdmatrace_capture_complete 0'
done

for capture in "$guest"/qp-*/case-*.data; do run_rdmatrace events "$capture" 2>/dev/null; done | grep -v '^#' >qp-events
for seed in 1 2; do
	scramble_trace $seed <qp-events >trace
	like "seed $seed: why has findings for QPs" "$(print_columns cause why trace)" 'qp-'
	like "seed $seed: qp gives rows" "$(print_columns outcome qp trace | sort -u | xargs)" 'closed failed'
	for selector in failed "--qp "{failed,slowest}; do
		# shellcheck disable=SC2086 # an option and a selector
		like "seed $seed: flow $selector draws a diagram" "$(run_rdmatrace flow $selector trace 2>/dev/null)" '\| +\|'
	done
done
done_testing
