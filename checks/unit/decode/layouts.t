#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
build=$(dirname "$0")/../../../build
HOME=/nonexistent TRACEEVENT_PLUGIN_DIR=$build exec "$build/checks/unit/decode/layouts"
