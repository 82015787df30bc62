# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The link drops all packets under a mount, and then recovers. On Soft-RoCE the next send fails first.
# On siw, TCP keeps retransmitting, so only the keepalive detects the loss.

wait_for_reconnect() {
	wait_until is_traced smb3_smbd_connect_done 2
	wait_until cp /tmp/mnt/file file
	stop_trace
}

mount_and_write() {
	start_smb_trace
	mount_smb_share hard
	echo before >/tmp/mnt/file
}

run_smb_reconnect() {
	mount_and_write
	tc qdisc add dev veth0 root netem loss 100%
	run_on_server tc qdisc add dev veth1 root netem loss 100%
	ls /tmp/mnt/other &
	wait_until is_traced 'connect_err.* rc=-110'
	tc qdisc del dev veth0 root
	run_on_server tc qdisc del dev veth1 root
	wait_for_reconnect
}

run_smb_keepalive() {
	set_cifs_limits smbd_keep_alive_interval=1
	mount_and_write
	wait_until is_traced action=ANSWERED
	tc qdisc add dev lo root netem loss 100%
	wait_until is_traced 'teardown.* err=-110'
	tc qdisc del dev lo root
	# The server's end closes when TCP next retransmits, which must not be as the recorders stop.
	wait_until is_traced 'dev=siw0 .*new_status=DESTROYED' 2
	wait_for_reconnect
}

check_reconnect() {
	old=$(get_client_socket 1)
	assert_event_count "the connection keeps its conn_id" 2+ smb3_smbd_connect_done \
		"conn_id=$(find_events smb3_smbd_connect_done "$old" | get_field conn_id)"
	ok "the reconnected mount has a new socket" test "$old" != "$(get_client_socket 2)"
	is "the file is readable after the reconnect" "$(<file)" before
}

check_smb_reconnect() {
	check_reconnect
	# The QP's receives are flushed to another CQ, which may be polled first.
	like "the first cause is a completion" "$(get_first_error_event "$old")" 'wc_err: .*wc_status=(RETRY_EXC|WR_FLUSH)_ERR'
	assert_event_count "the send ran out of retries" 1 smbdirect_wc_err "$old" op=SEND wc_status=RETRY_EXC_ERR
	ok "the kernel log has the retry error" grep -q 'transport retry counter exceeded' "$out/console.log"
	assert_event_count "a reconnect times out while the link is down" 1+ smbdirect_timeout dev=rxe1 \
		status=RDMA_CONNECT_RUNNING timeout_ms=5000
}

check_smb_keepalive() {
	check_reconnect
	for action in IDLE SENT ANSWERED; do
		assert_event_count "a keepalive before the drop: $action" 1+ smbdirect_keepalive "$old" action=$action
	done
	is "only a keepalive that was sent is answered" \
		"$(find_events smbdirect_keepalive "$old" | get_field action | grep -v PEER_REQUEST | xargs | grep -o 'IDLE ANSWERED')" ""
	assert_event_count "the server receives the keepalive request" 1+ smbdirect_keepalive "$(get_server_socket 1)" action=PEER_REQUEST
	is "the first cause is the keepalive" "$(get_first_error_event "$old")" \
		"smbdirect_timeout: status=CONNECTED keepalive=SENT timeout_ms=5000"
	assert_event_count "the teardown names the idle timer" 1 smbdirect_teardown "$old" err=-110 func=smbdirect_connection_idle_timer_work
	ok "the kernel log has the keepalive timeout" grep -q 'timeout sc->idle.keepalive=SENT' "$out/console.log"
	assert_event_count "flushed completions after the timeout are not traced" 0 smbdirect_wc_err "$old"
}
