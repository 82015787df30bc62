# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# ksmbd starts, and cifs mounts it and copies files. The trace agrees with DebugData and with the
# bytes copied.

# copy_file NAME SIZE COUNT: to the share and back, in COUNT requests each way.
copy_file() {
	head -c $(($2 * $3)) /dev/urandom >"/tmp/$1"
	dd if="/tmp/$1" of="/tmp/mnt/$1" bs="$2"
	dd if="/tmp/mnt/$1" of="/tmp/$1.back" bs="$2" count="$3"
	sha256sum /tmp/{"$1","share/$1","$1.back"} >"$1.sums"
}

run_smb_copy() {
	start_smb_trace ib_verbs
	start_smb_server
	mount_smb_share
	# The small file is under rdma_readwrite_threshold, so it travels in sends.
	copy_file large 65536 16
	copy_file small 3000 1
	wait_until save_snapshot
	rdma resource show qp >qps
	umount /tmp/mnt
	stop_smb_trace
}

# Save DebugData and the trace so far, at a moment when no message is in flight.
save_snapshot() {
	grep -E 'smbdirect_(send|recv|mr):' "$tracefs/trace" >/tmp/before
	cat /proc/fs/cifs/DebugData >DebugData
	sleep 0.5
	grep -E 'smbdirect_(send|recv|mr):' "$tracefs/trace" >snapshot
	cmp -s /tmp/before snapshot
}

get_debug_data() {
	grep -oP "\\b$1: ?\\K\\d+" DebugData
}

check_connect() {
	assert_event_count "the mount's attempt names port, device and result" 1 \
		smb3_smbd_connect_done "addr=192.0.2.1:$port" rc=0 "dev=$client_dev"
	is "conn_id is DebugData's" "$(find_events smb3_smbd_connect_done | get_field conn_id)" \
		"$(grep -oP 'ConnectionId: \K\w+' DebugData)"
	assert_event_count "only on RoCE does port 5445 fail first" "$([[ $port == 445 ]] && echo 1 || echo 0)" \
		smb3_smbd_connect_err addr=192.0.2.1:5445 rc=-19 dev=none
	assert_event_count "smbdirect_connect has the server's address" 1 smbdirect_connect "$client" "dst=192.0.2.1:$port"
	listener=$(find_events smbdirect_listen "src=0.0.0.0:$port" backlog=10 err=0 | get_field sock_id)
	assert_event_count "that port's listener accepts the client's address" 1 smbdirect_accept "dev=${smb_transport}0" \
		"listener_id=$listener" "dst=$(find_events smbdirect_qp "$client" | get_field src)"
	for end in "$client" "$server"; do
		line=$(find_events smbdirect_qp "$end")
		ok "$end: rdma lists the traced QP" grep -qE \
			"link $(get_field dev <<<"$line")/$(get_field port <<<"$line") lqpn $(get_field qpn <<<"$line") .*type RC" qps
		assert_event_count "$end: the ESTABLISHED event is traced" 1 smbdirect_cm_event "$end" event=ESTABLISHED event_status=0
	done
	assert_event_count "the unmount is the client's first error" 1 smbdirect_teardown "$client" status=CONNECTED err=-108
}

check_negotiation() {
	for pdu in req resp; do
		sent=$(find_events smbdirect_negotiate_$pdu dir=OUT | sed 's/.*dir=OUT//')
		like "the $pdu has its sizes" "$sent" 'credits_requested=255 .*max_receive_size=1364'
		is "the $pdu arrives as sent" "$(find_events smbdirect_negotiate_$pdu dir=IN | sed 's/.*dir=IN//')" "$sent"
	done
	for pair in recv_credit_max:receive_credit_max recv_credit_target:receive_credit_target \
		max_send_size max_recv_size:max_receive_size max_fragmented_send_size \
		max_fragmented_recv_size max_read_write_size:max_readwrite_size responder_resources; do
		assert_event_count "${pair%:*} is DebugData's" 1 smbdirect_negotiated "$client" "${pair%:*}=$(get_debug_data "${pair#*:}")"
	done
}

check_credits() {
	sent=$(filter_lines smbdirect_send: "$client" <snapshot)
	received=$(filter_lines smbdirect_recv: "$client" <snapshot)
	initial=$(find_events smbdirect_negotiate_resp dir=IN | get_field credits_granted)
	is "credits granted less messages sent is DebugData's send_credits" \
		$((initial + $(sum_field credits_granted <<<"$received") - $(wc -l <<<"$sent"))) "$(get_debug_data send_credits)"
	is "credits granted less messages received is DebugData's receive_credits" \
		$(($(sum_field credits_granted <<<"$sent") - $(wc -l <<<"$received"))) "$(get_debug_data receive_credits)"
	is "the last message has DebugData's send and receive credits" \
		"$(filter_lines "$client" <snapshot | grep -v _mr: | tail -n 1 | grep -oE '(send|recv)_credits=[0-9]*' | xargs)" \
		"send_credits=$(get_debug_data send_credits) recv_credits=$(get_debug_data receive_credits)"
	is "the regions left are DebugData's" \
		"$(filter_lines smbdirect_mr: action=RELEASE <snapshot | tail -n 1 | get_field mr_credits)" \
		"$(get_debug_data mr_ready_count)"
}

check_bytes() {
	for file in large small; do
		is "the $file file's three checksums match" "$(cut -c1-64 $file.sums | uniq -c | awk '{ print $1 }')" 3
	done
	for op in READ WRITE; do
		is "the client registered the large file for $op" "$(find_events smbdirect_mr action=REGISTER_$op | sum_field length)" 1048576
		is "the server began RDMA_$op on the large file" "$(find_events smbdirect_rdma_rw op=RDMA_$op | sum_field length)" 1048576
		is "the server completed RDMA_$op on the large file" "$(find_events smbdirect_rdma_rw_done op=RDMA_$op err=0 | sum_field length)" 1048576
	done
	is "each region is invalidated" "$(find_events smbdirect_mr | grep -c _INV)" 32
	assert_event_count "each region is released" 32 smbdirect_mr action=RELEASE length=65536
	assert_event_count "the small file's write is one message of three fragments" 1 smbdirect_recv "$server" \
		"remaining_length=$((3000 - 1340))"
	for ends in "$client $server" "$server $client"; do
		bytes=$(find_events smbdirect_send "${ends% *}" | sum_field data_length)
		is "what ${ends% *} sent was received" "$(find_events smbdirect_recv "${ends#* }" | sum_field data_length)" "$bytes"
		is "what ${ends% *} sent was reassembled" "$(find_events smbdirect_reassembly "${ends#* }" | sum_field length)" "$bytes"
	done
}

check_verbs() {
	qp=(dev="${smb_transport}0" qpn="$(find_events smbdirect_qp "$server" | get_field qpn)")
	is "the server's QP posted the reads" \
		"$(find_events ib_verbs_post_send "${qp[@]}" | grep opcode=RDMA_READ | sum_field length)" 1048576
	is "the server's QP posted the writes" "$(find_events ib_verbs_post_send "${qp[@]}" opcode=RDMA_WRITE | sum_field length)" 1048576
	is "the server's QP posted each send, chained or not, and the negotiate response" \
		"$(find_events ib_verbs_post_send "${qp[@]}" | grep -c opcode=SEND)" $(($(find_events smbdirect_send "$server" | wc -l) + 1))
	assert_event_count "the server's QP posted a receive for each credit" 255+ ib_verbs_post_recv "${qp[@]}" num_sge=1 length=1364
	cq=$(find_events ib_verbs_post_send "${qp[@]}" | get_field cq_id | sort -u)
	is "the server's signaled requests complete in order, under their keys" \
		"$(find_events ib_verbs_completion "${qp[0]}" "cq_id=$cq" status=SUCCESS | get_field wr_cqe)" \
		"$(find_events ib_verbs_post_send "${qp[@]}" send_flags=SIGNALED | get_field wr_cqe)"
}

check_smb_copy() {
	port=445 client_dev=rxe1
	[[ $smb_transport == rxe ]] || port=5445 client_dev=siw0
	client=$(get_client_socket 1)
	server=$(get_server_socket 1)
	check_connect
	check_negotiation
	check_credits
	check_bytes
	check_verbs
}
