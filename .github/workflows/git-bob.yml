name: git-bob

# A comment's job has the secrets. git-bob checks who wrote it, and runs a pull request's code only in its sandbox.
on: # zizmor: ignore[dangerous-triggers]
  issues:
    types: [opened, labeled, assigned]
  issue_comment:
    types: [created]
  # These follow from .git-bob.yml. After a change there, `git-bob doctor` says whether they still fit.
  pull_request:
    types: [opened, labeled, assigned]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  git-bob:
    name: git-bob
    # Other events never start a runner. If the bot or its account has another name, change it here too.
    if: >-
      contains(github.event.comment.body, 'git-bob') ||
      contains(github.event.review.body, 'git-bob') ||
      (github.event.action == 'opened' && contains(github.event.issue.body, 'git-bob')) ||
      github.event.label.name == 'git-bob' ||
      contains(github.event.assignee.login, 'git-bob') ||
      (github.event.action == 'opened' && contains(github.event.pull_request.body, 'git-bob'))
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
      statuses: write # the verdict, as a check on the commit
      checks: read # which CI jobs fail
      actions: read # their logs
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        env: # one of these is enough
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GOOGLE_API_KEY: ${{ secrets.GOOGLE_API_KEY }}
