#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The Coccinelle rules: on their samples, on the stock kernel, and on the series.
# shellcheck source=cocci.sh
. "$(dirname "$0")/cocci.sh"

samples=$top/coccinelle/samples
found=$(run_coccicheck "$samples" .)
while IFS=: read -r file line text; do
	words=${text#*report: }
	ok "$file:$line is reported" grep -qF -e "${words% \*/}" <(grep "^$file:$line: " <<<"$found")
done < <(cd "$samples" && grep -rn '/\* report: ' | sort)
is "no unmarked line of a sample is reported" "$(cut -d: -f1,2 <<<"$found" | sort -u)" \
	"$(cd "$samples" && grep -rn '/\* report: ' | cut -d: -f1,2 | sort)"

list_subsystem_files | copy_files "$source" "$work/stock"
is "stock: the DREP state and the MAD retry flag are the only findings" "$(run_coccicheck "$work/stock" | cut -d' ' -f2-5)" \
	"cm_send_drep_locked: icm_send_drep logs ib_cm_id.state
ib_mad_send_error: ib_mad_error_handler logs ib_mad_send_wr_private.retry"

# Undo bd9de1badac7, and give the helpers names that the rules cannot know.
sed -i -e '/^static int cm_send_rej_locked(.*,$/,/^}/{/trace_icm_send_rej(/{h;d};/ret = ib_post_send_mad/{x;G}}' \
	-e 's/cm_reset_to_idle/renamed_reset/g; s/cm_enter_timewait/renamed_timewait/g' "$work/stock/$core/cm.c"
like "stock: reverting the REJ fix is reported" "$(run_coccicheck "$work/stock" "$core/cm.c")" \
	"cm_send_rej_locked: icm_send_rej logs ib_cm_id.state after it was changed through (renamed_reset|renamed_timewait)"

make_patched_tree "$work/patched"
is "patched: there is no finding" "$(run_coccicheck "$work/patched")" passed
while read -r field event; do
	ok "patched: $field has its setter, so untraced_mutation applies" \
		grep -rq "trace_$event(" "$work/patched/$core" "$work/patched/fs"
done < <(awk '/^[a-z]/ && $2 != "-"' "$top/coccinelle/states")

printf '%s\n' fs/afs/{rxrpc.c,internal.h} include/trace/events/afs.h | copy_files "$source" "$work/afs"
cat >>"$work/afs/fs/afs/rxrpc.c" <<'C'

static void injected(struct afs_call *call)
{
	afs_set_call_complete(call, 0, 0);
	trace_afs_receive_data(call, call->iter, false, 0);
}
C
like "a late trace of a state outside RDMA is reported" "$(run_coccicheck "$work/afs" fs/afs)" \
	"injected: afs_receive_data logs afs_call.state after it was changed through afs_set_call_complete"

cp -r "$samples" "$work/module"
like "the rules run under the kernel's own make coccicheck" \
	"$(MAKEFLAGS='' make -s -C "$source" coccicheck COCCI="$top/coccinelle/tracepoints.cocci" MODE=report M="$work/module" 2>&1)" \
	"bad.c:31: write_in_another_file: .*through abort_connection.*bypass_setter: .*reads msg after it was freed"

assert_fails "coccicheck without KDIR fails" "name the kernel tree" make -C "$top" coccicheck KDIR=
assert_fails "coccicheck on a tree without the subsystems fails" "has no drivers/infiniband/core" make -C "$top" coccicheck KDIR="$samples"
mkdir "$work/project"
cp -r "$top"/{coccinelle,scripts} "$work/project"
echo 'untraced_mutation some_function a.b -' >>"$work/project/coccinelle/exceptions"
assert_fails "an exception without a reason is an error" "exceptions:[0-9]+: this line" "$work/project/coccinelle/coccicheck" "$samples" .
done_testing
