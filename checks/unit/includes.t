#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The direction of #include between the tool's stages.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

cd "$top/perf-scripts" || exit

# assert_no_include NAME HEADER-REGEX PATH...: grep exits with 1 only if it read every PATH and found nothing.
assert_no_include() {
	is "$1" "$(grep -rnE "^\s*#\s*include\s*[\"<]([^\">]*/)?($2)" "${@:3}" 2>&1; echo "status $?")" "status 1"
}

layer_headers='analysis/[^/]+/'

assert_no_include "the decoder includes nothing from the tool" '(util|input|analysis|output|commands)/' ../tep-plugins
assert_no_include "util includes no stage" '(input|analysis|output|commands)/' util
assert_no_include "input includes no later stage" '(analysis|output|commands)/' input
assert_no_include "analysis includes no later stage" '(output|commands)/' analysis
assert_no_include "output includes no command" 'commands/' output
assert_no_include "output includes no layer's header" "$layer_headers" output
assert_no_include "export, top and their interfaces include no layer's header" "$layer_headers" \
	commands/{export,top}.c analysis/{analyzer.h,{registry,view,timeline,metrics,top_stats}.[ch]}
done_testing
