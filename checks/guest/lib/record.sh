# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For the scenarios that test the recorder itself.

# shellcheck source=../scenario.sh
[[ ${scenario:-} ]] || . "$(dirname "${BASH_SOURCE[0]}")/../scenario.sh"
# shellcheck source=kernel_addresses.sh
. "$top/checks/guest/lib/kernel_addresses.sh"

# In the guest

# run_logged NAME COMMAND...: leave its standard error in NAME.log and its exit status in NAME.status.
run_logged() {
	local status=0

	"${@:2}" 2>>"$1.log" || status=$?
	echo "$status" >"$1.status"
}

# start_logged NAME ARGUMENT...: start rdmatrace in the background, with its output in /tmp/NAME.out.
start_logged() {
	start_rdmatrace "$@" >"/tmp/$1.out"
	declare -gA pids
	pids[$1]=$!
}

# stop_logged NAME...: interrupt each, and log its exit status.
stop_logged() {
	local name

	for name; do kill -INT "${pids[$name]}" 2>/dev/null || true; done
	for name; do run_logged "$name" wait "${pids[$name]}"; done
}

# Nothing listens on port 7002.
run_rejected_client() {
	cmfault client 192.0.2.2 7002 >>rejected.log
}

# Leave one established connection to port 7003, and its description by iproute2 in cm_ids.json.
start_held_connection() {
	run_on_server cmfault server 192.0.2.2 7003 --qpn 77 >held-server.log &
	wait_until grep LISTEN held-server.log
	cmfault client 192.0.2.2 7003 --qpn 66 --do hold >held-client.log &
	echo $! >held-client.pid
	wait_until grep ESTABLISHED held-server.log
	rdma -j resource show cm_id >cm_ids.json
	rdma -j dev show >devices.json
}

# On the host

# assert_result NAME STATUS REGEX: what run_logged left.
assert_result() {
	like "$1: exit status $2, with its message" "$(<"$1.status") $(<"$1.log")" "^$2 .*$3"
}

# list_events PATTERN FILE: the fields of each matching event.
list_events() {
	run_rdmatrace events -e "$1" --format json "$2" 2>/dev/null | jq -r 'select(.event != "lost").text'
}

# count_events PATTERN FILE [REGEX]
count_events() {
	list_events "$1" "$2" | grep -c -- "${3:-.}"
}

# list_causes FILE: why's exit status, and the cause of each failure.
list_causes() {
	run_rdmatrace why --format json "$1" >"$scratch/findings" 2>"$scratch/errors"
	echo $? "$(jq -r 'select(.severity == "failed").cause' "$scratch/findings" | sort -u | xargs)"
}

# assert_snapshot FILE: it has the devices and rdma_cm IDs that start_held_connection saw.
assert_snapshot() {
	assert_same_lines "$1 has each device" "$(list_events rdmatrace_device "$1" | sort)" \
		"$(jq -r '.[] | "dev=\(.ifname) dev_index=\(.ifindex)"' devices.json | sort)"
	assert_same_lines "$1 has each existing rdma_cm ID, with its addresses and owner" \
		"$(list_events rdmatrace_cm_id "$1" | sed 's/dst=none/dst=0.0.0.0:0/' | sort)" \
		"$(jq -r '.[] | "dev=\(.ifname) cm.id=\(."cm-idn") src=\(."src-addr") dst=\(."dst-addr" // "0.0.0.0:0")" +
			" qp_num=\(.lqpn // 0) state=\(.state) pid=\(.pid) owner=\(.comm)"' cm_ids.json | sort)"
	is "$1 has the client's ID among them" \
		"$(count_events rdmatrace_cm_id "$1" "dst=192.0.2.2:7003 .*CONNECT pid=$(<held-client.pid) ")" 1
}

# assert_perf_reads FILE: each perf prints as many events as rdmatrace does.
assert_perf_reads() {
	local version expected

	expected=$(count_events '*' "$1")
	for version in 6.1 6.12 7.3; do
		"$("$top/checks/lib/fetch-perf" $version)" script -f -i "$1" >"$scratch/perf.txt" 2>"$scratch/errors"
		is "perf $version reads each event of $1" "$? $(wc -l <"$scratch/perf.txt")" "0 $expected"
	done
}
