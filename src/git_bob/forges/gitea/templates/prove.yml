name: git-bob prove

# This event gives a fork's pull request no secret, and a token that cannot write.
on:
  pull_request:

permissions: {}

concurrency:
  group: git-bob-prove-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  prove:
    name: git-bob prove
    runs-on: %(runner)s
    timeout-minutes: 60
    permissions:
      contents: read
      pull-requests: write # the one comment; for a fork, the verdict stands in the job's summary
    steps:
      # The default branch: the pull request's own code runs only in git-bob's sandbox.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.repository.default_branch }}
          persist-credentials: false
      - uses: %(action)s
        with:
          command: github-action --prove
