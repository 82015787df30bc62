# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For tests of the series' tools: $project, a copy of the tools with a series of its own, and
# $kernel, a tiny tree that the series applies to. Both paths hold a space.

# shellcheck source=tap.sh
. "$(dirname "${BASH_SOURCE[0]}")/tap.sh"
# shellcheck source=../../scripts/lib/series.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/series.sh"

source=$("$top/scripts/kernel-source") || exit
work=$scratch
project="$work/the project"
kernel="$work/the kernel"
core=drivers/infiniband/core
unset MAKEFLAGS MAKELEVEL
export GIT_CONFIG_GLOBAL=$work/gitconfig

set_git_identity() {
	git config --global user.name "$1"
	git config --global user.email "${1,,}@example.org"
}

# run_make TARGET [VARIABLE=VALUE...]
run_make() {
	make -s -C "$project" KDIR="$kernel" "$@"
}

# hash_tree DIR: every name, mode and byte in it, git's own files aside.
hash_tree() {
	(cd "$1" && find . -name .git -prune -o -printf '%p %y %m\n' -type f -exec sha256sum {} + | sort | hash_stdin)
}

init_git_repository() {
	git init -q -b main "$1" && git -C "$1" add -f . && git -C "$1" commit -q -m "${2:-Base}"
}

make_kernel() {
	rm -rf "$kernel"
	printf '%s\n' Makefile Kbuild Kconfig COPYING README \
		scripts/{checkpatch.pl,get_maintainer.pl,spelling.txt,const_structs.checkpatch} |
		copy_files "$source" "$kernel"
	mkdir -p "$kernel"/{Documentation,arch,include,fs,init,ipc,kernel,lib,$core}
	touch "$kernel"/{CREDITS,Documentation/index.rst}
	sed -n '/^INFINIBAND SUBSYSTEM/,/^$/p' "$source/MAINTAINERS" >"$kernel/MAINTAINERS"
	printf '#define LIMIT_%s 1\n' {A..Z} >"$kernel/$core/limits.h"
	echo '#define OTHER 1' >"$kernel/$core/other.h"
}

# add_patch POSTING SUBJECT REST-OF-MESSAGE: export the changes in $work/author.
add_patch() {
	local before

	before=$(grep -c "^$1/" "$project/series")
	git -C "$work/author" add -f .
	git -C "$work/author" commit -q -m "$2" -m "$3"$'Assisted-by: LLM'
	git -C "$work/author" format-patch -1 --zero-commit --no-signature -N --abbrev=12 \
		--start-number $((before + 1)) -o "$project/patches/$1" |
		sed 's,.*/patches/,,' >>"$project/series"
}

# add_cover POSTING FIELD...
add_cover() {
	printf '%s\n' "RDMA/core: The $1 posting" '' 'Written with an LLM, and not tested on hardware.' '' \
		"${@:2}" >"$project/patches/$1/cover"
}

make_project() {
	mkdir "$project"
	cp -r "$top"/{Makefile,coccinelle,scripts} "$project"
	cp -r "$kernel" "$work/author"
	init_git_repository "$work/author"

	echo '# fixes: what is wrong' >"$project/series"
	sed -i 's/LIMIT_B 1/LIMIT_B 2/' "$work/author/$core/limits.h"
	add_patch fixes 'RDMA/core: Raise a limit' \
		$'It is too low.\n\nFixes: 4d60cad5db7f ("IB/MAD: Add send path trace points")\n'
	add_cover fixes 'Prefix: rdma-rc'

	printf '\n# events: what is missing\n' >>"$project/series"
	sed -i 's/LIMIT_C 1/LIMIT_C 3/' "$work/author/$core/limits.h"
	add_patch events 'RDMA/core: Raise [another] limit, under a subject that git has to fold' $'Café talk.\n\n'
	mkdir "$work/author/Documentation/infiniband"
	printf '%s\n' '.. SPDX-License-Identifier: GPL-2.0' '' 'See demo_ping.' \
		>"$work/author/Documentation/infiniband/demo.rst"
	cat >"$work/author/$core/demo_trace.h" <<-'HEADER'
		/* SPDX-License-Identifier: GPL-2.0-only */
		#define TRACE_SYSTEM demo

		DEFINE_EVENT(demo_class, demo_ping, TP_PROTO(int n), TP_ARGS(n));
		DECLARE_EVENT_CLASS(demo_class, TP_PROTO(int n), TP_ARGS(n));
	HEADER
	add_patch events 'RDMA/core: Trace pings' $'They are invisible.\n\n  demo_ping: n=1\n\n'
	add_cover events 'Prefix: RFC rdma-next' 'Depends-on: fixes'
}

set_git_identity Author
make_kernel
make_project
