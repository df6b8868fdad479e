#!/usr/bin/env bash
# For the release workflow. "verify TAG" refuses a tag that the files do not state,
# and "move-major TAG" points the major tag, such as v1, at the release.
set -euo pipefail

step=$1 tag=$2

fail() {
  echo "::error::$1"
  exit 1
}

verify() {
  local version
  version=$(tr -d '[:space:]' <VERSION)
  [[ $tag == "v$version" ]] ||
    fail "The tag is $tag, and VERSION says $version, so the action would run another release's binary. Correct VERSION, and tag again."
  tr -d '\r' <plugin.yaml | grep -qxF "version: $version" || fail "plugin.yaml does not have version $version. Correct it, and tag again."
}

move_major() {
  local major=${tag%%.*} newest
  newest=$(git tag --list --sort=version:refname "$major.*" | awk '/^v[0-9]+\.[0-9]+\.[0-9]+$/ { last = $0 } END { print last }')
  if [[ $tag != "$newest" ]]; then
    echo "$major stays where it is: $tag is a prerelease, or not its newest release."
    return
  fi
  git push --force origin "refs/tags/$tag^{commit}:refs/tags/$major"
}

case $step in
  verify) verify ;;
  move-major) move_major ;;
  *) fail "There is no step $step: use verify or move-major." ;;
esac
