#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The systemd unit, as installed into a scratch directory. checks/guest/slow/service.t runs it.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"

prefix=$scratch/prefix
unit=$prefix/lib/systemd/system/rdmatrace.service
ok "install" env -u DESTDIR "PREFIX=$prefix" "$top/scripts/install" install
is "systemd-analyze verify has no remark on the unit" \
	"$(systemd-analyze verify --man=no --recursive-errors=no "$unit" 2>&1; echo $?)" 0
ok "systemd-analyze security rates its exposure at most 3.0 of 10" systemd-analyze security --offline=yes --threshold=30 "$unit"

root=$scratch/root
ok "install into an image" env "DESTDIR=$root" PREFIX=/usr "$top/scripts/install" install
get_state() {
	systemctl --root "$root" is-enabled rdmatrace.service
}
is "the unit is not enabled" "$(get_state)" disabled
systemctl --quiet --root "$root" preset-all
is "nor is it after the image's first boot" "$(get_state)" disabled
systemctl --quiet --root "$root" enable rdmatrace.service
is "it can be enabled" "$(get_state)" enabled
done_testing
