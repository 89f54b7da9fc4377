# yaml-language-server: $schema=heal.schema.json
# With no `services`, heal watches the containers labelled heal=true or autoheal=true, and may start and
# restart them. This file adds a tighter budget and someone to tell.
version: 1

defaults:
  attempts: 1 # one try of each action in an incident
  per_hour: 3

notify:
  - type: webhook
    url: ${HEAL_WEBHOOK} # set it in /etc/heal/heal.env: cron and systemd read no shell profile
