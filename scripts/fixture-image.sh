#!/usr/bin/env bash
# Prints the root file system of the test app as a tar archive, with any further PROGRAMs of this
# machine in its /bin. Nothing can be pulled inside the sandbox, so images are made from local files.
set -euo pipefail
image=$(mktemp -d)
trap 'rm -rf "$image"' EXIT

cp -r "$(dirname "$0")/../test/fixtures/app/." "$image"
mkdir "$image"/{lib,state,tmp}
chmod 755 "$image"
for program in busybox "$@"; do
  path=$(command -v "$program")
  cp "$path" "$image/bin/"
  # Given a link, ldd looks for a program's own libraries beside the link. It fails on a static program.
  libraries=$(ldd "$(realpath "$path")" 2>/dev/null || true)
  if grep 'not found' <<<"$libraries" >&2; then
    echo "$path lacks these libraries. Install them, or put another $program first on PATH." >&2
    exit 1
  fi
  for library in $(grep -o '/[^ ]*' <<<"$libraries"); do
    case $library in
      /lib* | /usr/lib*) cp --parents "$library" "$image" ;;
      # A program with libraries of its own looks for them in ../lib.
      *) cp "$library" "$image/lib/" ;;
    esac
  done
done
"$image/bin/busybox" --install "$image/bin"
tar -C "$image" -c .
