# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The only way in which a test on the host runs rdmatrace. tap.sh includes this file.

# run_rdmatrace ARGUMENT...: run the sanitized tool and return its exit status. An unexpected status,
# such as a crash or a sanitizer report, is appended to $TEST_FAULT_LOG and so fails the next
# assertion, even from a pipeline or a subshell. Variables, to set for one call:
#   expected_status  a glob. The default is 0, 1 or 3 (a report was produced) or 141 (SIGPIPE).
#   launcher         a command or function that runs its arguments, such as setsid.
#   TEST_TOOL        the executable.
run_rdmatrace() {
	local status=0 expected=${expected_status:-@(0|1|3|141)}

	${launcher:+"$launcher"} env --default-signal=PIPE "${TEST_TOOL:-$top/build/sanitized/rdmatrace}" "$@" ||
		status=$?
	# shellcheck disable=SC2053 # a glob
	[[ $status == $expected ]] ||
		echo "rdmatrace ${*:1:12}: exit status $status, expected $expected" >>"$TEST_FAULT_LOG"
	return $status
}

# measure_peak_rss FILE ARGUMENT...: run the release build, since the sanitizers distort memory use,
# and write its peak resident set size in KiB to FILE.
measure_peak_rss() {
	rss_file=$1 launcher=run_under_time TEST_TOOL=$top/build/rdmatrace run_rdmatrace "${@:2}"
}

run_under_time() {
	/usr/bin/time --quiet -o "$rss_file" -f %M "$@"
}

# assert_exit_status NAME STATUS REGEX ARGUMENT...: rdmatrace exits with STATUS, and its standard
# error matches REGEX.
assert_exit_status() {
	like "$1" "$(expected_status=$2 run_rdmatrace "${@:4}" 2>&1 >/dev/null)" "$3"
}

# get_field NAME: its value in each line of standard input.
get_field() {
	sed -n "s/^\(.* \)\?$1=\([^ ]*\).*/\2/p"
}
