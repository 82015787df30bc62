#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# One workload, captured in every form at once. checks/reports/input-*.t compare what they give.
# shellcheck disable=SC2154 # the guest sets these
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"

# Six perf processes start at once, which under emulation can take minutes.
export WAIT_LIMIT=600
fetch_perfs
GUEST_VARS="WAIT_LIMIT perfs"

# start_perf_record NAME VERSION OPTION...: a background perf record, which ends with /run/stop.NAME.
start_perf_record() {
	mkfifo "/run/stop.$1"
	"${perfs[$2]}" record -q -a -B -N --no-bpf-event -m 2M -e 'ib_cm:*,ib_cma:*,rdma_cma:*' "${@:3}" -- \
		sh -c ": >/run/ready.$1; read -r _ </run/stop.$1" &
	recorders+=($!)
}

# start_perf_trace NAME VERSION OPTION...: likewise for perf trace, which writes /tmp/NAME.txt.
start_perf_trace() {
	mkfifo "/run/stop.$1"
	"${perfs[$2]}" trace -a -m 2M -e 'ib_cm:*,ib_cma:*,rdma_cma:*' -o "/tmp/$1.txt" "${@:3}" -- \
		sh -c ": >/run/ready.$1; read -r _ </run/stop.$1" &
	recorders+=($!)
}

# enable_ftrace DIRECTORY KB EVENTS...
enable_ftrace() {
	local system

	mkdir -p "$1"
	echo "$2" >"$1/buffer_size_kb"
	for system in "${@:3}"; do echo 1 >"$1/events/$system/enable"; done
}

run_workload() {
	local name recorders=() forms=(plain zstd pipe mixed perf-trace perf-trace-default) instances=$tracefs/instances

	setup_two_hosts
	hostname node1
	rdmatrace record --all -o /tmp/record.data 2>record.log &
	recorders+=($!)
	start_perf_record plain 6.1 -o /tmp/plain.data
	start_perf_record zstd 6.12 -z -o /tmp/zstd.data
	start_perf_record pipe 7.3 -z -o - >/tmp/pipe.data
	start_perf_record mixed 7.3 -g -e sched:sched_process_exec,ib_cm:ib_cm_reject \
		-e cpu-clock/freq=20/ -o /tmp/mixed.data
	start_perf_trace perf-trace 6.1 --libtraceevent_print
	start_perf_trace perf-trace-default 7.3
	for name in "${forms[@]}"; do wait_until test -e "/run/ready.$name"; done
	wait_until grep recording record.log

	enable_ftrace "$tracefs" 1024 ib_cm ib_cma rdma_cma sched/sched_process_exec
	enable_ftrace "$instances"/lower 1024 ib_cm ib_cma
	enable_ftrace "$instances"/upper 1024 rdma_cma ib_cm/ib_cm_state
	enable_ftrace "$instances"/pipe 1024 ib_cm ib_cma rdma_cma
	enable_ftrace "$instances"/small 8 ib_cm ib_cma rdma_cma
	echo 1 >"$tracefs"/options/record-tgid

	run_on_server cmfault server 192.0.2.2 7001 --count 24 --do reject --every 4 --data 00000600 \
		>server.log &
	wait_until grep LISTEN server.log
	cmfault client 192.0.2.2 7001 --count 24 --parallel 4 >client.log
	wait $!
	ln -s "$(command -v cmfault)" /tmp/$'=a \e[2J,"b'
	/tmp/$'=a \e[2J,"b' client 2001:db8::2 7002 >>client.log
	# Removing the devices ends every id, so that all tracers stop after the same event.
	rdma link delete rxe0
	run_on_server rdma link delete rxe1

	for name in "${forms[@]}"; do echo >"/run/stop.$name"; done
	kill -INT "${recorders[0]}"
	wait "${recorders[@]}"
	echo 0 | tee "$tracefs"/tracing_on "$instances"/*/tracing_on >/dev/null
	cat "$tracefs"/trace >/tmp/ftrace.txt
	for name in latency-format raw hex bin; do
		echo 1 >"$tracefs/options/$name"
		cat "$tracefs"/trace >"/tmp/$name.txt"
		echo 0 >"$tracefs/options/$name"
	done
	cat "$instances"/small/trace >/tmp/overwritten.txt
	dd if="$instances"/pipe/trace_pipe of=/tmp/trace_pipe.txt iflag=nonblock bs=64k || true
	(
		cd /tmp || exit
		trace-cmd extract -o top.dat
		trace-cmd extract -B lower -B upper -o instances.dat
		trace-cmd extract -B small -o overwritten.dat
		trace-cmd record -e rdma_cma --proc-map -o one-task.dat -F true
	)
	cp /tmp/*.{data,txt,dat} .
}

run_guest run_workload

is "the client saw 18 requests accepted" "$(grep -c CONNECT_RESPONSE client.log)" 18
is "and 7 rejected" "$(grep -c REJECTED client.log)" 7
ok "ftrace lost no event" grep -qE 'entries-written: ([0-9]+)/\1 ' ftrace.txt
done_testing
