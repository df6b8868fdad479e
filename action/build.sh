#!/usr/bin/env bash
# Builds the source in the working directory into the file $1.
set -euo pipefail

# actions/setup-go would change the Go of the caller's later steps. Any Go
# since 1.21 will do instead: it fetches the toolchain that go.mod asks for.
for dir in "${RUNNER_TOOL_CACHE:-}"/go/*/*/bin; do
  PATH=$PATH:$dir
done
if ! command -v go >/dev/null; then
  echo "::error::Building driftgate needs Go: add actions/setup-go before this step, use a release tag, or set the input binary."
  exit 1
fi

unset GOFLAGS GOOS GOARCH
CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off go build -buildvcs=false -ldflags='-s -w' -o "$1" ./cmd/driftgate
