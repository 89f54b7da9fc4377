# Copy into .gitlab-ci.yml. The runner is a shell executor on the Docker host, and has heal and Chromium.
# Its user is in the docker group, which shares heal's state and may read /etc/heal/heal.env:
#   sudo chgrp docker /etc/heal/heal.env && sudo chmod 640 /etc/heal/heal.env
# The policy is ./heal.yml, else /etc/heal/heal.yml. A ./heal.yml gets nothing from heal.env: set every
# variable that it uses as a masked CI/CD variable.
deploy:
  stage: deploy
  tags: [docker-host]
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  # One deploy at a time, and none is cancelled halfway.
  resource_group: production
  interruptible: false
  # A resource group runs its jobs in any order. With an environment, GitLab drops the job of an older commit
  # once a newer one is deployed. Keep "Prevent outdated deployment jobs" on, under Settings > CI/CD.
  environment: production
  script:
    # Build or pull inside `heal deploy`: either can drop the image that a rollback needs.
    # Exit 0: passed or healed. 1: failing. 3: could not verify.
    # Exit 4: the trial failed, or it was rolled back. The site is up without this commit, so the job is red.
    - heal deploy --report heal-report -- docker compose up -d --build
  artifacts:
    # The report is heal-report/index.html.
    when: always
    paths: [heal-report/]
    expire_in: 14 days
