#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# rdmatrace record and --live on the patched kernel.
# shellcheck source=../lib/record.sh
. "$(dirname "$0")/../lib/record.sh"

CONNECTION_COUNT=250
GUEST_VARS=CONNECTION_COUNT

# "early" also keeps the tracepoints registered, which saves each later run seconds of closing them.
record_late_modules() {
	run_logged no-events rdmatrace record -o /tmp/no-events.data -- true
	grep -c ^ib_ /proc/modules >loaded-modules || true
	start_logged early record -o /tmp/early.data --buffer 1024
	modprobe -a rdma_ucm ib_umad
	wait_until grep 'added the ib_umad' early.log
	wait_until grep 'added the rdma_cma' early.log
	setup_two_hosts
	start_logged holder record -o /dev/null --buffer 1024
	run_rejected_client
	stop_logged early
}

record_with_errors() {
	cp "$top/build/rdmatrace" /run
	run_logged unprivileged setpriv --reuid 65534 /run/rdmatrace record -o /tmp/none -- true
	run_logged no-device rdmatrace record -o /tmp/none -d mlx5_9 -- true
	run_logged no-program rdmatrace record -o /tmp/none -- /no/such/program
	run_logged fd-limit prlimit --nofile=32:32 setpriv --bounding-set -sys_resource \
		rdmatrace record -o /tmp/none -- true
	[[ ! -e /tmp/none ]]

	echo precious >/tmp/device.data
	run_logged exists rdmatrace record -o /tmp/device.data -- true
	run_logged force-no-program rdmatrace record -f -o /tmp/device.data -- /no/such/program
	cp /tmp/device.data kept.txt
}

record_commands() {
	chmod 644 /tmp/device.data
	run_logged force rdmatrace record -f -o /tmp/device.data -d rxe0 -- cmfault client 192.0.2.2 7002
	stat -c %a /tmp/device.data >force.mode
	rdmatrace record -o - -- cmfault client 192.0.2.2 7002 2>piped-record.log |
		run_logged piped rdmatrace why - >/tmp/piped.out
	run_logged failed prlimit --nofile=32:32 rdmatrace record -o /tmp/failed.data -- /bin/sh -c 'exit 7' hunter2
	run_logged signal rdmatrace record -o /tmp/signal.data -- sh -c 'kill -KILL $$'
	run_logged duration rdmatrace record -o /tmp/duration.data --duration 0.5 -- sleep 1000
	# The program has one pid in the recorder's namespace, and another in the initial one.
	unshare --pid --fork --mount-proc rdmatrace record -o /tmp/contained.data -- \
		cmfault client 192.0.2.2 7002 >/dev/null 2>&1
	mount -o remount,gid=65534,mode=750 /sys/kernel/tracing
	run_logged capable setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +perfmon \
		--ambient-caps +perfmon /run/rdmatrace events --live --duration 0.3 --buffer 256
}

# set_cpu_online 0|1 COUNT: then wait until the recorder "cpu" has noticed COUNT changes.
set_cpu_online() {
	echo "$1" >/sys/devices/system/cpu/cpu1/online
	wait_until awk "/a CPU went/ { count++ } END { exit count < $2 }" cpu.log
}

# CPU 1 is first offline at the start. Then it goes offline and online while the recorder is stopped.
record_cpu_hotplug() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	start_logged cpu record -o /tmp/cpu.data --buffer 1024
	start_logged cpu-live events --live -e ib_cm_connect --buffer 1024
	set_cpu_online 1 1
	wait_until grep 'a CPU went' cpu-live.log
	taskset -c 1 cmfault client 192.0.2.2 7002
	stop_logged cpu-live
	kill -STOP "${pids[cpu]}"
	set_cpu_online 0 1
	set_cpu_online 1 1
	kill -CONT "${pids[cpu]}"
	set_cpu_online 1 2
	taskset -c 1 cmfault client 192.0.2.2 7002
	stop_logged cpu
}

record_late_device() {
	start_logged late-device record -o /tmp/late-device.data --buffer 1024
	modprobe siw
	ip link add dummy9 up type dummy
	rdma link add siw0 type siw netdev dummy9
	wait_until grep -a siw0 /tmp/late-device.data
	modprobe cifs
	wait_until grep 'added the cifs' late-device.log
	stop_logged late-device
}

record_storm() {
	mkdir /tmp/small
	mount -t tmpfs -o size=256k none /tmp/small
	mkfifo /run/full.stop
	start_logged storm record -o /tmp/storm.data
	start_logged live events --live -e 'ib_cm:*'
	start_logged mads mad --live --format json
	start_logged tiny record -o /tmp/tiny.data --buffer 16
	start_logged killed record -o /tmp/killed.data
	start_logged full record -o /tmp/small/full.data -- sh -c 'read -r _ </run/full.stop; echo survived'
	kill -STOP "${pids[tiny]}"

	run_on_server cmfault server 192.0.2.2 7001 --count "$CONNECTION_COUNT" >/tmp/server.log &
	wait_until grep LISTEN /tmp/server.log
	cmfault client 192.0.2.2 7001 --count "$CONNECTION_COUNT" --parallel 64 >/tmp/client.log
	wait $!
	# Events are printed while it runs, not when it ends.
	wait_until grep -q new_state=TIMEWAIT /tmp/live.out
	rdma link delete rxe0
	run_on_server rdma link delete rxe1

	wait_until grep 'No space left' full.log
	timeout 60 sh -c 'echo >/run/full.stop'
	run_logged full wait "${pids[full]}"
	kill -KILL "${pids[killed]}"
	kill -TERM "${pids[tiny]}"
	kill -CONT "${pids[tiny]}"
	stop_logged storm live mads tiny
}

run_workload() {
	record_late_modules
	record_with_errors
	record_commands
	record_cpu_hotplug
	start_held_connection
	rdmatrace record -o /tmp/snapshot.data --duration 0.1 2>snapshot.log
	kill "$(<held-client.pid)"
	wait_until grep DISCONNECTED held-server.log
	record_storm
	# With an InfiniBand or RoCE device only, the iWARP events are deferred.
	rdma link add rxe0 type rxe netdev veth0
	record_late_device
	stop_logged holder
	cp /tmp/*.{data,out} /tmp/{small/full.data,client.log} .
}

run_guest run_workload

assert_result no-events 2 'no RDMA events.*modprobe'
is "record loads no module" "$(<loaded-modules)" 0
assert_result unprivileged 2 'needs root'
assert_result no-device 2 "no RDMA device 'mlx5_9'"
assert_result no-program 2 'cannot run /no/such/program'
assert_result fd-limit 2 'need [0-9]+ open files, but the hard limit is 32 '
assert_result exists 2 'exists.*--force'
assert_result force-no-program 2 'cannot run'
is "an error leaves the old capture intact" "$(<kept.txt)" precious
assert_result capable 0 'tracing [0-9]+ events'
like "a capture can be piped into a report" "$(cat piped.status piped.out)" '^1.*FAILED.*7002'

assert_result early 0 'no events yet for IB CM, rdma_cm, MAD.*lost 0'
is "modules loaded before any device leave no gap" "$(count_events rdmatrace_gap early.data)" 0
is "their events explain a rejected connect" "$(list_causes early.data)" "1 no-listener"
is "the stock events of late modules are left out" "$(count_events 'ib_cma:*' early.data)" 0
is "the MADs of a late ib_core are tracked" \
	"$(run_rdmatrace mad --format json early.data | jq -r .attr | sort -u | xargs)" "REJ REQ"
is "devices that are added later are named" \
	"$(list_events rdmatrace_device early.data | get_field dev | sort -u | xargs)" "rxe0 rxe1"
assert_perf_reads early.data
assert_result late-device 3 'added the smbdirect events.*has a gap'
is "an iWARP device and a module that may be in use each leave a gap" \
	"$(list_events rdmatrace_gap late-device.data | get_field reason | uniq | xargs)" "IWARP_DEVICE MODULE"
assert_exit_status "why gives both reasons" 3 'module was loaded.*iWARP device was added' why late-device.data
perf script -f -i late-device.data >"$scratch/late-device.txt"
assert_exit_status "perf script's text keeps the gaps" 3 'module was loaded' why "$scratch/late-device.txt"

assert_result cpu 3 'has a gap'
is "each CPU hotplug leaves a gap" "$(count_events rdmatrace_gap cpu.data reason=CPU)" 2
is "record has the connects from the onlined CPU" \
	"$(run_rdmatrace events -e ib_cm_connect cpu.data 2>/dev/null | grep -c '\[001\].*role=active')" 2
assert_result cpu-live 3 'a CPU went offline or online during the capture'
is "--live has the connect from the onlined CPU" "$(grep -c '\[001\].*role=active' cpu-live.out)" 1

assert_result force 0 'no events yet for SMB Direct.*lost 0'
is "--force makes a 0644 file private" "$(<force.mode)" 600
is "-d keeps that device's reject" "$(count_events ib_cm_reject device.data dev=rxe0)" 1
is "-d drops the events of the other device" "$(count_events 'ib_*:*' device.data dev=rxe1)" 0
like "the command's task has its name" "$(run_rdmatrace events -e ib_cm_connect device.data)" $'\n *cmfault '
is "in a PID namespace, a task has its pid in that namespace" \
	"$(run_rdmatrace conn --format json contained.data | jq -r 'select(.role == "active") | "\(.comm) \(.pid)"')" \
	"cmfault $(run_rdmatrace events -e rdmatrace_command_start contained.data | get_field pid)"

assert_result failed 0 'exited with status 7'
like "the command's name, pid and exit status are stored" "$(list_events 'rdmatrace_command_*' failed.data | xargs)" \
	'^command=sh pid=[1-9][0-9]* command=sh exit_status=7 signal=0 interrupted=0$'
is "its arguments are not stored" "$(grep -ac hunter2 failed.data)" 0
is "a fatal signal is stored" "$(list_events rdmatrace_command_exit signal.data)" \
	"command=sh exit_status=0 signal=9 interrupted=0"
assert_result duration 0 '--duration is over: sending SIGTERM to sleep'
is "a command that outlasts --duration has not failed" "$(list_events rdmatrace_command_exit duration.data)" \
	"command=sleep exit_status=0 signal=0 interrupted=1"

assert_snapshot snapshot.data
assert_perf_reads snapshot.data
perf script -f -i snapshot.data >"$scratch/snapshot.txt"
assert_snapshot "$scratch/snapshot.txt"

assert_result storm 0 'lost 0'
is "the client made its connections" "$(grep -c CONNECT_RESPONSE client.log)" $CONNECTION_COUNT
is "record has each connection" "$(count_events ib_cm_accept storm.data role=active)" $CONNECTION_COUNT
is "record leaves out the stock CM events" "$(count_events 'ib_cma:*' storm.data)" 0
assert_perf_reads storm.data

assert_result live 0 'tracing [0-9]+ events'
is "--live lost nothing" "$(grep -c lost live.log)" 0
is "--live printed what record has" "$(sed '/^# date: /d; s/.*: ib_cm://' live.out | sort | hash_stdin)" \
	"$(run_rdmatrace events -e 'ib_cm:*' storm.data | sed '/^# date: /d; s/.*: ib_cm://' | sort | hash_stdin)"
assert_result mads 0 'tracing [0-9]+ events'
is "mad --live has a row for each CM message" "$(jq -r .attr mads.out | sort | uniq -c)" \
	"$(list_events ib_cm_send storm.data | get_field msg | sort | uniq -c)"

assert_result tiny 3 'lost [1-9].*larger --buffer'
assert_exit_status "a report gives the number of lost events" 3 'lost events: ([0-9]+)' events tiny.data
total=$(($(count_events '*' storm.data) - $(count_events 'rdmatrace:*' storm.data)))
surplus=$((BASH_REMATCH[1] + $(count_events '*' tiny.data) - $(count_events 'rdmatrace:*' tiny.data) - total))
# The kernel also counts the records of tasks that began and ended.
ok "kept and lost events add up to the total" test $surplus -ge 0 -a $surplus -lt $((total / 4))

assert_result full 2 'No space left on device'
is "a full disk does not end the command" "$(<full.out)" survived
assert_exit_status "the capture of the storm is complete" 0 '^$' events storm.data
for name in full killed; do
	ok "$name.data has the events before its end" test "$(count_events 'ib_cm:*' $name.data)" -gt 100
	assert_exit_status "$name.data is reported as truncated" 3 'its end is missing' events $name.data
	# The storm can give a warning, which is exit status 1.
	like "$name.data gives neither an all-clear nor a failure" "$(list_causes $name.data)" '^[13] $'
done
done_testing
