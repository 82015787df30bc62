#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The syntax of --address, and which rows it selects.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

{
	print_event 1 smbdirect_connect dev=rxe0 sock_id=1 dst=192.0.2.1:7001
	print_event 2 smbdirect_connect dev=rxe0 sock_id=2 dst=192.0.2.1:445
	print_event 3 smbdirect_connect dev=rxe0 sock_id=3 dst=192.0.2.129:445
	print_event 4 smbdirect_connect dev=rxe0 sock_id=4 'dst=[2001:db8::1]:65535'
} >trace

while read -r address expected; do
	is "--address $address selects sockets $expected" \
		"$(print_columns sock_id smbd --address "$address" trace | sort | xargs)" "$expected"
done <<'END'
192.0.2.1 1 2
192.0.2.1:7001 1
192.0.2.128/25 3
2001:db8::1 4
[2001:db8::1]:65535 4
2001:db8::/32 4
END

for address in '' : '[' '[:1' '[]:1' 192.0.2.1:{0,65536,-1} 192.0.2 '[::1' host:1 192.0.2.0/33; do
	assert_exit_status "--address '$address' is a usage error" 2 'is not an IP address' \
		smbd --address "$address" trace
done
done_testing
