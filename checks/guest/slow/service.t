#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The installed unit under a real systemd, on Debian's own kernel, which has cgroups and seccomp and
# needs probes. Prometheus scrapes node_exporter on the guest's loopback, and evaluates the alert rules.
# shellcheck source=../lib/record.sh
. "$(dirname "$0")/../lib/record.sh"
# shellcheck source=../../lib/prometheus.sh
. "$top/checks/lib/prometheus.sh"

prometheus=$(fetch_program prometheus prometheus) || exit
node_exporter=$(fetch_program prometheus-node-exporter prometheus-node-exporter) || exit
prefix=/run/prefix
staged=$top/build/service
export WAIT_LIMIT=900
GUEST_VARS="prometheus node_exporter prefix staged WAIT_LIMIT"

# systemd is the first process of a PID namespace, and knows no unit but ours and empty targets.
start_systemd() {
	local target

	cp -r "$staged$prefix" "$prefix"
	mount -t tmpfs var /var
	mkdir -p /var/tmp /run/units/rdmatrace.service.d
	for target in sysinit basic; do printf '[Unit]\nDefaultDependencies=no\n' >/run/units/$target.target; done
	printf '[Service]\nStandardOutput=append:/run/monitor.out\nStandardError=append:/run/monitor.log\n' \
		>/run/units/rdmatrace.service.d/log.conf
	container=test SYSTEMD_UNIT_PATH=/run/units:$prefix/lib/systemd/system SYSTEMD_GENERATOR_PATH=/run/units/none \
		unshare --pid --fork --mount-proc /lib/systemd/systemd --unit=rdmatrace.service --log-target=kmsg &
	wait_until grep 'tracing;' /run/monitor.log
}

start_prometheus() {
	mkdir /run/textfiles
	ln -s /run/rdmatrace/rdmatrace.prom /run/textfiles
	setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/3 3<"$node_exporter" --web.listen-address=127.0.0.1:9100 \
		--collector.disable-defaults --collector.textfile --collector.textfile.directory=/run/textfiles 2>/run/exporter.log &
	cat >/run/prometheus.yml <<-CONFIG
		global: { scrape_interval: 5s, evaluation_interval: 5s }
		rule_files: [$prefix/share/rdmatrace/alerts.yml]
		scrape_configs: [{ job_name: node, static_configs: [{ targets: ["127.0.0.1:9100"] }] }]
	CONFIG
	"$prometheus" --config.file=/run/prometheus.yml --storage.tsdb.path=/run/tsdb \
		--web.listen-address=127.0.0.1:9090 2>/run/prometheus.log &
}

run_query() {
	busybox wget -qO- --post-data "query=$1" http://127.0.0.1:9090/api/v1/query
}

has_result() {
	[[ $(run_query "$1") == *'"metric"'* ]]
}

count_evaluations() {
	busybox wget -qO- http://127.0.0.1:9090/metrics | sed -n 's/^prometheus_rule_group_iterations_total{.*} //p'
}

# Wait until the rules have been evaluated on metrics that are newer than this call.
wait_for_evaluation() {
	local count

	wait_until has_result "rdmatrace_monitor_last_update_time_seconds>$((EPOCHSECONDS + 3))"
	count=$(count_evaluations)
	# shellcheck disable=SC2016 # evaluated on each try
	wait_until eval '(($(count_evaluations) > count + 2))'
}

run_workload() {
	local pid

	trap 'cp /run/*.{log,out} . || true' EXIT
	setup_two_hosts
	start_held_connection
	start_systemd
	pid=$(pgrep -x rdmatrace)
	cp "/proc/$pid/status" monitor.status
	cat /sys/kernel/tracing/dynamic_events >probes.running
	start_prometheus
	wait_until has_result rdmatrace_findings_total

	since=$EPOCHSECONDS
	run_on_server cmfault server 192.0.2.2 7001 --count 20 >server.log &
	wait_until grep LISTEN server.log
	cmfault client 192.0.2.2 7001 --count 20 >client.log
	wait_for_evaluation
	run_query 'count_over_time(ALERTS{alertstate="firing"}[1h])' >healthy.json
	cp /run/monitor.out healthy.findings

	run_rejected_client
	wait_until has_result 'ALERTS{alertname="RdmaFailure"}'
	run_query 'ALERTS{alertname="RdmaFailure"}' >failed.json
	run_logged why "$prefix/bin/rdmatrace" why --since "@$since" /var/lib/rdmatrace >why.txt

	stat -c %a /var/lib/rdmatrace >mode
	# shellcheck disable=SC2016 # for the inner shell
	nsenter -t "$pid" -m sh -c 'for file in /proc/sys/kernel/panic /sys/module/printk/parameters/time /run/other /var/other; do
		echo 0 >$file && echo $file; done' >writable 2>/dev/null || true
	kill -KILL "$pid"
	# shellcheck disable=SC2016 # evaluated on each try
	wait_until eval '(($(grep -c "tracing;" /run/monitor.log) == 2))'
	pid=$(pgrep -x rdmatrace)
	kill "$pid"
	wait_until test ! -e "/proc/$pid"
	cat /sys/kernel/tracing/dynamic_events >probes.stopped
	cp -r /var/lib/rdmatrace history
}

if [[ -z ${REUSE:-} ]]; then
	rm -rf "$staged"
	ok "install" env "DESTDIR=$staged" PREFIX=$prefix "$top/scripts/install" install
fi
kernel=$("$top/checks/guest/debian-kernel" 7.3) || exit
GUEST_LIMIT=3000 GUEST_MEMORY=2G run_guest run_workload "$kernel"

like "the monitor has only the unit's capabilities, and a seccomp filter" "$(xargs <monitor.status)" \
	'CapBnd: 0000004000284000 .*NoNewPrivs: 1 Seccomp: 2 '
is "it cannot write to sysctls, sysfs or other directories" "$(<writable)" ""
is "only root can read the history" "$(<mode)" 700
like "it defines its probes" "$(<probes.running)" rdmatrace
is "it removes them when it stops" "$(<probes.stopped)" ""
is "nothing that it does is refused" "$(grep -iE 'cannot|denied|not permitted|read-only' monitor.log)" ""
like "RDMA netlink gives it the existing connection" "$(list_events rdmatrace_cm_id history)" 192.0.2.2:7003

is "the healthy load ran" "$(grep -c event=CONNECT_RESPONSE client.log)" 20
# A slow guest resends messages, which is a true warning.
expected_alerts=$(grep -qE ' (WARNING|UNKNOWN) ' healthy.findings && echo RdmaWarning)
like "no alert fires under healthy load" \
	"$(jq -r '.status, ([.data.result[].metric.alertname] | unique[])' healthy.json | xargs)" "^success( ${expected_alerts:-none})?\$"
is "RdmaFailure fires for the injected failure" \
	"$(jq -r '.data.result[].metric | "\(.alertstate) \(.severity) \(.cause)"' failed.json)" "firing critical no-listener"
like "why explains it from the history that is being written" "$(cat why.status why.txt)" '^1.FAILED no-listener: 1 connection, 192.0.2.2:7002'
like "systemd restarts a killed monitor, and why reports the gap" "$(run_rdmatrace why history 2>&1 | xargs -d '\n')" \
	'no-listener.* is not covered from .*restarted'
done_testing
