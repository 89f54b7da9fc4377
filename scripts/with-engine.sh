#!/usr/bin/env bash
# Runs COMMAND as root beside a throwaway Docker engine, in namespaces that end with it. Inside there
# is no network and no way to this machine's own engine, and `heal` is a private copy of the last build.
# With HEAL_TEST_ENGINE=DIR the engine is Debian unstable's, kept in DIR, and uses the containerd image store.
set -euo pipefail
scripts=$(cd "$(dirname "$0")" && pwd)
source "$scripts/cgroups.sh"
export PATH=$PATH:/usr/sbin:/sbin

fail() { printf '%s\n%s\n' "$1" "$2" >&2; exit 1; }

(($# > 0)) || fail "Usage: scripts/with-engine.sh COMMAND..." "For example: scripts/with-engine.sh bash"
if [[ -n ${HEAL_TEST_ENGINE:-} ]]; then
  "$scripts/debian-engine.sh" "$HEAL_TEST_ENGINE"
  PATH=$(realpath "$HEAL_TEST_ENGINE")/bin:$PATH
fi
for program in dockerd docker ip tini-static unshare; do
  command -v $program >/dev/null || fail "$program is missing." "Run: scripts/setup.sh"
done

if ((EUID != 0)); then
  command -v sudo >/dev/null || fail "A Docker engine needs root, and there is no sudo." "Run this again as root."
  echo "A Docker engine needs root: using sudo." >&2
  exec sudo env "PATH=$PATH" "HEAL_TEST_ENGINE=${HEAL_TEST_ENGINE:-}" "$scripts/with-engine.sh" "$@"
fi

namespaces=(--net --mount --pid --fork --mount-proc --kill-child)
unshare "${namespaces[@]}" true ||
  fail "This machine does not let root make namespaces." "Use a virtual machine or a privileged container."

export HEAL_SANDBOX_CGROUP=heal-test-$$-$RANDOM
# In the background, so that a signal is handled at once and not when the command ends.
unshare "${namespaces[@]}" tini-static -- "$scripts/sandbox.sh" "$@" <&0 &
sandbox=$!
trap 'disown $sandbox; kill -KILL $sandbox; exit 130' INT TERM HUP
trap 'remove_cgroups "$HEAL_SANDBOX_CGROUP"' EXIT
wait $sandbox
