#!/usr/bin/env bash
# The demo itself. Every step is checked, so it fails if heal does not do what is shown.
# Run as root with HEAL_DEMO_REPORT=DIR, it leaves the report of its bad deploy there.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${HEAL_SANDBOX:?run scripts/demo.sh instead}"

export COMPOSE_FILE=docker-compose.test.yml COMPOSE_PROGRESS=quiet HEAL_POLICY=$HEAL_SANDBOX/heal.yml

chapter() { printf '\n== %s\n' "$1"; }
fail() { echo "The demo failed: $1" >&2; exit 1; }
field() { docker inspect -f "{{$2}}" "shop-$1-1"; }
is() { [[ $(field "$1" .State.Status) == "$2" ]]; }
is_healthy() { [[ $(field "$1" .State.Health.Status) == healthy ]]; }
serves() { [[ $(busybox timeout 5 busybox wget -q -Y off -O - http://127.0.0.1:8080/ 2>/dev/null) == *"The shop is open"* ]]; }
starts() { for service in "$@"; do field "$service" .State.StartedAt; done; }

# show EXIT_CODE COMMAND...
show() {
  local expected=$1 code=0
  shift
  printf '\n$ %s\n' "$*"
  "$@" || code=$?
  ((code == expected)) || fail "'$*' gave exit code $code, not $expected."
}

await() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || fail "'$*' never came true."
    sleep 0.2
  done
}

chapter "A shop: nginx, an API, a worker, a migration, PostgreSQL and Redis"
scripts/shop.sh images
show 0 docker compose up --detach
await is_healthy api
show 0 docker compose ps --all --format 'table {{.Service}}\t{{.Status}}'

chapter "heal init finds out what to check, and who answers behind the proxy"
show 0 heal init
heal init | install -m 644 /dev/stdin "$HEAL_POLICY"
# Only to keep the demo short.
echo 'defaults: { tolerate: 1s, soak: 0s, stop_timeout: 2s }' >>"$HEAL_POLICY"
show 0 heal

chapter "The API freezes. A dry run says what heal would do, and changes nothing"
others=$(starts proxy worker db cache)
api=$(starts api)
show 0 scripts/shop.sh signal STOP api
show 1 heal --dry-run
[[ $(starts api) == "$api" ]] || fail "the dry run restarted the API."

chapter "heal restarts the API, and not the proxy in front of it"
show 0 heal
serves || fail "the shop does not serve."
[[ $(starts proxy worker db cache) == "$others" ]] || fail "a sound container was restarted."

chapter "Redis freezes, and the API fails with it. heal names the cause, and leaves a data store to a person"
await is_healthy api
all=$(starts proxy api worker db cache)
show 0 scripts/shop.sh signal STOP cache
show 1 heal
show 1 heal status
[[ $(starts proxy api worker db cache) == "$all" ]] || fail "a container was restarted for Redis's fault."
show 0 scripts/shop.sh signal CONT cache
await serves
await is_healthy api
show 0 heal

chapter "With the trial and the page check that init offered as comments, no visitor meets a bad release"
sed -i -E '/^  api:/,/^$/ { /^    allow:/d; s/^    # (allow|pages):/    \1:/ }' "$HEAL_POLICY"
show 0 heal
api=$(starts api)
show 0 scripts/shop.sh release blank
visits=$HEAL_SANDBOX/visits
while sleep 0.05; do if serves; then echo good; else echo bad; fi; done >"$visits" &
visitor=$!
show 4 heal deploy api -- docker compose up --detach --no-deps api
kill $visitor
echo "A visitor asked $(grep -c . "$visits") times meanwhile, and got $(grep -c bad "$visits") bad answers."
[[ $(sort -u "$visits") == good ]] || fail "a visitor met the bad release."
[[ $(starts api) == "$api" ]] || fail "the live API was touched."

chapter "Without a trial, the same release is rolled back"
sed -i 's/trial, //' "$HEAL_POLICY"
report=${HEAL_DEMO_REPORT:-$HEAL_SANDBOX/report}
show 4 heal deploy api --report "$report" -- docker compose up --detach --no-deps api
serves || fail "the page is not back."
[[ -s $report/index.html ]] || fail "there is no report."

chapter "The next sound deploy takes the known-good release's place"
show 0 scripts/shop.sh release good
show 0 heal deploy api -- docker compose up --detach --no-deps api
serves || fail "the shop does not serve."
[[ $(docker ps --all --format '{{.Names}}') != *.heal-kept-* ]] || fail "the bad release was not cleared."

chapter "What a person stops stays stopped"
show 0 docker compose stop worker
show 0 heal
is worker exited || fail "heal undid an operator's stop."

chapter "Everything is on record"
show 0 heal log
show 0 heal log --verify
