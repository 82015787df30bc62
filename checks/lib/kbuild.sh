# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Keep a scratch tree at a chosen series, and run kbuild on it. The caller sets:
#   source     the unpatched tree, only read     series     the series file
#   tree       the scratch tree                  objects    its object tree, in obj/ beside it
#   stage      an empty temporary directory         fragments  the configuration files
#   id         the output of get_source_id

get_source_id() {
	if [[ ${KDIR:-} ]]; then
		find "$source" -name .git -prune -o ! -type d -printf '%p %s %T@\n' | sort
	else
		head -n 5 "$source/Makefile"
	fi | hash_stdin
}

# Write to $stage/files the patched text of just the files that the series touches.
stage_series() {
	local patch file

	mkdir "$stage/files"
	list_series_patches "$series" >"$stage/series"
	while read -r patch; do
		[[ -f $top/patches/$patch ]] || die "the series names patches/$patch, which is missing"
		sed -n 's|^+++ b/\([^\t]*\).*|\1|p; s|^--- a/\([^\t]*\).*|\1|p' "$top/patches/$patch"
	done <"$stage/series" | sort -u >"$stage/touched"
	while read -r file; do
		[[ ! -e $source/$file ]] || (cd "$source" && cp --parents "$file" "$stage/files")
	done <"$stage/touched"
	while read -r patch; do
		patch -d "$stage/files" -p1 -s -f --fuzz=0 --no-backup-if-mismatch <"$top/patches/$patch" >&2 ||
			die "patches/$patch does not apply to $source"
	done <"$stage/series"
	# No object depends on these.
	rm -rf "$stage"/files/{Documentation,MAINTAINERS,samples}
	sed -i -E '/^(Documentation|MAINTAINERS|samples)/d' "$stage/touched"
}

copy_source() {
	rm -rf "$tree" "$tree.id" "${tree%/*}/obj"
	if [[ ${KDIR:-} ]]; then
		rsync -a --exclude=/.git "$source/" "$tree" && make -C "$tree" mrproper
	else
		cp -al "$source" "$tree"
	fi && : >"$tree.touched" && echo "$id" >"$tree.id"
}

# Bring the scratch tree to the staged state. A file that stays the same keeps its time stamp.
# One that changes is replaced, not rewritten, since it may be a hard link into the source.
update_tree() {
	local file staged_file

	sort -u -o "$tree.touched" "$tree.touched" "$stage/touched"
	while read -r file; do
		staged_file=$source/$file
		grep -qxF "$file" "$stage/touched" && staged_file=$stage/files/$file
		cmp -s "$staged_file" "$tree/$file" && continue
		rm -f "$tree/$file"
		[[ ! -e $staged_file ]] || install -D -m 644 "$staged_file" "$tree/$file"
	done <"$tree.touched"
	cp "$stage/touched" "$tree.touched"
}

run_kbuild() {
	CCACHE_DIR=$cache/ccache CCACHE_DEPEND=1 MAKEFLAGS='' \
		KBUILD_BUILD_TIMESTAMP='Thu Jan  1 00:00:00 UTC 1970' KBUILD_BUILD_VERSION=1 \
		KBUILD_BUILD_USER=rdmatrace KBUILD_BUILD_HOST=guest \
		make -C "$tree" -j$(($(nproc) + 1)) O="$objects" CC="ccache ${CROSS_COMPILE:-}gcc" "$@"
}

configure_kernel() {
	local dropped

	mkdir -p "$objects"
	grep -h ^CONFIG "${fragments[@]}" >"$stage/requested.config"
	# Which options exist depends on the compiler.
	"${CROSS_COMPILE:-}gcc" --version | cat - "$stage/requested.config" >"$stage/configured"
	cmp -s "$stage/configured" "$objects/configured" && return
	run_kbuild -s KCONFIG_ALLCONFIG="$stage/requested.config" allnoconfig >&2
	dropped=$(grep -vxFf "$objects/.config" "$stage/requested.config") && die "Kconfig dropped: $dropped"
	cp "$stage/configured" "$objects"
}
