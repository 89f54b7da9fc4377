#!/usr/bin/env bash
# Sets the machine up and runs the tests. Arguments go to vitest: scripts/test.sh budget -t hourly
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh

# These flags keep root's files out of node_modules.
vitest=(node_modules/.bin/vitest --configLoader native --no-cache)

# Installing needs the network, which the sandbox lacks, and takes a while: only if its tests will run,
# and beside the tests that come before them.
installs=$(mktemp -d)
trap 'wait; rm -rf "$installs"' EXIT
if [[ $("${vitest[@]}" list --filesOnly "$@") == *engine/install.test.ts* ]]; then
  (if scripts/install-package.sh "$installs"; then echo installed; else echo failed; fi >"$installs/outcome") &
fi

scripts/with-engine.sh env "HEAL_TEST_INSTALLS=$installs" "${vitest[@]}" run "$@"
