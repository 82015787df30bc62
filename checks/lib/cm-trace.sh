# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# For writing the CM events of drivers and kernels that the guest lacks, as tracefs prints them.

# shellcheck source=report.sh
. "$(dirname "${BASH_SOURCE[0]}")/report.sh"
# shellcheck source=connections.sh
. "$top/checks/lib/connections.sh"

worker=kworker/u8:1-50
client=198.51.100.1
server=198.51.100.2

# print_cm_event SECONDS EVENT FIELD...: from $task, which is NAME-PID and by default a worker.
print_cm_event() {
	printf '%23s [000] ..... %12.6f: %s: %s\n' "${task:-$worker}" "$1" "$2" "${*:3}"
}

# print_id_event SECONDS EVENT [FIELD...]: an rdma_cma event of ID $cm_id, from $src to $dst.
print_id_event() {
	print_cm_event "$1" "$2" "cm.id=${cm_id:-3} src=${src:-$client:50001} dst=${dst:-$server:4420}" \
		"tos=0${3:+ ${*:3}}"
}

# print_consumer_event SECONDS NAME [STATUS]: cm_event_handler. NAME may be a number.
print_consumer_event() {
	local -A numbers=([ADDR_RESOLVED]=0 [ADDR_ERROR]=1 [ROUTE_RESOLVED]=2 [CONNECT_REQUEST]=4
		[CONNECT_ERROR]=6 [REJECTED]=8 [ESTABLISHED]=9 [DISCONNECTED]=10 [MULTICAST_JOIN]=12
		[MULTICAST_ERROR]=13 [ADDR_CHANGE]=14)

	task='' print_id_event "$1" cm_event_handler "$2 (${numbers[$2]:-$2}/${3:-0})"
}

print_resolution() {
	print_consumer_event "$1" ADDR_RESOLVED
	print_consumer_event "$1" ROUTE_RESOLVED
}

# print_icm_event SECONDS EVENT STATE [FIELD]: an ib_cma event. The IDs follow from $cm_id.
print_icm_event() {
	print_cm_event "$1" "$2" "local_id=$((100 + ${cm_id:-3})) remote_id=$((200 + ${cm_id:-3})) state=$3" \
		"${4:-lap_state=LAP_UNINIT}"
}

print_request() {
	print_resolution "$1"
	print_id_event "$1" cm_send_req qp_num=17
	print_icm_event "$1" icm_send_req IDLE
}

# print_connect SECONDS: a stock kernel's client connects.
print_connect() {
	print_request "$1"
	print_id_event "$1" cm_send_rtu
	print_icm_event "$1" icm_send_rtu REP_RCVD
	print_consumer_event "$1" ESTABLISHED
}

# The TID of a request from $cm_id on a little-endian host.
get_tid() {
	printf '0x1%02x000000' $((100 + ${cm_id:-3}))
}

# print_send_completion SECONDS WC-STATUS RETRIES-LEFT
print_send_completion() {
	task='' print_cm_event "$1" ib_mad_send_done_handler dev_index=0 port_num=1 qp_num=1 "wc_status=$2" \
		mgmt_class=ComMgt method=Send status=OK base_version=1 class_version=2 agent_priv=0x1 \
		"wrtid=$(get_tid)" "retries_left=$3" max_retries=15 timeout=1152
}

# list_cm_findings FILE...: list_findings, less the MAD layer's.
list_cm_findings() {
	list_findings "$@" | grep -v '^mad-'
}

# print_report FILE...: why's text on one line, and then its exit status.
print_report() {
	{
		run_rdmatrace why "$@" 2>&1
		echo "status $?"
	} | tr -s ' \n' ' '
}
