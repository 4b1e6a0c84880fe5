name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable
      - run: make test
      - run: make test-swift

  test-windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable
      - run: pip install . --requirement tests/real/tools.txt
      - run: cargo build --locked -p toolberth-tests --bins
      - run: cargo test --locked -p toolberth -p toolberth-tests -p toolberth-cli
      - run: python examples/python/quickstart.py

  packages:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup update stable
      - name: Wheel
        run: |
          pip install 'maturin[patchelf]; sys_platform == "linux"' maturin
          maturin build --release --locked --out dist
      - name: C library
        if: runner.os != 'Windows'
        run: make install PREFIX=/usr/local DESTDIR="$PWD/stage"
      - name: C library for Windows
        if: runner.os == 'Windows'
        run: |
          cargo build --release --locked -p toolberth-ffi
          mkdir -p stage/usr/local/lib
          cp -r include stage/usr/local
          cp target/release/toolberth.{dll,dll.lib,lib} stage/usr/local/lib
      - name: C archive
        run: tar -czf "dist/toolberth-c-$RUNNER_OS-$RUNNER_ARCH.tar.gz" -C stage/usr/local .
      - name: XCFramework
        if: runner.os == 'macOS'
        run: |
          rustup target add aarch64-apple-darwin x86_64-apple-darwin
          make xcframework
      - uses: actions/upload-artifact@v4
        with:
          name: toolberth-${{ matrix.os }}
          path: dist
