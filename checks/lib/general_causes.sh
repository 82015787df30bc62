# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034

# Causes that a partial capture or an unpatched kernel may give instead of the more specific ones
# after the colon.
general_causes='
refused: application-refused destroyed-unanswered handler-failed no-listener-on-address
handler-failed: no-listener-on-address
backlog-or-memory: backlog-full
smb-dropped: smb-keepalive smb-completion-error smb-qp-error smb-bad-pdu smb-device-removed smb-peer-closed
connection-lost: reconnected device-removed disconnect-timeout
smb-connect-failed: smb-no-device smb-unresolved smb-refused smb-setup-timeout smb-negotiation smb-not-accepted
disconnected-early: rtu-ignored
qp-error: qp-retry-exceeded qp-rnr-retry-exceeded qp-access-error qp-mtu-mismatch qp-peer-mismatch qp-peer-gone
qp-retry-exceeded: qp-peer-mismatch qp-peer-gone
qp-modify-failed: qp-gid-invalid qp-neighbor-timeout
address-error: qp-gid-invalid qp-neighbor-timeout qp-modify-failed
mr-register-failed: mr-memlock-limit'
