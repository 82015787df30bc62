#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Each option of perf record that makes a capture partial, around the same connections.
# shellcheck source=../lib/record.sh
. "$(dirname "$0")/../lib/record.sh"

export WAIT_LIMIT=600
fetch_perfs
GUEST_VARS="WAIT_LIMIT perfs"

# start_perf NAME VERSION OPTION...: record into /tmp/NAME.data until /run/stop.NAME is written.
start_perf() {
	mkfifo "/run/stop.$1"
	"${perfs[$2]}" record -q -B -N --no-bpf-event --synth=no -m 128K -o "/tmp/$1.data" \
		-e 'ib_cm:*,ib_mad:ib_mad_post,ib_mad:ib_mad_done,ib_mad:ib_mad_retry,ib_mad:ib_mad_state' "${@:3}" -- \
		sh -c ": >/run/ready.$1; read -r _ </run/stop.$1; ${perf_command:-}" >"/tmp/$1.out" &
	names+=("$1")
	perf_pids+=($!)
}

run_workload() {
	local name names=() perf_pids=()

	setup_two_hosts
	perf_command='cmfault client 192.0.2.2 7002' start_perf task 6.1
	start_perf pid 7.3 -p $$
	start_perf cpu 6.1 -C 0
	start_perf cpu-pipe 7.3 -C 1 -o -
	start_perf period 6.12 -a -c 3
	start_perf frequency 7.3 -a -F 100
	start_perf overwrite 6.12 -a --overwrite -m 4K
	start_perf filter 6.1 -a -e ib_mad:ib_mad_recv --filter 'mgmt_class != 7'
	start_perf complete 7.3 -C 0,1 -o -
	for name in "${names[@]}"; do wait_until test -e "/run/ready.$name"; done
	cmfault client 192.0.2.2 7002 --count 10 >client.log
	for name in "${names[@]}"; do echo >"/run/stop.$name"; done
	wait "${perf_pids[@]}"
	mv /tmp/cpu-pipe.{out,data}
	mv /tmp/complete.{out,data}
	cp /tmp/*.data .
}

run_guest run_workload

# assert_partial NAME REGEX: why gives that reason, and no cause but the true one.
assert_partial() {
	like "$1: why does not exit 0, and gives no false cause" "$(list_causes "$1.data")" '^(1 no-listener|3 )$'
	like "$1: why names the reason" "$(cat "$scratch"/{errors,findings})" "$2"
}

assert_exit_status "-C with every CPU is complete" 0 '^$' events complete.data
is "the complete capture explains the rejects" "$(list_causes complete.data)" "1 no-listener"
assert_partial task 'only some tasks'
assert_partial pid 'only some tasks'
assert_partial cpu 'only some CPUs'
assert_partial cpu-pipe 'only some CPUs'
assert_partial period 'only a sample'
assert_partial frequency 'only a sample'
assert_partial overwrite 'overwritten'
assert_partial filter 'a filter may have dropped'
is "a filtered capture still proves the reject" "$(list_causes filter.data)" "1 no-listener"

like "--overwrite loses an interval that ends within the capture" \
	"$(run_rdmatrace events overwrite.data 2>/dev/null | grep '^#')" 'to=[0-9]{1,4}\.[0-9]+'

head -c "$(grep -aobm1 -- --filter filter.data | cut -d: -f1)" filter.data >"$scratch/cut.data"
assert_exit_status "a file that is cut within its command line is partial" 3 'its end is missing' events "$scratch/cut.data"

cat filter.data task.data >"$scratch/plain"
assert_exit_status "two concatenated files are reported" '[13]' 'a second capture begins' why - <"$scratch/plain"
done_testing
