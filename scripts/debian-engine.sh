#!/usr/bin/env bash
# Unpacks the Docker engine, client and containerd of Debian unstable into DIR/bin, and installs nothing.
# DIR/debs keeps the packages. A DIR that has them already is left as it is.
set -euo pipefail
dir=$(realpath -m "${1:?Usage: scripts/debian-engine.sh DIR}")
[[ ! -x $dir/bin/dockerd ]] || exit 0
echo "setup: fetching Docker from Debian unstable into $dir" >&2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/{lists/partial,cache} "$dir"/{debs,bin}
touch "$work/status"
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror sid main" >"$work/sid.list"
# With lists of its own, so that this machine's apt learns nothing of unstable.
apt=(apt-get -qq -o Dir::State="$work" -o Dir::State::status="$work/status" -o Dir::Cache="$work/cache"
  -o Dir::Etc::sourcelist="$work/sid.list" -o Dir::Etc::sourceparts=- -o APT::Sandbox::User=root)

cd "$dir/debs"
"${apt[@]}" update
"${apt[@]}" download docker.io docker-cli containerd runc docker-compose tini-static
# runc stays this machine's own, since unstable's needs a newer glibc.
for deb in docker.io_* docker-cli_* containerd_*; do dpkg-deb --extract "$deb" "$work/files"; done
mv "$work"/files/usr/bin/{docker,containerd,containerd-shim-runc-v2,ctr} "$work"/files/usr/sbin/{docker-proxy,dockerd} "$dir/bin/"
