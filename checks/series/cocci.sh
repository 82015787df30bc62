# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of the Coccinelle rules on the kernel's own code.

# shellcheck source=../lib/tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/tap.sh"
# shellcheck source=../../scripts/lib/series.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/series.sh"

source=$("$top/scripts/kernel-source") || exit
work=$scratch
core=drivers/infiniband/core

# What the rules read in the subsystems that the series touches.
list_subsystem_files() {
	cd "$source" && printf '%s\n' "$core"/*.[ch] fs/smb/smbdirect/*.[ch] fs/smb/{client,server}/*.h \
		fs/smb/{client/smbdirect,server/transport_rdma}.c include/trace/events/{ib_*,rdma*}.h
}

make_patched_tree() {
	local -a files

	mapfile -t files < <(list_subsystem_files)
	make_patched_copy "$source" "$1" "${files[@]}" || die "the series does not apply"
}

# run_coccicheck TREE [PATH...]: the output of make coccicheck and "passed" if it succeeds, cached by content.
run_coccicheck() {
	local result

	result=$cache/coccicheck/$({
		spatch --version && echo "${@:2}"
		for dir in "$1" "$top/coccinelle"; do
			(cd "$dir" && find . -type f -exec sha256sum {} + | sort)
		done
	} | hash_stdin)
	if [[ ! -f $result ]]; then
		mkdir -p "${result%/*}"
		make -s -C "$top" coccicheck KDIR="$1" M="${*:2}" >"$result.$$" 2>"$work/stderr" && echo passed >>"$result.$$"
		[[ -s $result.$$ ]] || die "coccicheck failed with no finding: $(<"$work/stderr")"
		mv "$result.$$" "$result"
	fi
	cat "$result"
}
