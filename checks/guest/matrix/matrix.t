#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The workloads of the CM and QP scenarios give the same causes on Debian's kernels as on the patched
# one. Leaves the table of docs/kernels.md in build/guest/matrix/table.md.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source=../../lib/general_causes.sh
. "$top/checks/lib/general_causes.sh"
export LC_ALL=C

here=$top/checks/guest/matrix
out=$top/build/guest/matrix
kernels=(5.10 6.1 6.12 7.3)

# One guest for each kernel and group. Several run at once, so the timeouts of one overlap the work of another.
declare -A groups=(
	[qp]="qp-transport qp-network qp-setup qp-healthy"
	[cm]="cm-no-listener cm-backlog cm-local-faults cm-nvme-reject cm-sidr cm-stale cm-unanswered
		cm-late-rtu cm-timeouts cm-other-causes"
)

# The fault of these cases does not occur on these kernels. docs/kernels.md has the reasons.
not_reproduced=$(printf '%s\n' {5.10,6.1,6.12}" "{gid,other}-namespace '5.10 access')

# Soft-RoCE neither raises an event nor counts an error in these, and why says that it traces no such error.
not_reported='^(6.1|6.12) access '

# These need no module BTF.
stable_cases=(gid-families gid-empty no-grh neighbor gateway wrong-qpn wrong-gid peer-killed rnr memlock
	memlock-total prot-none port-down no-route foreign-address address-in-use listen-in-use)

run_guests() {
	local kernel group

	for kernel in patched "${kernels[@]}"; do
		for group in "${!groups[@]}"; do
			echo "$kernel" "${out@Q}/$kernel-$group" "${groups[$group]//$'\n'/}"
		done
	done | xargs -L 1 -P "${GUESTS:-$(nproc)}" "$here/run"
}

# list_causes KERNEL: "KERNEL CASE EXIT-STATUS CAUSE..." for each case, without a slow guest's delays.
list_causes() {
	local group name start end status

	for group in "${!groups[@]}"; do
		while read -r name start end; do
			run_rdmatrace why --format json --since "$start" --until "$end" \
				"$out/$1-$group/rdmatrace.data" >"$scratch/findings" 2>/dev/null
			status=$?
			echo "$1 $name $status $(jq -r 'select(.severity | IN("failed", "warning")).cause' "$scratch/findings" |
				grep -vxE 'resent|slow-.*|still-waiting' | sort -u | xargs)"
		done <"$out/$1-$group/windows"
	done
}

# count_same_causes KERNEL FILE...: "SAME TOTAL" for the causes that those causes.def define. A cause
# is the same if it is so in every case.
count_same_causes() {
	grep -ohP '^CAUSE\(\w+, "\K[^"]+' "${@:2}" | awk -v kernel="$1" '
		NR == FNR { is_selected[$1]; next }
		$1 == kernel && $3 in is_selected && $4 != "wrong" { differs[$3] += $4 != "same" }
		END { for (cause in differs) { total++; same += !differs[cause] } print same + 0, total + 0 }' - results
}

[[ ${REUSE:-} ]] || ok "every workload ran on every kernel" run_guests
cd "$out" || exit
for kernel in patched "${kernels[@]}"; do list_causes "$kernel"; done >causes
awk -v general_causes="$general_causes" -v not_reproduced="$not_reproduced" -f "$here/compare.awk" causes |
	sort -k 3,3 -s >results
awk -v kernels="${kernels[*]}" -f "$here/table.awk" results >table.md

for kernel in "${kernels[@]}"; do
	assert_same_lines "$kernel: every case ran" "$(awk -v k="$kernel" '$1 == k { print $2 }' causes)" \
		"$(awk '$1 == "patched" { print $2 }' causes)"
	is "$kernel: no cause is wrong, and no failure gets an all-clear" \
		"$(grep -E "^$kernel .* (wrong|all-clear)$" results | grep -vE "$not_reported.*all-clear")" ""
done
for layers in qp cm+qp; do
	row="| **The same, of the ${layers@U} causes** |"
	files=("$top/perf-scripts/analysis/qp/causes.def")
	[[ $layers == qp ]] || files+=("$top/perf-scripts/analysis/cm/causes.def")
	for kernel in "${kernels[@]}"; do
		read -r same total < <(count_same_causes "$kernel" "${files[@]}")
		row+=" $same of $total |"
		[[ $kernel == 5.10 ]] ||
			ok "$kernel: $same of $total ${layers@U} causes are the same, at least 90%" \
				test $((total && same * 100 >= total * 90)) == 1
	done
	echo "${row/+/ and }" >>table.md
done
for name in "${stable_cases[@]}"; do
	is "5.10: $name has its own cause" "$(awk -v name="$name" '$1 == "5.10" && $2 == name { print $4 }' results | sort -u)" same
done
done_testing
