# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# More clients connect at once than ksmbd's backlog holds, and none of them negotiates.

run_smb_backlog() {
	start_smb_trace
	run_on_server cmfault client 192.0.2.1 445 --count 16 --parallel 16 --do hold >clients
	stop_smb_trace
}

check_smb_backlog() {
	refused=$(grep -c event=REJECTED clients)
	ok "some clients are rejected" test "$refused" -gt 0
	assert_event_count "each reject is traced with EBUSY" "$refused" smbdirect_accept dev=rxe0 sock_id=0 err=-16
	assert_event_count "the accepted clients time out in negotiation" $((16 - refused)) smbdirect_timeout status=NEGOTIATE_NEEDED timeout_ms=5000
}
