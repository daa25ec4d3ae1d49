# Builds a wheel with machine code for each system and Python, and tests it there.
# A tag such as v0.2.0 also attaches them all to a draft release.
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

jobs:
  wheel:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
        python: ["3.11", "3.12", "3.13", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install
        run: |
          python -m pip install --requirement requirements/dev.txt
          python -m pip install --no-build-isolation --editable .
      - name: Check that every game plays as it does everywhere else
        run: python -m pytest tests/test_golden.py
      - name: Build the wheel
        env:
          HATCH_BUILD_HOOK_ENABLE_CUSTOM: "true"
        run: python -m build --wheel --no-isolation
      - name: Check that it gives the same results, and compiles nothing
        run: python -m pytest tools/test_wheel.py
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.os }}-${{ matrix.python }}
          path: dist/*.whl
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: wheel
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build the source distribution
        run: pipx run build --sdist
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --draft --generate-notes --repo "$GITHUB_REPOSITORY"
