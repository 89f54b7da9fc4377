# Copy to .github/workflows/deploy.yml. The runner is on the Docker host, and has heal and Chromium.
# Its user needs the Docker socket and the watchdog's state directory, which holds the lock and the
# known-good releases. The policy is ./heal.yml, else /etc/heal/heal.yml.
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
      - uses: actions/checkout@v4

      # Build or pull the new image before this step.
      # Exit 0: passed or healed. 1: failing. 3: could not verify.
      # Exit 4: rolled back. The site is up, but this commit is not live, so the job is red.
      - name: Deploy, check and repair
        run: heal deploy web --report heal-report -- docker compose up -d
        # Every variable that the policy uses.
        env:
          HEAL_WEBHOOK: ${{ secrets.HEAL_WEBHOOK }}

      - name: Keep the report (heal-report/index.html)
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: heal-report
          path: heal-report
          retention-days: 14
