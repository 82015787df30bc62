#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# make install, uninstall and enable-perf-trace, in scratch directories. checks/guest/install.t uses a
# real installation.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source=../../../scripts/lib/series.sh
. "$top/scripts/lib/series.sh"

declare -a patches
kernel=$("$top/scripts/kernel-source") || exit

cd "$scratch" || exit
export HOME=$scratch/home
unset MAKEFLAGS PERF_CONFIG TRACEEVENT_PLUGIN_DIR DESTDIR
mkdir "$HOME"

run_make() {
	make -s -C "$top" -o all -o build/plugin_rdma.so "$@"
}

list_tree() {
	find "$1" -printf '%p %y %m\n' | sort
}

dest="$scratch/with space"
mkdir -p "$dest/usr/local/share"
echo theirs >"$dest/usr/local/share/other"
before=$(list_tree "$dest")
umask 077
ok "install into DESTDIR" run_make install "DESTDIR=$dest"
umask 022
ok "the installed program runs" env "TEST_TOOL=$dest/usr/local/bin/rdmatrace" expected_status=0 rdmatrace --version
library=$(ldd "$(command -v trace-cmd)" | awk '/libtraceevent/ { print $3 }')
ok "the plugin is in the directory that libtraceevent names" \
	test -f "$dest$(grep -aom1 '/usr/[a-z0-9_/-]*/traceevent/plugins' "$library")/plugin_rdma.so"
is "perf lists the scripts" \
	"$(PERF_EXEC_PATH=$dest$(perf --exec-path) perf script -l | grep -o 'rdma-[a-z]*' | sort | xargs)" \
	"rdma-conn rdma-mad rdma-qp rdma-smbd rdma-why"
ok "every patch is installed" diff -r "$top/patches" "$dest/usr/local/share/rdmatrace/patches"
load_series patches
mkdir tree
list_touched_files "${patches[@]}" | copy_files "$kernel" "$scratch/tree"
ok "the installed series applies with plain quilt" env -C tree "QUILT_PATCHES=$dest/usr/local/share/rdmatrace/patches" \
	"QUILT_SERIES=$dest/usr/local/share/rdmatrace/series" quilt push -aq --fuzz=0
is "installed files are world-readable, whatever the umask" "$(find "$dest" ! -perm -o=r)" ""
ok "a staged tree has no home directory" test ! -e "$dest/root"
is "no file or link refers to DESTDIR" "$(grep -rlF "$scratch" "$dest"; find "$dest" -lname "$scratch*")" ""

touch "$dest/usr/local/share/rdmatrace/patches/old.patch"
echo /usr/local/share/rdmatrace/patches/old.patch >>"$dest/usr/local/share/rdmatrace/installed"
ok "a second install succeeds" run_make install "DESTDIR=$dest"
ok "a second install removes the previous version's files" test ! -e "$dest/usr/local/share/rdmatrace/patches/old.patch"
assert_fails "uninstall needs the same PREFIX" 'same PREFIX' run_make uninstall "DESTDIR=$dest" PREFIX=/usr
ok "uninstall succeeds" run_make uninstall "DESTDIR=$dest"
is "uninstall restores DESTDIR" "$(list_tree "$dest")" "$before"
assert_fails "a relative PREFIX is refused" 'absolute' run_make install PREFIX=here
old_cc='CC=cc -w -U__GNUC__ -D__GNUC__=15'
assert_fails "a compiler older than GCC 16 is refused" 'needs GCC 16' run_make -n -B "$old_cc" build/perf-scripts/commands/main.o
ok "installing a built tree needs no compiler" run_make install "$old_cc" "DESTDIR=$scratch/built"

plugin=$HOME/.local/lib/traceevent/plugins/plugin_rdma.so
# shellcheck disable=SC2088 # as a shell that does not expand it
ok "install for one user" run_make install "DESTDIR=$scratch/user" 'PREFIX=~/.local/'
ok "a per-user install puts the plugin in perf's search path" test -f "$scratch/user$plugin"
is "a per-user install writes nothing outside PREFIX" "$(find "$scratch/user" ! -type d ! -path "$scratch/user$HOME/.local/*")" ""
is "no install changes perf's configuration" "$(find "$scratch" -name '*perfconfig')" ""

get_perf_setting() {
	perf config --user "$1" | cut -d= -f2
}

ok "enable-perf-trace succeeds" run_make enable-perf-trace
is "enable-perf-trace sets the option" "$(get_perf_setting trace.tracepoint_beautifiers)" libtraceevent
ok "enable-perf-trace copies the plugin" cmp "$top/build/plugin_rdma.so" "$plugin"
ok "disable-perf-trace succeeds" run_make disable-perf-trace
is "disable-perf-trace leaves no file" "$(find "$HOME" ! -type d)" ""

printf '# mine\n[trace]\n\ttracepoint_beautifiers = libbeauty\n' | tee mine >"$HOME/.perfconfig"
run_make enable-perf-trace 2>/dev/null
run_make enable-perf-trace 2>/dev/null
is "enable-perf-trace overrides the user's setting" "$(get_perf_setting trace.tracepoint_beautifiers)" libtraceevent
run_make disable-perf-trace 2>/dev/null
ok "one disable after two enables restores .perfconfig, with its comments" cmp mine "$HOME/.perfconfig"

printf '[report]\n\tchildren = false' >"$HOME/.perfconfig"
run_make enable-perf-trace 2>/dev/null
printf '\tshow_zeros = yes\n' >>"$HOME/.perfconfig"
run_make disable-perf-trace 2>/dev/null
is "disable-perf-trace keeps settings made before and after the enable" "$(perf config --user --list | xargs)" \
	"report.children=false trace.show_zeros=yes"
done_testing
