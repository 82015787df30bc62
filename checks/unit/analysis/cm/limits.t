#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The connection tracker's memory and limits, on made-up text.
# shellcheck source=../../../lib/tap.sh
. "$(dirname "$0")/../../../lib/tap.sh"

# The sanitized build is too slow for these sizes.
export TEST_TOOL=$top/build/rdmatrace

# print_endpoints 1|2 COUNT [open]: the client's or the server's, closed one after another or left open.
print_endpoints() {
	awk -v host="$1" -v count="$2" -v open="${3:-}" 'BEGIN {
		for (n = 1; n <= count; n++) {
			start = "app-7 [000] ..... " n ".000000: ib_cm_"
			ids = ": dev=rxe0 local_id=" n * 10 + host " remote_id=" n * 10 + 3 - host
			print start "state" ids " old_state=REP_" (host == 1 ? "RCVD" : "SENT") " new_state=ESTABLISHED"
			if (!open)
				print start "destroy" ids " old_state=ESTABLISHED err=0"
		}
	}'
}

# measure_sequential COUNT: the kilobytes resident for that many connections, one after another.
measure_sequential() {
	print_endpoints 2 "$1" | measure_peak_rss "$scratch/rss" conn --summary - >/dev/null
	cat "$scratch/rss"
}

# measure_paired COUNT: "ENDPOINTS-WITH-A-PEER KILOBYTES"
measure_paired() {
	measure_peak_rss "$scratch/rss" conn --format csv <(print_endpoints 1 "$1") <(print_endpoints 2 "$1") |
		grep -c '/dev/fd.*/dev/fd' | tr '\n' ' '
	cat "$scratch/rss"
}

# run_with_small_disk COMMAND...
run_with_small_disk() (
	trap '' XFSZ
	ulimit -f 512
	"$@"
)

ok "100,000 more closed connections take less than 20 bytes each" \
	test $(($(measure_sequential 200000) - $(measure_sequential 100000))) -lt 2000
read -r _ fewer < <(measure_paired 80000)
read -r found more < <(measure_paired 160000)
is "on two hosts, every endpoint finds its peer" "$found" 320000
ok "160,000 more paired endpoints take less than 10 bytes each" test $((more - fewer)) -lt 1600
for host in 1 2; do print_endpoints $host 40000 >"$scratch/$host"; done
assert_fails "a full disk during pairing is an error" "temporary file for pairing hosts" \
	run_with_small_disk run_rdmatrace conn "$scratch"/{1,2}
assert_exit_status "too many open connections make the capture partial" 3 \
	"more than 500000 connections are open" why <(print_endpoints 2 500001 open)
like "a trace without a deciding event gives no all-clear" \
	"$(echo 'app-7 [000] ..... 1.000000: cm_add_one: device name=rxe0' | run_rdmatrace why - | xargs)" \
	"^Unknown: no failure was found.*lacks the event rdma_cma:cm_event_handler"
done_testing
