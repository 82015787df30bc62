#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# why, qp, flow and export on the capture of each QP case, against what the case's programs logged.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"
# shellcheck source=../guest/lib/qp.sh
. "$top/checks/guest/lib/qp.sh"
# shellcheck source=../lib/qp-findings.sh
. "$top/checks/lib/qp-findings.sh"

# get_errno CASE ROLE: the errno that qpfault logged.
get_errno() {
	case_name=$1 get_logged "$2" errno
}

select_scenario() {
	out=$guest/$1
	enter_scenario "$1"
}

select_scenario qp-healthy
for capture in case-healthy-*.data; do
	run_rdmatrace why "$capture" >"$scratch/report"
	is "$capture: why exits 0" $? 0
	like "$capture: why examined its QPs" "$(xargs <"$scratch/report")" '\b[0-9]+ QPs'
	is "$capture: every QP was closed without an error" "$(print_columns "outcome error" qp "$capture" | sort -u)" "closed null"
done
assert_exit_status "QPs that were connected or flushed before the capture are no finding" 0 '' why case-existing.data
case_name=healthy-pingpong
is "qp has the client's process, both QPNs and both GIDs" \
	"$(print_columns "comm pid qpn dest_qpn src dst gid_type path_mtu state" qp --device rxe0 case-$case_name.data)" \
	"ibv_rc_pingpong $(get_logged client process) $(list_qpns client) $(list_qpns server) 192.0.2.1 192.0.2.2 ROCE_V2 1024 RTS"
like "the metrics have no error for a healthy QP" "$(run_rdmatrace export --to prometheus case-$case_name.data)" \
	'rdmatrace_qps\{device="rxe0",type="RC",outcome="closed",error="none"\} 1'
is "flow has each step of a QP and of its peer" \
	"$(print_columns "pid event" flow first --pid "$(get_logged client process)" case-$case_name.data | grep ib_qp_ | sort | uniq -c | xargs)" \
	"$(for role in client server; do printf "%s $(get_logged $role process) ib_qp_%s\n" 1 create 1 destroy 3 modify; done | sort -k2 | xargs)"
like "flow shows a connection's QP among its messages" "$(run_rdmatrace flow 7001 case-healthy-rping.data)" \
	'QP [0-9]+ created.*-- REQ -+>.*QP -> RTR.*<- REP .*QP -> RTS.*-- RTU -+>.*QP [0-9]+ destroyed'

select_scenario qp-setup
like "flow shows the failed call that led to a reject" "$(run_rdmatrace flow failed case-create-qp.data)" \
	"REQ arrives.*ib_qp_create_err -$(get_errno create-qp server).*<- REJ "
assert_case gid-families "qp-gid-invalid 1 rxe1" 'different address families'
assert_case gid-empty "qp-gid-invalid 1 rxe1" 'GID index 9 of port 1 is empty'
assert_case no-grh "qp-gid-invalid 1 rxe1" 'requires a GRH'
assert_case modify-errors \
	"qp-gid-invalid 1 rxe0;qp-gid-invalid 1 rxe0;qp-gid-invalid 1 rxe0;qp-modify-failed 1 rxe0;qp-modify-failed 1 rxe0;qp-modify-failed 1 rxe0" \
	"errno $(get_errno modify-errors route)\\). There is no route to 2001:db8:1::9" 'max_rd_atomic 255' 'Port 0 does not exist'
assert_case gid-namespace "qp-gid-invalid 1 rxe0" 'veth0 in another network namespace'
assert_case neighbor "qp-neighbor-timeout 1 192.0.2.77" \
	"errno $(get_errno neighbor client)\\). The neighbour 192.0.2.77 did not answer on veth0"
assert_case gateway "qp-neighbor-timeout 1 203.0.113.9" 'gateway to 203.0.113.9, 192.0.2.88, did not answer'
assert_case memlock "mr-memlock-limit 1 rxe0" 'only 65536 bytes' '1048576 bytes requested, with 0 already'
assert_case memlock-total "mr-memlock-limit 1 rxe0" "errno $(get_errno memlock-total client)\\)" 'with 40960 already'
assert_case prot-none "mr-register-failed 1 rxe0" "not be pinned \\(EFAULT, errno $(get_errno prot-none client)\\)"
assert_case mr-access "mr-register-failed 1 rxe0" 'require local write'
assert_case create-cq "cq-create-failed 1 rxe0" "allows $(case_name=create-cq get_logged client max_cqe)\\."
assert_case create-qp "qp-create-failed 1 rxe1" "allows $(case_name=create-qp get_logged server max_qp_wr)\\." \
	'as a result, application-refused for 1 connection to 192.0.2.2:7001'

select_scenario qp-network
assert_case no-route "address-error 1 198.51.100.1:7000" 'ENETUNREACH, errno 101\). There is no route'
assert_case foreign-address "bind-failed 1 192.0.2.99:7000" EADDRNOTAVAIL
assert_case address-in-use "bind-failed 1 192.0.2.2:7001" 'rdma_bind_addr\(\) failed \(EADDRINUSE'
assert_case listen-in-use "bind-failed 1 192.0.2.1:7002" "rdma_listen.*errno $(get_errno listen-in-use client)"
assert_case route-mtu "route-error 1 192.0.2.2:7005" 'rdma_resolve_route\(\) failed \(EINVAL'
assert_case other-address "no-listener-on-address 1 192.0.2.2:7003" 'bound for another address'
assert_case other-namespace "no-listener-on-address 1 192.0.2.2:7004" 'not bound in the network namespace'
# Soft-RoCE does not count a QP that it flushes because its netdev is down, so that may be a warning.
like "port-down: one finding for each port at most, with the duration" \
	"$(print_columns "cause subject evidence" why case-port-down.data | sort | paste -sd ' ')" \
	'^(port-down rxe. port 1 PORT_ERR at \S+ and PORT_ACTIVE \S+ later(;[^;]*)* ?){1,2}$'
new_index=$(case_name=gid-moved read_log gids | sed -n 's|.*/\([0-9]\):.*:c000:0201$|\1|p')
# No counter rises here on Soft-RoCE, so gid-changed is a failure only if a scan happened to find the QP.
is "gid-moved: the findings" "$(print_columns "cause count subject" why case-gid-moved.data | sort | paste -sd ';')" \
	"gid-changed 1 rxe0 port 1;qp-gid-invalid 1 rxe0"
like "gid-moved: why names the new index and the owner of the QP" "$(print_columns "cause peers evidence" why case-gid-moved.data)" \
	"gid-changed qpfault\\[$(case_name=gid-moved get_logged client process)\\] index 1 was deleted .* later at index $new_index"
like "gid-moved: why offers the new index" "$(get_explanation qp-gid-invalid case-gid-moved.data)" \
	"suit the destination: $new_index \\(192.0.2.1"

select_scenario qp-transport
like "mtu-mismatch: one finding, with both MTUs" "$(print_columns "cause sentence" why case-mtu-mismatch.data)" \
	'^qp-mtu-mismatch The path MTU is (512 at one end and 1024|1024 at one end and 512) at the other, so only small messages pass\.$'
assert_case wrong-qpn "qp-peer-mismatch 1 192.0.2.2" 'to QP 999' "other end, $(get_qp_pattern wrong-qpn server)"
assert_case wrong-gid "qp-peer-mismatch 1 192.0.2.3" 'sends to 192.0.2.3, .* has the GID 192.0.2.2'
assert_case peer-killed "qp-peer-gone 1 192.0.2.2" "first to go was $(get_qp_pattern peer-killed server)"
assert_case packet-loss "qp-retry-exceeded 1 192.0.2.2" "$(get_qp_pattern packet-loss client) failed with RETRY_EXC_ERR" \
	'timeout 14 \(67.1ms\), retry_cnt 6' 'retry_exceeded_err \+1, .*completer_retry_err \+'
assert_case quick-exit "qp-retry-exceeded 1 rxe0" \
	"which one is unknown, of (QP [0-9]+ \\(qpfault\\[$(case_name=quick-exit get_logged client process)\\]\\)[,;] ){3}the port"
assert_case rnr "qp-rnr-retry-exceeded 1 192.0.2.2" "$(get_qp_pattern rnr client) failed with RNR_RETRY_EXC_ERR" 'rnr_retry 2'
# Soft-RoCE does not count the requester's status 10.
like "access: the responder is the subject" "$(print_columns "cause subject evidence" why case-access.data)" \
	"^qp-access-error 192.0.2.2 $(get_qp_pattern access server) got the event QP_ACCESS_ERR[^"$'\n'"]*\$"
assert_case cq-overrun "cq-error 1 rxe1" IBV_EVENT_CQ_ERR
like "kernel-qp: why has the status that dmesg shows" "$(get_explanation qp-error case-kernel-qp.data)" \
	"completion status $(case_name=kernel-qp read_log dmesg | sed -n 's/.*nvmet_rdma: .* failed with status .*(\([0-9]*\))$/\1/p' | head -n 1) "

case_name=access
is "qp lists the responder's error" "$(print_columns "qpn outcome error" qp --pid "$(get_logged server process)" case-access.data)" \
	"$(list_qpns server) failed QP_ACCESS_ERR"
is "the summary counts by outcome" "$(print_columns "outcome count" qp --summary case-rnr.data | xargs)" "failed 1 closed 1"
like "the metrics count the error" "$(run_rdmatrace export --to prometheus case-access.data)" \
	'rdmatrace_qps\{device="rxe1",type="RC",outcome="failed",error="QP_ACCESS_ERR"\} 1'
is "the timeline has an error slice for the failed QP" \
	"$(run_rdmatrace export --to perfetto case-rnr.data | grep -c '"name": *"error".*"outcome"')" 1
done_testing
