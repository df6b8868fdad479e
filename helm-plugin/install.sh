#!/bin/sh
# Puts the binary in the plugin's folder: a copy of $DRIFTGATE_BINARY, or else a build from source.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
partial="$root/driftgate.partial"
trap 'rm -f "$partial"' EXIT

if [ -n "${DRIFTGATE_BINARY:-}" ]; then
	if [ ! -f "$DRIFTGATE_BINARY" ] || [ ! -x "$DRIFTGATE_BINARY" ]; then
		echo "DRIFTGATE_BINARY is $DRIFTGATE_BINARY, which is not an executable file" >&2
		exit 1
	fi
	cp "$DRIFTGATE_BINARY" "$partial"
elif command -v go >/dev/null; then
	echo "Building driftgate. The first build takes several minutes." >&2
	go build -C "$root" -o "$partial" ./cmd/driftgate
else
	echo "driftgate is built with Go: install Go, or set DRIFTGATE_BINARY to the path of a driftgate binary" >&2
	exit 1
fi
mv -f "$partial" "$root/driftgate"
