#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# Tables of strings with special characters, read back by other parsers; colour; and writes that fail.
# shellcheck source=../../lib/report.sh
. "$(dirname "$0")/../../lib/report.sh"

table=table_test

# Of lines "hHEX<tab>TEXT", how many have a TEXT that is HEX's bytes once \xNN is undone.
count_round_trips() {
	perl -ne 'chomp; my ($hex, $text) = split /\t/, $_, 2;
		$good += ($text =~ s/\\x(..)/chr hex $1/ger) eq pack "H*", substr $hex, 1;
		END { print $good }'
}

# CSV as RFC 4180 has it, to the same lines.
read_csv() {
	perl -ne '/^\d+,(h\w*),(?:"((?:[^"]|"")*)"|([^",;]*)),-\d+$/ or next;
		my ($hex, $text) = ($1, $2 // $3);
		$text =~ s/""/"/g;
		next if $text =~ /^ *[=+\@-]/;
		$text =~ s/^\x27(?= *[=+\@-])//;
		print "$hex\t$text\n"'
}

for format in text json csv; do
	"$table" ${format:0:1} >$format
	ok "$format is valid UTF-8" iconv -f UTF-8 -t UTF-16 $format -o /dev/null
	is "$format has no control character" "$(LC_ALL=C.UTF-8 grep -caP '[\p{Cc}\x{202e}]' $format)" 0
done
is "JSON keeps every string" "$(jq -r '.hex + "\t" + .text' json | count_round_trips)" 1500
is "an empty string is null in JSON" "$(jq 'select(.hex == "h") | .text' json | sort -u)" null
is "CSV keeps every string, and none is a formula" "$(read_csv <csv | count_round_trips)" 1500
is "CSV has the keys as its header" "$(head -n 1 csv)" row,hex,text,negative
is "the first rows of text are aligned" \
	"$(head -n 501 text | perl -CI -ne 'print rindex($_, $. == 1 ? "ONLY" : "|"), "\n"' | uniq | wc -l)" 1
is "text has every row" "$(wc -l <text)" 1501

# count_escape_lines VARIABLE=VALUE...: the number of lines with an escape sequence.
count_escape_lines() {
	env -u NO_COLOR TERM=xterm "$@" script -qec "$table text" /dev/null </dev/null | grep -c $'\033'
}
is "a terminal gets a bold heading and no other escape" "$(count_escape_lines)" 1
is "NO_COLOR disables escapes" "$(count_escape_lines NO_COLOR=1)" 0
is "TERM=dumb disables escapes" "$(count_escape_lines TERM=dumb)" 0

is "a full disk is an error" "$("$table" json 2>&1 >/dev/full; echo $?)" \
	$'rdmatrace: cannot write the report: No space left on device\n2'
mkfifo pipe
is "a closed pipe gives status 2 and no message" \
	"$(trap '' PIPE; exec 3<>pipe; exec 4>pipe 3<&-; "$table" json 2>&1 >&4; echo $?)" 2
done_testing
