#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# The faults of the stock MAD events: each check fails on the stock kernel and passes with the series.
# shellcheck source=../lib/fabric.sh
. "$(dirname "$0")/../lib/fabric.sh"

m_key=5ec2e7a1b2c3d4e5
GUEST_VARS=m_key

# shellcheck disable=SC2154 # tracefs is the guest's
run_workload() {
	local filtered=$tracefs/instances/filtered

	load_fabric
	mkdir "$filtered"
	echo 'attr_id == 0x11' >"$filtered/events/ib_mad/ib_mad_ib_send_mad/filter"
	echo 1 >"$filtered/events/ib_mad/ib_mad_ib_send_mad/enable"
	start_trace ib_mad ib_umad
	echo "m_key 0x$m_key" >/run/opensm.conf
	assign_lids --config /run/opensm.conf

	set_faults 0 src_qpn=0x123456
	madfault ask ibpair0 -c 4 -a 0x12 -l 2 -t 60000 >/dev/null
	madfault ask ibpair0 -l 9 -t 10 >/dev/null
	set_faults 0 match_class=9 withhold=1
	start_mad_agent burst madfault ask ibpair0 -l 9 -n 129 -k
	wait_until grep -q ^sent burst.out
	set_faults 0 release=2
	wait_until is_traced ib_mad_send_done_resend
	stop_job $!
	stop_trace
	cat "$filtered/trace" >filtered.txt
	cat "$tracefs/events/ib_umad/ib_umad_write/format" >umad.format

	# Last, since it crashes the stock kernel.
	echo 1 >"$tracefs/tracing_on"
	start_mad_agent writer madfault ask ibpair0 -l 2 -w /run/removed
	rmmod ibpair
	touch /run/removed
	wait $!
	grep ib_umad_write "$tracefs/trace" | tail -n 1 >removed.txt
}

write_survives_removal() { grep -q 'refused errno=5' writer.out && [[ -s removed.txt ]]; }
m_key_is_not_recorded() { [[ -z $(find_keys perf.data "$m_key")$(find_keys trace.txt "$m_key") ]]; }
dlid_is_not_swapped() { [[ $(find_events ib_mad_ib_send_mad class 0x4 dlid 0x00000002) ]]; }
source_qpn_is_not_truncated() { [[ $(find_events ib_mad_recv_done_handler "QP$((0x123456)),") ]]; }
retry_flag_is_set() { [[ $(find_events ib_mad_error_handler 'retries(1);') ]]; }
agent_is_named_by_hi_tid() {
	local pattern='hi_tid 0x0*([0-9a-f]+):.* tid 0x([0-9a-f]+)[0-9a-f]{8} '

	[[ $(find_events ib_mad_ib_send_mad | grep -F ' class 0x4 class_ver 0x1 method 0x1 ') =~ $pattern &&
		${BASH_REMATCH[1]} == "${BASH_REMATCH[2]}" ]]
}
filter_matches() { grep -q 'attr_id 0x11 ' filtered.txt; }
ib_smp_is_not_called_opa() { [[ $(find_events ib_mad_handle_ib_smi IB SMP:) ]]; }

# The events that perf cannot print with no plugin.
list_unparsed_events() {
	HOME=/nonexistent TRACEEVENT_PLUGIN_DIR='' perf script -i perf.data -F event,trace 2>/dev/null |
		awk '/FAILED TO PARSE/ { print $1 }' | sort -u
}

list_field_offsets() {
	sed -n 's/.* \([a-z_]*\).*;\toffset:\([0-9]*\);\tsize:\([0-9]*\);.*/\1 \2 \3/p' "$1"
}

# Where samples/bpf/ibumad looks for the class that it counts.
get_sample_class_offset() {
	{
		printf 'typedef __UINT%d_TYPE__ u%d;\n' 8 8 16 16 32 32 64 64
		sed -n '/^struct ib_umad_rw_args {/,/^};/p' "$("$top/scripts/kernel-source")/samples/bpf/ibumad_kern.c"
		echo 'int offset = __builtin_offsetof(struct ib_umad_rw_args, mgmt_class);'
	} | gcc -x c -S -o - - | awk '$1 == ".long" { print $2; exit }'
}

checks=(write_survives_removal m_key_is_not_recorded dlid_is_not_swapped source_qpn_is_not_truncated
	retry_flag_is_set filter_matches ib_smp_is_not_called_opa agent_is_named_by_hi_tid)

stock=$top/build/guest/$scenario-stock
if [[ -z ${REUSE:-} ]]; then
	kernel=$(get_stock_kernel) || exit
	write_job "$stock" run_workload
	assert_fails "stock: the write after removal is a NULL dereference" 'NULL pointer.*trace_ib_umad|NULL pointer.*ib_umad_template' \
		"$top/checks/guest/boot" "$kernel" "$stock"
fi
cd "$stock" || exit
ok "stock: the workload ran up to the device removal" test -s umad.format
for check in "${checks[@]}"; do
	assert_fails "stock: this check fails: ${check//_/ }" '' "$check"
done
is "stock: perf cannot print 10 of the 14 events that fire" "$(list_unparsed_events | wc -l)" 10

run_guest run_workload
for check in "${checks[@]}"; do
	ok "fixed: ${check//_/ }" "$check"
done
is "fixed: perf prints every event" "$(list_unparsed_events)" ""
is "the umad record keeps its layout" "$(list_field_offsets umad.format)" "$(list_field_offsets "$stock/umad.format")"
is "samples/bpf/ibumad finds the class" "mgmt_class $(get_sample_class_offset) 1" \
	"$(list_field_offsets umad.format | grep ^mgmt_class)"

done_testing
