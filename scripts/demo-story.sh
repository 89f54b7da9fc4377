#!/usr/bin/env bash
# The demo itself. Every step is checked, so it fails if heal does not do what is shown.
# Run as root with HEAL_DEMO_REPORT=DIR, it leaves the report of its bad deploy there.
set -euo pipefail
cd "$(dirname "$0")/.."
: "${HEAL_SANDBOX:?run scripts/demo.sh instead}"

export COMPOSE_FILE=docker-compose.test.yml COMPOSE_PROGRESS=quiet HEAL_POLICY=$HEAL_SANDBOX/heal.yml
install -m 644 test/fixtures/demo-policy.yml "$HEAL_POLICY"

chapter() { printf '\n== %s\n' "$1"; }
fail() { echo "The demo failed: $1" >&2; exit 1; }
is() { [[ $(docker inspect -f '{{.State.Status}} {{.State.Health.Status}}' "shop-$1-1") == *"$2"* ]]; }
started() { docker inspect -f '{{.State.StartedAt}}' "shop-$1-1"; }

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
  until is "$@"; do
    ((SECONDS < deadline)) || fail "$1 never became $2."
    sleep 0.2
  done
}

chapter "A shop: web needs db, and a worker runs beside them"
scripts/fixture-image.sh | docker import - heal-app >/dev/null
show 0 docker compose up --detach --wait
show 0 heal

chapter "The database hangs, which takes web with it, and the worker crashes"
web_started=$(started web)
show 0 docker exec shop-db-1 app sicken
docker exec --detach shop-worker-1 app crash
await db unhealthy
await web unhealthy
await worker exited
show 0 docker compose ps --all --format 'table {{.Service}}\t{{.Status}}'

chapter "A dry run says what heal would do, and changes nothing"
show 1 heal --dry-run
is worker exited || fail "the dry run started the worker."

chapter "heal repairs the causes; web recovers without a restart"
show 0 heal
for service in db web worker; do is $service "running healthy" || fail "$service was not healed."; done
[[ $(started web) == "$web_started" ]] || fail "web was restarted for its database's fault."

chapter "What a person stops stays stopped"
show 0 docker compose stop worker
show 0 heal
is worker exited || fail "heal undid an operator's stop."

chapter "A deploy that answers 200 with a blank page is rolled back, and CI goes red"
report=${HEAL_DEMO_REPORT:-$HEAL_SANDBOX/report}
show 4 heal deploy web --report "$report" -- \
  docker compose --file "$COMPOSE_FILE" --file test/fixtures/demo-blank.yml up --detach web
[[ $(docker exec shop-web-1 cat /www/index.html) == *"The shop is open"* ]] || fail "the page is not back."
[[ -s $report/index.html ]] || fail "there is no report."

chapter "The next sound deploy takes the stand-in's place"
show 0 heal deploy web -- docker compose up --detach web
[[ $(docker ps --all --format '{{.Names}}') != *.heal-kept-* ]] || fail "the bad release was not cleared."

chapter "A fault that restarts cannot cure: heal tries twice, then asks for a person"
show 0 docker exec shop-web-1 app break
await web unhealthy
show 1 heal
show 1 heal status

chapter "Everything is on record"
show 0 heal log
show 0 heal log --verify
