# Copy into .gitlab-ci.yml. The runner is a shell executor on the Docker host, and has heal and Chromium.
# Its user needs the Docker socket and the watchdog's state directory, which holds the lock and the
# known-good releases. The policy is ./heal.yml, else /etc/heal/heal.yml.
# Set every variable that the policy uses, such as HEAL_WEBHOOK, as a masked CI/CD variable.
deploy:
  stage: deploy
  tags: [docker-host]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # One deploy at a time, and none is cancelled halfway.
  resource_group: production
  interruptible: false
  script:
    # Build or pull the new image before this line.
    # Exit 0: passed or healed. 1: failing. 3: could not verify.
    # Exit 4: rolled back. The site is up, but this commit is not live, so the job is red.
    - heal deploy web --report heal-report -- docker compose up -d
  artifacts:
    # The report is heal-report/index.html.
    when: always
    paths: [heal-report/]
    expire_in: 14 days
