# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# For reading madfault's output.

# get_tid NAME: the TID of the first response or timeout in NAME.out.
get_tid() {
	grep -oPm1 '\btid=\K\w+' "$1.out"
}
