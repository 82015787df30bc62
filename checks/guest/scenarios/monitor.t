#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The monitor from before the modules are loaded, through a storm, a CPU change, a step of the clock,
# a full disk and a driver restart, to kill -9; and why --live. Each phase fails on its own port.
# shellcheck source=../lib/monitor.sh
. "$(dirname "$0")/../lib/monitor.sh"

history=/tmp/disk/history
# shellcheck disable=SC2034 # for write_job
GUEST_VARS=history

# has_metric REGEX
has_metric() {
	grep -E "^rdmatrace_$1\$" /tmp/rdmatrace.prom
}

run_failures() {
	wait_until has_metric 'findings_total.cause="no-listener".*device="rxe1",port="1". 0'
	cp /tmp/rdmatrace.prom before.prom
	start_server 7004 --count 5
	run_client 7004 --count 5
	wait_for_jobs
	cp main.json healthy.json

	# The route's interface has no RDMA device. The ID outlives the wait for its finding.
	ip link add dummy9 up type dummy
	ip address add 198.51.100.1/24 dev dummy9
	cmfault client 198.51.100.2 7001 --on "ADDR_ERROR=until grep -q address-error main.json; do sleep 0.3; done" >/dev/null

	cause_failure main 7002
	for _ in 1 2 3; do cmfault client 192.0.2.2 7002 --count 10 >>rejected.log; done
	wait_until has_metric 'findings_total.cause="no-listener".*device="rxe1",port="1". 31'
	wait_until grep '"repeated":true' main.json
	cp /tmp/rdmatrace.prom after.prom
}

run_host_changes() {
	echo 0 >/sys/devices/system/cpu/cpu1/online
	wait_until grep 'on 1 CPUs' main.log
	echo 1 >/sys/devices/system/cpu/cpu1/online
	wait_until grep 'on 2 CPUs' main.log
	date -s '2030-01-01 00:00:00' >/dev/null
	wait_until has_metric 'monitor_last_update_time_seconds 18934.*'
	taskset -c 1 cmfault client 192.0.2.2 7011 >>rejected.log
	wait_until grep :7011 main.json
}

run_full_disk() {
	cat /dev/zero >/tmp/disk/filler 2>/dev/null || true
	start_server 7024 --count 10
	run_client_unsynchronized 7024 --count 10
	wait_for_jobs
	wait_until has_metric 'monitor_history_writable 0'
	cause_failure main 7012
	rm /tmp/disk/filler
	wait_until has_metric 'monitor_history_writable 1'
	cause_failure main 7013
}

restart_drivers() {
	rdma link delete rxe0
	run_on_server rdma link delete rxe1
	grep -oE '^(ib|iw|rdma)_\w+' /proc/modules | xargs rmmod
	grep -c '^ib_core ' /proc/modules >ib_core.count
	modprobe -a rdma_rxe rdma_ucm ib_umad
	rdma link add rxe0 type rxe netdev veth0
	run_on_server rdma link add rxe1 type rxe netdev veth1
	return 7
}

run_driver_restart() {
	export -f restart_drivers run_on_server
	run_logged pause rdmatrace monitor --directory "$history" --pause -- bash -c restart_drivers
	wait_until awk '/tracing;/ { count++ } END { exit count < 2 }' main.log
	cause_failure main 7014
}

run_live_report() {
	rdmatrace why --live --buffer 256 >live.out 2>live.log &
	wait_until grep tracing live.log
	cmfault client 192.0.2.2 7015 >>rejected.log
	wait_until grep :7015 live.out
	kill -INT $!
	run_logged live wait $!
}

run_overflow() {
	start_monitor overflow /tmp/overflow --buffer 4 --prometheus /tmp/rdmatrace.prom
	kill -STOP "$monitor_pid"
	cmfault client 192.0.2.2 7017 --count 10 >overflow-client.log
	kill -CONT "$monitor_pid"
	stop_monitor overflow
	cp /tmp/rdmatrace.prom overflow.prom
}

run_workload() {
	mkdir /tmp/disk
	mount -t tmpfs -o size=8M disk /tmp/disk
	start_monitor main "$history" --prometheus /tmp/rdmatrace.prom
	cp /tmp/rdmatrace.prom unloaded.prom
	run_logged second rdmatrace monitor --directory "$history"
	setup_two_hosts
	wait_until has_metric 'monitor_layer_visible.layer="cm". 1'
	run_failures
	run_host_changes
	run_full_disk
	run_driver_restart
	run_live_report
	wait_until grep :7015 main.json
	cp /tmp/rdmatrace.prom last.prom
	stop_monitor main KILL

	rdmatrace monitor --directory "$history" >/dev/full 2>text.log &
	monitor_pid=$!
	wait_until grep 'tracing;' text.log
	cmfault client 192.0.2.2 7016 >>rejected.log
	stop_monitor text
	start_monitor idle "$history"
	stop_monitor idle
	stat -c %a "$history" "$history"/* /tmp/rdmatrace.prom | sort -u >modes
	cp -r "$history" history
	run_overflow
	run_logged size rdmatrace monitor --directory /tmp/unused --max-size 5MB
	run_logged path rdmatrace monitor --directory /tmp/unused --prometheus /tmp/absent/file
}

run_guest run_workload

is "no layer is visible before the modules are loaded" "$(sum_metric unloaded.prom monitor_layer_visible)" 0
is "loaded modules become visible, and the absent SMB Direct does not" \
	"$(sed -n 's/^rdmatrace_monitor_layer_visible{layer="\(.*\)"}/\1/p' last.prom | xargs)" "cm 1 mad 1 smbdirect 0 qp 1"
assert_result second 2 'another monitor is writing'
is "healthy connections log no failure" "$(grep -c '"severity":"failed"' healthy.json)" 0
is "a failure is logged while its ID exists, and only once" "$(sum_logged main address-error)" 1
is "the log counts each reject of the storm" "$(sum_logged main no-listener :7002)" 31
like "the log has the date, device and port" "$(grep -m1 :7002 main.json)" \
	'"first_date":"20..-..-..T.*"device":"rxe1","port":1,"repeated":false'
is "each counter starts at 0" "$(sum_metric before.prom findings_total)" 0
assert_same_lines "no series appears with the first failure" "$(sed 's/ [0-9]*$//' after.prom)" \
	"$(sed 's/ [0-9]*$//' before.prom)"
is "no series is written twice" "$(sed 's/ [0-9]*$//' last.prom | sort | uniq -d)" ""
is "the counters outlast a pause" "$(sum_metric last.prom 'findings_total.cause="no-listener"')" 36
like "dates follow a step of the clock" "$(grep :7011 main.json)" '"first_date":"2030-01-01T'
like "a full disk is logged, and so is its end" "$(<main.log)" \
	'cannot write the history: No space left on device.*writing the history again'
like "a full disk is counted" "$(sum_metric last.prom monitor_history_errors_total)" '^[1-9]'
is "--pause lets ib_core unload, and exits as its command does" "$(<ib_core.count) $(<pause.status)" "0 7"
like "why --live prints a line, and then the report" "$(<live.status) $(<live.out)" \
	$'^1 2030-01-01T[^\n]* FAILED no-listener: 1 connection, 192.0.2.2:7015, on rxe1/1. [^\n]*\n\nFAILED no-listener: '
is "a log that cannot be written does not stop the monitor" "$(<text.status)" 0
is "a stopped monitor does not hold up a workload" "$(grep -c REJECTED overflow-client.log)" 10
like "the events that it then lost are counted" "$(sum_metric overflow.prom monitor_lost_events_total)" '^[1-9]'
assert_result size 2 "max-size is a size .* not '5MB'"
assert_result path 2 'cannot write /tmp/absent/file: No such file'
is "only root can read the history, and anyone the metrics" "$(xargs <modes)" "400 600 644 700"
is "the history has each failure but that on the full disk, also after kill -9" \
	"$(list_rejected_ports history)" "1 7002 7011 7013 7014 7015 7016"
like "the history's gaps are reported" "$(<"$scratch/errors")" 'partial'
for file in history/*; do
	like "$file opens alone" "$(list_rejected_ports "$file")" '^[013] '
done
is "the history names the task of each client's event" \
	"$(run_rdmatrace events -e ib_cm_connect --format json history 2>/dev/null |
		jq -r 'select(.text | test("role=active")).comm' | sort -u)" cmfault
is "the last file starts with the devices" "$(count_events rdmatrace_device "$file")" 2
assert_perf_reads "$file"
done_testing
