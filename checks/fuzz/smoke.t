#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A short, seeded run of each fuzzer. `make fuzz` is the long one.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

for target in perf tracedat text archive decoder; do
	if "$top/checks/fuzz/run" $target $target -seed=1 -runs=8000 >log 2>&1; then
		ok "$target: no finding" test "$(sed -n 's|^stat::number_of_executed_units: ||p' log)" -ge 8000
	else
		fail "$target: no finding" "$(grep -v '^#[0-9]' log | tail -n 60)"
	fi
done
done_testing
