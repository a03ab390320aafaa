name: git-bob

on:
  issues:
    types: [opened, labeled, assigned]
  issue_comment:
    types: [created]
  # These follow from .git-bob.yml. After a change there, `git-bob doctor` says whether they still fit.
  pull_request:
    types: [%(pull_request_types)s]
  # A review, whose inline comments may hold a command.
  pull_request_review_comment:%(ci_events)s

jobs:
  git-bob:
    # If the bot or its account has another name, change it here too.
    if: >-
%(conditions)s
    runs-on: %(runner)s
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: %(url)s@%(ref)s
        with:
          token: ${{ secrets.GIT_BOB_TOKEN }}
%(settings)s
