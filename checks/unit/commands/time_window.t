#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The syntax of --since and --until, and the dates that reports print, against date(1).
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

zcat "$top/checks/reports/record-0.2.0.data.gz" >capture
export TZ=CET-1CEST,M3.5.0,M10.5.0/3

parse_time() {
	run_rdmatrace why --since "$1" capture 2>/dev/null | sed -n 's/^Filtered by --since \(.*\)\.$/\1/p'
}

for time in 2024-02-29 '2027-01-10 09:30' 2027-07-10T09:30:15 2027-01-10T09:30:15.25Z '2027-01-10 09:30:15 UTC' \
	2027-01-10T23:30:15,123456789-08:00 '2027-03-28 03:00 +0530' @1700000000.5; do
	is "'$time' is a date" "$(parse_time "$time")" "$(date -d "$time" +%FT%T.%6N%:z)"
done
is "a number is trace time" "$(parse_time 69.5)" 69.500000

# assert_age TIME SECONDS: TIME is that long before the moment at which rdmatrace runs.
assert_age() {
	local before=$EPOCHSECONDS seconds

	seconds=$(date -d "$(parse_time "$1")" +%s)
	ok "$1 is $2 seconds ago" test $((before - $2)) -le "$seconds" -a "$seconds" -le $((EPOCHSECONDS - $2))
}
assert_age 90s 90
assert_age 10m 600
assert_age -10min 600
assert_age 1h30m 5400
assert_age 1.5d 129600
for hours_ago in 1 23; do
	expected=$(TZ=UTC date -d "-$hours_ago hours" +%FT%T)
	is "a time of day is its last occurrence, $hours_ago hours ago" "$(TZ=UTC parse_time "${expected#*T}")" "$expected.000000+00:00"
done

for time in '' m 10x 10ms '10 m' -5 nan inf 1e30 99999d 2027-02-30 2027-13-01 2027-01-10T 25:00 '2027-01-10 09:30 CEST' 1969-01-01 @ @-1; do
	assert_exit_status "'$time' is a usage error" 2 'is not a time' conn --since "$time" capture
done
assert_exit_status "an empty window is a usage error" 2 'later than --until' why --since 5m --until 10m capture
run_rdmatrace events capture >text
assert_exit_status "a date is an error for a capture without a wall clock" 2 'text has no wall clock' why --since 10m text
is "such a capture has no dates" "$(print_columns date conn text | sort -u)" null

# perf prints the clock reference as "DATE TIME = SECONDS (TOD) = TRACE-TIME (monotonic)".
read -r reference_date reference_time < <(perf script --header -i capture 2>/dev/null |
	sed -n 's/.*reference time: .* = \(.*\) (TOD) = \(.*\) (mono.*/\1 \2/p')
for TZ in UTC NST3:30 "$TZ"; do
	for command in conn events; do
		read -r time date < <(print_columns "time date" $command capture)
		is "$command: the date in $TZ agrees with perf's clock reference" "$(date -d "$date" +%FT%T.%6N%:z)/$(
			bc <<<"d = $(date -d "$date" +%s.%N) - $reference_date - $time + $reference_time; d * d < 0.00000000001")" "$date/1"
	done
done
date=$(print_columns date conn capture | head -n 1)
like "a text table has the date before the trace time" "$(run_rdmatrace conn capture)" "^DATE +TIME.*${date:0:23} +[0-9]+\\.[0-9]{6} "
done_testing
