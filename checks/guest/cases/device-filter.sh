# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# Two devices are busy. For each trace system that the series adds or extends, a tracefs instance
# with a filter on one device holds exactly that device's share of the unfiltered trace.

list_filtered_systems() {
	echo ib_cm rdma_cma ib_mad ib_umad smbdirect cifs ib_verbs
}

run_device_filter() {
	local instance=$tracefs/instances/one system

	(cd "$tracefs/events" && for system in $(list_filtered_systems); do
		grep -l ' dev;' "$system"/*/format >&3
		grep -L ' dev;' "$system"/*/format >&4 || true
	done) 3>with-dev 4>without-dev
	mkdir "$instance"
	echo 0 >"$instance/tracing_on"
	for system in $(list_filtered_systems); do
		echo 'dev == "rxe1"' >"$instance/events/$system/filter"
	done
	sed 's|/format||; s|/|:|' with-dev >"$instance/set_event"
	start_smb_trace ib_mad ib_umad ib_verbs
	echo 1 >"$instance/tracing_on"

	mount_smb_share
	umount /tmp/mnt
	smb_transport=local mount_smb_share
	umount /tmp/mnt
	madfault ask rxe0 -g fe80::ff:fe00:2 -t 0
	run_on_server madfault ask rxe1 -g fe80::ff:fe00:1 -t 0

	stop_smb_trace
	echo 0 >"$instance/tracing_on"
	cat "$instance/trace" >/tmp/filtered.txt
	cp /tmp/filtered.txt .
	rmdir "$instance"
}

# list_system_events SYSTEM: "EVENT DEVICE" for each of its events in standard input that has a device.
list_system_events() {
	sed -En 's/.*[0-9]: ([a-z0-9_]+):.* dev=([^ ]+).*/\1 \2/p' |
		grep -wFf <(sed -n "s|^$1/\(.*\)/format|\1|p" with-dev) | sort
}

check_device_filter() {
	for system in $(list_filtered_systems); do
		all=$(list_system_events "$system" <trace.txt)
		like "$system: both devices are busy" "$(cut -d' ' -f2 <<<"$all" | sort -u | xargs)" 'rxe0 rxe1'
		is "$system: the filter keeps exactly the events of rxe1" "$(list_system_events "$system" <filtered.txt)" \
			"$(grep ' rxe1$' <<<"$all")"
	done
	# An event with no device passes any filter on its system, so none of ours may lack it.
	is "the series adds no event without a device" "$(cut -d/ -f2 without-dev |
		grep -xFf <(list_series_patches | sed "s|^|$top/patches/|" | xargs cat |
			sed -En 's/^\+(TRACE_EVENT[A-Z_]*\(|DEFINE_EVENT[A-Z_]*\(\w+, *)(\w+).*/\2/p') |
		grep -vwFf <(grep -ohE '\w+' "$("$top/scripts/kernel-source")"/include/trace/events/ib_{,u}mad.h))" ""
}
