#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The alert rules. checks/guest/slow/service.t runs them on a real monitor.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"
# shellcheck source=../../lib/prometheus.sh
. "$top/checks/lib/prometheus.sh"

promtool=$(fetch_program prometheus promtool) || exit
rules=$top/perf-scripts/fleet/alerts.yml

ok "promtool accepts the rules" "$promtool" check rules "$rules"
ok "each alert fires when it should, and only then" "$promtool" test rules "$top/checks/unit/fleet/alerts_test.yml"
is "each alert is documented" "$(sed -n 's/.*- alert: //p' "$rules" | grep -vwFf <(grep -oE 'Rdma\w+' "$top/docs/fleet.md"))" ""
done_testing
