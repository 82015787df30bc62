# SPDX-License-Identifier: GPL-2.0-only
# Compare each kernel's causes with the patched kernel's. Input: "KERNEL CAPTURE EXIT-STATUS CAUSE...",
# the patched kernel first. Variables: general_causes, and not_reproduced, lines of "KERNEL CAPTURE".
# Output: "KERNEL CAPTURE CAUSE same|general|missed|wrong|all-clear [GENERAL-CAUSE]".
BEGIN {
	for (row = split(general_causes, rows, "\n"); row; row--)
		for (i = split(rows[row], names, /:? /); i > 1; i--)
			is_general_form[names[1], names[i]]
	for (row = split(not_reproduced, rows, "\n"); row; row--)
		is_excluded[rows[row]]
}
$1 == "patched" {
	expected_status[$2] = $3
	for (i = 4; i <= NF; i++)
		expected[$2] = expected[$2] " " $i
	next
}
!(($1 " " $2) in is_excluded) {
	split("", is_explained)
	for (n = split(expected[$2], causes, " "); n; n--) {
		result = "missed"
		for (i = 4; i <= NF; i++) {
			if ($i == causes[n])
				result = "same"
			else if (!(($i, causes[n]) in is_general_form))
				continue
			else if (result == "missed")
				result = "general " $i
			is_explained[i]
		}
		print $1, $2, causes[n], result
	}
	for (i = 4; i <= NF; i++)
		if (!(i in is_explained))
			print $1, $2, $i, "wrong"
	if ($3 == 0 && expected_status[$2] == 1)
		print $1, $2, "none", "all-clear"
}
