#!/usr/bin/env bash
# Installs whatever the tests and the demo need and this machine lacks, and says so.
# Further needs may be given as arguments, in the form of NEEDED.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:/usr/sbin:/sbin

# PROGRAM:DEBIAN_PACKAGE. A package is installed only where its program is missing.
NEEDED=(
  dockerd:docker.io
  iptables:iptables
  ip:iproute2
  busybox:busybox-static
  tini-static:tini
  unshare:util-linux
  script:bsdutils
  openssl:openssl
  git:git
  ssh-keygen:openssh-client
  redis-server:redis-server
  /usr/lib/postgresql:postgresql
  mariadb-install-db:mariadb-server-core
  mariadb:mariadb-client-core
  nginx:nginx-light
  chromium:chromium
  systemd-analyze:systemd
  prometheus-alertmanager:prometheus-alertmanager
  promtool:prometheus
)

say() { echo "setup: $*" >&2; }
fail() { printf 'setup: %s\n%s\n' "$1" "$2" >&2; exit 1; }
has() { command -v "$1" >/dev/null || [[ $1 == /* && -e $1 ]]; }

as_root() {
  if ((EUID == 0)); then "$@"; return; fi
  has sudo || fail "Installing packages needs root, and there is no sudo." "Run this again as root."
  sudo "$@"
}

refresh_apt() {
  [[ -z ${apt_is_fresh:-} ]] || return 0
  as_root apt-get update -qq >&2
  apt_is_fresh=1
}

apt_install() {
  has apt-get || fail "Missing, and this is not Debian: $*" "Install their equivalents, then run this again."
  say "installing Debian packages: $*"
  refresh_apt
  # Debian starts a daemon as it installs it, unless policy-rc.d forbids that.
  as_root bash -c '
    veto=/usr/sbin/policy-rc.d
    if [[ ! -e $veto ]]; then
      trap "rm -f $veto" EXIT
      printf "#!/bin/sh\nexit 101\n" >$veto && chmod +x $veto
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove "$@"
  ' apt-install "$@" >&2
  # Nor may a server that only the tests want come up at the next boot.
  local package
  for package in "$@"; do
    case $package in redis-server | postgresql | prometheus* | transmission-daemon | deluge-web | nginx* | monit) as_root systemctl disable "${package%-light}" >/dev/null 2>&1 || true ;; esac
  done
}

need_node() {
  local cure="Install Node.js 20.19 or later with npm (Debian 13: apt-get install nodejs npm), then run this again."
  if ! has node || ! has npm; then fail "Node.js or npm is missing." "$cure"; fi
  node -e 'const [major, minor] = process.versions.node.split(".").map(Number);
    process.exit(major > 20 || (major === 20 && minor >= 19) ? 0 : 1)' ||
    fail "Node.js $(node --version) is too old." "$cure"
}

need_programs() {
  local entry missing=()
  for entry in "${NEEDED[@]}" "$@"; do has "${entry%%:*}" || missing+=("${entry#*:}"); done
  ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
  # From Debian 13 on, the client is a package of its own.
  has docker || apt_install docker-cli
}

need_modules() {
  local stamp=node_modules/.installed-from wanted
  wanted=$(sha256sum <package-lock.json)
  [[ $(cat $stamp 2>/dev/null) != "$wanted" ]] || return 0
  say "installing npm packages"
  if [[ -d node_modules ]]; then
    # In place: `npm ci` would delete the modules from under a run that is using them.
    npm install --no-save --ignore-scripts --no-audit --no-fund >&2
  else
    npm ci --ignore-scripts --no-audit --no-fund >&2
  fi
  echo "$wanted" >$stamp
}

# Compose 1 is no plugin. The version number would not do: some builds call themselves "dev".
is_compose() { "$1" docker-cli-plugin-metadata >/dev/null 2>&1; }

link_compose() {
  local found
  for found in .tools/compose/bin/docker-compose \
    {~/.docker,/usr/local/lib/docker,/usr/local/libexec/docker,/usr/lib/docker,/usr/libexec/docker}/cli-plugins/docker-compose \
    "$(command -v docker-compose || true)"; do
    if is_compose "$found"; then ln -sf "$(realpath "$found")" .tools/docker-compose; return; fi
  done
  return 1
}

debian_has_compose() {
  has apt-get || return 1
  refresh_apt
  [[ $(LC_ALL=C apt-cache policy docker-compose) =~ Candidate:\ ([2-9]|[1-9][0-9])\. ]]
}

need_compose() {
  if is_compose .tools/docker-compose || link_compose; then return; fi
  if debian_has_compose; then
    apt_install docker-compose
  elif has micromamba; then
    say "installing Docker Compose from conda-forge into .tools/"
    micromamba create --yes --quiet --prefix "$PWD/.tools/compose" --channel conda-forge docker-compose >&2
  fi
  link_compose || fail "Docker Compose 2 or later is missing, and this system's packages do not have it." \
    "Install Docker's docker-compose-plugin, or micromamba (to get it from conda-forge), then run this again."
}

# Debian has no Traefik. The trial's tests need it as the proxy that routes by label.
need_traefik() {
  if [[ -x .tools/traefik/bin/traefik ]]; then return; fi
  if has traefik; then
    mkdir -p .tools/traefik/bin
    ln -sf "$(command -v traefik)" .tools/traefik/bin/traefik
  elif has micromamba; then
    say "installing Traefik from conda-forge into .tools/"
    micromamba create --yes --quiet --prefix "$PWD/.tools/traefik" --channel conda-forge traefik >&2
  else
    say "Traefik is missing, so its one test will fail. Install traefik or micromamba, then run this again."
  fi
}

# Runs that start side by side take turns here.
mkdir -p .tools
exec 9<scripts
flock 9

need_node
need_programs "$@"
need_modules
need_compose
need_traefik
npm run --silent build >&2
