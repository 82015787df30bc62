#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Captures from 7.3 without the series.
# shellcheck source=../lib/stock.sh
. "$(dirname "$0")/../lib/stock.sh"

kernel=$(get_stock_kernel) || exit
run_stock_scenario 7.3 "$kernel"
