# SPDX-License-Identifier: GPL-2.0-only
# awk -f counters.awk counters.start counters.end trace.txt
# Print each of the CM's sysfs counters that differs from the messages traced. A device that was
# removed has no final counters, and is skipped.
function get_field(name,	text) {
	match($0, " " name "=[^ ]*")
	text = substr($0, RSTART, RLENGTH)
	sub(/.*=/, "", text)
	return text
}

function get_counter_path(group) {
	return get_field("dev") "/ports/" get_field("port") "/" group "/" tolower(get_field("msg"))
}

FILENAME ~ /counters\.(start|end)$/ {
	if (split($0, part, ":") == 2)
		counted[part[1]] += FILENAME ~ /start$/ ? -part[2] : part[2]
	else if (FILENAME ~ /end$/)
		present[$0] = 1
	next
}

# An unknown attribute has no counter.
/ msg=0x/ { next }
/ ib_cm_recv: / { traced[get_counter_path("cm_rx_msgs")]++ }
/ ib_cm_resend: / { traced[get_counter_path("cm_tx_msgs")]++; traced[get_counter_path("cm_tx_retries")]++ }
/ ib_cm_send: / {
	traced[get_counter_path("cm_tx_msgs")]++
	posted[get_field("local_id"), get_field("msg")] = get_counter_path("cm_tx_msgs")
}

# A post that failed never completes, so the CM does not count it.
/ ib_cm_send_err: / && get_field("stage") == "post" { traced[posted[get_field("local_id"), get_field("msg")]]-- }

END {
	for (name in counted)
		traced[name] += 0
	for (name in traced) {
		# The CM counts its answer to a duplicate as a retry, though no send was repeated.
		if (name ~ /cm_tx_retries\/(mra|rej|rtu|drep)$/)
			continue
		expected = counted[name] + 0
		retries = name
		if (sub(/cm_tx_msgs/, "cm_tx_retries", retries) && name ~ /\/(mra|rej|rtu|drep)$/)
			expected -= (retries in counted) ? counted[retries] : 0
		split(name, part, "/")
		if (part[1] in present && traced[name] != expected)
			print name ": traced " traced[name] ", counted " expected
	}
}
