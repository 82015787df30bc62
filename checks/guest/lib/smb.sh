# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The real cifs client and ksmbd, for scenarios.
#
# ksmbd and siw work only in the first network namespace. So the SMB server is 192.0.2.1, on rxe0
# or siw0. The client is on rxe1, at the far end of setup_two_hosts, or shares siw0 with the server.

# For the devices of $smb_transport, rxe or siw.
setup_smb_hosts() {
	setup_two_hosts "$smb_transport"
	modprobe -a cifs ksmbd nls_utf8
	mkdir /tmp/share /tmp/mnt
}

run_on_smb_client() {
	if [[ $smb_transport == rxe ]]; then run_on_server "$@"; else "$@"; fi
}

start_smb_server() {
	cat >/tmp/ksmbd.conf <<-CONF
		[global]
		server multi channel support = yes
		smbd max io size = 512K
		[share]
		path = /tmp/share
		read only = no
	CONF
	ksmbd.adduser -a root -p secret -i /tmp/ksmbd.db -c /tmp/ksmbd.conf
	ksmbd.mountd -n -c /tmp/ksmbd.conf -u /tmp/ksmbd.db &
	wait_until pgrep -f ksmbd-smbdirect-listener-5445
}

# mount_smb_share [OPTIONS]: uncached, so that each read() and write() is one SMB request.
mount_smb_share() {
	run_on_smb_client mount.cifs //192.0.2.1/share /tmp/mnt \
		-o "rdma,vers=3.1.1,user=root,pass=secret,cache=none${1:+,$1}"
}

# set_cifs_limits NAME=VALUE...: the client's limits, for later mounts.
set_cifs_limits() {
	local setting

	for setting; do echo "${setting#*=}" >"/proc/fs/cifs/${setting%=*}"; done
}

start_smb_trace() {
	start_trace smbdirect cifs:smb3_smbd_connect_{done,err} ib_cm rdma_cma "$@"
	[[ $smb_transport == rxe ]] || start_record --buffer 2048
}

has_no_rc_qps() {
	! rdma resource show qp | grep -q 'type RC'
}

stop_smb_trace() {
	wait_until has_no_rc_qps
	stop_trace
}

# Run each of $smb_cases in a directory of its own, with tracing as it is after boot.
run_smb_cases() {
	local name

	setup_smb_hosts
	for name in $smb_cases; do
		echo >"$tracefs/set_event"
		echo >"$tracefs/trace"
		mkdir "$name"
		cd "$name" || return
		"run_$(get_case_identifier "$name")"
		cd ..
	done
}

get_case_identifier() {
	local name=${1%-siw}

	echo "${name//-/_}"
}

# encode_little_endian BYTES VALUE...: little-endian hex, for smbdpeer's send step.
encode_little_endian() {
	local value i

	for value in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do printf %02x $((value >> 8 * i & 255)); done
	done
}

# make_negotiate_pdu [VERSION [CREDITS_REQUESTED]]: MS-SMBD 2.2.1
make_negotiate_pdu() {
	echo "send=$(encode_little_endian 2 "${1:-0x100}" "${1:-0x100}" 0 "${2:-4}")$(encode_little_endian 4 1364 1364 131072)"
}

# make_data_pdu CREDITS_REQUESTED CREDITS_GRANTED FLAGS [REMAINING OFFSET LENGTH]: MS-SMBD 2.2.3
make_data_pdu() {
	echo "send=$(encode_little_endian 2 "$1" "$2" "$3" 0)$(encode_little_endian 4 "${4:-0}" "${5:-0}" "${6:-0}" 0)"
}

# The rest runs on the host.

# run_smb_scenario TRANSPORT CASE...: a boot is slow, so the cases of ../cases share one. Each writes
# its capture in build/guest/CASE, as a scenario does.
run_smb_scenario() {
	local name

	smb_transport=$1
	smb_cases=${*:2}
	for name in "$top"/checks/guest/cases/*.sh; do
		# shellcheck source=/dev/null
		. "$name"
	done
	GUEST_VARS='smb_transport smb_cases' run_guest run_smb_cases
	for name in $smb_cases; do
		echo "# $name"
		rm -rf "${out:?}/../$name"
		ln -s "$scenario/$name" "$out/../$name"
		cd "$out/$name" || exit
		check_trace
		check_sockets
		"check_$(get_case_identifier "$name")"
	done
	done_testing
}

# sum_field FIELD: over the lines of standard input.
sum_field() {
	get_field "$1" | awk '{ total += $1 } END { print total + 0 }'
}

# get_client_socket N, get_server_socket N: "sock_id=ID" of the Nth mount or accepted connection.
get_client_socket() {
	find_events smb3_smbd_connect_done | sed -n "$1p" | grep -o 'sock_id=[0-9]*'
}

get_server_socket() {
	find_events smbdirect_accept err=0 | sed -n "$1p" | grep -o 'sock_id=[0-9]*'
}

# get_first_error_event SOCKET: the text of the event that comes before the socket's teardown.
get_first_error_event() {
	filter_lines "$1" <trace.txt | grep -E ' smbdirect_(timeout|invalid|wc_err|qp_event|cm_event|teardown):' |
		grep -m1 -B1 smbdirect_teardown | sed -En '1s/.* (smbdirect_.*) dev=[^ ]* sock_id=[0-9]*/\1/p'
}

# Assert the invariants of every socket.
check_sockets() {
	is "each socket's status changes chain" "$(find_events smbdirect_status | awk '
		{ id = $(NF - 2); old = substr($(NF - 1), 12) }
		id in last && last[id] != old { print }
		{ last[id] = substr($NF, 12) }')" ""
	is "no socket has two first errors" "$(find_events smbdirect_teardown | get_field sock_id | sort | uniq -d)" ""
	is "perf with no plugin prints each kind of event as the kernel does" "$(comm -23 \
		<(list_event_texts <trace.txt) <(HOME=/nonexistent perf script -i perf.data -F trace:event,trace | list_event_texts))" ""
}

# The distinct texts of our events, without the values that differ between two tracers' copies.
list_event_texts() {
	grep -oE '\b(smbdirect|smb3|ib_verbs)_[a-z0-9_]*: .*' |
		sed -E 's/: +/: /; s/ (wr_cqe|wait_us|available|(send|local|recv|rw|mr)_credits)=[^ ]*//g' | sort -u
}
