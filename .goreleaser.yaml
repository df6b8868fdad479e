version: 2
project_name: driftgate

builds:
  - main: ./cmd/driftgate
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/driftgate/driftgate/internal/cli.version={{.Version}}
    mod_timestamp: "{{.CommitTimestamp}}"

# The Action finds a release's files by these names.
archives:
  - formats: [tar.gz]
    name_template: "driftgate_{{.Version}}_{{.Os}}_{{.Arch}}"
checksum:
  name_template: checksums.txt

release:
  prerelease: auto
