# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Completion for rdmatrace. Commands, options and outcomes come from its --help.

_rdmatrace_list_words() {
	local program=$1 command=$2 option=$3 current=$4 help

	help=$(ARGP_HELP_FMT=rmargin=1000 "$program" ${command:+"$command"} --help 2>/dev/null)
	case $option in
	--format) echo text json csv ;;
	--to | -t) echo perfetto prometheus ;;
	--device | -d) command ls /sys/class/infiniband 2>/dev/null ;;
	--outcome) sed -n 's/^Outcomes: //p' <<<"$help" | tr -d ,. ;;
	*)
		if [[ -z $command ]]; then
			sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help"
		elif [[ $current == -* ]]; then
			sed -n 's/^  \(-., \|    \)\(--[a-z-]*\).*/\2/p' <<<"$help"
		elif [[ $command == probe ]]; then
			echo add remove
		fi
		;;
	esac
}

_rdmatrace() {
	local current=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} command listed=

	((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
	# Bash splits --option=value into three words.
	if [[ $current == = ]]; then
		current=
	elif [[ $option == = ]]; then
		option=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	[[ $option != --outcome || $current != *,* ]] || listed=${current%,*},
	mapfile -t COMPREPLY < <(compgen -P "$listed" \
		-W "$(_rdmatrace_list_words "$1" "${command:-}" "$option" "$current")" -- "${current#"$listed"}")
}

complete -o default -F _rdmatrace rdmatrace
