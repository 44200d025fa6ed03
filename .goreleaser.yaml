# To try it without publishing: goreleaser release --snapshot --clean
version: 2
project_name: misim

before:
  hooks:
    - .ci/extras

builds:
  - main: ./cmd/misim
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    # Go stamps the version from the tag, as it does in go install. So both builds of a release say the same, and can
    # share a sweep.
    flags: [-trimpath, -buildvcs=true, -pgo=cmd/misim/default.pgo]
    ldflags: [-s -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - {src: build/man, dst: man}
      - {src: build/completions, dst: completions}
      - {src: build/licenses, dst: licenses}

checksum:
  name_template: checksums.txt

release:
  draft: true
  prerelease: auto
