# Runs the Action on fixtures, in real kind clusters. Each case names its own base, so that it is checked
# even when the commit did not change it.
name: Action on kind

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    name: ${{ matrix.fixture }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          - {fixture: role-ref-changed, kind-config: default, outcome: failure}
          - {fixture: role-ref-changed-mended, kind-config: default, outcome: success}
          - {fixture: config-without-checksum, kind-config: multi-node, outcome: success}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: driftgate
        uses: ./
        continue-on-error: true
        with:
          paths: fixtures/${{ matrix.fixture }}/chart
          base: fixtures/${{ matrix.fixture }}/base
          reconciler: helm4
          cluster: kind
          kind-config: kind-config/${{ matrix.kind-config }}.yaml
      - name: Compare with want.json
        env:
          OUTCOME: ${{ steps.driftgate.outcome }}
          WANT_OUTCOME: ${{ matrix.outcome }}
          RESULT: ${{ steps.driftgate.outputs.json-file }}
          WANT: fixtures/${{ matrix.fixture }}/want.json
        run: |
          test "$OUTCOME" = "$WANT_OUTCOME"
          jq --exit-status --slurpfile want "$WANT" '
            ([.targets[].findings[]? | select(.state != "fixed") | .rule] | unique) - ["drift-stuck", "drift-survives"]
            == ($want[0].want.helm4 | map(split(" ")[0]) | unique) and .passed == $want[0].passed' "$RESULT"
      - name: No cluster is left
        run: test -z "$(docker ps --all --quiet --filter label=io.x-k8s.kind.cluster)"
