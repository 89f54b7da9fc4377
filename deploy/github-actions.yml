# Copy to .github/workflows/deploy.yml. The runner is on the Docker host, and has heal and Chromium.
# Its user is in the docker group, which shares heal's state and may read /etc/heal/heal.env:
#   sudo chgrp docker /etc/heal/heal.env && sudo chmod 640 /etc/heal/heal.env
# The policy is ./heal.yml, else /etc/heal/heal.yml.
name: Deploy

on:
  push:
    branches: [main]

permissions:
  contents: read

# One deploy at a time, and none is cancelled halfway.
concurrency:
  group: deploy
  cancel-in-progress: false

jobs:
  deploy:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v7

      # Build or pull inside `heal deploy`: either can drop the image that a rollback needs.
      # Exit 0: passed or healed. 1: failing. 3: could not verify.
      # Exit 4: the trial failed, or it was rolled back. The site is up without this commit, so the job is red.
      - name: Deploy, check and repair
        run: heal deploy --report heal-report -- docker compose up -d --build
        # A ./heal.yml gets nothing from heal.env. Give it every variable that it uses:
        # env:
        #   HEAL_WEBHOOK: ${{ secrets.HEAL_WEBHOOK }}

      - name: Keep the report (heal-report/index.html)
        if: always()
        uses: actions/upload-artifact@v7
        with:
          name: heal-report
          path: heal-report
          retention-days: 14
