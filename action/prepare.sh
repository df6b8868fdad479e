#!/usr/bin/env bash
# Chooses the binary (the caller's, a release, or one to be built) and the name of the kind cluster.
set -euo pipefail

source_dir=$(cd "$GITHUB_ACTION_PATH" && pwd)
version=$(tr -d '[:space:]' <"$source_dir/VERSION")
# The cache restores a file to the path that it was saved from, so this one is fixed.
binary=$RUNNER_TEMP/driftgate-bin/driftgate

output() { printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"; }

fail() {
  echo "::error::$1"
  exit 1
}

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1
}

platform() {
  uname -sm | tr '[:upper:] ' '[:lower:]_' | sed 's/x86_64/amd64/; s/aarch64/arm64/'
}

# Inside another composite action, the contexts name that one. The runner's folder always names this one.
if [[ $source_dir =~ /_actions/([^/]+/[^/]+)/(.+)$ ]]; then
  ACTION_REPOSITORY=${BASH_REMATCH[1]} ACTION_REF=${BASH_REMATCH[2]}
fi

# An annotated tag has a second line, for its commit.
release_commit() {
  GIT_TERMINAL_PROMPT=0 git -C "$scratch" -c http.lowSpeedLimit=1 -c http.lowSpeedTime=20 \
    ls-remote "$GITHUB_SERVER_URL/$ACTION_REPOSITORY" "refs/tags/v$version" "refs/tags/v$version^{}" | tail -n 1 | cut -f1
}

# At any other ref, the source may be ahead of the release that VERSION names.
at_release() {
  [[ -n ${ACTION_REPOSITORY:-} ]] || return 1
  [[ ${ACTION_REF:-} == "v$version" || ${ACTION_REF:-} == "v${version%%.*}" ]] && return
  [[ ${ACTION_REF:-} =~ ^[0-9a-f]{40}$ && $(release_commit) == "$ACTION_REF" ]]
}

# A server that demands a login answers with that page, and status 200.
download() {
  local type
  type=$(curl --fail --silent --show-error --location --retry 2 --connect-timeout 20 --max-time 600 --write-out '%{content_type}' \
    --output "$scratch/$1" "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$version/$1") && [[ $type != text/html* ]]
}

unpack_verified() {
  local expected
  expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$scratch/checksums.txt")
  [[ $(sha256 <"$scratch/$archive") == "$expected" ]] ||
    fail "$archive does not match checksums.txt of release v$version, so it was not run."
  tar -xzf "$scratch/$archive" -C "${binary%/*}" driftgate
}

# The action's tree has no git metadata, so its content is the cache key.
source_digest() {
  cd "$source_dir"
  find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 git hash-object -- | sha256
}

request_build() {
  local digest
  rm -rf "$GITHUB_WORKSPACE/.driftgate-build"
  digest=$(source_digest)
  cp -R "$source_dir/action/build" "$GITHUB_WORKSPACE/.driftgate-build"
  output source "$source_dir"
  output build-key "driftgate-$(platform)-$digest"
}

output kind-name "driftgate-$(od -An -N6 -tx1 /dev/urandom | tr -d ' \n')"

if [[ -n ${INPUT_BINARY:-} ]]; then
  [[ $INPUT_BINARY == /* ]] || INPUT_BINARY=$PWD/$INPUT_BINARY
  [[ -f $INPUT_BINARY && -x $INPUT_BINARY && $INPUT_BINARY != *$'\n'* ]] ||
    fail "The input binary names no executable file: give its path, absolute or from the workspace."
  output binary "$INPUT_BINARY"
  exit
fi

archive=driftgate_${version}_$(platform).tar.gz
scratch=$(mktemp -d "$RUNNER_TEMP/driftgate-download.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
mkdir -p "${binary%/*}"
if at_release && download checksums.txt && download "$archive"; then
  unpack_verified
else
  echo "No release binary fits this ref and platform, so driftgate comes from the action's source."
  request_build
fi
output binary "$binary"
