# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash disable=SC2120
# For the MAD scenarios: the software InfiniBand subnet of checks/guest/ibpair, and madfault.

# shellcheck source=../scenario.sh
. "$(dirname "${BASH_SOURCE[0]}")/../scenario.sh"
# shellcheck source=../../lib/madfault.sh
. "$top/checks/lib/madfault.sh"

# In the guest

load_fabric() {
	modprobe -a ib_umad ibpair "$@"
}

# run_opensm [OPTION...]: on ibpair0, which gets LID 1; ibpair1 gets LID 2. The timeout is for a
# guest that may be starved of CPU.
run_opensm() {
	mkdir -p /run/opensm
	OSM_CACHE_DIR=/run/opensm OSM_TMP_DIR=/run/opensm exec opensm --guid 0x0200000000000001 \
		--log_file /run/opensm/log --timeout 20000 --sweep 0 "$@" >>opensm.out
}

# start_opensm [OPTION...]: leave it running, as $opensm.
start_opensm() {
	run_opensm "$@" &
	# shellcheck disable=SC2034 # for the scenario
	opensm=$!
	wait_until grep -q ACTIVE /sys/class/infiniband/ibpair1/ports/1/state
	wait_until grep -q 'Entering MASTER' opensm.out
}

# Assign the LIDs and activate the ports, leaving no subnet manager running.
assign_lids() {
	(run_opensm --once "$@")
}

# set_faults NODE NAME=VALUE...: set the fault injection controls of ibpairNODE, in order. ibpair/ibpair.h lists them.
set_faults() {
	local setting

	for setting in "${@:2}"; do
		echo "${setting#*=}" >"/sys/kernel/debug/ibpair/ibpair$1/${setting%=*}"
	done
}

# access_ibclient NAME[=VALUE]: read or write a file of ibpair/ibclient.c.
access_ibclient() {
	local file=/sys/kernel/debug/ibclient/${1%=*}

	if [[ $1 == *=* ]]; then echo "${1#*=}" >"$file"; else cat "$file"; fi
}

# start_mad_agent NAME COMMAND...: start a madfault, with its output in NAME.out, and wait for its agent.
start_mad_agent() {
	"${@:2}" >"$1.out" &
	wait_until grep -q ready "$1.out"
}

# send_mad_over_roce OWN-GID PEER-GID OPTION...: from rxe0. OWN-GID is a part of it, as sysfs spells it.
send_mad_over_roce() {
	local file

	file=$(grep -ls "$1" /sys/class/infiniband/rxe0/ports/1/gids/{0..7}) || true
	madfault ask rxe0 -i "${file##*/}" -g "${@:2}"
}

# stop_job PID: end a background job and wait until its files are closed.
stop_job() {
	kill "$1"
	wait "$1" || true
}

# On the host

# list_send_transitions FIELD=VALUE...: print on one line the events and states of the first send
# posted with these fields.
list_send_transitions() {
	local post

	post=$(find_events ib_mad_post "$@" | head -n 1)
	POST=$post awk -v buf=" buf=$(get_field buf <<<"$post") " '
		$0 == ENVIRON["POST"] { on = 1 }
		on && index($0, buf) && match($0, / ib_mad_[a-z_]+:/) {
			word = substr($0, RSTART + 8, RLENGTH - 9)
			if (word == "state")
				word = substr($NF, length("new_state=") + 1)
			printf "%s%s", words++ ? " " : "", word
			if (word == "done" || word == "post_err")
				exit
		}' trace.txt
}

# find_keys FILE KEY...: those of the hex keys that FILE holds, as text or as bytes in either order.
find_keys() {
	perl -e 'local $/; open my $file, "<:raw", shift or die; my $data = <$file>;
		for my $key (@ARGV) {
			my $bytes = pack "H*", $key;
			print "$key\n" if grep { index($data, $_) >= 0 } $key, $bytes, scalar reverse $bytes;
		}' "$@" || echo "cannot read $1"
}
