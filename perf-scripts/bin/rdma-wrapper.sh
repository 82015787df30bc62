# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# Turns the arguments that `perf script record|report` passes into rdmatrace's.

# perf adds -a and -q, which are rdmatrace's defaults.
run_record() {
	while [ "${1:-}" = -a ] || [ "${1:-}" = -q ]; do
		shift
	done
	exec rdmatrace record --output=perf.data "$@"
}

# run_report COMMAND [-i FILE] [OPTION...]
run_report() {
	input=perf.data previous=
	for argument; do
		shift
		case $previous,$argument in
		-i,* | --input,*) input=$argument ;;
		*,--input=*) input=${argument#*=} ;;
		*,-i | *,--input) ;;
		*) set -- "$@" "$argument" ;;
		esac
		previous=$argument
	done
	exec rdmatrace "$@" -- "$input"
}
