#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# flow and events on the recorder's own events, and the reports on an archive of captures.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

addresses=(src=192.0.2.1:40000 dst=192.0.2.2:4420)
{
	print_event 1 rdmatrace_device dev=rxe0 dev_index=0
	print_event 1 rdmatrace_cm_id dev=rxe0 cm.id=7 "${addresses[@]}" qp_num=17 state=CONNECT pid=0 owner=nvme_rdma
	print_event 1 rdmatrace_cm_id dev=rxe0 cm.id=8 src=192.0.2.1:40001 dst=192.0.2.2:4420 qp_num=18 state=CONNECT \
		pid=0 owner=nvme_rdma
	print_event 2 rdmatrace_command_start command=nvme pid=200
	print_event 3 cm_event_handler cm.id=7 "${addresses[@]}" tos=0 event=DISCONNECTED status=0
	print_event 4 rdmatrace_command_exit command=nvme exit_status=0 signal=0 interrupted=0
} >recorded

run_rdmatrace events recorded >text
is "events prints the recorder's events" "$(grep -c ' rdmatrace:rdmatrace_' text)" 5
assert_same_lines "events reads the recorder's events back" "$(run_rdmatrace events text)" "$(<text)"
is "flow shows the recorder's event for its own connection only" \
	"$(print_columns event flow 40000 recorded | xargs)" "rdmatrace_cm_id cm_event_handler"

# print_qp SECONDS DEVICE QPN SOURCE DESTINATION DESTINATION-QPN: created and connected.
print_qp() {
	print_event "$1" ib_qp_create "dev=$2 qpn=$3 qp_type=RC send_cq_id=1 recv_cq_id=1 owner_pid=100 owner=tool"
	print_event "$1" ib_qp_modify "dev=$2 qpn=$3 qp_type=RC state=RTR port=1 dest_qpn=$6 path_mtu=1024 gid_index=1" \
		"gid_type=ROCE_V2 sgid=::ffff:192.0.2.$4 dgid=::ffff:192.0.2.$5 netdev=eth0 mask=STATE|AV|PATH_MTU|DEST_QPN"
}

# print_destruction SECONDS DEVICE QPN
print_destruction() {
	print_event "$1" ib_qp_destroy "dev=$2 qpn=$3 qp_type=RC send_cq_id=1 recv_cq_id=1 owner_pid=100 owner=tool"
}

# QPN 17 of rxe0 is used three times: by an earlier QP, by a connection, and by a QP that fails.
{
	print_qp 1.0 rxe0 17 1 3 5
	print_destruction 1.1 rxe0 17
	print_event 1.2 cm_id_attach cm.id=7 "${addresses[@]}" device=rxe0
	print_qp 1.2 rxe0 17 1 2 6
	print_event 1.3 cm_send_req cm.id=7 "${addresses[@]}" tos=0 qp_num=17
	print_destruction 1.4 rxe0 17
	print_event 1.4 cm_id_destroy cm.id=7 "${addresses[@]}" tos=0
	print_qp 1.5 rxe0 17 1 2 40000
	print_qp 1.5 rxe1 40000 2 1 17
	print_qp 1.5 rxe1 17 2 1 99
	print_event 1.6 ib_port_event dev=rxe1 port=1 event=PORT_ERR
	print_event 1.6 ib_port_event dev=rxe1 port=2 event=PORT_ERR
	print_event 1.7 ib_cq_wc_err dev=rxe0 qpn=17 cq_id=1 status=RETRY_EXC_ERR vendor_err=0x0
} >qps
is "flow shows the QP of a connection, and no other QP with its number" \
	"$(print_columns "since_us event" flow 40000 qps | grep ib_qp | xargs)" \
	"0 ib_qp_create 0 ib_qp_modify 200000 ib_qp_destroy"
is "flow --qp shows a QP, its peer and their ports" "$(print_columns "side event" flow --qp failed qps | xargs)" \
	"local ib_qp_create local ib_qp_modify peer ib_qp_create peer ib_qp_modify peer ib_port_event local ib_cq_wc_err"
like "with --qp, a number is a QPN" "$(run_rdmatrace flow --qp 40000 qps)" \
	$'^local  QP 40000  192.0.2.2  rxe1  tool\\[100\\]  open\npeer   QP 17 .* failed \\(RETRY_EXC_ERR\\)\n'
like "flow selects a QP if no connection matches" "$(run_rdmatrace flow 192.0.2.3 qps)" $'^local  QP 17 .*\npeer   not captured'
{
	print_qp 1 rxe0 17 1 2 6
	print_event 2 rdmatrace_counter dev=rxe0 port=1 counter=out_of_buffer increase=1 window_ns=250000000
	print_event 2 rdmatrace_qp_scan dev=rxe0 port=1 qp_count=0 result=SKIPPED
	print_event 3 rdmatrace_counter dev=rxe0 port=1 counter=req_cqe_error increase=1 window_ns=250000000
	print_event 3 rdmatrace_qp dev=rxe0 port=1 qpn=17 qp_type=RC state=ERR dest_qpn=6 pid=100 owner=tool
	print_event 3 rdmatrace_qp dev=rxe0 port=1 qpn=18 qp_type=RC state=RTS dest_qpn=7 pid=100 owner=tool
	print_event 3 rdmatrace_qp_scan dev=rxe0 port=1 qp_count=2 result=COMPLETE
	print_destruction 4 rxe0 17
} >polled
is "flow shows the poll that found a QP's failure" "$(run_rdmatrace flow failed polled | grep -oP 'poll: .*\S(?= +\| +\|)')" \
	$'poll: the port\'s req_cqe_error +1\npoll: the QP is in state ERR'
assert_fails "flow --qp fails if no QP matches" "no QP matches '18'" run_rdmatrace flow --qp 18 qps

mkdir captures
cp recorded captures/first
zcat "$top/checks/reports/record-0.1.0.data.gz" >captures/second
tar czf captures.tar.gz captures/{first,second}
for report in conn "flow 7002" "export --to "{perfetto,prometheus}; do
	# shellcheck disable=SC2086 # a command and its options
	for source in captures.tar.gz captures -; do
		assert_same_lines "$report reads the captures in $source as it reads their files" \
			"$(run_rdmatrace $report $source < <(cat captures.tar.gz) | sed -E 's/(captures.tar.gz|standard input)://g' | tr -s ' ')" \
			"$(run_rdmatrace $report captures/{first,second} | tr -s ' ')"
	done
done
done_testing
