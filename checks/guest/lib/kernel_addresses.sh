# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# get_address_prefix PERF-DATA: the upper 32 bits, in hexadecimal, of a kernel heap address in that
# capture. Every address in the guest's direct map shares them. Empty if the capture has none.
# The plugin and rdmatrace mask addresses, so this needs plain perf.
get_address_prefix() {
	HOME=/nonexistent TRACEEVENT_PLUGIN_DIR=/nonexistent perf script -f -i "$1" -F trace:trace 2>/dev/null |
		grep -oP 'agent(_priv=| )0x\Kff\w{6}(?=\w{8})' | sed -n 1p
}

# count_addresses PREFIX FILE: its aligned occurrences, so also half an address in a padding hole.
count_addresses() {
	perl -0777 -ne 'BEGIN { $prefix = hex(shift) || die "no address prefix" }
		print scalar grep { $_ == $prefix } unpack "V*", $_' "$@"
}
