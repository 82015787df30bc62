# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Packages from any Debian suite, through a private apt configuration: the system's is only read.

# shellcheck source=common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

get_debian_mirror() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk '$1 ~ /^(bookworm|trixie|(old)*stable)$/ && !found++ { print $2 }'
}

# run_debian_apt SUITE apt-get|apt-cache ARGUMENT...: run apt on SUITE alone, source packages included.
run_debian_apt() (
	local suite=$1 dir=$cache/apt/$1 mirror

	require_command apt-get apt
	acquire_lock "apt-$suite"
	if [[ -z $(find "$dir/updated" -mmin -60 2>/dev/null) ]]; then
		mirror=$(get_debian_mirror)
		[[ $mirror ]] || die "apt's sources name no Debian mirror"
		mkdir -p "$dir"/{lists/partial,cache/archives/partial,parts}
		: >"$dir/status"
		printf '%s [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] %s %s main\n' \
			deb "$mirror" "$suite" deb-src "$mirror" "$suite" >"$dir/sources.list"
		cat >"$dir/apt.conf" <<-CONF
			Dir::Etc::SourceList "$dir/sources.list";
			Dir::Etc::SourceParts "$dir/parts";
			Dir::State::Lists "$dir/lists";
			Dir::State::Status "$dir/status";
			Dir::Cache "$dir/cache";
			APT::Sandbox::User "$(id -un)";
			#clear APT::Update::Post-Invoke;
			#clear APT::Update::Post-Invoke-Success;
		CONF
		apt-get -c "$dir/apt.conf" -qq --error-on=any update >&2 ||
			die "cannot read the package lists of Debian $suite"
		touch "$dir/updated"
	fi
	"$2" -c "$dir/apt.conf" "${@:3}"
)

# unpack_debian_packages SUITE DIR PACKAGE...: unpack into DIR, without installing. DIR is created atomically.
unpack_debian_packages() (
	local suite=$1 dir=$2 deb

	shift 2
	acquire_lock "unpack-$(hash_stdin <<<"$dir")"
	[[ -d $dir ]] && return
	log_message "Downloading $* from Debian $suite"
	rm -rf "$dir.part"
	mkdir -p "$dir.part/root" && cd "$dir.part" || exit
	run_debian_apt "$suite" apt-get -qq download "$@" >&2 || die "cannot download $*"
	for deb in *.deb; do
		dpkg-deb -x "$deb" root || exit
	done
	mv root "$dir" && rm -rf "$dir.part"
)
