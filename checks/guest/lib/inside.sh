# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Helpers for a job inside the guest. A job runs under `set -e`, in its output directory, and sees the
# checkout as $top. The programs of checks/guest/workloads and build/ are on its PATH.

set -eE
trap 'echo "job.sh:$LINENO: failed: $BASH_COMMAND" >&2' ERR
PATH=$top/build/workloads:$top/build:$PATH
tracefs=/sys/kernel/tracing

# wait_until COMMAND...: poll until COMMAND succeeds, for at most WAIT_LIMIT seconds.
wait_until() {
	local end=$((SECONDS + ${WAIT_LIMIT:-120}))

	until "$@" >/dev/null 2>&1; do
		((SECONDS < end)) || { echo "timed out waiting for: $*" >&2 && return 1; }
		sleep 0.3
	done
}

# start_rdmatrace NAME ARGUMENT...: run it in the background, as $!, and wait until its events are on.
# Its messages go to NAME.log.
start_rdmatrace() {
	rdmatrace "${@:2}" 2>"$1.log" &
	WAIT_LIMIT=600 wait_until grep -E 'recording|tracing' "$1.log"
}

# run_on_server COMMAND...: run in the server's network namespace.
run_on_server() {
	nsenter --net=/run/server.net "$@"
}

# setup_two_hosts [rxe|siw]: the client (veth0, rxe0) here and the server (veth1, rxe1) in a namespace.
# Neighbours are pinned, so that address resolution survives a link that drops all packets.
setup_two_hosts() {
	local type=${1:-rxe}

	modprobe -a "${type/rxe/rdma_rxe}" rdma_ucm ib_umad
	touch /run/server.net
	unshare --net=/run/server.net true
	ip link add veth0 address 02:00:00:00:00:01 type veth \
		peer name veth1 address 02:00:00:00:00:02 netns /run/server.net
	print_host_setup 0 1 2 | ip -batch -
	print_host_setup 1 2 1 | run_on_server ip -batch -
	rdma link add "${type}0" type "$type" netdev veth0
	run_on_server rdma link add "${type}1" type "$type" netdev veth1
}

print_host_setup() {
	cat <<-SETUP
		link set lo up
		address add 192.0.2.$2/24 dev veth$1
		address add 2001:db8::$2/64 dev veth$1 nodad
		link set veth$1 up
		neighbour replace 192.0.2.$3 lladdr 02:00:00:00:00:0$3 dev veth$1 nud permanent
		neighbour replace 2001:db8::$3 lladdr 02:00:00:00:00:0$3 dev veth$1 nud permanent
	SETUP
}

# drop_cm_messages client|server MESSAGE [PORT]: that host receives no more CM messages of that type; with
# PORT, no more REQs for that port. deliver client|server undoes it.
drop_cm_messages() {
	local -A attribute=([REQ]=0x10 [MRA]=0x11 [REJ]=0x12 [REP]=0x13 [RTU]=0x14 [DREQ]=0x15
		[DREP]=0x16 [SIDR_REQ]=0x17 [SIDR_REP]=0x18)
	local family mad match

	run_tc "$1" qdisc replace ingress
	# The MAD follows the IP, UDP (8), BTH (12) and DETH (8) headers.
	for family in ip:48 ipv6:68; do
		mad=${family#*:}
		match=(match u32 1 0x00ffffff at $((mad - 16)) match u8 7 0xff at $((mad + 1))
			match u16 "${attribute[$2]}" 0xffff at $((mad + 16)))
		[[ -z ${3:-} ]] || match+=(match u16 "$3" 0xffff at $((mad + 38)))
		run_tc "$1" filter add ingress protocol "${family%:*}" prio "$mad" u32 "${match[@]}" action drop
	done
}

clear_drop_filters() {
	run_tc "$1" qdisc del ingress
}

run_tc() {
	if [[ $1 == server ]]; then
		run_on_server tc "$2" "$3" dev veth1 "${@:4}"
	else
		tc "$2" "$3" dev veth0 "${@:4}"
	fi
}

# The CM's message counters that are not zero, as "DEVICE/ports/N/GROUP/MESSAGE:COUNT", and the
# devices, as "DEVICE".
read_cm_counters() (
	cd /sys/class/infiniband 2>/dev/null || exit 0
	ls
	grep -svx 0 -- */ports/*/cm_{tx_msgs,tx_retries,rx_msgs}/* || true
)

# start_record [OPTION...]: capture with `rdmatrace record`, as a user would, into rdmatrace.data.
start_record() {
	rm -f /run/record.{ready,stop}
	mkfifo /run/record.stop
	rdmatrace record -f -o /tmp/rdmatrace.data "$@" -- \
		sh -c ': >/run/record.ready; read -r _ </run/record.stop' &
	record_pid=$!
	# Linux 5.10 searches its symbols linearly for each probe.
	WAIT_LIMIT=600 wait_until test -e /run/record.ready
}

stop_record() {
	echo >/run/record.stop
	# A scenario may add a module or an iWARP device, which leaves a gap, but it may lose no event.
	wait "$record_pid" || [[ $(rdmatrace events -e "rdmatrace:*" /tmp/rdmatrace.data) == *rdmatrace_gap*lost=0 ]]
	record_pid=
	cp /tmp/rdmatrace.data .
}

# start_trace [SYSTEM|SYSTEM:EVENT...]: record those that exist, by default the connection and MAD
# layers, with ftrace (trace.txt) and perf (perf.data) at once. Load their modules first.
# By default `rdmatrace record` runs too, for checks/reports/record.t.
start_trace() {
	local name events=() chosen=$#

	(($#)) || set -- ib_cm ib_cma rdma_cma ib_mad ib_umad smbdirect
	echo "${TRACE_KB:-2048}" >$tracefs/buffer_size_kb
	echo 0 >$tracefs/tracing_on
	for name; do
		[[ -d $tracefs/events/${name/://} ]] || continue
		echo 1 >"$tracefs/events/${name/://}/enable"
		[[ $name == *:* ]] || name+=':*'
		events+=(-e "$name")
	done
	rm -f /run/perf.{ready,stop}
	mkfifo /run/perf.stop
	perf record -q -a -B -N --no-bpf-event -m "${TRACE_KB:-2048}K" "${events[@]}" -o /tmp/perf.data -- \
		sh -c ': >/run/perf.ready; read -r _ </run/perf.stop' &
	perf_pid=$!
	wait_until test -e /run/perf.ready
	((chosen)) || start_record --buffer 2048
	read_cm_counters >counters.start
	echo 1 >$tracefs/tracing_on
}

stop_trace() {
	local now last=none

	# The CM counts a send when it completes, which may be after its program has exited.
	while now=$(read_cm_counters) && [[ $now != "$last" ]]; do
		last=$now
		sleep 0.5
	done
	echo 0 >$tracefs/tracing_on
	echo "$now" >counters.end
	[[ -z ${record_pid:-} ]] || stop_record
	echo >/run/perf.stop
	wait "$perf_pid"
	cp /tmp/perf.data perf.data
	cat $tracefs/trace >/tmp/trace.txt
	cp /tmp/trace.txt trace.txt
}

# After stop_trace: the same events as trace-cmd saves them.
save_trace_dat() {
	trace-cmd extract --compression none -o /tmp/trace.dat >/dev/null
	cp /tmp/trace.dat trace.dat
}

# is_traced REGEX [COUNT]: the running trace has that many such lines. For wait_until.
is_traced() {
	(($(grep -cE "$1" $tracefs/trace) >= ${2:-1}))
}
