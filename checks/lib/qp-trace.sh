# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Synthetic traces of the QP layer.

# shellcheck source=report.sh
. "$(dirname "${BASH_SOURCE[0]}")/report.sh"

# Host N has the device rxeN and the address 192.0.2.N. Its QPs belong to process N.

# print_object TIME create|destroy HOST QPN
print_object() {
	print_event "$1" "ib_qp_$2" "dev=rxe$3 qpn=$4 qp_type=RC send_cq_id=1 recv_cq_id=1 owner_pid=$3 owner=rank"
}
# print_attributes TIME EVENT HOST QPN STATE [PEER-HOST PEER-QPN]; $mtu, $netdev_mtu and $gid_type are optional.
print_attributes() {
	print_event "$1" "ib_qp_$2" "dev=rxe$3 qpn=$4 qp_type=RC state=$5 step=NONE err=0 port=1 access=0x0 pkey_index=0" \
		"dest_qpn=${7:-0} path_mtu=${mtu:-1024} timeout=14 retry_cnt=7 rnr_retry=7 min_rnr_timer=0 rd_atomic=0" \
		"dest_rd_atomic=0 dlid=0 sl=0 traffic_class=0 hop_limit=0 gid_index=1 gid_type=${gid_type:-ROCE_V2}" \
		"sgid=::ffff:192.0.2.$3 dgid=::ffff:192.0.2.${6:-0} netdev=eth0 netdev_mtu=${netdev_mtu:-9000} netns=1" \
		"task_netns=1 mask=STATE${6:+|AV|PATH_MTU|DEST_QPN|RETRY_CNT}"
}
# print_connect TIME HOST QPN PEER-HOST PEER-QPN
print_connect() {
	print_object "$1" create "$2" "$3"
	print_attributes "$1" modify "$2" "$3" RTR "$4" "$5"
}
# print_counter TIME HOST COUNTER [INCREASE]: it rose in the last $window nanoseconds.
print_counter() {
	print_event "$1" rdmatrace_counter "dev=rxe$2 port=1 counter=$3 increase=${4:-1} window_ns=${window:-50000000}"
}
# print_listed TIME HOST QPN STATE
print_listed() {
	print_event "$1" rdmatrace_qp "dev=rxe$2 port=1 qpn=$3 qp_type=RC state=$4 dest_qpn=0 pid=$2 owner=rank"
}
# print_scan TIME HOST [RESULT]: the end of a scan, and of its poll.
print_scan() {
	print_event "$1" rdmatrace_qp_scan "dev=rxe$2 port=1 qp_count=0 result=${3:-COMPLETE}"
	print_event "$1" rdmatrace_poll "timed_out=0 window_ns=1000000"
}
# print_close TIME HOST QPN STATE: with ERR, a poll finds that it failed with an unknown status.
print_close() {
	if [[ $4 == ERR ]]; then
		print_counter "$1" "$2" req_cqe_error
		print_listed "$1" "$2" "$3" ERR
		print_scan "$1" "$2"
	fi
	print_object "$1" destroy "$2" "$3"
}
print_pair() {
	print_connect 1 1 11 2 22
	print_connect 1 2 22 1 11
}
# print_completion TIME STATUS
print_completion() {
	print_event "$1" ib_cq_wc_err "dev=rxe1 qpn=11 cq_id=1 status=$2 vendor_err=0x81"
}
# print_port_event TIME EVENT
print_port_event() {
	print_event "$1" ib_port_event "dev=rxe1 port=1 event=$2"
}
# assert_findings NAME EXPECTED FILE...
assert_findings() {
	is "$1" "$(print_columns "severity cause count" why "${@:3}" | paste -sd ';')" "$2"
}
