#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# SMB Direct on iWARP. smb-copy starts the server.
# shellcheck source=../scenario.sh
. "$(dirname "$0")/../scenario.sh"
# shellcheck source=../lib/smb.sh
. "$top/checks/guest/lib/smb.sh"

run_smb_scenario siw smb-copy-siw smb-overrun smb-keepalive
