# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The installation layout, shared by `make install` and the Debian package.

# shellcheck source=common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

home_plugins=.local/lib/traceevent/plugins

# perf and libtraceevent search fixed directories, whatever PREFIX is. Only an installation for the
# whole system writes there.
is_system_prefix() {
	[[ $1 == /usr || $1 == /usr/local ]]
}

# get_plugin_dir PREFIX
get_plugin_dir() {
	if is_system_prefix "$1"; then
		echo "$(pkg-config --variable=libdir libtraceevent)/traceevent/plugins"
	else
		echo "$1/lib/traceevent/plugins"
	fi
}

# get_perf_exec_dir PREFIX
get_perf_exec_dir() {
	is_system_prefix "$1" && env -u PERF_EXEC_PATH perf --exec-path 2>/dev/null && return
	echo "$1/lib/perf-core"
}

# Debian's perf 6.1 has a libtraceevent of its own, which looks only in $TRACEEVENT_PLUGIN_DIR and
# under $HOME. So login shells get the variable, and root, for whom sudo drops it, gets a link.
perf_has_no_plugin_dir() {
	local perf

	perf=$(command -v perf) && [[ $(ldd "$perf") != *libtraceevent* ]]
}

get_root_link() {
	echo ~root/$home_plugins/plugin_rdma.so
}

# stage_for_old_perf ROOT PREFIX. The directory holds our plugin alone: the library's other plugins
# would fail to load in that perf.
stage_for_old_perf() {
	mkdir -p "$1$2/lib/rdmatrace" "$1/etc/profile.d"
	ln -s "$(get_plugin_dir "$2")/plugin_rdma.so" "$1$2/lib/rdmatrace"
	cat >"$1/etc/profile.d/rdmatrace.sh" <<-PROFILE
		# Debian's perf 6.1 has no system directory for libtraceevent plugins.
		[ ! -d $2/lib/rdmatrace ] || export TRACEEVENT_PLUGIN_DIR="\${TRACEEVENT_PLUGIN_DIR:-$2/lib/rdmatrace}"
	PROFILE
}

# stage_files ROOT PREFIX: install every file under ROOT.
stage_files() (
	local share=$1$2/share scripts unit

	scripts=$1$(get_perf_exec_dir "$2")/scripts/python/bin
	umask 022
	cd "$top" || exit
	install -D -t "$1$2/bin" build/rdmatrace
	install -D -m 644 -t "$1$(get_plugin_dir "$2")" build/plugin_rdma.so
	install -D -t "$scripts" perf-scripts/bin/rdma-*-{record,report}
	install -m 644 -t "$scripts" perf-scripts/bin/*.sh
	install -D -m 644 -t "$share/man/man1" build/rdmatrace.1
	install -D -m 644 perf-scripts/rdmatrace.bash "$share/bash-completion/completions/rdmatrace"
	install -D -m 644 -t "$share/doc/rdmatrace" LICENSE docs/*.md
	install -D -m 644 -t "$share/rdmatrace" series perf-scripts/fleet/alerts.yml
	install -D -m 644 -t "$1$2/lib/systemd/system-preset" perf-scripts/fleet/*.preset
	unit=$(<perf-scripts/fleet/rdmatrace.service)
	install -D -m 644 /dev/stdin "$1$2/lib/systemd/system/rdmatrace.service" <<<"${unit//@PREFIX@/"${2//%/%%}"}"
	find perf-scripts -name '*.bt' -exec install -D -t "$share/rdmatrace/ebpf" {} +
	cp -r --no-preserve=mode patches "$share/rdmatrace"
	if is_system_prefix "$2" && perf_has_no_plugin_dir; then
		stage_for_old_perf "$1" "$2"
	fi
)
