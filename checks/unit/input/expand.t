#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Compressed files, archives, directories and duplicates.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

# count_events ARGUMENT...
count_events() {
	run_rdmatrace events "$@" 2>err | grep -vc '^#'
}

# corrupt_byte FILE OFFSET
corrupt_byte() {
	dd if="$1" bs=1 skip="$2" count=1 status=none | LC_ALL=C tr '\000-\377' '\001-\377\000' |
		dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

mkdir hosts
perf_shapes 1 30 file >hosts/node1.data
dat_shapes 1 200 v7 >hosts/node2.dat
awk 'BEGIN { for (n = 1; n <= 4000; n++)
	printf "x-1 [000] 5.%06d: icm_issue_rej: local_id=%d remote_id=%d\n", n, n, n * n }' >hosts/node10.txt

for compressor in gzip xz zstd bzip2; do
	for capture in hosts/*; do
		$compressor -c <"$capture" >packed
		assert_same_lines "$compressor: $capture" "$(expected_status=0 run_rdmatrace events packed | hash_stdin)" \
			"$(run_rdmatrace events "$capture" | hash_stdin)"
	done
	$compressor -c <hosts/node10.txt >packed
	is "$compressor: from a pipe" "$(expected_status=0 count_events - < <(cat packed))" 4000
	head -c -3 packed >truncated
	assert_exit_status "$compressor: a truncated file is reported" '[23]' 'truncated: .*cut short' events truncated
	corrupt_byte packed $(($(stat -c %s packed) - 6))
	assert_exit_status "$compressor: a damaged trailer is reported" '[23]' 'packed: .*(cannot unpack|cut short)' events packed
done
{ head -n 10 hosts/node10.txt | gzip && tail -n +11 hosts/node10.txt | gzip; } >packed
is "concatenated gzip members are one file" "$(expected_status=0 count_events packed)" 4000
head -c 20000 packed >truncated
assert_exit_status "a truncated gzip file gives the events before the cut" 3 'covers the [0-9]{4} events' events truncated
corrupt_byte packed $(($(stat -c %s packed) - 6))
is "a gzip file with a wrong CRC gives no event" "$(expected_status=2 count_events packed)" 0
head -c 40M /dev/zero | zstd -c >packed
assert_exit_status "the expansion limit" 2 'over the limit of 500 times' events packed
cp hosts/node1.data packed
for _ in {1..9}; do gzip -c <packed >in && mv in packed; done
assert_exit_status "the nesting limit" 2 'nested too deeply' events packed
TMPDIR=missing assert_exit_status "an unusable TMPDIR is named" 2 'temporary file in missing' events packed

xz hosts/node2.dat
echo 'Recorded during the outage.' >hosts/README
tar cf hosts.tar --sort=name hosts
gzip -k hosts.tar
python3 -m zipfile -c hosts.zip hosts
for container in hosts hosts.tar hosts.tar.gz hosts.zip; do
	is "$container: every capture is read" "$(expected_status=0 count_events $container)" 4230
	like "$container: the README is named" "$(<err)" "^rdmatrace: [a-z.:]*hosts/README: skipped: not a capture$"
done
is "an archive is read from a pipe" "$(expected_status=0 count_events - < <(cat hosts.tar.gz))" 4230
is "a member is named by its archive and path" \
	"$(run_rdmatrace events --format json hosts.tar 2>/dev/null | jq -r .host | grep -m 1 txt)" hosts.tar:hosts/node10.txt

tar cf two.tar -b 1 hosts/node1.data hosts/README
head -c -1024 two.tar >truncated
assert_exit_status "a tar cut between members is reported" 2 'truncated: .*cut short' events truncated
head -c -1530 two.tar >truncated
assert_exit_status "a tar cut in a member that is no capture is reported" 2 'README: .*cut short' events truncated
head -c 100000 hosts.tar >truncated
assert_exit_status "a tar cut in a capture is partial" 3 'node10.txt: .*cut short' events truncated
tar cf - hosts/node10.txt | cat two.tar - >in
is "concatenated tars are both read" "$(expected_status=0 count_events in)" 4030
corrupt_byte hosts.zip $(($(stat -c %s hosts.zip) / 2))
assert_exit_status "a damaged zip is reported" 2 'hosts.zip:.*cannot unpack' events hosts.zip

: >hosts/node3.data
assert_exit_status "an empty member with a capture's name is an error" 2 'node3.data: the file is empty' events hosts
rm hosts/node3.data
mkdir documents
cp hosts/README documents
mkfifo documents/fifo
assert_exit_status "a directory with no capture is an error" 2 'fifo: skipped.*documents: contains no capture' events documents

mkdir threads
perf_shapes 1 30 file threads >threads/data
printf '\11\0\0\0\0\0\0\0' >threads/data.0
assert_exit_status "a perf record --threads directory names the conversion" 2 'perf script -i DIRECTORY' events threads

cp hosts/node10.txt copy
ln -s hosts/node10.txt link
gzip -k copy
is "the same content counts once" \
	"$(expected_status=0 count_events hosts/node10.txt hosts/node10.txt copy link copy.gz - < <(cat copy))" 4000
is "each duplicate is named" "$(grep -c 'same content as hosts/node10.txt' err)" 5
sed -i '1000s/local_id=1000/local_id=1001/' copy
is "a file that differs in one byte is no duplicate" "$(count_events link copy)" 8000

mkdir many
head -n 200 copy | split -l 1 - many/
gzip many/a*
is "more captures than file descriptors" "$(ulimit -n 32 && expected_status=0 count_events many)" 200
done_testing
