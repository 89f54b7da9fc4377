#!/usr/bin/env bash
# The inside of with-engine.sh: furnishes the new namespaces, starts an engine and runs COMMAND.
set -euo pipefail
scripts=$(dirname "$0")
root=$(dirname "$scripts")
source "$scripts/cgroups.sh"

# The mounts below would wreck a machine's real /run.
if ((PPID != 1)) || [[ -z ${HEAL_SANDBOX_CGROUP:-} ]]; then
  echo "Run this through scripts/with-engine.sh." >&2
  exit 2
fi
trap 'thaw_cgroups "$HEAL_SANDBOX_CGROUP"' EXIT

# Everything lives on this tmpfs, so it is private to the run and vanishes with it.
mount -t tmpfs -o mode=755 tmpfs /run
export HEAL_SANDBOX=/run/sandbox
mkdir -p /run/{docker,containerd} $HEAL_SANDBOX/{bin,engines,package,docker/cli-plugins}
ip link set lo up

if [[ -e $root/.tools/docker-compose ]]; then
  cp "$root/.tools/docker-compose" $HEAL_SANDBOX/docker/cli-plugins/
fi

if [[ -d $root/dist ]]; then
  # setup.sh holds this lock while it builds.
  flock "$scripts" cp -r "$root"/{dist,package.json} $HEAL_SANDBOX/package/
  for shared in node_modules policies deploy; do ln -s "$root/$shared" $HEAL_SANDBOX/package/; done
  chmod +x $HEAL_SANDBOX/package/dist/heal.js
  ln -s $HEAL_SANDBOX/package/dist/heal.js $HEAL_SANDBOX/bin/heal
fi

# /run hid the usual sockets. These hold Docker Desktop's, and a real heal's policy and state.
for private in ~/.docker /etc/heal /var/lib/heal; do
  if [[ -d $private ]]; then mount -t tmpfs tmpfs "$private"; fi
done
unset "${!DOCKER_@}" "${!COMPOSE_@}" HEAL_POLICY HEAL_INVOKED_BY XDG_RUNTIME_DIR
# Nothing here needs the machine's certificates, and reading them adds 60 ms to every start of Node.
unset NODE_EXTRA_CA_CERTS

n=$("$scripts/engine.sh" create)
"$scripts/engine.sh" run "$n" </dev/null &
engine=$!
export DOCKER_HOST=unix://$HEAL_SANDBOX/engines/$n/docker.sock DOCKER_CONFIG=$HEAL_SANDBOX/docker
export HEAL_STATE_DIR=$HEAL_SANDBOX/state PATH=$HEAL_SANDBOX/bin:$PATH

until docker version >/dev/null 2>&1; do
  if ((SECONDS > 60)) || ! kill -0 $engine 2>/dev/null; then
    echo "The throwaway engine did not start. The end of its log:" >&2
    tail -n 20 "$HEAL_SANDBOX/engines/$n/log" >&2
    exit 1
  fi
  sleep 0.1
done

"$@"
