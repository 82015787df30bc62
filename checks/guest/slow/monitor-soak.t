#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The monitor under SOAK connections and as many QPs, in 10 rounds. One in 100 of each fails.
# shellcheck source=../lib/monitor.sh
. "$(dirname "$0")/../lib/monitor.sh"

round_size=$((${SOAK:-100000} / 10))
max_size=$((4 << 20))
# shellcheck disable=SC2034 # for write_job
GUEST_VARS='round_size max_size'
export GUEST_LIMIT=$((600 + round_size))

# Print the monitor's own memory and its peak resident size, in KiB, and the history's bytes.
print_usage() {
	echo "$(awk '/^RssAnon:/ { anonymous = $2 } /^VmHWM:/ { peak = $2 } END { print anonymous, peak }' \
		"/proc/$monitor_pid/status")" \
		"$({ stat -c %s /tmp/history/* || true; } | awk '{ sum += $1 } END { print sum }')"
}

run_workload() {
	modprobe nolockdep
	setup_two_hosts
	start_monitor soak /tmp/history --max-size "$max_size" --prometheus /tmp/soak.prom
	run_on_server cmfault server 192.0.2.2 7000 --count 0 --do reject --every 100 --data 01 \
		--on 'LISTEN=touch /tmp/listening' >/dev/null &
	wait_until test -e /tmp/listening
	for round in {1..10}; do
		cmfault client 192.0.2.2 7000 --count "$round_size" --qpn $((round * round_size)) >/tmp/client.log
		grep -c REJECTED /tmp/client.log >>rejected.counts
		qpchurn "$round_size" 100 >>invalid.counts
		print_usage >>usage
	done
	stop_monitor soak
	cp -r /tmp/history /tmp/soak.prom .
}

sum_lines() {
	awk '{ sum += $1 } END { print sum }' "$1"
}

run_guest run_workload

sed 's/^/# KiB of own memory, peak KiB resident, bytes of history: /' usage
is "the workload had its failures" "$(sum_lines rejected.counts) $(sum_lines invalid.counts)" \
	"$((round_size / 10)) $((10 * (round_size / 100)))"
is "no event was lost" "$(sum_metric soak.prom monitor_gaps_total)" 0
for expected in application-refused:rejected qp-gid-invalid:invalid; do
	count=$(sum_lines "${expected#*:}.counts")
	is "the log and the counters have each ${expected%:*}" \
		"$(sum_logged soak "${expected%:*}") $(sum_metric soak.prom "findings_total.cause=\"${expected%:*}\"")" \
		"$count $count"
done
is "nothing else failed" "$(jq -r 'select(.severity == "failed").cause' soak.json | sort -u | xargs)" \
	"application-refused qp-gid-invalid"
is "memory stays under 32 MB, and the history within its limit" \
	"$(awk -v limit="$max_size" '$2 * 1024 >= 32e6 || $3 > limit' usage)" ""
is "memory grows by under 1 MiB in the second half" \
	"$(awk 'NR == 5 { middle = $1 } END { print $1 - middle < 1024 }' usage)" 1
ok "the first file was deleted" test ! -e history/rdmatrace-0000000001-*
is "the history opens, and has both causes" \
	"$(run_rdmatrace why --format json history 2>/dev/null | jq -r 'select(.severity == "failed").cause' | sort -u | xargs)" \
	"application-refused qp-gid-invalid"
done_testing
