#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# What needs a running kernel: top in a real terminal, live reports, and perf script's record and report.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"
# shellcheck source=../lib/cm.sh
. "$top/checks/guest/lib/cm.sh"

# wait_for_screen NAME REGEX: wait until the terminal shows it, and keep that screen.
wait_for_screen() {
	wait_until eval "sleep 1; tmux capture-pane -p >$1.screen; grep -qE '$2' $1.screen"
}

# send_unanswered_mad OPTION...: a MAD to a neighbour that does not exist.
send_unanswered_mad() {
	send_mad_over_roce 2001:0db8 2001:db8::9 -c 3 -a 0x35 "$@" >/dev/null
}

mount_without_server() {
	mount.cifs //192.0.2.2/share /mnt -o rdma,vers=3.1.1,guest 2>mount.out || true
}

run_top() {
	local waiting_client

	tmux new-session -d -x 80 -y 24 "rdmatrace top; echo status \$?; stty -a | grep -ow -- '-\?echo'; read -r"
	wait_for_screen empty 'WAITING'

	start_server 7014 --count 3
	run_client 7014 --count 3
	run_client 7024 --count 2
	wait_for_jobs
	drop_cm_messages server REQ 7034
	cp "$top/build/workloads/cmfault" /tmp/$'x\033[2Jy'
	/tmp/$'x\033[2Jy' client 192.0.2.2 7034 >/dev/null &
	waiting_client=$!
	wait_for_screen busy '[0-9]s +conn +REQ_SENT'

	send_unanswered_mad -t 100
	send_unanswered_mad -t 600000 &
	wait_for_screen layers 'mad +sent'
	mount_without_server
	wait_for_screen layers 'smbd +rejected'

	tmux send-keys p
	wait_for_screen paused PAUSED
	tmux send-keys p
	tmux resize-window -x 40 -y 9
	wait_for_screen small '^rdmatrace top'
	tmux send-keys q
	wait_for_screen after 'echo'
	tmux kill-server
	# Its resends and its timeout would be findings of the later reports.
	kill "$waiting_client" || true
	wait "$waiting_client" || true
}

run_live_reports() {
	local smbd exporter

	start_rdmatrace smbd smbd --live --buffer 256 --format json >smbd.out
	smbd=$!
	start_rdmatrace export export --live --buffer 256 --to prometheus >export.out
	exporter=$!
	mount_without_server
	wait_until grep failed smbd.out
	kill -INT "$smbd" "$exporter"
	wait "$smbd"
	wait "$exporter"
	rdmatrace why --live --buffer 256 --format json -- cmfault client 192.0.2.2 7064 >command.out 2>command.err ||
		echo $? >command.status
	rdmatrace why --live --buffer 256 -- sh -c 'exit 7' >unexplained.out || true
}

record_with_perf() {
	export PERF_EXEC_PATH=/tmp/perf-core
	mkdir -p "$PERF_EXEC_PATH/scripts/python"
	cp -r "$top/perf-scripts/bin" "$PERF_EXEC_PATH/scripts/python"
	perf script record rdma-why -- cmfault client 192.0.2.2 7044 >client-7044.log
	mv perf.data recorded.data
	perf script rdma-conn sh -c 'cmfault client 192.0.2.2 7054 >/dev/null' >piped.out
}

run_workload() {
	setup_two_hosts
	modprobe cifs
	ip neighbour replace 2001:db8::9 lladdr 02:00:00:00:00:09 dev veth0 nud permanent
	run_top
	run_live_reports
	record_with_perf
}

run_guest run_workload

is "an idle machine has nothing waiting and nothing failed" "$(grep -c '^ *none$' empty.screen)" 2
like "top counts each local connection and each reject once" "$(<busy.screen)" \
	'Connections +[0-9]+ +5 +[0-9]+ +2 +1 '
is "the client was rejected twice" "$(grep -c REJECTED client-7024.log)" 2
like "top groups the rejects by cause and server" "$(<busy.screen)" ' 2 +conn +no-listener +rxe1 .* serving 192.0.2.2:7024'
like "the unanswered request waits in its state, under a name that stays text" "$(<busy.screen)" \
	'conn +REQ_SENT +rxe0 +x\\x1b\[2Jy\s+192.0.2.1:[0-9]+ > 192.0.2.2:7034'
like "a MAD waits for its answer" "$(<layers.screen)" \
	'mad +sent +rxe0 +madfault\s+SubnAdm Get\(PathRecord\) 2001:db8::9'
like "top lists the MAD that timed out" "$(<layers.screen)" ' 1 +mad +timeout +rxe0 '
like "the mount was refused" "$(<mount.out)" 'error\(111\)'
like "top lists the mount as a failed socket" "$(<layers.screen)" ' 1 +smbd +rejected +rxe0 .* to 192.0.2.2:445'
is "no subject is truncated at 80 columns" "$(grep -cE '(2001:db8::9|:7024|:7034|:445)$' layers.screen)" \
	"$(grep -cE '^ *[0-9.]+m?s? +(conn|mad|smbd) ' layers.screen)"
is "the mount's attempt at the iWARP port is not a failure" "$(grep -c :5445 layers.screen)" 0
like "no event was lost" "$(<busy.screen)" ' 0 lost'
is "a small window truncates the totals, and does not wrap them" "$(sed -n '4,6s/ .*//p' small.screen | xargs)" "Connections MADs SMB"
like "q exits and restores the terminal" "$(<after.screen)" $'status 0\necho'
is "smbd --live has both attempts of a refused mount" "$(jq -r '"\(.outcome) \(.dst)"' smbd.out | xargs)" \
	"skipped 192.0.2.2:5445 failed 192.0.2.2:445"
is "export --live counts both endpoints of the mount's connection" \
	"$(grep -c '^rdmatrace_connections{.*outcome="rejected".* 1$' export.out)" 2
is "why --live explains the command after --" "$(<command.status) $(jq -r 'select(.cause) | .cause' command.out)" "1 no-listener"
like "that command's output goes to standard error" "$(<command.err)" 'event=REJECTED'
like "why --live knows the command's exit status" "$(<unexplained.out)" 'sh exited with status 7'
like "perf script record captured the refusal" "$(run_rdmatrace why recorded.data)" \
	'no-listener: .*192.0.2.2:7044'
like "perf script with no file records and reports at once" "$(<piped.out)" '192.0.2.2:7054 .*rejected'
done_testing
