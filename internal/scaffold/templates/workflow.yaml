name: driftgate

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [<< printf "%q" .Branch >>]

permissions: {}

jobs:
  driftgate:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write # for the comment
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the base is needed too
          persist-credentials: false
      - uses: driftgate/driftgate@v0
<<- if .Forks >>
        id: driftgate
        with:
          # The token of a fork or of Dependabot cannot comment, so driftgate-comment.yaml does.
          comment: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        with:
          name: driftgate-result
          path: ${{ steps.driftgate.outputs.json-file }}
          retention-days: 1
<<- end >>
