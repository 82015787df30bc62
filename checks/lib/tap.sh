# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# TAP output for shell tests. A test ends with done_testing; one that exits earlier has no plan and fails.

# shellcheck source=../../scripts/lib/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
# shellcheck source=tool.sh
. "$top/checks/lib/tool.sh"

test_root=$(mktemp -d)
trap 'rm -rf "$test_root"' EXIT
scratch=$test_root/scratch
mkdir "$scratch"

# The programs built from the C files beside the test are on its PATH.
PATH=$top/checks/lib/bin:$top/build/$(realpath --relative-to "$top" "$(dirname "$0")"):$PATH

# Faults are recorded in files, which outlive a subshell. The sanitizers append their process ID to the
# name. Their default exit status, 1, would be mistaken for a finding.
export TEST_FAULT_LOG=$test_root/fault
export {ASAN,UBSAN}_OPTIONS="exitcode=99:log_path=$TEST_FAULT_LOG"

tap_count=0
tap_failed=0

has_pending_faults() {
	compgen -G "$TEST_FAULT_LOG*" >/dev/null
}

# pass NAME: fails instead if a fault was recorded since the previous assertion.
pass() {
	if has_pending_faults; then fail "$1"; else echo "ok $((++tap_count)) - $1"; fi
}

# fail NAME [DETAIL...]
fail() {
	echo "not ok $((++tap_count)) - $1"
	tap_failed=1
	{
		echo "${0##*/}: $1"
		! has_pending_faults || cat "$TEST_FAULT_LOG"*
		printf '%s\n' "${@:2}"
	} | sed -n '1,40s/^/# /p' | tee -a "${TAP_FAILURES:-/dev/null}" >&2
	rm -f "$TEST_FAULT_LOG"*
}

# ok NAME COMMAND...: COMMAND succeeds.
ok() {
	local output

	if output=$("${@:2}" 2>&1); then pass "$1"; else fail "$1" "${*:2}" "$output"; fi
}

# is NAME ACTUAL EXPECTED
is() {
	if [[ $2 == "$3" ]]; then pass "$1"; else fail "$1" "  actual: $2" "expected: $3"; fi
}

# like NAME TEXT REGEX
like() {
	if [[ $2 =~ $3 ]]; then pass "$1"; else fail "$1" "expected: $3" "  actual: $2"; fi
}

# assert_same_lines NAME ACTUAL EXPECTED: like is, but reports a diff. EXPECTED must not be empty.
assert_same_lines() {
	is "$1" "$(diff <(echo "$2") <(echo "${3:-(EXPECTED is empty)}"))" ""
}

# assert_fails NAME REGEX COMMAND...: COMMAND fails, with output that matches REGEX. If COMMAND runs
# rdmatrace, that must exit with status 2, or with $expected_status if set.
assert_fails() {
	local output

	if output=$(expected_status=${expected_status:-2} "${@:3}" 2>&1); then
		fail "$1" "succeeded: ${*:3}" "$output"
	else
		like "$1" "$output" "$2"
	fi
}

done_testing() {
	! has_pending_faults || fail "no fault after the last assertion"
	((tap_count)) || fail "the test has at least one assertion"
	echo "1..$tap_count"
	exit "$tap_failed"
}
