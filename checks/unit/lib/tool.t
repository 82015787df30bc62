#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The test library itself: a crash or a sanitizer report fails a test, even one that expects no output.
# shellcheck disable=SC2016 # the inner test expands its own code
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

# write_stub NAME CODE: a replacement for rdmatrace.
write_stub() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
}

# run_inner_test TOOL CODE: run CODE as a test of its own, with TOOL in place of rdmatrace.
run_inner_test() {
	env -u TAP_FAILURES -u expected_status "TEST_TOOL=$1" bash -c \
		'. "$1/checks/lib/report.sh"; . "$1/checks/lib/connections.sh"; eval "$2"; done_testing' \
		"$top/inner.t" "$top" "$2"
}

write_stub healthy 'exit 0'
write_stub asan 'echo "==1==ERROR: AddressSanitizer: heap-use-after-free" >&2; exit 99'
write_stub segfault 'kill -SEGV $$'
write_stub error 'exit 2'

while IFS='|' read -r context code; do
	ok "$context: a test that expects no finding passes on a healthy tool" run_inner_test "$PWD/healthy" "$code"
	assert_fails "$context: a test that expects no finding fails on an ASan error" \
		'not ok.*exit status 99' run_inner_test "$PWD/asan" "$code"
done <<'CASES'
list_failures|is name "$(list_failures capture)" ""
query_findings|is name "$(query_findings '.*' .cause capture)" ""
query_connections|is name "$(query_connections .cause capture)" ""
print_columns|is name "$(print_columns cause why capture)" ""
a pipeline|is name "$(run_rdmatrace why capture 2>/dev/null | cat)" ""
a process substitution|is name "$(cat <(run_rdmatrace why capture 2>/dev/null))" ""
a child program|is name "$(sh -c 'rdmatrace why capture 2>/dev/null')" ""
after the last assertion|pass name; run_rdmatrace why capture
CASES

code='is name "$(run_rdmatrace why capture)" ""'
assert_fails "a segmentation fault fails a test" 'not ok.*exit status 139' run_inner_test "$PWD/segfault" "$code"
assert_fails "an unexpected error status fails a test" 'not ok.*exit status 2' run_inner_test "$PWD/error" "$code"
assert_fails "assert_fails does not accept a crash as the expected error" 'not ok.*exit status 99' \
	run_inner_test "$PWD/asan" 'assert_fails name ERROR run_rdmatrace why capture'
assert_fails "assert_exit_status compares the status" 'not ok.*exit status 0, expected 3' \
	run_inner_test "$PWD/healthy" 'assert_exit_status name 3 "" why capture'

assert_fails "a real out-of-bounds read in the decoder fails a test, with ASan's report" \
	'not ok.*AddressSanitizer: heap-buffer-overflow.*tep-plugins/decode/' \
	run_inner_test "$(command -v decoder_overflow)" "$code"

# ASan and UBSan store the name of each source file that they instrument.
list_instrumented_files() {
	readelf -p .rodata "$1" | grep -o 'tep-plugins/decode/\w*\.c' | sort -u
}

decoder_files=$(cd "$top" && printf '%s\n' tep-plugins/decode/*.c | sort)
assert_same_lines "every decoder file in the tool under test is instrumented" \
	"$(list_instrumented_files "$top/build/sanitized/rdmatrace")" "$decoder_files"
ok "the release build fails that check" test "$(list_instrumented_files "$top/build/rdmatrace")" != "$decoder_files"
done_testing
