name: git-bob

# A comment's job has the secrets. git-bob checks who wrote it, and runs a pull request's code only in its sandbox.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [opened]
  issue_comment:
    types: [created]
  # For `review` and `prove` in .git-bob.yml. Without those, `opened` alone is enough.
  pull_request:
    types: [opened, reopened, synchronize, ready_for_review, review_requested]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  git-bob:
    name: git-bob
    # Other comments never start a runner. If you change the bot's name, change it here too.
    if: >-
      contains(github.event.comment.body, 'git-bob') ||
      contains(github.event.review.body, 'git-bob') ||
      (github.event_name == 'issues' && contains(github.event.issue.body, 'git-bob')) ||
      github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # One job per thread at a time. Without `queue: max`, a third request would cancel the second.
    concurrency:
      group: git-bob-${{ github.event.issue.number || github.event.pull_request.number }}
      queue: max
    permissions:
      contents: write # branches and commits
      issues: write # comments, reactions and sub-issues
      pull-requests: write # pull requests and reviews
      checks: read # which CI jobs fail
      actions: read # their logs
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: %(action)s
%(settings)s
