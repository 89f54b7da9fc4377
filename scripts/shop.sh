#!/usr/bin/env bash
# Makes and breaks the shop of docker-compose.test.yml. The sandbox can pull nothing, so images come from local programs.
#
#   shop.sh images                makes all images, with a good release of the application
#   shop.sh release KIND          tags a new release as shop-app: good, errors, blank, crash or hang
#   shop.sh signal NAME SERVICE   sends STOP, CONT or KILL to a service's processes, unknown to Docker
set -euo pipefail
shopt -s extglob
cd "$(dirname "$0")/.."
: "${HEAL_SANDBOX:?run this through scripts/with-engine.sh}"
fixtures=test/fixtures/shop
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT

# begin PROGRAM...: a root file system with busybox, these programs and one user.
begin() {
  find "$root" -mindepth 1 -delete
  scripts/fixture-image.sh "$@" | tar -x -C "$root"
  mkdir -p "$root"/{etc,data}
  printf '%s\n' root:x:0:0::/:/bin/sh shop:x:999:999::/:/bin/sh >"$root/etc/passwd"
  printf '%s\n' root:x:0: shop:x:999: >"$root/etc/group"
  chown 999:999 "$root/data"
  chmod 1777 "$root/tmp"
}

# finish TAG [DOCKERFILE_INSTRUCTION...]
finish() {
  local tag=$1
  shift
  tar -C "$root" -c . | docker import "${@/#/--change=}" - "$tag" >/dev/null
}

images() {
  begin nginx
  cp $fixtures/nginx.conf "$root/etc/"
  mkdir -p "$root"/var/{lib,log}/nginx
  finish shop-proxy "EXPOSE 80"

  begin redis-server
  finish shop-cache "EXPOSE 6379" "USER shop"

  local postgres
  postgres=$(printf '%s\n' /usr/lib/postgresql/*/bin/postgres | sort -V | tail -n 1)
  postgres=${postgres%/bin/postgres}
  begin "$postgres"/bin/{postgres,initdb,pg_isready}
  cp "$postgres"/lib/{plpgsql,dict_snowball}.so "$root/lib/"
  cp -rL --parents "/usr/share/postgresql/${postgres##*/}" /usr/share/zoneinfo/UTC "$root"
  cp $fixtures/start-db.sh "$root/bin/start-db"
  finish shop-db "EXPOSE 5432" "USER shop" "ENV PGDATA=/data/postgres"

  begin node
  node_modules/.bin/esbuild $fixtures/{api,worker,migrate}.mjs --bundle --format=esm --platform=node \
    --outdir="$root/app" --out-extension:.js=.mjs --log-level=warning \
    --banner:js='import { createRequire } from "node:module"; const require = createRequire(import.meta.url);'
  finish shop-app:base "USER shop"
  release good
}

release() {
  local number container
  number=$(docker images --quiet shop-app | sort -u | wc -l)
  container=$(docker create --pull never shop-app:base node)
  docker commit --change "ENV RELEASE=$number FAULT=$1" "$container" "shop-app:$number" >/dev/null
  docker rm "$container" >/dev/null
  docker tag "shop-app:$number" shop-app
  echo "shop-app:$number"
}

signal() {
  local id group pids
  id=$(docker inspect --format '{{.Id}}' "shop-$2-1")
  # Its control group lists its processes by the numbers that they have here.
  group=$(find /sys/fs/cgroup/{,pids/}"$HEAL_SANDBOX_CGROUP" -name "$id" 2>/dev/null || true)
  mapfile -t pids <"${group:?shop-$2-1 does not run}/cgroup.procs"
  # A process may end by itself meanwhile, or with the first.
  kill "-$1" "${pids[@]}" 2>/dev/null || [[ $1 == KILL || -e /proc/${pids[0]} ]]
}

case $* in
  images) images >/dev/null ;;
  "release "@(good|errors|blank|crash|hang)) release "$2" ;;
  "signal "@(STOP|CONT|KILL)" "*) signal "$2" "$3" ;;
  *)
    echo "Usage: scripts/shop.sh images | release good|errors|blank|crash|hang | signal STOP|CONT|KILL SERVICE" >&2
    exit 2
    ;;
esac
