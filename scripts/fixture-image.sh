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
  for library in $(ldd "$path" 2>/dev/null | grep -o '/[^ ]*'); do
    case $library in
      /lib* | /usr/lib*) cp --parents "$library" "$image" ;;
      # A program with libraries of its own looks for them in ../lib.
      *) cp "$library" "$image/lib/" ;;
    esac
  done
done
"$image/bin/busybox" --install "$image/bin"
tar -C "$image" -c .
