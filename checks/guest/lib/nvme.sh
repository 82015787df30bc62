# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2154
# The kernel's NVMe-oF target and host. Both live only in the first network namespace.

# has_connected_ids COUNT
has_connected_ids() {
	(($(rdma resource show cm_id | grep -cE 'state (DIS)?CONNECT') == $1))
}

# start_nvme_target ADDRESS...
start_nvme_target() {
	local root=/sys/kernel/config/nvmet n=0 ip port

	modprobe -a nvmet-rdma nvme-rdma
	mount -t configfs configfs /sys/kernel/config
	mkdir $root/subsystems/test
	echo 1 >$root/subsystems/test/attr_allow_any_host
	for ip; do
		port=$root/ports/$((++n))
		mkdir "$port"
		echo rdma >"$port/addr_trtype"
		if [[ $ip == *:* ]]; then echo ipv6; else echo ipv4; fi >"$port/addr_adrfam"
		echo "$ip" >"$port/addr_traddr"
		echo 4420 >"$port/addr_trsvcid"
		ln -s $root/subsystems/test "$port/subsystems/test"
	done
}

# connect_nvme ADDRESS [OPTION...]: run by $nvme_launcher, an array, if that is set.
connect_nvme() {
	local uuid=00000000-0000-4000-8000-000000000001

	"${nvme_launcher[@]}" nvme connect -t rdma -a "$1" -s 4420 -n "${nqn:-test}" --nr-io-queues=1 --queue-size=16 \
		--hostid=$uuid --hostnqn=nqn.2014-08.org.nvmexpress:uuid:$uuid "${@:2}"
}

# Connect while the target cannot create its QP. Soft-RoCE opens a UDP socket for each QP: let the
# host's succeed and fail the next.
connect_nvme_with_qp_failure() {
	local fail=/sys/kernel/debug/failslab slab=/sys/kernel/slab/UDP

	echo 1 >$slab/failslab
	echo Y >$fail/cache-filter
	echo N >$fail/ignore-gfp-wait
	echo 0 >$fail/verbose
	echo $(($(<$slab/object_size) + 1)) >$fail/space
	echo 1 >$fail/times
	echo 100 >$fail/probability
	! connect_nvme "$1"
}
