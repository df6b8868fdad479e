name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: bash action/release.sh verify "$GITHUB_REF_NAME"

  test:
    needs: verify
    uses: ./.github/workflows/test.yaml

  release:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          # go.mod would give exactly its own version, without later fixes.
          go-version: 1.26.x
          check-latest: true
          cache: false
      # Each of the four builds links an API server, and takes about 3 GB.
      - uses: goreleaser/goreleaser-action@v7
        with:
          version: "~> v2"
          args: release --clean --parallelism 1 --timeout 110m
        env:
          GITHUB_TOKEN: ${{ github.token }}

  # Last, so that the major tag never names a release without binaries.
  move-major:
    needs: release
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: bash action/release.sh move-major "$GITHUB_REF_NAME"
