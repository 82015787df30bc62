#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# NFS/RDMA, healthy and across a restart of its server, and SMB Direct across a port that goes down.
# The servers are at 192.0.2.1, and the clients in the other namespace.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/qp.sh
. "$top/checks/guest/lib/qp.sh"
# shellcheck source=../lib/smb.sh
. "$top/checks/guest/lib/smb.sh"
# shellcheck source=../lib/switch.sh
. "$top/checks/guest/lib/switch.sh"
# shellcheck source=../../lib/qp-findings.sh
. "$top/checks/lib/qp-findings.sh"
# shellcheck source=../../../scripts/lib/debian.sh
. "$top/scripts/lib/debian.sh"

start_nfs_server() {
	echo '+3' >/proc/fs/nfsd/versions
	echo 'rdma 20049' >/proc/fs/nfsd/portlist
	echo 2 >/proc/fs/nfsd/threads
}

# The client asks rpc.mountd for the file handle, and the server asks it for each export.
export_nfs_share() {
	modprobe -a nfsd nfsv3 rpcrdma
	mount -t nfsd nfsd /proc/fs/nfsd
	mount -t tmpfs lib /var/lib
	mkdir /var/lib/nfs /run/rpcbind /tmp/nfs
	touch /var/lib/nfs/{etab,rmtab}
	{ cat /etc/passwd && echo _rpc:x:65533:65533::/:; } >/run/passwd
	mount --bind /run/passwd /etc/passwd
	"$nfs_root/sbin/rpcbind"
	wait_until "$nfs_root/usr/bin/rpcinfo"
	"$nfs_root/usr/sbin/exportfs" -i -o rw,sync,insecure,no_root_squash,no_subtree_check,fsid=1 192.0.2.2:/tmp/share
	"$nfs_root/usr/sbin/rpc.mountd" --port 20048
	start_nfs_server
}

mount_nfs_share() {
	run_on_server mount -i -t nfs 192.0.2.1:/tmp/share /tmp/nfs \
		-o vers=3,proto=rdma,port=20049,addr=192.0.2.1,mountproto=tcp,mountport=20048,nolock,hard
}

# write_nfs_file NAME: return once the server has the file.
write_nfs_file() {
	dd if=/dev/zero of="/tmp/nfs/$1" bs=64K count=1 conv=fsync status=none
}

use_nfs_share() {
	mount_nfs_share
	write_nfs_file healthy
}

# Prints 0 if the client has no QP.
get_client_qpn() {
	rdma resource show qp link rxe1 | awk '/type RC/ { qpn = $4 } END { print qpn + 0 }'
}

# has_later_client_qp QPN
has_later_client_qp() {
	(($(get_client_qpn) > $1))
}

has_sent_reject() {
	(($(</sys/class/infiniband/rxe0/ports/1/cm_tx_msgs/rej)))
}

restart_nfs_server() {
	echo 0 >/proc/fs/nfsd/threads
	write_nfs_file restarted &
	wait_until has_sent_reject
	start_nfs_server
	wait $!
	grep xprt: /proc/self/mountstats >"case-$case_name.mountstats.log"
	stat -c %s /tmp/share/restarted >"case-$case_name.size.log"
}

# The port stays down, since cifs gives up an attempt about when its first REQ is resent.
disconnect_smb_server() {
	local qpn

	set_cifs_limits smbd_keep_alive_interval=3
	mount_smb_share hard
	echo before >/tmp/mnt/file
	qpn=$(get_client_qpn)
	disconnect_cable
	wait_until has_later_client_qp "$qpn"
	dmesg | grep CIFS >"case-$case_name.dmesg.log"
}

run_workload() {
	setup_switched_hosts separate
	mkdir /tmp/share /tmp/mnt
	export_nfs_share
	run_case healthy-nfs use_nfs_share
	run_case nfs-restart restart_nfs_server
	umount -i /tmp/nfs
	wait_until has_no_rc_qps

	# Debian's kernels have no SMB Direct.
	modprobe -q smbdirect || return 0
	modprobe -a cifs ksmbd nls_utf8
	smb_transport=rxe
	start_smb_server
	run_case smb-port-down disconnect_smb_server
}

check_programs() {
	case_name=nfs-restart
	is "nfs-restart: the write completed" "$(read_log size)" 65536
	assert_logged "the client has connected twice" mountstats 'rdma 0 0 2 '
	case_name=smb-port-down assert_logged "the client's socket dropped" dmesg 'CIFS: VFS: .*smbdirect_socket_schedule_cleanup'
}

check_findings() {
	assert_healthy_case healthy-nfs
	assert_case nfs-restart "reconnected 1 192.0.2.1:20049" '^The server closed an established connection' \
		'connected again \S+ after the disconnect' 'meanwhile, no-listener for'
}

check_smb_findings() {
	like "smb-port-down: there is one finding" "$(list_failures case-smb-port-down.data)" '^port-down [12] rxe0 port 1$'
	like "smb-port-down: it has the dropped socket" \
		"$(query_findings port-down .evidence case-smb-port-down.data)" 'as a result, smb-[a-z-]+ for 1 connection'
}

nfs_packages=(nfs-kernel-server rpcbind)
nfs_root=$cache/nfs-$(hash_stdin <<<"bookworm ${nfs_packages[*]}")
unpack_debian_packages bookworm "$nfs_root" "${nfs_packages[@]}" || exit
GUEST_VARS=nfs_root run_guest run_workload
check_programs
check_findings
check_smb_findings
done_testing
