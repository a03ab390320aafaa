name: git-bob

# A comment's job has the secrets. git-bob checks who wrote it, and runs a pull request's code only in its sandbox.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [opened, labeled, assigned]
  issue_comment:
    types: [created]
  # These follow from .git-bob.yml. After a change there, `git-bob doctor` says whether they still fit.
  pull_request:
    types: [%(pull_request_types)s]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]%(ci_events)s

permissions: {}

jobs:
  git-bob:
    name: git-bob
    # Other events never start a runner. If the bot or its account has another name, change it here too.
    if: >-
%(conditions)s
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # One job per thread at a time. Without `queue: max`, a third request would cancel the second.
    concurrency:
      group: git-bob-${{ github.event.issue.number || github.event.pull_request.number%(ci_thread)s }}
      queue: max
    permissions:
      contents: write # branches and commits
      issues: write # comments, reactions and sub-issues
      pull-requests: write # pull requests and reviews
      statuses: write # the verdict, as a check on the commit
      checks: read # which CI jobs fail
      actions: read # their logs
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: %(action)s
%(settings)s
