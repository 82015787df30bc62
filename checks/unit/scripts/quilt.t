#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make push and make pop: each is atomic, and never discards the user's edits.
# shellcheck source=../../lib/fixture.sh
. "$(dirname "$0")/../../lib/fixture.sh"

limits=$kernel/$core/limits.h
pristine=$(hash_tree "$kernel")

# assert_fails_unchanged NAME REGEX COMMAND...: COMMAND fails, and leaves the tree as it was.
assert_fails_unchanged() {
	local before

	before=$(hash_tree "$kernel")
	assert_fails "$@"
	is "$1: the tree is untouched" "$(hash_tree "$kernel")" "$before"
}

run_quilt() {
	env -C "$kernel" QUILT_PATCHES="$project/patches" QUILT_SERIES="$project/series" quilt --quiltrc - "$@" >/dev/null
}

check_round_trip() {
	ok "$1: push" run_make push
	ok "$1: the last patch is applied" test -f "$kernel/$core/demo_trace.h"
	ok "$1: pop" run_make pop
	is "$1: the tree is byte-identical" "$(hash_tree "$kernel")" "$pristine"
}

check_round_trip "plain"
like "pop with nothing applied says so" "$(run_make pop 2>&1)" "No patches are applied"

cp "$project/series" "$work/series"
sed -i 's/$/\r/; 1s/^/\xef\xbb\xbf/' "$project/series"
check_round_trip "series with CRLF and a BOM"
echo fixes/absent.patch >>"$project/series"
assert_fails_unchanged "missing patch" "patches/fixes/absent.patch, which is missing" run_make push
cp "$work/series" "$project/series"

assert_fails "push without KDIR fails" "name the kernel tree" run_make push KDIR=
assert_fails "push to a directory that is not a kernel fails" "not a Linux source tree" run_make push KDIR="$work"
sed -i 's/^PATCHLEVEL = .*/PATCHLEVEL = 99/' "$kernel/Makefile"
assert_fails_unchanged "wrong version" "is Linux [0-9]+\.99; the series is for" run_make push
make_kernel

mkdir "$work/bin"
ln -s "$(command -v dirname)" "$(command -v readlink)" "$work/bin"
assert_fails_unchanged "missing tool" "quilt is not installed" env PATH="$work/bin" KDIR="$kernel" "$project/scripts/quilt" push

sed -i 's/LIMIT_F 1/LIMIT_F 7/' "$limits"
assert_fails_unchanged "a conflict with the second patch" "events/0001.*limits.h.*changes of its own" run_make push
make_kernel
echo mine >"$kernel/$core/demo_trace.h"
assert_fails_unchanged "a new file of the series already exists" "demo_trace.h.*changes of its own" run_make push
make_kernel

run_quilt push 2
assert_fails_unchanged "half-pushed" "half-pushed: 2 patches.*the series has 3" run_make push
ok "half-pushed: pop" run_make pop
is "half-pushed: the tree is byte-identical" "$(hash_tree "$kernel")" "$pristine"

run_make push >/dev/null
like "a second push says so" "$(run_make push 2>&1)" "already applied"
cp -p "$limits" "$work/limits.h"
echo '#define MINE 1' >>"$limits"
assert_fails_unchanged "an edit after the push" "edits that are in no patch \($core/limits.h\)" run_make pop
cp -p "$work/limits.h" "$limits"

cp -a "$project/patches" "$work/patches"
sed -i 's/LIMIT_C 3/LIMIT_C 4/' "$project"/patches/events/0001*
assert_fails_unchanged "patches updated after the push" "patches have changed" run_make push
ok "patches updated after the push: pop" run_make pop
is "patches updated after the push: the tree is byte-identical" "$(hash_tree "$kernel")" "$pristine"

run_make push >/dev/null
run_quilt add "$core/other.h"
echo '#define MINE 1' >>"$kernel/$core/other.h"
assert_fails_unchanged "an edit after quilt add" "edits that are in no patch \($core/other.h\)" run_make pop
run_quilt refresh -p ab
ok "refreshed: pop" run_make pop
ok "refreshed: the edit is in the patch" grep -q MINE "$project"/patches/events/0002*patch
cp -a "$work/patches" "$project"

mkdir "$kernel/patches"
cp "$project"/patches/fixes/0001* "$kernel/patches/theirs.patch"
echo theirs.patch >"$kernel/patches/series"
env -C "$kernel" quilt --quiltrc - push >/dev/null
assert_fails_unchanged "another series: push" "another quilt series" run_make push
assert_fails_unchanged "another series: pop" "another quilt series" run_make pop
make_kernel

init_git_repository "$kernel"
echo '#define MINE 1' >>"$limits"
assert_fails_unchanged "dirty git tree" "uncommitted changes.*limits.h" run_make push
git -C "$kernel" checkout -q .
echo '#define MINE 1' >>"$kernel/$core/other.h"
pristine=$(hash_tree "$kernel")
check_round_trip "work in other files"

declare -a patches
load_series patches
kernel=$work/real
{ echo Makefile && echo Kbuild && list_touched_files "${patches[@]}"; } | copy_files "$source" "$kernel"
pristine=$(hash_tree "$kernel")
ok "the real series: push" make -C "$top" push KDIR="$kernel"
is "the real series: all is applied" "$(<"$kernel/.pc/applied-patches")" "$(list_series_patches "$top/series")"
ok "the real series: pop" make -C "$top" pop KDIR="$kernel"
is "the real series: the tree is byte-identical" "$(hash_tree "$kernel")" "$pristine"
done_testing
