#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# A guest is reset while its monitor writes to ext4, on Debian's unpatched kernel, and boots again.
# shellcheck source=../lib/stock.sh
. "$(dirname "$0")/../lib/stock.sh"
# shellcheck source=../lib/monitor.sh
. "$top/checks/guest/lib/monitor.sh"

# With this commit interval, only the monitor's own syncs reach the disk.
mount_disk() {
	modprobe -a virtio_blk ext4
	mkdir /tmp/disk
	mount -o commit=600 /dev/vda /tmp/disk
	setup_one_host
}

run_until_reset() {
	mount_disk
	start_monitor first /tmp/disk/history
	cause_failure first 7001
	cmfault client 192.0.2.2 7002 --count 0 >/dev/null &
	wait_until grep :7002 first.json
	cmfault client 192.0.2.2 7003 >/dev/null
	sleep 2
	echo 0 >job.status
	echo b >/proc/sysrq-trigger
}

run_after_reset() {
	mount_disk
	cp -r /tmp/disk/history cut
	start_monitor second /tmp/disk/history
	cause_failure second 7004
	stop_monitor second
	cp -r /tmp/disk/history history
}

kernel=$("$top/checks/guest/debian-kernel" 6.1 virtio_blk ext4) || exit
/sbin/mkfs.ext4 -q "$scratch/disk" 64M >/dev/null
drive=(-drive "file=$scratch/disk,format=raw,if=virtio")
run_guest run_until_reset "$kernel" monitor-reset-first "${drive[@]}"
run_guest run_after_reset "$kernel" monitor-reset "${drive[@]}"

is "the history has the failure of 2 s before the reset" "$(list_rejected_ports cut)" "1 7001 7002 7003"
like "the reset is reported as a gap" "$(<"$scratch/errors")" partial
is "the next boot's files follow it" "$(list_rejected_ports history)" "1 7001 7002 7003 7004"
done_testing
