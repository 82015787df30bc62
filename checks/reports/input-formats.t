#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Every form of one real capture gives the same events and the same verdicts.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

cp "${CAPTURES:-$top/build/guest}"/input-formats/*.{data,dat,txt} . || exit
export RDMATRACE_CACHE=$cache HOME=$scratch
mkdir plugins
cp "$top/build/plugin_rdma.so" plugins

{
	trace-cmd convert -i top.dat -o v6.dat --file-version 6 --compression none
	trace-cmd convert -i top.dat -o v7.dat --file-version 7 --compression none
	trace-cmd convert -i instances.dat -o instances-v6.dat --file-version 6 --compression none
} >convert.log 2>&1
{
	trace-cmd report top.dat >report.txt
	trace-cmd report -t -l top.dat >report-latency.txt
	trace-cmd report instances.dat >report-instances.txt
	trace-cmd report --ts-diff top.dat >report-ts-diff.txt
	TRACEEVENT_PLUGIN_DIR=$scratch/plugins trace-cmd report top.dat >report-plugin.txt
	perf script -i plain.data --header >script.txt
	perf script -i plain.data -L >script-latency.txt
	perf script -i plain.data --ns -F +pid >script-ns.txt
	TRACEEVENT_PLUGIN_DIR=$scratch/plugins perf script -i plain.data >script-plugin.txt
} 2>peers.log
run_rdmatrace events plain.data >events.txt
fold -s -w 72 ftrace.txt | sed 's/^/> /' >mail.txt
fold -w 80 report-plugin.txt >terminal.txt

# Each tracer takes its own time, and a task can change CPU between two tracers. So compare the
# rest, and the order within each task.
list_events() {
	run_rdmatrace events -e 'ib_cm*:*' -e 'rdma_cma:*' "$1" |
		sed -E '/^# date: /d; s/^.{16,} +([0-9]+) \[[0-9]+\] +[0-9.]+:/\1/' | sort -s -n -k1,1
}

list_verdicts() {
	run_rdmatrace why --format json "$1" | cut -d, -f1-3
	run_rdmatrace conn --format json "$1" | grep -oE '"(role|src|dst|local_id|outcome|reject_reason)":[^,]*' |
		paste - - - - - - | sort
}

list_events plain.data >expected.events
list_verdicts plain.data >expected.verdicts
is "perf.data has as many events as perf prints" "$(wc -l <expected.events)" "$(grep -vc '^#' script.txt)"
is "perf.data has the outcomes that the client saw" \
	"$(grep '"active"' expected.verdicts | grep -oE 'established|"reject_reason":[0-9]+' | sort | uniq -c | xargs)" \
	"6 reject_reason:28 1 reject_reason:8 18 established"

is "trace.dat has the times and CPUs that trace-cmd prints" \
	"$(run_rdmatrace events --format csv top.dat | cut -d, -f2-3 | hash_stdin)" \
	"$(run_rdmatrace events --format csv report-latency.txt | cut -d, -f2-3 | hash_stdin)"

for version in 6.1 6.12 7.3; do
	is "perf $version reads what rdmatrace record wrote" \
		"$("$("$top/checks/lib/fetch-perf" $version)" script -i record.data -F event 2>>peers.log | wc -l)" \
		"$(run_rdmatrace events record.data | grep -vc '^# date: ')"
done

for capture in {zstd,pipe,mixed,record}.data {top,v6,v7,instances,instances-v6}.dat \
	{ftrace,trace_pipe,events,latency-format,perf-trace,mail,terminal}.txt report*.txt script*.txt; do
	cp "$capture" capture
	is "$capture: the same events" "$(list_events capture 2>&1 | diff expected.events - | head -n 6)" ""
	is "$capture: the same verdicts" "$(list_verdicts capture 2>&1 | diff expected.verdicts - | head -n 6)" ""
done
for capture in plain.data zstd.data top.dat ftrace.txt; do
	is "$capture: the same through a pipe" "$(run_rdmatrace why --format json - < <(cat "$capture") | cut -d, -f1-3)" \
		"$(grep severity expected.verdicts)"
done

list_causes() {
	run_rdmatrace why --format json "$1" | jq -r 'select(.severity == "failed") | "\(.cause) \(.count)"'
}

# Its rdma_cma events are unusable, and only those show that the application sent a reject.
assert_same_lines "perf trace's default form gives the causes that ib_cma proves" \
	"$(list_causes perf-trace-default.txt 2>/dev/null)" "$(list_causes plain.data | sed 's/^application-//')"
assert_exit_status "perf trace's default form is partial" 3 'partial.*--libtraceevent_print' \
	events perf-trace-default.txt
for format in raw hex bin; do
	assert_exit_status "tracefs's $format format is named" 2 "tracefs's [a-z ]*${format}[a-z ]* format" \
		why $format.txt
done
assert_exit_status "trace-cmd record -F --proc-map is partial" 3 'only some tasks' events one-task.dat
for pair in "top.dat instances.dat" "v6.dat v7.dat" "v7.dat plain.data" "instances-v6.dat ftrace.txt"; do
	# shellcheck disable=SC2086 # two file names
	assert_exit_status "cat $pair: the second capture is reported" 3 'a second capture follows' \
		events - < <(cat $pair)
done

for capture in plain.data record.data top.dat ftrace.txt; do
	is "$capture: a task's name is text in CSV" \
		"$(run_rdmatrace events -e ib_cm_connect --format csv $capture | grep -cF ",\"'=a \\x1b[2J,\"\"b\",")" 1
done
is "an escape in a task's name never reaches the terminal" "$(run_rdmatrace events plain.data | grep -c $'\e')" 0
for capture in plain.data pipe.data record.data top.dat; do
	like "$capture: the host's name" "$(run_rdmatrace events --format json $capture | head -n 1)" '"host":"node1"'
done

trace-cmd report overwritten.dat >overwritten-report.txt 2>>peers.log
for capture in overwritten{.dat,.txt,-report.txt}; do
	assert_exit_status "$capture: the overwritten events are counted" 3 \
		'lost events: [1-9][0-9]+ or more.*overwritten' events "$capture"
done

for capture in plain.data zstd.data pipe.data record.data top.dat v6.dat v7.dat instances.dat; do
	wrong_cuts=
	for permille in 1 50 300 600 900 995; do
		head -c $(($(stat -c %s $capture) * permille / 1000)) $capture >short
		expected_status='[023]' run_rdmatrace events short >out 2>err
		case $?:$(<err) in
		[23]:*"cut short"* | 3:*"its end is missing"*) ;;
		0:*) run_rdmatrace events $capture | head -n "$(wc -l <out)" | cmp -s - out || wrong_cuts+=" $permille" ;;
		*) wrong_cuts+=" $permille: $(<err)" ;;
		esac
	done
	is "$capture: a truncated copy is reported, or gives a prefix of the events" "$wrong_cuts" ""
done
done_testing
