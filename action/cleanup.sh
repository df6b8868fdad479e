#!/usr/bin/env bash
# Removes what a killed run left. kind's nodes belong to the container daemon, and outlive the process.
set -euo pipefail

rm -rf "$GITHUB_WORKSPACE/.driftgate-build"

case ${INPUT_KEEP_CLUSTER:-} in true | True | TRUE) exit ;; esac
[[ ${INPUT_CLUSTER:-} == kind && -n ${DRIFTGATE_KIND_NAME:-} ]] || exit 0

for runtime in ${KIND_EXPERIMENTAL_PROVIDER:-docker nerdctl finch podman}; do
  # A runtime that is absent or down has no nodes.
  nodes=$("$runtime" ps --all --quiet --filter "label=io.x-k8s.kind.cluster=$DRIFTGATE_KIND_NAME" 2>/dev/null) || continue
  for node in $nodes; do
    "$runtime" rm --force --volumes "$node" || echo "::warning::The kind node $node could not be removed."
  done
done
