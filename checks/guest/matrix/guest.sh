# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The guest's side of the matrix. These functions replace those of the scenarios that need the
# series, or a feature that Debian's kernels lack.

# Run each scenario's job in its directory, and remove what it set up. Defining the probes takes
# seconds in an emulated guest, so there is one recording, and a time window for each case.
run_scenarios() {
	local scenario status=0

	modprobe -a nvme-rdma nvmet-rdma
	setup_two_hosts
	echo 'result != 0' >"$tracefs/events/rdma_cma/cm_event_done/filter"
	echo 1 >"$tracefs/events/rdma_cma/cm_event_done/enable"
	start_record --buffer 4096
	export record_pid windows=$PWD/windows scenario
	: >"$windows"
	for scenario; do
		remove_setup || true
		(cd "$scenario" && exec setsid timeout --foreground 1200 bash job.sh >job.log 2>&1) &
		wait $! || { status=1 && echo "$scenario failed: $(tail -n 3 "$scenario/job.log")"; }
		kill -KILL -- -$! 2>/dev/null || true
		echo "$scenario ended after $SECONDS s"
	done
	stop_record
	return $status
}

remove_setup() {
	local path nvmet=/sys/kernel/config/nvmet

	if [[ -d $nvmet ]]; then
		nvme disconnect-all
		rm $nvmet/ports/*/subsystems/*
		rmdir $nvmet/{ports,subsystems}/*
		umount /sys/kernel/config
	fi
	for path in /sys/class/infiniband/*; do rdma link delete "${path##*/}"; done
	ip link delete veth0
	[[ ! -e /sys/class/net/veth2 ]] || ip link delete veth2
	[[ -L /run/server.net ]] || umount /run/server.net
	find /run -maxdepth 1 ! -type d ! -name 'record.*' -delete
	dmesg -C
}

# Before Linux 7, Soft-RoCE works only in the first network namespace.
has_one_namespace() {
	[[ $(</proc/sys/kernel/osrelease) == [56].* ]]
}

# Table 100 sends a packet for either end through the veth pair, though both ends are local.
route_through_veth() {
	ip -force -batch - <<-ROUTES || true
		route replace table 100 192.0.2.1 dev veth1
		route replace table 100 192.0.2.0/24 dev veth0
		route replace table 100 2001:db8::1 dev veth1
		route replace table 100 2001:db8::/64 dev veth0
	ROUTES
}

if has_one_namespace; then
	setup_two_hosts() {
		local family n

		modprobe -a rdma_rxe rdma_ucm ib_umad
		ln -s /proc/1/ns/net /run/server.net
		ip link add veth0 address 02:00:00:00:00:01 type veth peer name veth1 address 02:00:00:00:00:02
		for n in 0 1; do
			print_host_setup "$n" $((n + 1)) $((2 - n)) | ip -batch -
			echo 1 >"/proc/sys/net/ipv4/conf/veth$n/accept_local"
			echo 1 >"/proc/sys/net/ipv6/conf/veth$n/use_oif_addrs_only"
		done
		for family in -4 -6; do
			[[ $(ip $family rule list pref 0) ]] || continue
			ip $family -batch - <<-RULES
				rule add pref 1 iif veth0 lookup local
				rule add pref 1 iif veth1 lookup local
				rule add pref 2 lookup 100
				rule add pref 3 lookup local
				rule delete pref 0
			RULES
		done
		route_through_veth
		for n in 0 1; do rdma link add "rxe$n" type rxe netdev "veth$n"; done
	}
fi

open_window() {
	read -r window_start _ </proc/uptime
}

# close_window NAME: append "NAME START END" in trace time to the file $windows.
close_window() {
	local time

	read -r time _ </proc/uptime
	echo "$1 $window_start $time" >>"$windows"
	window_start=
}

# The whole of a CM scenario is one case.
start_trace() {
	open_window
}

stop_trace() {
	[[ -z $window_start ]] || close_window "$scenario"
}

run_case() {
	# shellcheck disable=SC2034 # for lib/qp.sh
	case_name=$1
	! has_one_namespace || route_through_veth 2>/dev/null
	open_window
	"${@:2}"
	# A rise of a counter must not fall into the next case.
	[[ $scenario == qp-setup ]] || wait_until is_polled_after qp_destroy
	close_window "$1"
}

# count_cm_messages GROUP/MESSAGE: the sum over all ports.
count_cm_messages() {
	awk '{ sum += $1 } END { print sum }' /sys/class/infiniband/*/ports/1/"$1"
}

# is_traced REGEX [COUNT]: the condition that a workload's wait for that event stands for.
is_traced() {
	local count=${2:-1}

	case $1 in
	ib_cm_listen*)
		[[ $1 =~ 0x[0-9a-f]+ ]]
		rdma resource show cm_id | grep "LISTEN.*:$((BASH_REMATCH[0] & 0xffff)) "
		;;
	cm_backlog_full*) grep -E "${1#cm_backlog_full}.* returns -12" "$tracefs/trace" ;;
	ib_cm_drop*RTU) (($(count_cm_messages cm_rx_msgs/rtu) >= count)) ;;
	ib_cm_drop*REJ) (($(count_cm_messages cm_rx_msgs/rej) >= count)) ;;
	*MRA_REQ_RCVD) (($(count_cm_messages cm_rx_msgs/mra) >= count)) ;;
	ib_cm_destroy*) [[ $(rdma resource show cm_id link rxe0) != *CONNECT* ]] ;;
	event=PORT_ERR) ! grep ACTIVE /sys/class/infiniband/*/ports/1/state ;;
	event=PORT_ACTIVE) ! grep DOWN /sys/class/infiniband/*/ports/1/state ;;
	ib_gid_add*192.0.2.1*) grep -sq c000:0201 /sys/class/infiniband/rxe0/ports/1/gids/[0-9] ;;
	ib_gid_del*192.0.2.1*) ! grep -sq c000:0201 /sys/class/infiniband/rxe0/ports/1/gids/[0-9] ;;
	ib_gid_del*2001:db8::1*) ! grep -sq ^2001 /sys/class/infiniband/rxe0/ports/1/gids/[0-9] ;;
	*) echo "matrix/guest.sh has no condition for: $1" >&"$log_fd" && exit 1 ;;
	esac
}
exec {log_fd}>&2

# The Soft-RoCE of 5.10 retries forever on a port that is down.
if [[ $(</proc/sys/kernel/osrelease) == 5.* ]]; then
	wait_for_stalled_client() {
		wait_until is_traced event=PORT_ERR
		kill_program client
	}
fi

# Debian's kernels have neither siw nor fault injection.
run_iwarp_cases() { :; }
connect_nvme_with_qp_failure() { :; }
modprobe() { [[ $1 == siw ]] || command modprobe "$@"; }
