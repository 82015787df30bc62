# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154

# shellcheck source=../../scripts/lib/debian.sh
. "$top/scripts/lib/debian.sh"

# fetch_program PACKAGE PROGRAM: print its path. It is unpacked, because installing it starts a server.
fetch_program() {
	unpack_debian_packages bookworm "$cache/$1" "$1" && echo "$cache/$1/usr/bin/$2"
}
