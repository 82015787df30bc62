# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The CM probes on one of Debian's kernels: through `record`, and through `probe add` and perf.

# shellcheck source=stock.sh
. "$(dirname "${BASH_SOURCE[0]}")/stock.sh"
# shellcheck source=record.sh
. "$top/checks/guest/lib/record.sh"
# shellcheck source=nvme.sh
. "$top/checks/guest/lib/nvme.sh"

# What a MAD has at the offsets of a CM message's IDs, reject reason and reject data.
secret=5ec2e75ec2e7abcd
GUEST_VARS='secret'

# In the guest

# count_received MESSAGE
count_received() {
	cat "/sys/class/infiniband/rxe0/ports/1/cm_rx_msgs/$1"
}

# has_received MESSAGE COUNT
has_received() {
	(($(count_received "$1") >= $2))
}

# The NVMe-oF host is a consumer in the kernel. Status 6 is "no resources".
run_rejected_nvme_host() {
	cmfault server 192.0.2.2 4420 --do reject --data 00000600 >server-4420.log &
	wait_until grep LISTEN server-4420.log
	! connect_nvme 192.0.2.2 || return
	wait $!
	rm server-4420.log
}

# A MAD of another class, with the attribute ID of a REJ.
send_secret_mad() {
	send_mad_over_roce 2001:0db8 2001:db8::2 -a 0x12 -t 0 -p 24=$secret -p 32=$secret -p 108=$secret
}

make_rejected_connections() {
	start_server 7014
	run_client 7014
	run_client 7024
	start_server 7034 --do reject --data "$(printf '%02x' {1..40})"
	run_client 7034
	start_server 7044 --do destroy
	run_client 7044
	start_server 7056
	cmfault client 192.0.2.2 7056 >client-elsewhere.log
	run_client 7056
	run_client 7064 --udp
	start_server 7074 --udp --do reject
	run_client 7074 --udp
	wait_for_jobs
	run_rejected_nvme_host
}

make_delayed_connections() {
	local count

	count=$(count_received mra)
	start_server 7104 --on "CONNECT_REQUEST=$(make_file_wait_command /run/accept)"
	start_job run_client 7104
	wait_until has_received mra $((count + 1))
	touch /run/accept
	wait_for_jobs

	count=$(count_received req)
	start_server 7114 --backlog 1 --count 2 --on "LISTEN=$(make_file_wait_command /run/listen)"
	start_job run_client 7114 --count 2 --parallel 2
	wait_until has_received req $((count + 3))
	touch /run/listen
	wait_for_jobs
}

record_with_probes() {
	local client

	cmfault client 192.0.2.9 7124 --on 'CONNECT=touch /run/connecting' >client-7124.log &
	client=$!
	wait_until test -e /run/connecting
	start_record --buffer 1024 2>record.log
	cat /sys/kernel/tracing/kprobe_events >recording.probes
	make_rejected_connections
	make_delayed_connections
	send_secret_mad
	stop_record
	cat /sys/kernel/tracing/kprobe_events >recorded.probes
	kill $client 2>/dev/null || true
	wait $client || true
}

run_perf_workload() {
	run_client 7024
	run_rejected_nvme_host
	send_secret_mad
}

trace_with_perf() {
	local record=(perf record -q -a -B -N --no-bpf-event -e 'ib_cm:*')

	run_logged add rdmatrace probe add
	"$top/tep-plugins/perf-trace" enable "$top/build/plugin_rdma.so"
	{ declare -p top secret; declare -f; echo 'set -e; run_perf_workload'; } >/tmp/workload.sh
	"${record[@]}" -o /tmp/probes.data -- \
		"${record[@]}" -e 'ib_cma:*,rdma_cma:*,ib_mad:ib_mad_*_handler,ib_mad:ib_mad_ib_send_mad' -o /tmp/all.data -- \
		perf trace -e 'ib_cm:*' -a -o /tmp/perf.trace -- bash /tmp/workload.sh
	run_logged remove rdmatrace probe remove
	cat /sys/kernel/tracing/kprobe_events >removed.probes
	cp /tmp/{probes.data,all.data,perf.trace} .
}

run_probe_workload() {
	setup_one_host
	modprobe nvme-rdma
	ip neighbour replace 192.0.2.9 lladdr 02:00:00:00:00:09 dev veth0 nud permanent
	ls /sys/kernel/btf >btf
	record_with_probes
	trace_with_perf
}

# On the host

# list_endpoint_causes FILE PORT: "ROLE=CAUSE" for each endpoint of that service.
list_endpoint_causes() {
	run_rdmatrace conn --format json "$1" 2>/dev/null | jq -r --arg port ":$2" '
		select([.src, .dst, .service_id] | any(. // "" | endswith($port))) |
		"\(.role // "unknown")=\(.cause // .outcome)"' | sort -u | xargs
}

# get_finding FILE PORT KEY: of why's findings about that port.
get_finding() {
	run_rdmatrace why --format json "$1" 2>/dev/null | jq -r --arg port ":$2" "select(.subject // \"\" | endswith(\$port)).$3"
}

assert_recorded_causes() {
	# A slow guest may delay any connection.
	local backlog=backlog-or-memory good='(established|resent|slow-answer)' port expected

	! grep -qx rdma_ucm btf || backlog='backlog-full'
	while read -r port expected; do
		like "the causes of port $port" "$(list_endpoint_causes rdmatrace.data "$port")" "^$expected\$"
	done <<-CAUSES
		7014 active=$good passive=$good
		7024 active=no-listener passive=no-listener
		7034 active=application-refused passive=application-refused
		7044 active=refused passive=destroyed-unanswered
		7056 (active=$good )?active=refused (active=$good )?(passive=$good )?passive=no-listener-on-address( passive=$good)?
		7064 active=no-listener passive=no-listener
		7074 active=refused passive=application-refused
		4420 active=application-refused passive=application-refused
		7104 active=slow-answer passive=$good
		7114 (active=established )?(active=(resent|slow-answer) )+passive=$backlog( passive=$good)+
	CAUSES
}

assert_recorded_capture() {
	local data=rdmatrace.data

	assert_recorded_causes
	is "both endpoints have the first 32 bytes of the reject data" \
		"$(run_rdmatrace conn --format json --port 7034 $data | jq -r .private_data | xargs)" \
		"$(printf '%02x' {1..32}) $(printf '%02x' {1..32})"
	like "why decodes the NVMe-oF reject" "$(get_finding $data 4420 sentence)" 'NVMe-oF status 6: '
	like "a REQ from before the capture is seen by its resends, or by its timeout" \
		"$(run_rdmatrace why --format json $data 2>/dev/null | jq -r .cause | grep -E 'waiting|timeout' | xargs)" \
		'^(still-waiting|request-timeout)$'
	is "reject data is recorded for each REJ, and for no other message" \
		"$(count_events probe_cm_recv_rej $data)" "$(count_events probe_cm_recv $data msg=REJ)"
	is "the capture has no byte of another MAD's payload" "$(find_keys $data $secret ${secret:0:8})" ""
	ok "the scan finds a module's addresses in perf's capture" test "$(count_module_addresses probes.data)" -gt 0
	is "the capture has no module address" "$(count_module_addresses $data)" 0
	ok "record defined probes" grep -q cm_recv_handler recording.probes
	is "record removed them" "$(<recorded.probes)" ""
	if grep -qx rdma_ucm btf; then
		is "record omits no CM probe" "$(list_events rdmatrace_no_probe $data | grep -E 'probe_(cm|sa)_(recv|send|listen|destroy|backlog|timeout)')" ""
	else
		like "record says what the lack of BTF costs" "$(<record.log)" 'no BTF, so probes do not show .*a full listen backlog'
		like "why says so too" "$(run_rdmatrace why $data 2>&1 | tr -s ' \n' ' ')" 'no BTF, so probes do not show .*a full listen backlog'
	fi
	assert_perf_reads $data
}

# count_module_addresses FILE: x86-64 loads modules at 0xffffffffc0000000 and above.
count_module_addresses() {
	perl -0777 -ne 'print scalar(() = /[\x00-\xfe]{3}[\xc0-\xc1]\xff{4}/g)' "$1"
}

assert_perf_captures() {
	local lines file

	assert_result add 0 'defined [0-9]+ probes'
	lines=$(<perf.trace)
	like "perf trace names a sent message" "$lines" 'ib_cm:probe_mad_(send|post)\([^)]*mgmt_class=ComMgt [^)]*attr_id=REQ'
	like "perf trace names a received message" "$lines" 'ib_cm:probe_cm_recv\([^)]*msg=REJ'
	like "perf trace explains a reject reason" "$lines" 'event=REJECTED status=8 \[refused by the peer: nothing listens'
	like "perf trace decodes the reject data" "$lines" 'probe_cm_send_rej\([^[]*\[NVMe-oF status 6: '
	for file in probes.data all.data; do
		is "$file has no byte of another MAD's payload" "$(find_keys $file $secret ${secret:0:8})" ""
	done
	like "why reads a capture of the probes alone" "$(list_causes probes.data)" '^1 .*no-listener'
	is "why reads a capture of the probes and the stock events" "$(list_causes all.data)" "1 application-refused no-listener"
	is "there the client has the reject data too" "$(list_endpoint_causes all.data 4420)" \
		"active=application-refused passive=application-refused"
	assert_result remove 0 'removed [1-9][0-9]* probes'
	is "probe remove leaves no probe" "$(<removed.probes)" ""
}

# run_probe_scenario VERSION...
run_probe_scenario() {
	local version kernel

	for version; do
		kernel=$("$top/checks/guest/debian-kernel" "$version") || exit
		run_guest run_probe_workload "$kernel" "probes-cm-$version"
		assert_recorded_capture
		assert_perf_captures
	done
	done_testing
}
