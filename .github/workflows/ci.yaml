name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    strategy:
      matrix:
        # The ends of the supported range.
        kubernetes: [1.29.4, 1.34.3]
    env:
      KSTACK_KUBERNETES: ${{ matrix.kubernetes }}
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable --no-self-update
      # Some tests need namespaces of their own, which Ubuntu allows only to listed programs.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  audit:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: EmbarkStudios/cargo-deny-action@v2
