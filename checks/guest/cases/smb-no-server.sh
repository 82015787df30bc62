# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Mounts that fail: nobody listens, and no RDMA device leads to the address.

run_smb_no_server() {
	ip link add plain type dummy
	ip address add 198.51.100.1/24 dev plain
	ip link set plain up
	start_smb_trace
	mount_smb_share 2>no-listener || true
	mount.cifs //198.51.100.1/share /tmp/mnt -o rdma,vers=3.1.1,guest 2>no-device || true
	stop_trace
}

check_smb_no_server() {
	like "the first mount is refused" "$(<no-listener)" 'error\(111\)'
	assert_event_count "port 5445 has no device" 1 smb3_smbd_connect_err conn_id=0x1 addr=192.0.2.1:5445 rc=-19 dev=none
	assert_event_count "port 445 has the mount's error" 1 smb3_smbd_connect_err conn_id=0x1 addr=192.0.2.1:445 rc=-111 dev=rxe1
	socket=sock_id=$(find_events smb3_smbd_connect_err rc=-111 | get_field sock_id)
	is "the mount's first error is a reject for the service ID" "$(get_first_error_event "$socket")" \
		"smbdirect_cm_event: status=RDMA_CONNECT_RUNNING event=REJECTED event_status=8"
	assert_event_count "the teardown names the CM event handler" 1 smbdirect_teardown "$socket" err=-111 func=smbdirect_connect_rdma_event_handler
	assert_event_count "device and QPN join the socket to the CM" 1 ib_cm_connect dev=rxe1 role=active \
		"local_qpn=$(find_events smbdirect_qp "$socket" | get_field qpn)"
	like "the second mount finds no device" "$(<no-device)" 'not supported|error\(19\)'
	assert_event_count "the second mount fails with ENODEV on both ports" 2 smb3_smbd_connect_err conn_id=0x2 rc=-19 dev=none
	assert_event_count "no attempt succeeds" 0 smb3_smbd_connect_done
	assert_event_count "every socket is destroyed" 4 smbdirect_status new_status=DESTROYED
}
