#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The postings pass review, and review reports each kind of violation.
# shellcheck source=../lib/fixture.sh
. "$(dirname "$0")/../lib/fixture.sh"

# assert_review_rejects NAME FILE SED-SCRIPT REGEX: review fails with REGEX once SED-SCRIPT
# has edited FILE, a glob under patches/.
assert_review_rejects() {
	local file

	file=$(compgen -G "$project/patches/$2")
	cp "$file" "$work/original"
	sed -i "$3" "$file"
	assert_fails "review rejects: $1" "$4" run_make review POSTING="${2%%/*}"
	cp "$work/original" "$file"
}

ok "a valid series passes review" run_make review
assert_review_rejects "a checkpatch error" 'fixes/0001*' 's/^+#define LIMIT_B 2/& /' "checkpatch: .*TRAILING_WHITESPACE"
assert_review_rejects "an excepted checkpatch error outside a trace file" 'fixes/0001*' 's/^+#define LIMIT_B 2/& + 1/' COMPLEX_MACRO
assert_review_rejects "wrong subject prefix" 'fixes/0001*' 's,^Subject: .*,Subject: [PATCH] net: Raise,' "subject does not match"
assert_review_rejects "a changelog line over 75 columns" 'fixes/0001*' 's/^It is too low./& & & & & & &/' "wider than 75"
assert_review_rejects "sign-off" 'fixes/0001*' 's/^Assisted-by.*/&\nSigned-off-by: A <a@example.org>/' "has a sign-off"
assert_review_rejects "wrong trailer order" 'fixes/0001*' '/^Fixes/{h;d};/^Assisted-by/G' "trailers are not"
assert_review_rejects "short Fixes" 'fixes/0001*' 's/4d60cad5db7f/4d60cad/' "malformed: Fixes"
assert_review_rejects "unknown Fixes" 'fixes/0001*' 's/4d60cad5db7f/000000000001/' "neither in the tree's history"
assert_review_rejects "Fixes with the wrong subject" 'fixes/0001*' 's/Add send path/Add recv path/' 'is "IB/MAD: Add send path'
assert_review_rejects "no sample output" 'events/0002*' '/^  demo_ping/d' "no sample output"
assert_review_rejects "undocumented event" 'events/0002*' 's/See demo_ping/See nothing/' "demo_ping is not in the posting's Doc"
assert_review_rejects "file without a maintainer" 'events/0002*' 's,Documentation/infiniband,Documentation/elsewhere,g' \
	"does not send Documentation/elsewhere/demo.rst to linux-rdma"
assert_review_rejects "undeclared dependency" events/cover '/^Depends-on/d' "events/0001.* does not apply"
assert_review_rejects "later dependency" fixes/cover '/^Prefix/aDepends-on: events' "not an earlier posting"
assert_review_rejects "no prefix" fixes/cover '/^Prefix/d' "needs 'Prefix:'"
assert_review_rejects "a cover that does not say what was not tested" fixes/cover 's/not tested/fine/' "what was not tested"

init_git_repository "$kernel" "The first commit"
assert_review_rejects "a Fixes subject that differs from the git history" 'fixes/0001*' "s/4d60cad5db7f/$(git -C "$kernel" rev-parse --short=12 HEAD)/" \
	'is "The first commit"'

for posting in $(list_postings); do
	ok "patches/$posting passes" "$top/scripts/review" "$posting"
done
is "MAINTAINERS.snippet is what the patches give" "$(<"$top/MAINTAINERS.snippet")" "$("$top/scripts/maintainers")"
done_testing
