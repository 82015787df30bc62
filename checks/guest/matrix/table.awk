# SPDX-License-Identifier: GPL-2.0-only
# The Markdown table of compare.awk's results. Variable: kernels, the columns.
$4 == "same" || $4 == "general" || $4 == "missed" {
	if (!($3 in has_row))
		causes[++cause_count] = $3
	has_row[$3]
	total[$1, $3]++
	same[$1, $3] += $4 == "same"
	substitute = $4 == "general" ? "`" $5 "`" : "none"
	if ($4 != "same" && !index(substitutes[$1, $3], substitute))
		substitutes[$1, $3] = substitutes[$1, $3] (substitutes[$1, $3] ? ", " : "") substitute
}

function format_cell(key) {
	if (!total[key])
		return "not reproduced"
	if (same[key] == total[key])
		return "yes"
	return (same[key] ? same[key] " of " total[key] " cases; else " : "") substitutes[key]
}

END {
	kernel_count = split(kernels, columns, " ")
	header = "| Cause on the patched kernel |"
	for (i = 1; i <= kernel_count; i++) {
		header = header " " columns[i] " |"
		rule = rule "---|"
	}
	print header "\n|---|" rule
	for (row = 1; row <= cause_count; row++) {
		line = "| `" causes[row] "` |"
		for (i = 1; i <= kernel_count; i++)
			line = line " " format_cell(columns[i] SUBSEP causes[row]) " |"
		print line
	}
}
