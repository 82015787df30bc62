#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The file from `make static` records and explains on Debian's own kernel, in a root with no other file.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

run_workload() {
	local recorder

	setup_two_hosts
	mkdir -p /tmp/root/{proc,sys,tmp}
	mount --rbind /proc /tmp/root/proc
	mount --rbind /sys /tmp/root/sys
	cp "$top/build/static/rdmatrace" /tmp/root
	chroot /tmp/root /rdmatrace record --buffer 256 2>record.log &
	recorder=$!
	wait_until grep recording record.log
	start_server 7004 --do reject --data 0bad
	run_client 7004
	wait_for_jobs
	kill -TERM "$recorder"
	wait "$recorder"
	chroot /tmp/root /rdmatrace why rdmatrace.data >why.txt || echo $? >why.status
	cp /tmp/root/rdmatrace.data .
}

kernel=$("$top/checks/guest/debian-kernel" 7.3) || exit
run_guest run_workload "$kernel"

like "the client was rejected" "$(<client-7004.log)" 'event=REJECTED status=28'
like "the static file explains its capture" "$(<why.status) $(<why.txt)" '^1 FAILED application-refused: 1 connection, 192.0.2.2:7004'
is "its report equals the dynamic build's" "$(<why.txt)" "$(run_rdmatrace why rdmatrace.data)"

run_rdmatrace events rdmatrace.data >events.txt
for encoding in UTF-16LE UTF-16BE; do
	{ printf '\xef\xbb\xbf' && cat events.txt; } | iconv -f UTF-8 -t $encoding >events.$encoding
	is "it reads $encoding text without a converter module" \
		"$(strace -o calls -e openat "$top/build/static/rdmatrace" events events.$encoding 2>/dev/null; grep '\.so' calls)" \
		"$(run_rdmatrace events events.txt 2>/dev/null)"
done
for filter in gzip xz zstd bzip2; do
	is "it reads $filter" "$($filter <rdmatrace.data | "$top/build/static/rdmatrace" events -)" "$(<events.txt)"
done
done_testing
