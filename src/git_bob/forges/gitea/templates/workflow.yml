name: git-bob

on:
  issues:
    types: [opened]
  issue_comment:
    types: [created]
  # For `review` and `prove` in .git-bob.yml. Without those, `opened` alone is enough.
  pull_request:
    types: [opened, reopened, synchronize, review_requested]
  # A review, whose inline comments may hold a command.
  pull_request_review_comment:

jobs:
  git-bob:
    # If you change the bot's name, change it here too.
    if: >-
      contains(github.event.comment.body, 'git-bob') ||
      (github.event_name == 'issues' && contains(github.event.issue.body, 'git-bob')) ||
      startsWith(github.event_name, 'pull_request')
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
