version: 2
project_name: splitter

builds:
  - main: ./cmd/splitter
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README*, CHANGELOG*, docs/*]

snapshot:
  version_template: '{{ envOrDefault "VERSION" "dev" }}'

checksum:
  name_template: checksums.txt

# CHANGELOG.md is written for users, not generated from commits.
changelog:
  disable: true

# The archives are made here, and published nowhere.
release:
  disable: true
