#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# smbd and why on the SMB Direct scenarios' captures, against what mount, cifs and the peers saw.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

# list_sockets ROLE KEYS: those keys of each such socket that had a device, oldest first.
list_sockets() {
	print_columns "sock_id role outcome $2" smbd perf.data | sort -n |
		awk -v role="$1" '$2 == role && $3 != "skipped"' | cut -d' ' -f4-
}

get_debug_value() {
	grep -oP "\\b$1: ?\\K\\w+" DebugData
}

for name in smb-copy smb-copy-siw; do
	enter_scenario $name
	is "$name: a copy has no failure" "$(list_mad_smb_failures)" ""
	is "the mount's socket was closed by the unmount" "$(list_sockets client "comm outcome cause")" \
		"mount.cifs closed local-close"
	is "its connection and limits are DebugData's" \
		"$(list_sockets client "conn_id recv_credit_max max_send_size max_recv_size max_read_write_size")" \
		"$(($(get_debug_value ConnectionId))) $(for key in receive_credit_max max_{send,receive,readwrite}_size; do
			get_debug_value "$key"
		done | xargs)"
	is "both ends moved the large file twice by RDMA" "$(list_sockets client bytes_rdma) $(list_sockets server bytes_rdma)" \
		"2097152 2097152"
	is "each end received the bytes that the other sent" "$(list_sockets client "bytes_sent bytes_received")" \
		"$(list_sockets server "bytes_received bytes_sent")"
	assert_same_rows_in_each_format "sock_id role dev src dst outcome cause" smbd
done

enter_scenario smb-no-server
is "each failed mount has one finding" "$(list_mad_smb_failures)" $'smb-no-device 1 198.51.100.1:445\nsmb-refused 1 192.0.2.1:445'
like "the finding has the port, device and result of each attempt" "$(get_explanation smb-refused perf.data)" \
	"port 5445 \(iWARP\): -19.*port 445 .* on rxe1: -$(grep -oP 'error\(\K\d+' no-listener)"

enter_scenario smb-refused
is "each failed mount is a failed socket" "$(list_sockets client outcome | grep -c failed)" "$(grep -c 'mount error' mounts)"
is "the server says what was wrong with each peer" "$(list_sockets server "cause detail" | cut -d' ' -f1,2)" "\
negotiation MAX_FRAGMENTED_SIZE
negotiation MAX_RECEIVE_SIZE
peer-close DISCONNECTED
negotiation VERSION
negotiation CREDITS_REQUESTED
negotiation LENGTH
bad-pdu DATA_OFFSET
bad-pdu DATA_LENGTH
bad-pdu FRAGMENTED_LENGTH
setup-timeout NEGOTIATE_NEEDED"

enter_scenario smb-stall
like "the stall names its pool and the grants before it" "$(get_explanation smb-credit-stall perf.data)" \
	"its SEND credits.* needed 1 and had 0.*granted"
read -r pool waited <<<"$(list_sockets server "longest_wait_pool longest_wait_us")"
ok "the stall lasted for the peer's sleep" test "$pool" = SEND -a "$waited" -gt 1000000 \
	-a "$waited" -lt "$(tail -n 1 peer | grep -oP '\bus=\K\d+')"
is "a stall that ends is no failure" "$(list_mad_smb_failures)" ""
is "the summary has every wait" \
	"$(print_columns "measure count" smbd --summary perf.data | awk '$1 == "credit-wait" { n += $2 } END { print n }')" \
	"$(grep -c smbdirect_credit_wait_done: trace.txt)"

enter_scenario smb-reconnect
like "a dead link is a failed send, not the flushes after it" "$(list_sockets client "outcome cause detail" | head -n 1)" \
	"dropped completion-error SEND completed with RETRY_EXC_ERR"
is "reconnects time out until one works" "$(list_sockets client "outcome cause" | tail -n +2 | uniq | xargs)" \
	"failed setup-timeout open null"
like "why reports the first cause" "$(list_mad_smb_failures)" "smb-completion-error 1 192.0.2.1:445"

enter_scenario smb-backlog
is "a full backlog is the server's refusal" "$(list_sockets server "cause detail" | grep not-accepted | sort -u)" \
	"not-accepted listen backlog full"

enter_scenario smb-keepalive
is "an idle connection drops on its keepalive" "$(list_sockets client "outcome cause err" | head -n 1)" "dropped keepalive -110"
like "the finding names the keepalive" "$(get_explanation smb-keepalive perf.data)" "did not answer a keepalive"
done_testing
