#!/usr/bin/env bash
# Installs the working tree as users would, for test/engine/install.test.ts:
# from `npm pack` into DIR/packed, and from a git URL into DIR/cloned.
set -euo pipefail
into=${1:?Usage: scripts/install-package.sh DIR}
cd "$(dirname "$0")/.."
echo "setup: installing heal from a tarball and from git into $into" >&2

# A copy, since packing rebuilds dist/ and a git URL sees only what is committed.
copy=$into/source
mkdir -p "$copy"
tar -c --exclude={./.git,./.tools,./node_modules,./dist} . | tar -x -C "$copy"
git -C "$copy" init --quiet
git -C "$copy" add --all
git -C "$copy" -c user.name=test -c user.email=test@example.invalid -c commit.gpgsign=false \
  commit --quiet --no-verify --message "Working tree"

quietly=(--prefer-offline --no-audit --no-fund --loglevel=error)
ln -s "$PWD/node_modules" "$copy/node_modules"
(cd "$copy" && npm pack "${quietly[@]}" --pack-destination "$into") >/dev/null
npm install "${quietly[@]}" --global --prefix "$into/packed" "$into"/heal-*.tgz >/dev/null
npm install "${quietly[@]}" --prefix "$into/cloned" "git+file://$copy" >/dev/null
rm -rf "$copy"
