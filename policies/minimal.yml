# yaml-language-server: $schema=heal.schema.json
# The smallest useful policy. Copy it to ./heal.yml or /etc/heal/heal.yml, then try: heal --dry-run
version: 1

services:
  web:
    container: web # the exact name, as in `docker ps`
    allow: [start, restart] # without this line, heal only watches
    http:
      - url: http://127.0.0.1:8080/health
