#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each setter bypassed, and each state logged after its change, one at a time: the rules report each.
# shellcheck source=../cocci.sh
. "$(dirname "$0")/../cocci.sh"

make_patched_tree "$work/tree"
cd "$work/tree" || exit
originals=("$core"/{cm,mad,mad_rmpp}.c fs/smb/smbdirect/*.[ch])
"$top/checks/series/slow/mutants.py" "${originals[@]}" >"$work/expected" || die "cannot make the mutants"
run_coccicheck "$PWD" "${originals[@]}" "$core"/*-mutant*.c fs/smb/smbdirect/*-mutant*.c >"$work/found"

ok "there are setters to bypass" grep -q "is written" "$work/expected"
ok "there are trace calls to move" grep -q " logs " "$work/expected"
while read -r pattern; do
	ok "${pattern#^}" grep -q "$pattern" "$work/found"
done <"$work/expected"
done_testing
