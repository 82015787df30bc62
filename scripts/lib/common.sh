# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034
# Paths and messages for every script.

top=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
cache=${RDMATRACE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rdmatrace}
base_version=7.3
PATH=$PATH:/usr/sbin:/sbin

log_message() {
	printf '%s\n' "$*" >&2
}

die() {
	log_message "rdmatrace: $*"
	exit 1
}

# require_command COMMAND PACKAGE
require_command() {
	command -v "$1" >/dev/null || die "$1 is not installed (Debian package: $2)"
}

# Print a short hash of standard input, as a cache key.
hash_stdin() {
	sha256sum | cut -c1-16
}

# list_series_patches [SERIES]: the patches in order, relative to patches/.
list_series_patches() {
	LC_ALL=C awk '{ sub(/^\357\273\277/, ""); sub(/\r$/, "") } NF && $1 !~ /^#/ { print $1 }' "${1:-$top/series}"
}

# acquire_lock NAME: take a lock on part of the cache until the calling shell exits.
acquire_lock() {
	local fd

	mkdir -p "$cache"
	exec {fd}>"$cache/$1.lock"
	flock -n "$fd" && return
	log_message "Waiting for another job's $1 lock"
	flock "$fd"
}

# run_with_progress TITLE LOG COMMAND...: run COMMAND into LOG, with a progress line every 30 seconds.
run_with_progress() {
	local title=$1 log=$2 start=$SECONDS tick=$SECONDS pid

	shift 2
	log_message "$title"
	"$@" >"$log" 2>&1 &
	pid=$!
	while kill -0 "$pid" 2>/dev/null; do
		sleep 0.2
		((SECONDS - tick >= 30)) || continue
		tick=$SECONDS
		log_message "  $((tick - start)) s: $(tail -n 1 "$log" | cut -c1-70)"
	done
	wait "$pid" && return
	tail -n 40 "$log" >&2
	die "$title: failed; the whole log is $log"
}

# check_kernel_tree DIR: die unless DIR is a Linux source tree of the version that the series is for.
check_kernel_tree() {
	local version

	[[ -f $1/Makefile && -f $1/Kbuild ]] || die "$1 is not a Linux source tree"
	version=$(awk '$1 == "VERSION" { v = $3 } $1 == "PATCHLEVEL" { print v "." $3; exit }' "$1/Makefile")
	[[ $version == "$base_version" ]] || die "$1 is Linux $version; the series is for Linux $base_version"
}
