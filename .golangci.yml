version: "2"
run:
  build-tags: [grpc]
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocognit
    - gocritic
    - lll
    - misspell
    - nilerr
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    gocognit:
      min-complexity: 30
    lll:
      tab-width: 4
    misspell:
      ignore-rules: [spelt, contianer, objectivs] # the last two are typing errors that tests make on purpose
  exclusions:
    presets:
      - std-error-handling
    rules:
      - path: _test\.go
        linters: [gocognit, lll]
      - source: '`json:"' # a tag cannot be broken
        linters: [lll]
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
