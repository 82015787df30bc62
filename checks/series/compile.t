#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# compile.t [POSTING...]: on top of only what its cover names, each patch of each posting builds,
# and adds no warning from W=1 or sparse.
# shellcheck source=compile.sh
. "$(dirname "$0")/compile.sh"

tree=$cache/gate/tree
objects=$cache/gate/obj/x86_64
fragments=("$top/checks/series/gate.config" "$work/x86_64.config")
echo CONFIG_64BIT=y >"$work/x86_64.config"
sparse=$("$top/checks/series/sparse") || exit
acquire_lock gate

# collect_warnings OBJECT...: write each one's warnings, without line numbers, in $work/warnings/.
collect_warnings() {
	local result

	(($#)) || return 0
	result=$(get_result_path "$@" "$(hash_stdin <"$sparse")")
	if [[ ! -f $result ]]; then
		if ! compile_staged W=1 C=1 CHECK="$sparse" "$@" >"$work/log" 2>&1; then
			tail -n 30 "$work/log"
			return 1
		fi
		install -D -m 644 "$work/log" "$result"
	fi
	awk -v dir="$work/warnings/" -v tree="$tree/" '
		$1 == "CC" { object = $NF; gsub("/", "_", object); file = dir object; printf "" >file }
		file && /[Ww]arning:|error:/ { gsub(tree, ""); gsub(/:[0-9]+/, ""); print >file }' "$result"
}

list_warnings() {
	find "$work/warnings" -type f -exec cat {} + | sort
}

# check_patches COUNT PATCH...: write "clean" or the new diagnostics for each patch after the first COUNT.
check_patches() {
	local count=$1 object before diagnostics
	local -a targets=() patches=("${@:2}")

	rm -rf "$work/warnings" "$work/results"
	mkdir "$work/warnings" "$work/results"
	stage_patches "${patches[@]}"
	list_affected_objects "${patches[@]:count}" >"$work/objects"
	stage_patches "${patches[@]:0:count}"
	while read -r object; do
		[[ ! -f $source/${object%.o}.c && ! -f $stage/files/${object%.o}.c ]] || targets+=("$object")
	done <"$work/objects"
	collect_warnings "${targets[@]}" >&2 || die "the base does not build"

	for (( ; count < ${#patches[@]}; count++)); do
		before=$(list_warnings)
		stage_patches "${patches[@]:0:count+1}"
		mapfile -t targets < <(list_affected_objects "${patches[count]}")
		diagnostics=$(collect_warnings "${targets[@]}" && list_warnings | comm -13 <(echo "$before") -)
		echo "${diagnostics:-clean}" >"$work/results/${patches[count]##*/}"
	done
}

get_patch_result() {
	cat "$work/results/${1##*/}"
}

# check_injected_code NAME CODE: make $work/NAME.patch, which adds CODE to a small file.
check_injected_code() {
	local file=drivers/infiniband/core/agent.c

	{ cat "$source/$file" && echo "$2"; } | diff -u --label "a/$file" --label "b/$file" "$source/$file" - >"$work/$1.patch"
	check_patches 0 "$work/$1.patch"
}

check_injected_code order 'u32 injected(__be32 id); u32 injected(__be32 id) { return id; }'
like "sparse reports an injected byte-order error" "$(get_patch_result order.patch)" "different base types"
check_injected_code unused 'void injected(void); void injected(void) { int unread; unread = 1; }'
like "W=1 reports an injected warning" "$(get_patch_result unused.patch)" "set but not used"

declare -a earlier own
# shellcheck disable=SC2046,SC2048 # names of postings are single words
for posting in ${*:-$(list_postings)}; do
	load_patches earlier $(list_prerequisites "$posting")
	load_patches own "$posting"
	check_patches ${#earlier[@]} "${earlier[@]}" "${own[@]}"
	for patch in "${own[@]}"; do
		is "${patch#"$top"/}" "$(get_patch_result "$patch")" clean
	done
done
done_testing
