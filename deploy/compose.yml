# heal as a container. After `npm ci`: docker compose -f deploy/compose.yml up --detach --build
name: heal

services:
  heal:
    image: heal
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      # For page checks:
      # args: { PACKAGES: chromium fonts-liberation }
    # Also what brings heal back when an engine with live-restore has replaced its socket.
    restart: always
    # Checks reach ports that are published on 127.0.0.1, and messages carry the host's name.
    network_mode: host
    # On SIGTERM heal finishes the action in hand. Compose's 10 s would cut a restart short.
    stop_grace_period: 2m
    security_opt: ["no-new-privileges:true"]
    # The policy's variables:
    # env_file: /etc/heal/heal.env
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
      # The folder, since a mounted file would not follow an editor's save. With no heal.yml in it,
      # heal watches the containers that are labelled heal=true or autoheal=true.
      - /etc/heal:/etc/heal:ro
      # The host's own directory, so that `heal deploy` there takes the same lock.
      - /var/lib/heal:/var/lib/heal
