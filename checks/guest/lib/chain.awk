# SPDX-License-Identifier: GPL-2.0-only
# Print each ib_cm transition in an ftrace text whose old state is not its id's last new one.
/ ib_cm_(lap_)?state: / {
	key = $(NF - 5) $(NF - 3)
	old = $(NF - 1)
	new = $NF
	sub(/.*=/, "", old)
	sub(/.*=/, "", new)
	if (key in last && last[key] != old)
		print "after " last[key] ": " $0
	last[key] = new
}

/ ib_cm_destroy: / {
	key = "ib_cm_state:" $(NF - 3)
	if (key in last && last[key] != "IDLE")
		print "after " last[key] ": " $0
}
