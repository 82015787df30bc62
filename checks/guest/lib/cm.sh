# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the CM scenarios. Each runs over IPv4 and IPv6, on ports that end in the IP version.

# get_address client|server 4|6
get_address() {
	local host=1

	[[ $1 == client ]] || host=2
	if [[ $2 == 4 ]]; then echo "192.0.2.$host"; else echo "2001:db8::$host"; fi
}

get_gid() {
	if [[ $2 == 4 ]]; then echo "::ffff:$(get_address "$@")"; else get_address "$@"; fi
}

# get_service_id PORT [PORT-SPACE]
get_service_id() {
	printf '0x%x\n' $((${2:-0x106} << 16 | $1))
}

# In the guest.

# start_server PORT [OPTION...]: start a cmfault server, logging to server-PORT.log, and wait until it listens.
start_server() {
	run_on_server cmfault server "$(get_address server "${1: -1}")" "$@" >"server-$1.log" &
	jobs_started+=($!)
	wait_until grep -q LISTEN "server-$1.log"
}

# run_client_unsynchronized PORT [OPTION...]: run a cmfault client, logging to client-PORT.log. Its DREQ follows
# its RTU at once, so a server with two CPUs occasionally handles the DREQ first.
run_client_unsynchronized() {
	cmfault client "$(get_address server "${1: -1}")" "$@" >>"client-$1.log"
}

# run_client PORT [OPTION...]: likewise, but each connection lasts until the server has logged it established.
run_client() {
	local seen="grep -c ESTABLISHED server-$1.log" made="grep -c CONNECT_RESPONSE client-$1.log"

	run_client_unsynchronized "$@" --on "ESTABLISHED=while [ \$($seen) -lt \$($made) ]; do sleep 0.2; done"
}

start_job() {
	"$@" &
	jobs_started+=($!)
}

# Wait for the jobs of start_server and start_job, and fail if one of them does.
wait_for_jobs() {
	local pid

	for pid in "${jobs_started[@]}"; do
		wait "$pid"
	done
	jobs_started=()
}

# Commands for cmfault's --on.
make_file_wait_command() {
	echo "until [ -e $1 ]; do sleep 0.2; done"
}

make_trace_wait_command() {
	echo "until grep -qE '$1' /sys/kernel/tracing/trace; do sleep 0.5; done"
}

# On the host.

# get_logged_field client|server PORT EVENT FIELD: FIELD of each EVENT in cmfault's log.
get_logged_field() {
	filter_lines "event=$3" <"$1-$2.log" | get_field "$4"
}

# get_local_ids active|passive PORT [PORT-SPACE]: the local IDs of that end of the connections to PORT.
get_local_ids() {
	find_events ib_cm_connect "role=$1" "service_id=$(get_service_id "${@:2}")" | get_field local_id
}

# list_states ID: the states that it entered, in order.
list_states() {
	find_events ib_cm_state "local_id=$1" | get_field new_state | xargs
}

# Print the milliseconds between the first and the last line of standard input.
get_elapsed_ms() {
	sed -E 's/.* ([0-9]+\.[0-9]+): .*/\1/' |
		awk 'NR == 1 { first = $1 } END { printf "%.0f\n", ($1 - first) * 1000 }'
}
