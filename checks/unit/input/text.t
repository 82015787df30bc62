#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The text reader, on each tool's layout and on text as people paste it.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

forms=$top/checks/unit/input/text-forms.txt

expected_status=0 run_rdmatrace events --format csv "$forms" >forms.csv 2>err
is "every layout gives its time, CPU, task and fields" "$(cut -d, -f2-6,9 forms.csv | sed 's/ peer.*//')" "\
time,cpu,pid,tid,comm,text
23.000001,1,125,125,cmfault,our_id=1
23.000002,0,41,41,kworker/u10:1,our_id=2
23.000003,2,77,77,,our_id=3
23.000004,3,0,0,swapper,our_id=4
23.000005,3,9,9,tmux: server,our_id=5
23.000006,1,125,125,cmfault,our_id=6
23.000007,4,1234,1234,my program 2,our_id=7
23.000008,1,120,125,cmfault,our_id=8
23.000009,1,4194304,4194304,,our_id=9
23.000010,1,125,125,cmfault,our_id=10
23.000011,1,12,12,a-1 1.0: x:,our_id=11
23.000014,0,125,125,cmfault,our_id=12
23.000015,2,125,125,cmfault,our_id=13
23.000016,2,125,125,cmfault,our_id=14
23.000017,3,125,125,cmfault,our_id=15
23.000018,0,125,125,job 7,our_id=16
23.000019,2,125,125,cmfault,our_id=17
23.000020,2,125,125,cmfault,our_id=18
23.000021,0,9,9,kworker/0:1,our_id=19
23.000022,1,77,77,,our_id=20"
is "no layout gives a notice" "$(<err)" ""

# assert_unchanged NAME COMMAND...: $original gives the same events after COMMAND has filtered it.
assert_unchanged() {
	"${@:2}" <"$original" >in
	assert_same_lines "$1 changes nothing" "$(expected_status=0 run_rdmatrace events in 2>&1)" \
		"$(run_rdmatrace events "$original")"
}

original=$forms
assert_unchanged CRLF sed 's/$/\r/'
assert_unchanged "CR alone" tr '\n' '\r'
assert_unchanged "a blank line after each" sed G
assert_unchanged "a byte order mark" sed '1,4d; 5s/^/\xef\xbb\xbf/'
assert_unchanged "a no-break space" sed 's/ /\xc2\xa0/g'
assert_unchanged "grep's coloring" grep --color=always -E 'icm_issue_rej|local_id|$'
assert_unchanged "an indent" sed 's/^/    /'
assert_unchanged "a very long line above" sed "1s/^/$(printf 'word %.0s' {1..4000})/"
assert_unchanged UTF-16 iconv -t UTF-16
assert_unchanged "rdmatrace events" run_rdmatrace events -
assert_same_lines "a pipe gives the same events" "$(run_rdmatrace events <(cat "$forms"))" \
	"$(run_rdmatrace events "$forms")"

addresses='cm.id=31 src=192.0.2.1:40123 dst=192.0.2.2:4420 tos=0'
mad_header='hdr : base_ver 0x1 class 0x3 class_ver 0x2 method 0x1 status 0x0 class_specific 0x0 tid 0x700000001 attr_id 0x35 attr_mod 0x0'
original=long-lines
cat >$original <<EOF
            nvme-310     [000] .....    8.000001: cm_send_req: $addresses qp_num=12345
   kworker/u8:12-11      [001] .....    8.000002: cm_event_handler: $addresses REJECTED (8/28)
   kworker/u8:12-11      [001] .....    8.000003: sched_process_exec: filename=/usr/local/sbin/a-long-name pid=11 old_pid=11
         saquery-312     [001] d..1.    8.000004: ib_mad_ib_send_mad: 0:1 QP1 agent 00000000aabbccdd: wrtid 0x700000001; 3/3 retries(0); timeout 250 length 256 : $mad_header  => dlid 0x01000000 sl 0 rpqn 0x1 rqpkey 0x80010000
    kworker/u9:0-39      [000] .....    8.000005: ib_mad_recv_done_handler: 0:1 QP1 : RECV WC Status 0 : length 296 : $mad_header slid 0x00000001 src QP1, sl 0
            nvme-310     [000] .....    8.000006: cm_id_destroy: $addresses
EOF
for width in 60 66 72 78; do
	assert_unchanged "word wrap at column $width" fold -s -w $width
done
for width in 64 80 100 123 124 125 132; do
	assert_unchanged "a terminal of $width columns" fold -w $width
done
assert_unchanged "a wrapped, quoted reply" sh -c "fold -s -w 70 | sed 's/ *$//; s/^/> > /'"
assert_unchanged "an older kernel's pkey word" sed 's/ rpqn/ pkey 0xffff&/; s/QP1, sl 0/& pkey 0xffff/'
assert_unchanged "a missing newline after a value that cannot be a prefix" head -c -1
assert_unchanged "grep -n" grep -n .
assert_unchanged "a remark after the trace" sed "\$a and then it hangs"

for size in 3 40 60 100 124; do
	{ sed 's/ 8\./ 7./' $original && head -c $size $original; } >in
	assert_exit_status "a last line cut after $size bytes is reported" 3 \
		'cut short in line 7.*covers the 5 events' events in
done
{ echo '# entries-in-buffer/entries-written: 7/7' && head -c -1 $original; } >in
assert_exit_status "the header's entry count shows a cut at a line's end" 3 'cut short in line 7' events in
{ echo '# entries-in-buffer/entries-written: 1/1' && head -n 1 $original | head -c -1; } >in
assert_exit_status "the header's entry count shows that only the newline is missing" 0 '^$' events in
head -n 1 $original | head -c -2 >in
assert_exit_status "a final number with no newline may be incomplete" 2 'cut short in line 1' events in

# print_event CPU MICROSECONDS
print_event() {
	printf 'cmfault-125 [%03d] ..... 5.%06d: icm_issue_rej: local_id=%d remote_id=1\n' "$1" "$2" "$2"
}

# assert_gap NAME LINE EXPECTED REGEX: LINE comes before the last of four events. EXPECTED is the
# number of events before the gap, and its range; REGEX matches the notices.
assert_gap() {
	{ print_event 0 1 && print_event 1 2 && print_event 0 3 && echo && echo -e "$2" && print_event 1 4; } >in
	like "$1" "$(expected_status=3 run_rdmatrace events in 2>err |
		awk '/^#/ { print NR - 1, $4, $5, $6 }') $(<err)" "^$3 .*$4"
}

assert_gap "trace_pipe's loss is reported where it begins" 'CPU:1 [LOST 7 EVENTS]' \
	'2 from=5.000002 to=5.000004 count=7' 'lost events: 7'
assert_gap "trace-cmd's loss" 'CPU:1 [7 EVENTS DROPPED]' '2 from=5.000002 to=5.000004 count=7' 'lost events: 7'
assert_gap "trace-cmd's loss with no count" 'CPU:1 [EVENTS DROPPED]' '2 from=5.000002 to=5.000004' unknown
assert_gap "perf script's loss" 'x 1 [001] 5.000004: PERF_RECORD_LOST lost 7' \
	'2 from=5.000002 to=5.000004 count=7' 'lost events: 7'
assert_gap "perf script's warning" 'Processed 99 events and lost 2 chunks!' '0 from=0.000000' unknown
assert_gap "perf trace's loss" 'LOST 7 events!' '0 from=0.000000' 'lost events: 7'
assert_gap "a CPU whose start was overwritten" '##### CPU 2 buffer started ####' \
	'0 from=0.000000 to=5.000004' overwritten
assert_gap "the latency header's overwrite count" '# latency: 0 us, #4/9, CPU#0' \
	'0 from=0.000000 to=5.000004 count=5' overwritten
assert_gap "an event that lacks a field" "$(print_event 0 3 | head -c -12)" \
	'3 from=5.000003 to=5.000003 count=1' 'in:5: cannot parse: cmfault.*skipped lines: 1.*cannot be parsed'
for line in 'icm_issue_rej: local_id=1 remote_id=1' 'local_id=1 remote_id=1' 'binary\0data' \
	'x-1 [000] 5.000003: <new column> icm_issue_rej: local_id=1 remote_id=1' \
	'x-1 [000] 5.000003: Unknown type 1400'; do
	assert_gap "a possible event is a gap: $line" "$line" '3 from=5.000003 to=5.000004 count=1' 'cannot be parsed'
done
{ print_event 0 1 | cut -c 28- && print_event 0 2; } >in
assert_exit_status "a first line that lacks its start is a gap" 3 'cannot be parsed' events in
{ print_event 0 1 && echo && echo 'and then it hangs'; } >in
assert_exit_status "prose is shown, and is no gap" 0 'in:3: cannot parse: and then it hangs' events in

{ print_event 0 1 && echo 'x-1 [000] 5.000002: ib_mad_ib_send_mad: [FAILED TO PARSE] base_version=1'; } >in
assert_exit_status "[FAILED TO PARSE] makes the capture partial" 3 'partial.*FAILED TO PARSE' events in
is "[FAILED TO PARSE] leaves no gap in the CM events" "$(run_rdmatrace events in 2>&1 | grep -c lost)" 0
{ print_event 0 1 && echo 'x-1 [000] 5.000002: ib_mad_handle_ib_smi: OPA SMP: hop_ptr 0 hop_cnt 0 mkey' &&
	echo && echo '0x1234abcd dr_slid 0x0'; } >in
run_rdmatrace events in >out 2>&1
is "a skipped line's M_Key is not shown" "$(grep -c 'not shown' out) $(grep -c 1234abcd out)" "2 0"

list_ids() {
	run_rdmatrace events "$@" | grep -oP 'peer_id=\K\d+' | xargs
}

{ print_event 0 1 && print_event 1 2 | sed 's/ 5\./ 2./'; } >in
assert_exit_status "a step back of seconds starts a second trace" 3 'time goes back at line 2' events in
{ print_event 0 1 && print_event 0 2 && print_event 0 1; } >in
assert_exit_status "any step back on one CPU starts a second trace" 3 'time goes back at line 3' events in
{ print_event 0 7 && print_event 0 9 && print_event 1 8; } >in
is "events of different CPUs are sorted" "$(expected_status=0 list_ids in)" "7 8 9"
{ echo cpus=2 && print_event 0 1 | sed 's/^/one:          /' && print_event 1 1 | sed 's/^/two:          /' &&
	print_event 1 1 | sed 's/^/one:          /'; } >in
is "an event in two instances counts once, and its repetition again" "$(list_ids in)" "1 1"

cat >perf-trace <<'EOF'
     0.000 nvme/310 ib_cma:icm_issue_rej(local_id=2 remote_id=1)
  2500.000 nvme/310 ib_cma:icm_issue_rej(local_id=4 remote_id=1)
18446744073704.551 kworker/1:0/9 ib_cma:icm_issue_rej(local_id=1 remote_id=1)
     7.000 kworker/1:0/9 ib_cma:icm_issue_rej(local_id=3 remote_id=1)
EOF
is "perf trace's events are sorted, with those before its time 0" "$(expected_status=0 list_ids perf-trace)" "1 2 3 4"
cat perf-trace perf-trace >in
assert_exit_status "a second perf trace is reported" 3 'time goes back at line 5' events in
sed 's| [^ ]*/[0-9]* | |' perf-trace >in
assert_exit_status "perf trace of one thread is partial" 3 'only some tasks' events in
echo 'x 1 [000] 5.000001: 3 ib_cma:icm_issue_rej: local_id=1 remote_id=1' >in
assert_exit_status "a sampling period makes the capture partial" 3 'only a sample' events in
echo '0.000 nvme/310 ib_cma:icm_send_rej(remote_id: 4000000000, state: 3, reason: 28)' >in
like "perf trace's default form gives numbers, and omits zeros" "$(expected_status=3 run_rdmatrace events in 2>&1)" \
	'local_id=0 remote_id=4000000000 state=REQ_RCVD reason=CONSUMER_DEFINED'
echo '0.000 nvme/310 ib_cm:ib_cm_state(dev: "rxe0", local_id: 3, new_state: 2)' >in
assert_exit_status "perf trace's default form of a patched event names the option" 2 'libtraceevent_print' events in

list_hosts() {
	run_rdmatrace events --format json "$@" | jq -r '.host + ":" + (.text | scan("(?<=peer_id=)[0-9]+"))' | xargs
}

{
	echo 'Subject: traces'
	echo 'node-1.ib: # tracer: nop'
	print_event 0 5 | sed 's/^/node-1.ib:   /'
	print_event 0 1 | sed 's/^/node2:   /'
	echo 'node2:'
	print_event 0 6 | sed 's/^/node-1.ib:   /'
	print_event 0 1 | sed 's/^/node3:   /'
} >hosts
is "each host prefix is a capture" "$(expected_status=0 list_hosts hosts)" "node-1.ib:5 node-1.ib:6 node2:1 node3:1"
is "host prefixes are found in a pipe" "$(expected_status=0 list_hosts - < <(cat hosts))" \
	"node-1.ib:5 node-1.ib:6 node2:1 node3:1"
{ print_event 0 5 | sed 's/^/ 9: /' && print_event 0 1 | sed 's/^/10: /' && print_event 0 6 | sed 's/^/ 9: /'; } >in
is "each srun label is a capture" "$(expected_status=0 list_hosts in)" "task9:5 task9:6 task10:1"
{ echo 'node4: cat: trace: Permission denied' && cat hosts; } >in
assert_exit_status "a host that printed no trace is an error" 2 'in:node4: not a' events in
{ cat hosts && echo 'clush: node4: exited with exit code 255'; } >in
assert_exit_status "a host that the launcher did not reach is an error" 2 'may be missing: clush: node4' events in

{ print_event 0 1 && printf '%70000s\n' x; } >in
assert_exit_status "a line over the limit" 3 'line 2 is over the limit of 64 KiB' events in
echo '# tracer: nop' >in
assert_exit_status "a trace in which nothing happened is no error" 0 '^$' events in
echo 'Dear support,' >in
assert_exit_status "prose alone" 2 'not a perf.data, a trace.dat, or the text' events in
grep sched_ "$forms" >in
assert_exit_status "other events alone" 2 'none of its 1 events is an RDMA event' events in
print_event 0 1 | sed 's/5\.//' >in
assert_exit_status "a clock that counts cycles" 2 'line 1 names an RDMA event.*time in seconds' events in
printf '# tracer: nop\n125 0 5000001000 type: 1400\n' >in
assert_exit_status "tracefs's raw format" 2 "line 2 is in tracefs's raw or hex format" events in
assert_exit_status "endless text with no line" 2 'over the limit' why <(tr '\0' x </dev/zero)

mkfifo fifo
# shellcheck disable=SC2016 # for the inner shell
save_pid() { sh -c 'echo $$ >pid; exec "$@"' - "$@"; }
launcher=save_pid run_rdmatrace events fifo >out &
exec 3>fifo
print_event 0 1 >&3
ok "events prints from a pipe that is still open" timeout 60 sh -c 'until test -s out; do sleep 0.05; done'
kill -INT "$(<pid)"
wait $!
is "SIGINT ends a pipe like an end of file" $? 0
done_testing
