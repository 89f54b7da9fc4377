# A small shop for the demo and the tests. Its image is test/fixtures/app on busybox:
#   scripts/fixture-image.sh | docker import - heal-app
name: shop

x-app: &app
  image: heal-app
  pull_policy: never
  command: [/bin/app, serve]
  healthcheck:
    test: [CMD, /bin/app, probe]
    interval: 1s
    timeout: 5s
    retries: 2

services:
  db:
    <<: *app

  web:
    <<: *app
    depends_on: [db]
    environment:
      NEEDS: http://db:8080/cgi-bin/health
    ports: ["${SHOP_ADDRESS:-127.0.0.1}:8080:8080"]

  worker:
    <<: *app
