#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The plugin in perf and trace-cmd, on the captures that the scenarios left.
# shellcheck source=../lib/tap.sh
. "$(dirname "$0")/../lib/tap.sh"

declare -A perfs
for version in 6.1 6.12 7.3; do
	perfs[$version]=$("$top/checks/lib/fetch-perf" $version) || exit
done
# A plugin in the real home would take precedence over the built one.
export HOME=$scratch TRACEEVENT_PLUGIN_DIR=$top/build LC_ALL=C
helpers=$top/build/checks/reports
cd "$top/build/guest" || exit

# "event: text" for each RDMA event, whichever tool printed it.
extract_events() {
	perl -ne 'print "$1: $2\n" if /[ :]((?:ib|icm|cm|smbdirect|smb3_smbd)_\w+): +(.*)/'
}

# A stock kernel hashes agent_priv when it prints it. ftrace and perf each fill their own record,
# between which a clock or an unlocked counter can move.
normalize_lines() {
	sed -E 's/ agent_priv=0x[0-9a-f]+/ agent_priv=POINTER/
		s/ (wait_us|available|[a-z]+_credits|queued_[a-z]+|refcount|timeout)=-?[0-9]+/ \1=N/g' | sort -u
}

# run_perf_script VERSION CAPTURE
run_perf_script() {
	"${perfs[$1]}" script -f -i "$2/perf.data" -F trace:event,trace 2>"$scratch/errors" | extract_events
}

run_perf_report() {
	"${perfs[$1]}" report -f -i "$2/perf.data" --stdio -q -F trace -w 999 2>/dev/null |
		sed 's/^ *//; s/ *$//; /^$/d' | sort -u
}

# write_expected CAPTURE: the kernel's own text, parsed and rendered again with no record decoded.
write_expected() {
	extract_events <"$1/trace.txt" | "$helpers/reword" | normalize_lines >"$scratch/expected"
	[[ -s $scratch/expected ]]
}

# assert_has_expected_lines NAME: check standard input, which may have more since perf records longer.
assert_has_expected_lines() {
	is "$1" "$(normalize_lines | comm -13 - "$scratch/expected" | head -n 5)" ""
}

# find_addresses: the first lines of standard input that hold an x86-64 kernel address.
find_addresses() {
	grep -E '\b(0x)?ff[0-9a-f]{14}\b' | sed -n 1,3p
}

is "the plugin exports only its entry points" \
	"$(nm -D --defined-only -j "$top/build/plugin_rdma.so" | xargs)" \
	"tep_plugin_loader tep_plugin_unloader"
is "the plugin needs only what perf 6.1 exports" \
	"$(comm -23 <(nm -Duj "$top/build/plugin_rdma.so" | grep -v '@\|^_' | sort) \
		<(nm -D --defined-only -j "${perfs[6.1]}" | sed 's/@.*//' | sort))" ""
"$helpers/formats" plugin/formats/*/*/format >"$scratch/defects" 2>&1 || fail "the formats can be read"
is "no event of the patched kernel has a pointer field" "$(grep 'is a pointer' "$scratch/defects")" ""
is "no event that the series adds has padding" "$(grep ': padding ' "$scratch/defects")" ""
is "the decoder knows every event, field and name of the patched kernel" \
	"$(grep -v 'is a pointer\|: padding ' "$scratch/defects")" ""

# The size limit skips the storms, which hold no other events.
while read -r capture; do
	if [[ -f $capture/trace.txt ]] && write_expected "$capture"; then
		assert_has_expected_lines "$capture: perf script agrees with the kernel's own text" \
			< <(run_perf_script 6.1 "$capture")
		[[ $capture == *stock* ]] || is "$capture: no event holds a kernel address" \
			"$(TRACEEVENT_PLUGIN_DIR='' run_perf_script 6.1 "$capture" | find_addresses)" ""
	fi
done < <(find -L . -mindepth 2 -maxdepth 2 -name perf.data -size -8M -printf '%h\n' | sort)

for capture in stock-6.1 stock-6.12 stock-7.3 cm-nvme-reject mad-good smb-refused; do
	ok "$capture: has events" write_expected $capture
	for version in 6.1 6.12 7.3; do
		run_perf_script $version $capture >"$scratch/lines"
		assert_has_expected_lines "$capture: perf $version script" <"$scratch/lines"
		is "$capture: perf $version finds nothing unparsable, and warns of nothing" \
			"$(grep -h 'FAILED TO PARSE\|plugin\|not defined' "$scratch"/{lines,errors} | head -n 3)" ""
	done
	ok "$capture: the plugin's text reads back unchanged" \
		cmp "$scratch/lines" <("$helpers/reword" <"$scratch/lines")
	for version in 6.1 7.3; do
		is "$capture: perf $version report has the same lines" \
			"$(cut -d' ' -f2- "$scratch/lines" | sort -u | comm -23 - <(run_perf_report $version $capture) |
				head -n 3)" ""
	done
	[[ $capture != stock-* && $capture != mad-* ]] ||
		assert_has_expected_lines "$capture: trace-cmd report" < <(trace-cmd report -i $capture/trace.dat | extract_events)
done

for capture in stock-6.1 stock-6.12 stock-7.3; do
	run_perf_script 6.1 $capture >"$scratch/lines"
	ok "$capture: without the plugin, its MAD events do not parse" \
		grep -q 'ib_umad_write: \[FAILED TO PARSE' <(TRACEEVENT_PLUGIN_DIR='' run_perf_script 6.1 $capture)
	ok "$capture: the plugin prints the request that the program sent" grep -q \
		'^ib_umad_write: .*=SubnAdm method=Get attr_id=PathRecord(0x35) .* tid=0x55667788 .* timeout_ms=200 retries=1 .* gid=2001:db8::9' \
		"$scratch/lines"
	ok "$capture: the response has the TID that the program received" grep -q \
		"^ib_mad_recv_done_handler: .*=GetResp .* $(grep -o 'tid=[^ ]*' $capture/mad-answered.out) " \
		"$scratch/lines"
done

# Soft-RoCE has no LIDs and no keys. This stock capture is from the software InfiniBand device.
run_perf_script 6.1 mad-fixes-stock >"$scratch/lines"
key=$(grep -om1 'mkey 0x[1-9a-f][0-9a-f]*' mad-fixes-stock/trace.txt)
like "a stock kernel prints the M_Key" "$key" '^mkey 0x.{16}$'
is "the plugin omits the M_Key" "$(grep -c "${key#*0x}" "$scratch/lines")" 0
ok "a stock kernel swaps LID 2" grep -q ' dlid 0x02000000 ' mad-fixes-stock/trace.txt
ok "the plugin prints LID 2" grep -q '^ib_mad_ib_send_mad: .* dlid=2 ' "$scratch/lines"

gunzip -c "$top/checks/reports/record-0.1.0.data.gz" >"$scratch/perf.data"
for capture in stock-7.3 "$scratch"; do
	name=${capture/#"$scratch"/release 0.1.0}
	like "$name: the capture holds kernel addresses" \
		"$(TRACEEVENT_PLUGIN_DIR='' run_perf_script 6.1 "$capture" | find_addresses)" .
	is "$name: the plugin prints no kernel address" "$(run_perf_script 6.1 "$capture" | find_addresses)" ""
	is "$name: rdmatrace events prints no kernel address" \
		"$(run_rdmatrace events "$capture/perf.data" | find_addresses)" ""
done

# An installed plugin may be found in two directories.
mkdir -p "$HOME/.local/lib/traceevent/plugins"
ln -s "$top/build/plugin_rdma.so" "$HOME/.local/lib/traceevent/plugins"
write_expected stock-7.3
assert_has_expected_lines "a plugin that is loaded twice prints the same" < <(run_perf_script 7.3 stock-7.3)
ok "trace-cmd reads two kernels' files at once" \
	trace-cmd report -i stock-6.1/trace.dat -i stock-7.3/trace.dat
done_testing
