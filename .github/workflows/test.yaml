name: Test

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # go.mod would give exactly its own version, without later fixes.
          go-version: 1.26.x
          check-latest: true
      # .ci/run takes the real Helm programs for the parity test from conda-forge.
      - uses: mamba-org/setup-micromamba@v3
      - run: .ci/run
