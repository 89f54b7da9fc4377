#!/usr/bin/env bash
# Prints the folder of the test hosts' image: Debian 13 with systemd, sudo, cron, Node.js, Chromium, Podman and
# the Docker of Debian unstable. It is made once in CACHE, and again only when this script changes. Needs root.
set -euo pipefail
cache=$(realpath -m "${1:?Usage: image.sh CACHE}")
image=$cache/image-$(sha256sum <"$0" | cut -c 1-12)

make_image() {
  local root=$cache/unfinished mirror
  echo "setup: making a Debian host in $image, which takes a few minutes"
  "$(dirname "$0")/../../../scripts/debian-engine.sh" "$cache/engine"
  rm -rf --one-file-system "$root"
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
  unshare --mount --pid --fork debootstrap --variant=minbase trixie "$root" "$mirror" >"$cache/image.log"

  # Nothing may start while it is being installed.
  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
  cp /etc/hosts /etc/resolv.conf "$root/etc/"
  cp -r "$cache/engine/debs" "$root/debs"
  unshare --mount --pid --fork --mount-proc="$root/proc" chroot "$root" bash -e >>"$cache/image.log" <<'INSIDE'
apt-get update -o Acquire::Languages=none
DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \
  systemd systemd-sysv libpam-systemd dbus sudo cron iproute2 procps curl ca-certificates busybox-static nodejs \
  chromium chromium-sandbox fonts-liberation podman crun netavark aardvark-dns nftables catatonit /debs/*.deb </dev/null
apt-get clean
rm -r /debs /usr/sbin/policy-rc.d
useradd --create-home --shell /bin/bash --groups sudo,docker ops
useradd --create-home --shell /bin/bash --groups docker ci
echo 'ops ALL=(ALL:ALL) NOPASSWD: ALL' >/etc/sudoers.d/ops
# These would reach for the real machine's kernel, console or disks.
systemctl mask systemd-binfmt.service proc-sys-fs-binfmt_misc.automount console-getty.service apt-daily.timer fstrim.timer
echo shop >/etc/hostname
echo '127.0.0.1 localhost shop' >/etc/hosts
: >/etc/resolv.conf
INSIDE
  mv "$root" "$image"
}

mkdir -p "$cache"
exec 9<"$cache"
flock 9
[[ -d $image ]] || make_image >&2
echo "$image"
