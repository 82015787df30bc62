#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Reports on histories, which make_history cuts from real captures.
# shellcheck source=../lib/report.sh
. "$(dirname "$0")/../lib/report.sh"

export TZ=UTC START_DATE=1700000000

# This capture has three healthy connections, and then two rejects.
zcat "$top/checks/reports/connections-0.2.0.data.gz" >capture
fleet=("$guest"/cm-fleet/{client,server}/rdmatrace.data)

# create_history DIRECTORY [MAX-FILE-COUNT [CAPTURE]]: sets the arrays files and start_times.
create_history() {
	mkdir -p "$1"
	make_history "$1/rdmatrace-${RECORDING:-1}${BOOT_ID:-}" "${2:-1000}" <"${3:-capture}" >listing
	mapfile -t files < <(cut -d' ' -f1 listing)
	mapfile -t start_times < <(cut -d' ' -f2 listing)
}

# create_healthy_history DIRECTORY: only the first files, which end before the rejects.
create_healthy_history() {
	create_history "$1" 8
	rm "${files[@]:4}"
	files=("${files[@]:0:4}")
	start_times=("${start_times[@]:0:4}")
}

# print_report COMMAND ARGUMENT...: the rows without the keys that name a file or a date, and the status.
print_report() {
	run_rdmatrace "$@" --format json 2>errors | jq -c 'del(.host, .peer_host, .file, .date, .first_date, .last_date, .error_date)'
	echo "status ${PIPESTATUS[0]}"
}

list_events() {
	print_columns "time comm event text" events "$@" | grep -v rdmatrace_end
}

print_why() {
	run_rdmatrace why "$@" 2>errors | xargs -d '\n' | tr -s ' '
	echo "status ${PIPESTATUS[0]}"
}

for capture in "${fleet[@]}" capture; do
	rm -rf whole
	HOST=$(print_columns host events "$capture" | sed -n 1p) create_history whole 1000 "$capture"
	name=${capture#"$guest"/}
	like "$name is cut into several files" "${#files[@]}" '^([3-9]|[0-9]{2,})$'
	for command in why conn qp mad "flow failed"; do
		# shellcheck disable=SC2086 # a command and its argument
		assert_same_lines "$name: $command reads the files as the whole capture" \
			"$(print_report $command whole)" "$(print_report $command "$capture")"
	done
	assert_same_lines "$name: the preambles of later files are skipped, and no event is" "$(list_events whole)" "$(list_events "$capture")"
done
assert_same_lines "the order of the arguments does not matter" "$(list_events "${files[@]:2}" "${files[@]:0:2}")" "$(list_events capture)"

create_healthy_history healthy
like "a whole history gives an all-clear" "$(print_why healthy)" '^Nothing failed.*status 0'
like "so does a window within it, and it names the window" "$(print_why --since 2023-11-14T22:13:20.5 --until "${start_times[-1]}" healthy)" \
	'^Nothing that matches the filter failed.* Filtered by --since 2023-11-14T22:13:20.500000\+00:00 --until.*status 0'
like "a window that begins before the history is unknown" "$(print_why --since '2023-11-14 22:00' --until "${start_times[-1]}" healthy)" \
	'^Unknown.* node1 is not covered from 2023-11-14T22:00:00.000000\+00:00 to 2023-11-14T22:13:20.000000\+00:00.*status 3'
like "a window that ends after it is unknown" "$(print_why --until 2023-11-15 healthy)" \
	'^Unknown.* to 2023-11-15T00:00:00.000000\+00:00: nothing later was recorded.*status 3'
like "the last ten minutes of an old history are unknown" "$(print_why --since 10m healthy)" '^Unknown.*not covered.*status 3'
like "a window wholly before it is unknown" "$(print_why --since 2020-01-01 --until 2020-01-02 healthy)" \
	'^Unknown.*not covered from 2020-01-01T00.* to 2020-01-02T00.*status 3'
like "a window that a single capture does not cover is unknown" "$(print_why --since 2020-01-01 --until 70 capture)" \
	'^Unknown.*not covered from 2020-01-01T00.*status 3'

mv "${files[1]}" removed
like "a missing file is a gap" "$(print_why healthy)" 'node1 is not covered from 2023.*: files are missing.*status 3'
assert_exit_status "tables report the gap too" 3 'files are missing' conn healthy
like "rows that span the gap say so" "$(print_columns lost_events conn healthy)" true
like "a gap before the window does not matter" "$(print_why --since "${start_times[3]}" healthy)" 'status 0'
: >"${files[1]}"
like "an empty file is a gap" "$(print_why healthy)" 'files are missing.*status 3'
head -c 2000 removed >"${files[1]}"
like "a file that is cut in its header is a gap" "$(print_why healthy)" 'files are missing.*status 3'
assert_exit_status "with no other file, it is an error" 2 'cut short' why "${files[1]}"
head -c -100 removed >"${files[1]}"
like "a file that lacks its end is a gap" "$(print_why healthy)" 'a file is cut short.*status 3'
like "the files after it are read" "$(list_events healthy | tail -n 1)" "$(list_events "${files[-1]}" | tail -n 1 | cut -d' ' -f1)"
mkdir again && mv removed "again/${files[1]##*/}"
like "of two copies of a file, the longer is read" "$(print_why healthy again)" 'status 0'
mv again/* healthy

# corrupt_file FILE: give each event after the preamble an impossible size.
corrupt_file() {
	perl -0777 -pi -e 's/(\x09\0\0\0...\x01?.{33}).{4}/$1\xff\xff\0\0/gs' "$1"
}
cp -r healthy corrupt
corrupt_file "corrupt/${files[0]##*/}"
corrupt_file "corrupt/${files[3]##*/}"
assert_exit_status "corrupt files are noticed when they are decoded" '[13]' 'damaged|lost' why corrupt
assert_exit_status "files outside the window are not decoded" 0 '^$' \
	events --since "${start_times[1]}" --until "${start_times[2]}" corrupt

# A crash leaves a file without its end marker, and may leave zeros or half a record after that.
cp "${files[-1]}" last
end_marker_size=64
event_count=$(list_events healthy | wc -l)
for tail in '' '\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0' '\11\0\0'; do
	{ head -c -$end_marker_size last && printf '%b' "$tail"; } >"${files[-1]}"
	like "a history that ends in a crash is unknown (tail '$tail')" "$(print_why healthy)" 'no end marker.*status 3'
	is "it has every event" "$(list_events healthy | grep -vc ' lost ')" "$event_count"
	like "a window before the crash is complete" "$(print_why --until "${start_times[-1]}" healthy)" 'status 0'
done
# Its last heartbeat lies in the future, so that it is recent however slow this test is.
START_DATE=$((EPOCHSECONDS + 3600)) create_healthy_history running
truncate -s -$end_marker_size "${files[-1]}"
like "a file that is still being written gives an all-clear" "$(print_why running)" '^Nothing failed.*status 0'

create_healthy_history restarted
RECORDING=2 create_history restarted 8
rm "${files[@]:0:5}"
like "a restart of the monitor is a gap" "$(print_why restarted)" 'not covered from .*: the monitor was restarted'

create_history rebooted 2
BOOT_ID=0 START_DATE=$((START_DATE + 3600)) create_history rebooted 2
like "a reboot is a gap" "$(print_why rebooted)" 'not covered from 2023-11-14T22:13.* to 2023-11-14T23:13:20.000000\+00:00: the host was rebooted'
like "one finding counts both boots, in order" "$(print_columns "count first_date last_date subject" why rebooted)" \
	'^2 2023-11-14T22:13:[^ ]* 2023-11-14T23:13:[^ ]* 192.0.2.2:7004'
is "both boots are one host" "$(print_columns host conn rebooted | sort -u)" node1
like "a date selects one boot" "$(print_columns "count file subject" why --since 2023-11-14T23:00 rebooted)" '^1 rebooted/rdmatrace-10.* 192.0.2.2:7004'
is "each boot has its own series" "$(run_rdmatrace export --to prometheus rebooted 2>errors | sed 's/ [^ ]*$//' | sort | uniq -d)" ""

# The recording began 5 minutes ago, by a clock that was then a day behind.
START_DATE=$((EPOCHSECONDS - 86400 - 300)) CLOCK_STEP=86400 create_history stepped 3
like "--since finds a failure from before a step of the wall clock" "$(print_why --since 1h stepped)" \
	'^FAILED no-listener.*wall clock was stepped.*status 1'
like "--until excludes it" "$(print_why --until 1h stepped)" '^Unknown.*status 3'

for host in client server; do
	HOST=$host create_history "fleet/$host" 1000 "$guest/cm-fleet/$host/rdmatrace.data"
	tar -C "fleet/$host" -czf "$host.tar.gz" .
done
list_findings() {
	print_columns "cause count subject sentence" why "$@" | sed 's/node1/client/g; s/nas/server/g'
}
expected=$(list_findings "${fleet[@]}")
like "the two captures are joined" "$expected" 'never seen by server'
assert_same_lines "directories of several hosts are joined as their captures are" "$(list_findings fleet)" "$expected"
assert_same_lines "so are their archives" "$(list_findings {client,server}.tar.gz)" "$expected"

# The commands of the manual, with an ssh that runs its command here, on the host's directory.
mkdir bin
cat >bin/ssh <<'SCRIPT'
#!/bin/bash
command=${*:2}
command=${command#sudo }
exec sh -c "${command/\/var\/lib\/rdmatrace/nodes/$1}"
SCRIPT
chmod +x bin/ssh
for host in client server; do
	HOST=$host START_DATE=$((EPOCHSECONDS - 500)) create_history "nodes/$host" 20 "$guest/cm-fleet/$host/rdmatrace.data"
	HOST=$host BOOT_ID=old-$host create_history "nodes/$host" 2
	touch -d -1hour "${files[@]}"
done
sed -n '/^    since=/,/^    rdmatrace why/s/^    //p' "$top/docs/fleet.md" >collect
hosts=client,server PATH=$PWD/bin:$PATH bash collect >collected 2>errors
like "the documented clush line collects both hosts, and why joins them" "$(xargs -d '\n' <collected | tr -s ' ')" 'never seen by server'
is "it leaves out older files" "$(tar -tf history/client.tar.gz | grep -c old-)" 0
mkdir nodes/idle && rm -r history
hosts=client,server,idle PATH=$PWD/bin:$PATH expected_status=2 bash collect >collected 2>errors
like "a host without recent files is an error" "$? $(<errors)" '^2 .*idle.tar.gz: the file is empty'

HOST=client create_healthy_history unnamed/a
HOST=client BOOT_ID=other START_DATE=$((START_DATE + 3600)) create_healthy_history unnamed/b
like "equal host names in different directories are not one host" "$(print_why unnamed)" 'status 0'
done_testing
