# Run `npm ci` first, which builds dist/. Then, from the top of the checkout:
#   docker build -f deploy/Dockerfile -t heal .
# With a browser for page checks, add: --build-arg PACKAGES="chromium fonts-liberation"

# Any image with Node.js 20.19 or later and a shell.
ARG BASE=node:22-bookworm-slim
FROM ${BASE}
ARG PACKAGES=""

# heal locks with flock, and tini reaps what remedies and browsers leave behind.
# A base that has both needs no network and no package manager.
RUN set -eu; \
    wanted="$PACKAGES"; \
    command -v tini || command -v tini-static || wanted="$wanted tini"; \
    command -v flock || wanted="$wanted util-linux"; \
    if [ -z "$wanted" ]; then :; \
    elif command -v apk; then apk add --no-cache $wanted; \
    elif command -v apt-get; then \
      apt-get update; apt-get install -y --no-install-recommends $wanted; rm -rf /var/lib/apt/lists/*; \
    else echo "The base image has neither apk nor apt-get. Use one that already has:$wanted" >&2; exit 1; \
    fi; \
    mkdir -p /usr/local/bin /var/lib/heal; \
    chmod 700 /var/lib/heal; \
    ln -s "$(command -v tini || command -v tini-static)" /usr/local/bin/heal-init; \
    printf '#!/bin/sh\nexec node /opt/heal/dist/heal.js "$@"\n' >/usr/local/bin/heal; \
    chmod 755 /usr/local/bin/heal

COPY node_modules/playwright-core /opt/heal/node_modules/playwright-core
COPY package.json /opt/heal/
COPY dist /opt/heal/dist

# Budgets, open incidents and known-good releases must outlive the container.
VOLUME /var/lib/heal
ENTRYPOINT ["/usr/local/bin/heal-init", "--", "/usr/local/bin/heal"]
CMD ["daemon"]
