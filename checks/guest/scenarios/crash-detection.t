#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A crash of rdmatrace in the guest fails the scenario, even if the workload ignores its exit status.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"

run_workload() {
	mkfifo /run/input
	rdmatrace events /run/input &
	# The open returns once rdmatrace has opened the other end.
	exec 3>/run/input
	kill -ABRT $!
	wait $! || true
}

out=$top/build/guest/$scenario
kernel=$("$top/checks/guest/kernel") || exit
write_job "$out" run_workload
assert_fails "boot reports the crash" "rdmatrace crashed in the guest" "$top/checks/guest/boot" "$kernel" "$out"
is "the job itself succeeded" "$(<"$out/job.status")" 0
done_testing
