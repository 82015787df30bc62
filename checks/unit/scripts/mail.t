#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make mail and make reroll: what the lists would receive.
# shellcheck source=../../lib/fixture.sh
. "$(dirname "$0")/../../lib/fixture.sh"

mails=$project/build/mail

# read_mail POSTING NUMBER: unfolded, and without carriage returns.
read_mail() {
	tr -d '\r' <"$(echo "$mails/$1/000$2"*.eml)" | sed -z 's/\n \([^ ]\)/ \1/g'
}

# assert_mails_match_quilt NAME PROJECT TREE POSTING...: git am of their mails gives the files that quilt gives.
assert_mails_match_quilt() {
	local posting copy=$work/compare

	rm -rf "$copy"
	{ printf '%s\n' Makefile Kbuild && list_touched_files "$2"/patches/*/*.patch; } | copy_files "$3" "$copy/git"
	cp -a "$copy/git" "$copy/quilt"
	init_git_repository "$copy/git"
	make -s -C "$2" push KDIR="$copy/quilt" >/dev/null
	for posting in "${@:4}"; do
		find "$2/build/mail/$posting" -name "*.eml" ! -name "0000-*" -print0 | sort -z |
			xargs -0 git -C "$copy/git" am -q >&2
	done
	ok "$1: git am of the mails gives quilt's tree" diff -r -x .git -x .pc "$copy/git" "$copy/quilt"
}

before=$(hash_tree "$kernel")
ok "make mail" env SIGNOFF=yes make -C "$project" KDIR="$kernel" mail
is "the kernel tree is only read" "$(hash_tree "$kernel")" "$before"
assert_mails_match_quilt "a small series" "$project" "$kernel" fixes events
cover=$(read_mail events 0)
like "the cover has the prefix" "$cover" 'Subject: \[PATCH RFC rdma-next 0/2\] RDMA/core: The events posting'
like "a lone patch has the prefix" "$(read_mail fixes 1)" 'Subject: \[PATCH rdma-rc\] RDMA/core: Raise a limit'
like "maintainers are in To" "$cover" $'\nTo: [^\n]*<[a-z]+@'
like "the list is in Cc" "$cover" $'\nCc: [^\n]*linux-rdma@vger.kernel.org'
like "the cover names its prerequisite" "$(xargs -0 <<<"$cover" | tr '\n' ' ')" 'plus "RDMA/core: The fixes posting"'
like "the cover has the prerequisite's patch id" "$cover" "prerequisite-patch-id: $(git patch-id --stable <"$(echo "$project"/patches/fixes/0001*)" | cut -c-40)"
is "no sign-off, placeholder base or private field is in the mails" \
	"$(grep -rE '^(Signed-off-by|base-commit|Prefix|Depends-on):' "$mails")" ""

first_id=$(grep '^change-id:' <<<"$cover")
ok "make reroll" run_make reroll POSTING=events
assert_fails "a reroll needs its list of changes" "still says EDITME" run_make mail POSTING=events
sed -i 's/EDITME.*/something/' "$project/patches/events/cover"

set_git_identity Submitter
init_git_repository "$kernel"
ok "make mail, signed, from a git tree" run_make mail POSTING=events SIGNOFF=yes
cover=$(read_mail events 0)
like "the reroll is v2" "$cover" 'Subject: \[PATCH RFC rdma-next v2 0/2\]'
like "the v2 cover lists the changes" "$cover" $'Changes in v2:\n- something'
like "the v2 cover has the change-id of v1" "$cover" "${first_id:?}"
like "the base is the tree's commit" "$cover" "base-commit: $(git -C "$kernel" rev-parse HEAD)"
like "the submitter's sign-off comes last" "$(read_mail events 2)" \
	$'From: Author <author@example.org>\n.*Assisted-by: LLM\nSigned-off-by: Submitter <submitter@example.org>\n---'

ok "make mail SIGNOFF=author" run_make mail POSTING=fixes SIGNOFF=author
is "the submitter is the author" "$(git -C "$project/build/b4/fixes" log -1 --format=%an)" Submitter
git -C "$project/build/b4/fixes" commit -q --amend -m "My own words"
assert_fails "an edited b4 branch is kept" "build/b4/fixes was edited" run_make mail POSTING=fixes
assert_fails "an unknown posting is an error" "no posting is called 'nothing'" run_make mail POSTING=nothing
assert_fails "SIGNOFF=no signs nothing" "SIGNOFF is 'yes' or 'author'" run_make mail SIGNOFF=no
git config --global --unset user.email
assert_fails "a missing git identity is an error" "git has no identity" run_make mail POSTING=events

set_git_identity Submitter
rm -rf "$project"/{build,patches}
cp -r "$top"/{series,patches} "$project"
ok "the real series: make mail" run_make mail KDIR="${KDIR:-}"
mapfile -t all < <(list_postings)
assert_mails_match_quilt "the real series" "$project" "$source" "${all[@]}"
done_testing
