#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The perf.data reader, on synthetic captures: order, losses, limits, and how the program ends.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

list_event_numbers() {
	sed -n 's/.* our_id=\([0-9]*\) .*/\1/p'
}

seq 3000 >expected
for shapes in plain file rich noise aux no-rounds zstd zstd2 "file zstd2 rich noise"; do
	failed_cases=
	for seed in 1 2 3; do
		# shellcheck disable=SC2086 # a list of words
		perf_shapes $seed 3000 $shapes >capture
		run_rdmatrace events capture 2>&1 | sed 's/.* our_id=\([0-9]*\) .*/\1/' | cmp -s - expected ||
			failed_cases+=" $seed"
		run_rdmatrace events <(cat capture) | list_event_numbers | cmp -s - expected || failed_cases+=" $seed(pipe)"
	done
	is "$shapes: every event once, in order, for every seed" "$failed_cases" ""
done

perf_shapes 1 30 loss >loss.data
is "a loss is reported at its start" "$(run_rdmatrace events loss.data 2>/dev/null | sed -n 10p)" \
	"# lost events: from=1.000009 to=1.000021 count=5"
assert_exit_status "lost events are counted" 3 'lost events: 5 or more; gaps: 1' events loss.data
perf_shapes 1 30 loss totals >totals.data
assert_exit_status "perf's totals add only what no ring reported" 3 'lost events: 12 or more; gaps: 2' events totals.data
run_rdmatrace events loss.data >loss.txt 2>/dev/null
is "the text of events keeps the loss" "$(run_rdmatrace events loss.txt 2>/dev/null | grep '^#')" \
	"$(grep '^#' loss.txt)"

# assert_shape SHAPE STATUS REGEX
assert_shape() {
	# shellcheck disable=SC2086 # a list of words
	perf_shapes 1 10 $1 >capture
	assert_exit_status "$1" "$2" "$3" events capture
}

assert_shape swapped 2 'other byte order'
assert_shape not-rdma 2 'no RDMA events were turned on'
assert_shape "file killed" 2 'was killed: the event formats at the end are missing'
assert_shape "file threads" 2 'perf script -i DIRECTORY'
assert_shape no-raw 2 'without its time or its fields'
assert_shape huge-formats 2 'over the limit of 64 MiB'
assert_shape "zstd bomb" 2 'over the limit of 500 times'
assert_shape empty-record 3 'damaged record at byte [0-9]+; the report covers the 10 events'

perf_shapes 1 0 >none
assert_exit_status "a capture in which nothing happened is no error" 0 '^$' events none
perf_shapes 1 10 >ten.data
cat ten.data ten.data >twice
assert_exit_status "two captures in one file" 3 'a second capture begins' events twice
head -c -13 ten.data >short
assert_exit_status "a cut capture says where it ends" 3 "cut short at byte $(stat -c %s short).* 9 events" events short
perf_shapes 1 10 file >file.data
like "the host is the one recorded" "$(run_rdmatrace events --format json file.data)" '"host":"node1"'
head -c -3 file.data >short
is "a file cut after its formats has all its events" "$(run_rdmatrace events short 2>/dev/null | list_event_numbers | wc -l)" 10
head -c 900 file.data >short
assert_exit_status "a file cut before its formats is an error" 2 'cut short at byte 900.*formats' events short
failed_cases=
for ((size = 1; size < $(stat -c %s ten.data); size += 29)); do
	head -c $size ten.data | expected_status='[023]' run_rdmatrace events - >/dev/null 2>err
	(($? < 4)) || failed_cases+=" $size"
done
is "no truncation crashes the reader" "$failed_cases" ""

: >empty
assert_exit_status "an empty file" 2 'empty: the file is empty' events empty
assert_exit_status "a missing file" 2 'absent: No such file' events absent
assert_exit_status "a program" 2 'not a perf.data, a trace.dat, or the text' events "$top/build/rdmatrace"
assert_exit_status "an infinite device" 2 'not a perf.data' why /dev/zero
assert_exit_status "control characters in a file name are escaped" 2 'a\\x1b\[2J: No such' events $'a\e[2J'
is "a bad file does not stop the others" "$(expected_status=2 run_rdmatrace events empty ten.data 2>/dev/null | list_event_numbers | wc -l)" 10
assert_exit_status "a bad file among good ones is an error" 2 empty events ten.data empty ten.data

perf_shapes 1 1500000 two-cpus no-rounds >large
measure_peak_rss rss events -e ib_cm_state large
ok "96 MB with no round to flush on stay under 48 MB resident" test "$(<rss)" -lt 49152

assert_fails "a full disk is an error" 'No space left' sh -c 'rdmatrace events ten.data >/dev/full'
assert_fails "a full disk is an error for --help too" 'No space left' sh -c 'rdmatrace events --help >/dev/full'
run_rdmatrace events large 2>err | head -n 1 >/dev/null
is "a closed pipe ends the tool with no message and a non-zero status" "${PIPESTATUS[0]/141/2} $(<err)" "2 "

assert_exit_status "no command" 2 'Usage: rdmatrace'
assert_exit_status "an unknown command" 2 "'wy' is not a command" wy
assert_exit_status "no file" 2 'give a capture file' events
assert_exit_status "an unknown format" 2 'text, json or csv' events --format xml ten.data
assert_exit_status "a file and --live" 2 'not both' events --live ten.data
assert_exit_status "a live option for a file" 2 'require --live' events --duration 1 ten.data
assert_exit_status "an unknown event" 2 "no RDMA event matches 'sched:" events -e 'sched:*' ten.data
for command in $(run_rdmatrace --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
	like "$command --help has examples" "$(run_rdmatrace "$command" --help)" "Examples:.*rdmatrace $command"
done
done_testing
