#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each way in which a perf.data shows that it is partial, and the interval that it then lacks.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

# assert_loss SHAPES REASON-REGEX INTERVAL-REGEX: event N of the capture is at 1 s + N us.
assert_loss() {
	# shellcheck disable=SC2086 # a list of words
	perf_shapes 1 200 two-cpus $1 >capture
	assert_exit_status "$1: the reason" 3 "$2" events capture
	like "$1: the interval" "$(run_rdmatrace events capture 2>/dev/null | grep '^#' | sed -n 1p)" "$3"
}

assert_complete() {
	# shellcheck disable=SC2086 # a list of words
	perf_shapes 1 200 two-cpus $1 >capture
	assert_exit_status "$1 is complete" 0 '^$' events capture
}

whole='from=0\.000000$'
assert_complete all-tasks
assert_loss one-task 'only some tasks' "$whole"
assert_loss period 'only a sample' "$whole"
assert_loss frequency 'only a sample' "$whole"
assert_loss user-only 'a filter may have dropped' "$whole"
assert_loss bpf-filter 'a filter may have dropped' "$whole"
assert_loss overwrite 'overwritten' 'from=0\.000000 to=1\.000'
assert_loss throttle 'throttled' 'from=1\.000005 to=1\.010005'
assert_complete throttle-other
assert_loss unfinished-round 'its end is missing' 'from=1\.0001[0-9]+$'

# A cut removes one CPU's part of a round, so every absent event must come after the loss's start.
perf_shapes 1 2000 two-cpus >complete
start_sum=0
for ((size = 3003; size < $(stat -c %s complete); size += 9000)); do
	head -c $size complete | run_rdmatrace events - 2>/dev/null >events.txt
	from=$(sed -n 's/^# .*from=[01]\.0*\([0-9]\+\).*/\1/p' events.txt | sed -n 1p)
	is "cut at byte $size, no event before the loss is missing" \
		"$(grep -oP 'our_id=\K\d+' events.txt | head -n "${from:?}")" "$(seq "$from")"
	((start_sum += from))
done
ok "the losses do not all start at 0" test "$start_sum" -gt 0

for form in file pipe; do
	perf_shapes 1 10 $form >single
	cat single single >double
	assert_exit_status "two captures of the $form form in one file" 3 'a second capture begins' events double
	assert_exit_status "two captures of the $form form in a pipe" 3 'a second capture begins' events - < <(cat double)
done
done_testing
