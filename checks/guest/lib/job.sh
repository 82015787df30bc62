# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# write_job OUT FUNCTION: empty OUT, and write there a job that runs FUNCTION in the guest. The job
# has inside.sh and all of the caller's functions, but of its variables only those that GUEST_VARS
# names.
write_job() {
	rm -rf "$1"
	mkdir -p "$1"
	{
		# shellcheck disable=SC2086 # a list of names
		declare -p top cache ${GUEST_VARS:-}
		declare -f
		# shellcheck disable=SC2016 # for the guest
		echo '. "$top/checks/guest/lib/inside.sh"'
		echo "$2"
	} >"$1/job.sh"
}
