#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# With its event off, each post in the guest's modules is a no-op, and then the call of the driver.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"

kernel=$("$top/checks/guest/kernel") || exit

# check_call_sites MODULE [SED-SCRIPT]: the result for each post, after editing the disassembly.
check_call_sites() {
	local module

	module=$(find "$kernel" -name "$1.ko")
	awk -f "$top/checks/guest/lib/static-branch.awk" <(readelf -rW "$module") \
		<(objdump -dr --no-show-raw-insn "$module" | sed -E "${2:-}") | sort -u | paste -sd,
}

is "smbdirect: disabled events are no-ops" "$(check_call_sites smbdirect)" "post_recv ok,post_send ok"
is "ib_core: disabled events are no-ops" "$(check_call_sites ib_core)" "post_recv ok,post_send ok"
is "nvmet-rdma: disabled events are no-ops" "$(check_call_sites nvmet-rdma)" "post_recv ok,post_send ok,post_srq_recv ok"
like "a load in place of the no-op is detected" "$(check_call_sites smbdirect 's/xchg +%ax,%ax|nopl .*/mov (%rdi),%eax/')" \
	"is not a no-op"
like "argument set-up on the disabled path is detected" "$(check_call_sites smbdirect 's/\tjmp .*/\tnop/')" "runs the event's set-up"
done_testing
