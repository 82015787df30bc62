# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2034,SC2154
# Assertions on what `why` reports for the cases of checks/guest/lib/qp.sh.

# shellcheck source=connections.sh
. "$top/checks/lib/connections.sh"

# assert_findings NAME FINDINGS [REGEX...]: for the files in the array $captures. FINDINGS is "cause count
# subject" of each failure, sorted and joined by ";". Each REGEX must match the sentences and evidence.
assert_findings() {
	local pattern findings

	findings=$(run_rdmatrace why --format json "${captures[@]}" 2>/dev/null)
	is "$1: the findings" "$(jq -r 'select(.severity == "failed") | "\(.cause) \(.count) \(.subject)"' <<<"$findings" |
		sort | paste -sd ';')" "$2"
	for pattern in "${@:3}"; do
		like "$1: why says '$pattern'" "$(jq -r '"\(.sentence) \(.evidence)"' <<<"$findings")" "$pattern"
	done
}

# assert_case NAME FINDINGS [REGEX...]: assert_findings for the capture of case NAME.
assert_case() {
	local -a captures=("$out/case-$1.data")

	case_name=$1
	assert_findings "$@"
}

# assert_healthy_case NAME: why examined QPs, and has no finding but the delays of a slow guest.
assert_healthy_case() {
	is "$1: there is no finding" "$(list_failures "$out/case-$1.data")" ""
	like "$1: why examined its QPs" "$(run_rdmatrace why "$out/case-$1.data" | xargs -d '\n')" 'Examined [^.]*\b[0-9]+ QPs'
}

# get_qp_pattern CASE ROLE [HOST]: a pattern for how why names the first QP of that program.
get_qp_pattern() {
	local case_name=$1

	echo "QP $(list_qpns "$2" | head -n 1) \\(rxe., \\w+\\[$(get_logged "$2" process)\\]${3:+ on $3}\\)"
}
