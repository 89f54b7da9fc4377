#!/usr/bin/env bash
# One throwaway engine inside the sandbox of with-engine.sh. Each has its own bridge, addresses and
# PID namespace, so many run side by side, and ending its first process is a true power cut.
#
#   engine.sh create     prints the number N of a new engine; its files are in $HEAL_SANDBOX/engines/N
#   engine.sh run N      runs it in the foreground; SIGTERM to the process in init.pid shuts it down
#   engine.sh kill N     ends it and its containers at once
#   engine.sh remove N   also deletes all that it had
set -euo pipefail
source "$(dirname "$0")/cgroups.sh"
: "${HEAL_SANDBOX:?run this through scripts/with-engine.sh}"

if [[ $1 == create ]]; then
  for n in {0..255}; do
    mkdir "$HEAL_SANDBOX/engines/$n" 2>/dev/null || continue
    printf '%s\n' "link add engine$n type bridge" "address add 10.$n.0.1/24 dev engine$n" "link set engine$n up" |
      ip -batch -
    echo "$n"
    exit
  done
  echo "No engine number is free." >&2
  exit 1
fi

n=${2:?which engine?}
dir=$HEAL_SANDBOX/engines/$n
cgroup=$HEAL_SANDBOX_CGROUP/$n

kill_engine() {
  if [[ -e $dir/init.pid ]]; then kill -KILL "$(<"$dir/init.pid")" 2>/dev/null || true; fi
  rm -f "$dir/init.pid"
  remove_cgroups "$cgroup"
}

case $1 in
  run)
    unshare --mount --pid --fork --kill-child "$0" init "$n" >>"$dir/log" 2>&1 || true
    rm -f "$dir/init.pid"
    ;;
  init)
    # Until /proc is mounted anew, it gives this process's id as the sandbox sees it.
    read -r pid _ </proc/self/stat
    echo "$pid" >"$dir/init.pid"
    mount -t proc proc /proc
    # As after a boot, nothing is left of the last run but the data.
    rm -rf "$dir/exec" "$dir/dockerd.pid"
    mount -t tmpfs tmpfs /run/docker
    mount -t tmpfs tmpfs /run/containerd
    if [[ -d /etc/docker ]]; then mount -t tmpfs tmpfs /etc/docker; fi
    [[ -e $dir/daemon.json ]] || echo '{}' >"$dir/daemon.json"
    # dockerd runs itself several times for each container, and each run is too short to need garbage collected.
    export GOGC=400
    # Engines would overwrite each other's firewall rules; published ports work without any.
    exec tini-static -- dockerd --config-file "$dir/daemon.json" --host "unix://$dir/docker.sock" \
      --data-root "$dir/data" --exec-root "$dir/exec" --pidfile "$dir/dockerd.pid" \
      --cgroup-parent "/$cgroup" --exec-opt native.cgroupdriver=cgroupfs \
      --bridge "engine$n" --default-address-pool "base=10.$n.128.0/17,size=24" \
      --iptables=false --ip6tables=false ${HEAL_TEST_ENGINE:+--feature containerd-snapshotter=true}
    ;;
  kill)
    kill_engine
    ;;
  remove)
    kill_engine
    ip -oneline address show to "10.$n.0.0/16" | while read -r _ bridge _; do ip link delete "$bridge"; done
    if mountpoint -q "$dir/data"; then umount --lazy "$dir/data"; fi
    rm -rf "$dir"
    ;;
  *)
    echo "Unknown command: $1" >&2
    exit 2
    ;;
esac
