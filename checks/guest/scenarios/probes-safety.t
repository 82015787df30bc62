#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Probes on a production host: their removal, other tracers, missed hits, and kernels that forbid them.
# shellcheck source=../lib/stock.sh
. "$(dirname "$0")/../lib/stock.sh"
# shellcheck source=../lib/record.sh
. "$top/checks/guest/lib/record.sh"

# save_probes NAME
save_probes() {
	cat /sys/kernel/tracing/kprobe_events >"$1.probes"
}

# record_reject NAME
record_reject() {
	run_logged "$1" rdmatrace record -o "/tmp/$1.data" --buffer 256 -- cmfault client 192.0.2.2 7002 >/dev/null
}

run_concurrent_recorders() {
	start_logged killed record -o /tmp/killed.data --buffer 256
	kill -KILL "${pids[killed]}"
	wait "${pids[killed]}" || true
	save_probes killed

	start_logged outer record -o /tmp/outer.data --buffer 256
	save_probes outer
	record_reject inner
	save_probes inner
	run_rejected_client
}

# A hit is missed only inside another probe's handler, so raise the kernel's count in a copy of its file.
run_missed_hits() {
	local profile=/sys/kernel/tracing/kprobe_profile

	awk '{ print "  " $1, $2, $1 ~ /^probe_cm_listen_/ ? 3 : $1 ~ /^probe_cm_listen$/ ? 100 : $3 }' $profile >/tmp/profile
	mount --bind /tmp/profile $profile
	stop_logged outer
	umount $profile
	save_probes stopped
}

run_without_kprobes() {
	echo 0 >/sys/kernel/debug/kprobes/enabled
	record_reject disabled
	run_logged add-disabled rdmatrace probe add
	echo 1 >/sys/kernel/debug/kprobes/enabled

	mount -o remount,bind,ro /sys/kernel/tracing
	record_reject read-only
	mount -o remount,bind,rw /sys/kernel/tracing
}

run_workload() {
	local event=/sys/kernel/tracing/events/ib_cm/probe_cm_recv

	setup_one_host
	lsmod | cut -d' ' -f1 >modules.before
	echo 'p:ib_cm/foreign ib_send_cm_req' >>/sys/kernel/tracing/kprobe_events
	rdmatrace probe add
	save_probes added
	run_concurrent_recorders
	run_missed_hits
	run_logged unwritable rdmatrace record -o /nonexistent/file -- true
	save_probes unwritable

	echo 1 >$event/enable
	run_logged busy rdmatrace probe remove
	echo 0 >$event/enable
	rdmatrace probe remove
	save_probes removed
	run_without_kprobes

	mount -t securityfs none /sys/kernel/security
	echo integrity >/sys/kernel/security/lockdown
	record_reject integrity
	lsmod | cut -d' ' -f1 >modules.after
	cp /tmp/*.data .
}

kernel=$("$top/checks/guest/debian-kernel" 6.12) || exit
run_guest run_workload "$kernel"

# list_recorders NAME: the suffix of each recorder that has probes.
list_recorders() {
	grep -oP ':rdmatrace_recorder/\w+_\K\w{8} ' "$1.probes" | sort -u | xargs
}

like "a killed recorder leaves its probes" "$(list_recorders killed)" '^\w+$'
like "the next recorder has probes of its own" "$(list_recorders outer)" '^\w+$'
ok "it removed those of the killed one" test "$(list_recorders outer)" != "$(list_recorders killed)"
is "a second recorder leaves the probes of the first" "$(<inner.probes)" "$(<outer.probes)"
is "the second records one REQ and one REJ" "$(count_events probe_cm_recv inner.data)" 2
is "the first records those, and two more after the second has ended" "$(count_events probe_cm_recv outer.data)" 4
is "a recorder leaves the probes of \`probe add\` and of others" "$(<stopped.probes)" "$(<added.probes)"
assert_result unwritable 2 'cannot write'
is "a recorder that fails removes its probes" "$(<unwritable.probes)" "$(<added.probes)"

assert_result outer 3 'lost 3.*missed 3 probe hits'
assert_exit_status "why counts missed hits as lost events" 1 'lost events: 3 .*missed hits of a probe' why outer.data

assert_result busy 2 'cannot remove 1 probes: they are in use'
is "probe remove leaves another's probe in its group" "$(<removed.probes)" 'p:ib_cm/foreign ib_send_cm_req'

assert_result disabled 0 'kprobes are disabled .* so probes do not show .*reject data'
assert_result add-disabled 2 'kprobes are disabled'
assert_result read-only 0 'needs write access to tracefs, so probes do not show'
for name in disabled read-only; do
	is "$name: the stock events explain the reject" "$(list_causes $name.data)" "1 no-listener"
done
like "why names the cause too" "$(run_rdmatrace why disabled.data | tr -s ' \n' ' ')" 'kprobes are disabled'
is "probes work under lockdown=integrity" "$(count_events probe_cm_recv integrity.data)" 2
is "no module was loaded" "$(<modules.after)" "$(<modules.before)"
done_testing
