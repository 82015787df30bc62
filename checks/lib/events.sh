# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The events that the series adds or fixes, and the scenarios whose captures hold them.

# shellcheck source=../../scripts/lib/series.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/series.sh"

# Only an Omni-Path adapter fires these.
requires_hardware() {
	[[ $1 == ib_mad:ib_mad_handle_*opa_smi ]]
}

# list_defined_events TREE: SYSTEM:EVENT for each event in the trace headers under TREE.
list_defined_events() {
	local header

	grep -rl --include='*.h' '^#define TRACE_SYSTEM ' "$1" | while read -r header; do
		"$top/coccinelle/lib/events.py" "$header" |
			sed "s/^/$(awk '$2 == "TRACE_SYSTEM" && $1 == "#define" { print $3 }' "$header"):/"
	done | sort -u
}

# Lines of "SYSTEM:EVENT new|fixed". A stock event is fixed if a patch changes a line that names it.
# The fixes for cm_qp_create and the MAD events, except those on agents, are inside their definitions.
list_series_events() (
	local source work event
	local -a patches

	source=$("$top/scripts/kernel-source") || exit
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	load_series patches
	make_patched_copy "$source" "$work/patched" drivers/infiniband/core/{cm,cma}_trace.h || exit
	(cd "$work/patched" && find . -name '*.h') | copy_files "$source" "$work/stock"
	list_defined_events "$work/stock" >"$work/stock.events"
	sed -n '/^diff/,/^From /{/^+/p}' "${patches[@]}" >"$work/added"

	for event in $(list_defined_events "$work/patched"); do
		if ! grep -qxF "$event" "$work/stock.events"; then
			echo "$event new"
		elif [[ $event =~ ^(ib_u?mad:|rdma_cma:cm_qp_create) && $event != ib_mad:*_agent ]] ||
			grep -qF "trace_${event#*:}(" "$work/added"; then
			echo "$event fixed"
		fi
	done
)

# Lines of "EVENT SCENARIO COUNT" for the captures of the patched kernel.
list_captured_events() {
	local trace name

	for trace in "$top"/build/guest/{cm,mad,qp,smb,verbs}-*/trace.txt; do
		name=$(basename "${trace%/*}")
		[[ -f $trace && $name != *stock* ]] || continue
		grep -aoE '\.[0-9]{6}: \w+:' "$trace" |
			awk -F ': ?' -v name="$name" '{ count[$2]++ } END { for (e in count) print e, name, count[e] }'
	done
}
