# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# For tests that compile the objects which patches affect, in a scratch tree of their own.

# shellcheck source=../lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"
# shellcheck source=../lib/kbuild.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/kbuild.sh"
# shellcheck source=../../scripts/lib/series.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/series.sh"

source=$("$top/scripts/kernel-source") || exit
id=$(get_source_id)
work=$scratch
stage=$work/stage
series=$work/series

# stage_patches PATCH...
stage_patches() {
	rm -rf "$stage"
	mkdir "$stage"
	: >"$series"
	(($# == 0)) || realpath --relative-to="$top/patches" "$@" >"$series"
	stage_series
}

# list_affected_objects PATCH...: the C files that they touch, and those that expand a trace header which
# they touch. Call it with the patches staged.
list_affected_objects() {
	local file dir

	for file in $(list_touched_files "$@" | grep -E '^(drivers|fs|include)/'); do
		case $file in
		*.c) echo "$file" ;;
		include/trace/events/*.h) dir=drivers/infiniband/core ;;&
		drivers/*.h | fs/*.h) dir=${file%/*} ;;&
		*trace*.h)
			grep -lsE "^#include [<\"](trace/events/)?${file##*/}" {"$source","$stage/files"}/"${dir:-.}"/*.c |
				xargs -rd '\n' grep -l CREATE_TRACE_POINTS | sed "s,.*/,$dir/,"
			;;
		esac
	done | sed 's/\.c$/.o/' | sort -u
}

# get_result_path WORD...: the cache path for the result of a build of the staged files.
get_result_path() {
	echo "$cache/gate/results/$({
		echo "$id $*" && gcc --version && cat "${fragments[@]}"
		cd "$stage/files" && find . -type f -exec sha256sum {} + | sort
	} | hash_stdin)"
}

# compile_staged KBUILD-ARGUMENT...: build in the staged state; objects among the arguments are built afresh.
compile_staged() {
	local argument

	[[ -f $tree.id && $(<"$tree.id") == "$id" ]] || { mkdir -p "${tree%/*}" && copy_source; } || return
	update_tree
	configure_kernel
	for argument; do
		[[ $argument != *.o ]] || rm -f "$objects/$argument"
	done
	run_kbuild --output-sync=target "$@"
}
