#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# From quilt to git and back, and the rebase that docs/submitting.md describes.
# shellcheck source=../../lib/fixture.sh
. "$(dirname "$0")/../../lib/fixture.sh"

clone=$project/build/git

hash_series() {
	hash_tree "$project/patches"
	cat "$project/series"
}

print_git_log() {
	git -C "$clone" log --format='%an %ae %B %T' base..series
}

init_git_repository "$kernel"
git -C "$kernel" checkout -q -b newer
sed -i '1i#define NEWER 1' "$kernel/$core/limits.h"
git -C "$kernel" commit -q -am "A newer kernel"
git -C "$kernel" tag v-next
git -C "$kernel" checkout -q main

before=$(hash_series)
ok "to-git succeeds" run_make to-git
assert_fails "to-git keeps an earlier branch" "may hold your work" run_make to-git
ok "from-git succeeds" run_make from-git
is "the round trip changes no byte" "$(hash_series)" "$before"

ok "the branch rebases onto a newer kernel" git -C "$clone" rebase --onto v-next base
git -C "$clone" commit -q --amend -m "RDMA/core: Renamed"
ok "from-git after the rebase" run_make from-git
is "a renamed patch replaces the old one" "$(cd "$project/patches" && echo events/0002*)" \
	events/0002-RDMA-core-Renamed.patch
git -C "$kernel" checkout -q newer
like "the series fits the newer kernel exactly" "$(run_make push 2>&1 | grep -c offset) $(run_make pop)" "^0 .*No patches applied"
ok "the hunks have moved" grep -q '^@@ -1,6 +1,6 @@' "$project"/patches/fixes/0001*

echo >>"$(echo "$project"/patches/fixes/0001*)"
assert_fails "from-git keeps patches edited meanwhile" "patches/ has changed" run_make from-git
rm -rf "$clone"
sed -i 's/^---$/&\nA note./' "$project"/patches/fixes/0001*
assert_fails "to-git does not drop notes" "notes below" run_make to-git

rm -rf "$project/patches"
cp -r "$top"/{series,patches} "$project"
ok "the real series: to-git" run_make to-git KDIR="${KDIR:-}"
before=$(print_git_log)
ok "the real series: from-git" run_make from-git
is "the real series: the same names" "$(<"$project/series")" "$(<"$top/series")"
rm -rf "$clone"
run_make to-git KDIR="${KDIR:-}" 2>/dev/null
is "the real series: the same authors, messages and trees" "$(print_git_log)" "$before"
done_testing
