#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# `make demo`: the literal `perf trace -e 'ib_cm:*'` says, in names, who refused and why.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"

output=$("$top/checks/demo" 2>&1) || fail "the demo ran" "$output"
good=${output%%== A refused*}
refused=${output#*== A refused}

is "both ends of the good connection are established" "$(grep -c new_state=ESTABLISHED <<<"$good")" 2
is "the good connection's messages are in order" "$(sed -n 's/.*ib_cm_send(.* msg=\(\w*\).*/\1/p' <<<"$good" | xargs)" \
	"REQ REP RTU DREQ DREP"
like "rping was refused with status 8" "$refused" 'REJECTED, error 8'
ok "the client's line names the server, the port and the reason" \
	grep -E 'dev=rxe0 .*issuer=peer .*tcp:7002 remote_gid=192.0.2.2 .*nothing listens' <<<"$refused"
done_testing
