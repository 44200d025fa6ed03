name: checks
on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
permissions:
  contents: read
jobs:
  checks:
    runs-on: ubuntu-latest
    # .ci/run installs Debian's packages. Ubuntu has Chromium only as a snap.
    container:
      image: golang:1.26-bookworm
      options: --init --shm-size=1g
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE" # it belongs to the runner's user
      - run: .ci/run
