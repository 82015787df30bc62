#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The tables of causes: their reference page is current, and a row cannot lack its formatter.
# shellcheck source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"

is "docs/causes.md is what make cause-reference generates" \
	"$("$top/build/checks/unit/analysis/cause_reference" 2>&1 | diff - "$top/docs/causes.md")" ""

# compile_with_row LAYER ROW: compile the file that holds LAYER's formatters, with ROW added to its table.
compile_with_row() {
	local table=analysis/$1/causes.def

	mkdir -p "$scratch/${table%/*}"
	cat "$top/perf-scripts/$table" - <<<"$2" >"$scratch/$table"
	grep -lF "$table" "$top/perf-scripts/analysis/$1"/*.c |
		LC_ALL=C xargs gcc -std=gnu23 -D_GNU_SOURCE -fsyntax-only -I"$scratch" -I"$top"/{perf-scripts,tep-plugins}
}

for table in "$top"/perf-scripts/analysis/*/causes.def; do
	layer=$(basename "${table%/*}")
	assert_fails "a cause of layer $layer without a formatter fails the build" "'format_missing' undeclared" \
		compile_with_row "$layer" 'CAUSE(NEW, "new", SEVERITY_FAILED, "unit", format_missing, "", "")'
done
done_testing
