# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# One mix of good and failed connections and MADs, for each kernel without the series. It leaves
# perf.data, trace.dat and trace.txt with the same events, and what each program saw:
#
#   7014 7016  two good connections       7044 7046  destroyed unanswered
#   7024 7026  nobody listens             7054 7056  SIDR, answered
#   7034 7036  rejected, with data         7064       no such host: UNREACHABLE after 16 REQs
#   7074       rping, with QPs            7084 7094  iWARP: rping, and nobody listens
#
# Ports end in the IP version. In Debian's 6.1 and 6.12, Soft-RoCE lives only in the first network
# namespace, so both ends are on rxe0; and there is no siw, so no iWARP.

# shellcheck source=fabric.sh
. "$(dirname "${BASH_SOURCE[0]}")/fabric.sh"
# shellcheck source=cm.sh
. "$top/checks/guest/lib/cm.sh"

# In the guest

# Like setup_two_hosts, but the server's addresses are on the client's device.
setup_one_host() {
	modprobe -a rdma_rxe rdma_ucm ib_umad
	ln -s /proc/1/ns/net /run/server.net
	ip link add veth0 address 02:00:00:00:00:01 type veth peer name veth1
	ip -batch - <<-SETUP
		link set lo up
		link set veth1 up
		link set veth0 up
		address add 192.0.2.2/24 dev veth0
		address add 2001:db8::2/64 dev veth0 nodad
	SETUP
	rdma link add rxe0 type rxe netdev veth0
}

setup_iwarp_host() {
	modprobe siw
	ip link add veth2 type veth peer name veth3
	ip -batch - <<-SETUP
		link set veth3 up
		link set veth2 up
		address add 198.51.100.1/24 dev veth2
	SETUP
	rdma link add siw0 type siw netdev veth2
}

# run_rping ADDRESS PORT [COMMAND]: one rping, whose server is run by COMMAND.
run_rping() {
	start_job ${3:+"$3"} rping -s -a "$1" -p "$2" -C 1
	wait_until eval "${3:-} rdma resource show cm_id | grep LISTEN.*:$2"
	rping -c -a "$1" -p "$2" -C 1 -v >"client-$2.log"
	wait_for_jobs
}

make_stock_connections() {
	local v

	for v in 4 6; do
		start_server 701$v --count 2
		start_server 703$v --do reject --data 0badc0de
		start_server 704$v --do destroy
		start_server 705$v --udp
		run_client 701$v --count 2
		run_client 702$v
		run_client 703$v
		run_client 704$v
		run_client 705$v --udp
		wait_for_jobs
	done
	run_rping 192.0.2.2 7074 run_on_server
}

make_iwarp_connections() {
	run_rping 198.51.100.1 7084
	# rping can hang after a reject.
	ucmatose -s 198.51.100.1 -p 7094 >client-7094.log 2>&1 || true
}

send_stock_mads() {
	start_mad_agent mad-server nsenter --net=/run/server.net madfault serve "$1"
	send_mad_over_roce 2001:0db8 2001:db8::2 -T 0x11223344 -t 60000 >mad-answered.out
	stop_job $!
	send_mad_over_roce 2001:0db8 2001:db8::9 -c 3 -a 0x35 -T 0x55667788 -t 200 -r 1 >mad-unanswered.out
}

run_stock_workload() {
	local server=rxe1 unreachable

	uname -r >release
	if [[ $(<release) == 6.* ]]; then
		server=rxe0
		setup_one_host
	else
		setup_two_hosts
		setup_iwarp_host
	fi
	ip neighbour replace 192.0.2.9 lladdr 02:00:00:00:00:09 dev veth0 nud permanent
	ip neighbour replace 2001:db8::9 lladdr 02:00:00:00:00:09 dev veth0 nud permanent

	start_trace
	cmfault client 192.0.2.9 7064 >client-7064.log &
	unreachable=$!
	make_stock_connections
	[[ $server == rxe0 ]] || make_iwarp_connections
	send_stock_mads $server
	wait $unreachable
	stop_trace
	save_trace_dat
}

# On the host

# Nothing in the series or the reports can change these captures, so one that passed is cached.
run_guest_cached() {
	local kept

	kept=$cache/captures/$scenario-$({
		echo "$2"
		perf --version
		declare -f
		cat "$top"/checks/guest/{boot,init,lib/inside.sh,workloads/{cm,mad}fault.c}
		cat "$top"/perf-scripts/input/{live,probe}/*.c
	} | hash_stdin)
	if [[ -d $kept && -z ${REUSE:-} ]]; then
		mkdir -p "$top/build/guest"
		rsync -a --delete "$kept/" "$top/build/guest/$scenario"
		REUSE=1 run_guest "$@"
		return
	fi
	run_guest "$@"
	[[ -z ${REUSE:-} ]] && ((!tap_failed)) || return 0
	mkdir -p "${kept%/*}"
	cp -a "$out" "$kept.$$" && mv -T "$kept.$$" "$kept"
}

# run_stock_scenario VERSION KERNEL
run_stock_scenario() {
	local v

	run_guest_cached run_stock_workload "$2"
	like "the kernel is $1" "$(<release)" "^${1/./\\.}\\."
	assert_event_count "the stock kernel has none of the new events" 0 ib_cm_state
	for v in 4 6; do
		is "IPv$v: two connections were made" "$(get_logged_field server 701$v ESTABLISHED status | xargs)" "0 0"
		is "IPv$v: three connections were rejected" \
			"$(for port in 702$v 703$v 704$v; do get_logged_field client "$port" REJECTED status; done | xargs)" \
			"8 28 28"
		is "IPv$v: the service ID was resolved" "$(get_logged_field client 705$v ESTABLISHED status)" 0
	done
	is "one host never answered" "$(get_logged_field client 7064 UNREACHABLE status)" -110
	assert_event_count "one REQ timed out" 1 icm_mad_send_err state=REQ_SENT status=RESP_TIMEOUT_ERR
	is "every reject is in the trace" "$(find_events cm_event_handler REJECTED | grep -c ':70[234]')" 6
	[[ $1 == 6.* ]] || ok "iWARP was refused" grep -q "Connection refused" client-7094.log
	ok "one MAD was answered" grep -q ^received mad-answered.out
	ok "one MAD timed out" grep -q ^timeout mad-unanswered.out
	done_testing
}
