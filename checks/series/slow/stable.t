#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The patches marked for stable apply to Linux 6.12 with no fuzz, and what they touch compiles.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source=../../../scripts/lib/debian.sh
. "$top/scripts/lib/debian.sh"
# shellcheck source=../../lib/kbuild.sh
. "$top/checks/lib/kbuild.sh"

package=linux-source-6.12
source=$cache/stable/source
tree=$cache/stable/tree
objects=$cache/stable/obj
fragments=("$top/checks/series/slow/stable.config")
stage=$scratch
series=$stage/stable
unset KDIR

# A tenth of the tree is enough to configure it and to compile the RDMA core.
unpack_source() {
	unpack_debian_packages trixie "$cache/$package" "$package" || return
	mkdir -p "$source.part"
	tar -x -I 'xz -T0' --strip-components=1 -C "$source.part" \
		-f "$cache/$package/usr/src/$package.tar.xz" --wildcards '*/Kconfig*' '*/Makefile' \
		"$package"/{Kbuild,arch/x86,drivers/infiniband/core,include,kernel,lib,scripts,tools} &&
		mv "$source.part" "$source" && rm -rf "${cache:?}/$package"
}

acquire_lock stable
[[ -d $source ]] || unpack_source || die "cannot unpack $package"

list_series_patches | env -C "$top/patches" xargs grep -l '^Cc: .*stable@' >"$series"
ok "the crash and the key leak are marked for stable" test "$(grep -c ^mad-fixes/ "$series")" = 2

id=$(get_source_id)
stage_series
pass "the stable patches apply to Linux 6.12"
[[ -f $tree.id ]] || copy_source >&2
update_tree
configure_kernel
ok "the files that they touch compile on Linux 6.12" run_kbuild -s drivers/infiniband/core/{cm,cm_trace,cma,cma_trace,mad,user_mad}.o

done_testing
