# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The series as postings, and partial copies of a kernel tree to apply it to.

# shellcheck source=common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Only some shells expand the tilde in `make KDIR=~/linux`.
[[ ${KDIR:-} != \~/* ]] || KDIR=$HOME/${KDIR#\~/}

list_postings() {
	list_series_patches "$top/series" | cut -d/ -f1 | uniq
}

# list_patches POSTING...: the paths of their patches, in order.
list_patches() {
	local posting patch

	for posting; do
		for patch in $(list_series_patches "$top/series"); do
			[[ $patch != "$posting"/* ]] || echo "$top/patches/$patch"
		done
	done
}

# load_patches ARRAY POSTING...: list_patches, into an array.
load_patches() {
	local patch
	local -n list=$1

	mapfile -t list < <(list_patches "${@:2}")
	for patch in "${list[@]}"; do
		[[ -f $patch ]] || die "the series names ${patch#"$top"/}, which is missing"
	done
}

# load_series ARRAY: the paths of all patches.
load_series() {
	local -a all

	mapfile -t all < <(list_postings)
	((${#all[@]})) || die "the series is empty"
	load_patches "$1" "${all[@]}"
}

check_posting() {
	grep -qxF -e "$1" <(list_postings) || die "no posting is called '$1'; the series has: $(list_postings | xargs)"
	[[ -f $top/patches/$1/cover ]] || die "patches/$1/cover is missing"
}

read_cover() {
	sed '1s/^\xef\xbb\xbf//; s/\r$//' "$top/patches/$1/cover"
}

# get_cover_field POSTING NAME
get_cover_field() {
	read_cover "$1" | sed -n "s/^$2: *//p"
}

# The newest "Changes in vN:" list gives a posting its version.
get_revision() {
	{ echo 1 && read_cover "$1" | sed -n 's/^Changes in v\([0-9]*\):.*/\1/p'; } | sort -n | tail -n 1
}

# list_prerequisites POSTING: its transitive dependencies, in series order.
list_prerequisites() {
	local posting needed=" $1 "

	for posting in $(list_postings | tac); do
		[[ $needed != *" $posting "* ]] || needed+="$(get_cover_field "$posting" Depends-on | xargs) "
	done
	for posting in $(list_postings); do
		[[ $posting != "$1" ]] || break
		[[ $needed != *" $posting "* ]] || echo "$posting"
	done
}

get_subject() {
	git mailinfo -b /dev/null /dev/null <"$1" | sed -n 's/^Subject: //p'
}

# list_added_files PATCH...
list_added_files() {
	sed -n '/^--- \/dev\/null/{n;s,^+++ b/,,p}' "$@"
}

# list_touched_files PATCH...
list_touched_files() {
	sed -nE 's/\r$//; s,^(--- a|\+\+\+ b)/([^\t]*).*,\2,p' "$@" /dev/null | sort -u
}

# has_notes PATCH: it has text between "---" and the diffstat, which git am discards.
has_notes() {
	sed -n '/^---$/,/^\(diff\|--- \)/p' "$1" | grep -qE '^[^- d]|^- |^d[^i]'
}

# copy_files TREE DIR: copy into DIR those of the files named on standard input that TREE has.
copy_files() {
	local file
	local -a present=()

	mkdir -p "$2"
	while read -r file; do
		[[ ! -e $1/$file ]] || present+=("$file")
	done
	((${#present[@]} == 0)) || env -C "$1" cp -p --parents -t "$(readlink -f "$2")" "${present[@]}"
}

# apply_patches DIR PATCH...: with no fuzz. Logs the first patch that fails.
apply_patches() {
	local patch

	for patch in "${@:2}"; do
		patch -d "$1" -p1 -s -f --fuzz=0 --no-backup-if-mismatch -r - <"$patch" >&2 && continue
		log_message "${patch#"$top"/} does not apply"
		return 1
	done
}

# make_patched_copy TREE DIR [FILE...]: TREE's FILEs and the files that the series touches, patched.
make_patched_copy() {
	local -a patches

	load_series patches
	{ list_touched_files "${patches[@]}" && printf '%s\n' "${@:3}"; } | grep . | sort -u | copy_files "$1" "$2"
	apply_patches "$2" "${patches[@]}"
}

# make_scratch_clone TREE DIR: a git repository on branch "base", with a sparse checkout of the
# files that the series touches. It shares TREE's history if any, or else starts with a placeholder commit.
make_scratch_clone() {
	local -a patches files

	require_command git git
	if ! git config user.name >/dev/null || ! git config user.email >/dev/null; then
		die "git has no identity; set user.name and user.email with git config --global"
	fi
	load_series patches
	mapfile -t files < <(list_touched_files "${patches[@]}")
	files+=(Kconfig MAINTAINERS .mailmap .get_maintainer.ignore)
	if [[ -e $1/.git ]]; then
		git clone -q --shared --no-checkout "$1" "$2"
		git -C "$2" sparse-checkout set --no-cone "${files[@]/#//}"
		git -C "$2" checkout -q -B base "$(git -C "$1" rev-parse HEAD)"
	else
		printf '%s\n' "${files[@]}" | sort -u | copy_files "$1" "$2"
		git init -q -b base "$2"
		git -C "$2" add -f .
	fi
	git -C "$2" config user.name "$(git config user.name)"
	git -C "$2" config user.email "$(git config user.email)"
	[[ -e $1/.git ]] || git -C "$2" commit -q -m "Stand-in for Linux $(get_kernel_release "$1")"
}

get_kernel_release() {
	awk '/^(VERSION|PATCHLEVEL) =/ { v = v dot $3; dot = "." }
	     /^SUBLEVEL =/ && $3 { v = v "." $3 }
	     /^EXTRAVERSION =/ { print v $3; exit }' "$1/Makefile"
}

# commit_patches DIR [GIT-AM-OPTION...] PATCH...
commit_patches() {
	git -C "$1" am -q --keep-non-patch --whitespace=nowarn "${@:2}" >&2 ||
		die "the series does not apply in ${1#"$top"/}"
}
