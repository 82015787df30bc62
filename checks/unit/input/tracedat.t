#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The trace.dat reader, on synthetic captures. checks/reports/input-formats.t has the real ones.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

awk 'BEGIN { for (n = 1; n <= 4000; n++) printf "node1,1.%06d,%d,cmfault,our_id=%d peer_id=%d\n", n, (n - 1) % 3, n, n }' >expected
for shapes in v6 "v6 32-bit" v7 zstd zlib; do
	# shellcheck disable=SC2086 # a list of words
	dat_shapes 1 4000 $shapes >in
	is "$shapes: every event, with its time" \
		"$(run_rdmatrace events --format csv in 2>&1 | sed 1d | cut -d, -f1-3,6,9 | diff expected - | head -n 5)" ""
done

# assert_shape_status SHAPE STATUS REGEX
assert_shape_status() {
	# shellcheck disable=SC2086 # a list of words
	dat_shapes 1 60 $1 >in
	assert_exit_status "$1" "$2" "$3" events in
}

assert_shape_status swapped 2 'other byte order'
assert_shape_status "zstd bomb" 2 'over the limit'
assert_shape_status "v6 tsc" 2 'x86-tsc, does not count nanoseconds'
assert_shape_status "v7 tsc" 2 'x86-tsc, does not count nanoseconds'
assert_shape_status "tsc tsc2nsec" 0 '^$'
like "cycles become nanoseconds" "$(run_rdmatrace events in | tail -n 1)" ' 0\.500030: '
assert_shape_status dropped 3 'lost events: 9 or more'
assert_shape_status overrun 3 'lost events: 4 or more.*overwritten'
assert_shape_status commit-overrun 3 'lost events: 2 or more'
assert_shape_status loss 3 'lost events: 5 or more; gaps: 1'
is "a loss is reported where it begins" "$(run_rdmatrace events in 2>/dev/null | sed -n 23p)" \
	"# lost events: from=1.000022 to=1.000025 count=5"

dat_shapes 1 60 v6 | LC_ALL=C sed 's/int remote_id;/in VIF_PR_FMT;/' >in
assert_exit_status "a damaged format" 2 'damaged: its event formats' events in

dat_shapes 1 60 v6 | head -c -500 >in
assert_exit_status "version 6 cut short gives the remaining events" 3 'cut short at byte [0-9]+.*covers the 56 events' events in
like "the missing CPU of a truncated file is a gap" "$(run_rdmatrace events in 2>/dev/null)" $'lost events: from=1.000048\n'
dat_shapes 1 60 v7 | head -c -5 >in
assert_exit_status "version 7 cut short names the missing index" 2 'cut short.*index of buffers' events in

dat_shapes 1 60 v6 >first
dat_shapes 1 60 v6 no-version >in
assert_same_lines "an empty version string is read as version 6" "$(run_rdmatrace events in 2>&1)" \
	"$(run_rdmatrace events first)"
for shape in v6 v7 zstd; do
	dat_shapes 1 60 $shape >in
	assert_exit_status "$shape: a capture after the first is reported" 3 \
		'second capture follows.*covers the 60 events' events - < <(cat in first)
done
done_testing
