# yaml-language-server: $schema=heal.schema.json
# A Compose project named `shop`: a database, a migration, a web server and its workers.
version: 1

defaults: # each of these may also be set on a service
  attempts: 2 # tries of one remedy in one incident
  per_hour: 4 # repairs of one service in a sliding hour

limits:
  per_hour: 30 # repairs on the whole host
  run: 10m # the deadline of one pass

# heal ignores keys that start with `x-`, which makes them a home for anchors.
x-app: &app
  depends_on: [db]
  allow: [start, restart]

services:
  db:
    compose: shop/db
    allow: [start] # never restarted: a slow database may be recovering
    settle: 2m

  migrate:
    compose: shop/migrate
    one_shot: true # exit code 0 is healthy; with no `allow`, a failure goes to a person

  web:
    <<: *app
    compose: shop/web
    allow: # the ladder, tried from the top
      - start
      - restart
      - action: clear-cache
        why: A full cache makes every page fail.
        risk: Pages are slow for a minute.
        undo: The cache refills by itself.
        by: ops
        until: 2030-12-31
    remedies:
      clear-cache:
        exec: [sh, -c, "rm -rf /tmp/cache/*"] # in the container; `run` is on the host
        timeout: 30s
    http:
      - url: https://shop.example/api/health
        address: 127.0.0.1 # ask this host, wherever the name points
        status: 200
        contains: ok
        headers:
          Authorization: Bearer ${HEALTH_TOKEN}

  worker:
    <<: *app
    compose: shop/worker
    replicas: ${WORKERS:-3}

maintenance:
  - cron: "0 3 * * 0" # the backup stops the database on Sundays
    for: 1h
    timezone: Europe/Berlin
    services: [db]

notify:
  - type: webhook
    url: ${HEAL_WEBHOOK}
