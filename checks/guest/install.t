#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Install in a guest whose root is an overlay that hides this checkout: once from the
# package and once from a clone of the last commit. Then record, report, push and uninstall.
# shellcheck source=lib/stock.sh
. "$(dirname "$0")/lib/stock.sh"
# shellcheck source=../../scripts/lib/series.sh
. "$top/scripts/lib/series.sh"

work=$top/build/install
# shellcheck disable=SC2034 # for write_job
GUEST_VARS=work

# In the guest

mount_overlay_root() {
	local dir

	modprobe overlay
	mkdir /run/{upper,work,root}
	mount -t overlay -o lowerdir=/,upperdir=/run/upper,workdir=/run/work overlay /run/root
	for dir in proc sys dev; do mount --rbind /$dir /run/root/$dir; done
	for dir in "$top" /tmp /root; do mount -t tmpfs empty "/run/root$dir"; done
	mkdir -p /run/root/srv
	mount --bind "$work" /run/root/srv
}

# With the environment that sudo leaves.
run_as_root() {
	env -i HOME=/root PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin \
		chroot /run/root env -C /tmp "$@"
}

run_as_user() {
	run_as_root setpriv --reuid=65534 --regid=65534 --clear-groups env HOME=/nonexistent sh -lc "$*"
}

# exercise_installation NAME PREFIX
exercise_installation() {
	run_as_root rm -rf capture tree
	run_as_root rdmatrace record -o capture -- /srv/cmfault client 192.0.2.2 7024 >"$1.record"
	run_as_root chown 65534 capture
	run_as_root perf script -f -i capture >"$1.root"
	run_as_user perf script -i capture >"$1.user"
	run_as_user rdmatrace why capture >"$1.why" || echo $? >"$1.status"
	run_as_root perf script report rdma-why -i capture >"$1.report" || true
	run_as_root trace-cmd report -i /srv/trace.dat >"$1.trace-cmd"
	run_as_root cp -r /srv/tree tree
	run_as_root env -C tree "QUILT_PATCHES=$2/share/rdmatrace/patches" \
		"QUILT_SERIES=$2/share/rdmatrace/series" quilt push -aq --fuzz=0 >"$1.quilt"
}

# list_leftover_files NAME: the files of ours that are still in the overlay.
list_leftover_files() {
	find /run/upper/{usr,etc} /run/root/root -iname '*rdma*' \( -type f -o -type l \) >"$1.remains"
}

run_workload() {
	setup_one_host
	mount_overlay_root
	# Rebuilding the man page index would take many minutes here.
	run_as_root sh -c 'dpkg --no-triggers -i /srv/clone/build/rdmatrace_*.deb'
	exercise_installation package /usr
	run_as_root make -s -C /srv/clone -o all install 2>conflict || true
	run_as_root dpkg --no-triggers --purge rdmatrace
	list_leftover_files package

	run_as_root make -s -C /srv/clone install
	exercise_installation clone /usr/local
	run_as_root make -s -C /srv/clone uninstall
	list_leftover_files clone
}

# On the host

build_package() {
	local -a patches

	rm -rf "$work"
	git clone -q "file://$top" "$work/clone" &&
		MAKEFLAGS='' make -s -C "$work/clone" -j"$(nproc)" deb &&
		cp "$top/build/workloads/cmfault" "$top/build/guest/stock-6.1/trace.dat" "$work" || return
	load_series patches
	mkdir "$work/tree"
	list_touched_files "${patches[@]}" | copy_files "$("$top/scripts/kernel-source")" "$work/tree"
}

[[ -f $top/build/guest/stock-6.1/trace.dat ]] ||
	ok "a stock capture is made" "$top/checks/guest/scenarios/stock-6.1.t"
[[ ${REUSE:-} ]] || ok "a clone builds its package" build_package
kernel=$("$top/checks/guest/debian-kernel" 6.1) || exit
# About 4 minutes of CPU, mostly dpkg, make and quilt under emulation.
GUEST_LIMIT=3000 run_guest run_workload "$kernel" install

annotation='nothing listens on that address and port'
for from in package clone; do
	ok "$from: root's perf uses the plugin" grep "$annotation" $from.root
	ok "$from: an unprivileged user's perf uses the plugin" grep "$annotation" $from.user
	ok "$from: trace-cmd uses the plugin" grep "$annotation" $from.trace-cmd
	ok "$from: why names the port" grep 7024 $from.why
	is "$from: why exits with status 1" "$(<$from.status)" 1
	ok "$from: perf script gives the same report" grep 7024 $from.report
	like "$from: the installed series applies" "$(tail -n 1 $from.quilt)" \
		"Now at patch .*$(list_series_patches "$work/clone/series" | tail -n 1)"
	is "$from: removal leaves nothing" "$(cat $from.remains 2>&1)" ""
done
like "make install does not overwrite the package" "$(<conflict)" "the package rdmatrace is installed"
done_testing
