# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Credit stalls: the real client with small limits on a slow link, and a peer that grants late.

run_smb_stall() {
	head -c 1572864 /dev/urandom >/tmp/data
	start_smb_trace

	# An answer is requested, but the credit to send it comes two seconds later.
	run_on_smb_client smbdpeer 192.0.2.1 445 "$(make_negotiate_pdu)" recv "$(make_data_pdu 4 0 1)" sleep=2000 \
		"$(make_data_pdu 4 4 0)" recv >peer

	set_cifs_limits smbd_send_credit_target=4 rdma_readwrite_threshold=65536
	mount_smb_share
	tc qdisc add dev veth0 root netem delay 100ms
	dd if=/tmp/data of=/tmp/mnt/sends bs=16K count=1
	tc qdisc del dev veth0 root
	umount /tmp/mnt

	# Writeback of three requests, each of which takes nearly all of the server's RDMA contexts.
	set_cifs_limits smbd_send_credit_target=255 rdma_readwrite_threshold=4096
	mount_smb_share cache=strict,wsize=524288
	tc qdisc add dev veth0 root netem delay 100ms
	dd if=/tmp/data of=/tmp/mnt/regions bs=512K conv=fsync
	cmp /tmp/data /tmp/share/regions
	cmp -n 16384 /tmp/data /tmp/share/sends
	tc qdisc del dev veth0 root
	umount /tmp/mnt
	stop_smb_trace
}

get_longest_wait() {
	find_events smbdirect_credit_wait_done "$@" err=0 | get_field wait_us | sort -n | tail -n 1
}

check_smb_stall() {
	server=$(get_server_socket 1)
	assert_event_count "the server runs out of send credits" 1 smbdirect_credit_wait "$server" pool=SEND needed=1 available=0
	assert_event_count "the server receives a message that grants no credit" 1 smbdirect_recv "$server" credits_granted=0 flags=0x1 send_credits=0
	waited=$(get_longest_wait "$server" pool=SEND)
	ok "the wait is about the peer's sleep, and within its run" \
		test "$waited" -gt 1000000 -a "$waited" -lt "$(tail -n 1 peer | get_field us)"
	assert_event_count "the late grant ends the wait" 1 smbdirect_credit_wait_done "$server" pool=SEND available=4 err=0

	assert_event_count "the client is granted the four credits that it asks for" 1 smbdirect_negotiated "$(get_client_socket 1)" send_credits=4
	ok "with four credits, a write waits for a round trip" test "$(get_longest_wait "$(get_client_socket 1)")" -ge 50000
	# The grant comes with the acknowledgement, so only a race makes it wait for send credits too.
	assert_event_count "the client waits for its LOCAL credits" 1+ smbdirect_credit_wait "$(get_client_socket 1)" pool=LOCAL available=0
	assert_event_count "large writes wait for RDMA contexts" 1+ smbdirect_credit_wait "$(get_server_socket 3)" pool=RW
	is "every wait ends" "$(find_events smbdirect_credit_wait_done | wc -l)" "$(find_events smbdirect_credit_wait | wc -l)"
}
