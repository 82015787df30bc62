# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Two guests, whose NICs are joined by a pair of sockets in a private directory, so no packet leaves
# this machine.

# setup_host NAME: its NIC is called veth0, so that "drop_cm_messages client" acts on it in both guests.
setup_host() {
	echo "$1" >/proc/sys/kernel/hostname
	modprobe -a virtio_net rdma_rxe rdma_ucm
	ip link set eth0 name veth0 up
	rdma link add rxe0 type rxe netdev veth0
	awk -v now="$(date +%s.%N)" '{ printf "%.0f\n", (now - $1) * 1e6 }' /proc/uptime >booted_us
}

# A guest takes the time of day only to the second. This sets it from the host's, which a new file has,
# and succeeds if it was already within 0.5 s. For wait_until.
synchronize_clock() {
	local now offset

	rm -f clock
	: >clock
	now=${EPOCHREALTIME/./}
	offset=$(($(stat -c %.6Y clock | tr -d .) - now))
	((${offset#-} >= 500000)) || return 0
	now=$((${EPOCHREALTIME/./} + offset))
	date -s "@${now:0:-6}.${now: -6}"
	return 1
}

# boot_host NAME NUMBER PEER-NAME. With one CPU, no DREQ overtakes its RTU.
boot_host() {
	GUEST_CPUS=1 GUEST_MEMORY=512M "$top/checks/guest/boot" "$kernel" "$out/$1" \
		-netdev "dgram,id=wire,local.type=unix,local.path=$scratch/$1,remote.type=unix,remote.path=$scratch/$3" \
		-device "virtio-net-pci,netdev=wire,mac=02:00:00:00:00:0$2,romfile="
}

# run_two_guests SERVER-FUNCTION CLIENT-FUNCTION [KERNEL [NAME]]: like run_guest, with the output of each
# guest in the subdirectory server or client. The client boots once the server has created the file "listening".
run_two_guests() {
	local kernel=${3:-}

	out=$top/build/guest/${4:-$scenario}
	if [[ -z ${REUSE:-} ]]; then
		[[ $kernel ]] || kernel=$("$top/checks/guest/kernel") || exit
		write_job "$out/server" "$1"
		write_job "$out/client" "$2"
		boot_host server 2 client &
		# The trace clock starts at boot, so booting later is what makes it differ.
		until [[ -e $out/server/listening ]] || ! kill -0 $! 2>/dev/null; do sleep 0.5; done
		ok "the client ran, and its kernel did not warn" boot_host client 1 server
		wait $!
		is "the server ran, and its kernel did not warn" $? 0
	fi
	cd "$out" || exit
}
