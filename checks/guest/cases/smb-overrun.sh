# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# A message larger than the buffer that the server offered for it, which siw reports on the QP.

run_smb_overrun() {
	start_smb_trace
	smbdpeer 192.0.2.1 5445 "$(make_negotiate_pdu)" recv "send=$(printf %04000d 0)" closed >peer
	stop_smb_trace
}

check_smb_overrun() {
	ok "the peer is disconnected" grep -q 'closed event=RDMA_CM_EVENT_DISCONNECTED' peer
	is "the QP's event is the first cause" "$(get_first_error_event "$(get_server_socket 1)")" \
		"smbdirect_qp_event: status=CONNECTED event=QP_FATAL"
	assert_event_count "the oversized receive completes with LOC_LEN_ERR" 1 smbdirect_wc_err op=RECV wc_status=LOC_LEN_ERR
}
