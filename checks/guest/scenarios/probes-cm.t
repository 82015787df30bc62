#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The CM probes on Debian's kernels, by default on one without module BTF. KERNELS names others.
# shellcheck source=../lib/probes.sh
. "$(dirname "$0")/../lib/probes.sh"

# shellcheck disable=SC2086 # a list of versions
run_probe_scenario ${KERNELS:-5.10}
