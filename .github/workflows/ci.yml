name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95.0"

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: mamba-org/setup-micromamba@v3
      - name: Let the sandboxes make a user namespace
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: cargo xtask ci

  seatbelt:
    runs-on: macos-26
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: mamba-org/setup-micromamba@v3
      - name: Install Node, pnpm, Go and PowerShell
        run: cargo xtask tools
      - name: The self-test passes
        run: cargo run --locked --package cg -- checks --json | grep '"runner":"sandbox"'
      - name: Checks on a stage, with real Cargo, npm, pnpm, Go and a virtualenv among them
        run: "cargo test --locked --package cg --test watch runs::"
      - run: cargo test --locked --package cg --test launcher

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-26, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo build --locked --package cg
      - run: cargo test --locked --workspace --lib --bins
      - if: runner.os == 'Windows'
        run: cargo test --locked --package cg --test windows -- --test-threads=1
