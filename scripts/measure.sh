#!/usr/bin/env bash
# Bundles a TypeScript program and runs it beside a throwaway engine: measure.sh ENTRY [ARGUMENT...]
set -euo pipefail
cd "$(dirname "$0")/.."
entry=$1
shift
scripts/setup.sh monit:monit /usr/bin/time:time
# The sandbox has no network, so the page benchmark's applications are installed first.
if [[ $entry == bench/main.ts && ($# == 0 || " $* " == *" pages "*) ]]; then bench/pages/install.sh; fi

# Two folders down, like test/support, which finds the checkout by its own place.
bundle=.tools/bundles/$(basename "$(dirname "$entry")").mjs
node_modules/.bin/esbuild "$entry" --bundle --format=esm --platform=node --packages=external \
  --log-level=warning --outfile="$bundle"
exec scripts/with-engine.sh node "$bundle" "$@"
