#!/usr/bin/env bash
# Sets the machine up, then breaks a small shop on a throwaway engine and lets heal repair it.
set -euo pipefail
cd "$(dirname "$0")/.."
scripts/setup.sh
exec scripts/with-engine.sh scripts/demo-story.sh
