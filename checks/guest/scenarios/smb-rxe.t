#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# SMB Direct and the verbs data path on Soft-RoCE. smb-copy starts the server.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/smb.sh
. "$top/checks/guest/lib/smb.sh"

run_smb_scenario rxe smb-no-server smb-copy smb-refused smb-backlog smb-stall verbs-srq \
	device-filter smb-reconnect
