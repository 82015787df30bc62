# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The QP scenarios run several cases in one guest. Case NAME leaves case-NAME.data, from
# `rdmatrace record`, and case-NAME.ROLE.log for each program, whose last line is exit=STATUS.
# GID index 1 is 192.0.2.1 on the client's rxe0, and 192.0.2.2 on the server's rxe1.

# In the guest

start_qp_trace() {
	setup_two_hosts rxe
	run_on_server ip address add 192.0.2.3/24 dev veth1
	stat -L -c "client=%i" /proc/self/ns/net >namespaces
	stat -L -c "server=%i" /run/server.net >>namespaces
	start_trace ib_qp ib_cm rdma_cma
}

# run_case NAME COMMAND...: record COMMAND, and delimit its events in the ftrace buffer.
run_case() {
	case_name=$1
	start_record --buffer 256
	echo "case $1" >"$tracefs/trace_marker"
	"${@:2}"
	echo "case end" >"$tracefs/trace_marker"
	stop_record
	mv rdmatrace.data "case-$1.data"
}

# start_program ROLE COMMAND...: run it in the background. A ROLE that starts with "server" runs in
# the server's namespace.
start_program() {
	local -a prefix=()

	[[ $1 != server* ]] || prefix=(nsenter --net=/run/server.net)
	"${prefix[@]}" stdbuf -oL "${@:2}" >"case-$case_name.$1.log" 2>&1 &
	declare -gA program_pids
	program_pids[$1]=$!
}

# wait_for_program ROLE: wait until it exits, and log its process ID and exit status.
wait_for_program() {
	local status=0

	wait "${program_pids[$1]}" || status=$?
	echo "process=${program_pids[$1]} exit=$status" >>"case-$case_name.$1.log"
}

# kill_program ROLE: it may have exited already.
kill_program() {
	kill -KILL "${program_pids[$1]}" 2>/dev/null || true
	wait_for_program "$1"
}

# run_program ROLE COMMAND...
run_program() {
	start_program "$@"
	wait_for_program "$1"
}

# start_tcp_server COMMAND...: wait until it listens on port 18515, the default of all the programs.
start_tcp_server() {
	start_program server "$@"
	wait_until run_on_server grep -E ':4853 [0:]+ 0A' /proc/self/net/tcp{,6}
}

# start_cm_server ROLE PORT COMMAND...: wait until it listens on that rdma_cm port of rxe1.
start_cm_server() {
	start_program "$1" "${@:3}"
	wait_until is_traced "ib_cm_listen: dev=rxe1 .*service_id=$(printf 0x%x $((0x1060000 + $2)))"
}

# start_pair PROGRAM SERVER-OPTIONS CLIENT-OPTIONS: for ibv_rc_pingpong, perftest and qpfault.
start_pair() {
	local -a server=(-d rxe1) client=(-d rxe0)

	[[ $1 != qpfault ]] || server=(server rxe1) client=(client rxe0)
	# shellcheck disable=SC2086 # lists of options
	start_tcp_server "$1" "${server[@]}" $2
	# shellcheck disable=SC2086
	start_program client "$1" "${client[@]}" $3 "${@:4}" 192.0.2.2
}

# run_pair PROGRAM SERVER-OPTIONS CLIENT-OPTIONS [CLIENT-ARGUMENT...]: until both ends exit.
run_pair() {
	start_pair "$@"
	wait_for_program client
	wait_for_program server
}

# list_recorded_events: those that the running recorder has written so far, as CSV.
list_recorded_events() {
	rdmatrace events --format csv /tmp/rdmatrace.data 2>/dev/null || true
}

# is_recorded REGEX: for wait_until.
is_recorded() {
	grep -E "$1" <(list_recorded_events)
}

# is_polled_after REGEX: the recorder has read the counters since the last event that matches.
is_polled_after() {
	list_recorded_events | awk -F, -v pattern="$1" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == "time") column = i }
		$0 ~ pattern { event_time = $column }
		/:rdmatrace_poll,/ { sub(/.*window_ns=/, "", $NF); poll_time = $column - $NF / 1e9 }
		END { exit !(event_time && poll_time > event_time) }'
}

# run_between_polls COMMAND...: the recorder is stopped meanwhile, so that no poll sees its QPs.
run_between_polls() {
	kill -STOP "$record_pid"
	wait_until eval "! grep -L 'State:.T' /proc/$record_pid/task/*/status | grep ."
	"$@"
	kill -CONT "$record_pid"
}

# print_pause NAME: a command for qpfault that creates /run/NAME.paused, and waits for /run/NAME.resumed.
print_pause() {
	echo "touch /run/$1.paused; until [ -e /run/$1.resumed ]; do sleep 0.2; done"
}

read_received_packets() {
	cat /sys/class/infiniband/rxe1/ports/1/hw_counters/rcvd_pkts
}

# has_received_packets COUNT
has_received_packets() {
	(($(read_received_packets) >= $1))
}

# start_write_load: two QPs of ib_write_bw; returns when the server has received from both.
start_write_load() {
	local options='-x 1 -F -q 2 -t 2 -s 1024 -n 100000000 -N' initial_count

	initial_count=$(read_received_packets)
	start_pair ib_write_bw "$options" "$options"
	wait_until has_received_packets $((initial_count + 20))
}

# On the host

# select_case NAME: restrict find_events to that case, and check that its capture has its QP events.
select_case() {
	local pattern='\b(ib_(qp|cq|port|gid|addr|umem|mr)_\w+|cm_(bind|listen|resolve_\w+)_err|cm_req_unmatched)(?=:? )'

	case_name=$1
	cd "$scratch" || exit
	sed -n "/: case $1\$/,/: case end\$/p" "$out/trace.txt" >trace.txt
	# The recording starts before the first marker and ends after the second, so it may have more.
	assert_same_lines "$1: record captured every QP event that ftrace did" \
		"$(run_rdmatrace events "$out/case-$1.data" | grep -oP "$pattern" | sort |
			comm -12 - <(grep -oP "$pattern" trace.txt | sort))" \
		"$(grep -oP "$pattern" trace.txt | sort)"
}

# read_log ROLE
read_log() {
	cat "$out/case-$case_name.$1.log"
}

# get_logged ROLE KEY: the last value of KEY= in that program's log.
get_logged() {
	read_log "$1" | get_field "$2" | tail -n 1
}

# list_qpns ROLE: in decimal, from the log of ibv_rc_pingpong, perftest or qpfault.
list_qpns() {
	read_log "$1" | sed -nE 's/.*local address:.* QPN (0x[0-9a-f]+).*/\1/p; s/^qpn=//p' | xargs -r printf '%d\n'
}

# get_namespace client|server: its inode number.
get_namespace() {
	get_field "$1" <"$out/namespaces"
}

# assert_logged NAME ROLE REGEX
assert_logged() {
	like "$case_name: $1" "$(read_log "$2")" "$3"
}

# assert_traced NAME COUNT EVENT [FIELD=VALUE...]
assert_traced() {
	assert_event_count "$case_name: $1" "${@:2}"
}

# find_recorded EVENT [FIELD=VALUE...]: the fields of the recorder's matching events in this case.
find_recorded() {
	run_rdmatrace events -e "$1" --format json "$out/case-$case_name.data" | jq -r .text | filter_lines "${@:2}"
}

# assert_recorded NAME COUNT EVENT [FIELD=VALUE...]
assert_recorded() {
	is "$case_name: $1" "$(find_recorded "${@:3}" | wc -l)" "$2"
}

# assert_counted COUNTER: that fatal counter of rxe0, unless it is "", rose by one, and no other did.
assert_counted() {
	is "$case_name: the fatal counters that rose" \
		"$(find_recorded rdmatrace_counter | sed -nE 's/dev=(\w+) port=1 counter=(\w+_exceeded_err) (increase=\w+).*/\1 \2 \3/p')" \
		"${1:+rxe0 $1 increase=1}"
}
