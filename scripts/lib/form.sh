# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The mailing lists' format rules for changelogs and cover letters. Each check prints its violations.

# shellcheck source=series.sh
. "$(dirname "${BASH_SOURCE[0]}")/series.sh"

declare -A subject_prefix=(
	[rdma]='^(RDMA|IB)(/[A-Za-z_]+)?: [A-Z]'
	[cifs]='^(smb: (smbdirect|client|server)|ksmbd): '
)

# get_subsystem PATCH...: rdma or cifs, as in the name of the list.
get_subsystem() {
	if [[ $(list_touched_files "$@") =~ /smb/ ]]; then echo cifs; else echo rdma; fi
}

# check_subject SUBJECT SUBSYSTEM
check_subject() {
	[[ $1 =~ ${subject_prefix[$2]} ]] || echo "the subject does not match ${subject_prefix[$2]}"
	((${#1} <= 75)) || echo "the subject is longer than 75 columns"
	[[ $1 != *. ]] || echo "the subject ends with a full stop"
}

# Pasted output is indented, and may be as wide as it is.
check_width() {
	awk 'length > 75 && !/^([ \t]|Fixes: |Link: |Closes: )|:\/\// { print "wider than 75 columns: " $0 }'
}

# check_fixes TAG TREE
check_fixes() {
	local id subject known

	if [[ ! $1 =~ ^Fixes:\ ([0-9a-f]{12})\ \(\"(.*)\"\)$ ]]; then
		echo "malformed: $1"
		return
	fi
	id=${BASH_REMATCH[1]} subject=${BASH_REMATCH[2]}
	if [[ -e $2/.git ]] && known=$(git -C "$2" log -1 --format=%s "$id" -- 2>/dev/null); then
		git -C "$2" merge-base --is-ancestor "$id" HEAD || echo "Fixes: $id is not in the history of $2"
	else
		known=$(sed -n "s/^$id //p" "$top/scripts/commits")
	fi
	if [[ -z $known ]]; then
		echo "Fixes: $id is neither in the tree's history nor in scripts/commits"
	elif [[ $known != "$subject" ]]; then
		echo "Fixes: $id is \"$known\", not \"$subject\""
	fi
}

# check_trailers MESSAGE
check_trailers() {
	local order expected='^(Fixes )*((Reported-by|Suggested-by|Closes|Link) )*(Cc )*((Acked|Reviewed|Tested)-by )*Assisted-by $'

	order=$(cut -d: -f1 <<<"${1##*$'\n\n'}" | tr '\n' ' ')
	if grep -q '^Signed-off-by:' <<<"$1"; then
		echo "has a sign-off, which only 'make mail SIGNOFF=...' adds"
	elif [[ ! $order =~ $expected ]]; then
		echo "the trailers are not Fixes, Link, Cc, reviews, Assisted-by, in that order and in one block"
	elif grep -qE '^(Fixes|Assisted-by):' <<<"${1%$'\n\n'*}"; then
		echo "a trailer stands outside the last paragraph"
	fi
}

changes_event() {
	grep -qE '^\+.*\b(TRACE_EVENT\w*|DEFINE_\w*EVENT\w*|TP_printk|__entry->\w+)\b' "$1"
}

# check_changelog PATCH TREE
check_changelog() {
	local subject message tag

	subject=$(get_subject "$1")
	message=$(sed '1,/^$/d; /^---$/,$d' "$1")
	check_subject "$subject" "$(get_subsystem "$1")"
	check_width <<<"$message"
	check_trailers "$message"
	[[ $message == *$'\n\n'* ]] || echo "the changelog gives no motive"
	! has_notes "$1" || echo "has notes below '---', which git would lose"
	while read -r tag; do
		check_fixes "$tag" "$2"
	done < <(grep -i '^Fixes:' <<<"$message")
	! changes_event "$1" || grep -qE '^\s.*\b[a-z][a-z0-9]*_\w+[:(]' <<<"$message" ||
		echo "adds or changes an event, but shows no sample output"
}

# check_order PATCH...
check_order() {
	local patch fix seen=

	(($# <= 15)) || echo "has $# patches; the limit is 15"
	for patch; do
		fix=$(grep -c '^Fixes:' "$patch") || true
		((fix == 0)) || [[ -z $seen ]] || echo "the fix ${patch##*/} comes after a patch that adds an event"
		((fix)) || ! grep -qE '^\+(TRACE_EVENT|DEFINE_\w*EVENT)' "$patch" || grep -qE '^-(TRACE_EVENT|DEFINE_)' "$patch" || seen=yes
	done
}

# check_cover POSTING
check_cover() {
	local text other
	local -a patches

	text=$(read_cover "$1")
	load_patches patches "$1"
	check_subject "${text%%$'\n'*}" "$(get_subsystem "${patches[@]}")"
	check_width <<<"$text"
	[[ -z $(sed -n 2p <<<"$text") ]] || echo "no blank line follows the subject"
	[[ $(get_cover_field "$1" Prefix) =~ ^(RFC|(RFC )?rdma-(rc|next))$ ]] || echo "needs 'Prefix:' with rdma-rc, rdma-next or RFC"
	for other in $(get_cover_field "$1" Depends-on); do
		grep -qxF "$other" <(list_prerequisites "$1") || echo "depends on $other, which is not an earlier posting"
	done
	! grep -q '^#' <<<"$text" || echo "b4 would drop the lines that start with '#'"
	[[ $text != *EDITME* ]] || echo "still says EDITME"
	[[ $text == *LLM* ]] || echo "does not say that an LLM took part"
	[[ ${text,,} =~ not[[:space:]]+(been[[:space:]]+)?tested|untested ]] || echo "does not say what was not tested"
}
