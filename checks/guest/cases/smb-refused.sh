# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Refused negotiations: the real client with limits that one end cannot accept, then a peer that
# breaks the protocol.

# mount_with_invalid_limit SETTING: one mount with that setting of the client.
mount_with_invalid_limit() {
	local original

	original=$(<"/proc/fs/cifs/${1%=*}")
	set_cifs_limits "$1"
	mount_smb_share 2>>mounts || true
	set_cifs_limits "${1%=*}=$original"
}

run_peer() {
	run_on_smb_client smbdpeer 192.0.2.1 445 "$@" closed >>peers
}

run_smb_refused() {
	start_smb_trace
	mount_with_invalid_limit smbd_max_fragmented_recv_size=1000
	mount_with_invalid_limit smbd_max_receive_size=64
	# Here the client disconnects first. Drop the DREP, whose DISCONNECTED event would race with
	# rdma_destroy_id(). The SMB client is in the namespace called server.
	drop_cm_messages server DREP
	mount_with_invalid_limit smbd_max_send_size=512
	clear_drop_filters server
	run_peer "$(make_negotiate_pdu 0x200)" recv
	run_peer "$(make_negotiate_pdu 0x100 0)"
	run_peer send=0001
	run_peer "$(make_negotiate_pdu)" recv "$(make_data_pdu 4 4 0 0 20 0)"
	run_peer "$(make_negotiate_pdu)" recv "$(make_data_pdu 4 4 0 0 24 100)"
	run_peer "$(make_negotiate_pdu)" recv "$(make_data_pdu 4 4 0 200000)"
	run_peer
	stop_smb_trace
}

# assert_invalid_pdu NAME SOCKET FIELDS
assert_invalid_pdu() {
	is "$1" "$(get_first_error_event "$2")" "smbdirect_invalid: $3"
}

check_smb_refused() {
	is "three mounts fail" "$(grep -c 'mount error' mounts)" 3
	assert_event_count "the server traces the requested fragmented size" 1 smbdirect_negotiate_req "$(get_server_socket 1)" dir=IN max_fragmented_size=1000
	assert_invalid_pdu "the server rejects a fragmented size below its limit" "$(get_server_socket 1)" \
		"status=NEGOTIATE_RUNNING reason=MAX_FRAGMENTED_SIZE value=1000 limit=131072"
	assert_invalid_pdu "the server rejects a receive size below its limit" "$(get_server_socket 2)" "status=NEGOTIATE_RUNNING reason=MAX_RECEIVE_SIZE value=64 limit=128"
	assert_event_count "the client gets one DISCONNECTED for each negotiation that the server rejects" 2 smbdirect_cm_event dev=rxe1 event=DISCONNECTED

	# ksmbd offers half of its 255 receive buffers, which it has cut to the client's 512 bytes.
	client=sock_id=$(find_events smbdirect_negotiate_resp dir=IN max_fragmented_size=65280 | get_field sock_id)
	assert_invalid_pdu "the client rejects the server's fragmented size" "$client" \
		"status=NEGOTIATE_RUNNING reason=MAX_FRAGMENTED_SIZE value=65280 limit=131072"
	assert_event_count "the rejecting client's attempt fails with ECONNABORTED" 1 smb3_smbd_connect_err "$client" rc=-103
	assert_event_count "no client finishes negotiating" 0 smbdirect_negotiated dev=rxe1

	assert_invalid_pdu "an unknown version is rejected" "$(get_server_socket 4)" "status=NEGOTIATE_RUNNING reason=VERSION value=512 limit=256"
	assert_event_count "an unknown version is answered with NOT_SUPPORTED" 1 smbdirect_negotiate_resp "$(get_server_socket 4)" dir=OUT ntstatus=0xc00000bb
	ok "the peer receives NOT_SUPPORTED" grep -qE "^recv data=.{24}$(encode_little_endian 4 0xc00000bb)" peers
	assert_invalid_pdu "a request for no credits is rejected" "$(get_server_socket 5)" "status=NEGOTIATE_RUNNING reason=CREDITS_REQUESTED value=0 limit=1"
	assert_event_count "a short negotiate request is rejected" 1 smbdirect_invalid "$(get_server_socket 6)" reason=LENGTH value=2 limit=20
	assert_invalid_pdu "a misaligned data offset is rejected" "$(get_server_socket 7)" "status=CONNECTED reason=DATA_OFFSET value=20 limit=8"
	assert_invalid_pdu "data past the end of the message is rejected" "$(get_server_socket 8)" "status=CONNECTED reason=DATA_LENGTH value=124 limit=24"
	assert_invalid_pdu "a message over the reassembly limit is rejected" "$(get_server_socket 9)" "status=CONNECTED reason=FRAGMENTED_LENGTH value=200000 limit=173910"
	is "a peer that never negotiates times out" "$(get_first_error_event "$(get_server_socket 10)")" \
		"smbdirect_timeout: status=NEGOTIATE_NEEDED keepalive=PENDING timeout_ms=5000"
	is "each peer was disconnected" "$(grep -c 'closed event=RDMA_CM_EVENT_DISCONNECTED' peers)" 7
}
