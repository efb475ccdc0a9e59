# A tag such as v0.1.0 drafts a release with every package. Nothing is sent to a registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: stable

jobs:
  program:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, platform: linux-x64 }
          - { runner: ubuntu-24.04-arm, platform: linux-arm64 }
          - { runner: macos-15-intel, platform: darwin-x64 }
          - { runner: macos-15, platform: darwin-arm64 }
          - { runner: windows-2025, platform: win32-x64, suffix: .exe }
    runs-on: ${{ matrix.runner }}
    env:
      PLATFORM: ${{ matrix.platform }}
      PROGRAM: mlir-analyzer${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup toolchain install stable --profile minimal --no-self-update
      # On Linux these build against an old C library.
      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist --target-dir build
          manylinux: "2_28"
      - name: Build the program, as a wheel of its own
        uses: PyO3/maturin-action@v1
        with:
          working-directory: crates/mlir-analyzer
          args: --release --strip --bindings bin --out ../../program --target-dir ../../build
          manylinux: "2_28"
      - name: Install both, and check the test data
        run: |
          python -m pip install dist/*.whl
          python -m mlir_analyzer check testdata
          python -m pip install --no-deps --target installed program/*.whl
          "installed/bin/$PROGRAM" check testdata
      - name: Build the extension and the archive
        run: |
          mkdir out && cp dist/*.whl out
          cargo xtask dist vsix --server "installed/bin/$PROGRAM" --target "$PLATFORM" --out out
          cp LICENSE README.md installed/bin
          tar -czf "out/mlir-analyzer-$PLATFORM.tar.gz" -C installed/bin "$PROGRAM" LICENSE README.md
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: out

  crates:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install stable --profile minimal --no-self-update
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: cargo pkgid --package mlir-analyzer | grep -E "[#@]${GITHUB_REF_NAME#v}$"
      - run: cargo test --workspace --locked
      - run: cargo xtask dist crates --out out
      - uses: actions/upload-artifact@v4
        with:
          name: crates
          path: out

  release:
    if: github.ref_type == 'tag'
    needs: [program, crates]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: out
          merge-multiple: true
      - name: Draft the release
        working-directory: out
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./* ../SHA256SUMS
