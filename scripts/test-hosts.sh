#!/usr/bin/env bash
# Runs test/hosts/ on throwaway hosts with systemd, sudo, Docker and Podman. Arguments go to vitest.
# The hosts' image and the last release are kept in HEAL_HOSTS_CACHE, which is safe to delete.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PATH:/usr/sbin:/sbin
cache=${HEAL_HOSTS_CACHE:-/var/cache/heal-test-hosts}
# What users have installed, and upgrade from.
RELEASED=7e87def

as_root() { if ((EUID == 0)); then "$@"; else sudo env "PATH=$PATH" "$@"; fi; }

# The hosts have no network, so npm installs the tarball here, into a folder that becomes their /usr/local.
install_packed() {
  local source=$1 prefix=$2 quietly=(--prefer-offline --no-audit --no-fund --loglevel=error)
  mkdir -p "$prefix.pack"
  (cd "$source" && npm pack "${quietly[@]}" --pack-destination "$prefix.pack") >/dev/null
  npm install "${quietly[@]}" --global --prefix "$prefix" "$prefix.pack"/heal-*.tgz >/dev/null
}

scripts/setup.sh debootstrap:debootstrap pgrep:procps
image=$(as_root test/hosts/scripts/image.sh "$cache")
work=$(mktemp -d /var/tmp/heal-hosts.XXXXXX)

clean_up() {
  for host in "$work"/host-*; do [[ ! -d $host ]] || as_root test/hosts/scripts/host.sh remove "$host"; done
  as_root rm -rf --one-file-system "$work"
}
trap clean_up EXIT
trap 'exit 130' INT TERM HUP

if [[ ! -d $cache/heal-$RELEASED ]]; then
  echo "setup: building the release $RELEASED from this clone's history" >&2
  mkdir "$work/source"
  git archive $RELEASED | tar -x -C "$work/source"
  (cd "$work/source" && npm ci --ignore-scripts --prefer-offline --no-audit --no-fund) >/dev/null
  install_packed "$work/source" "$work/released"
  as_root mv "$work/released" "$cache/heal-$RELEASED"
fi
install_packed . "$work/current"
scripts/fixture-image.sh >"$work/app.tar"

as_root env "HEAL_HOSTS=$work" "HEAL_HOSTS_IMAGE=$image" "HEAL_HOSTS_RELEASED=$cache/heal-$RELEASED" \
  node_modules/.bin/vitest run --config test/hosts/vitest.config.mjs --configLoader native --no-cache "$@"
