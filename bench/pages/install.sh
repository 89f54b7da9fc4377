#!/usr/bin/env bash
# Installs the applications of `npm run bench -- pages`: Debian's on this machine, npm's into .tools/pages/.
set -euo pipefail
cd "$(dirname "$0")/../.."
scripts/setup.sh syncthing:syncthing mkdocs:mkdocs django-admin:python3-django php:php-cli php-cgi:php-cgi nginx:nginx-light \
  /usr/share/adminer/adminer/index.php:adminer /usr/share/dokuwiki/doku.php:dokuwiki \
  jupyter-notebook:jupyter-notebook transmission-daemon:transmission-daemon deluge-web:deluge-web

# NAME@VERSION, or ALIAS@npm:NAME@VERSION for the earlier side of an upgrade.
PACKAGES=(
  swagger-ui-4@npm:swagger-ui-dist@4.19.1 swagger-ui-dist@5.17.14
  verdaccio-5@npm:verdaccio@5.33.0 verdaccio@6.1.6
  redis-commander-8@npm:redis-commander@0.8.0 redis-commander@0.9.0
  create-vite@7.1.3 vite@7.1.12 react@19.1.1 react-dom@19.1.1
  react-router-6@npm:react-router-dom@6.30.1 react-router@7.9.4
  todomvc@0.1.1
  node-red-3@npm:node-red@3.1.15 node-red@4.0.9
  maildev@2.2.1 docsify@4.13.1 json-server@0.17.4 tiddlywiki@5.3.6
)
mkdir -p .tools/pages
cd .tools/pages
if [[ $(cat installed 2>/dev/null) != "${PACKAGES[*]}" ]]; then
  echo '{ "private": true }' >package.json
  npm install --ignore-scripts --no-audit --no-fund --loglevel=error "${PACKAGES[@]}" >&2
  echo "${PACKAGES[*]}" >installed
fi

# Only their default pages are wanted, so these servers are unpacked and not installed.
for server in apache2-data lighttpd caddy; do
  [[ ! -d $server ]] || continue
  apt-get download -qq $server 2>/dev/null
  dpkg-deb --extract "$server"_*.deb $server
  rm "$server"_*.deb
done
