#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The literal `perf trace -e 'ib_cm:*'`, before and after the documented step, in perf 6.1 and 7.3.
# Also saves every event format, for checks/reports/plugin.t.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"

old_perf=$("$top/checks/lib/fetch-perf" 6.1) || exit
new_perf=$("$top/checks/lib/fetch-perf" 7.3) || exit
# shellcheck disable=SC2034 # for write_job
GUEST_VARS='old_perf new_perf'

# trace_reject PERF NAME. The command starts once perf has enabled the events.
trace_reject() {
	"$1" trace -e 'ib_cm:*' -a -- cmfault client 192.0.2.2 7001 >"$2.log" 2>"$2.trace"
}

run_workload() {
	setup_two_hosts
	modprobe -a cifs smbdirect
	trace_reject "$old_perf" before
	"$top/tep-plugins/perf-trace" enable "$top/build/plugin_rdma.so"
	trace_reject "$old_perf" 6.1
	trace_reject "$new_perf" 7.3

	mkdir formats
	(cd /sys/kernel/tracing/events && cp --parents --no-preserve=mode -t "$OLDPWD/formats" ib_*/*/format \
		rdma_cma/*/format smbdirect/*/format cifs/smb3_smbd_*/format)
}
run_guest run_workload

like "before enable-perf-trace, perf trace prints numbers" "$(<before.trace)" 'ib_cm_state\([^)]*new_state: 2'
for version in 6.1 7.3; do
	lines=$(<$version.trace)
	like "perf $version: the client was refused" "$(<$version.log)" 'event=REJECTED status=8 '
	like "perf $version: states have names" "$lines" \
		'ib_cm:ib_cm_state\(dev=rxe0 local_id=[0-9]+ remote_id=0 old_state=IDLE new_state=REQ_SENT\)'
	like "perf $version: the request has its port and addresses" "$lines" \
		'role=active msg=REQ service_id=tcp:7001 [^)]*local_gid=192.0.2.1 remote_gid=192.0.2.2\)'
	like "perf $version: the server's reject is annotated" "$lines" \
		'ib_cm_reject\(dev=rxe1 [^[]*\[refused by the kernel here: nothing listens on that'
	like "perf $version: the client's reject is annotated" "$lines" \
		'ib_cm_reject\(dev=rxe0 [^[]*\[refused by the peer: nothing listens on that'
done
done_testing
