#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The objects that the series affects build with W=1 in the configurations that the guest's kernel
# and compile.t leave out. Prints TAP; too slow for every change.
# shellcheck source=../compile.sh
. "$(dirname "$0")/../compile.sh"

require_command powerpc-linux-gnu-gcc gcc-powerpc-linux-gnu
tree=$cache/matrix/tree
fragments=("$work/config")
acquire_lock matrix

# Link errors that compiling alone misses: a 64-bit division, or a trace helper that was configured out.
list_undefined_symbols() {
	(cd "$objects" && nm "${targets[@]}") | awk -v pattern="$1" '
		$1 == "U" && $2 ~ pattern { required[$2] } NF == 3 { have[$3] }
		END { for (name in required) if (!(name in have)) print "undefined: " name }'
}

# check_configuration NAME SED-SCRIPT FORBIDDEN-SYMBOLS OBJECT-DIR: build with gate.config edited by SED-SCRIPT.
check_configuration() {
	local result

	objects=$4
	sed "$2" "$top/checks/series/gate.config" >"$work/config"
	result=$(get_result_path "$1" "$3" "${targets[@]}")
	if [[ ! -f $result ]]; then
		if ! (compile_staged -s W=1 "${targets[@]}" && list_undefined_symbols "$3") >"$work/log" 2>&1; then
			fail "$1" "$(tail -n 30 "$work/log")"
			return
		fi
		install -D -m 644 "$work/log" "$result"
	fi
	is "$1" "$(grep -E 'warning:|error:|undefined:' "$result")" ""
}

declare -a patches
load_series patches
stage_patches "${patches[@]}"
mapfile -t targets < <(list_affected_objects "${patches[@]}")
division='^__u?(div|mod)di3$'
rm -rf "$cache/matrix"

ARCH=powerpc CROSS_COMPILE=powerpc-linux-gnu- check_configuration "big-endian 32-bit PowerPC, modules, O=" \
	'/SMP/d' "$division" "$cache/matrix/obj/powerpc"
ARCH=i386 check_configuration "i386, built in, in the source tree" 's/=m$/=y/' "$division" "$tree"
[[ ! -d $tree ]] || run_kbuild -s mrproper
# Kbuild leaves this one out when there is no tracing.
mapfile -t targets < <(printf '%s\n' "${targets[@]}" | grep -v verbs_trace)
ARCH=i386 check_configuration "i386, tracing configured out" '/TRACE\|PERF/d' "trace|$division" "$cache/matrix/obj/untraced"
rm -rf "$cache/matrix"
done_testing
