# SPDX-License-Identifier: GPL-2.0-only
# awk -f static-branch.awk <(readelf -rW MODULE) <(objdump -dr --no-show-raw-insn MODULE)
# For each ib_verbs post in an x86-64 module, print "EVENT ok", or what the disabled event costs.
function parse_hex(text,	value, i) {
	for (i = 1; i <= length(text); i++)
		value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value + 0
}

# Follow the code to its first call, marking each instruction with the path's name.
function follow_to_call(address, path,	word) {
	while (address in text && visited[address] != path) {
		if (visited[address] == "on")
			return "runs the event's set-up"
		visited[address] = path
		if (text[address] ~ /^call|^jmp +\*/)
			return (address in symbol) ? symbol[address] : "the driver"
		split(text[address], word, " ")
		address = word[1] == "jmp" ? parse_hex(word[2]) : after[address]
	}
	return "nothing"
}

# A jump table entry is three relocations: the no-op, the jump's target and the key.
NR == FNR {
	if (/^Relocation section/)
		in_table = /\.rela__jump_table/
	else if (in_table && /R_X86_64/)
		entry[n++] = $5 ~ /^\./ ? $5 "+" $7 : $5
	next
}

/^Disassembly of section/ { in_text = $4 == ".text:" }
!in_text { next }
/^\t+[0-9a-f]+: R_X86_64/ { symbol[last] = $3 }
/^ +[0-9a-f]+:\t/ {
	address = parse_hex(substr($1, 1, length($1) - 1))
	after[last] = address
	last = address
	text[address] = substr($0, index($0, "\t") + 1)
}

END {
	for (i = 0; i < n; i += 3) {
		event = entry[i + 2]
		if (!sub(/^__tracepoint_ib_verbs_post/, "post", event))
			continue
		site = parse_hex(substr(entry[i], length(".text+") + 1))
		split("", visited)
		on = follow_to_call(parse_hex(substr(entry[i + 1], length(".text+") + 1)), "on")
		off = follow_to_call(site, "off")
		if (text[site] !~ /^(nop|xchg +%ax,%ax)/)
			print event, "is not a no-op: " text[site]
		else if (index(on, "__ib_trace_" event) != 1)
			print event, "when on calls " on
		else if (off != "the driver")
			print event, "when off: " off
		else
			print event, "ok"
	}
}
