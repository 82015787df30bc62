#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Captures from Debian's own 6.1 kernel.
# shellcheck source=../lib/stock.sh
. "$(dirname "$0")/../lib/stock.sh"

kernel=$("$top/checks/guest/debian-kernel" 6.1) || exit
run_stock_scenario 6.1 "$kernel"
