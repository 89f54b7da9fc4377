# The reference stack: a shop as people really run one. Only two services have a healthcheck, and a slow one.
# Its images are made from this machine's programs: scripts/shop.sh images
name: shop

x-service: &service
  pull_policy: never
  restart: unless-stopped

x-app: &app
  <<: *service
  image: shop-app
  environment:
    DATABASE_URL: postgres://postgres:not-a-secret@db/postgres
    REDIS_URL: redis://cache
  depends_on:
    db: { condition: service_healthy }
    cache: { condition: service_started }
    migrate: { condition: service_completed_successfully }

x-slowly: &slowly
  interval: 10s
  timeout: 5s
  retries: 3

services:
  proxy:
    <<: *service
    image: shop-proxy
    command: [nginx, -c, /etc/nginx.conf]
    stop_signal: SIGQUIT
    ports: ["${SHOP_ADDRESS:-127.0.0.1}:8080:80"]
    depends_on: [api]

  api:
    <<: *app
    command: [node, /app/api.mjs]
    healthcheck:
      <<: *slowly
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/health"]

  worker:
    <<: *app
    command: [node, /app/worker.mjs]

  migrate:
    <<: *app
    command: [node, /app/migrate.mjs]
    restart: "no"
    depends_on:
      db: { condition: service_healthy }

  db:
    <<: *service
    image: shop-db
    command: [start-db]
    stop_signal: SIGINT
    environment:
      POSTGRES_PASSWORD: not-a-secret
    volumes: ["db:/data"]
    healthcheck:
      <<: *slowly
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]

  cache:
    <<: *service
    image: shop-cache
    command: [redis-server, --protected-mode, "no", --dir, /data]
    volumes: ["cache:/data"]

volumes:
  db:
  cache:
