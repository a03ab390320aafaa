name: git-bob backlog

on:
  workflow_dispatch:
    inputs:
      label:
        description: Solve the open issues with this label
        default: git-bob
      cost:
        description: The most to spend on all of them together, in US dollars
        default: "20"
      after:
        description: Only issues with a higher number. One run takes 256
        default: "0"

permissions: {}

concurrency:
  group: git-bob-backlog

jobs:
  list:
    name: List the issues
    runs-on: ubuntu-latest
    permissions:
      contents: read # the checkout
      issues: read # labels, and who set them
      pull-requests: read # which issues have a pull request
    outputs:
      matrix: ${{ steps.list.outputs.matrix }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - id: list
        uses: %(action)s
        with:
          command: backlog --label ${{ toJSON(inputs.label) }} --cost ${{ inputs.cost }} --after ${{ inputs.after }}

  solve:
    name: Solve issue ${{ matrix.issue }}
    needs: list
    if: needs.list.outputs.matrix != ''
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      max-parallel: 3
      matrix: ${{ fromJSON(needs.list.outputs.matrix) }}
    # The same group as a comment's job on that issue.
    concurrency:
      group: git-bob-${{ matrix.issue }}
      queue: max
    permissions:
      contents: write # branches and commits
      issues: write # comments
      pull-requests: write # pull requests
      statuses: write # the verdict, as a check on the commit
      checks: read # which CI jobs fail
      actions: read # their logs
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: %(action)s
%(settings)s
