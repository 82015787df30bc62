#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The reports, reached through perf script.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

export PERF_EXEC_PATH=$scratch/perf-core
mkdir -p "$PERF_EXEC_PATH/scripts/python"
cp -r "$top/perf-scripts/bin" "$PERF_EXEC_PATH/scripts/python"
cp "$guest/smb-no-server/perf.data" perf.data
cp "$guest/mad-good/perf.data" "other capture"

for report in why conn qp mad smbd; do
	like "perf lists rdma-$report" "$(perf script -l)" "rdma-$report \[options\] +[a-z]+ "
done
for report in why conn smbd; do
	is "rdma-$report reads perf.data" "$(perf script report rdma-$report)" "$(rdmatrace $report perf.data)"
done
like "rdma-qp lists the QPs of a capture" \
	"$(perf script report rdma-qp -i "$guest/qp-healthy/case-healthy-pingpong.data")" 'ibv_rc_pingpong .* RC .* closed'
like "rdma-mad takes -i and the command's options" \
	"$(perf script report rdma-mad --class SubnAdm -i "other capture" --format csv | sed -n 2p)" ',SubnAdm,'
perf script report rdma-why >/dev/null
is "the exit status comes through" $? 1
done_testing
